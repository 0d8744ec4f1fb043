//! The panels. Each draws from the model and queues what the user asks for.

mod action_button;
mod breakpoint_form;
mod breakpoints;
mod canvas;
mod commands;
mod console;
mod data;
mod dock;
mod inspector;
mod lineage;
mod palette;
mod problems;
mod profile;
mod prompt;
mod source;
mod start;
mod state;
mod status;
mod timeline;
mod toolbar;
mod traps;
mod venue;

use eframe::egui::{CentralPanel, Frame, Id, Panel, Ui};
pub use prompt::Prompt;

use super::{
    App, action::Intents, look::Colors, model::Workspace, preferences::Preferences, services::Services,
    widgets::TableState,
};

/// What one tab's views remember from frame to frame.
#[derive(Default)]
pub struct ViewState {
    pub canvas: canvas::Camera,
    palette_search: String,
    go_to: String,
    breakpoint_form: Option<breakpoint_form::BreakpointForm>,
    pub data: data::DataState,
    source_table: TableState,
    trap_table: TableState,
    state_table: TableState,
    lineage_table: TableState,
    record_form: inspector::RecordForm,
}

pub(super) fn show(ui: &mut Ui, app: &mut App) {
    let frame = Frame::new().fill(Colors::of(ui).panel);
    Panel::top("toolbar").exact_size(44.0).frame(frame).show(ui, |ui| toolbar::show(ui, app));
    if app.tabs.len() > 1 {
        Panel::top("tabs")
            .exact_size(35.0)
            .show_separator_line(false)
            .frame(frame)
            .show(ui, |ui| toolbar::tabs(ui, app));
    }
    Panel::bottom("status").exact_size(28.0).frame(frame).show(ui, |ui| status::show(ui, app));
    match app.tabs.get_mut(app.current) {
        None => {
            drop(CentralPanel::no_frame().frame(frame.fill(Colors::of(ui).canvas)).show(ui, |ui| start::show(ui, app)))
        }
        Some((tab, workspace)) => show_workspace(
            ui,
            Id::unique(("tab", *tab)),
            workspace,
            &app.services,
            &mut app.preferences,
            &mut app.intents,
        ),
    }
    prompt::show(ui.ctx(), app);
    app.preferences.window = (ui.ctx().content_rect().size() * ui.ctx().zoom_factor()).round().into();
}

fn show_workspace(
    ui: &mut Ui,
    id: Id,
    workspace: &mut Workspace,
    services: &Services,
    preferences: &mut Preferences,
    intents: &mut Intents,
) {
    let frame = Frame::new().fill(Colors::of(ui).panel);
    if workspace.is_trap_only {
        CentralPanel::no_frame()
            .frame(frame)
            .show(ui, |ui| ui.push_id(id, |ui| traps::show_alone(ui, workspace, intents)));
        return;
    }
    let height = ui.available_height();
    let dock = Panel::bottom("dock")
        .resizable(true)
        .default_size(height * preferences.dock)
        .size_range(150.0..=(height - 280.0).max(150.0));
    let dock = dock.frame(frame).show(ui, |ui| ui.push_id(id, |ui| dock::show(ui, workspace, intents)));
    let palette = Panel::left("palette")
        .resizable(true)
        .default_size(preferences.palette)
        .size_range(190.0..=380.0)
        .frame(frame)
        .show(ui, |ui| {
            ui.take_available_space();
            breakpoints::show(ui, workspace, intents);
            palette::show(ui, &mut workspace.view.palette_search, &services.registry, intents);
        });
    let inspector = Panel::right("inspector")
        .resizable(true)
        .default_size(preferences.inspector)
        .size_range(280.0..=640.0)
        .frame(frame)
        .show(ui, |ui| {
            ui.take_available_space();
            ui.push_id(id, |ui| inspector::show(ui, workspace, &services.registry, intents));
        });
    CentralPanel::no_frame()
        .frame(frame.fill(Colors::of(ui).canvas))
        .show(ui, |ui| canvas::show(ui, workspace, &services.registry, intents));
    if ui.input(|input| input.pointer.any_released()) {
        (preferences.palette, preferences.inspector) =
            (palette.response.rect.width().round(), inspector.response.rect.width().round());
        preferences.dock = (dock.response.rect.height() / height * 100.0).round() / 100.0;
    }
    breakpoint_form::show(ui, workspace, intents);
}
