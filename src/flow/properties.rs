use indexmap::IndexMap;

use crate::{
    error::{Error, Result},
    expr::pattern::compile_regex,
    time::{self, TimeFormat},
    trap::TrapProps,
};

/// Checks every property, and gives the trap settings among them. Those that are wrong go to `refuse`.
pub fn trap_props(properties: &IndexMap<String, String>, mut refuse: impl FnMut(Error)) -> TrapProps {
    let mut props = TrapProps::default();
    for (key, value) in properties {
        let is_time = key.to_lowercase().starts_with(&time::properties::PREFIX.to_lowercase());
        if let Err(error) = if is_time { check_time_property(key, value) } else { props.set(key, value) } {
            refuse(error);
        }
    }
    props
}

fn check_time_property(key: &str, value: &str) -> Result<()> {
    let checked = match time::properties::parse_key(key)? {
        ("format", _) => TimeFormat::compile(&[value]).map(drop),
        _ => compile_regex(value).map(drop),
    };
    checked.map_err(|error| Error { message: format!("in `{key}`, {}", error.message), ..error })
}
