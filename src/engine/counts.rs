use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Pass, Side, Spot};
use crate::{
    error::WarningKind,
    flow::Plan,
    node::{Emitted, REJECTED_PORT, Shape},
};

/// The tallies of a run at one place.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    /// By the node's number in the plan.
    pub nodes: Vec<NodeCounts>,
    pub warnings: BTreeMap<WarningKind, u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct NodeCounts {
    /// Rows that came in, or records that a source met. A join counts its stream.
    pub input: u64,
    /// Rows passed on or written, apart from rejected ones.
    pub output: u64,
    pub dropped: u64,
    pub trapped: u64,
    /// Rows on each port.
    pub ports: Vec<u64>,
}

impl Counts {
    pub fn new(plan: &Plan) -> Self {
        let nodes =
            plan.nodes.iter().map(|node| NodeCounts { ports: vec![0; node.ports.len()], ..NodeCounts::default() });
        Self { nodes: nodes.collect(), warnings: BTreeMap::new() }
    }

    pub fn trapped(&self) -> u64 {
        self.nodes.iter().map(|node| node.trapped).sum()
    }

    pub fn warned(&self) -> u64 {
        self.warnings.values().sum()
    }

    pub fn absorb(&mut self, other: &Self) {
        for (node, more) in self.nodes.iter_mut().zip(&other.nodes) {
            node.input += more.input;
            node.output += more.output;
            node.dropped += more.dropped;
            node.trapped += more.trapped;
            node.ports.iter_mut().zip(&more.ports).for_each(|(rows, more)| *rows += more);
        }
        other.warnings.iter().for_each(|(kind, count)| *self.warnings.entry(*kind).or_default() += count);
    }

    /// Adds what happened in a pass up to and including `spot`.
    pub fn add(&mut self, plan: &Plan, pass: &Pass, spot: Spot) {
        let steps = &plan.stages[pass.stage].steps;
        for (index, (step, crossing)) in steps.iter().zip(&pass.crossings).enumerate() {
            let (node, counts) = (&plan.nodes[step.node], &mut self.nodes[step.node]);
            let is_lookup = matches!((&node.shape, step.inlet), (Shape::Join(_), Some(1)));
            let takes_in = !is_lookup && (step.inlet.is_some() || node.is_source());
            let settled = pass.rows_settled(spot, index);
            let failures = crossing.output.faults.failures.iter().take_while(|(row, _)| *row < settled);
            let mut accounted = 0;
            for (port, emitted) in crossing.output.ports.iter().enumerate() {
                let children = emitted.children(0..settled).end;
                if node.absorbs(step.inlet) {
                    counts.output += if let Shape::Sink(_) = node.shape { children.into() } else { 0 };
                    accounted += emitted.distinct_parents(children);
                    continue;
                }
                let rows = u64::from(pass.rows_through(spot, index, Side::Output(port as u16)));
                counts.ports[port] += rows;
                if node.ports[port].name != REJECTED_PORT {
                    counts.output += rows;
                    accounted += emitted.distinct_parents(children);
                }
            }
            // An update that fails still deletes the row that it replaces, and counts only as failed.
            for (row, _) in failures {
                let passes_on = |(port, emitted): (usize, &Emitted)| {
                    (node.absorbs(step.inlet) || node.ports[port].name != REJECTED_PORT)
                        && !emitted.children(*row..row + 1).is_empty()
                };
                accounted += u32::from(!crossing.output.ports.iter().enumerate().any(passes_on));
            }
            if takes_in {
                counts.input += u64::from(pass.rows_through(spot, index, Side::Input));
                counts.dropped += u64::from(settled.saturating_sub(accounted));
            }
        }
        for mishap in pass.mishaps_in(None, spot).iter().filter(|mishap| mishap.trap.is_some()) {
            self.nodes[steps[mishap.spot.step as usize].node].trapped += 1;
        }
        for (_, warning) in pass.warnings.iter().take_while(|(at, _)| *at <= spot) {
            *self.warnings.entry(warning.kind).or_default() += 1;
        }
    }
}
