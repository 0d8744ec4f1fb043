use std::{collections::VecDeque, sync::Arc};

use serde::Serialize;

use super::evaluation::{null_row, with_old_row};
use crate::{
    engine::{Pass, Place, Recorded, Scout, Side, Sighting, Spot},
    error::{Code, Error, Result, words::suggestion},
    expr::{Binder, Expression, Scope, true_rows},
    flow::{Plan, SavedBreakpoint, Step, split_wire},
    tuple::Faults,
};

/// A breakpoint as `bp list` shows it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct BreakpointState {
    pub id: u32,
    pub node: String,
    pub on: String,
    pub condition: Option<String>,
    pub enabled_every: u64,
    pub left_to_trigger: u64,
}

impl BreakpointState {
    /// After it has counted `seen` rows.
    pub fn of(id: u32, saved: &SavedBreakpoint, seen: u64) -> Self {
        let SavedBreakpoint { node, on, condition, every, enabled, .. } = saved.clone();
        let every = if enabled { every } else { 0 };
        Self { id, node, on, condition, enabled_every: every, left_to_trigger: left(every, seen) }
    }
}

fn left(every: u64, seen: u64) -> u64 {
    seen.checked_rem(every).map_or(0, |passed| every - passed)
}

/// Whether a breakpoint could be set in this plan.
pub fn check_breakpoint(plan: &Plan, saved: &SavedBreakpoint) -> Result<()> {
    Breakpoint::new(plan, 0, saved.clone(), None).map(drop)
}

enum Site {
    Output(u16),
    /// The inputs watched. `None` is a source's own.
    Inputs(Vec<Option<usize>>),
}

/// Finds the rows that meet a breakpoint's condition, or on which the condition fails.
struct Matcher {
    node: usize,
    site: Site,
    condition: Option<Expression>,
    /// The condition holds with `currow` null, and so for every input row that gives no output.
    meets_nothing: bool,
}

pub struct Breakpoint {
    pub id: u32,
    pub saved: SavedBreakpoint,
    pub matcher: Arc<dyn Scout>,
    /// Counting starts after this place, and this many matches lie between it and the cursor.
    pub anchor: Option<Place>,
    pub seen: u64,
    /// The matches in each recorded pass that has been looked at.
    matches: VecDeque<(u64, Vec<Sighting>)>,
}

impl Breakpoint {
    pub fn new(plan: &Plan, id: u32, saved: SavedBreakpoint, anchor: Option<Place>) -> Result<Self> {
        let (node, site) = locate(plan, &saved)?;
        let schema = match &site {
            Site::Output(port) => &plan.nodes[node].ports[usize::from(*port)].schema,
            Site::Inputs(inlets) => plan.input_schema(node, inlets[0]),
        };
        let (mut condition, mut meets_nothing) = (None, false);
        if let Some(text) = &saved.condition {
            if saved.on == "any" {
                return Err(refusal(
                    "a breakpoint on any input takes no condition, since the inputs' fields may differ; name one input",
                ));
            }
            let is_input = matches!(site, Site::Inputs(_));
            let bind =
                |absent| Binder::new(Scope::Debugged { row: schema, absent, is_input }, plan.now).condition(text);
            condition = Some(bind(false)?);
            meets_nothing = matches!(site, Site::Output(_))
                && !true_rows(&bind(true)?.test(&null_row(schema), &mut Faults::default())).is_empty();
        }
        let matcher = Arc::new(Matcher { node, site, condition, meets_nothing });
        Ok(Self { id, saved, matcher, anchor, seen: 0, matches: VecDeque::new() })
    }

    /// Zero while it is disabled.
    pub fn every(&self) -> u64 {
        if self.saved.enabled { self.saved.every } else { 0 }
    }

    pub fn left(&self) -> u64 {
        left(self.every(), self.seen)
    }

    pub fn state(&self) -> BreakpointState {
        BreakpointState::of(self.id, &self.saved, self.seen)
    }

    /// The matches in a pass after one spot, up to and including another.
    pub fn matches(&mut self, plan: &Plan, recorded: &Recorded, after: Option<Spot>, through: Spot) -> &[Sighting] {
        let index = self.matches.iter().rposition(|(number, _)| *number == recorded.number).unwrap_or_else(|| {
            let found = recorded
                .pass
                .sightings
                .of(&self.matcher)
                .map_or_else(|| self.matcher.search(plan, &recorded.pass), <[_]>::to_vec);
            self.matches.push_back((recorded.number, found));
            self.matches.len() - 1
        });
        let matches = &self.matches[index].1;
        let end = matches.partition_point(|found| found.spot <= through);
        &matches[matches.partition_point(|found| Some(found.spot) <= after).min(end)..end]
    }

