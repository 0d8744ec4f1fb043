use eframe::egui::{
    Align, Color32, Id, Pos2, Rect, Response, Sense, Stroke, StrokeKind, Ui, Vec2, accesskit::Role, pos2, vec2,
};

use super::scene::{Placed, Scene};
use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, font},
        model::Dock,
        widgets::{Line, named, one_line},
    },
    error::words::{counted, grouped},
};

pub fn show(ui: &mut Ui, scene: &Scene, node: &Placed, intents: &mut Intents) {
    let (id, zoom) = (&node.entry.id, scene.camera.zoom);
    if !ui.is_rect_visible(node.rect.expand(20.0)) {
        return;
    }
    let response = ui.interact(node.rect, Id::unique(("node", id, node.entry.declared)), Sense::click_and_drag());
    let is_current = scene.cursor.is_some_and(|at| at.node == *id);
    named(&response, Role::Button, &format!("Node {id}{}", if is_current { ", paused here" } else { "" }));
    paint(ui, scene, node, response.hovered() || response.has_focus(), is_current);
    react(ui, scene, node, &response, intents);

    let problems = scene.workspace.editor.problems().iter().filter(|problem| problem.node.as_ref() == Some(id)).count();
    let trapped = scene.snapshot.and_then(|snapshot| snapshot.node(id)).map_or(0, |counts| counts.trapped);
    let would_fail = scene
        .preview
        .and_then(|preview| Some(preview.failed[preview.inquiry.plan.nodes.iter().position(|node| node.id == *id)?]));
    let (would_fail, more) =
        (would_fail.unwrap_or(0), if scene.preview.is_some_and(|preview| preview.is_whole) { "" } else { "…" });
    let badges = [
        (problems as u64, counted(problems as u64, "problem"), Dock::Problems),
        (trapped, format!("{} trapped", grouped(trapped)), Dock::Traps),
        (would_fail, format!("{}{more} would fail", grouped(would_fail)), Dock::Data),
    ];
    let mut right = node.rect.right_top() - vec2(8.0 * zoom, 0.0);
    for (_, text, dock) in badges.into_iter().filter(|(count, ..)| *count > 0) {
        let colors = Colors::of(ui);
        let (fill, ink) = if dock == Dock::Traps {
            (colors.failure_fill, colors.failure_text)
        } else {
            (colors.card, colors.failure_text)
        };
        let rect = pill(ui, scene, &text, (right, Align::Max), (fill, colors.failure, ink));
        let badge = ui.interact(rect, response.id.with(&text), Sense::click());
        named(&badge, Role::Button, &format!("{id}: {text}"));
        if badge.clicked() {
            intents.0.extend([Intent::Select(Some(id.clone())), Intent::Show(dock)]);
        }
        right.x = rect.left() - 4.0;
    }
}

fn paint(ui: &Ui, scene: &Scene, node: &Placed, is_hovered: bool, is_current: bool) {
    let (colors, camera, zoom) = (Colors::of(ui), scene.camera, scene.camera.zoom);
    let outline = match () {
        () if is_current => Stroke::new(2.0, colors.cursor),
        () if scene.workspace.is_selected(&node.entry.id) => Stroke::new(1.5, colors.accent),
        () if is_hovered => Stroke::new(1.0, colors.wire),
        () => Stroke::new(1.0, colors.border.lerp_to_gamma(colors.wire, 0.25)),
    };
    ui.painter().rect(node.rect, 8.0 * zoom, colors.card, outline, StrokeKind::Middle);
    let (upper, lower) = node.rect.shrink2(vec2(14.0, 8.0) * zoom).split_top_bottom_at_fraction(0.5);
    let chip = Rect::from_center_size(upper.left_center() + vec2(6.0 * zoom, 0.0), Vec2::splat(12.0 * zoom));
    ui.painter().rect_filled(
        chip,
        3.0 * zoom,
        node.outline.info.map_or(colors.dim, |info| colors.category(info.category)),
    );
    let name = Line::new().add(&one_line(&node.entry.id), camera.font(font::strong()), colors.text);
    let name = name.paint(ui, upper.with_min_x(chip.right() + 7.0 * zoom), Align::Min);
    if !camera.shows_detail() {
        return;
    }
    let kind = Line::new().add(
        node.outline.info.map_or(&node.entry.kind, |info| info.label),
        camera.font(font::small()),
        colors.dim,
    );
    if upper.right() - name.right() > 36.0 * zoom {
        kind.paint(ui, upper.with_min_x(name.right() + 8.0 * zoom), Align::Max);
    }
    let summary = match &node.outline.summary {
        Some(summary) => Line::new().add(
            &one_line(summary),
            camera.font(font::small_mono()),
            colors.text.lerp_to_gamma(colors.dim, 0.45),
        ),
        None => Line::new().add("Needs settings", camera.font(font::small()), colors.dim),
    };
    summary.paint(ui, lower, Align::Min);
}

