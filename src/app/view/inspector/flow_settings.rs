//! What belongs to the flow rather than to a node.

use eframe::egui::Ui;
use indexmap::IndexMap;
use serde_json::json;

use super::{control::Form, explain, show_problems, trap_settings};
use crate::{
    app::{
        action::Intents,
        look::{Colors, font},
        model::Editor,
        widgets::{Button, Line, caption},
    },
    node::settings::Control,
    trap::TrapProps,
};

pub fn show(ui: &mut Ui, editor: &Editor, intents: &mut Intents) {
    let document = editor.document();
    let about = |key: Option<&'static str>| {
        editor.problems().iter().filter(move |it| it.node.is_none() && it.setting.as_deref() == key)
    };
    ui.label(Line::new().add("Flow settings", font::title(), Colors::of(ui).text));
    show_problems(ui, about(None));
    for key in document.unknown.keys() {
        show_problems(
            ui,
            editor.problems().iter().filter(|problem| problem.node.is_none() && problem.setting.as_ref() == Some(key)),
        );
        if ui.add(Button::new(&format!("Remove {key}"))).clicked() {
            let key = key.clone();
            intents.edit(move |document| drop(document.unknown.shift_remove(&key)));
        }
    }
    ui.add_space(2.0);
    if let Some(trap) = trap_settings::show(ui, document.trap.as_ref(), None, editor) {
        intents.keep_editing("trap".into(), move |document| document.trap = trap);
    }
    show_problems(ui, about(Some("trap")));
    if let Some((key, value)) = trap_settings::diagnostics(ui, &document.properties, "What traps record") {
        intents.keep_editing(key.clone(), move |document| drop(document.properties.insert(key, value)));
    }

    if let Some(parameters) = texts(ui, "Parameters", &document.parameters) {
        intents.keep_editing("parameters".into(), move |document| document.parameters = parameters);
    }
    explain(ui, "A path can use one as `${name}`. On the command line, `-p` overrides it.");
    for (name, value) in &editor.overrides.parameters {
        explain(ui, &format!("In this window, `{name}` is `{value}`."));
    }

    let is_for_traps = |key: &String| TrapProps::KEYS.iter().any(|(known, _)| known == key);
    let others = document
        .properties
        .iter()
        .filter(|(key, _)| !is_for_traps(key))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect();
    if let Some(others) = texts(ui, "Time formats by data type", &others) {
        intents.keep_editing("properties".into(), move |document| {
            document.properties.retain(|key, _| is_for_traps(key));
            document.properties.extend(others);
        });
    }
    explain(
        ui,
        "For timestamp nodes: `TsProcessor.time.format.TYPE`, `TsProcessor.time.regex.TYPE`, `TsProcessor.default.time.format` and `TsProcessor.default.time.regex`.",
    );
    show_problems(ui, about(Some("properties")));
}

fn texts(ui: &mut Ui, name: &str, pairs: &IndexMap<String, String>) -> Option<IndexMap<String, String>> {
    caption(ui, name);
    let (control, mut value) = (Control::Pairs(Box::new(Control::NewField), Box::new(Control::Text)), json!(pairs));
    let mut form = Form { fields: &[], is_optional: false, wants_file: false };
    ui.push_id(name, |ui| form.edit(ui, &control, &mut value, name))
        .inner
        .then(|| serde_json::from_value(value).ok())?
}
