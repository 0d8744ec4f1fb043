use eframe::egui::{Align, Color32, Response, Sense, Stroke, StrokeKind, Ui, Widget, vec2};

use super::{Line, hotspot};
use crate::app::look::{CONTROL_HEIGHT, Colors, RADIUS, font};

#[derive(Clone, Copy, PartialEq)]
enum Emphasis {
    Primary,
    Plain,
    /// No background until it is pointed at.
    Quiet,
}

pub struct Button<'a> {
    label: &'a str,
    shows_label: bool,
    before: &'a str,
    after: &'a str,
    emphasis: Emphasis,
    min_width: f32,
}

impl<'a> Button<'a> {
    pub fn new(label: &'a str) -> Self {
        Self { label, shows_label: true, before: "", after: "", emphasis: Emphasis::Plain, min_width: 0.0 }
    }

    /// Only an icon. The label is its tooltip and its accessible name.
    pub fn symbol(icon: &'a str, label: &'a str) -> Self {
        Self { shows_label: false, ..Self::new(label).icon(icon).quiet() }
    }

    pub fn icon(self, before: &'a str) -> Self {
        Self { before, ..self }
    }

    pub fn icon_after(self, after: &'a str) -> Self {
        Self { after, ..self }
    }

    pub fn primary(self) -> Self {
        Self { emphasis: Emphasis::Primary, ..self }
    }

    pub fn quiet(self) -> Self {
        Self { emphasis: Emphasis::Quiet, ..self }
    }

    pub fn min_width(self, min_width: f32) -> Self {
        Self { min_width, ..self }
    }

    fn line(&self, color: Color32) -> Line {
        let font = if self.emphasis == Emphasis::Primary { font::strong() } else { font::body() };
        let label = if self.shows_label { self.label } else { "" };
        Line::new().add(self.before, font::icons(), color).gap(6.0).add(label, font, color).gap(6.0).add(
            self.after,
            font::icons(),
            color,
        )
    }
}

impl Widget for Button<'_> {
    fn ui(self, ui: &mut Ui) -> Response {
        let colors = Colors::of(ui);
        let padding = if self.shows_label { 22.0 } else { 9.0 };
        let width = self.line(colors.text).galley(ui, f32::INFINITY).size().x + padding;
        let response = hotspot(ui, vec2(width.max(self.min_width).ceil(), CONTROL_HEIGHT), Sense::click(), self.label);
        let (fill, color) = match (self.emphasis, response.hovered()) {
            (Emphasis::Primary, true) => (colors.accent.lerp_to_gamma(colors.link, 0.3), colors.on_accent),
            (Emphasis::Primary, false) => (colors.accent, colors.on_accent),
            (_, true) => (colors.button_hover, colors.text),
            (Emphasis::Plain, false) => (colors.button, colors.text),
            (Emphasis::Quiet, false) => (Color32::TRANSPARENT, colors.dim),
        };
        let outline = if response.has_focus() { Stroke::new(1.0, colors.link) } else { Stroke::NONE };
        ui.painter().rect(response.rect, RADIUS, fill, outline, StrokeKind::Inside);
        self.line(color).paint(ui, response.rect, Align::Center);
        if self.shows_label { response } else { response.on_hover_text(self.label) }
    }
}
