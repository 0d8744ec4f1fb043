use eframe::egui::{Align, Frame, Id, Label, Margin, Panel, Ui};

use crate::{
    app::{
        action::{Action, Intents},
        look::{Colors, font, icon},
        model::Workspace,
        view::action_button::{self, labelled},
        widgets::{Line, Table, TableState, Touch, cell, one_line, width_for},
    },
    error::words::grouped,
    session::{GroupChoice, TrapBrowser},
};

/// Rows are fetched a page at a time, with a page to spare on either side, so that scrolling rarely shows a gap.
const PAGE: usize = 32;
const MAX_COLUMNS: usize = 40;

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let frame = Frame::new().inner_margin(Margin::symmetric(6, 3));
    Panel::bottom("record actions").frame(frame).show(ui, |ui| {
        if let Some(trouble) = workspace.traps.shown().and_then(|shown| shown.view.trouble.as_ref()) {
            ui.add(Label::new(Line::new().add(&one_line(trouble), font::small(), Colors::of(ui).failure_text)).wrap());
        }
        ui.horizontal_wrapped(|ui| {
            ui.spacing_mut().item_spacing.x = 0.0;
            for action in [Action::ReplayListed, Action::FlowFromTraps]
                .into_iter()
                .filter(|it| !workspace.is_trap_only || workspace.can(*it))
            {
                action_button::show(ui, action, labelled(action).quiet(), workspace.can(action), intents);
            }
        });
    });
    if let Some(browser) = workspace.traps.shown_mut() {
        table(ui, browser, &mut workspace.view.trap_table);
    }
}

fn table(ui: &mut Ui, TrapBrowser { view, query, .. }: &mut TrapBrowser, state: &mut TableState) {
    let colors = Colors::of(ui);
    let row = |index: usize| view.rows.get(index.checked_sub(view.first_row)?);
    let heading = |text: &str, column: usize| {
        let arrow = query
            .sort
            .filter(|(sorted, _)| *sorted == column)
            .map(|(_, is_descending)| if is_descending { icon::LOWER } else { icon::RAISE });
        Line::new().add(&one_line(text), font::caption(), colors.dim).gap(4.0).add(
            arrow.unwrap_or(""),
            font::icons(),
            colors.link,
        )
    };
    let position = if view.has_source_lines { "Line" } else { "Trap line" };
    let arguments = view.fields.iter().take(MAX_COLUMNS).enumerate().map(|(index, name)| {
        let name = name.clone().unwrap_or_else(|| format!("argument {}", index + 1));
        let longest = view.rows.iter().filter_map(|row| row.arguments.get(index)?.as_ref()).map(String::len).max();
        (heading(&name, index + 1), width_for(longest.unwrap_or(0).max(name.len()).min(24)), Align::Min)
    });
    let columns: Vec<_> = [(heading(position, 0), 84.0, Align::Max)].into_iter().chain(arguments).collect();
    let is_chosen =
        |row: &crate::session::TrapRow| view.record.as_ref().is_some_and(|(chosen, _)| row.record == *chosen);
    let table = Table {
        id: Id::unique(("trap records", view.group, &view.fields)),
        columns: columns.len(),
        column: &|index| columns[index].clone(),
        note: None,
        rows: view.row_count,
        follows_end: false,
        selected: view.rows.iter().position(is_chosen).map(|place| view.first_row + place),
        row_name: &|index| row(index).map(|row| format!("{position} {}", grouped(row.line))).unwrap_or_default(),
    };
    ui.add_space(4.0);
    let clicked = table.show(ui, state, |ui, index, column| match (row(index), column) {
        (Some(row), 0) => Line::new().add(&grouped(row.line), font::mono(), colors.dim),
        (Some(row), _) if let Some(argument) = row.arguments.get(column - 1) => cell(ui, argument.as_deref()),
        _ => Line::new(),
    });
    if let Some(row) = clicked.and_then(|touch| row(touch.row?)) {
        // The largest group can change while a run goes on, and the user's choice must not.
        (query.group, query.record) = (view.group.map_or(GroupChoice::All, GroupChoice::Number), Some(row.record));
    }
    if let Some(Touch { row: None, column, .. }) = clicked {
        query.sort = match query.sort {
            Some((sorted, is_descending)) if sorted == column => (!is_descending).then_some((column, true)),
            _ => Some((column, false)),
        };
    }
    query.rows = (state.shown.start / PAGE).saturating_sub(1) * PAGE..(state.shown.end / PAGE + 2) * PAGE;
}
