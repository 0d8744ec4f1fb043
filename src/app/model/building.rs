//! Edits that add nodes to the canvas.

use serde_json::Value;

use super::{Dock, Extension, Workspace, layout, new_node::starting_settings};
use crate::{
    app::{
        action::{Intent, Placement},
        services::Services,
    },
    flow::{Document, split_wire},
    node::Inputs,
};

impl Workspace {
    /// A node that is clicked in the palette is wired to the selected one. A dragged one is left for the user to wire.
    pub(super) fn add_node(&mut self, kind: &str, placement: Placement, services: &Services) {
        let Ok(kind) = services.registry.find(kind) else { return };
        let has_output = |id: &String| self.editor.outlines.get(id).is_some_and(|outline| !outline.ports.is_empty());
        let selected = || self.selected.clone().filter(|id| placement.at.is_none() && has_output(id));
        let from = placement.from.clone().or_else(selected).filter(|_| kind.info.inputs != Inputs::None);
        let after = from.as_deref().map(|wire| split_wire(wire).0);
        let fields = after.and_then(|id| self.editor.checked.as_ref()?.outputs.get(id)?.first());
        let (settings, mut added) = (starting_settings(kind, fields), String::new());
        self.editor.edit(None, services, |document| {
            let place = placement.at.unwrap_or_else(|| layout::place_after(document, after));
            added = document.add_node(kind.info.name, settings);
            document.positions.insert(added.clone(), place);
            match (&from, &placement.before) {
                (Some(wire), Some(before)) => document.splice(&added, wire, Some(before)),
                (Some(wire), None) => document.connect(wire, &added, 0),
                (None, _) => {}
            }
        });
        self.apply(Intent::Reveal(added), services);
    }

    /// Adds nodes to the wire whose rows are shown. For a sink that is the wire into it.
    pub(super) fn extend(&mut self, extension: Extension, services: &Services) {
        let Some(watched) = self.watched.clone() else { return };
        let is_sink = self.editor.outlines.get(&watched).is_some_and(|outline| outline.ports.is_empty());
        let input = self.editor.document().find(&watched).and_then(|node| node.from.first()).filter(|_| is_sink);
        let (mut wire, before) = (input.unwrap_or(&watched).clone(), is_sink.then_some(watched.as_str()));
        let adds_fields = extension.nodes.iter().any(|(_, kind, _)| matches!(*kind, "timestamp" | "split" | "regex"));
        self.editor.edit(None, services, |document| {
            let was_tidy = document.positions == layout::tidy(document);
            for (stem, kind, settings) in extension.nodes {
                let added = document
                    .add_node(kind, if let Value::Object(settings) = settings { settings } else { Default::default() });
                let id = if stem == kind { added.clone() } else { document.free_id(stem) };
                document.nodes.last_mut().into_iter().for_each(|node| node.id.clone_from(&id));
                let gap = (!extension.branches).then(|| layout::make_room(document, &wire)).flatten();
                let place = gap.unwrap_or_else(|| layout::place_after(document, Some(split_wire(&wire).0)));
                document.positions.insert(id.clone(), place);
                if extension.branches {
                    document.connect(&wire, &id, 0)
                } else {
                    document.splice(&id, &wire, before)
                }
                wire = id;
            }
            if was_tidy {
                document.positions = layout::tidy(document);
            }
        });
        (self.rows.shows_chart, self.dock) = (extension.is_charted, Dock::Data);
        self.rows.search.clear();
        self.apply(Intent::Reveal(wire), services);
        self.view.data.table.wanted = adds_fields.then_some((usize::MAX, false));
    }

    /// Adds another flow's nodes below those that are there, and selects them.
    pub fn absorb(&mut self, mut other: Document, services: &Services) {
        if other.nodes.iter().any(|node| !other.positions.contains_key(&node.id)) {
            other.positions = layout::tidy(&other);
        }
        let [left, top] = [0, 1].map(|axis| other.positions.values().map(|at| at[axis]).fold(f32::MAX, f32::min));
        let [x, y] = layout::place_after(self.editor.document(), None);
        other.positions.values_mut().for_each(|at| *at = [at[0] - left + x, at[1] - top + y]);
        let mut added = Vec::new();
        self.editor.edit(None, services, |document| added = document.absorb(other));
        added.last().into_iter().for_each(|last| self.view.canvas.reveal(last));
        self.apply(Intent::SelectMany(added), services);
    }

    /// The selected nodes as the text of a flow.
    pub fn copied(&self) -> String {
        self.editor.document().fragment(|id| self.is_selected(id)).to_text()
    }

    pub fn is_selected(&self, id: &str) -> bool {
        self.selected.iter().chain(&self.also_selected).any(|selected| selected == id)
    }
}
