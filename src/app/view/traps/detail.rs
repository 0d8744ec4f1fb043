//! One failed record: why it failed, where, and on which bytes.

use std::ops::Range;

use eframe::egui::{Align, Label, Layout, ScrollArea, Ui};

use super::frames;
use crate::{
    app::{
        action::Intents,
        look::{Colors, font},
        widgets::{Button, Line, caption, card, dim, from_right, one_line, padded},
    },
    error::words::grouped,
    flow::Document,
    trap::{Note, TrapRecord, stack},
};

pub fn show(ui: &mut Ui, record: &TrapRecord, document: &Document, intents: &mut Intents) {
    let (colors, lines) = (Colors::of(ui), record.stack());
    let cause =
        stack::root_cause(&lines).map(|(class, message)| message.unwrap_or(class)).or(record.message.as_deref());
    let title = cause.unwrap_or(if record.is_raw {
        "This line does not fit the file's layout"
    } else {
        "No cause was recorded"
    });
    ScrollArea::vertical().id_salt("detail").auto_shrink(false).show(ui, |ui| {
        padded(ui, |ui| {
            let heading = |ui: &mut Ui| {
                if ui
                    .add_enabled(!lines.is_empty(), Button::new("Copy"))
                    .on_hover_text("Copy the stack trace, one frame on each line")
                    .clicked()
                {
                    ui.ctx().copy_text(stack::multi_line(&lines));
                }
                let title =
                    Label::new(Line::new().add(&one_line(title), font::title(), colors.failure_text)).truncate();
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(title));
            };
            ui.horizontal(|ui| from_right(ui, heading));
            ui.spacing_mut().item_spacing.y = 5.0;
            if let Some(element) = record.element_trace.as_ref().filter(|_| lines.is_empty()) {
                caption(ui, "Element");
                ui.label(Line::new().add(&one_line(element), font::mono(), colors.text));
            }
            caption(ui, "Stack trace");
            if lines.is_empty() {
                ui.label(dim(ui, "This trap does not record stack traces."));
            }
            frames::show(ui, &lines, document, intents);
            bytes(ui, record);
        });
    });
}

fn bytes(ui: &mut Ui, record: &TrapRecord) {
    let (colors, note) = (Colors::of(ui), record.note.as_ref());
    let arguments: Vec<_> =
        record.arguments.iter().map(|argument| argument.as_deref().map(String::from_utf8_lossy)).collect();
    let blamed =
        note.and_then(|note| note.fields.iter().position(|name| note.field.as_ref().is_none_or(|field| field == name)));
    let span = note.and_then(|note| note.span).map(|[start, end]| start..end);
    let labelled = |ui: &mut Ui, label: &str, text: Option<&str>, bad: Option<Range<usize>>| {
        ui.horizontal_top(|ui| {
            ui.label(Line::new().add(label, font::mono(), colors.dim));
            ui.add(Label::new(Line::new().value(text, bad, colors)).wrap().selectable(true));
        });
    };
    let raw = note.and_then(Note::raw_bytes).map(|raw| String::from_utf8_lossy(&raw).into_owned());
    if let Some((note, raw)) = note.zip(raw.as_ref()) {
        caption(ui, "Source");
        // The field is nearly always a part of its record, and where it is not, nothing is marked.
        let start = blamed.and_then(|index| raw.find(&**arguments.get(index)?.as_ref()?));
        let bad = start.zip(span.clone()).map(|(start, span)| start + span.start..start + span.end);
        card(ui, colors.well, |ui| labelled(ui, &grouped(note.line), Some(raw), bad));
    }
    if arguments.is_empty() || (arguments.len() == 1 && arguments[0].as_deref() == raw.as_deref()) {
        return;
    }
    caption(ui, "Arguments");
    card(ui, colors.well, |ui| {
        for (index, argument) in arguments.iter().enumerate().take(200) {
            let name = note.and_then(|note| note.fields.get(index).cloned()).unwrap_or_else(|| (index + 1).to_string());
            labelled(ui, &name, argument.as_deref(), span.clone().filter(|_| blamed == Some(index)));
        }
    });
}
