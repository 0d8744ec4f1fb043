//! Writing up a failure for its trap: message, stack trace, arguments and note.

use std::fmt::Write;

use super::{Pass, Spot};
use crate::{
    error::{Cause, Failure, message_pattern},
    flow::{Plan, PlanNode},
    node::Shape,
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
        fields,
        field: failure.field.clone(),
        span: failure.span.as_ref().map(|span| [span.start, span.end]),
        ..Note::at(&plan.root(pass.stage).id, &pass.provenance, spot.transaction)
    };
    if kept.is_none() {
        keep_for_replay(plan, pass, spot, &mut note);
    }
    // A message can quote any of the node's arguments, so it is masked unless the trap keeps them all.
    let is_kept = |index: &usize| kept.is_some_and(|names| names.iter().any(|name| schema.find(name) == Ok(*index)));
    let is_masked = kept.is_some() && (failure.foreign || step.inlet != Some(0) || !node.arguments.iter().all(is_kept));
    let wording = |cause: &Cause| match (is_masked, failure.foreign) {
        (false, _) => cause.message.clone(),
        (true, false) => message_pattern(&cause.message),
        (true, true) => "The message is withheld, because the trap keeps only some fields".to_owned(),
    };
    let chain: Vec<(&str, String)> = failure.chain.iter().rev().map(|cause| (&*cause.class, wording(cause))).collect();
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

/// An ordered node's output depends on the records before, so a replay has to start below the last of them.
fn keep_for_replay(plan: &Plan, pass: &Pass, spot: Spot, note: &mut Note) {
    let (steps, root) = (&plan.stages[pass.stage].steps, plan.root(pass.stage));
    note.keep_record(&pass.provenance, &pass.crossings[0].input, &root.ports[0].schema, spot.transaction);
    let is_ordered = |step: usize| matches!(plan.nodes[steps[step].node].shape, Shape::Ordered(_));
    if !(0..spot.step as usize).any(is_ordered) {
        return;
    }
    let trail = pass.trail_rows(plan, spot.step as usize, spot.row);
    if let Some(pair) = trail.windows(2).find(|pair| is_ordered(pair[1].0)) {
        let (below, row) = pair[0];
        note.after = steps[below].inlet.map(|inlet| plan.wire_name(plan.nodes[steps[below].node].inputs[inlet]));
        note.keep_tuple(&pass.crossings[below].input, plan.input_schema(steps[below].node, steps[below].inlet), row);
    }
}
