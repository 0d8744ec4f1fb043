//! Writing up a failure for its trap: message, stack trace, arguments and note.

use std::borrow::Cow;

use super::{Pass, Spot};
use crate::{
    error::{Failure, message_pattern},
    flow::Plan,
    node::Shape,
    trap::{Failed, Note, emptied, stack::OUR_PACKAGE},
    tuple::Value,
};

/// It writes over an earlier one, because finding fresh memory for each text would take most of the time.
pub fn write_up(plan: &Plan, pass: &Pass, spot: Spot, failure: &Failure, failed: &mut Failed) {
    let step = &plan.stages[pass.stage].steps[spot.step as usize];
    let (node, schema) = (&plan.nodes[step.node], plan.input_schema(step.node, step.inlet));
    let kept = node.trap.and_then(|trap| plan.traps[trap].fields.as_ref());
    keep_arguments(plan, pass, spot, kept.map(Vec::as_slice), failed);

    let Failed { element_trace, message, stack, note, .. } = failed;
    note.move_to(&plan.root(pass.stage).id, &pass.provenance, spot.transaction);
    note.node.clone_from(&node.id);
    note.field = failure.field.as_ref().map(|field| emptied(&mut note.field) + field.as_str());
    note.span = failure.span.as_ref().map(|span| [span.start, span.end]);
    (note.after, note.tuple) = (None, None);
    match kept {
        None => keep_for_replay(plan, pass, spot, note),
        Some(_) => (note.raw, note.input) = (None, None),
    }

    // A message can quote any of the node's arguments, so it is masked unless the trap keeps them all.
    let is_kept = |index: &usize| kept.is_some_and(|names| names.iter().any(|name| schema.find(name) == Ok(*index)));
    let is_masked = kept.is_some() && (failure.foreign || step.inlet != Some(0) || !node.arguments.iter().all(is_kept));
    let wording = |message| match (is_masked, failure.foreign) {
        (false, _) => Cow::Borrowed(message),
        (true, false) => message_pattern(message).into(),
        (true, true) => "The message is withheld, because the trap keeps only some fields".into(),
    };
    [&mut *element_trace, message, stack].into_iter().for_each(String::clear);
    element_trace.extend([&node.id, "(", &node.declared, ")"]);
    *message += &wording(&failure.outer().message);
    stack.extend([OUR_PACKAGE, &failure.outer().class, ": ", message]);
    add_frames(plan, pass, spot, failure, stack);
    for cause in failure.chain.iter().rev().skip(1) {
        stack.extend(["\nCaused by: ", OUR_PACKAGE, &cause.class, ": ", &wording(&cause.message)]);
    }
}

/// The fields that the trap names, or else those that the node was working on.
fn keep_arguments(plan: &Plan, pass: &Pass, spot: Spot, kept: Option<&[String]>, failed: &mut Failed) {
    let step = &plan.stages[pass.stage].steps[spot.step as usize];
    let (schema, input) = (plan.input_schema(step.node, step.inlet), &pass.crossings[spot.step as usize].input);
    let value = |index: usize| match input.columns[index].value(schema[index].ty, spot.row as usize) {
        Value::Text(text) => Some(text.into_bytes()),
        value => value.to_text().map(String::into_bytes),
    };
    let (names, values) = (&mut failed.note.fields, &mut failed.arguments);
    let mut spare = values.pop().flatten().unwrap_or_default();
    values.clear();
    let mut keep = |name: &str, value: Option<Vec<u8>>| {
        names.resize_with(names.len().max(values.len() + 1), String::new);
        name.clone_into(&mut names[values.len()]);
        values.push(value);
    };
    match (kept, step.inlet, pass.provenance.raw(spot.transaction)) {
        (Some(kept), ..) => kept.iter().for_each(|name| keep(name, schema.find(name).ok().and_then(value))),
        (None, None, Some(raw)) => {
            raw.clone_into(&mut spare);
            keep("record", Some(spare));
        }
        (None, Some(0), _) => {
            plan.nodes[step.node].arguments.iter().for_each(|&index| keep(&schema[index].name, value(index)))
        }
        (None, ..) => (0..schema.len()).for_each(|index| keep(&schema[index].name, value(index))),
    }
    names.truncate(values.len());
}

fn add_frames(plan: &Plan, pass: &Pass, spot: Spot, failure: &Failure, stack: &mut String) {
    let node_at = |step: usize| &plan.nodes[plan.stages[pass.stage].steps[step].node];
    let mut frame = |name: &str, location: &[&str]| {
        stack.extend(["\n\tat ", name, "("]);
        stack.extend(location.iter().copied());
        stack.push(')');
    };
    for (name, location) in &failure.frames {
        frame(name, &[location.as_ref().unwrap_or(&node_at(spot.step as usize).declared)]);
    }
    for (step, _) in pass.trail(plan, spot.step as usize, spot.row) {
        frame(&node_at(step).id, &[&node_at(step).declared]);
    }
    frame(&plan.root(pass.stage).id, &pass.position_in_parts(plan, spot.transaction, &mut itoa::Buffer::new()));
}

/// An ordered node's output depends on the records before, so a replay has to start below the last of them.
fn keep_for_replay(plan: &Plan, pass: &Pass, spot: Spot, note: &mut Note) {
    let (steps, root) = (&plan.stages[pass.stage].steps, plan.root(pass.stage));
    note.keep_record(&pass.provenance, &pass.crossings[0].input, &root.ports[0].schema, spot.transaction);
    let is_ordered = |step: usize| matches!(plan.nodes[steps[step].node].shape, Shape::Ordered(_));
    if !(0..spot.step as usize).any(is_ordered) {
        return;
    }
    let trail = Vec::from_iter(pass.trail(plan, spot.step as usize, spot.row));
    if let Some(pair) = trail.windows(2).find(|pair| is_ordered(pair[1].0)) {
        let (below, row) = pair[0];
        note.after = steps[below].inlet.map(|inlet| plan.wire_name(plan.nodes[steps[below].node].inputs[inlet]));
        note.keep_tuple(&pass.crossings[below].input, plan.input_schema(steps[below].node, steps[below].inlet), row);
    }
}
