//! The commands that the window and the terminal share, and their one parser.

use super::Subject;
use crate::{error::words::suggestion, flow::SavedBreakpoint};

#[derive(Clone, Debug, PartialEq)]
pub enum Command {
    AddBreakpoint(SavedBreakpoint),
    /// Makes the breakpoints exactly these. One whose id is already known keeps its count.
    SetBreakpoints(Vec<SavedBreakpoint>),
    Every(u64, Which),
    DeleteBreakpoint(Which),
    ListBreakpoints,
    Move(Motion),
    Pause,
    Stop,
    Catch(bool),
    Eval(String),
    Examine(String),
    Set {
        field: String,
        expression: String,
    },
    Skip,
    Keep,
    Watch(String),
    Unwatch(Which),
    /// With no subject, it is about the record under the cursor.
    Trace {
        is_forward: bool,
        subject: Option<Subject>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Which {
    All,
    Id(u32),
}

/// A trapped record, by where it entered the flow and where it failed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sought {
    pub source: String,
    pub file: Option<String>,
    pub line: u64,
    pub node: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Motion {
    Run,
    Step,
    Back,
    StepRecord,
    BackRecord,
    BackRun,
    /// To the record at about this many bytes into the input.
    Seek(u64),
    /// To just before that record fails.
    Trapped(Sought),
    Goto {
        source: Option<String>,
        record: u64,
    },
}

impl Command {
    /// Each command's form and what it does.
    pub const HELP: &[(&str, &str)] = &[
        ("bp add NODE out|any|INPUT [CONDITION]", "Adds a breakpoint. `NODE.PORT` names another output"),
        ("bp every N ID", "Stops at every Nth row that meets the condition. `all` may stand for an id"),
        ("bp on ID", "Stops at every row"),
        ("bp off ID", "Disables a breakpoint"),
        ("bp del ID", "Deletes a breakpoint"),
        ("bp list", "Lists the breakpoints"),
        ("run", "Goes on to the next pause, or to the end"),
        ("pause", "Pauses a run"),
        ("stop", "Ends the run, leaving earlier outputs as they were"),
        ("step", "Goes one place on: a row at a node's input, or at its output"),
        ("back", "Goes one place back"),
        ("step record", "Goes to where the next record enters the flow"),
        ("back record", "Goes to where the previous record enters the flow"),
        ("back run", "Goes back to the previous place where a breakpoint would fire"),
        ("goto [SOURCE] N", "Goes to where the Nth record enters the flow. The default source is the last to run"),
        ("catch on|off", "Pauses on trapped failures too"),
        ("eval EXPRESSION", "Gives its value on the current row"),
        ("watch EXPRESSION", "Gives its value at every pause"),
        ("unwatch N", "Drops the Nth watch, or `all`"),
        ("ex NODE", "Lists what the node holds at the cursor"),
        ("set FIELD EXPRESSION", "Changes the current row"),
        ("skip", "Sends the current row to the trap"),
        ("keep", "Writes the outputs of a finished run that was changed by hand"),
        ("why [NODE N]", "Lists the source records behind the node's Nth row, or behind the current record"),
        ("where [[SOURCE] N]", "Tells where the Nth record, or the current one, ends up"),
    ];

    pub fn help() -> String {
        Self::HELP.iter().map(|(form, does)| format!("{form:40}{does}")).collect::<Vec<_>>().join("\n")
    }

    pub fn parse(line: &str) -> Result<Self, String> {
        let mut words = Words(line.trim());
        let verb = words.next().unwrap_or_default().to_lowercase();
        let command = match verb.as_str() {
            "bp" => breakpoint(&mut words),
            "run" => Some(Self::Move(Motion::Run)),
            "pause" => Some(Self::Pause),
            "stop" => Some(Self::Stop),
            "step" | "back" => motion(&verb, words.next()).map(Self::Move),
            "goto" => numbered(&mut words).map(|(source, record)| Self::Move(Motion::Goto { source, record })),
            "catch" => words
                .next()
                .and_then(|word| ["off", "on"].iter().position(|known| *known == word))
                .map(|on| Self::Catch(on == 1)),
            "eval" => words.rest().map(Self::Eval),
            "watch" => words.rest().map(Self::Watch),
            "unwatch" => words.next().and_then(which).map(Self::Unwatch),
            "ex" => words.next().map(|node| Self::Examine(node.to_owned())),
            "set" => words
                .next()
                .zip(words.rest())
                .map(|(field, expression)| Self::Set { field: field.to_owned(), expression }),
            "skip" => Some(Self::Skip),
            "keep" => Some(Self::Keep),
            "why" | "where" => trace(verb == "where", &mut words),
            _ => {
                let mut verbs: Vec<&str> = Self::HELP.iter().filter_map(|(form, _)| form.split(' ').next()).collect();
                verbs.sort_unstable();
                verbs.dedup();
                return Err(format!("there is no command `{verb}`{}", suggestion(&verb, verbs)));
            }
        };
        command.filter(|_| words.next().is_none()).ok_or_else(|| {
            let forms = Self::HELP.iter().map(|(form, _)| *form).filter(|form| form.split(' ').next() == Some(&verb));
            format!("write `{}`", forms.collect::<Vec<_>>().join("` or `"))
        })
    }
}

fn motion(verb: &str, unit: Option<&str>) -> Option<Motion> {
    match (verb, unit) {
        ("step", None) => Some(Motion::Step),
        ("step", Some("record")) => Some(Motion::StepRecord),
        ("back", Some("run")) => Some(Motion::BackRun),
        ("back", None) => Some(Motion::Back),
        ("back", Some("record")) => Some(Motion::BackRecord),
        _ => None,
    }
}

/// `[NAME] N`.
fn numbered(words: &mut Words) -> Option<(Option<String>, u64)> {
    let (first, second) = (words.next()?, words.next());
    Some((second.map(|_| first.to_owned()), count(second.unwrap_or(first)).filter(|&number| number > 0)?))
}

fn trace(is_forward: bool, words: &mut Words) -> Option<Command> {
    let subject = match words.0.trim() {
        "" => None,
        _ if is_forward => numbered(words).map(|(source, record)| Some(Subject::Record { source, record }))?,
        _ => numbered(words).and_then(|(wire, row)| Some(Some(Subject::Row { wire: wire?, row })))?,
    };
    Some(Command::Trace { is_forward, subject })
}

fn which(word: &str) -> Option<Which> {
    if word == "all" { Some(Which::All) } else { word.parse().ok().map(Which::Id) }
}

fn breakpoint(words: &mut Words) -> Option<Command> {
    Some(match words.next()? {
        "add" => Command::AddBreakpoint(SavedBreakpoint::new(words.next()?, words.next()?, words.rest())),
        "every" => Command::Every(count(words.next()?)?, which(words.next()?)?),
        "on" => Command::Every(1, which(words.next()?)?),
        "off" => Command::Every(0, which(words.next()?)?),
        "del" => Command::DeleteBreakpoint(which(words.next()?)?),
        "list" => Command::ListBreakpoints,
        _ => return None,
    })
}

/// A whole number, perhaps written as `1,000,000`.
pub fn count(word: &str) -> Option<u64> {
    word.trim().replace([',', '_'], "").parse().ok()
}

/// Words apart by spaces. Any of them may be wrapped in braces.
struct Words<'a>(&'a str);

impl<'a> Words<'a> {
    fn next(&mut self) -> Option<&'a str> {
        let text = Some(self.0.trim_start()).filter(|text| !text.is_empty())?;
        let braced = text.strip_prefix('{').and_then(|inside| inside.split_once('}'));
        let (word, rest) = braced.or_else(|| text.split_once(char::is_whitespace)).unwrap_or((text, ""));
        self.0 = rest;
        Some(word.trim())
    }

    fn rest(&mut self) -> Option<String> {
        let text = std::mem::take(&mut self.0).trim();
        let text = text.strip_prefix('{').and_then(|inside| inside.strip_suffix('}')).unwrap_or(text).trim();
        (!text.is_empty()).then(|| text.to_owned())
    }
}
