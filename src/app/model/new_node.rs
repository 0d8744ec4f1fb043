//! The settings that a node from the palette starts with.

use serde_json::{Map, Value, json};

use crate::{
    node::{Kind, settings::Control},
    tuple::{Schema, Type},
};

/// Fills in what can be guessed, from the fields that will come in and from the kind's example.
pub fn starting_settings(kind: &Kind, fields: Option<&Schema>) -> Map<String, Value> {
    let example: Value = serde_json::from_str(kind.info.example).unwrap_or_default();
    let guess = |key: &str, control: &Control| match control {
        Control::Field => {
            let texts = || fields.into_iter().flat_map(|fields| fields.iter()).filter(|field| field.ty == Type::Text);
            texts().find(|field| example[key] == field.name).or(texts().next()).map(|field| json!(field.name))
        }
        Control::NewField => example.get(key).cloned(),
        Control::OutPath => {
            example[key].as_str()?.rsplit_once('.').map(|(_, extension)| json!(format!("out/result.{extension}")))
        }
        _ => None,
    };
    let required = kind.settings().iter().filter(|setting| setting.required);
    required.filter_map(|setting| Some((setting.key.clone(), guess(&setting.key, &setting.control)?))).collect()
}
