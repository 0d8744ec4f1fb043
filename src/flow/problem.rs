use super::{Document, NodeEntry};
use crate::error::Error;

/// Something that keeps a flow from running, tied to where it can be put right.
#[derive(Clone, Debug, PartialEq)]
pub struct Problem {
    pub node: Option<String>,
    pub setting: Option<String>,
    /// The flow file, with the node's line.
    pub place: String,
    /// Says what is wrong, but not where.
    pub error: Error,
}

impl Problem {
    pub fn new(document: &Document, node: Option<&NodeEntry>, setting: Option<&str>, error: Error) -> Self {
        Self {
            node: node.map(|node| node.id.clone()),
            setting: setting.map(str::to_owned),
            place: node.map_or_else(|| document.file_name(), |node| document.place_of(node)),
            error,
        }
    }

    /// The error with its place in the message.
    pub fn to_error(&self) -> Error {
        let subject = match (&self.node, &self.setting) {
            (Some(node), Some(setting)) => format!("node `{node}`, `{setting}`: "),
            (Some(node), None) => format!("node `{node}`: "),
            (None, Some(setting)) => format!("`{setting}`: "),
            (None, None) => String::new(),
        };
        Error { message: format!("{}: {subject}{}", self.place, self.error.message), ..self.error.clone() }
    }
}
