use std::{collections::BTreeMap, path::PathBuf};

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{Counts, NodeCounts};
use crate::{
    error::{Error, Result},
    flow::Plan,
};

#[derive(Clone, Debug, PartialEq)]
pub enum Ending {
    Finished,
    Stopped,
    Failed(Error),
}

/// How a run ended and what it left.
#[derive(Clone, Debug, PartialEq)]
pub struct Outcome {
    pub ending: Ending,
    pub nodes: IndexMap<String, NodeCounts>,
    pub warnings: BTreeMap<&'static str, u64>,
    /// What was changed by hand.
    pub changes: Vec<String>,
    /// For that reason nothing has been written yet.
    pub awaits_keep: bool,
    pub outputs: Vec<PathBuf>,
    pub traps: Vec<PathBuf>,
    /// The log's path if anything was logged, or why it could not be written.
    pub log: Option<Result<PathBuf>>,
}

impl Outcome {
    /// For a run that failed before it had anything to count.
    pub fn failed(error: Error) -> Self {
        Self::empty(Ending::Failed(error))
    }

    pub fn empty(ending: Ending) -> Self {
        let (nodes, warnings, outputs, traps, changes) = Default::default();
        Self { ending, nodes, warnings, outputs, traps, changes, awaits_keep: false, log: None }
    }

    pub fn counted(ending: Ending, plan: &Plan, counts: &Counts) -> Self {
        Self {
            nodes: plan.visible().map(|(index, node)| (node.id.clone(), counts.nodes[index].clone())).collect(),
            warnings: counts.warnings.iter().map(|(kind, count)| (kind.name(), *count)).collect(),
            ..Self::empty(ending)
        }
    }

    pub fn error(&self) -> Option<&Error> {
        if let Ending::Failed(error) = &self.ending { Some(error) } else { None }
    }

    pub fn trapped(&self) -> u64 {
        self.nodes.values().map(|node| node.trapped).sum()
    }

    /// What `--report` writes.
    pub fn report(&self) -> Value {
        let node = |counts: &NodeCounts| json!({"in": counts.input, "out": counts.output, "dropped": counts.dropped, "trapped": counts.trapped});
        let nodes: IndexMap<_, _> = self.nodes.iter().map(|(id, counts)| (id, node(counts))).collect();
        json!({"nodes": nodes, "warnings": self.warnings, "error": self.error()})
    }
}
