//! Small pieces that several views share. None of them knows about flows.

mod button;
mod json_tree;
mod picker;
mod table;
mod text;

pub use button::Button;
use eframe::egui::{
    Align, Color32, Frame, Layout, Margin, Rect, Response, Sense, Stroke, TextEdit, Ui, UiBuilder, Vec2, WidgetInfo,
    accesskit::Role, vec2,
};
pub use json_tree::json_tree;
pub use picker::Picker;
pub use table::{Table, TableState, Touch, width_for};
pub use text::{Line, caption, cell, dim, megabytes, one_line};

use super::look::{CONTROL_HEIGHT, Colors, GUTTER, RADIUS, font};

/// A clickable area that we paint ourselves, with a name for screen readers.
pub fn hotspot(ui: &mut Ui, size: Vec2, sense: Sense, name: &str) -> Response {
    let response = ui.allocate_response(size, sense);
    named(&response, Role::Button, name);
    response
}

pub fn named(response: &Response, role: Role, name: &str) {
    response.widget_info(|| WidgetInfo::labeled(role, response.enabled(), name));
}

/// A row of a list, as wide as its panel. Gives the area inside the gutters to paint in.
pub fn list_row(ui: &mut Ui, height: f32, is_selected: bool, sense: Sense, name: &str) -> (Response, Rect) {
    let colors = Colors::of(ui);
    let response = hotspot(ui, vec2(ui.available_width(), height), sense, name);
    if is_selected || response.hovered() || response.has_focus() {
        ui.painter().rect_filled(response.rect, 0, if is_selected { colors.selected } else { colors.hover });
    }
    let inside = response.rect.shrink2(vec2(GUTTER.into(), 0.0));
    (response, inside)
}

/// A row of tabs along the top of a panel, which leaves room on the right for the panel's own controls.
pub fn tab_bar<T>(ui: &mut Ui, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    let (bar, _) = ui.allocate_exact_size(vec2(ui.available_width(), 35.0), Sense::hover());
    ui.painter().hline(bar.x_range(), bar.bottom() - 0.5, Stroke::new(1.0, Colors::of(ui).border));
    let inside = Rect::from_min_max(bar.min + vec2(GUTTER as f32 - 6.0, 0.0), bar.max - vec2(GUTTER.into(), 0.0));
    add_contents(&mut ui.new_child(UiBuilder::new().max_rect(inside).layout(Layout::left_to_right(Align::Center))))
}

pub fn tab(ui: &mut Ui, label: &str, count: Option<String>, is_selected: bool) -> Response {
    let colors = Colors::of(ui);
    let line = |color| {
        Line::new().add(label, font::body(), color).add(
            &count.as_ref().map_or_else(String::new, |count| format!("  {count}")),
            font::body(),
            color,
        )
    };
    let width = line(colors.text).galley(ui, f32::INFINITY).size().x;
    let response = ui.allocate_response(vec2(width + 14.0, ui.available_height()), Sense::click());
    response.widget_info(|| WidgetInfo::selected(Role::Tab, true, is_selected, label));
    let is_lit = is_selected || response.hovered() || response.has_focus();
    line(if is_lit { colors.text } else { colors.dim }).paint(ui, response.rect.shrink2(vec2(6.0, 0.0)), Align::Center);
    if is_selected {
        ui.painter().hline(response.rect.x_range(), response.rect.bottom() - 1.5, Stroke::new(2.0, colors.link));
    }
    response
}

pub fn text_input<'a>(text: &'a mut String, hint: &str) -> TextEdit<'a> {
    TextEdit::singleline(text)
        .hint_text(hint.to_owned())
        .margin(Margin::symmetric(8, 5))
        .min_size(vec2(0.0, CONTROL_HEIGHT))
        .align(eframe::egui::Align2::LEFT_CENTER)
}

/// Content with a panel's usual margins.
pub fn padded<T>(ui: &mut Ui, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    Frame::new().inner_margin(Margin::symmetric(GUTTER, 10)).show(ui, add_contents).inner
}

/// A rounded box as wide as its panel.
pub fn card<T>(ui: &mut Ui, fill: Color32, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    let frame = Frame::new().fill(fill).corner_radius(RADIUS).inner_margin(Margin::symmetric(11, 8));
    let filling = |ui: &mut Ui| {
        ui.set_width(ui.available_width());
        ui.spacing_mut().item_spacing.y = 4.0;
        add_contents(ui)
    };
    frame.show(ui, filling).inner
}

/// What an empty panel says: what is missing, and what to do about it.
pub fn empty_state(ui: &mut Ui, headline: &str, advice: &str) {
    let colors = Colors::of(ui);
    ui.vertical_centered(|ui| {
        ui.add_space((ui.available_height() / 2.0 - 30.0).clamp(8.0, 400.0));
        ui.label(Line::new().add(headline, font::strong(), colors.text));
        ui.label(Line::new().message(advice, font::body(), colors.dim, colors));
    });
}

/// Lays out controls from the right-hand end of a row.
pub fn from_right<T>(ui: &mut Ui, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    ui.with_layout(Layout::right_to_left(Align::Center), add_contents).inner
}

/// A list that drops from a control. Each entry should be a [`menu_entry`].
pub fn drop_down(anchor: &Response, add_entries: impl FnOnce(&mut Ui)) {
    eframe::egui::Popup::menu(anchor).show(|ui| {
        ui.spacing_mut().button_padding = vec2(8.0, 4.0);
        ui.spacing_mut().item_spacing.y = 1.0;
        eframe::egui::ScrollArea::vertical().max_height(320.0).show(ui, add_entries);
    });
}

pub fn menu_entry(ui: &mut Ui, label: &str, is_chosen: bool) -> bool {
    ui.add(eframe::egui::Button::selectable(is_chosen, one_line(label)).wrap_mode(eframe::egui::TextWrapMode::Extend))
        .clicked()
}

/// A button that drops a list to choose from. Gives the place of the entry that was chosen.
pub fn chooser(
    ui: &mut Ui,
    name: &str,
    button: Button,
    entries: impl IntoIterator<Item = impl AsRef<str>>,
) -> Option<usize> {
    let mut chosen = None;
    drop_down(&ui.add(button.icon_after(super::look::icon::DOWN)).accessible_name(name), |ui| {
        chosen = entries
            .into_iter()
            .enumerate()
            .filter(|(_, entry)| menu_entry(ui, entry.as_ref(), false))
            .map(|(index, _)| index)
            .last();
    });
    chosen
}

/// A scope whose controls keep their ids, and so the keyboard, when something appears before it.
pub fn steady<T>(
    ui: &mut Ui,
    salt: impl std::hash::Hash + std::fmt::Debug,
    add_contents: impl FnOnce(&mut Ui) -> T,
) -> T {
    ui.scope_builder(eframe::egui::UiBuilder::new().scope_id(ui.scope_id().with(salt)), add_contents).inner
}
