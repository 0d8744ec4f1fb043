//! What there is to see where the cursor rests.

use std::ops::Range;

use super::evaluation::has_old_row;
use crate::{
    engine::{Recorded, Side, Spot},
    flow::{Plan, Wire},
    node::REJECTED_PORT,
    tuple::{Opcode, Schema, Type, Value},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    Breakpoint,
    Step,
    Pause,
    Exception,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Pause {
    pub reason: Reason,
    /// The breakpoints that fired.
    pub hits: Vec<u32>,
    /// Why, where a record or a condition failed.
    pub message: Option<String>,
    /// Absent before the first record.
    pub at: Option<Position>,
    pub watches: Vec<Watch>,
}

/// An expression that is worked out at every pause.
#[derive(Clone, Debug, PartialEq)]
pub struct Watch {
    pub expression: String,
    pub value: Result<Value, String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Position {
    pub node: String,
    /// The output port, where the row is leaving the node.
    pub port: Option<String>,
    /// The wire that the row came in by, as `id` or `id.port`.
    pub input: Option<String>,
    /// The node where the record entered the flow, and its number there from 1.
    pub source: String,
    pub record: u64,
    pub stage: usize,
    /// `access.log:17`.
    pub origin: String,
    pub opcode: Opcode,
    /// Absent where the input row gave no output.
    pub fields: Option<Vec<FieldView>>,
    /// The values of the row that this one replaces or deletes.
    pub old: Option<Vec<Value>>,
    /// Fields that the node took away.
    pub removed: Vec<String>,
    /// The nodes passed so far, ending with this one.
    pub path: Vec<String>,
    /// What the node does with an input row, if it does not pass it on.
    pub fate: Option<Fate>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct FieldView {
    pub name: String,
    pub ty: Type,
    pub value: Value,
    pub change: Change,
    /// The bytes of the value that the node fails on.
    pub bad_span: Option<Range<usize>>,
}

/// What the node did to a field.
#[derive(Clone, Debug, PartialEq)]
pub enum Change {
    None,
    Added,
    From(Value),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Fate {
    Dropped,
    Fails { cause: String, is_trapped: bool },
}

/// The fields of the row at a spot.
pub fn schema_at<'a>(plan: &'a Plan, recorded: &Recorded, spot: Spot) -> &'a Schema {
    let step = &plan.stages[recorded.pass.stage].steps[spot.step as usize];
    match spot.side {
        Side::Output(port) | Side::Nothing(port) => &plan.nodes[step.node].ports[usize::from(port)].schema,
        Side::Input | Side::Failure => plan.input_schema(step.node, step.inlet),
    }
}

impl Position {
    pub fn of(plan: &Plan, recorded: &Recorded, spot: Spot) -> Self {
        let (pass, index) = (&recorded.pass, spot.step as usize);
        let (steps, crossing) = (&plan.stages[pass.stage].steps, &pass.crossings[index]);
        let (step, schema) = (&steps[index], schema_at(plan, recorded, spot));
        let node = &plan.nodes[step.node];
        let (port, input_row) = match spot.side {
            Side::Output(port) => (Some(port), crossing.output.ports[usize::from(port)].parent(spot.row)),
            Side::Nothing(port) => (Some(port), spot.row),
            Side::Input | Side::Failure => (None, spot.row),
        };
        let failures = &crossing.output.faults.failures;
        let failure = failures.binary_search_by_key(&input_row, |(row, _)| *row).ok().map(|found| &failures[found].1);
        let before = plan.input_schema(step.node, step.inlet);
        let view = |(field, value): (&crate::tuple::Field, Value)| {
            let old = before
                .position(&field.name)
                .map(|at| crossing.input.columns[at].value(before[at].ty, input_row as usize));
            let change = match old {
                None => Change::Added,
                // NaN is not equal to itself, and has not changed for that.
                Some(old) if old == value || (old.ty() == value.ty() && old.to_text() == value.to_text()) => {
                    Change::None
                }
                Some(old) => Change::From(old),
            };
            let blamed = failure.filter(|failure| failure.field.as_ref() == Some(&field.name));
            FieldView {
                name: field.name.clone(),
                ty: field.ty,
                value,
                change,
                bad_span: blamed.and_then(|failure| failure.span.clone()),
            }
        };
        let batch = pass.batch(index, spot.side);
        let has_row = !matches!(spot.side, Side::Nothing(_));
        let is_kept = |(port, emitted): (usize, &crate::node::Emitted)| {
            node.ports.get(port).is_none_or(|port| port.name != REJECTED_PORT)
                && !emitted.children(input_row..input_row + 1).is_empty()
        };
        let fate = match failure {
            Some(failure) => {
                Some(Fate::Fails { cause: failure.root().message.clone(), is_trapped: node.trap.is_some() })
            }
            None => (!crossing.output.ports.iter().enumerate().any(is_kept)).then_some(Fate::Dropped),
        };
        let wire_name = |wire: Wire| plan.wire_name(wire);
        Self {
            node: node.id.clone(),
            port: port.map(|port| node.ports[usize::from(port)].name.clone()),
            input: step.inlet.map(|inlet| wire_name(plan.wire_into(step.node, inlet))),
            source: plan.root(pass.stage).id.clone(),
            record: recorded.record(spot),
            stage: pass.stage,
            origin: pass.position(plan, spot.transaction),
            opcode: batch.opcode(spot.row as usize),
            fields: has_row.then(|| schema.iter().zip(batch.row(schema, spot.row as usize)).map(view).collect()),
            old: (has_row && has_old_row(batch.opcode(spot.row as usize)))
                .then(|| batch.replaced().as_ref().unwrap_or(batch).row(schema, spot.row as usize)),
            removed: before
                .names()
                .filter(|name| has_row && schema.position(name).is_none())
                .map(str::to_owned)
                .collect(),
            path: Vec::from_iter(pass.trail(plan, index, input_row))
                .iter()
                .rev()
                .map(|&(step, _)| plan.nodes[steps[step].node].id.clone())
                .collect(),
            fate,
        }
    }

    pub fn side(&self) -> &'static str {
        if self.port.is_some() { "output" } else { "input" }
    }
}
