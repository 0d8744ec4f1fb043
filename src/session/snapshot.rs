use std::{sync::Arc, time::Duration};

use crate::{
    debug::{BreakpointState, Debugger, Inquiry, Sample, State},
    engine::{Counts, NodeCounts},
    error::Result,
    flow::{Plan, split_wire},
};

/// A run as it is at its cursor: all that a client needs to draw it.
#[derive(Clone)]
pub struct Snapshot {
    pub plan: Arc<Plan>,
    pub state: State,
    pub counts: Counts,
    pub stage: usize,
    pub bytes_done: u64,
    pub bytes_total: u64,
    /// For a run on Spark, how many tasks have ended and how many there are.
    pub tasks: Option<(usize, usize)>,
    /// Time spent moving, without the pauses.
    pub elapsed: Duration,
    /// What each node has cost, on all threads.
    pub times: Vec<Duration>,
    /// Trapped records, by where in the input they were.
    pub timeline: Vec<u32>,
    pub breakpoints: Vec<BreakpointState>,
    /// The latest rows on the watched wire.
    pub sample: Option<Sample>,
    /// What its node holds, if that was asked for and the run is paused.
    pub held: Option<Result<Sample>>,
    /// While paused, the records around the cursor's, and its place among them.
    pub source_lines: Option<(Vec<(u64, String)>, usize)>,
    pub inquiry: Inquiry,
}

/// What a client is looking at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Focus {
    /// `id` or `id.port`.
    pub wire: Option<String>,
    pub wants_state: bool,
}

const HELD_ROWS: usize = 500;

impl Snapshot {
    pub(super) fn take(debugger: &mut Debugger, focus: &Focus, elapsed: Duration) -> Self {
        debugger.flush();
        let (counts, bytes_done) = debugger.progress();
        Self {
            plan: debugger.plan().clone(),
            state: debugger.state().clone(),
            stage: debugger.stage(),
            bytes_done,
            bytes_total: debugger.plan().input_size(),
            tasks: None,
            elapsed,
            times: debugger.times(),
            timeline: debugger.timeline().to_vec(),
            breakpoints: debugger.breakpoints(),
            sample: focus.wire.as_ref().and_then(|wire| debugger.sample(wire, &counts)),
            held: (focus.wire.as_ref())
                .filter(|_| focus.wants_state && matches!(debugger.state(), State::Paused(_)))
                .map(|wire| debugger.examine(split_wire(wire).0, HELD_ROWS)),
            source_lines: debugger.source_lines(),
            inquiry: debugger.inquiry(),
            counts,
        }
    }

    pub fn node(&self, id: &str) -> Option<&NodeCounts> {
        self.plan.nodes.iter().position(|node| node.id == id).map(|index| &self.counts.nodes[index])
    }

    /// The rows so far on `id` or `id.port`, and whether its stage is yet to start.
    pub fn wire(&self, name: &str) -> Option<(u64, bool)> {
        let (id, port) = split_wire(name);
        let index = self.plan.nodes.iter().position(|node| node.id == id)?;
        let node = &self.plan.nodes[index];
        let emits =
            |stage: &crate::flow::Stage| stage.steps.iter().any(|step| step.node == index && !node.absorbs(step.inlet));
        let rows = self.counts.nodes[index].ports[node.ports.iter().position(|known| known.name == port)?];
        Some((rows, !self.plan.stages[..=self.stage].iter().any(emits)))
    }

    /// How many records all the sources have met.
    pub fn records(&self) -> u64 {
        self.plan
            .nodes
            .iter()
            .zip(&self.counts.nodes)
            .filter(|(node, _)| node.is_source())
            .map(|(_, counts)| counts.input)
            .sum()
    }
}
