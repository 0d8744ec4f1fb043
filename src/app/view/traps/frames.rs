//! A stack trace, with its root cause first and runs of framework frames folded.

use eframe::egui::{CursorIcon, Label, Sense, Ui};

use crate::{
    app::{
        action::{Intent, Intents},
        look::{Colors, font},
        widgets::{Line, one_line},
    },
    flow::Document,
    trap::stack::{self, Relation},
};

const MAX_LINES: usize = 2000;

pub fn show(ui: &mut Ui, lines: &[&str], document: &Document, intents: &mut Intents) {
    let lines = &lines[..lines.len().min(MAX_LINES)];
    let parsed = stack::parse(lines);
    // An indented cause is a suppressed exception's, and stays with it.
    let starts_link = |index: &usize| *index == 0 || lines[*index].starts_with("Caused by: ");
    let starts: Vec<usize> = (0..lines.len()).filter(starts_link).chain([lines.len()]).collect();
    let mut inner = None;
    for (number, link) in starts.windows(2).enumerate().rev() {
        let runs = parsed[link[0]..link[1]].chunk_by(|a, b| is_framework(a) && is_framework(b));
        for (index, run) in runs.enumerate() {
            let id = ui.scope_id().with((number, index, run.len()));
            if run.len() > 1 && ui.data(|data| data.get_temp(id)) != Some(true) {
                if link_label(ui, piece(Line::new(), &format!("  {} framework frames", run.len()), Colors::of(ui).dim))
                {
                    ui.data_mut(|data| data.insert_temp(id, true));
                }
                continue;
            }
            run.iter().for_each(|line| show_line(ui, *line, (index == 0).then_some(inner), document, intents));
        }
        inner = Some(if let stack::Line::Thrown { message, .. } = parsed[link[0]] {
            message.unwrap_or_default()
        } else {
            ""
        });
    }
}

fn is_framework(line: &stack::Line) -> bool {
    matches!(line, stack::Line::Frame { name, .. } if stack::is_framework(name))
}

fn piece(line: Line, text: &str, color: eframe::egui::Color32) -> Line {
    line.add(&one_line(text), font::mono(), color)
}

fn link_label(ui: &mut Ui, line: Line) -> bool {
    ui.add(Label::new(line).truncate().sense(Sense::click())).on_hover_cursor(CursorIcon::PointingHand).clicked()
}

/// For a link of the main chain, `inner` is there, with the message of the cause that it wraps if it has one.
fn show_line(ui: &mut Ui, line: stack::Line, inner: Option<Option<&str>>, document: &Document, intents: &mut Intents) {
    let colors = Colors::of(ui);
    match line {
        stack::Line::Thrown { relation, class, message } => {
            let prefix = match (inner, relation) {
                (Some(None), _) => "",
                (Some(Some(_)), _) => "Wrapped in ",
                (None, Relation::Suppressed) => "  Suppressed: ",
                (None, _) => "  Caused by: ",
            };
            let unrepeated = |message| str::strip_suffix(message, inner.flatten()?)?.strip_suffix(": ");
            let class = class.strip_prefix(stack::OUR_PACKAGE).unwrap_or(class);
            let text = message
                .map_or(class.to_owned(), |message| format!("{class}: {}", unrepeated(message).unwrap_or(message)));
            ui.add(
                Label::new(piece(piece(Line::new(), prefix, colors.dim), &text, colors.text)).wrap().selectable(true),
            );
        }
        stack::Line::Frame { name, location } => {
            let color = if stack::is_framework(name) { colors.dim } else { colors.text };
            let frame = piece(piece(Line::new(), "  at ", colors.dim), &format!("{name} "), color);
            if document.find(name).is_none() {
                ui.add(Label::new(piece(frame, location, colors.dim)).truncate());
            } else if link_label(ui, piece(frame, location, colors.link)) {
                intents.push(Intent::Reveal(name.to_owned()));
            }
        }
        stack::Line::Elided(text) => drop(ui.label(piece(Line::new(), &format!("  {text}"), colors.dim))),
        stack::Line::Text(text) => drop(ui.label(piece(Line::new(), text, colors.text))),
    }
}
