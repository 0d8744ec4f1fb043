//! Where everything is on the screen in this frame.

use eframe::egui::{Pos2, Rect, pos2};

use super::Camera;
use crate::{
    app::model::{Outline, Workspace},
    debug::Position,
    flow::{NodeEntry, split_wire},
    node::Inputs,
    preview::Preview,
    session::Snapshot,
};

pub struct Scene<'a> {
    pub workspace: &'a Workspace,
    pub camera: &'a Camera,
    pub nodes: Vec<Placed<'a>>,
    /// Each node's place in `nodes`.
    places: foldhash::HashMap<&'a str, usize>,
    pub snapshot: Option<&'a Snapshot>,
    /// For the counts, where there is no run.
    pub preview: Option<&'a Preview>,
    pub cursor: Option<&'a Position>,
}

pub struct Placed<'a> {
    pub entry: &'a NodeEntry,
    pub outline: &'a Outline,
    pub rect: Rect,
}

impl<'a> Scene<'a> {
    pub fn new(workspace: &'a Workspace, camera: &'a Camera) -> Self {
        let (editor, document) = (&workspace.editor, workspace.editor.document());
        let place = |entry: &'a NodeEntry| {
            Some(Placed {
                entry,
                outline: editor.outlines.get(&entry.id)?,
                rect: camera.node_rect(*document.positions.get(&entry.id)?),
            })
        };
        let nodes: Vec<Placed> = document.nodes.iter().filter_map(place).collect();
        Self {
            workspace,
            camera,
            places: nodes.iter().zip(0..).map(|(node, place)| (node.entry.id.as_str(), place)).collect(),
            nodes,
            snapshot: workspace.current_run(),
            preview: workspace.previewer.preview.as_ref().filter(|_| workspace.current_run().is_none()),
            cursor: workspace.runner.pause().and_then(|pause| pause.at.as_ref()),
        }
    }

    /// Where `id` or `id.port` leaves its node.
    pub fn wire_start(&self, wire: &str) -> Option<Pos2> {
        let (id, port) = split_wire(wire);
        let node = &self.nodes[*self.places.get(id)?];
        Some(node.outlet(node.outline.ports.iter().position(|name| name == port)?))
    }

    /// The node under a point, counting the ports on its edges.
    pub fn node_at(&self, point: Pos2) -> Option<&Placed<'a>> {
        self.nodes.iter().rev().find(|node| node.rect.expand(12.0).contains(point))
    }
}

impl Placed<'_> {
    /// How many inputs it shows. A node that takes any number has one to spare.
    pub fn inlets(&self) -> usize {
        let wired = self.entry.from.len();
        match self.outline.info.map(|info| info.inputs) {
            None | Some(Inputs::None) => wired,
            Some(Inputs::One) => wired.max(1),
            Some(Inputs::Two) => wired.max(2),
            Some(Inputs::Many) => wired.max(1) + 1,
        }
    }

    pub fn inlet(&self, index: usize) -> Pos2 {
        pos2(self.rect.left(), self.port_height(index, self.inlets()))
    }

    pub fn outlet(&self, index: usize) -> Pos2 {
        pos2(self.rect.right(), self.port_height(index, self.outline.ports.len()))
    }

    /// The first is always at mid height, so that a chain of nodes has straight wires.
    fn port_height(&self, index: usize, count: usize) -> f32 {
        let share = if count <= 2 { 0.5 + 0.32 * index as f32 } else { (index as f32 + 0.5) / count as f32 };
        self.rect.top() + self.rect.height() * share
    }
}
