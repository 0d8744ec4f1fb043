//! The closed set of types that settings are made of. Each has one control in the window and one check.

mod control;
mod types;

pub use control::Control;
use schemars::{JsonSchema, generate::SchemaSettings};
use serde_json::{Map, Value};
pub use types::*;

use crate::error::{Code, Error, words::suggestion};

/// One setting of a node kind.
#[derive(Clone, Debug)]
pub struct Setting {
    pub key: String,
    pub help: String,
    pub control: Control,
    pub required: bool,
    /// What applies when it is left out, where that is a value.
    pub default: Option<Value>,
}

/// The settings that a struct's fields stand for.
pub fn describe<T: JsonSchema>() -> Vec<Setting> {
    let generator = SchemaSettings::default().with(|settings| settings.inline_subschemas = true).into_generator();
    let schema = generator.into_root_schema_for::<T>().to_value();
    let setting = |(key, property): (&String, &Value)| Setting {
        key: key.clone(),
        help: property["description"].as_str().unwrap_or_default().replace('\n', " "),
        control: Control::of(property),
        required: schema["required"].as_array().is_some_and(|required| required.iter().any(|name| name == key)),
        default: property.get("default").filter(|default| !default.is_null()).cloned(),
    };
    schema["properties"].as_object().into_iter().flatten().map(setting).collect()
}

/// Everything that is wrong with some settings whatever the node's input is, each with its key.
pub fn check(known: &[Setting], given: &Map<String, Value>) -> Vec<(String, Error)> {
    let mut problems = Vec::new();
    let mut meant = String::new();
    for (key, value) in given.iter().filter(|(_, value)| !value.is_null()) {
        let checked = match known.iter().find(|setting| setting.key == *key) {
            Some(setting) => setting.control.check(value),
            None => {
                let keys = known.iter().map(|setting| setting.key.as_str());
                let hint = suggestion(key, keys.chain(["from", "trap"]));
                meant += &hint;
                Err(Error::frontend(Code::Setting, format!("there is no such setting{hint}")))
            }
        };
        problems.extend(checked.err().map(|error| (key.clone(), error)));
    }
    for Setting { key, required, .. } in known {
        // A misspelt key is one mistake, not two.
        if *required && given.get(key).is_none_or(Value::is_null) && !meant.contains(&format!("`{key}`")) {
            problems.push((key.clone(), Error::frontend(Code::Setting, "a value is needed")));
        }
    }
    problems
}
