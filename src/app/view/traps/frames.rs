//! A stack trace, one frame on each line.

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

const MAX_LINES: usize = 1000;

pub fn show(ui: &mut Ui, lines: &[&str], document: &Document, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let piece = |line: Line, text: &str, color| line.add(&one_line(text), font::mono(), color);
    for line in stack::parse(&lines[..lines.len().min(MAX_LINES)]) {
        match line {
            stack::Line::Thrown { relation, class, message } => {
                let prefix = match relation {
                    Relation::Outermost => "",
                    Relation::Cause => "Caused by: ",
                    Relation::Suppressed => "Suppressed: ",
                };
                let class = class.strip_prefix(stack::OUR_PACKAGE).unwrap_or(class);
                let text = message.map_or(class.to_owned(), |message| format!("{class}: {message}"));
                ui.add(
                    Label::new(piece(piece(Line::new(), prefix, colors.dim), &text, colors.text))
                        .wrap()
                        .selectable(true),
                );
            }
            stack::Line::Frame { name, location } => {
                let frame = piece(piece(Line::new(), "  at ", colors.dim), &format!("{name} "), colors.text);
                let is_node = document.find(name).is_some();
                let label =
                    Label::new(piece(frame, location, if is_node { colors.link } else { colors.dim })).truncate();
                if !is_node {
                    ui.add(label);
                } else if ui.add(label.sense(Sense::click())).on_hover_cursor(CursorIcon::PointingHand).clicked() {
                    intents.push(Intent::Select(Some(name.to_owned())));
                }
            }
            stack::Line::Elided(text) => drop(ui.label(piece(Line::new(), &format!("  {text}"), colors.dim))),
            stack::Line::Text(text) => drop(ui.label(piece(Line::new(), text, colors.text))),
        }
    }
}
