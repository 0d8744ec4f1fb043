//! Edits that touch more than one part of a document.

use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{Declared, Document, NodeEntry, SavedBreakpoint, document::UNTITLED_TRAP, split_wire, wiring::check_id};
use crate::{
    error::{Code, Error, Result},
    format::{STANDARD_STREAM, identity},
    node::{Registry, settings::Control},
};

impl Document {
    /// Adds a node with an id that is not yet taken, and gives that id.
    pub fn add_node(&mut self, kind: &str, settings: Map<String, Value>) -> String {
        let stem = kind.strip_prefix("read_").unwrap_or(kind);
        let id = self.free_id(stem);
        let (kind, declared) = (kind.to_owned(), Declared::Line(0));
        self.nodes.push(NodeEntry { id: id.clone(), kind, from: Vec::new(), settings, trap: None, declared });
        id
    }

    pub fn free_id(&self, stem: &str) -> String {
        let mut candidates = std::iter::once(stem.to_owned()).chain((2..).map(|number| format!("{stem}_{number}")));
        candidates.find(|id| self.find(id).is_none()).unwrap_or_default()
    }

    /// Removes a node with its wires and breakpoints. What it fed from its main port is fed by its own input.
    pub fn remove_node(&mut self, id: &str) {
        let upstream = self.find(id).and_then(|node| node.from.first().cloned());
        self.nodes.retain(|node| node.id != id);
        self.positions.shift_remove(id);
        self.breakpoints
            .retain(|breakpoint| split_wire(&breakpoint.node).0 != id && split_wire(&breakpoint.on).0 != id);
        for node in &mut self.nodes {
            let rewired =
                |wire: String| if wire == id { upstream.clone() } else { (split_wire(&wire).0 != id).then_some(wire) };
            node.from = std::mem::take(&mut node.from).into_iter().filter_map(rewired).collect();
        }
    }

    /// Renames a node, keeping its wires, position and breakpoints.
    pub fn rename_node(&mut self, old: &str, new: &str) -> Result<()> {
        check_id(new)?;
        if old != new && self.find(new).is_some() {
            return Err(Error::frontend(Code::Wiring, format!("another node is called `{new}`")));
        }
        let rename = |reference: &mut String| {
            if split_wire(reference).0 == old {
                reference.replace_range(..old.len(), new);
            }
        };
        for node in &mut self.nodes {
            node.from.iter_mut().chain([&mut node.id]).for_each(rename);
        }
        for breakpoint in &mut self.breakpoints {
            rename(&mut breakpoint.node);
            if !matches!(breakpoint.on.as_str(), "out" | "any") {
                rename(&mut breakpoint.on);
            }
        }
        if let Some(index) = self.positions.get_index_of(old) {
            let _ = self.positions.replace_index(index, new.to_owned());
        }
        Ok(())
    }

    /// Switches the breakpoints at a place off if any is on, and otherwise on. Adds one if there is none.
    pub fn toggle_breakpoint(&mut self, place: SavedBreakpoint) {
        let mut there: Vec<_> = self.breakpoints.iter_mut().filter(|known| known.is_at(&place)).collect();
        let enabled = !there.iter().any(|known| known.enabled);
        there.iter_mut().for_each(|known| known.enabled = enabled);
        if there.is_empty() {
            self.breakpoints.push(place);
        }
    }

    /// Wires `wire` into one of a node's inputs, or adds an input where `inlet` is past the last.
    /// A breakpoint on that input stays on it.
    pub fn connect(&mut self, wire: &str, id: &str, inlet: usize) {
        let Some(node) = self.find_mut(id) else { return };
        let Some(slot) = node.from.get_mut(inlet) else { return node.from.push(wire.to_owned()) };
        let old = std::mem::replace(slot, wire.to_owned());
        self.breakpoints
            .iter_mut()
            .filter(|known| known.node == id && known.on == old)
            .for_each(|known| wire.clone_into(&mut known.on));
    }

    pub fn disconnect(&mut self, id: &str, inlet: usize) {
        if let Some(node) = self.find_mut(id).filter(|node| inlet < node.from.len()) {
            let old = node.from.remove(inlet);
            self.breakpoints.retain(|known| known.node != id || known.on != old);
        }
    }

