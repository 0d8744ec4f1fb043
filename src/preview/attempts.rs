//! What one node makes of real rows, for showing beside its settings.

use std::ops::Range;

use crate::{
    engine::Pass,
    expr::pattern::Matcher,
    flow::Plan,
    node::REJECTED_PORT,
    tuple::{Batch, Schema, Value, text::NO_SPAN},
};

/// How many rows that pass, and how many that do not, are kept.
const KEPT: usize = 3;
const TEXT_BYTES: usize = 400;

/// A node, which may be broken as it stands.
#[derive(Clone, Debug, PartialEq)]
pub struct Tried {
    pub node: String,
    /// The wire into it.
    pub input: Option<String>,
    /// The text field that it takes apart, and the regex that it does so with.
    pub field: Option<String>,
    pub pattern: Option<String>,
}

#[derive(Default)]
pub struct Attempts {
    pub passed: Vec<Attempt>,
    /// Each for another reason, where there are several.
    pub missed: Vec<Attempt>,
    tried: Option<Tried>,
    matcher: Option<Matcher>,
}

#[derive(Clone, Debug, Default)]
pub struct Attempt {
    /// The node's field, or else all that it reads.
    pub text: Option<String>,
    /// What each of the regex's groups took.
    pub groups: Vec<Range<usize>>,
    /// The fields that the node added or changed.
    pub results: Vec<(String, Value)>,
    /// Why it failed or was left out, and the bytes to blame.
    pub miss: Option<(String, Option<Range<usize>>)>,
}

impl Attempts {
    pub fn new(tried: Option<&Tried>) -> Self {
        let matcher = tried.and_then(|tried| Matcher::new(tried.pattern.as_ref()?).ok());
        Self { tried: tried.cloned(), matcher, ..Self::default() }
    }

    pub fn take_in(&mut self, plan: &Plan, pass: &Pass) {
        let Some(tried) = self.tried.clone() else { return };
        let steps = &plan.stages[pass.stage].steps;
        let Some(index) = steps
            .iter()
            .position(|step| plan.nodes[step.node].id == tried.node && !plan.nodes[step.node].absorbs(step.inlet))
        else {
            // A node that cannot be built yet still has its input to show.
            let wire = tried.input.as_ref().filter(|_| tried.field.is_some() && plan.find(&tried.node).is_err());
            if let Some((wire, rows)) = wire
                .and_then(|wire| crate::debug::find_wire(plan, wire).ok())
                .and_then(|wire| Some((wire, pass.rows_on(plan, wire)?)))
            {
                let schema = &plan.nodes[wire.node].ports[wire.port].schema;
                let more: Vec<_> = (0..rows.len().min(KEPT - self.passed.len()))
                    .map(|row| self.attempt(&rows, schema, &[], row))
                    .collect();
                self.passed.extend(more);
            }
            return;
        };
        let (step, crossing, node) = (&steps[index], &pass.crossings[index], &plan.nodes[steps[index].node]);
        let (schema, emitted) = (plan.input_schema(step.node, step.inlet), &crossing.output.ports[0]);
        let attempt =
            |this: &Self, row: u32| match pass.provenance.lines(row..row + 1).pop().filter(|_| step.inlet.is_none()) {
                Some((_, raw)) => Attempt { text: Some(raw), ..Attempt::default() },
                None => this.attempt(&crossing.input, schema, &node.arguments, row as usize),
            };
        for row in 0..emitted.batch.len().min(KEPT - self.passed.len()) * usize::from(step.inlet.is_some()) {
            let (parent, fields) = (emitted.parent(row as u32), &node.ports[0].schema);
            let before = crossing.input.row(schema, parent as usize);
            let is_new =
                |(name, value): &(String, Value)| schema.position(name).is_none_or(|old| before[old] != *value);
            let results =
                fields.names().map(str::to_owned).zip(emitted.batch.row(fields, row)).filter(is_new).take(12).collect();
            self.passed.push(Attempt { results, ..attempt(self, parent) });
        }
        let failures = crossing.output.faults.failures.iter().take(50).map(|(row, failure)| {
            (*row, failure.root().message.clone(), failure.span.clone().filter(|_| failure.field == tried.field))
        });
        let rejects = node
            .ports
            .iter()
            .position(|port| port.name == REJECTED_PORT)
            .and_then(|port| crossing.output.ports.get(port));
        let rejected = rejects
            .filter(|rejects| !rejects.batch.is_empty())
            .map(|rejects| (rejects.parent(0), "Rejected".to_owned(), None));
        for (row, why, span) in failures.chain(rejected) {
            let pattern = crate::error::message_pattern;
            if self.missed.len() < KEPT
                && self.missed.iter().flat_map(|known| &known.miss).all(|(known, _)| pattern(known) != pattern(&why))
            {
                self.missed.push(Attempt { miss: Some((why, span)), ..attempt(self, row) });
            }
        }
    }

    fn attempt(&self, rows: &Batch, schema: &Schema, arguments: &[usize], row: usize) -> Attempt {
        let value = |index: usize| rows.columns[index].value(schema[index].ty, row);
        let named = |index: &usize| format!("{}={}", schema[*index].name, value(*index));
        let mut text = match self.tried.as_ref().and_then(|tried| schema.find(tried.field.as_ref()?).ok()) {
            Some(field) => value(field).to_text(),
            None => Some(arguments.iter().take(12).map(named).collect::<Vec<_>>().join("  ")),
        };
        let mut spans = vec![NO_SPAN; self.matcher.as_ref().map_or(1, Matcher::groups)];
        let matches = self
            .matcher
            .as_ref()
            .zip(text.as_ref())
            .is_some_and(|(matcher, text)| matcher.searcher().captures(text, &mut spans));
        let groups = spans[1..]
            .iter()
            .filter(|span| matches && **span != NO_SPAN)
            .map(|[start, end]| *start as usize..*end as usize)
            .collect();
        text.iter_mut().for_each(|text| text.truncate(text.floor_char_boundary(TEXT_BYTES)));
        Attempt { text, groups, ..Attempt::default() }
    }
}
