//! The selected row in full, beside the table.

use eframe::egui::{Align, Label, Layout, ScrollArea, Ui};

use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, font, icon},
        model::Basis,
        view::action_button::{labelled, with_tooltip},
        widgets::{Button, Line, from_right, json_tree, one_line, padded},
    },
    debug::{Question, Sample, Subject},
    error::words::grouped,
    format::csv::write::CsvWriter,
    tuple::Value,
};

const MAX_FIELDS: usize = 200;

/// As a spreadsheet takes it.
pub fn as_text(row: &[Value]) -> String {
    let texts: Vec<Option<String>> = row.iter().map(Value::to_text).collect();
    String::from_utf8_lossy(&CsvWriter::new(b'\t').line(texts.iter().map(Option::as_deref))).into_owned()
}

/// False once it has been closed.
pub fn show(ui: &mut Ui, sample: &Sample, place: usize, number: u64, basis: Basis, intents: &mut Intents) -> bool {
    let (colors, mut is_open) = (Colors::of(ui), true);
    ui.take_available_space();
    let heading = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        is_open = !ui.add(Button::symbol(icon::CLOSE, "Close the row")).clicked();
        if ui.add(Button::symbol(icon::COPY, "Copy the row")).clicked() {
            ui.ctx().copy_text(as_text(&sample.rows[place]));
        }
        for (action, is_forward) in [(Action::WhereTo, true), (Action::WhereFrom, false)] {
            if with_tooltip(ui.add(labelled(action).quiet()), action).clicked() {
                let subject = Subject::Row { wire: sample.wire.clone(), row: number };
                intents.push(Intent::Trace(basis.inquiry.clone(), Question { is_forward, subject }));
            }
        }
        let title = Line::new().add(&format!("#{}", grouped(number)), font::strong(), colors.text);
        ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(title).truncate()));
    };
    padded(ui, |ui| {
        ui.horizontal(|ui| from_right(ui, heading));
        ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 3.0;
            for (field, value) in sample.schema.iter().zip(&sample.rows[place]).take(MAX_FIELDS) {
                match value {
                    Value::Json(text) if !Sample::is_cut(value) => json_tree(ui, &field.name, text, true),
                    _ => {
                        let name = Line::new().add(&one_line(&field.name), font::mono(), colors.dim).gap(8.0);
                        ui.add(
                            Label::new(name.value(value.to_text().as_deref(), None, colors)).wrap().selectable(true),
                        );
                    }
                }
            }
        });
    });
    is_open
}
