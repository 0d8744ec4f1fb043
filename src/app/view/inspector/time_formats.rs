//! The `TsProcessor.*` properties, as a format and a regex for each data type.

use eframe::egui::Ui;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::{
    control::{Form, row},
    explain,
    lists::edit_entries,
};
use crate::{
    app::{
        action::Intents,
        look::font,
        widgets::{Button, caption, text_input},
    },
    node::settings::Control,
    time::properties::{PREFIX, parse_key},
    trap::TrapProps,
};

/// A data type, or nothing for the default, with its format and regex.
type Rule = (String, [Value; 2]);

const PARTS: [(&str, Control); 2] = [("format", Control::TimeFormat), ("regex", Control::Regex)];

fn to_properties(rules: &[Rule]) -> IndexMap<String, String> {
    let key = |ty: &str, what: &str| {
        if ty.is_empty() { format!("{PREFIX}default.time.{what}") } else { format!("{PREFIX}time.{what}.{ty}") }
    };
    let parts = rules
        .iter()
        .flat_map(|(ty, values)| PARTS.into_iter().zip(values).map(move |((what, _), value)| (key(ty, what), value)));
    parts.filter_map(|(key, value)| Some((key, value.as_str().filter(|text| !text.is_empty())?.to_owned()))).collect()
}

pub fn show(ui: &mut Ui, properties: &IndexMap<String, String>, intents: &mut Intents) {
    caption(ui, "Time formats by data type");
    let mut stored: IndexMap<String, [Value; 2]> = IndexMap::new();
    for ((what, ty), text) in properties.iter().filter_map(|(key, text)| Some((parse_key(key).ok()?, text))) {
        stored.entry(ty.unwrap_or_default().to_owned()).or_default()[usize::from(what == "regex")] = json!(text);
    }
    // A rule with nothing filled in has no property yet, so it lives here meanwhile.
    let (id, stored) = (ui.scope_id().with("time rules"), stored.into_iter().collect::<Vec<Rule>>());
    let draft =
        ui.data(|data| data.get_temp::<Vec<Rule>>(id)).filter(|draft| to_properties(draft) == to_properties(&stored));
    let mut rules = draft.unwrap_or(stored);
    let changed = edit_entries(
        ui,
        &mut rules,
        "Time rule",
        |_| Rule::default(),
        |ui, (ty, values), name, buttons| {
            let mut changed = row(ui, |ui| {
                buttons(ui);
                let input = text_input(ty, "any data type").font(font::mono()).desired_width(f32::INFINITY);
                ui.add(input).accessible_name(format!("{name} data type")).changed()
            });
            for ((what, control), value) in PARTS.into_iter().zip(values) {
                changed |= ui
                    .push_id(what, |ui| Form::new(&[], false).edit(ui, &control, value, &format!("{name} {what}")))
                    .inner;
            }
            ui.add_space(4.0);
            changed
        },
    );
    if changed {
        let wanted = to_properties(&rules);
        intents.keep_editing("time rules".into(), move |document| {
            document.properties.retain(|key, _| parse_key(key).is_err());
            document.properties.extend(wanted);
        });
    }
    ui.data_mut(|data| data.insert_temp(id, rules));
    explain(ui, "A timestamp node with no `format` or `regex` of its own takes them from here, by its `data_type`.");
    for key in
        properties.keys().filter(|key| parse_key(key).is_err() && TrapProps::KEYS.iter().all(|(known, _)| known != key))
    {
        if ui.add(Button::new(&format!("Remove {key}"))).clicked() {
            let key = key.clone();
            intents.edit(move |document| drop(document.properties.shift_remove(&key)));
        }
    }
}
