//! The selected node's work on real rows, which follows every keystroke.

use eframe::egui::{Label, Ui};
use serde_json::json;

use crate::{
    app::{
        action::Intents,
        look::{Colors, font},
        widgets::{Button, Line, card, one_line},
    },
    error::words::{counted, grouped},
    flow::NodeEntry,
    preview::{Attempt, Preview},
};

/// `can_reject` says that the node has an `otherwise` setting.
pub fn show(ui: &mut Ui, node: &NodeEntry, preview: &Preview, can_reject: bool, intents: &mut Intents) {
    let (attempts, colors) = (&preview.attempts, Colors::of(ui));
    if preview.interest.tried.as_ref().is_none_or(|tried| tried.node != node.id)
        || attempts.passed.len() + attempts.missed.len() == 0
    {
        return;
    }
    let index = preview.inquiry.plan.nodes.iter().position(|planned| planned.id == node.id);
    let failed = index.map_or(0, |index| preview.failed[index]);
    let summary = index.map_or("Rows that come in".to_owned(), |index| {
        let counts = &preview.counts.nodes[index];
        let parts = [(counts.dropped, "left out"), (failed, "fail")].into_iter().filter(|(count, _)| *count > 0);
        let parts: Vec<String> = parts.map(|(count, what)| format!("{} {what}", grouped(count))).collect();
        let rows = counted(counts.input, if preview.is_whole { "row" } else { "sampled row" });
        format!("Of {rows}, {}", if parts.is_empty() { "all pass".into() } else { parts.join(" and ") })
    });
    card(ui, colors.well, |ui| {
        ui.label(Line::new().add(&summary, font::caption(), colors.dim));
        let passed = attempts.passed.iter().take(if attempts.missed.is_empty() { 2 } else { 1 });
        passed.chain(attempts.missed.iter().take(2)).for_each(|attempt| show_attempt(ui, attempt));
        if can_reject
            && failed > 0
            && ui
                .add(Button::new("Reject these instead"))
                .on_hover_text("Send them down a `rejected` output, rather than to the trap")
                .clicked()
        {
            let id = node.id.clone();
            intents.edit(move |document| {
                drop(document.find_mut(&id).map(|node| node.settings.insert("otherwise".into(), json!("reject"))))
            });
        }
    });
}

fn show_attempt(ui: &mut Ui, Attempt { text, groups, results, miss }: &Attempt) {
    let colors = Colors::of(ui);
    ui.add_space(2.0);
    let line = match (text, miss) {
        (Some(text), None) if !groups.is_empty() => {
            let pieces = text
                .char_indices()
                .map(|(at, c)| (groups.iter().rposition(|group| group.contains(&at)), c))
                .collect::<Vec<_>>();
            pieces.chunk_by(|a, b| a.0 == b.0).fold(Line::new(), |line, piece| {
                let fill = piece[0]
                    .0
                    .map_or(eframe::egui::Color32::TRANSPARENT, |group| colors.series(group % 5).gamma_multiply(0.3));
                line.add_on(
                    &one_line(&piece.iter().map(|(_, c)| c).collect::<String>()),
                    font::mono(),
                    colors.text,
                    fill,
                )
            })
        }
        _ => Line::new().value(text.as_deref(), miss.as_ref().and_then(|(_, span)| span.clone()), colors),
    };
    ui.add(Label::new(line.breaking_anywhere()).wrap());
    match miss {
        Some((why, _)) if why == "Rejected" => drop(ui.label(Line::new().add(why, font::small(), colors.dim))),
        Some((why, _)) => drop(ui.label(Line::new().message(why, font::small(), colors.failure_text, colors))),
        // The groups already show what a regex gives, unless it is a time.
        None if groups.len() > 1 || results.is_empty() => {}
        None => {
            let result = |line: Line, (name, value): &(String, crate::tuple::Value)| {
                line.add(&format!("{} ", one_line(name)), font::small_mono(), colors.dim)
                    .add(&one_line(&value.to_string()), font::small_mono(), colors.success)
                    .gap(10.0)
            };
            ui.add(Label::new(results.iter().fold(Line::new(), result)).wrap());
        }
    }
}
