//! What the window shows when nothing is open.

use eframe::egui::{Align, Rect, Sense, Stroke, StrokeKind, Ui, UiBuilder, pos2, vec2};

use crate::app::{
    action::{Action, Intent, Intents},
    examples::EXAMPLES,
    look::{Colors, font, icon},
    widgets::{Line, caption, dim, hotspot},
};

const WIDTH: f32 = 560.0;

pub fn show(ui: &mut Ui, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let area = ui.max_rect();
    let top = area.top() + ((area.height() - 480.0) * 0.4).max(20.0);
    let column = Rect::from_min_max(
        pos2(area.center().x - WIDTH / 2.0, top),
        pos2(area.center().x + WIDTH / 2.0, area.bottom()),
    );
    let ui = &mut ui.new_child(UiBuilder::new().max_rect(column));
    ui.spacing_mut().item_spacing.y = 8.0;
    ui.label(Line::new().add("Trapline", font::display(), colors.text));
    ui.label(dim(ui, "Build a flow, run it, step through it both ways, and read the records that failed."));
    ui.add_space(14.0);
    caption(ui, "Start");
    for (action, symbol, about) in [
        (Action::Open, icon::FOLDER, "A flow, a trap or a data file. You can also drop one on this window"),
        (Action::NewFlow, icon::ADD, "Add nodes to an empty canvas, and wire them up"),
        (Action::OpenTrap, icon::BUG, "Failed records from Trapline or Cascading, with their stack traces"),
    ] {
        if choice(ui, symbol, action.describe().label, about) {
            intents.act(action);
        }
    }
    ui.add_space(6.0);
    caption(ui, "Examples");
    for example in EXAMPLES {
        if choice(ui, icon::FLOW, example.title, example.about) {
            intents.push(Intent::OpenExample(example));
        }
    }
}

fn choice(ui: &mut Ui, symbol: &str, title: &str, about: &str) -> bool {
    let colors = Colors::of(ui);
    let response = hotspot(ui, vec2(ui.available_width(), 58.0), Sense::click(), title);
    let outline = if response.hovered() || response.has_focus() { colors.accent } else { colors.border };
    ui.painter().rect(response.rect, 8, colors.card, Stroke::new(1.0, outline), StrokeKind::Inside);
    let (left, right) = response.rect.shrink2(vec2(4.0, 10.0)).split_left_right_at_x(response.rect.left() + 52.0);
    Line::new().add(symbol, eframe::egui::FontId { size: 19.0, ..font::icons() }, colors.link).paint(
        ui,
        left,
        Align::Center,
    );
    let (upper, lower) = right.split_top_bottom_at_fraction(0.5);
    Line::new().add(title, font::strong(), colors.text).paint(ui, upper, Align::Min);
    dim(ui, about).paint(ui, lower, Align::Min);
    response.clicked()
}
