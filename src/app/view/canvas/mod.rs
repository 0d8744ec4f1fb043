//! The flow as a drawing. We apply our own zoom and scale the fonts, so text stays sharp and clicks land true.

mod camera;
mod node;
mod port;
mod scene;
mod wire;

pub use camera::Camera;
use eframe::egui::{
    Align, Color32, DragAndDrop, Mesh, Rect, Sense, Stroke, StrokeKind, Ui, UiBuilder, Vec2, accesskit::Role, vec2,
};
use scene::Scene;

use super::palette::DraggedKind;
use crate::app::{
    action::{Action, Intent, Intents},
    look::{Colors, font, icon},
    model::{Workspace, layout::NODE_SIZE},
    widgets::{Button, Line, empty_state, named},
};

const GRID: f32 = 22.0;

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let area = ui.max_rect();
    ui.shrink_clip_rect(area);
    let background = ui.interact(area, ui.scope_id().with("canvas"), Sense::click_and_drag());
    named(&background, Role::Canvas, "Canvas");
    let mut camera = std::mem::take(&mut workspace.view.canvas);
    camera.update(ui, &background, workspace.editor.document());
    paint_grid(ui, &camera);

    let scene = Scene::new(workspace, &camera);
    let mut form = None;
    let is_on_wire = wire::show_all(ui, &scene, &background, intents, &mut form);
    scene.nodes.iter().for_each(|placed| node::show(ui, &scene, placed, intents));
    scene.nodes.iter().for_each(|placed| port::show_all(ui, &scene, placed, intents, &mut form));
    if background.clicked() && !is_on_wire {
        intents.push(Intent::Select(None));
    }
    take_drop(ui, &camera, intents);
    if scene.nodes.is_empty() {
        empty_state(ui, "An empty flow", "Start with a node under Read in the palette: click it, or drag it here.");
    } else {
        let corner = Rect::from_min_size(area.right_bottom() - vec2(32.0, 34.0), Vec2::splat(28.0));
        if ui
            .new_child(UiBuilder::new().max_rect(corner))
            .add(Button::symbol(icon::FIT, Action::ZoomToFit.describe().label))
            .clicked()
        {
            intents.act(Action::ZoomToFit);
        }
    }
    workspace.view.canvas = camera;
    workspace.view.breakpoint_form = form.or(workspace.view.breakpoint_form.take());
}

fn paint_grid(ui: &Ui, camera: &Camera) {
    let (area, color) = (ui.max_rect(), Colors::of(ui).grid);
    let step = GRID * camera.zoom * (0.7 / camera.zoom).ceil();
    let first = area.min + vec2(camera.pan.x.rem_euclid(step), camera.pan.y.rem_euclid(step));
    let mut dots = Mesh::default();
    for row in 0..=(area.height() / step) as usize {
        for column in 0..=(area.width() / step) as usize {
            dots.add_colored_rect(
                Rect::from_min_size((first + step * vec2(column as f32, row as f32)).round(), Vec2::splat(2.0)),
                color,
            );
        }
    }
    ui.painter().add(dots);
}

/// Shows where a kind that is being dragged from the palette would land, and adds it there when it is let go.
fn take_drop(ui: &Ui, camera: &Camera, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let pointer = ui.ctx().pointer_interact_pos().filter(|pointer| ui.max_rect().contains(*pointer));
    let Some((kind, pointer)) = DragAndDrop::payload::<DraggedKind>(ui.ctx()).zip(pointer) else { return };
    let ghost = Rect::from_center_size(pointer, Vec2::from(NODE_SIZE) * camera.zoom);
    ui.painter().rect(
        ghost,
        8,
        colors.card.lerp_to_gamma(Color32::TRANSPARENT, 0.3),
        Stroke::new(1.0, colors.accent),
        StrokeKind::Inside,
    );
    Line::new().add(kind.0.label, font::strong(), colors.text).paint(ui, ghost, Align::Center);
    if ui.input(|input| input.pointer.any_released()) {
        intents.push(Intent::AddNode { kind: kind.0.name.to_owned(), at: Some(camera.to_flow(ghost.min)) });
    }
}
