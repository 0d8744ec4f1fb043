//! Failed records: causes on the left, their records in the middle, one record's stack and bytes on the right.

mod causes;
mod detail;
mod frames;
mod records;

use eframe::egui::{Frame, Panel, Ui};

use crate::app::{
    action::{Action, Intents},
    model::Workspace,
    widgets::{Button, empty_state},
};

pub fn controls(ui: &mut Ui, intents: &mut Intents) {
    if ui.add(Button::new(Action::OpenTrap.describe().label)).clicked() {
        intents.act(Action::OpenTrap);
    }
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let Some(browser) = &mut workspace.traps else {
        return empty_state(
            ui,
            "No trapped records yet",
            "Run the flow, and records that fail arrive here. Or open a trap file.",
        );
    };
    if let Some(error) = &browser.error {
        return empty_state(ui, "The trap cannot be read", &error.to_string());
    }
    if browser.view.total == 0 {
        return match (browser.is_busy(), browser.is_live()) {
            (true, _) => empty_state(ui, "Reading…", ""),
            (_, true) => {
                empty_state(ui, "No record has been trapped", "Records that fail arrive here, with their causes.")
            }
            (_, false) => empty_state(ui, "This trap file is empty", "Open another from the File menu."),
        };
    }
    let (width, asked) = (ui.available_width(), browser.query.clone());
    let column = |id, share: f32| {
        Panel::left(id).resizable(true).default_size(width * share).size_range(180.0..=width * 0.4).frame(Frame::new())
    };
    column("causes", 0.265).show(ui, |ui| causes::show(ui, browser));
    if browser.query.group != asked.group {
        workspace.view.trap_table = Default::default();
    }
    column("records", 0.28).show(ui, |ui| records::show(ui, browser, &mut workspace.view.trap_table));
    if let Some((_, record)) = &browser.view.record {
        detail::show(ui, record, workspace.editor.document(), intents);
    }
    if browser.query != asked {
        ui.ctx().request_repaint();
    }
}
