//! Buttons that take their label, tooltip and availability from an action.

use eframe::egui::{Response, Ui};

use crate::app::{
    action::{Action, Intents},
    widgets::Button,
};

pub fn labelled(action: Action) -> Button<'static> {
    Button::new(action.describe().label)
}

pub fn show(ui: &mut Ui, action: Action, button: Button, is_enabled: bool, intents: &mut Intents) {
    if with_tooltip(ui.add_enabled(is_enabled, button), action).clicked() {
        intents.act(action);
    }
}

pub fn with_tooltip(response: Response, action: Action) -> Response {
    let description = action.describe();
    let keys = description.shortcut.map(|keys| format!("  ({})", response.ctx.format_shortcut(&keys)));
    response.on_hover_text(format!("{}{}", description.tooltip, keys.unwrap_or_default()))
}
