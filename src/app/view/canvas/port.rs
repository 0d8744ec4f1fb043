//! The dots on a node's edges. A click sets a breakpoint, and a drag makes a wire.

use eframe::egui::{Id, Pos2, Rect, Response, Sense, Stroke, Ui, Vec2, accesskit::Role};

use super::{
    NodeSearch,
    scene::{Placed, Scene},
    wire,
};
use crate::{
    app::{
        action::Intents,
        look::Colors,
        view::{breakpoint_form::BreakpointForm, breakpoints::dot},
        widgets::named,
    },
    flow::{SavedBreakpoint, join_wire, split_wire},
    node::MAIN_PORT,
};

pub fn show_all(ui: &mut Ui, scene: &Scene, node: &Placed, intents: &mut Intents, form: &mut Option<BreakpointForm>) {
    let id = node.entry.id.as_str();
    let (cursor, reach) = (scene.cursor.filter(|at| at.node == id), node.rect.expand(20.0));
    let has_breakpoint =
        || scene.workspace.editor.document().breakpoints.iter().any(|known| split_wire(&known.node).0 == id);
    let is_near = || {
        ui.input(|input| [input.pointer.hover_pos(), input.pointer.press_origin()])
            .iter()
            .flatten()
            .any(|at| reach.contains(*at))
    };
    let is_of_note = || scene.camera.shows_detail() || cursor.is_some() || has_breakpoint() || is_near();
    if !(ui.is_rect_visible(reach) && is_of_note()) && ui.ctx().dragged_id().is_none() {
        return;
    }
    let is_source = node.inlets() == 0;
    // A source has no wire in, but its records can be stopped as they are read.
    for inlet in 0..node.inlets().max(1) {
        let wired = node.entry.from.get(inlet).map(String::as_str).or(is_source.then_some(id));
        let place = wired.map(|input| SavedBreakpoint::new(id, input, None));
        let name = if node.inlets() > 1 { format!("{id} input {}", inlet + 1) } else { format!("{id} input") };
        let is_current = cursor.is_some_and(|at| {
            at.port.is_none() && (is_source || at.input.as_deref().map(split_wire) == wired.map(split_wire))
        });
        let response = Port { center: node.inlet(inlet), name, place, is_current, is_faint: is_source }
            .show(ui, scene, node, intents, form);
        if !is_source {
            drag_from_input(ui, scene, node, inlet, &response, intents);
        }
    }
    for (index, port) in node.outline.ports.iter().enumerate() {
        let (wire, center) = (join_wire(id, port), node.outlet(index));
        let name = if port == MAIN_PORT { format!("{id} output") } else { format!("{id} {port}") };
        let is_current = cursor.is_some_and(|at| at.port.as_ref() == Some(port));
        let place = Some(SavedBreakpoint::new(&wire, "out", None));
        let response = Port { center, name, place, is_current, is_faint: false }.show(ui, scene, node, intents, form);
        drag_to_input(ui, scene, &wire, &response, intents, None);
    }
}

struct Port {
    center: Pos2,
    name: String,
    /// Where a breakpoint here would be. An input with no wire has no such place.
    place: Option<SavedBreakpoint>,
    is_current: bool,
    /// Drawn only while it is pointed at or in use.
    is_faint: bool,
}

