//! What the window shows when nothing is open.

use eframe::egui::{Align, Margin, Rect, ScrollArea, Sense, Stroke, StrokeKind, TextEdit, Ui, UiBuilder, pos2, vec2};

use crate::app::{
    App,
    action::{Action, Intent},
    dialogs::Purpose,
    examples::EXAMPLES,
    look::{Colors, font, icon},
    widgets::{Button, Line, caption, dim, hotspot, list_row, one_line},
};

const WIDTH: f32 = 1000.0;

pub fn show(ui: &mut Ui, app: &mut App) {
    let (colors, area) = (Colors::of(ui), ui.max_rect());
    let (top, width) = (area.top() + ((area.height() - 600.0) * 0.4).max(20.0), WIDTH.min(area.width() - 40.0));
    let column = Rect::from_min_max(
        pos2(area.center().x - width / 2.0, top),
        pos2(area.center().x + width / 2.0, area.bottom()),
    );
    ScrollArea::vertical().auto_shrink(false).show(&mut ui.new_child(UiBuilder::new().max_rect(column)), |ui| {
        ui.spacing_mut().item_spacing = vec2(20.0, 8.0);
        ui.label(Line::new().add("Trapline", font::display(), colors.text));
        ui.label(dim(ui, "Build a flow, run it, step through it both ways, and read the records that failed."));
        ui.add_space(14.0);
        ui.columns_const(|[left, right]| {
            beginnings(left, app);
            caption(right, "Examples");
            let chosen = EXAMPLES.iter().filter(|example| choice(right, icon::FLOW, example.title, example.about));
            app.intents.0.extend(chosen.map(Intent::OpenExample));
        });
        if app.pasted.is_some() { paste_box(ui, app) } else { recent(ui, app) }
    });
}

fn beginnings(ui: &mut Ui, app: &mut App) {
    caption(ui, "Start");
    for (action, symbol, about) in [
        (Action::Open, icon::FOLDER, "A data file, a flow or a trap. You can also drop one on this window"),
        (Action::Paste, icon::PASTE, "Log lines, JSON, or cells from a spreadsheet"),
        (Action::NewFlow, icon::ADD, "Add nodes to an empty canvas, and wire them up"),
        (Action::OpenTrap, icon::BUG, "Failed records from Trapline or Cascading, with their stack traces"),
    ] {
        match choice(ui, symbol, if action == Action::Paste { "Paste text" } else { action.describe().label }, about) {
            true if action == Action::Paste => app.pasted = app.pasted.is_none().then(String::new),
            true => app.intents.act(action),
            false => {}
        }
    }
}

fn paste_box(ui: &mut Ui, app: &mut App) {
    let Some(text) = &mut app.pasted else { return };
    caption(ui, "Paste here");
    let is_new = text.is_empty();
    let input = TextEdit::multiline(text).font(font::mono()).desired_rows(6).margin(Margin::symmetric(8, 6));
    let input = ScrollArea::vertical()
        .id_salt("pasted")
        .max_height(130.0)
        .show(ui, |ui| ui.add(input.desired_width(f32::INFINITY)));
    let input = input.inner.accessible_name("Text to read");
    if is_new && ui.memory(|memory| memory.focused().is_none()) {
        input.request_focus();
    }
    if ui.add_enabled(!text.trim().is_empty(), Button::new("Read this text").primary()).clicked() {
        app.intents.0.extend(app.pasted.take().map(Intent::Paste));
    }
}

fn recent(ui: &mut Ui, app: &mut App) {
    let colors = Colors::of(ui);
    for (index, path) in app.preferences.recent.iter().enumerate() {
        if index == 0 {
            caption(ui, "Recent");
            ui.spacing_mut().item_spacing.y = 0.0;
        }
        let [name, folder] = [path.file_name(), path.parent().map(|it| it.as_os_str())]
            .map(|it| one_line(&it.unwrap_or_default().to_string_lossy()));
        let (response, row) = list_row(ui, 28.0, false, Sense::click(), &format!("Reopen {name}"));
        let line =
            Line::new().add(icon::RECENT, font::icons(), colors.dim).gap(10.0).add(&name, font::body(), colors.link);
        line.gap(12.0).add(&folder, font::small(), colors.dim).paint(ui, row, Align::Min);
        app.intents.0.extend(response.clicked().then(|| Intent::Picked(Purpose::Open, path.clone())));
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
