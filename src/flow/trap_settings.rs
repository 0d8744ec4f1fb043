use serde_json::Value;

use super::{TrapPlan, load::texts};
use crate::{
    error::{Code, Error, Result, words::suggestion},
    node::Paths,
    trap::TrapProps,
};

const KEYS: [&str; 4] = ["path", "properties", "fields", "limit"];

/// How much of a source a trap may take before the run fails.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limit {
    Records(u64),
    Share(f64),
}

impl Limit {
    fn read(value: &Value) -> Option<Self> {
        let percent = value.as_str().and_then(|text| text.strip_suffix('%')?.trim().parse::<f64>().ok());
        let share =
            percent.map(|percent| percent / 100.0).or(value.as_f64()).filter(|share| (0.0..=1.0).contains(share));
        value.as_u64().map(Self::Records).or(share.map(Self::Share))
    }
}

/// A `trap` object. Its own properties are laid over `props` key by key.
pub fn read(value: &Value, mut props: TrapProps, paths: &Paths) -> Result<TrapPlan> {
    let invalid = |message: &str| Error::frontend(Code::Setting, message);
    let settings =
        value.as_object().ok_or_else(|| invalid(r#"a trap is an object such as {"path": "failed.trap"}"#))?;
    if let Some(key) = settings.keys().find(|key| !KEYS.contains(&key.as_str())) {
        return Err(invalid(&format!("a trap has no `{key}`{}", suggestion(key, KEYS))));
    }
    let given = |key: &str| settings.get(key).filter(|value| !value.is_null());
    for (key, value) in texts("properties", given("properties").cloned())? {
        props.set(&key, &value)?;
    }
    let path = given("path").and_then(Value::as_str).ok_or_else(|| invalid("a trap needs a `path`"))?;
    let fields = given("fields").map(|fields| serde_json::from_value(fields.clone())).transpose();
    let bad_limit = || invalid("`limit` is a number of records, or a share such as 0.9 or \"90%\"");
    Ok(TrapPlan {
        path: paths.resolve(path)?,
        props,
        fields: fields.map_err(|_| invalid("`fields` is a list of field names"))?,
        limit: given("limit").map(|limit| Limit::read(limit).ok_or_else(bad_limit)).transpose()?,
    })
}
