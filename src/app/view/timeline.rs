//! The input as a bar, with the cursor and where records were trapped.

use eframe::egui::{Align, CursorIcon, Rect, Sense, Stroke, Ui, accesskit::Role, pos2, vec2};

use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, GUTTER},
        model::Workspace,
        widgets::{dim, megabytes, named},
    },
    debug::{Motion, State},
    engine::TIMELINE_BINS,
};

pub fn show(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let (strip, response) = ui.allocate_exact_size(vec2(ui.available_width(), 38.0), Sense::click_and_drag());
    ui.painter().hline(strip.x_range(), strip.bottom() - 0.5, Stroke::new(1.0, colors.border));
    let snapshot = workspace.runner.snapshot.as_ref();
    let size = workspace.editor.checked.as_ref().map_or(0, |checked| checked.plan.input_size());
    let (done, total) = snapshot.map_or((0, size), |snapshot| (snapshot.bytes_done, snapshot.bytes_total));
    named(&response, Role::ProgressIndicator, &format!("Input: {}", megabytes(done, total)));
    let inside = strip.shrink2(vec2(GUTTER.into(), 8.0));
    dim(ui, "Input").paint(ui, inside, Align::Min);
    dim(ui, &megabytes(done, total)).paint(ui, inside, Align::Max);
    let reserved = dim(ui, &megabytes(total, total)).galley(ui, f32::INFINITY).size().x.max(60.0) + 14.0;
    let bar = Rect::from_x_y_ranges(inside.left() + 40.0..=inside.right() - reserved, inside.y_range());
    ui.painter().rect_filled(bar, 4, colors.well);
    if total > 0 && (workspace.can(Action::Step) || response.dragged() || response.drag_stopped()) {
        let response = response.on_hover_cursor(CursorIcon::ResizeHorizontal);
        if let Some(pointer) = response.interact_pointer_pos().or(response.hover_pos()) {
            let x = pointer.x.clamp(bar.left(), bar.right());
            ui.painter().vline(x, bar.y_range(), Stroke::new(1.0, colors.dim));
            let bytes = (f64::from((x - bar.left()) / bar.width()) * total as f64) as u64;
            // While dragging, the cursor follows whenever the run has caught up.
            let is_dragging = response.dragged() && response.drag_delta().x != 0.0 && !workspace.runner.is_waiting();
            if response.clicked() || response.drag_stopped() || is_dragging {
                intents.push(Intent::Move(Motion::Seek(bytes.min(total - 1))));
            }
        }
    }
    let Some(snapshot) = snapshot.filter(|_| total > 0) else { return };

    let cursor = bar.left() + bar.width() * (done as f64 / total as f64).min(1.0) as f32;
    ui.painter().rect_filled(bar.with_max_x(cursor), 4, colors.selected.lerp_to_gamma(colors.button, 0.6));
    let tallest = snapshot.timeline.iter().copied().max().unwrap_or(0).max(3) as f32;
    let step = bar.width() / TIMELINE_BINS as f32;
    for (bin, &count) in snapshot.timeline.iter().enumerate().filter(|(_, count)| **count > 0) {
        let (x, height) = (bar.left() + step * bin as f32, 3.0 + (bar.height() - 8.0) * count as f32 / tallest);
        let mark = Rect::from_min_size(pos2(x + 1.0, bar.bottom() - 2.0 - height), vec2(2.0, height));
        ui.painter().rect_filled(mark, 0, colors.failure.gamma_multiply(if x <= cursor { 0.9 } else { 0.3 }));
    }
    if !matches!(snapshot.state, State::Ended(_)) {
        ui.painter().vline(cursor, bar.y_range().expand(2.0), Stroke::new(2.0, colors.cursor));
    }
}
