//! Writing up a failure for its trap: message, stack trace, arguments and note.

use std::fmt::Write;

use super::{Pass, Spot};
use crate::{
    error::{Cause, Failure, message_pattern},
    flow::{Plan, PlanNode},
    trap::{Failed, Note, stack::OUR_PACKAGE},
};

pub fn write_up(plan: &Plan, pass: &Pass, spot: Spot, failure: &Failure) -> Failed {
    let step = &plan.stages[pass.stage].steps[spot.step as usize];
    let node = &plan.nodes[step.node];
    let (schema, input) = (plan.input_schema(step.node, step.inlet), &pass.crossings[spot.step as usize].input);
    let value = |index: usize| {
        input.columns[index].value(schema[index].ty, spot.row as usize).to_text().map(String::into_bytes)
    };
    let named = |index: usize| (schema[index].name.clone(), value(index));
    let raw = pass.provenance.raw(spot.transaction);
    let kept = node.trap.and_then(|trap| plan.traps[trap].fields.as_ref());
    let (fields, arguments) = match (kept, step.inlet, raw) {
        (Some(names), ..) => names.iter().map(|name| (name.clone(), schema.find(name).ok().and_then(value))).unzip(),
        (None, None, Some(raw)) => (vec!["record".to_owned()], vec![Some(raw.to_vec())]),
        (None, Some(0), _) => node.arguments.iter().copied().map(named).unzip(),
        (None, ..) => (0..schema.len()).map(named).unzip(),
    };
    let mut note = Note {
        node: node.id.clone(),
        source: plan.root(pass.stage).id.clone(),
        file: pass.provenance.file.as_ref().map(|file| file.path.to_string_lossy().into_owned()),
        line: pass.provenance.line(spot.transaction),
        offset: pass.provenance.offset(spot.transaction),
        fields,
        field: failure.field.clone(),
        span: failure.span.as_ref().map(|span| [span.start, span.end]),
        ..Note::default()
    };
    match (kept, raw) {
        (Some(_), _) => {}
        (None, Some(raw)) => note.set_raw(raw),
        (None, None) => {
            let schema = &plan.root(pass.stage).ports[0].schema;
            let values = pass.crossings[0].input.row(schema, spot.transaction as usize);
            note.tuple =
                Some(schema.names().map(str::to_owned).zip(values.iter().map(|value| value.to_text())).collect());
        }
    }
    // A message can quote any of the node's arguments, so it is masked unless the trap keeps them all.
    let is_kept = |index: &usize| kept.is_some_and(|names| names.iter().any(|name| schema.find(name) == Ok(*index)));
    let is_masked = kept.is_some() && (failure.foreign || step.inlet != Some(0) || !node.arguments.iter().all(is_kept));
    let wording = |cause: &Cause| match (is_masked, failure.foreign) {
        (false, _) => cause.message.clone(),
        (true, false) => message_pattern(&cause.message),
        (true, true) => "The message is withheld, because the trap keeps only some fields".to_owned(),
    };
    let chain: Vec<(&str, String)> = failure.chain.iter().rev().map(|cause| (cause.class, wording(cause))).collect();
    let stack = stack_trace(plan, pass, spot, failure, &chain, node);
    let message = chain.into_iter().next().map(|(_, message)| message).unwrap_or_default();
    Failed { element_trace: [&node.id, "(", &node.declared, ")"].concat(), message, stack, arguments, note }
}

fn stack_trace(
    plan: &Plan,
    pass: &Pass,
    spot: Spot,
    failure: &Failure,
    chain: &[(&str, String)],
    node: &PlanNode,
) -> String {
    let mut stack = String::with_capacity(512);
    stack.extend([OUR_PACKAGE, chain[0].0, ": ", &chain[0].1]);
    let mut frame = |name: &str, location: &str| stack.extend(["\n\tat ", name, "(", location, ")"]);
    for (name, location) in &failure.frames {
        frame(name, location.as_ref().unwrap_or(&node.declared));
    }
    for step in pass.trail(plan, spot.step as usize, spot.row) {
        let passed = &plan.nodes[plan.stages[pass.stage].steps[step].node];
        frame(&passed.id, &passed.declared);
    }
    frame(&plan.root(pass.stage).id, &pass.position(plan, spot.transaction));
    for (class, message) in &chain[1..] {
        let _ = write!(stack, "\nCaused by: {OUR_PACKAGE}{class}: {message}");
    }
    stack
}
