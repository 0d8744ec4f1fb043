use eframe::egui::{Align, ScrollArea, Sense, Ui, vec2};

use super::controls::short_element;
use crate::{
    app::{
        action::{Action, Intents},
        look::{Colors, font},
        model::Workspace,
        widgets::{Line, dim, list_row, menu_entry, one_line},
    },
    error::words::{counted, grouped},
    session::{GroupChoice, GroupView},
};

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let report = workspace.traps.report().filter(|_| !workspace.traps.shows_what_is_left()).cloned();
    let offered: Vec<Action> = [Action::ReplayListed, Action::ExportTraps, Action::FlowFromTraps]
        .into_iter()
        .filter(|it| workspace.can(*it))
        .collect();
    let Some(browser) = workspace.traps.shown_mut() else { return };
    let (colors, view, query) = (Colors::of(ui), &browser.view, &mut browser.query);
    ui.take_available_space();
    ui.spacing_mut().item_spacing.y = 0.0;

    let largest = if view.groups.len() < view.group_count {
        format!(", the largest {}", view.groups.len())
    } else {
        String::new()
    };
    let causes = counted(view.group_count as u64, "cause") + largest.as_str();
    let (response, area) =
        list_row(ui, 34.0, view.group.is_none(), Sense::click(), &format!("All records, with {causes}"));
    let share =
        if view.matching < view.total { format!("{} of ", grouped(view.matching as u64)) } else { "All ".into() };
    let total = format!("{share}{}{}", grouped(view.total as u64), if view.is_complete { "" } else { "…" });
    Line::new().add(&causes, font::caption(), colors.dim).paint(ui, area, Align::Min);
    Line::new().add(&total, font::small(), colors.link).paint(ui, area, Align::Max);
    if response.on_hover_text("List the records of every cause").clicked() {
        query.group = GroupChoice::All;
    }

    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for cause in &view.groups {
            let (pattern, count) = (one_line(&cause.group.pattern), grouped(cause.count as u64));
            let name = format!("{pattern}, {count} in {}", cause.group.element);
            let (response, area) = list_row(ui, 53.0, view.group == Some(cause.number), Sense::click(), &name);
            if response.clicked() || response.secondary_clicked() {
                (query.group, query.record) = (GroupChoice::Number(cause.number), None);
            }
            response.context_menu(|ui| {
                offered.iter().filter(|it| menu_entry(ui, it.describe().label, false)).for_each(|it| intents.act(*it))
            });
            if !ui.is_rect_visible(area) {
                continue;
            }
            let (upper, lower) = area.shrink2(vec2(0.0, 7.0)).split_top_bottom_at_fraction(0.5);
            let count = Line::new().add(&count, font::body(), colors.text).paint(ui, upper, Align::Max);
            Line::new().message(&pattern, font::strong(), colors.text, colors).paint(
                ui,
                upper.with_max_x(count.left() - 12.0),
                Align::Min,
            );
            let verdict = match report.as_ref().and_then(|report| report.by_group.get(&cause.number)) {
                None => Line::new(),
                Some(score) if score.fixed == score.tried => Line::new().add("now pass", font::small(), colors.success),
                Some(score) => Line::new().add(
                    &format!("{} left", grouped(score.tried - score.fixed)),
                    font::small(),
                    colors.failure_text,
                ),
            };
            let verdict = verdict.paint(ui, lower, Align::Max);
            dim(ui, &whereabouts(cause, view.has_source_lines)).paint(
                ui,
                lower.with_max_x(verdict.left() - 8.0),
                Align::Min,
            );
            response.on_hover_text(format!("As in: {}", one_line(&cause.example)));
        }
    });
}

fn whereabouts(cause: &GroupView, has_source_lines: bool) -> String {
    let noun = if has_source_lines { "line" } else { "trap line" };
    let lines = match cause.count {
        1 => format!("{noun} {}", grouped(cause.first_line)),
        _ => format!("{noun}s {} to {}", grouped(cause.first_line), grouped(cause.last_line)),
    };
    let element = short_element(&cause.group.element);
    if element.is_empty() { lines } else { format!("{} · {lines}", one_line(element)) }
}
