//! What was detected of a trap file's layout, to be corrected.

use eframe::egui::{Grid, Ui};

use crate::{
    app::{
        look::font,
        widgets::{Button, caption, padded, text_input},
    },
    node::settings::Mark,
    session::TrapBrowser,
    trap::Corrections,
};

pub fn show(ui: &mut Ui, TrapBrowser { query, view, .. }: &mut TrapBrowser) {
    let (Some(layout), said) = (&view.layout, &mut query.corrections) else { return };
    padded(ui, |ui| {
        caption(ui, if *said == Corrections::default() { "Layout, as detected" } else { "Layout, as corrected" });
        for (name, detected, correction) in [
            ("Has an element trace", layout.element_trace, &mut said.element_trace),
            ("Has a message", layout.message, &mut said.message),
            ("Has a stack trace", layout.stack_trace, &mut said.stack_trace),
            ("Starts with a header", layout.header.is_some(), &mut said.header),
        ] {
            let mut is_on = correction.unwrap_or(detected);
            if ui.checkbox(&mut is_on, name).changed() {
                *correction = Some(is_on);
            }
        }
        let spelled = |byte: u8| char::from(byte).to_string();
        let mark = |text: &str| Mark::parse(text).ok().map(Mark::byte);
        Grid::new("marks").spacing([14.0, 6.0]).show(ui, |ui| {
            said.delimiter =
                input(ui, "Between cells", &spelled(layout.delimiter)).and_then(|text| mark(&text)).or(said.delimiter);
            let lines = input(ui, "Between frames", &layout.line_delimiter).filter(|text| !text.is_empty());
            said.line_delimiter = lines.or(said.line_delimiter.take());
            said.quote = input(ui, "Quote", &layout.quote.map(spelled).unwrap_or_default())
                .map(|text| mark(&text))
                .or(said.quote);
        });
        if ui.add_enabled(*said != Corrections::default(), Button::new("Detect again")).clicked() {
            *said = Corrections::default();
        }
    });
}

/// What the user has just typed. Tabs and line breaks are written `\t` and `\n`.
fn input(ui: &mut Ui, name: &str, current: &str) -> Option<String> {
    let id = ui.scope_id().with(name);
    let mut text =
        ui.data(|data| data.get_temp(id)).unwrap_or_else(|| current.replace('\t', "\\t").replace('\n', "\\n"));
    ui.label(name);
    let response = ui.add(text_input(&mut text, "none").font(font::mono()).desired_width(70.0)).accessible_name(name);
    ui.end_row();
    let typed = response.changed().then(|| text.replace("\\t", "\t").replace("\\n", "\n"));
    ui.data_mut(|data| data.remove::<String>(id));
    if response.has_focus() {
        ui.data_mut(|data| data.insert_temp(id, text));
    }
    typed
}
