//! Ids, wires and the order of nodes.

use super::{Document, NodeEntry, Wire};
use crate::{
    error::{Code, Error, Result, words::suggestion},
    node::{Inputs, MAIN_PORT},
};

/// `id` or `id.port` as an id and a port.
pub fn split_wire(wire: &str) -> (&str, &str) {
    wire.split_once('.').unwrap_or((wire, MAIN_PORT))
}

/// The reverse of [`split_wire`].
pub fn join_wire(id: &str, port: &str) -> String {
    if port == MAIN_PORT { id.to_owned() } else { format!("{id}.{port}") }
}

fn miswired(message: String) -> Error {
    Error::frontend(Code::Wiring, message)
}

pub fn check_id(id: &str) -> Result<()> {
    if id.is_empty() || !id.chars().all(|c| c.is_alphanumeric() || c == '_' || c == '-') {
        return Err(miswired("an id is made of letters, digits, `_` and `-`".into()));
    }
    Ok(())
}

/// A node's inputs, by place in the document. `ports` has each node's ports, unless its kind is unknown.
pub fn wires(
    document: &Document,
    node: &NodeEntry,
    wanted: Inputs,
    ports: &[Option<Vec<String>>],
) -> Result<Vec<Wire>> {
    let wire = |written: &String| {
        let (id, port) = split_wire(written);
        let Some(index) = document.nodes.iter().position(|other| other.id == id) else {
            let others = document.nodes.iter().map(|other| other.id.as_str()).filter(|other| *other != node.id);
            return Err(miswired(format!("there is no node `{id}`{}", suggestion(id, others))));
        };
        let Some(names) = &ports[index] else { return Ok(Wire { node: index, port: 0 }) };
        let port = names.iter().position(|name| name == port).ok_or_else(|| match names.as_slice() {
            [] => miswired(format!("`{id}` writes its rows and has no output")),
            _ => miswired(format!("`{id}` has no port `{port}`{}", suggestion(port, names.iter().map(String::as_str)))),
        })?;
        Ok(Wire { node: index, port })
    };
    let complaint = match (wanted, node.from.len()) {
        (Inputs::None, 0) | (Inputs::One, 1) | (Inputs::Two, 2) | (Inputs::Many, 1..) => {
            return node.from.iter().map(wire).collect();
        }
        (Inputs::None, _) => "a source takes no input",
        (Inputs::Two, _) => "it takes two inputs: the stream, and then the lookup",
        (_, 0) => "nothing is wired to its input",
        _ => "it takes one input; a union node joins several",
    };
    Err(miswired(complaint.into()))
}

/// The nodes in topological order with ties in file order. Those on or below a loop are left out.
pub fn order(inputs: &[Vec<Wire>]) -> Vec<usize> {
    let mut placed = vec![false; inputs.len()];
    let mut order = Vec::new();
    while let Some(next) =
        (0..inputs.len()).find(|&node| !placed[node] && inputs[node].iter().all(|wire| placed[wire.node]))
    {
        placed[next] = true;
        order.push(next);
    }
    order
}

pub fn check_no_loop(document: &Document, node: &NodeEntry) -> Result<()> {
    match node.from.iter().map(|wire| split_wire(wire).0).find(|upstream| document.feeds(&node.id, upstream)) {
        Some(upstream) => Err(miswired(format!("the wire from `{upstream}` is part of a loop"))),
        None => Ok(()),
    }
}
