//! Expressions that are worked out at every pause.

use eframe::egui::{Align, Key, Label, Layout, Ui};

use crate::{
    app::{
        action::{Intent, Intents},
        look::{Colors, font, icon},
        widgets::{Button, Line, caption, from_right, one_line, text_input},
    },
    debug::{Command, Watch, Which},
};

pub fn show(ui: &mut Ui, watches: &[Watch], typed: &mut String, intents: &mut Intents) {
    let colors = Colors::of(ui);
    caption(ui, "Watch");
    for (number, Watch { expression, value }) in (1..).zip(watches) {
        let name = Line::new().add(&format!("{} = ", one_line(expression)), font::mono(), colors.dim);
        let line = match value {
            Ok(value) => name.value(value.to_text().as_deref(), None, colors),
            Err(why) => name.add(&one_line(why), font::small(), colors.dim),
        };
        ui.horizontal(|ui| {
            from_right(ui, |ui| {
                if ui.add(Button::symbol(icon::CLOSE, &format!("Stop watching {expression}"))).clicked() {
                    intents.push(Intent::Command(Command::Unwatch(Which::Id(number))));
                }
                ui.with_layout(Layout::left_to_right(Align::Center), |ui| ui.add(Label::new(line).truncate()));
            })
        });
    }
    let input = text_input(typed, "Add an expression").font(font::mono()).desired_width(f32::INFINITY);
    let input = ui.add(input).accessible_name("Add a watch");
    if input.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) && !typed.trim().is_empty() {
        intents.push(Intent::Command(Command::Watch(std::mem::take(typed))));
    }
}
