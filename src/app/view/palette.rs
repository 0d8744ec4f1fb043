//! The node kinds, to click or to drag onto the canvas.

use eframe::egui::{Align, Frame, Key, Margin, Rect, ScrollArea, Sense, Ui, vec2};

use crate::{
    app::{
        action::{Intent, Intents},
        look::{Colors, GUTTER, ROW_HEIGHT, font},
        widgets::{Line, dim, list_row, padded, text_input},
    },
    node::{Category, Info, Registry},
};

/// What is being dragged out of the palette.
pub struct DraggedKind(pub Info);

pub fn show(ui: &mut Ui, search: &mut String, registry: &Registry, intents: &mut Intents) {
    ui.spacing_mut().item_spacing.y = 0.0;
    let margin = Margin { bottom: 4, ..Margin::symmetric(GUTTER - 2, 10) };
    let input = Frame::new()
        .inner_margin(margin)
        .show(ui, |ui| ui.add(text_input(search, "Add a node").desired_width(f32::INFINITY)));
    let input = input.inner.accessible_name("Add a node");
    let wanted = search.trim().to_lowercase();
    let mut found: Vec<Info> = registry.kinds().map(|kind| kind.info).collect();
    let is_named = |info: &Info| info.label.to_lowercase().contains(&wanted) || info.name.contains(&wanted);
    found.retain(|info| is_named(info) || info.about.to_lowercase().contains(&wanted));
    let entered = input.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !wanted.is_empty();
    let mut chosen = found.iter().find(|info| is_named(info)).or(found.first()).copied().filter(|_| entered);
    ScrollArea::vertical().auto_shrink(false).show(ui, |ui| {
        for category in Category::ALL.into_iter().filter(|category| found.iter().any(|info| info.category == *category))
        {
            let (_, heading) = ui.allocate_space(vec2(ui.available_width(), 28.0));
            let heading = Rect::from_min_max(heading.min + vec2(GUTTER.into(), 8.0), heading.max);
            Line::new().add(&format!("{category:?}"), font::caption(), Colors::of(ui).dim).paint(
                ui,
                heading,
                Align::Min,
            );
            for info in found.iter().filter(|info| info.category == category) {
                chosen = chosen.or(entry(ui, info).then_some(*info));
            }
        }
        if found.is_empty() {
            padded(ui, |ui| ui.label(dim(ui, "No kind of node matches.")));
        }
        ui.add_space(8.0);
    });
    if let Some(info) = chosen {
        intents.push(Intent::AddNode(info.name, Default::default()));
        search.clear();
    }
}

fn entry(ui: &mut Ui, info: &Info) -> bool {
    let colors = Colors::of(ui);
    let (response, row) = list_row(ui, ROW_HEIGHT, false, Sense::click_and_drag(), &format!("Add {}", info.label));
    ui.painter().rect_filled(
        Rect::from_center_size(row.left_center() + vec2(5.0, 0.0), vec2(10.0, 10.0)),
        3,
        colors.category(info.category),
    );
    // Under Read and Write the heading already says the verb.
    let label = info.label.strip_prefix(&format!("{:?} ", info.category)).unwrap_or(info.label);
    let label = label[..1].to_uppercase() + &label[1..];
    Line::new().add(&label, font::body(), colors.text).paint(ui, row.with_min_x(row.left() + 18.0), Align::Min);
    response.dnd_set_drag_payload(DraggedKind(*info));
    response.on_hover_text(info.about).clicked()
}
