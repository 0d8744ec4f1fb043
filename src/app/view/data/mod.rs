//! The rows of the selected node.

mod chart;
mod controls;
mod grid;
mod menus;
mod row;
mod spread;

pub use controls::controls;
use eframe::egui::{Event, Frame, Panel, Ui};
pub use grid::Grid;

use crate::{
    app::{
        action::Intents,
        model::{Basis, Origin, Workspace},
        widgets::{TableState, Touch, empty_state, one_line},
    },
    flow::split_wire,
    preview::Chart,
};

#[derive(Default)]
pub struct DataState {
    pub table: TableState,
    /// A row of the table.
    selected: Option<usize>,
    menu: Option<Touch>,
    /// The table was last of a run's latest rows, rather than of its first.
    was_at_end: bool,
}

fn is_charted(workspace: &Workspace, basis: Basis) -> bool {
    workspace.rows.shows_chart && Chart::time_field(&basis.sample.schema).is_some()
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let mut state = std::mem::take(&mut workspace.view.data);
    match workspace.basis() {
        Some(basis) if is_charted(workspace, basis) => chart::show(ui, &workspace.rows),
        Some(basis) if workspace.rows.count(basis) > 0 => table(ui, workspace, basis, &mut state, intents),
        basis => {
            let (headline, advice) = emptiness(workspace, basis);
            empty_state(ui, &headline, &advice);
        }
    }
    workspace.view.data = state;
}

fn table(ui: &mut Ui, workspace: &Workspace, basis: Basis, state: &mut DataState, intents: &mut Intents) {
    let rows = &workspace.rows;
    let follows_end = basis.origin != Origin::Preview && rows.search.is_empty();
    if std::mem::replace(&mut state.was_at_end, follows_end) != follows_end {
        (state.table, state.selected) = Default::default();
    }
    let row = |index| rows.row(basis, index);
    if let Some((sample, place, number)) = state.selected.and_then(row) {
        let panel =
            Panel::right("row").resizable(true).default_size(348.0).size_range(240.0..=700.0).frame(Frame::new());
        if !panel.show(ui, |ui| row::show(ui, sample, place, number, basis, intents)).inner {
            state.selected = None;
        }
        let is_copied = !workspace.view.canvas.is_active && ui.input(|input| input.events.contains(&Event::Copy));
        if is_copied && ui.memory(|memory| memory.focused().is_some()) && !ui.ctx().text_edit_focused() {
            ui.ctx().copy_text(row::as_text(&sample.rows[place]));
        }
    }
    let grid = Grid { sample: basis.sample, rows: rows.count(basis), row: &row, follows_end, selected: state.selected };
    match grid.show(ui, &mut state.table) {
        Some(Touch { row: Some(row), is_secondary: false, .. }) => state.selected = Some(row),
        touch => state.menu = touch.or(state.menu),
    }
    state.menu = state.menu.filter(|touch| menus::show(ui, &grid, *touch, workspace, intents));
}

fn emptiness(workspace: &Workspace, basis: Option<Basis>) -> (String, String) {
    let (rows, previewer) = (&workspace.rows, &workspace.previewer);
    let Some(wire) = &workspace.watched else {
        return ("No node is selected".into(), "Select a node to see its rows.".into());
    };
    let (document, id) = (workspace.editor.document(), split_wire(wire).0);
    let problem = workspace
        .editor
        .problems()
        .iter()
        .find(|problem| problem.node.as_ref().is_some_and(|node| document.feeds(node, id)));
    let (headline, advice) =
        match (basis.map(|basis| basis.origin), rows.error.as_ref().or(previewer.error.as_ref()), problem) {
            (None, _, Some(problem)) => {
                let setting = problem.setting.as_ref().map(|key| format!("`{key}`: ")).unwrap_or_default();
                (
                    format!("{} has a problem", problem.node.as_deref().unwrap_or(id)),
                    [setting, one_line(&problem.error.message)].concat(),
                )
            }
            (_, Some(error), _) => ("The rows cannot be shown".into(), one_line(&error.message)),
            (Some(_), ..) if !rows.search.is_empty() && !rows.is_busy() => {
                ("No row matches".into(), "Change the search.".into())
            }
            (Some(Origin::Preview), ..) if !previewer.is_busy() && !rows.is_busy() => {
                (format!("No rows from {wire}"), "The counts on the wires show where they were left out.".into())
            }
            (Some(Origin::Moving | Origin::Paused), ..) => {
                (format!("No rows from {wire} so far"), "They appear here as they pass.".into())
            }
            (Some(Origin::Ended), ..) if !rows.is_busy() => {
                (format!("No rows from {wire}"), "None came this way in the run.".into())
            }
            (None, ..) if workspace.current_run().is_some_and(|run| run.node(id).is_none()) => {
                (format!("{id} is not part of this run"), "Stop the run to see its preview.".into())
            }
            _ => ("Reading…".into(), String::new()),
        };
    (headline, advice)
}
