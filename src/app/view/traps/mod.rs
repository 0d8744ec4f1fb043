//! Failed records: causes on the left, their records in the middle, one record's stack and bytes on the right.

mod causes;
mod controls;
mod detail;
mod frames;
mod layout_form;
mod records;
mod replay;

pub use controls::controls;
use eframe::egui::{Frame, Panel, Ui};

use crate::{
    app::{
        action::Intents,
        model::Workspace,
        widgets::{empty_state, from_right, tab_bar},
    },
    error::Code,
    session::TrapBrowser,
};

/// For a tab that has no flow.
pub fn show_alone(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    ui.spacing_mut().item_spacing.y = 0.0;
    tab_bar(ui, |ui| from_right(ui, |ui| controls(ui, workspace, intents)));
    ui.spacing_mut().item_spacing.y = 6.0;
    show(ui, workspace, intents);
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    replay::show(ui, workspace, intents);
    if let Some((headline, advice)) = emptiness(workspace.traps.shown()) {
        return empty_state(ui, headline, &advice);
    }
    let (width, asked) = (ui.available_width(), workspace.traps.shown().map(|shown| shown.query.clone()));
    let column = |id, share: f32| {
        Panel::left(id).resizable(true).default_size(width * share).size_range(180.0..=width * 0.4).frame(Frame::new())
    };
    column("causes", 0.265).show(ui, |ui| causes::show(ui, workspace, intents));
    let group = |workspace: &Workspace| workspace.traps.shown().map(|shown| shown.query.group);
    if group(workspace) != asked.as_ref().map(|asked| asked.group) {
        workspace.view.trap_table = Default::default();
    }
    column("records", 0.28).show(ui, |ui| records::show(ui, workspace, intents));
    detail::show(ui, workspace, intents);
    if workspace.traps.shown().map(|shown| &shown.query) != asked.as_ref() {
        ui.ctx().request_repaint();
    }
}

/// What to say in place of the records, if there are none.
fn emptiness(browser: Option<&TrapBrowser>) -> Option<(&'static str, String)> {
    let not_yet =
        ("No trapped records yet", "Run the flow, and records that fail arrive here. Or open a trap file.".into());
    let Some(TrapBrowser { view, private, .. }) = browser else { return Some(not_yet) };
    Some(match &view.error {
        Some(error) if error.code == Code::InputMissing => not_yet,
        Some(error) => ("The trap cannot be read", error.to_string()),
        None if view.matching > 0 => return None,
        None if !view.is_complete => (if view.total > 0 { "Searching…" } else { "Reading…" }, String::new()),
        None if view.total > 0 => ("No record matches", "Change the search, or the node that it is limited to.".into()),
        None if private.is_some() => {
            ("No record has been trapped", "Records that fail arrive here, with their causes.".into())
        }
        None => ("This trap file is empty", "Open another from the File menu.".into()),
    })
}
