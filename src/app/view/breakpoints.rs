//! The list of breakpoints under the palette.

use eframe::egui::{
    Align, Frame, Margin, Painter, Panel, Pos2, Rect, ScrollArea, Sense, Stroke, Ui, accesskit::Role, vec2,
};

use super::breakpoint_form::BreakpointForm;
use crate::{
    app::{
        action::Intents,
        look::{Colors, GUTTER, font, icon},
        model::Workspace,
        widgets::{Line, caption, list_row, named, one_line},
    },
    error::words::grouped,
    flow::{SavedBreakpoint, split_wire},
    node::MAIN_PORT,
};

const LINE: f32 = 19.0;

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let breakpoints = workspace.editor.document().breakpoints.clone();
    let details: Vec<Vec<String>> = breakpoints.iter().map(|breakpoint| details(breakpoint, workspace)).collect();
    let content: f32 = details.iter().map(|lines| row_height(lines)).sum();
    let height = (40.0 + content.max(LINE + 5.0)).min(ui.available_height() * 0.5);
    Panel::bottom("breakpoints").resizable(false).exact_size(height).frame(Frame::new()).show(ui, |ui| {
        ui.take_available_space();
        ui.spacing_mut().item_spacing.y = 0.0;
        Frame::new().inner_margin(Margin::symmetric(GUTTER, 5)).show(ui, |ui| {
            caption(ui, "Breakpoints");
            if breakpoints.is_empty() {
                ui.add_space(7.0);
                ui.label(Line::new().add("Click a port to add one.", font::body(), colors.dim));
            }
        });
        ScrollArea::vertical().min_scrolled_height(0.0).auto_shrink(false).show(ui, |ui| {
            for (breakpoint, details) in breakpoints.iter().zip(&details) {
                row(ui, breakpoint, details, workspace, intents);
            }
        });
    });
}

fn row_height(details: &[String]) -> f32 {
    5.0 + LINE * (1 + details.len()) as f32
}

fn details(breakpoint: &SavedBreakpoint, workspace: &Workspace) -> Vec<String> {
    let live =
        workspace.runner.snapshot.as_ref().filter(|_| workspace.runner.outcome().is_none() && breakpoint.enabled);
    let left = live.and_then(|snapshot| snapshot.breakpoints.iter().find(|state| state.id == breakpoint.id));
    let left = left.map(|state| format!(" · {} left", grouped(state.left_to_trigger))).unwrap_or_default();
    let every = (breakpoint.every > 1).then(|| format!("every {}{left}", grouped(breakpoint.every)));
    breakpoint.condition.iter().map(|condition| one_line(condition)).chain(every).collect()
}

fn row(
    ui: &mut Ui,
    breakpoint: &SavedBreakpoint,
    details: &[String],
    workspace: &mut Workspace,
    intents: &mut Intents,
) {
    let (colors, id) = (Colors::of(ui), breakpoint.id);
    let is_hit = workspace.runner.pause().is_some_and(|pause| pause.hits.contains(&id));
    let (response, area) = list_row(ui, row_height(details), false, Sense::click(), &format!("Edit breakpoint {id}"));
    let line = |index: usize| {
        Rect::from_min_size(area.min + vec2(20.0, 2.5 + LINE * index as f32), vec2(area.width() - 20.0, LINE))
    };
    let center = line(0).left_center() - vec2(14.0, 0.0);
    let toggle =
        ui.interact(Rect::from_center_size(center, vec2(20.0, 20.0)), response.id.with("toggle"), Sense::click());
    named(&toggle, Role::Button, &format!("Toggle breakpoint {id}"));
    dot(ui.painter(), center, 5.0, breakpoint.enabled, colors);
    let color = if is_hit { colors.cursor } else { colors.text };
    let title =
        Line::new().add(&id.to_string(), font::body(), color).gap(7.0).add(&place(breakpoint), font::body(), color);
    title.gap(7.0).add(if breakpoint.enabled { "" } else { "off" }, font::body(), colors.dim).paint(
        ui,
        line(0),
        Align::Min,
    );
    for (index, detail) in details.iter().enumerate() {
        Line::new().add(detail, font::small_mono(), colors.dim).paint(ui, line(index + 1), Align::Min);
    }
    if response.hovered() {
        Line::new().add_on(icon::EDIT, font::icons(), colors.dim, colors.hover).paint(ui, line(0), Align::Max);
    }
    if toggle.clicked() {
        intents.edit(move |document| {
            document.breakpoints.iter_mut().filter(|known| known.id == id).for_each(|known| known.enabled ^= true)
        });
    } else if response.clicked() || response.secondary_clicked() {
        workspace.view.breakpoint_form = Some(BreakpointForm::new(breakpoint.clone(), response.rect.right_top()));
    }
}

/// Solid when it is on, and a ring when it is off.
pub fn dot(painter: &Painter, center: Pos2, radius: f32, is_enabled: bool, colors: &Colors) {
    let fill = if is_enabled { colors.failure } else { colors.canvas };
    painter.circle(center, radius - 0.75, fill, Stroke::new(1.5, colors.failure));
}

/// `errors, output` or `when, from parse`.
pub fn place(breakpoint: &SavedBreakpoint) -> String {
    match (split_wire(&breakpoint.node), breakpoint.on.as_str()) {
        ((node, MAIN_PORT), "out") => format!("{node}, output"),
        ((node, port), "out") => format!("{node}, {port}"),
        ((node, _), "any") => format!("{node}, any input"),
        ((node, _), input) if input == node => format!("{node}, as read"),
        ((node, _), input) => format!("{node}, from {input}"),
    }
}
