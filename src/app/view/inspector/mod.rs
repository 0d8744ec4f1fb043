//! The panel beside the canvas: the paused record, or the selected node's settings.

mod attempts;
mod builders;
mod code;
mod control;
mod flow_settings;
mod lists;
mod node_settings;
mod record;
mod time_formats;
mod trap_settings;
mod watches;

use eframe::egui::{Frame, Margin, Panel, ScrollArea, Ui};
pub use record::RecordForm;

use crate::{
    app::{
        action::{Action, Intents},
        look::{Colors, GUTTER, font},
        model::{Side, Workspace},
        widgets::{Line, one_line, padded, steady, tab, tab_bar},
    },
    flow::Problem,
    node::Registry,
};

pub fn show(ui: &mut Ui, workspace: &mut Workspace, registry: &Registry, intents: &mut Intents) {
    ui.spacing_mut().item_spacing.y = 0.0;
    tab_bar(ui, |ui| {
        for side in [Side::Record, Side::Settings] {
            if tab(ui, &format!("{side:?}"), None, workspace.side == side).clicked() {
                workspace.side = side;
            }
        }
    });
    let mut form = std::mem::take(&mut workspace.view.record_form);
    let node = workspace.selected.as_ref().and_then(|id| workspace.editor.document().find(id));
    let page = (workspace.side == Side::Settings).then_some(&workspace.selected);
    // Below the form, so that nothing moves under the pointer at the first keystroke.
    if workspace.is_run_outdated() && workspace.can(Action::Retry) {
        let frame = Frame::new().fill(Colors::of(ui).selected).inner_margin(Margin::symmetric(GUTTER, 6));
        Panel::bottom("outdated").resizable(false).frame(frame).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 4.0;
            ui.label("The flow has changed since this run started.");
            action_button(ui, Action::Retry, intents);
        });
    }
    steady(ui, "page", |ui| {
        ScrollArea::vertical().id_salt(page).auto_shrink(false).show(ui, |ui| {
            padded(ui, |ui| {
                ui.spacing_mut().item_spacing.y = 5.0;
                match (workspace.side, node) {
                    (Side::Record, _) => record::show(ui, workspace, &mut form, intents),
                    (Side::Settings, Some(node)) => node_settings::show(ui, node, workspace, registry, intents),
                    (Side::Settings, None) => flow_settings::show(ui, workspace, intents),
                }
            });
        })
    });
    workspace.view.record_form = form;
}

fn action_button(ui: &mut Ui, action: Action, intents: &mut Intents) {
    super::action_button::show(ui, action, super::action_button::labelled(action), true, intents);
}

/// What is wrong, under the control where it can be put right.
fn show_problems<'a>(ui: &mut Ui, problems: impl IntoIterator<Item = &'a Problem>) {
    for problem in problems {
        complain(ui, &problem.error.message);
    }
}

fn complain(ui: &mut Ui, message: &str) {
    let colors = Colors::of(ui);
    ui.label(Line::new().message(&capitalized(&one_line(message)), font::small(), colors.failure_text, colors));
}

fn explain(ui: &mut Ui, help: &str) {
    let colors = Colors::of(ui);
    let pieces = help.split('`').enumerate();
    ui.label(pieces.fold(Line::new(), |line, (index, piece)| {
        line.add(piece, if index % 2 == 0 { font::small() } else { font::small_mono() }, colors.dim)
    }));
}

fn capitalized(text: &str) -> String {
    let (first, rest) = text.split_at(text.ceil_char_boundary(1));
    if text.split(' ').next().is_some_and(|word| word.contains(['/', '.'])) {
        text.to_owned()
    } else {
        first.to_uppercase() + rest
    }
}
