//! Our values as a script sees them. Null is `()`, JSON is maps and arrays, and times are text.

use rhai::{Array, Dynamic, ImmutableString, Map};
use rust_decimal::Decimal;
use serde_json::Value as Json;

use crate::{
    error::Failure,
    expr::from_text,
    tuple::{Schema, Type, Value},
};

const MAX_DEPTH: usize = 100;

pub fn to_script(value: Value) -> Dynamic {
    match value {
        Value::Null => Dynamic::UNIT,
        Value::Text(text) => text.into(),
        Value::Int(number) => number.into(),
        Value::Float(number) => number.into(),
        Value::Bool(truth) => truth.into(),
        Value::Decimal(digits, scale) if let Ok(number) = Decimal::try_from_i128_with_scale(digits, scale.into()) => {
            number.into()
        }
        Value::Json(_) => from_json(value.to_json()),
        other => other.to_string().into(),
    }
}

fn from_json(json: Json) -> Dynamic {
    match json {
        Json::Null => Dynamic::UNIT,
        Json::Bool(truth) => truth.into(),
        Json::Number(number) => {
            number.as_i64().map_or_else(|| number.as_f64().unwrap_or(f64::NAN).into(), Dynamic::from)
        }
        Json::String(text) => text.into(),
        Json::Array(items) => items.into_iter().map(from_json).collect::<Array>().into(),
        Json::Object(members) => {
            members.into_iter().map(|(key, value)| (key.into(), from_json(value))).collect::<Map>().into()
        }
    }
}

/// The value for the field `name`. One of another type is left as it is, for the collector to refuse.
pub fn from_script(value: Dynamic, name: &str, declared: &Schema) -> Result<Value, Failure> {
    let (ty, value) = (declared.position(name).map(|index| declared[index].ty), value.flatten());
    let text =
        value.read_lock::<ImmutableString>().map(|text| text.to_string()).or(value.as_char().ok().map(String::from));
    Ok(match (ty, text) {
        _ if value.is_unit() => Value::Null,
        (Some(Type::Json), _) => Value::Json(to_json(&value, 0)?.to_string()),
        (Some(Type::Date), Some(text)) => Value::Date(from_text::date(&text)?),
        (Some(Type::Timestamp), Some(text)) => Value::Timestamp(from_text::timestamp(&text)?),
        (Some(Type::Interval), Some(text)) => Value::Interval(from_text::interval(&text)?),
        (Some(Type::Decimal(precision, scale)), text) if !value.is_bool() => {
            Value::Decimal(from_text::exact(&text.unwrap_or_else(|| value.to_string()), precision, scale)?, scale)
        }
        (_, Some(text)) => Value::Text(text),
        _ if let Ok(number) = value.as_int() => Value::Int(number),
        _ if let Ok(number) = value.as_float() => Value::Float(number),
        _ if let Ok(number) = value.as_decimal() => Value::Decimal(number.mantissa(), number.scale() as u8),
        _ if let Ok(truth) = value.as_bool() => Value::Bool(truth),
        _ => Value::Json(to_json(&value, 0)?.to_string()),
    })
}

fn to_json(value: &Dynamic, depth: usize) -> Result<Json, Failure> {
    Ok(match () {
        () if depth > MAX_DEPTH => {
            return Err(Failure::new("ScriptLimit", format!("A value is nested more than {MAX_DEPTH} deep")));
        }
        () if value.is_unit() => Json::Null,
        () if let Some(items) = value.read_lock::<Array>() => {
            items.iter().map(|item| to_json(item, depth + 1)).collect::<Result<_, _>>()?
        }
        () if let Some(members) = value.read_lock::<Map>() => Json::Object(
            members
                .iter()
                .map(|(key, value)| Ok((key.to_string(), to_json(value, depth + 1)?)))
                .collect::<Result<_, Failure>>()?,
        ),
        () if value.is_string() || value.is_char() => value.to_string().into(),
        () => serde_json::from_str(&value.to_string()).unwrap_or_else(|_| value.to_string().into()),
    })
}

/// Roughly how many bytes a value will take once it is emitted.
pub fn weight(value: &Dynamic) -> usize {
    let text = value.read_lock::<ImmutableString>().map(|text| text.len());
    let items = || value.read_lock::<Array>().map(|items| items.iter().map(weight).sum());
    let members =
        || value.read_lock::<Map>().map(|members| members.iter().map(|(key, value)| key.len() + weight(value)).sum());
    32 + text.or_else(items).or_else(members).unwrap_or(0)
}
