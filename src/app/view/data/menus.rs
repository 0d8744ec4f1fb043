//! Building a flow from its data: the menus of a column and of a cell.

use eframe::egui::{Id, Popup, PopupKind, Ui, containers::menu::menu_style};

use super::{Grid, row};
use crate::{
    app::{
        action::{Intent, Intents},
        model::{Extension, Offer, Workspace, is_equal, is_other},
        widgets::{Touch, menu_entry},
    },
    debug::{Command, Sample},
    flow::SavedBreakpoint,
};

/// False once it has closed.
pub fn show(ui: &Ui, grid: &Grid, touch: Touch, workspace: &Workspace, intents: &mut Intents) -> bool {
    let Some(field) = grid.field_at(touch.column) else { return false };
    let mut is_open = true;
    let popup = Popup::new(Id::unique(("data menu", touch.row, field)), ui.ctx().clone(), touch.at, ui.layer_id());
    let layout = eframe::egui::Layout::top_down_justified(eframe::egui::Align::Min);
    popup.kind(PopupKind::Menu).style(menu_style).layout(layout).width(190.0).open_bool(&mut is_open).show(|ui| {
        ui.spacing_mut().button_padding = eframe::egui::vec2(8.0, 3.0);
        ui.spacing_mut().item_spacing.y = 1.0;
        match touch.row.map(grid.row) {
            None => column_menu(ui, grid.sample, field, intents),
            Some(Some((sample, place, _))) => cell_menu(ui, sample, place, field, workspace, intents),
            Some(None) => ui.close(),
        }
    });
    is_open
}

fn column_menu(ui: &mut Ui, sample: &Sample, field: usize, intents: &mut Intents) {
    for (index, group) in
        Offer::all_for(sample.schema[field].ty).into_iter().filter(|group| !group.is_empty()).enumerate()
    {
        if index > 0 {
            ui.separator();
        }
        let chosen = group.into_iter().filter(|offer| menu_entry(ui, &offer.label(), false));
        intents.0.extend(chosen.map(|offer| Intent::Extend(offer.extension(sample, field))));
    }
}

fn cell_menu(ui: &mut Ui, sample: &Sample, place: usize, field: usize, workspace: &Workspace, intents: &mut Intents) {
    let (name, value) = (&sample.schema[field].name, &sample.rows[place][field]);
    // Only the start of a very long value is at hand.
    ui.add_enabled_ui(!Sample::is_cut(value), |ui| {
        if menu_entry(ui, "Keep this value", false) {
            intents.push(Intent::Extend(Extension::filter(is_equal(name, value))));
        }
        if menu_entry(ui, "Exclude this value", false) {
            intents.push(Intent::Extend(Extension::filter(is_other(name, value))));
        }
        if menu_entry(ui, "Break on this value", false) {
            let is_sink = workspace.editor.outlines.get(&sample.wire).is_some_and(|outline| outline.ports.is_empty());
            let input =
                workspace.editor.document().find(&sample.wire).and_then(|node| node.from.first()).filter(|_| is_sink);
            let breakpoint =
                SavedBreakpoint::new(&sample.wire, input.map_or("out", String::as_str), Some(is_equal(name, value)));
            intents.push(Intent::Command(Command::AddBreakpoint(breakpoint)));
        }
    });
    ui.separator();
    if menu_entry(ui, "Copy value", false) {
        ui.ctx().copy_text(value.to_text().unwrap_or_default());
    }
    if menu_entry(ui, "Copy row", false) {
        ui.ctx().copy_text(row::as_text(&sample.rows[place]));
    }
}
