use std::{path::PathBuf, sync::Arc};

use super::Limit;
use crate::{
    error::{Code, Error, Result, words::suggestion},
    format::Listing,
    node::{Changes, Shape},
    trap::{RunInfo, TrapProps},
    tuple::Schema,
};

/// A checked flow, with its files and clock pinned. Running it twice gives the same result.
#[derive(Clone)]
pub struct Plan {
    /// In topological order, with ties in file order.
    pub nodes: Vec<PlanNode>,
    /// In the order that they run.
    pub stages: Vec<Stage>,
    pub traps: Vec<TrapPlan>,
    pub run: Arc<RunInfo>,
    pub now: i64,
    /// Assumptions that the user should be told of.
    pub notices: Vec<String>,
}

#[derive(Clone)]
pub struct PlanNode {
    pub id: String,
    /// `weblog.flow.json:13`.
    pub declared: String,
    pub shape: Shape,
    /// What the rows that it gives may do.
    pub changes: Changes,
    pub inputs: Vec<Wire>,
    pub ports: Vec<Port>,
    /// The input fields that a trap keeps.
    pub arguments: Vec<usize>,
    pub reads: Option<Listing>,
    /// It is a source that goes on until it is stopped.
    pub follows: bool,
    pub writes: Option<PathBuf>,
    pub trap: Option<usize>,
    /// Not in the flow: it holds a wire's rows until a later stage. It goes by the id of the wire's start.
    pub is_spool: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wire {
    pub node: usize,
    pub port: usize,
}

#[derive(Clone)]
pub struct Port {
    pub name: String,
    pub schema: Schema,
    pub is_wired: bool,
}

/// One source, or one blocking node's output, and all that its rows reach before they must wait.
#[derive(Clone, Debug)]
pub struct Stage {
    /// The first is where rows enter.
    pub steps: Vec<Step>,
}

/// One input of one node, within a stage.
#[derive(Clone, Debug)]
pub struct Step {
    pub node: usize,
    /// Absent for a stage's first step.
    pub inlet: Option<usize>,
    /// The earlier steps whose rows come in here. Only below a union is there more than one.
    pub feeders: Vec<usize>,
}

#[derive(Clone)]
pub struct TrapPlan {
    pub path: PathBuf,
    pub props: TrapProps,
    /// The only fields that it keeps, if it names any.
    pub fields: Option<Vec<String>>,
    pub limit: Option<Limit>,
}

impl Plan {
    pub fn find(&self, id: &str) -> Result<usize> {
        self.nodes.iter().position(|node| node.id == id).ok_or_else(|| {
            let hint = suggestion(id, self.visible().map(|(_, node)| node.id.as_str()));
            Error::frontend(Code::Wiring, format!("there is no node `{id}`{hint}"))
        })
    }

    /// The flow's own nodes, with their numbers.
    pub fn visible(&self) -> impl Iterator<Item = (usize, &PlanNode)> {
        self.nodes.iter().enumerate().filter(|(_, node)| !node.is_spool)
    }

    /// The fields that come in at an input. Where rows enter a stage, they already have the output's.
    pub fn input_schema(&self, node: usize, inlet: Option<usize>) -> &Schema {
        let wire = inlet.map_or(Wire { node, port: 0 }, |inlet| self.nodes[node].inputs[inlet]);
        &self.nodes[wire.node].ports[wire.port].schema
    }

    /// An input's wire as the flow has it, looking through any spool.
    pub fn wire_into(&self, node: usize, inlet: usize) -> Wire {
        let wire = self.nodes[node].inputs[inlet];
        if self.nodes[wire.node].is_spool { self.nodes[wire.node].inputs[0] } else { wire }
    }

    /// `id`, or `id.port` for any port but the main one.
    pub fn wire_name(&self, wire: Wire) -> String {
        let node = &self.nodes[wire.node];
        super::join_wire(&node.id, &node.ports[wire.port].name)
    }

    pub fn root(&self, stage: usize) -> &PlanNode {
        &self.nodes[self.stages[stage].steps[0].node]
    }

    /// What each node that holds rows may take of the run's memory.
    pub fn share_of(&self, memory: usize) -> usize {
        let holds_rows =
            |node: &&PlanNode| matches!(node.shape, Shape::Ordered(_) | Shape::Blocking(_) | Shape::Join(_));
        memory / self.nodes.iter().filter(holds_rows).count().max(1)
    }

    /// The size of all inputs, in bytes, or 0 where they have no end.
    pub fn input_size(&self) -> u64 {
        let size = self.nodes.iter().filter_map(|node| node.reads.as_ref()).map(Listing::size).sum();
        if self.follower().is_some() { 0 } else { size }
    }
}

impl PlanNode {
    pub fn is_source(&self) -> bool {
        matches!(self.shape, Shape::Source(_))
    }

    /// Whether rows that come in here are kept or written, rather than passed on in the same stage.
    pub fn absorbs(&self, inlet: Option<usize>) -> bool {
        matches!((&self.shape, inlet), (Shape::Blocking(_) | Shape::Sink(_), Some(_)) | (Shape::Join(_), Some(1)))
    }
}
