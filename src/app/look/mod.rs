//! Colours, fonts, icons and sizes, by name.

mod colors;
pub mod font;
pub mod icon;

pub use colors::Colors;
use eframe::egui::{Context, CornerRadius, Margin, Shadow, Stroke, Style, TextStyle, Theme, vec2};

pub const RADIUS: u8 = 6;
pub const CONTROL_HEIGHT: f32 = 27.0;
pub const ROW_HEIGHT: f32 = 25.0;
/// The space between a panel's edge and its content.
pub const GUTTER: i8 = 14;

pub fn install(ctx: &Context) {
    ctx.set_fonts(font::definitions());
    ctx.style_mut_of(Theme::Dark, |style| apply(style, &Colors::DARK));
    ctx.style_mut_of(Theme::Light, |style| apply(style, &Colors::LIGHT));
}

fn apply(style: &mut Style, colors: &Colors) {
    style.text_styles = [
        (TextStyle::Small, font::small()),
        (TextStyle::Body, font::body()),
        (TextStyle::Button, font::body()),
        (TextStyle::Heading, font::title()),
        (TextStyle::Monospace, font::mono()),
    ]
    .into();
    style.interaction.selectable_labels = false;
    let spacing = &mut style.spacing;
    spacing.item_spacing = vec2(8.0, 6.0);
    spacing.button_padding = vec2(10.0, 5.0);
    spacing.interact_size = vec2(24.0, 20.0);
    spacing.menu_margin = Margin::same(6);
    spacing.combo_height = 320.0;
    spacing.scroll.foreground_color = false;

    let visuals = &mut style.visuals;
    let border = Stroke::new(1.0, colors.border);
    (visuals.panel_fill, visuals.window_fill, visuals.window_stroke) = (colors.panel, colors.card, border);
    (visuals.extreme_bg_color, visuals.faint_bg_color) = (colors.well, colors.hover);
    (visuals.hyperlink_color, visuals.warn_fg_color, visuals.error_fg_color) =
        (colors.link, colors.cursor, colors.failure_text);
    visuals.weak_text_color = Some(colors.dim.lerp_to_gamma(colors.well, 0.25));
    visuals.selection.bg_fill = colors.selected;
    visuals.selection.stroke = Stroke::new(1.0, colors.link);
    (visuals.menu_corner_radius, visuals.window_corner_radius) = (CornerRadius::same(8), CornerRadius::same(10));
    visuals.popup_shadow = Shadow { offset: [0, 6], blur: 18, spread: 0, color: colors.shadow };
    visuals.window_shadow = visuals.popup_shadow;
    // A blinking cursor would keep an idle window drawing.
    visuals.text_cursor.blink = false;
    visuals.table.striped = false;
    visuals.table.hovered_row_fill = Some(colors.hover);
    visuals.table.selected_row_fill = Some(colors.selected);
    visuals.table.resize_stroke = Some(Stroke::NONE);
    let widgets = &mut visuals.widgets;
    for (state, fill, outline) in [
        (&mut widgets.noninteractive, colors.panel, border),
        (&mut widgets.inactive, colors.button, border),
        (&mut widgets.hovered, colors.button_hover, Stroke::new(1.0, colors.wire)),
        (&mut widgets.active, colors.button_hover, Stroke::new(1.0, colors.accent)),
        (&mut widgets.open, colors.button_hover, border),
    ] {
        (state.bg_fill, state.weak_bg_fill, state.bg_stroke, state.expansion) = (fill, fill, outline, 0.0);
        (state.fg_stroke, state.corner_radius) = (Stroke::new(1.5, colors.text), CornerRadius::same(RADIUS - 1));
    }
    // This is the box of a checkbox, which has to show on cards as well as on panels.
    widgets.inactive.bg_fill = colors.button_hover;
}