    pub fn forget_passes_before(&mut self, number: u64) {
        self.matches.retain(|(recorded, _)| *recorded >= number);
    }
}

impl Matcher {
    fn side_at(&self, plan: &Plan, step: &Step) -> Option<Side> {
        match &self.site {
            _ if step.node != self.node => None,
            Site::Output(port) => (!plan.nodes[step.node].absorbs(step.inlet)).then_some(Side::Output(*port)),
            Site::Inputs(inlets) => inlets.contains(&step.inlet).then_some(Side::Input),
        }
    }
}

impl Scout for Matcher {
    fn search(&self, plan: &Plan, pass: &Pass) -> Vec<Sighting> {
        let mut matches = Vec::new();
        for (index, step) in plan.stages[pass.stage].steps.iter().enumerate() {
            let Some(side) = self.side_at(plan, step) else { continue };
            let (batch, mut faults) = (pass.batch(index, side), Faults::default());
            let rows = match &self.condition {
                Some(condition) if side == Side::Input => {
                    let batch = with_old_row(batch, plan.input_schema(step.node, step.inlet), condition);
                    true_rows(&condition.test(&batch, &mut faults))
                }
                Some(condition) => true_rows(&condition.test(batch, &mut faults)),
                None => (0..batch.len() as u32).collect(),
            };
            faults.settle();
            let has_failed = |row: &u32| faults.failures.binary_search_by_key(row, |(failed, _)| *failed).is_ok();
            let found = |side, row, failure| Sighting { spot: pass.spot(index, side, row), failure };
            matches.extend(rows.into_iter().filter(|row| !has_failed(row)).map(|row| found(side, row, None)));
            matches.extend(faults.failures.into_iter().map(|(row, failure)| found(side, row, Some(failure))));
            if let (Side::Output(port), true) =
                (side, self.meets_nothing && (step.inlet.is_some() || plan.nodes[step.node].is_source()))
            {
                let crossing = &pass.crossings[index];
                let is_barren = |row: &u32| crossing.output.ports[usize::from(port)].children(*row..row + 1).is_empty();
                matches.extend(
                    (0..crossing.input.len() as u32).filter(is_barren).map(|row| found(Side::Nothing(port), row, None)),
                );
            }
        }
        matches.sort_by_key(|found| found.spot);
        matches
    }
}

fn refusal(message: impl Into<String>) -> Error {
    Error::frontend(Code::Wiring, message)
}

fn locate(plan: &Plan, saved: &SavedBreakpoint) -> Result<(usize, Site)> {
    let (id, port) = split_wire(&saved.node);
    let index = plan.find(id)?;
    let node = &plan.nodes[index];
    if saved.on == "out" {
        let names = || node.ports.iter().map(|port| port.name.as_str());
        return match names().position(|name| name == port) {
            Some(port) => Ok((index, Site::Output(port as u16))),
            None if node.ports.is_empty() => Err(refusal(format!("`{id}` has no output; watch its input with `any`"))),
            None => Err(refusal(format!("`{id}` has no port `{port}`{}", suggestion(port, names())))),
        };
    }
    let inputs: Vec<(Option<usize>, String)> = match node.is_source() {
        true => vec![(None, id.to_owned())],
        false => {
            (0..node.inputs.len()).map(|inlet| (Some(inlet), plan.wire_name(plan.wire_into(index, inlet)))).collect()
        }
    };
    let inlets_where = |fits: &dyn Fn(&str) -> bool| {
        inputs.iter().filter(|(_, name)| fits(name)).map(|(inlet, _)| *inlet).collect::<Vec<_>>()
    };
    let mut inlets = inlets_where(&|name| saved.on == "any" || split_wire(name) == split_wire(&saved.on));
    if inlets.is_empty() {
        inlets = inlets_where(&|name| split_wire(name).0 == saved.on);
    }
    if inlets.is_empty() || saved.node != id {
        let known = ["out", "any"].into_iter().chain(inputs.iter().map(|(_, name)| name.as_str()));
        return Err(refusal(format!("`{}` has no input `{}`{}", saved.node, saved.on, suggestion(&saved.on, known))));
    }
    Ok((index, Site::Inputs(inlets)))
}
