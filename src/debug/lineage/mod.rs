//! Where a row came from and where it went. A run keeps nothing for this: each question runs the flow again, unseen.

mod backward;
mod forward;
mod survey;

use std::sync::{Arc, atomic::AtomicBool};

use serde::Serialize;

use super::refusal;
use crate::{
    engine::{Journal, Options, Run},
    error::{Result, words::suggestion},
    flow::{Plan, Wire, split_wire},
};

/// An answer lists this many findings, and counts the rest.
const LISTED: usize = 200;

#[derive(Clone, Debug, PartialEq)]
pub struct Question {
    pub is_forward: bool,
    pub subject: Subject,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Subject {
    /// The Nth row, from 1, on `id` or `id.port`, or into a sink.
    Row { wire: String, row: u64 },
    /// The Nth record that a source met or a blocking node gave. The default source is the last to run.
    Record { source: Option<String>, record: u64 },
    /// The same where the stage is known.
    Paused { stage: usize, record: u64 },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Lineage {
    pub findings: Vec<Finding>,
    pub total: u64,
}

/// A source record behind the row, or one of the row's ends.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Finding {
    pub node: String,
    /// `read`, `written`, `dropped`, `trapped`, `failed`, `unmatched`, `ended` at a loose wire, or `untraced`.
    pub event: &'static str,
    /// The record's number at its source, or the row's at that node, from 1.
    pub number: u64,
    /// `access.log:17`.
    pub position: String,
    /// The record as it was read, the row, or the failure.
    pub text: String,
}

impl Lineage {
    fn add(&mut self, finding: impl FnOnce() -> Finding) {
        self.total += 1;
        self.findings.extend((self.findings.len() < LISTED).then(finding));
    }
}

/// The run that a question is about.
#[derive(Clone)]
pub struct Inquiry {
    pub plan: Arc<Plan>,
    pub journal: Journal,
    /// Changes made by hand are found by their batch, so batches must be cut as they were.
    pub batch: crate::node::Size,
    pub cancelled: Arc<AtomicBool>,
}

#[derive(Clone, Copy)]
enum Target {
    /// Counted from 0, as is a record.
    Row(Wire, u64),
    Record {
        stage: usize,
        record: u64,
    },
}

impl Inquiry {
    /// The run again, from its start, with nothing written. `refusal` says what cannot be done if an input has changed.
    pub fn rerun(&self, refusal: &str) -> Result<Run> {
        let options = Options { dry_run: true, batch: self.batch, journal: self.journal.clone(), ..Options::default() };
        let mut run = Run::new(self.plan.clone(), options);
        run.check_repeatable(refusal)?;
        run.restart().map(|()| run)
    }

    pub fn ask(&self, question: &Question) -> Result<Lineage> {
        let (target, number) = match &question.subject {
            Subject::Row { wire, row } => (Target::Row(find_wire(&self.plan, wire)?, row.wrapping_sub(1)), row),
            Subject::Paused { stage, record } => {
                (Target::Record { stage: *stage, record: record.wrapping_sub(1) }, record)
            }
            Subject::Record { source, record } => {
                let stage = stage_of(&self.plan, source.as_deref())?;
                (Target::Record { stage, record: record.wrapping_sub(1) }, record)
            }
        };
        let lineage = if question.is_forward { forward::trace(self, target) } else { backward::trace(self, target) }?;
        lineage.ok_or_else(|| refusal(format!("the run has no number {number} there")))
    }
}

/// The wire out of `id` or `id.port`. For a sink, which has none, the one into it.
pub fn find_wire(plan: &Plan, name: &str) -> Result<Wire> {
    let (id, port) = split_wire(name);
    let index = plan.find(id)?;
    let node = &plan.nodes[index];
    let own = node.ports.iter().position(|known| known.name == port).map(|port| Wire { node: index, port });
    own.or_else(|| node.inputs.first().copied().filter(|_| node.ports.is_empty()))
        .ok_or_else(|| refusal(format!("`{id}` has no port `{port}`")))
}

/// The stage whose records start at a node, or by default at the last source.
pub(super) fn stage_of(plan: &Plan, source: Option<&str>) -> Result<usize> {
    let stages = || (0..plan.stages.len()).filter(|&stage| !plan.root(stage).is_spool);
    let found = stages().rfind(|&stage| source.map_or(plan.root(stage).is_source(), |id| plan.root(stage).id == id));
    found.ok_or_else(|| {
        let source = source.unwrap_or_default();
        let hint = suggestion(source, stages().map(|stage| plan.root(stage).id.as_str()));
        refusal(format!("no records start at `{source}`{hint}"))
    })
}