    /// Puts a node on a wire, ahead of one node that it feeds or of them all.
    pub fn splice(&mut self, id: &str, wire: &str, before: Option<&str>) {
        let is_moved = |node: &&NodeEntry| node.id != id && before.is_none_or(|only| node.id == only);
        let inputs = self.nodes.iter().filter(is_moved).flat_map(|node| {
            node.from
                .iter()
                .enumerate()
                .filter(|(_, from)| split_wire(from) == split_wire(wire))
                .map(|(inlet, _)| (node.id.clone(), inlet))
        });
        inputs.collect::<Vec<_>>().into_iter().for_each(|(node, inlet)| self.connect(id, &node, inlet));
        self.connect(wire, id, 0);
        // The file then reads in the order that the rows go.
        let place = |id: &str| self.nodes.iter().position(|node| node.id == id);
        if let Some((from, after)) = place(id).zip(place(split_wire(wire).0)).filter(|(from, after)| from > after) {
            self.nodes[after + 1..=from].rotate_right(1);
        }
    }

    /// Just these nodes and the wires between them, as a flow of their own.
    pub fn fragment(&self, is_taken: impl Fn(&str) -> bool) -> Self {
        let mut nodes: Vec<NodeEntry> = self.nodes.iter().filter(|node| is_taken(&node.id)).cloned().collect();
        nodes.iter_mut().for_each(|node| node.from.retain(|wire| is_taken(split_wire(wire).0)));
        let positions =
            self.positions.iter().filter(|(id, _)| is_taken(id)).map(|(id, at)| (id.clone(), *at)).collect();
        Self { nodes, positions, ..Self::default() }
    }

    /// Adds another flow's nodes, under new ids where theirs are taken, and gives those ids.
    pub fn absorb(&mut self, mut other: Self) -> Vec<String> {
        for old in
            other.nodes.iter().map(|node| node.id.clone()).filter(|id| self.find(id).is_some()).collect::<Vec<_>>()
        {
            let stem = old
                .rsplit_once('_')
                .filter(|(_, number)| number.parse::<u32>().is_ok())
                .map_or(&*old, |(stem, _)| stem);
            let is_free = |id: &String| self.find(id).is_none() && other.find(id).is_none();
            let new = (2..).map(|number| format!("{stem}_{number}")).find(is_free).unwrap_or_default();
            // An id that is not valid stays as it is, and is reported with the flow's problems.
            let _ = other.rename_node(&old, &new);
        }
        let ids = other.nodes.iter().map(|node| node.id.clone()).collect();
        self.nodes.extend(other.nodes);
        self.positions.extend(other.positions);
        ids
    }

    /// Whether rows from `from` can get to `to`, so that a wire the other way would close a loop.
    pub fn feeds(&self, from: &str, to: &str) -> bool {
        let (mut seen, mut next) = (vec![to], 0);
        while let Some(node) = seen.get(next).map(|id| self.find(id)) {
            for upstream in node.into_iter().flat_map(|node| &node.from).map(|wire| split_wire(wire).0) {
                if !seen.contains(&upstream) {
                    seen.push(upstream);
                }
            }
            next += 1;
        }
        seen.contains(&from)
    }

    /// A path as the flow should write it: relative if it lies in the flow's folder.
    pub fn spelling_of(&self, file: &Path) -> String {
        let folder = identity(self.folder());
        let inside = file.strip_prefix(&folder).ok().filter(|rest| self.path.is_some() && !rest.as_os_str().is_empty());
        inside.unwrap_or(file).to_string_lossy().into_owned()
    }

    /// Gives the flow another file. Its inputs stay the same files; relative outputs go beside the new one.
    pub fn move_to(&mut self, path: PathBuf, registry: &Registry) {
        let (old_folder, mut moved) = (identity(self.folder()), self.clone());
        moved.path = Some(path);
        let same_folder = old_folder == identity(moved.folder());
        let respell = |written: &str| match written {
            "" | STANDARD_STREAM => written.to_owned(),
            _ if same_folder && Path::new(written).is_relative() => written.to_owned(),
            _ => moved.spelling_of(&old_folder.join(written)),
        };
        for node in &mut self.nodes {
            let settings = registry.find(&node.kind).map(|kind| kind.settings()).unwrap_or_default();
            for setting in settings.iter().filter(|setting| setting.control == Control::InPath) {
                let Some(Value::String(written)) = node.settings.get_mut(&setting.key) else { continue };
                match written.strip_prefix("${").and_then(|rest| rest.split_once('}')) {
                    Some((name, _)) => {
                        if let Some(value) = self.parameters.get_mut(name) {
                            *value = respell(&moved.parameters[name]);
                        }
                    }
                    None => *written = respell(written),
                }
            }
        }
        self.path = moved.path;
        let named = format!("out/{}.trap", self.file_name().split('.').next().unwrap_or_default());
        if let Some(path) =
            self.trap.as_mut().and_then(|trap| trap.get_mut("path")).filter(|path| *path == UNTITLED_TRAP)
        {
            *path = named.into();
        }
    }
}
