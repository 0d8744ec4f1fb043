//! The input as it is written, around the paused record or from its start.

use eframe::egui::{Align, Id, Ui};

use crate::{
    app::{
        look::{Colors, font},
        model::Workspace,
        widgets::{Line, Table, cell, empty_state, width_for},
    },
    error::words::grouped,
};

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let (lines, cursor) = match (
        workspace.runner.snapshot.as_ref().and_then(|run| run.source_lines.as_ref()),
        &workspace.previewer.preview,
    ) {
        (Some((lines, cursor)), _) => (&lines[..], Some(*cursor)),
        (None, Some(preview)) => (&preview.source_lines[..], None),
        (None, None) => (&[][..], None),
    };
    if lines.is_empty() {
        return empty_state(
            ui,
            "No source text to show",
            "It appears for a flow that reads text, and follows the paused record.",
        );
    }
    let colors = Colors::of(ui);
    let heading = |text| Line::new().add(text, font::caption(), colors.dim);
    let longest = lines.iter().map(|(_, text)| text.len()).max().unwrap_or(0);
    let title = if cursor.is_some() { "Around the paused record" } else { "The first records" };
    let table = Table {
        id: Id::unique(("source", longest / 40)),
        columns: 2,
        column: &|column| {
            if column == 0 {
                (heading("Line"), 92.0, Align::Max)
            } else {
                (heading(title), width_for(longest + 40), Align::Min)
            }
        },
        note: None,
        rows: lines.len(),
        follows_end: false,
        selected: cursor,
        row_name: &|row| format!("Line {}: {}", lines[row].0, lines[row].1),
    };
    table.show(ui, &mut workspace.view.source_table, |ui, row, column| match column {
        0 => Line::new().add(
            &grouped(lines[row].0),
            font::mono(),
            if cursor == Some(row) { colors.cursor } else { colors.dim },
        ),
        _ => cell(ui, Some(&lines[row].1)),
    });
}
