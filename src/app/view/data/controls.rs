use eframe::egui::{Label, Ui};

use super::is_charted;
use crate::{
    app::{
        action::{Intent, Intents},
        look::icon,
        model::{Basis, Origin, Rows, Workspace},
        widgets::{Button, chooser, dim, one_line, text_input},
    },
    error::words::{counted, grouped},
    flow::{join_wire, split_wire},
    preview::Chart,
    tuple::Type,
};

/// From right to left.
pub fn controls(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let Some((node, watched_port)) = workspace.watched.as_deref().map(split_wire) else { return };
    let ports = workspace.editor.outlines.get(node).map_or(&[][..], |outline| &outline.ports);
    if ports.len() > 1 {
        let chosen = chooser(ui, "Choose an output", Button::new(watched_port), ports);
        intents.0.extend(chosen.map(|port| Intent::Watch(join_wire(node, &ports[port]))));
    }
    let (direction, was_charted) =
        (if ports.is_empty() { "into" } else { "from" }, workspace.basis().is_some_and(|it| is_charted(workspace, it)));
    let mut rows = std::mem::take(&mut workspace.rows);
    let (mut is_reset, mut wanted) = (false, None);
    if let Some(basis) = workspace.basis() {
        if Chart::time_field(&basis.sample.schema).is_some() {
            rows.shows_chart ^= ui
                .add(if was_charted { Button::new("Table") } else { Button::new("Chart").icon(icon::CHART) })
                .clicked();
        }
        if was_charted {
            chart_fields(ui, &mut rows, basis);
        } else {
            is_reset = ui
                .add(text_input(&mut rows.search, "Search rows").desired_width(130.0))
                .accessible_name("Search rows")
                .changed();
            let chosen = chooser(ui, "Go to a column", Button::new("Columns").quiet(), basis.sample.schema.names());
            wanted = chosen.map(|field| (field + super::grid::leading(basis.sample), true));
            if rows.total(basis).is_none() && !rows.wants_all && rows.search.is_empty() {
                rows.wants_all = ui
                    .add(Button::new("Show all rows"))
                    .on_hover_text("Read the whole input. Nothing is written")
                    .clicked();
            }
            let told = rows.error.as_ref().map_or_else(
                || format!("{} {direction} {}", amount(&rows, basis), basis.sample.wire),
                |it| one_line(&it.message),
            );
            ui.add(Label::new(dim(ui, &told)).truncate());
        }
    }
    (workspace.rows, workspace.view.data.table.wanted) = (rows, wanted.or(workspace.view.data.table.wanted));
    if is_reset {
        workspace.view.data = Default::default();
    }
}

fn amount(rows: &Rows, basis: Basis) -> String {
    let (noun, count) = (if rows.search.is_empty() { "row" } else { "matching row" }, rows.count(basis) as u64);
    match (rows.total(basis), basis.origin) {
        (None, _) if rows.is_busy() => format!("Reading on… {} so far", counted(count, noun)),
        (None, _) => format!("A sample: the first {} rows", grouped(count)),
        (Some(total), Origin::Preview) => format!("Preview: {}", counted(total, noun)),
        (Some(total), _) => counted(total, noun),
    }
}

fn chart_fields(ui: &mut Ui, rows: &mut Rows, basis: Basis) {
    let (schema, mut fields) = (&basis.sample.schema, rows.charted(basis));
    for (slot, name, none, prefix) in [(1, "Series", "All together", "By"), (0, "Height", "Number of rows", "Sum of")] {
        let fits = |index: &usize| {
            if slot == 0 {
                schema[*index].ty.is_number()
            } else {
                !matches!(schema[*index].ty, Type::Timestamp | Type::Float)
            }
        };
        let options: Vec<Option<usize>> = [None].into_iter().chain((0..schema.len()).filter(fits).map(Some)).collect();
        let label =
            |field: &Option<usize>| field.map_or(none.to_owned(), |field| format!("{prefix} {}", schema[field].name));
        if let Some(chosen) = chooser(ui, name, Button::new(&label(&fields[slot])).quiet(), options.iter().map(label)) {
            fields[slot] = options[chosen];
            rows.chart_fields = Some(fields);
        }
    }
}