fn react(ui: &Ui, scene: &Scene, node: &Placed, response: &Response, intents: &mut Intents) {
    let (id, workspace) = (&node.entry.id, scene.workspace);
    let selection = || workspace.also_selected.iter().chain(&workspace.selected).cloned();
    if response.clicked() && ui.input(|input| input.modifiers.shift || input.modifiers.command) {
        let added = Some(id.clone()).filter(|id| !workspace.is_selected(id));
        intents.push(Intent::SelectMany(selection().filter(|other| other != id).chain(added).collect()));
    } else if response.clicked()
        || ((response.drag_started() || response.secondary_clicked()) && !workspace.is_selected(id))
    {
        intents.push(Intent::Select(Some(id.clone())));
    }
    let (key, shift) =
        (ui.data(|data| data.get_temp::<u64>(response.id)).unwrap_or(0), response.drag_delta() / scene.camera.zoom);
    let key = format!("move {id} {}", if response.drag_started() { workspace.editor.edits } else { key });
    if response.drag_started() {
        ui.data_mut(|data| data.insert_temp(response.id, workspace.editor.edits));
    }
    if shift != Vec2::ZERO {
        let moved: Vec<String> = if workspace.is_selected(id) { selection().collect() } else { vec![id.clone()] };
        intents.keep_editing(key.clone(), move |document| {
            let positions = document.positions.iter_mut().filter(|(id, _)| moved.contains(id));
            positions.for_each(|(_, position)| *position = (Pos2::from(*position) + shift).into());
        });
    }
    let feeds_any =
        || scene.nodes.iter().flat_map(|other| &other.entry.from).any(|wire| crate::flow::split_wire(wire).0 == id);
    let is_loose = || node.entry.from.is_empty() && node.inlets() > 0 && !node.outline.ports.is_empty() && !feeds_any();
    if (response.dragged() || response.drag_stopped())
        && is_loose()
        && let Some((wire, before)) =
            super::wire::offer_splice(ui, scene, node.rect).filter(|_| response.drag_stopped())
    {
        let id = id.clone();
        intents.keep_editing(key, move |document| document.splice(&id, &wire, Some(&before)));
    }
    response.context_menu(|ui| {
        ui.spacing_mut().button_padding = vec2(8.0, 4.0);
        if ui.button("Show its rows").clicked() {
            intents.push(Intent::Watch(id.to_owned()));
        }
        for action in [Action::ToggleBreakpoint, Action::Copy, Action::Cut, Action::DeleteNode] {
            if ui.button(action.describe().label).clicked() {
                intents.act(action);
            }
        }
    });
}

/// A short text in a capsule at a point, with its fill, outline and ink. Gives its area.
pub fn pill(
    ui: &Ui,
    scene: &Scene,
    text: &str,
    (at, align): (Pos2, Align),
    (fill, outline, ink): (Color32, Color32, Color32),
) -> Rect {
    let zoom = scene.camera.zoom;
    let line = Line::new().add(text, scene.camera.font(font::small()), ink);
    let size = vec2(line.clone().galley(ui, f32::INFINITY).size().x + 17.0 * zoom, 19.0 * zoom).round();
    let rect = Rect::from_min_size(pos2(at.x - size.x * align.to_factor(), at.y - size.y / 2.0).round(), size);
    ui.painter().rect(rect, size.y / 2.0, fill, Stroke::new(1.0, outline), StrokeKind::Inside);
    line.paint(ui, rect, Align::Center);
    rect
}
