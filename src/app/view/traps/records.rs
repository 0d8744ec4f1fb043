use eframe::egui::{Align, Id, Ui};

use crate::{
    app::{
        look::{Colors, font},
        widgets::{Line, Table, TableState, cell, width_for},
    },
    error::words::grouped,
    session::TrapBrowser,
};

/// Rows are fetched a page at a time, with a page to spare on either side, so that scrolling rarely shows a gap.
const PAGE: usize = 64;
const MAX_COLUMNS: usize = 40;

pub fn show(ui: &mut Ui, browser: &mut TrapBrowser, state: &mut TableState) {
    let (colors, view) = (Colors::of(ui), &browser.view);
    let row = |index: usize| view.rows.get(index.checked_sub(view.first_row)?);
    let width = view.rows.iter().map(|row| row.arguments.len()).max().unwrap_or(0).min(MAX_COLUMNS);
    let heading = |text: &str| Line::new().add(text, font::caption(), colors.dim);
    let position = if view.has_source_lines { "Line" } else { "Record" };
    let arguments = (0..width).map(|index| {
        let name = view.fields.get(index).cloned().unwrap_or_else(|| format!("argument {}", index + 1));
        let longest =
            view.rows.iter().filter_map(|row| row.arguments.get(index)?.as_ref()).map(String::len).max().unwrap_or(0);
        (heading(&name), width_for(longest.max(name.len()).min(24)), Align::Min)
    });
    let table = Table {
        id: Id::unique(("trap records", view.group, width, &view.fields)),
        columns: [(heading(position), 84.0, Align::Max)].into_iter().chain(arguments).collect(),
        rows: view.groups.iter().find(|group| Some(group.number) == view.group).map_or(0, |group| group.count),
        follows_end: false,
        is_selected: &|index| {
            row(index).zip(view.record.as_ref()).is_some_and(|(row, (selected, _))| row.record == *selected)
        },
        row_name: &|index| row(index).map(|row| format!("{position} {}", grouped(row.line))).unwrap_or_default(),
    };
    ui.add_space(4.0);
    let clicked = table.show(ui, state, |ui, index, column| match (row(index), column) {
        (Some(row), 0) => Line::new().add(&grouped(row.line), font::mono(), colors.dim),
        (Some(row), _) if let Some(argument) = row.arguments.get(column - 1) => cell(ui, argument.as_deref()),
        _ => Line::new(),
    });
    if let Some(row) = clicked.and_then(row) {
        // The largest group can change while a run goes on, and the user's choice must not.
        (browser.query.group, browser.query.record) = (view.group, Some(row.record));
    }
    browser.query.rows = (state.shown.start / PAGE).saturating_sub(1) * PAGE..(state.shown.end / PAGE + 2) * PAGE;
}
