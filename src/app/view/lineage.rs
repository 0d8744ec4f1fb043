//! The answer to "where did this come from?" or "where did this go?".

use eframe::egui::{Align, Id, Ui};

use crate::{
    app::{
        action::{Intent, Intents},
        look::{Colors, font},
        model::Workspace,
        widgets::{Button, Line, Table, cell, dim, empty_state, one_line},
    },
    debug::{Finding, Question, Subject},
    error::words::{counted, grouped},
};

pub fn controls(ui: &mut Ui, workspace: &mut Workspace) {
    let Some(tracing) = &workspace.tracing else { return };
    let Question { is_forward, subject } = &tracing.question;
    let subject = match subject {
        Subject::Row { wire, row } => format!("row {} of {wire}", grouped(*row)),
        Subject::Record { source: Some(source), record } => format!("record {} of {source}", grouped(*record)),
        Subject::Record { source: None, record } | Subject::Paused { record, .. } => {
            format!("record {}", grouped(*record))
        }
    };
    let text = match &tracing.answer.result {
        Some(Ok(lineage)) => {
            let (count, shown) = (lineage.total, lineage.findings.len() as u64);
            let part = if shown < count { format!("The first {shown} of ") } else { String::new() };
            match is_forward {
                true => format!("{part}{} where {subject} ended up", counted(count, "place")),
                false => format!("{part}{} behind {subject}", counted(count, "source record")),
            }
        }
        _ => format!("Tracing {subject}"),
    };
    let is_cancelled = tracing.answer.result.is_none() && ui.add(Button::new("Cancel")).clicked();
    ui.label(dim(ui, &text));
    workspace.tracing.take_if(|_| is_cancelled);
}

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let findings = match workspace.tracing.as_ref().map(|tracing| &tracing.answer.result) {
        None => return empty_state(ui, "Nothing has been traced", "Click a row in Data, then Where from or Where to."),
        Some(None) => return empty_state(ui, "Tracing…", "The flow is run again, and nothing is written."),
        Some(Some(Err(error))) => return empty_state(ui, "It could not be traced", &one_line(&error.message)),
        Some(Some(Ok(lineage))) => &lineage.findings,
    };
    let colors = Colors::of(ui);
    let heading = |(name, width, align)| (Line::new().add(name, font::caption(), colors.dim), width, align);
    let columns = [
        ("Outcome", 92.0, Align::Min),
        ("At node", 130.0, Align::Min),
        ("Number", 96.0, Align::Max),
        ("Position", 200.0, Align::Min),
        ("Content", 300.0, Align::Min),
    ];
    let table = Table {
        id: Id::unique("lineage"),
        columns: columns.len(),
        column: &|index| heading(columns[index]),
        note: None,
        rows: findings.len(),
        follows_end: false,
        selected: None,
        row_name: &|row| format!("{} at {}, {}", findings[row].event, findings[row].node, findings[row].position),
    };
    let clicked = table.show(ui, &mut workspace.view.lineage_table, |ui, row, column| {
        let Finding { node, event, number, position, text } = &findings[row];
        let is_failure = matches!(*event, "trapped" | "failed");
        match column {
            0 => Line::new().add(event, font::body(), if is_failure { colors.failure_text } else { colors.text }),
            1 => Line::new().add(node, font::body(), colors.text),
            2 => Line::new().add(&grouped(*number), font::mono(), colors.dim),
            3 => Line::new().add(&one_line(position), font::mono(), colors.dim),
            _ => cell(ui, Some(text)),
        }
    });
    intents.0.extend(clicked.and_then(|touch| Some(Intent::Reveal(findings[touch.row?].node.clone()))));
}
