//! What the selected node holds at the cursor.

use eframe::egui::Ui;

use super::data::Grid;
use crate::{
    app::{
        model::Workspace,
        widgets::{dim, empty_state},
    },
    error::words::counted,
};

pub fn controls(ui: &mut Ui, workspace: &Workspace) {
    if let Some(Ok(state)) = workspace.runner.snapshot.as_ref().and_then(|snapshot| snapshot.held.as_ref()) {
        let shown = state.rows.len() as u64;
        let part = if shown < state.total { format!("The first {shown} of ") } else { String::new() };
        ui.label(dim(ui, &format!("{part}{} in {}", counted(state.total, "row"), state.wire)));
    }
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let advice = "Pause, and select a window, an aggregate, a sort or a join.";
    match workspace.runner.snapshot.as_ref().and_then(|snapshot| snapshot.held.as_ref()) {
        Some(Ok(state)) if state.rows.is_empty() => {
            empty_state(ui, &format!("{} holds no rows here", state.wire), advice)
        }
        Some(Ok(sample)) => {
            let row = |place: usize| Some((sample, place, place as u64 + 1));
            Grid { sample, rows: sample.rows.len(), row: &row, follows_end: false, selected: None }
                .show(ui, &mut workspace.view.state_table);
        }
        Some(Err(error)) => empty_state(ui, "No state to show", &error.message.replace('`', "")),
        None => empty_state(ui, "No state to show", advice),
    }
}
