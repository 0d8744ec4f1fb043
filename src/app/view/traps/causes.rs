use eframe::egui::{Align, Frame, Margin, ScrollArea, Sense, Ui, vec2};

use crate::{
    app::{
        look::{Colors, GUTTER, font},
        widgets::{Line, caption, dim, list_row, one_line},
    },
    error::words::{counted, grouped},
    session::{GroupView, TrapBrowser},
};

pub fn show(ui: &mut Ui, browser: &mut TrapBrowser) {
    let (colors, view) = (Colors::of(ui), &browser.view);
    ui.take_available_space();
    ui.spacing_mut().item_spacing.y = 0.0;
    let largest = if view.groups.len() < view.group_count {
        format!(", of which the largest {}", view.groups.len())
    } else {
        String::new()
    };
    Frame::new()
        .inner_margin(Margin::symmetric(GUTTER, 7))
        .show(ui, |ui| caption(ui, &(counted(view.group_count as u64, "cause") + largest.as_str())));
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for group in &view.groups {
            let (pattern, count) = (one_line(&group.pattern), grouped(group.count as u64));
            let (response, area) = list_row(
                ui,
                53.0,
                view.group == Some(group.number),
                Sense::click(),
                &format!("{pattern}, {count} in {}", group.element),
            );
            let (upper, lower) = area.shrink2(vec2(0.0, 7.0)).split_top_bottom_at_fraction(0.5);
            let count = Line::new().add(&count, font::body(), colors.text).paint(ui, upper, Align::Max);
            masked(&pattern, colors).paint(ui, upper.with_max_x(count.left() - 12.0), Align::Min);
            dim(ui, &whereabouts(group, view.has_source_lines)).paint(ui, lower, Align::Min);
            if response.on_hover_text(pattern).clicked() {
                (browser.query.group, browser.query.record) = (Some(group.number), None);
            }
        }
    });
}

/// The pattern with its masks, such as `‹n›`, set back.
fn masked(pattern: &str, colors: &Colors) -> Line {
    pattern.split_inclusive('›').fold(Line::new(), |line, piece| {
        let (words, mask) = piece.split_at(piece.find('‹').unwrap_or(piece.len()));
        line.add(words, font::strong(), colors.text).add(mask, font::strong(), colors.dim)
    })
}

fn whereabouts(group: &GroupView, has_source_lines: bool) -> String {
    let noun = if has_source_lines { "line" } else { "record" };
    let lines = match group.count {
        1 => format!("{noun} {}", grouped(group.first_line)),
        _ => format!("{noun}s {} to {}", grouped(group.first_line), grouped(group.last_line)),
    };
    let element = crate::trap::stack::frame(&group.element).map_or(group.element.as_str(), |(_, location)| location);
    if element.is_empty() { lines } else { format!("{} · {lines}", one_line(element)) }
}
