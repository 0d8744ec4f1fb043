//! What belongs to the flow rather than to a node.

use eframe::egui::Ui;
use indexmap::IndexMap;
use serde_json::json;

use super::{control::Form, explain, show_problems, time_formats, trap_settings};
use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, font},
        model::Workspace,
        widgets::{Button, Line, caption},
    },
    node::settings::Control,
};

pub fn show(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    let (editor, document) = (&workspace.editor, workspace.editor.document());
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
    if let Some(trap) = trap_settings::show(ui, document.trap.as_ref(), None, editor, intents) {
        intents.keep_editing("trap".into(), move |document| document.trap = trap);
    }
    show_problems(ui, about(Some("trap")));
    if let Some((key, value)) = trap_settings::diagnostics(ui, &document.properties, "What traps record") {
        intents.keep_editing(key.clone(), move |document| drop(document.properties.insert(key, value)));
    }

    caption(ui, "Warnings");
    let description = Action::AggregateWarnings.describe();
    if ui
        .checkbox(&mut workspace.runner.aggregates_warnings.clone(), description.label)
        .on_hover_text(description.tooltip)
        .changed()
    {
        intents.act(Action::AggregateWarnings);
    }
    if let Some(parameters) = texts(ui, "Parameters", &document.parameters) {
        intents.keep_editing("parameters".into(), move |document| document.parameters = parameters);
    }
    explain(ui, "A path can use one as `${name}`. On the command line, `-p` overrides it.");
    let given = || editor.overrides.parameters.iter().chain(&editor.overrides.properties);
    given().for_each(|(name, value)| explain(ui, &format!("In this window, `{name}` is `{value}`.")));
    if given().next().is_some() && ui.add(Button::new("Use the flow's own values")).clicked() {
        intents.push(Intent::ForgetOverrides);
    }
    time_formats::show(ui, &document.properties, intents);
    show_problems(ui, about(Some("properties")));
}

fn texts(ui: &mut Ui, name: &str, pairs: &IndexMap<String, String>) -> Option<IndexMap<String, String>> {
    caption(ui, name);
    let (control, mut value) = (Control::Pairs(Box::new(Control::NewField), Box::new(Control::Text)), json!(pairs));
    let mut form = Form::new(&[], false);
    ui.push_id(name, |ui| form.edit(ui, &control, &mut value, name))
        .inner
        .then(|| serde_json::from_value(value).ok())?
}