impl Port {
    fn show(
        self,
        ui: &mut Ui,
        scene: &Scene,
        node: &Placed,
        intents: &mut Intents,
        form: &mut Option<BreakpointForm>,
    ) -> Response {
        let (colors, zoom) = (Colors::of(ui), scene.camera.zoom.max(0.6));
        let id = Id::unique(("port", &self.name, node.entry.declared));
        let response =
            ui.interact(Rect::from_center_size(self.center, Vec2::splat(19.0 * zoom)), id, Sense::click_and_drag());
        named(&response, Role::Button, &self.name);
        let breakpoints = &scene.workspace.editor.document().breakpoints;
        let here = || breakpoints.iter().filter(|known| self.place.as_ref().is_some_and(|place| known.is_at(place)));
        let is_lit = response.hovered() || response.has_focus();
        if self.is_current {
            ui.painter().circle(self.center, 8.5 * zoom, colors.canvas, Stroke::new(2.0, colors.cursor));
        }
        if here().next().is_some() {
            dot(ui.painter(), self.center, 6.5 * zoom, here().any(|known| known.enabled), colors);
        } else if self.is_current {
            ui.painter().circle_filled(self.center, 4.5 * zoom, colors.cursor);
        } else if is_lit || !self.is_faint || ui.rect_contains_pointer(node.rect) {
            let ring = if is_lit { colors.text } else { colors.wire.lerp_to_gamma(colors.dim, 0.5) };
            ui.painter().circle(self.center, 4.5 * zoom, colors.canvas, Stroke::new(1.5, ring));
        }
        let Some(place) = self.place.clone() else { return response.on_hover_text("Drag an output here to wire it") };
        if response.secondary_clicked() {
            *form = Some(BreakpointForm::new(here().next().cloned().unwrap_or(place), self.center));
        } else if response.clicked() {
            intents.edit(move |document| document.toggle_breakpoint(place));
        }
        response.on_hover_text(format!("{}\nClick for a breakpoint. Right-click for its condition.", self.name))
    }
}

fn pointer(response: &Response) -> Option<Pos2> {
    response.ctx.pointer_interact_pos().filter(|_| response.dragged() || response.drag_stopped())
}

/// Drags the free end of a wire. `leaving` is the input that it is being pulled off.
fn drag_to_input(
    ui: &Ui,
    scene: &Scene,
    wire: &str,
    response: &Response,
    intents: &mut Intents,
    leaving: Option<(&str, usize)>,
) {
    let Some((pointer, start)) = pointer(response).zip(scene.wire_start(wire)) else { return };
    let document = scene.workspace.editor.document();
    let node =
        scene.node_at(pointer).filter(|node| node.inlets() > 0 && !document.feeds(&node.entry.id, split_wire(wire).0));
    let target = node.map(|node| {
        let nearest = (0..node.inlets()).min_by_key(|&inlet| node.inlet(inlet).distance(pointer) as u32).unwrap_or(0);
        // Dropped on the node rather than on a port, a wire takes the first input that is free.
        let free = Some(node.entry.from.len())
            .filter(|&free| free < node.inlets() && node.inlet(nearest).distance(pointer) > 14.0);
        (node, free.unwrap_or(nearest.min(node.entry.from.len())))
    });
    wire::paint_loose(ui, scene, start, target.map_or(pointer, |(node, inlet)| node.inlet(inlet)));
    let target = target.map(|(node, inlet)| (node.entry.id.clone(), inlet));
    let (wire, leaving) = (wire.to_owned(), leaving.map(|(id, inlet)| (id.to_owned(), inlet)));
    if response.drag_stopped()
        && leaving.is_none()
        && scene.node_at(pointer).is_none()
        && ui.max_rect().contains(pointer)
    {
        NodeSearch::ask(ui, wire, pointer);
    } else if response.drag_stopped() && target != leaving {
        intents.edit(move |document| {
            target.into_iter().for_each(|(id, inlet)| document.connect(&wire, &id, inlet));
            leaving.into_iter().for_each(|(id, inlet)| document.disconnect(&id, inlet));
        });
    }
}

fn drag_from_input(ui: &Ui, scene: &Scene, node: &Placed, inlet: usize, response: &Response, intents: &mut Intents) {
    let id = node.entry.id.clone();
    if let Some(wire) = node.entry.from.get(inlet).filter(|wire| scene.wire_start(wire).is_some()) {
        return drag_to_input(ui, scene, wire, response, intents, Some((&id, inlet)));
    }
    let Some(pointer) = pointer(response) else { return };
    let source =
        scene.node_at(pointer).filter(|source| !scene.workspace.editor.document().feeds(&id, &source.entry.id));
    let outlet = source.and_then(|source| {
        let port =
            (0..source.outline.ports.len()).find(|&port| source.outlet(port).distance(pointer) < 10.0).unwrap_or(0);
        Some((source.outlet(port), join_wire(&source.entry.id, source.outline.ports.get(port)?)))
    });
    wire::paint_loose(ui, scene, outlet.as_ref().map_or(pointer, |(start, _)| *start), node.inlet(inlet));
    if let Some((_, wire)) = outlet.filter(|_| response.drag_stopped()) {
        intents.edit(move |document| document.connect(&wire, &id, inlet));
    }
}
