//! What the last replay found.

use eframe::egui::{Align, Frame, Label, Layout, Margin, Ui};

use crate::app::{
    action::{Action, Intents},
    look::{Colors, GUTTER, font, icon},
    model::Workspace,
    view::action_button::{self, labelled},
    widgets::{Button, Line, from_right},
};

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let (Some(replay), colors) = (&workspace.traps.replay, Colors::of(ui)) else { return };
    let (symbol, color, headline, remarks) = match &replay.report.result {
        None => (icon::REPLAY, colors.link, "Replaying…".to_owned(), Vec::new()),
        Some(Err(error)) => (icon::PROBLEM, colors.failure, error.to_string(), error.details.clone()),
        Some(Ok(report)) if report.left() + report.changed > 0 => {
            (icon::PROBLEM, colors.link, report.headline(), report.remarks())
        }
        Some(Ok(report)) => (icon::DONE, colors.success, report.headline(), report.remarks()),
    };
    let is_outdated = !replay.replayer.document.has_logic_of(workspace.editor.document());
    let outdated = is_outdated.then(|| "The flow has changed since this replay.".to_owned());
    let mut is_closed = false;
    let heading = |ui: &mut Ui| {
        is_closed = ui
            .add(Button::symbol(
                icon::CLOSE,
                if replay.report.is_busy() { "Stop the replay" } else { "Close the replay" },
            ))
            .clicked();
        let needs_run =
            workspace.traps.report().is_some_and(|report| !report.held_by.is_empty() || !report.unproven.is_empty());
        let back = Some(Button::new("Back to the trap")).filter(|_| workspace.traps.shows_what_is_left());
        for (action, button, is_offered) in [
            (Action::RunAfresh, labelled(Action::RunAfresh), needs_run),
            (Action::ExportRecovered, labelled(Action::ExportRecovered), true),
            (Action::ShowWhatIsLeft, back.unwrap_or(labelled(Action::ShowWhatIsLeft)), true),
        ] {
            if is_offered && workspace.can(action) {
                action_button::show(ui, action, button, true, intents);
            }
        }
        let line = Line::new().add(symbol, font::icons(), color).gap(8.0).message(
            &headline,
            font::strong(),
            colors.text,
            colors,
        );
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(line).truncate()));
    };
    Frame::new().fill(colors.card).inner_margin(Margin::symmetric(GUTTER, 6)).show(ui, |ui| {
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.horizontal(|ui| from_right(ui, heading));
        let remarks: Vec<String> = outdated.into_iter().chain(remarks).collect();
        if !remarks.is_empty() {
            ui.add(Label::new(Line::new().message(&remarks.join("  "), font::body(), colors.dim, colors)).wrap());
        }
    });
    ui.add_space(-6.0);
    workspace.traps.replay.take_if(|_| is_closed);
}
