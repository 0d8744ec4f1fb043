//! Each node's share of the run's time.

use std::time::Duration;

use eframe::egui::{Align, Rect, ScrollArea, Sense, Ui, vec2};

use crate::{
    app::{
        action::{Intent, Intents},
        look::{Colors, ROW_HEIGHT, font},
        model::Workspace,
        widgets::{Line, dim, empty_state, list_row},
    },
    error::words::grouped,
};

pub fn controls(ui: &mut Ui, workspace: &Workspace) {
    if workspace.runner.snapshot.is_some() {
        ui.label(dim(ui, "Time on all threads. A field is paid for by the first node that reads it"));
    }
}

pub fn show(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    let Some(run) = workspace.runner.snapshot.as_ref().filter(|run| run.times.iter().any(|time| !time.is_zero()))
    else {
        return empty_state(ui, "Nothing has been timed yet", "Run the flow to see where its time goes.");
    };
    let mut nodes: Vec<_> =
        run.plan.visible().map(|(index, node)| (run.times[index], &node.id, &run.counts.nodes[index])).collect();
    nodes.sort_by_key(|(time, ..)| std::cmp::Reverse(*time));
    let (colors, total) = (Colors::of(ui), nodes.iter().map(|(time, ..)| *time).sum::<Duration>());
    ui.spacing_mut().item_spacing.y = 0.0;
    ui.add_space(6.0);
    ScrollArea::vertical().auto_shrink(false).show_rows(ui, ROW_HEIGHT, nodes.len(), |ui, shown| {
        for (time, id, counts) in &nodes[shown] {
            let (share, is_selected) = (time.div_duration_f32(total), workspace.is_selected(id));
            let (response, row) = list_row(
                ui,
                ROW_HEIGHT,
                is_selected,
                Sense::click(),
                &format!("{id}: {:.0}% of the time", share * 100.0),
            );
            let span = |from: f32, to: f32| Rect::from_x_y_ranges(row.left() + from..=row.left() + to, row.y_range());
            Line::new().add(id, font::body(), colors.text).paint(ui, span(0.0, 140.0), Align::Min);
            Line::new().add(&format!("{:.0}%", share * 100.0), font::mono(), colors.text).paint(
                ui,
                span(140.0, 185.0),
                Align::Max,
            );
            let bar = span(200.0, 200.0 + (row.width() - 720.0).max(60.0) * share).shrink2(vec2(0.0, 7.0));
            ui.painter().rect_filled(bar, 2, colors.link.gamma_multiply(0.7));
            let [input, output, dropped, trapped] =
                [counts.input, counts.output, counts.dropped, counts.trapped].map(grouped);
            let figures = format!(
                "{input} in · {output} out · {dropped} dropped · {trapped} trapped · {:.1} ms",
                time.as_secs_f64() * 1000.0
            );
            dim(ui, &figures).paint(ui, row, Align::Max);
            intents.0.extend(response.clicked().then(|| Intent::Reveal((*id).clone())));
        }
    });
}
