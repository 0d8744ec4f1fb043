//! The `TsProcessor.*` properties, which give formats and regexes by data type.

use indexmap::IndexMap;

use crate::error::{Code, Error, Result, words::suggestion};

pub const PREFIX: &str = "TsProcessor.";

/// The `format` or `regex` for a data type, or else the default one.
pub fn look_up<'a>(properties: &'a IndexMap<String, String>, what: &str, data_type: Option<&str>) -> Option<&'a str> {
    let typed = data_type.and_then(|data_type| properties.get(&format!("{PREFIX}time.{what}.{data_type}")));
    typed.or_else(|| properties.get(&format!("{PREFIX}default.time.{what}"))).map(String::as_str)
}

/// The data types that have a format or regex of their own.
pub fn data_types(properties: &IndexMap<String, String>) -> impl Iterator<Item = &str> {
    properties.keys().filter_map(|key| parse_key(key).ok()?.1)
}

/// Whether a key names a `format` or a `regex`, and for which data type.
pub fn parse_key(key: &str) -> Result<(&'static str, Option<&str>)> {
    for what in ["format", "regex"] {
        if key == format!("{PREFIX}default.time.{what}") {
            return Ok((what, None));
        }
        if let Some(data_type) = key.strip_prefix(&format!("{PREFIX}time.{what}.")) {
            return Ok((what, Some(data_type)));
        }
    }
    let known = ["default.time.format", "default.time.regex", "time.format.TYPE", "time.regex.TYPE"]
        .map(|key| format!("{PREFIX}{key}"));
    let hint = suggestion(key, known.iter().map(String::as_str));
    Err(Error::frontend(Code::Parameter, format!("there is no property `{key}`{hint}")))
}
