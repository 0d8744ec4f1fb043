use std::{
    panic::Location,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::trap::TrapProps;

/// The flow file format that this build writes, and the newest it reads.
pub const VERSION: u64 = 1;

/// A new flow's trap, until the flow has a name to give it.
pub(super) const UNTITLED_TRAP: &str = "out/untitled.trap";

/// A flow as it is written. Settings stay raw JSON, so that a broken flow still opens and saves whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// Where it was loaded from or last saved.
    pub path: Option<PathBuf>,
    pub parameters: IndexMap<String, String>,
    pub properties: IndexMap<String, String>,
    pub trap: Option<Value>,
    pub nodes: Vec<NodeEntry>,
    pub positions: IndexMap<String, [f32; 2]>,
    pub breakpoints: Vec<SavedBreakpoint>,
    /// Keys that mean nothing to us. Each is a problem.
    pub unknown: Map<String, Value>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct NodeEntry {
    pub id: String,
    pub kind: String,
    /// Each input, as `id` or `id.port`.
    pub from: Vec<String>,
    pub settings: Map<String, Value>,
    pub trap: Option<Value>,
    pub declared: Declared,
}

/// Where a node was declared, for stack traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Declared {
    Line(usize),
    Code(&'static Location<'static>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SavedBreakpoint {
    /// Given by whoever shows it, and not saved. Zero until then.
    #[serde(skip)]
    pub id: u32,
    /// A node's id, or `id.port`.
    pub node: String,
    /// `out`, `any`, or the input to watch.
    pub on: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub condition: Option<String>,
    #[serde(default = "every_row")]
    pub every: u64,
    #[serde(default = "enabled")]
    pub enabled: bool,
}

fn every_row() -> u64 {
    1
}

fn enabled() -> bool {
    true
}

impl SavedBreakpoint {
    pub fn new(node: &str, on: &str, condition: Option<String>) -> Self {
        Self { id: 0, node: node.into(), on: on.into(), condition, every: every_row(), enabled: enabled() }
    }

    /// Zero switches it off, and keeps the last N for switching it on again.
    pub fn set_every(&mut self, every: u64) {
        (self.enabled, self.every) = (every > 0, if every > 0 { every } else { self.every });
    }

    /// Whether both watch the same port. One on any input is at each of its node's inputs.
    pub fn is_at(&self, other: &Self) -> bool {
        let is_input = |breakpoint: &Self| breakpoint.on != "out";
        let either_any = is_input(self) && is_input(other) && (self.on == "any" || other.on == "any");
        super::split_wire(&self.node) == super::split_wire(&other.node) && (self.on == other.on || either_any)
    }
}

impl Document {
    /// An empty flow with a trap that records everything.
    pub fn with_trap(path: &str) -> Self {
        let recorded = TrapProps::default().record_all_diagnostics().properties().into_iter().take(3);
        Self { properties: recorded.collect(), trap: Some(json!({"path": path})), ..Self::default() }
    }

    /// What the window starts a new flow with.
    pub fn untitled() -> Self {
        Self::with_trap(UNTITLED_TRAP)
    }

    /// Adds a node from code. Stack traces name the caller's line.
    #[track_caller]
    pub fn node(mut self, id: &str, kind: &str, from: &[&str], settings: Value) -> Self {
        let mut settings = if let Value::Object(settings) = settings { settings } else { Map::new() };
        self.nodes.push(NodeEntry {
            id: id.into(),
            kind: kind.into(),
            from: from.iter().map(|&from| from.into()).collect(),
            trap: settings.shift_remove("trap"),
            settings,
            declared: Declared::Code(Location::caller()),
        });
        self
    }

    /// Whether both would give the same rows, wherever their nodes are drawn.
    pub fn has_logic_of(&self, other: &Self) -> bool {
        let is_alike = |(a, b): (&NodeEntry, &NodeEntry)| {
            (&a.id, &a.kind, &a.from, &a.settings, &a.trap) == (&b.id, &b.kind, &b.from, &b.settings, &b.trap)
        };
        (self.nodes.len(), &self.parameters, &self.properties)
            == (other.nodes.len(), &other.parameters, &other.properties)
            && (&self.trap, &self.unknown) == (&other.trap, &other.unknown)
            && self.nodes.iter().zip(&other.nodes).all(is_alike)
    }

    pub fn file_name(&self) -> String {
        self.path
            .as_deref()
            .and_then(Path::file_name)
            .map_or("untitled.flow.json".into(), |name| name.to_string_lossy().into())
    }

    /// Where relative paths start.
    pub fn folder(&self) -> &Path {
        self.path.as_deref().and_then(Path::parent).unwrap_or(Path::new(""))
    }

    pub fn find(&self, id: &str) -> Option<&NodeEntry> {
        self.nodes.iter().find(|node| node.id == id)
    }

    pub fn find_mut(&mut self, id: &str) -> Option<&mut NodeEntry> {
        self.nodes.iter_mut().find(|node| node.id == id)
    }

    /// `weblog.flow.json:13`.
    pub fn place_of(&self, node: &NodeEntry) -> String {
        match node.declared {
            Declared::Line(line) => format!("{}:{line}", self.file_name()),
            Declared::Code(location) => format!("{}:{}", location.file(), location.line()),
        }
    }
}
