//! The answer to a command, as JSON for programs and as text for people.

use std::fmt;

use serde_json::{Map, json};

use super::{BreakpointState, Change, Fate, Finding, Lineage, Pause, Position, Reason, Sample, State, Watch};
use crate::{
    engine::Ending,
    error::words::{counted, grouped, printable, quoted},
    node::MAIN_PORT,
    tuple::{Opcode, Value},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Reply {
    State(State),
    Added(u32),
    Breakpoints(Vec<BreakpointState>),
    Catch(bool),
    Value(Value),
    /// What a node holds.
    Rows(Sample),
    Watches(Vec<Watch>),
    Lineage(Lineage),
    Refused(String),
}

impl Reply {
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::State(State::Running) => json!({"state": "running"}),
            Self::State(State::Paused(pause)) => pause_json(pause),
            Self::State(State::Ended(outcome)) => match &outcome.ending {
                Ending::Finished if outcome.changes.is_empty() => json!({"state": "finished"}),
                Ending::Finished => {
                    json!({"state": "finished", "changes": outcome.changes, "kept": !outcome.awaits_keep})
                }
                Ending::Stopped => json!({"state": "stopped"}),
                Ending::Failed(error) => {
                    json!({"state": "failed", "code": error.code.number(), "message": error.message})
                }
            },
            Self::Added(id) => json!({"id": id}),
            Self::Breakpoints(breakpoints) => json!({"breakpoints": breakpoints}),
            Self::Catch(on) => json!({"catch": on}),
            Self::Value(value) => json!({"value": value.to_json()}),
            Self::Rows(state) => {
                json!({"rows": state.rows.iter().map(|row| object(state.schema.names(), row)).collect::<Vec<_>>()})
            }
            Self::Watches(watches) => json!({"watches": watches.iter().map(watch_json).collect::<Vec<_>>()}),
            Self::Lineage(lineage) => json!(lineage),
            Self::Refused(why) => json!({"error": why}),
        }
    }
}

fn object<'a>(names: impl Iterator<Item = &'a str>, values: &[Value]) -> Map<String, serde_json::Value> {
    names.map(str::to_owned).zip(values.iter().map(Value::to_json)).collect()
}

fn watch_json(watch: &Watch) -> serde_json::Value {
    match &watch.value {
        Ok(value) => json!({"expression": watch.expression, "value": value.to_json()}),
        Err(why) => json!({"expression": watch.expression, "error": why}),
    }
}

fn pause_json(pause: &Pause) -> serde_json::Value {
    let at = pause.at.as_ref();
    let fields = at.and_then(|at| at.fields.as_ref());
    let row: Option<Map<_, _>> =
        fields.map(|fields| fields.iter().map(|field| (field.name.clone(), field.value.to_json())).collect());
    let mut reply = json!({
        "state": "paused",
        "reason": format!("{:?}", pause.reason).to_lowercase(),
        "hits": pause.hits,
        "node": at.map(|at| &at.node),
        "side": at.map(Position::side),
        "source": at.map(|at| &at.source),
        "record": at.map_or(0, |at| at.record),
        "opcode": at.filter(|_| row.is_some()).map(|at| at.opcode.name()),
        "currow": row,
        "oldrow": at.filter(|at| at.port.is_none()).and_then(|at| Some(object(fields?.iter().map(|field| field.name.as_str()), at.old.as_ref()?))),
    });
    if !pause.watches.is_empty() {
        reply["watches"] = pause.watches.iter().map(watch_json).collect();
    }
    if let Some(port) = at.and_then(|at| at.port.as_ref()).filter(|port| *port != MAIN_PORT) {
        reply["port"] = json!(port);
    }
    if let Some(message) = &pause.message {
        reply["message"] = json!(message);
    }
    reply
}

impl Pause {
    /// `breakpoint 1 at the output of parse`.
    pub fn headline(&self) -> String {
        let Some(at) = &self.at else { return "before the first record".into() };
        let place = match at.port.as_deref() {
            None => format!("the input of {}", at.node),
            Some(MAIN_PORT) => format!("the output of {}", at.node),
            Some(port) => format!("{}.{port}", at.node),
        };
        let ids = self.hits.iter().map(u32::to_string).collect::<Vec<_>>().join(", ");
        match self.reason {
            Reason::Exception => format!("failure in {}", at.node),
            Reason::Breakpoint => format!("breakpoint{} {ids} at {place}", if self.hits.len() > 1 { "s" } else { "" }),
            Reason::Step | Reason::Pause => format!("at {place}"),
        }
    }
}

