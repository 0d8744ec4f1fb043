//! The form for a trap, on the flow or on one node.

use eframe::egui::Ui;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{control::Form, explain};
use crate::{
    app::{
        action::{Intent, Intents},
        dialogs::Purpose,
        model::Editor,
        widgets::caption,
    },
    flow::NodeEntry,
    node::settings::Control,
    trap::TrapProps,
};

/// Gives the trap's new settings, or none for no trap, if the user changed them.
pub fn show(
    ui: &mut Ui,
    trap: Option<&Value>,
    owner: Option<&NodeEntry>,
    editor: &Editor,
    intents: &mut Intents,
) -> Option<Option<Value>> {
    let mut has_trap = trap.is_some();
    let label = if owner.is_some() { "Trap this node and its branch apart" } else { "Trap failed records and go on" };
    if ui.checkbox(&mut has_trap, label).changed() {
        let file_name = editor.document().file_name();
        let stem = owner.map_or(file_name.split('.').next().unwrap_or_default(), |node| &node.id);
        return Some(has_trap.then(|| json!({"path": format!("out/{stem}.trap")})));
    }
    let Some(mut trap) = trap.map(|trap| trap.as_object().cloned().unwrap_or_default()) else {
        explain(
            ui,
            if owner.is_some() {
                "Its failures go to the nearest trap upstream, or to the flow's."
            } else {
                "The first record that fails ends the run."
            },
        );
        return None;
    };
    let mut changed = false;
    let field_list = Control::List(Box::new(Control::Field));
    for (key, name, control, help) in [
        ("path", "Trap file", &Control::OutPath, "It appears only when a record fails."),
        (
            "limit",
            "Limit",
            &Control::Number,
            "The run fails past this many trapped records, or a share such as `10%`. By default, half of them and at least 100.",
        ),
        (
            "fields",
            "Fields to keep",
            &field_list,
            "With any listed, no other value reaches the trap, its messages or the log.",
        ),
    ] {
        caption(ui, name);
        let mut value = trap.get(key).cloned().unwrap_or_default();
        let covered = owner.or(editor.document().nodes.first());
        let mut form = Form::new(covered.map_or(&[], |node| editor.known_fields(&node.id)), key != "path");
        if ui.push_id(key, |ui| form.edit(ui, control, &mut value, name)).inner {
            changed = true;
            if key != "path" && (value == "" || value == json!([])) {
                trap.shift_remove(key)
            } else {
                trap.insert(key.into(), value)
            };
        }
        intents.0.extend(form.wants_file.then(|| Intent::Pick(Purpose::Trap(owner.map(|node| node.id.clone())))));
        explain(ui, help);
    }
    if owner.is_some() || trap.contains_key("properties") {
        let mut own: IndexMap<String, String> =
            trap.get("properties").and_then(|own| serde_json::from_value(own.clone()).ok()).unwrap_or_default();
        let mut effective = editor.document().properties.clone();
        effective.extend(own.clone());
        if let Some((key, value)) = diagnostics(ui, &effective, "What this trap records") {
            own.insert(key, value);
            trap.insert("properties".into(), json!(own));
            changed = true;
        }
    }
    changed.then_some(Some(Value::Object(trap)))
}

/// The `cascading.trap.*` properties. Gives the one that the user changed.
pub fn diagnostics(ui: &mut Ui, properties: &IndexMap<String, String>, title: &str) -> Option<(String, String)> {
    caption(ui, title);
    let mut changed = None;
    for ((key, default), (_, name)) in TrapProps::default().properties().into_iter().zip(TrapProps::KEYS) {
        let text = properties.get(&key).unwrap_or(&default);
        let (control, mut value) = match default.parse::<bool>() {
            Ok(_) => (Control::Flag, json!(text.eq_ignore_ascii_case("true"))),
            Err(_) => (Control::Text, json!(text)),
        };
        let edit = |ui: &mut Ui| {
            if control == Control::Text {
                ui.set_min_height(crate::app::look::CONTROL_HEIGHT);
                ui.label(name);
            }
            Form::new(&[], false).edit(ui, &control, &mut value, name)
        };
        if ui.push_id((title, &key), |ui| ui.horizontal(edit).inner).inner {
            changed = Some((key, value.as_str().map_or_else(|| value.to_string(), str::to_owned)));
        }
    }
    changed
}
