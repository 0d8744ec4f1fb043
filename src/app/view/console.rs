//! Typed debugger commands, with history and completion.

use eframe::egui::{
    Align, Frame, Key, Label, Modifiers, Panel, ScrollArea, TextEdit, Ui,
    text::{CCursor, CCursorRange},
};

use crate::app::{
    action::{Intent, Intents},
    look::{Colors, font},
    model::{Console, Voice, Workspace},
    widgets::{Button, Line, empty_state, one_line, padded, text_input},
};

const OFFERED: usize = 8;

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let Workspace { console, editor, selected, .. } = workspace;
    let fields = selected.as_ref().and_then(|id| {
        let checked = editor.checked.as_ref()?;
        checked.outputs.get(id)?.first().or(checked.inputs.get(id)?.first())
    });
    let offers = console.completions(editor.document().nodes.iter().map(|node| node.id.as_str()), fields);
    Panel::bottom("console input").frame(Frame::NONE).resizable(false).exact_size(48.0).show(ui, |ui| {
        padded(ui, |ui| ui.horizontal(|ui| input(ui, console, &offers, intents)));
    });
    if console.lines.is_empty() {
        return empty_state(ui, "Type a debugger command", "Try help, step or bp list. Tab completes, and Up recalls.");
    }
    let colors = Colors::of(ui);
    ScrollArea::vertical().stick_to_bottom(true).auto_shrink(false).show(ui, |ui| {
        padded(ui, |ui| {
            ui.spacing_mut().item_spacing.y = 2.0;
            for (voice, text) in &console.lines {
                let color = match voice {
                    Voice::Typed => colors.link,
                    Voice::Answer => colors.text,
                    Voice::Refusal => colors.failure_text,
                };
                ui.add(Label::new(Line::new().add(&one_line(text), font::mono(), color)).halign(Align::Min).truncate());
            }
        });
    });
}

fn input(ui: &mut Ui, console: &mut Console, offers: &[String], intents: &mut Intents) {
    let id = ui.scope_id().with("command");
    let before = console.input.clone();
    if ui.memory(|memory| memory.has_focus(id)) {
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        for (key, older) in [(Key::ArrowUp, true), (Key::ArrowDown, false)] {
            pressed(key).then(|| console.recall(older));
        }
        offers.first().filter(|_| pressed(Key::Tab)).into_iter().for_each(|word| console.complete(word));
        // With nothing to complete, Tab must not become part of the command.
        pressed(Key::Tab);
    }
    let mut is_replaced = console.input != before;
    let field = text_input(&mut console.input, "Command").id(id).font(font::mono()).lock_focus(true).return_key(None);
    let response = ui.add(field.desired_width(ui.available_width() * 0.5)).accessible_name("Command");
    if response.has_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        intents.0.extend(console.enter().map(Intent::Command));
    }
    for word in offers.iter().take(OFFERED) {
        if ui.add(Button::new(word).quiet()).clicked() {
            console.complete(word);
            response.request_focus();
            is_replaced = true;
        }
    }
    if let Some(mut state) = TextEdit::load_state(ui.ctx(), id).filter(|_| is_replaced) {
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::new(console.input.chars().count()))));
        state.store(ui.ctx(), id);
    }
}
