//! What keeps the flow from running, and what went wrong in its last run.

use eframe::egui::{Align, Label, ScrollArea, Sense, Ui};

use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, font, icon},
        model::Workspace,
        widgets::{Button, Line, card, empty_state, list_row, one_line, padded},
    },
    error::{Error, words::counted},
};

fn run_error(workspace: &Workspace) -> Option<&Error> {
    workspace.runner.outcome()?.error()
}

/// What does not stop a run, but should be known.
fn notes(workspace: &Workspace) -> impl Iterator<Item = String> {
    let counts = workspace.runner.snapshot.iter().flat_map(|snapshot| &snapshot.counts.warnings);
    let warnings =
        counts.map(|(kind, count)| format!("{}: {} ({})", counted(*count, "warning"), kind.meaning(), kind.name()));
    let notices = workspace.editor.checked.iter().flat_map(|checked| &checked.plan.notices);
    warnings.chain(notices.chain(&workspace.remarks).cloned())
}

pub fn count(workspace: &Workspace) -> u64 {
    (workspace.editor.problems().len() + usize::from(run_error(workspace).is_some()) + notes(workspace).count()) as u64
}

pub fn controls(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    if workspace.can(Action::OpenLog) && ui.add(Button::new(Action::OpenLog.describe().label)).clicked() {
        intents.act(Action::OpenLog);
    }
}

pub fn show(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    if count(workspace) == 0 {
        return empty_state(ui, "No problems", "The flow is checked as you edit it.");
    }
    let colors = Colors::of(ui);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        if let Some(error) = run_error(workspace) {
            padded(ui, |ui| run_failure(ui, error));
        }
        ui.spacing_mut().item_spacing.y = 0.0;
        ui.add_space(4.0);
        for problem in workspace.editor.problems() {
            let (error, subject) = (problem.to_error(), [problem.node.as_deref(), problem.setting.as_deref()]);
            let (response, row) = list_row(ui, 28.0, false, Sense::click(), &error.to_string());
            let place = format!("{} · error {}", problem.place, error.code.number());
            let place = Line::new().add(&place, font::small_mono(), colors.dim).paint(ui, row, Align::Max);
            let line = Line::new().add(icon::PROBLEM, font::icons(), colors.failure).gap(8.0);
            let line = line
                .add(&subject.into_iter().flatten().collect::<Vec<_>>().join(" › "), font::strong(), colors.text)
                .gap(10.0);
            line.add(&one_line(&problem.error.message), font::body(), colors.text).paint(
                ui,
                row.with_max_x(place.left() - 16.0),
                Align::Min,
            );
            if response.clicked() {
                intents.push(Intent::Select(problem.node.clone()));
            }
        }
        for note in notes(workspace) {
            let (_, row) = list_row(ui, 28.0, false, Sense::hover(), &note);
            Line::new()
                .add(icon::PROBLEM, font::icons(), colors.dim)
                .gap(8.0)
                .add(&one_line(&note), font::body(), colors.text)
                .paint(ui, row, Align::Min);
        }
    });
}

fn run_failure(ui: &mut Ui, error: &Error) {
    let colors = Colors::of(ui);
    card(ui, colors.well, |ui| {
        ui.add(
            Label::new(Line::new().add(&one_line(&error.to_string()), font::strong(), colors.failure_text))
                .selectable(true),
        );
        for detail in &error.details {
            ui.add(
                Label::new(Line::new().add(&one_line(&detail.replace('\t', "  ")), font::mono(), colors.text))
                    .selectable(true),
            );
        }
    });
}