impl fmt::Display for Reply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::State(State::Running) => write!(f, "Running"),
            Self::State(State::Paused(pause)) => write_pause(f, pause),
            Self::State(State::Ended(outcome)) if outcome.awaits_keep => {
                write!(f, "Finished, with changes made by hand. Nothing is written until you say `keep`:")?;
                outcome.changes.iter().try_for_each(|change| write!(f, "\n  {}", printable(change)))
            }
            Self::Rows(state) => {
                write!(f, "{} holds {}", state.wire, counted(state.total, "row"))?;
                let cell = |(name, value): (&str, &Value)| format!("{}={}", printable(name), shown(value));
                let line = |row: &[Value]| state.schema.names().zip(row).map(cell).collect::<Vec<_>>().join("  ");
                state.rows.iter().try_for_each(|row| write!(f, "\n  {}", line(row)))
            }
            Self::Watches(watches) => {
                write!(f, "Watching {}", counted(watches.len() as u64, "expression"))?;
                write_watches(f, watches)
            }
            Self::Lineage(Lineage { findings, total }) => {
                write!(f, "{}", counted(*total, "finding"))?;
                findings.iter().try_for_each(|Finding { node, event, number, position, text }| {
                    write!(
                        f,
                        "\n  {event} at {node}, number {} ({}): {}",
                        grouped(*number),
                        printable(position),
                        printable(text)
                    )
                })
            }
            Self::State(State::Ended(outcome)) => f.write_str(match outcome.ending {
                Ending::Finished => "Finished",
                Ending::Stopped => "Stopped",
                Ending::Failed(_) => "Failed",
            }),
            Self::Added(id) => write!(f, "Breakpoint {id}"),
            Self::Breakpoints(breakpoints) if breakpoints.is_empty() => write!(f, "No breakpoints"),
            Self::Breakpoints(breakpoints) => {
                f.write_str(&breakpoints.iter().map(breakpoint_line).collect::<Vec<_>>().join("\n"))
            }
            Self::Catch(true) => write!(f, "Trapped failures pause the run"),
            Self::Catch(false) => write!(f, "Trapped failures do not pause the run"),
            Self::Value(value) => f.write_str(&shown(value)),
            Self::Refused(why) => write!(f, "Refused: {}", printable(why)),
        }
    }
}

fn breakpoint_line(breakpoint: &BreakpointState) -> String {
    let condition =
        breakpoint.condition.as_ref().map(|condition| format!(" if {}", printable(condition))).unwrap_or_default();
    let count = match breakpoint.enabled_every {
        0 => ", off".to_owned(),
        1 => String::new(),
        every => format!(", every {} ({} left)", grouped(every), grouped(breakpoint.left_to_trigger)),
    };
    format!("{}  {} {}{condition}{count}", breakpoint.id, breakpoint.node, breakpoint.on)
}

fn write_pause(f: &mut fmt::Formatter<'_>, pause: &Pause) -> fmt::Result {
    write!(f, "Paused: {}", pause.headline())?;
    let Some(at) = &pause.at else { return Ok(()) };
    write!(f, ", record {} of {} ({})", grouped(at.record), at.source, printable(&at.origin))?;
    match (&pause.message, &at.fate) {
        (Some(message), _) => write!(f, "\n  {}", printable(message))?,
        (None, Some(Fate::Fails { cause, .. })) => write!(f, "\n  fails here: {}", printable(cause))?,
        (None, Some(Fate::Dropped)) => write!(f, "\n  is dropped here")?,
        (None, None) => {}
    }
    let width = at.fields.iter().flatten().map(|field| field.name.chars().count()).max().unwrap_or(0);
    for field in at.fields.iter().flatten() {
        let (mark, was) = match &field.change {
            Change::None => (' ', String::new()),
            Change::Added => ('+', String::new()),
            Change::From(old) => ('~', format!("  (was {})", shown(old))),
        };
        write!(f, "\n  {mark} {:width$}  {}{was}", printable(&field.name), shown(&field.value))?;
    }
    at.removed.iter().try_for_each(|name| write!(f, "\n  - {}", printable(name)))?;
    if at.opcode != Opcode::Insert {
        write!(f, "\n  {}", at.opcode.name())?;
        let replaced =
            at.fields.iter().flatten().zip(at.old.iter().flatten()).filter(|(field, old)| field.value != **old);
        replaced
            .into_iter()
            .try_for_each(|(field, old)| write!(f, ", old {} {}", printable(&field.name), shown(old)))?;
    }
    write_watches(f, &pause.watches)
}

fn write_watches(f: &mut fmt::Formatter<'_>, watches: &[Watch]) -> fmt::Result {
    (1..).zip(watches).try_for_each(|(number, Watch { expression, value })| {
        let value = value.as_ref().map_or_else(|why| format!("({})", printable(why)), shown);
        write!(f, "\n  watch {number}: {} = {value}", printable(expression))
    })
}

fn shown(value: &Value) -> String {
    match value {
        Value::Text(text) if text.len() > 400 => quoted(text),
        Value::Text(text) => format!("{text:?}"),
        _ => printable(&value.to_string()).into_owned(),
    }
}
