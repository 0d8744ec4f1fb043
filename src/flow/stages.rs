//! Cutting a flow into stages, and putting them in order.

use super::{Plan, PlanNode, Stage, Step, Wire};
use crate::node::{Shape, spool};

/// The stages in the order that they run. Where a join's stream would have to wait for its own lookup, a spool is added.
pub fn schedule(nodes: &mut Vec<PlanNode>) -> Vec<Stage> {
    loop {
        let mut waiting: Vec<Stage> = roots(nodes).into_iter().map(|root| reach(nodes, root)).collect();
        let mut ordered = Vec::new();
        while let Some(ready) = (0..waiting.len()).find(|&index| is_ready(nodes, &waiting, index)) {
            ordered.push(waiting.remove(ready));
        }
        // Only a join can make stages wait for each other, since the wires themselves form no loop.
        let startable = (0..waiting.len()).filter(|&index| !awaits_input(&waiting, index));
        let mut joins = startable.filter_map(|index| awaited_join(nodes, &waiting, index));
        let Some(join) = joins.find(|&join| !nodes[nodes[join].inputs[0].node].is_spool) else { return ordered };
        spool_stream_of(nodes, join);
    }
}

impl Plan {
    /// Cuts the plan down to one last stage, in which `records` enter on a wire, and to the lookups that it needs.
    pub fn enter_at(&mut self, wire: Wire, records: Shape) {
        // A lookup may need the node as it is, so the records get a copy of it.
        let (original, copy) = (self.nodes[wire.node].clone(), Wire { node: self.nodes.len(), port: 0 });
        self.nodes.push(PlanNode {
            shape: records,
            ports: vec![original.ports[wire.port].clone()],
            follows: false,
            ..original
        });
        self.nodes
            .iter_mut()
            .flat_map(|node| &mut node.inputs)
            .filter(|input| **input == wire)
            .for_each(|input| *input = copy);
        let mut kept = vec![reach(&self.nodes, copy.node)];
        for stage in std::mem::take(&mut self.stages).into_iter().rev() {
            let awaits = |later: &Step, step: &Step| {
                later.node == step.node && (later.inlet.is_none() || (later.inlet, step.inlet) == (Some(0), Some(1)))
            };
            let is_awaited = |step: &Step| {
                let is_held = self.nodes[step.node].absorbs(step.inlet);
                is_held && kept.iter().flat_map(|later| &later.steps).any(|later| awaits(later, step))
            };
            if stage.steps.iter().any(is_awaited) {
                kept.push(stage);
            }
        }
        if kept.iter().flat_map(|stage| &stage.steps).all(|step| step.node != wire.node) {
            let unused = &mut self.nodes[wire.node];
            (unused.id, unused.reads, unused.is_spool) = (String::new(), None, true);
        }
        self.stages = kept.into_iter().rev().collect();
    }
}

/// Where stages start, as a walk back from each end of the flow meets them: lookups first, then inputs in order.
fn roots(nodes: &[PlanNode]) -> Vec<usize> {
    let (mut roots, mut seen) = (Vec::new(), vec![false; nodes.len()]);
    let ends = (0..nodes.len()).filter(|&node| !nodes[node].ports.iter().any(|port| port.is_wired));
    let mut stack: Vec<(usize, bool)> = ends.rev().map(|node| (node, false)).collect();
    while let Some((node, inputs_done)) = stack.pop() {
        let shape = &nodes[node].shape;
        if inputs_done {
            let emits = matches!(shape, Shape::Source(_) | Shape::Blocking(_))
                || matches!(shape, Shape::Join(join) if join.emits_leftovers());
            roots.extend(emits.then_some(node));
        } else if !std::mem::replace(&mut seen[node], true) {
            stack.push((node, true));
            let inputs = nodes[node].inputs.iter().map(|wire| (wire.node, false));
            if let Shape::Join(_) = shape { stack.extend(inputs) } else { stack.extend(inputs.rev()) }
        }
    }
    // One that never ends has to go last.
    roots.sort_by_key(|&root| nodes[root].follows);
    roots
}

fn reach(nodes: &[PlanNode], root: usize) -> Stage {
    let mut steps = vec![Step { node: root, inlet: None, feeders: Vec::new() }];
    // Spools come last in the list, and end a stage, so this is still a topological order.
    for (node, planned) in nodes.iter().enumerate() {
        for (inlet, wire) in planned.inputs.iter().enumerate() {
            let passes_on = |step: &Step| step.node == wire.node && !nodes[step.node].absorbs(step.inlet);
            let feeders: Vec<usize> = (0..steps.len()).filter(|&step| passes_on(&steps[step])).collect();
            if !feeders.is_empty() {
                steps.push(Step { node, inlet: Some(inlet), feeders });
            }
        }
    }
    Stage { steps }
}

fn is_ready(nodes: &[PlanNode], waiting: &[Stage], index: usize) -> bool {
    !awaits_input(waiting, index) && awaited_join(nodes, waiting, index).is_none()
}

/// Whether the stage starts at a node that has yet to get all of its input.
fn awaits_input(waiting: &[Stage], index: usize) -> bool {
    let root = waiting[index].steps[0].node;
    waiting.iter().flat_map(|stage| &stage.steps).any(|step| step.node == root && step.inlet.is_some())
}

/// A join that the stage streams through, whose lookup is not yet complete.
fn awaited_join(nodes: &[PlanNode], waiting: &[Stage], index: usize) -> Option<usize> {
    let is_stream = |step: &&Step| step.inlet == Some(0) && matches!(nodes[step.node].shape, Shape::Join(_));
    let lookup_waits = |join: &usize| {
        waiting.iter().flat_map(|stage| &stage.steps).any(|step| step.node == *join && step.inlet == Some(1))
    };
    // The last, since a spool before an earlier one would only hand the same wait to the spool's stage.
    waiting[index].steps.iter().filter(is_stream).map(|step| step.node).rfind(lookup_waits)
}

fn spool_stream_of(nodes: &mut Vec<PlanNode>, join: usize) {
    let wire = nodes[join].inputs[0];
    let upstream = &nodes[wire.node];
    let spool = PlanNode {
        shape: spool(),
        inputs: vec![wire],
        ports: vec![upstream.ports[wire.port].clone()],
        arguments: Vec::new(),
        reads: None,
        follows: false,
        writes: None,
        is_spool: true,
        ..upstream.clone()
    };
    nodes[join].inputs[0] = Wire { node: nodes.len(), port: 0 };
    nodes.push(spool);
}
