//! The flow as a drawing. We apply our own zoom and scale the fonts, so text stays sharp and clicks land true.

mod camera;
mod node;
mod port;
mod scene;
mod search;
mod wire;

pub use camera::Camera;
use eframe::egui::{
    Align, Color32, DragAndDrop, Mesh, PointerButton, Rect, Response, Sense, Stroke, StrokeKind, Ui, UiBuilder, Vec2,
    accesskit::Role, vec2,
};
use scene::Scene;
use search::NodeSearch;

use super::palette::DraggedKind;
use crate::app::{
    action::{Action, Intent, Intents, Placement},
    look::{Colors, font, icon},
    model::{Workspace, layout::NODE_SIZE},
    widgets::{Button, Line, card, empty_state, named},
};

use crate::node::{Category, Inputs, Registry};

const GRID: f32 = 22.0;

pub fn show(ui: &mut Ui, workspace: &mut Workspace, registry: &Registry, intents: &mut Intents) {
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
    select_by_box(ui, &scene, &background, intents);
    take_drop(ui, &scene, intents);
    NodeSearch::show(ui, &scene, registry, intents);
    if workspace.on_disk.is_some() {
        offer_to_reload(ui, intents);
    }
    if scene.nodes.is_empty() {
        empty_state(ui, "An empty flow", "Drop a data file here, or start with a node under Read in the palette.");
        let button = Rect::from_center_size(ui.cursor().center_top() + vec2(0.0, 24.0), vec2(134.0, 28.0));
        let ui = &mut ui.new_child(UiBuilder::new().max_rect(button));
        super::action_button::show(
            ui,
            Action::AddFile,
            super::action_button::labelled(Action::AddFile).primary(),
            true,
            intents,
        );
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
fn take_drop(ui: &Ui, scene: &Scene, intents: &mut Intents) {
    let (colors, camera) = (Colors::of(ui), scene.camera);
    let pointer = ui.ctx().pointer_interact_pos().filter(|pointer| ui.max_rect().contains(*pointer));
    let Some((kind, pointer)) = DragAndDrop::payload::<DraggedKind>(ui.ctx()).zip(pointer) else { return };
    let ghost = Rect::from_center_size(pointer, Vec2::from(NODE_SIZE) * camera.zoom);
    let passes_rows = kind.0.inputs != Inputs::None && kind.0.category != Category::Write;
    let (from, before) = passes_rows.then(|| wire::offer_splice(ui, scene, ghost)).flatten().unzip();
    ui.painter().rect(
        ghost,
        8,
        colors.card.lerp_to_gamma(Color32::TRANSPARENT, 0.3),
        Stroke::new(1.0, colors.accent),
        StrokeKind::Inside,
    );
    Line::new().add(kind.0.label, font::strong(), colors.text).paint(ui, ghost, Align::Center);
    if ui.input(|input| input.pointer.any_released()) {
        intents.push(Intent::AddNode(kind.0.name, Placement { at: Some(camera.to_flow(ghost.min)), from, before }));
    }
}

fn select_by_box(ui: &Ui, scene: &Scene, background: &Response, intents: &mut Intents) {
    if let Some(origin) = ui.input(|input| input.pointer.press_origin()) {
        ui.data_mut(|data| data.insert_temp(background.id, origin));
    }
    let is_released = background.drag_stopped_by(PointerButton::Primary);
    let corners = ui.data(|data| data.get_temp(background.id)).zip(ui.ctx().pointer_interact_pos());
    let Some((from, to)) = corners.filter(|_| is_released || background.dragged_by(PointerButton::Primary)) else {
        return;
    };
    let (area, accent) = (Rect::from_two_pos(from, to), Colors::of(ui).accent);
    ui.painter().rect(area, 2, accent.gamma_multiply(0.12), Stroke::new(1.0, accent), StrokeKind::Inside);
    if is_released {
        let inside = scene.nodes.iter().filter(|node| area.intersects(node.rect));
        intents.push(Intent::SelectMany(inside.map(|node| node.entry.id.clone()).collect()));
    }
}

fn offer_to_reload(ui: &mut Ui, intents: &mut Intents) {
    let area = ui.max_rect().shrink(10.0);
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(area));
    card(ui, Colors::of(ui).selected, |ui| {
        ui.horizontal(|ui| {
            ui.label("The flow's file has changed on disk, and there are edits here.");
            for (label, loads) in [("Load the file", true), ("Keep my edits", false)] {
                intents.0.extend(ui.add(Button::new(label)).clicked().then_some(Intent::Reconcile { loads }));
            }
        })
    });
}
