//! The latest rows of the selected node.

use eframe::egui::{Align, Id, Ui};

use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, font},
        model::Workspace,
        widgets::{Button, Line, Table, TableState, cell, dim, empty_state, width_for},
    },
    debug::{Command, Sample, Subject},
    error::words::{counted, grouped},
    flow::{join_wire, split_wire},
};

fn sample(workspace: &Workspace) -> Option<&Sample> {
    workspace
        .runner
        .snapshot
        .as_ref()?
        .sample
        .as_ref()
        .filter(|sample| Some(&sample.wire) == workspace.watched.as_ref())
}

pub fn controls(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    let Some((node, watched_port)) = workspace.watched.as_deref().map(split_wire) else { return };
    let ports = workspace.editor.outlines.get(node).map_or(&[][..], |outline| &outline.ports);
    for port in ports.iter().rev().filter(|_| ports.len() > 1) {
        if ui.add(if port == watched_port { Button::new(port) } else { Button::new(port).quiet() }).clicked() {
            intents.push(Intent::Watch(join_wire(node, port)));
        }
    }
    if let Some((wire, row)) =
        workspace.view.data_row.as_ref().filter(|(wire, _)| Some(wire) == workspace.watched.as_ref())
    {
        for (action, is_forward) in [(Action::WhereTo, true), (Action::WhereFrom, false)] {
            let description = action.describe();
            if ui.add(Button::new(description.label)).on_hover_text(description.tooltip).clicked() {
                let subject = Some(Subject::Row { wire: wire.clone(), row: *row });
                intents.push(Intent::Command(Command::Trace { is_forward, subject }));
            }
        }
    }
    if let Some(sample) = sample(workspace) {
        let (total, direction) = (counted(sample.total, "row"), if ports.is_empty() { "into" } else { "from" });
        let part = if (sample.rows.len() as u64) < sample.total {
            format!("The latest {} of ", sample.rows.len())
        } else {
            String::new()
        };
        ui.label(dim(ui, &format!("{part}{total} {direction} {}", sample.wire)));
    }
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace) {
    let mut state = std::mem::take(&mut workspace.view.data_table);
    match (sample(workspace), &workspace.watched) {
        (Some(sample), _) if !sample.rows.is_empty() => {
            let selected =
                workspace.view.data_row.as_ref().filter(|(wire, _)| *wire == sample.wire).map(|(_, row)| *row);
            let first = sample.total + 1 - sample.rows.len() as u64;
            let clicked = table(ui, sample, Some(first), selected, &mut state).map(|row| (sample.wire.clone(), row));
            workspace.view.data_row = clicked.or(workspace.view.data_row.take());
        }
        (Some(sample), _) => {
            empty_state(ui, &format!("No rows from {} so far", sample.wire), "They appear here as they pass.")
        }
        (None, None) => empty_state(ui, "No node is selected", "Select a node to see the rows that it gives."),
        (None, Some(_)) if workspace.runner.snapshot.as_ref().is_some_and(|snapshot| snapshot.sample.is_some()) => {}
        (None, Some(_)) => empty_state(ui, "No rows yet", "Run the flow, or step into it, to see this node's rows."),
    }
    workspace.view.data_table = state;
}

/// With the number of its first row, the sample is the end of a stream. Gives the number of the row that was clicked.
pub fn table(
    ui: &mut Ui,
    sample: &Sample,
    first: Option<u64>,
    selected: Option<u64>,
    state: &mut TableState,
) -> Option<u64> {
    let (colors, number) = (Colors::of(ui), |row: usize| first.unwrap_or(1) + row as u64);
    let leading = if sample.opcodes.is_empty() { 1 } else { 2 };
    let table = Table {
        id: Id::unique(("data", &sample.wire, leading, sample.schema.names().collect::<Vec<_>>())),
        columns: columns(sample, colors),
        rows: sample.rows.len(),
        follows_end: first.is_some(),
        is_selected: &|row| Some(number(row)) == selected,
        row_name: &|row| {
            let cells: Vec<String> = sample.rows[row].iter().take(12).map(ToString::to_string).collect();
            format!("Row {}: {}", number(row), cells.join(", "))
        },
    };
    let clicked = table.show(ui, state, |ui, row, column| match column {
        0 => Line::new().add(&grouped(number(row)), font::mono(), colors.dim),
        _ if column < leading => Line::new().add(sample.opcodes[row].written().name(), font::small(), colors.link),
        _ => cell(ui, sample.rows[row][column - leading].to_text().as_deref()),
    });
    clicked.map(number)
}

fn columns(sample: &Sample, colors: &Colors) -> Vec<(Line, f32, Align)> {
    let fields = sample.schema.iter().enumerate().map(|(index, field)| {
        let ty = field.ty.to_string();
        let longest =
            sample.rows.iter().rev().take(50).map(|row| row[index].to_string().chars().count()).max().unwrap_or(0);
        let limit = if sample.schema.len() == 1 { 400 } else { 44 };
        let width = width_for((longest + 1).min(limit).max(field.name.len() + ty.len() + 1));
        let heading = Line::new().add(&field.name, font::caption(), colors.text).gap(6.0).add(
            &ty,
            font::small_mono(),
            colors.dim,
        );
        (heading, width, if field.ty.is_number() { Align::Max } else { Align::Min })
    });
    let own = |name, align| (Line::new().add(name, font::caption(), colors.dim), 92.0, align);
    let opcode = (!sample.opcodes.is_empty()).then(|| own("Change", Align::Min));
    [own("Row", Align::Max)].into_iter().chain(opcode).chain(fields).collect()
}
