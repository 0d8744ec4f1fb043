//! One failed record: why it failed, where, and on which bytes.

use std::ops::Range;

use eframe::egui::{Align, Label, Layout, ScrollArea, Ui};

use super::frames;
use crate::{
    app::{
        action::{Action, Intents},
        look::{Colors, font},
        model::Workspace,
        view::action_button::{self, labelled},
        widgets::{Button, Line, caption, card, dim, from_right, one_line, padded},
    },
    error::words::grouped,
    trap::{Note, Surroundings, TrapRecord, readable, stack},
};

const MAX_ARGUMENTS: usize = 200;

pub fn show(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    let Some(view) = workspace.traps.shown().map(|shown| &shown.view) else { return };
    let Some((_, record)) = &view.record else { return };
    let (colors, lines) = (Colors::of(ui), record.stack());
    let title = if record.is_raw {
        "This does not fit the file's layout"
    } else {
        record.cause().unwrap_or("No cause was recorded")
    };
    let title = || Label::new(Line::new().message(title, font::title(), colors.failure_text, colors));
    // The bad bytes must be in view without scrolling, even if the stack trace then is not.
    let has_source = record.note.as_ref().is_some_and(|note| note.raw.is_some());
    let (is_narrow, is_short) =
        (ui.available_width() < 440.0, has_source && ui.available_height() < 160.0 + 20.0 * lines.len() as f32);
    ScrollArea::vertical().id_salt("detail").auto_shrink(false).show(ui, |ui| {
        padded(ui, |ui| {
            let heading = |ui: &mut Ui| {
                let copy = ui.add_enabled(!lines.is_empty(), Button::new("Copy"));
                if copy.on_hover_text("Copy the stack trace, one frame on each line").clicked() {
                    ui.ctx().copy_text(stack::multi_line(&lines));
                }
                if workspace.can(Action::DebugRecord) {
                    action_button::show(
                        ui,
                        Action::DebugRecord,
                        labelled(Action::DebugRecord).primary(),
                        true,
                        intents,
                    );
                }
                if !is_narrow {
                    ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(title().truncate()));
                }
            };
            ui.horizontal(|ui| from_right(ui, heading));
            ui.spacing_mut().item_spacing.y = 4.0;
            if is_narrow {
                ui.add(title().wrap());
            }
            if is_short {
                source(ui, record, None);
            }
            let is_ours = record.part.layout().escaped;
            for (name, text) in [("Element", &record.element_trace), ("Message", &record.message)] {
                if let Some(text) = text.as_ref().filter(|_| lines.is_empty() || (name == "Element" && !is_ours)) {
                    caption(ui, name);
                    ui.add(Label::new(Line::new().add(&one_line(text), font::mono(), colors.text)).selectable(true));
                }
            }
            if !record.is_raw {
                caption(ui, "Stack trace");
                match lines.is_empty() {
                    true => drop(ui.label(dim(ui, "This trap does not record stack traces."))),
                    false => frames::show(ui, &lines, workspace.editor.document(), intents),
                }
            }
            if !is_short {
                source(ui, record, Some(&view.surroundings));
            }
            view.surroundings.remark.iter().for_each(|remark| drop(ui.label(dim(ui, &one_line(remark)))));
            arguments(ui, record);
            if !is_ours {
                let file = record.part.path.file_name().unwrap_or_default().to_string_lossy();
                ui.label(Line::new().add(
                    &format!("{file}, line {}", grouped(record.trap_line)),
                    font::small(),
                    colors.dim,
                ));
            }
        });
    });
}

/// The argument that is to blame, and the bad bytes in it.
fn blame(note: Option<&Note>) -> Option<(usize, Range<usize>)> {
    let Note { fields, field, span, .. } = note?;
    let blamed = fields.iter().position(|name| field.as_ref().is_none_or(|field| field == name));
    blamed.zip(span.map(|[start, end]| start..end))
}

fn raw_text(record: &TrapRecord) -> Option<String> {
    Some(readable(&record.note.as_ref()?.raw_bytes()?).into_owned())
}

fn source(ui: &mut Ui, record: &TrapRecord, surroundings: Option<&Surroundings>) {
    let (colors, Some((note, raw))) = (Colors::of(ui), record.note.as_ref().zip(raw_text(record))) else { return };
    caption(ui, "Source");
    // The field is nearly always a part of its record, and where it is not, nothing is marked.
    let bad = blame(Some(note)).and_then(|(index, span)| {
        let start = raw.find(&*record.argument_texts().nth(index)??)?;
        Some(start + span.start..start + span.end)
    });
    let width = grouped(note.line + 1).len();
    let neighbour = |ui: &mut Ui, (line, text): &(u64, String)| {
        let number = Line::new().add(&format!("{:>width$}", grouped(*line)), font::mono(), colors.dim);
        ui.add(Label::new(number.gap(8.0).add(&one_line(text), font::mono(), colors.dim)).truncate());
    };
    card(ui, colors.well, |ui| {
        surroundings.iter().flat_map(|it| &it.before).for_each(|line| neighbour(ui, line));
        labelled_value(ui, &format!("{:>width$}", grouped(note.line)), Some(&raw), bad);
        surroundings.iter().flat_map(|it| &it.after).for_each(|line| neighbour(ui, line));
    });
}

fn arguments(ui: &mut Ui, record: &TrapRecord) {
    let (colors, arguments) = (Colors::of(ui), record.argument_texts().collect::<Vec<_>>());
    let (blamed, span) = blame(record.note.as_ref()).unzip();
    if arguments.is_empty() || (arguments.len() == 1 && arguments[0].as_deref() == raw_text(record).as_deref()) {
        return;
    }
    caption(ui, if record.is_raw { "As it is in the file" } else { "Arguments" });
    card(ui, colors.well, |ui| {
        for (index, argument) in arguments.iter().enumerate().take(MAX_ARGUMENTS) {
            let name = record.argument_name(index).map_or_else(|| (index + 1).to_string(), |name| one_line(name));
            labelled_value(ui, &name, argument.as_deref(), span.clone().filter(|_| blamed == Some(index)));
        }
    });
    if record.has_joined_lines {
        ui.label(dim(ui, "An argument holds a line break. What follows that could also be a stray line."));
    }
}

fn labelled_value(ui: &mut Ui, label: &str, text: Option<&str>, bad: Option<Range<usize>>) {
    ui.horizontal_top(|ui| {
        ui.label(Line::new().add(label, font::mono(), Colors::of(ui).dim));
        ui.add(Label::new(Line::new().value(text, bad, Colors::of(ui))).wrap().selectable(true));
    });
}
