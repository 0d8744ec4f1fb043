use eframe::egui::{
    Align, Color32, Id, Pos2, Rect, Response, Sense, Stroke, Ui, accesskit::Role, epaint::CubicBezierShape, pos2, vec2,
};

use super::{node::pill, scene::Scene};
use crate::{
    app::{
        action::{Intent, Intents},
        look::Colors,
        view::breakpoint_form::BreakpointForm,
        widgets::named,
    },
    error::words::grouped,
    flow::{SavedBreakpoint, split_wire},
    node::MAIN_PORT,
};

/// How close to a wire the pointer has to be.
const REACH: f32 = 6.0;

/// Draws every wire with its count. True if the pointer is on one.
pub fn show_all(
    ui: &mut Ui,
    scene: &Scene,
    background: &Response,
    intents: &mut Intents,
    form: &mut Option<BreakpointForm>,
) -> bool {
    let colors = Colors::of(ui);
    let mut pointer = background.hover_pos().filter(|_| background.hovered() && !background.dragged());
    let (mut was_pointed_at, mut counts) = (false, Vec::new());
    for (node, (inlet, wire)) in
        scene.nodes.iter().flat_map(|node| node.entry.from.iter().enumerate().map(move |input| (node, input)))
    {
        let Some(start) = scene.wire_start(wire) else { continue };
        let (id, end) = (&node.entry.id, node.inlet(inlet));
        if !ui.is_rect_visible(Rect::from_two_pos(start, end).expand(60.0)) {
            continue;
        }
        let (points, middle) = route(scene, start, end);
        let pointed =
            pointer.take_if(|pointer| points.windows(2).any(|pair| distance(*pointer, pair[0], pair[1]) < REACH));
        let is_travelled = scene
            .cursor
            .is_some_and(|at| at.path.windows(2).any(|pair| pair[0] == split_wire(wire).0 && pair[1] == *id));
        let color = if is_travelled { colors.cursor } else { colors.wire };
        ui.painter().line(
            points,
            Stroke::new(2.0 * scene.camera.zoom.max(0.6), if pointed.is_some() { colors.text } else { color }),
        );
        counts.extend(
            scene
                .camera
                .shows_detail()
                .then(|| label(scene, wire))
                .flatten()
                .map(|label| (label, middle, color, node, inlet)),
        );
        let Some(pointer) = pointed else { continue };
        was_pointed_at = true;
        let place = SavedBreakpoint::new(id, wire, None);
        if background.secondary_clicked() {
            let known = scene.workspace.editor.document().breakpoints.iter().find(|known| known.is_at(&place));
            *form = Some(BreakpointForm::new(known.cloned().unwrap_or(place), pointer));
        } else if background.clicked() {
            intents.edit(move |document| document.toggle_breakpoint(place));
        }
    }
    // Counts come last, so that no wire crosses one.
    for (label, middle, color, node, inlet) in counts {
        let (id, wire) = (&node.entry.id, &node.entry.from[inlet]);
        let (look, hint) = match scene.snapshot {
            Some(_) => ((colors.panel, color, colors.text.lerp_to_gamma(colors.dim, 0.3)), "Show these rows"),
            None => ((colors.canvas, colors.border, colors.dim), "Show these rows. The count is the preview's"),
        };
        let area = pill(ui, scene, &label, (middle, Align::Center), look);
        let count = ui.interact(area, Id::unique(("count", id, inlet, node.entry.declared)), Sense::click());
        named(&count, Role::Button, &format!("{wire} to {id}: {label}"));
        if count.on_hover_text(hint).clicked() {
            intents.push(Intent::Watch(wire.clone()));
        }
    }
    was_pointed_at
}

/// The wire that a node dropped here would go into, and the node that it leads to. It is drawn as such.
pub fn offer_splice(ui: &Ui, scene: &Scene, node: Rect) -> Option<(String, String)> {
    let inputs =
        scene.nodes.iter().flat_map(|to| to.entry.from.iter().enumerate().map(move |(inlet, wire)| (to, inlet, wire)));
    let routes = inputs
        .filter_map(|(to, inlet, wire)| Some((route(scene, scene.wire_start(wire)?, to.inlet(inlet)).0, wire, to)));
    let gap = |points: &[Pos2]| {
        points.windows(2).map(|pair| distance(node.center(), pair[0], pair[1])).fold(f32::MAX, f32::min)
    };
    let (points, wire, to) = routes
        .filter(|(points, ..)| gap(points) < node.height() / 2.0)
        .min_by_key(|(points, ..)| gap(points) as u32)?;
    ui.painter().line(points, Stroke::new(3.0, Colors::of(ui).accent));
    Some((wire.clone(), to.entry.id.clone()))
}

/// A wire that is being dragged.
pub fn paint_loose(ui: &Ui, scene: &Scene, start: Pos2, end: Pos2) {
    ui.painter().line(route(scene, start, end).0, Stroke::new(2.0, Colors::of(ui).accent));
}

fn label(scene: &Scene, wire: &str) -> Option<String> {
    let is_over = scene.workspace.runner.outcome().is_some();
    let count = scene.snapshot.and_then(|snapshot| snapshot.wire(wire));
    let count =
        count.map(|(rows, is_waiting)| if is_waiting && !is_over { "waiting".to_owned() } else { grouped(rows) });
    let previewed = || {
        let preview = scene.preview?;
        let wire = crate::debug::find_wire(&preview.inquiry.plan, wire).ok()?;
        Some(format!(
            "{}{}",
            grouped(preview.counts.nodes[wire.node].ports[wire.port]),
            if preview.is_whole { "" } else { "…" }
        ))
    };
    match (split_wire(wire).1, count.or_else(previewed)) {
        (MAIN_PORT, count) => count,
        (port, Some(count)) => Some(format!("{port} {count}")),
        (port, None) => Some(port.to_owned()),
    }
}

/// A wire's points, and where its count goes. One that leads back to the left runs along a lane between the rows.
fn route(scene: &Scene, start: Pos2, end: Pos2) -> (Vec<Pos2>, Pos2) {
    let zoom = scene.camera.zoom;
    let curve = |points| {
        CubicBezierShape::from_points_stroke(points, false, Color32::TRANSPARENT, Stroke::NONE).flatten(Some(0.1))
    };
    if end.x - start.x > 24.0 * zoom {
        let pull = vec2((end.x - start.x) / 2.0, 0.0);
        return (curve([start, start + pull, end - pull, end]), start.lerp(end, 0.5));
    }
    let mut lane = start.y.min(end.y) + 65.0 * zoom;
    let band = |lane: f32| Rect::from_x_y_ranges(end.x..=start.x, lane - 12.0 * zoom..=lane + 12.0 * zoom);
    while let Some(node) = scene.nodes.iter().find(|node| node.rect.intersects(band(lane))) {
        lane = node.rect.bottom() + 15.0 * zoom;
    }
    let (turn, entry, exit) = (vec2(36.0 * zoom, 0.0), pos2(start.x, lane), pos2(end.x, lane));
    let mut points = curve([start, start + turn, entry + turn, entry]);
    points.extend(curve([exit, exit - turn, end - turn, end]));
    (points, entry.lerp(exit, 0.5))
}

fn distance(point: Pos2, from: Pos2, to: Pos2) -> f32 {
    let along = ((point - from).dot(to - from) / (to - from).length_sq().max(f32::EPSILON)).clamp(0.0, 1.0);
    point.distance(from.lerp(to, along))
}
