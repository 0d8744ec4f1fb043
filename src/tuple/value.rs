use std::fmt;

use arrow_array::{Array, ArrayRef};

use super::{
    Interval, MAX_PRECISION, Type,
    cell::{Read, collect_nullable},
    render,
};

/// One cell, owned. For inspecting and reporting; the engine works on arrays.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Null,
    Text(String),
    Int(i64),
    Float(f64),
    /// Digits and scale.
    Decimal(i128, u8),
    Bool(bool),
    Date(i64),
    Timestamp(i64),
    Interval(Interval),
    Json(String),
}

impl Value {
    pub fn at(array: &dyn Array, ty: Type, row: usize) -> Self {
        fn get<'a, T: Read<'a>>(array: &'a dyn Array, row: usize) -> T {
            T::get(T::values(array), row)
        }
        match ty {
            _ if array.is_null(row) => Self::Null,
            Type::Null => Self::Null,
            Type::Text => Self::Text(get::<&str>(array, row).to_owned()),
            Type::Json => Self::Json(get::<&str>(array, row).to_owned()),
            Type::Int => Self::Int(get(array, row)),
            Type::Float => Self::Float(get(array, row)),
            Type::Decimal(_, scale) => Self::Decimal(get(array, row), scale),
            Type::Bool => Self::Bool(get(array, row)),
            Type::Date => Self::Date(get(array, row)),
            Type::Timestamp => Self::Timestamp(get(array, row)),
            Type::Interval => Self::Interval(get(array, row)),
        }
    }

    pub fn ty(&self) -> Type {
        match self {
            Self::Null => Type::Null,
            Self::Text(_) => Type::Text,
            Self::Int(_) => Type::Int,
            Self::Float(_) => Type::Float,
            Self::Decimal(_, scale) => Type::Decimal(MAX_PRECISION, *scale),
            Self::Bool(_) => Type::Bool,
            Self::Date(_) => Type::Date,
            Self::Timestamp(_) => Type::Timestamp,
            Self::Interval(_) => Type::Interval,
            Self::Json(_) => Type::Json,
        }
    }

    /// An array of values that all have the type `ty`, or are null.
    pub fn collect<'a>(ty: Type, values: impl IntoIterator<Item = &'a Self>) -> ArrayRef {
        macro_rules! only {
            ($($pattern:pat_param)|+ => $value:expr) => {
                collect_nullable(values.into_iter().map(|value| if let $($pattern)|+ = value { Some($value) } else { None }))
            };
        }
        match ty {
            Type::Text | Type::Json | Type::Null => only!(Self::Text(text) | Self::Json(text) => text.as_str()),
            Type::Int | Type::Date | Type::Timestamp => {
                only!(Self::Int(number) | Self::Date(number) | Self::Timestamp(number) => *number)
            }
            Type::Float => only!(Self::Float(number) => *number),
            Type::Decimal(..) => only!(Self::Decimal(digits, _) => *digits),
            Type::Bool => only!(Self::Bool(truth) => *truth),
            Type::Interval => only!(Self::Interval(interval) => *interval),
        }
    }

    /// Where it lies on a line, roughly, unless it is text or null.
    pub fn magnitude(&self) -> Option<f64> {
        Some(match self {
            Self::Int(number) | Self::Date(number) | Self::Timestamp(number) => *number as f64,
            Self::Float(number) => *number,
            Self::Decimal(digits, scale) => *digits as f64 / 10_f64.powi((*scale).into()),
            Self::Bool(truth) => u8::from(*truth).into(),
            Self::Interval(it) => {
                (f64::from(it.months) * 30.0 + f64::from(it.days)) * 86_400.0 + it.nanoseconds as f64 / 1e9
            }
            Self::Null | Self::Text(_) | Self::Json(_) => return None,
        })
    }

    /// The value as an output file spells it, or nothing for null.
    pub fn to_text(&self) -> Option<String> {
        (*self != Self::Null).then(|| self.to_string())
    }

    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Null => serde_json::Value::Null,
            Self::Int(_) | Self::Float(_) | Self::Decimal(..) | Self::Bool(_) | Self::Json(_) => {
                let text = self.to_string();
                serde_json::from_str(&text).unwrap_or(text.into())
            }
            _ => self.to_string().into(),
        }
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut out = Vec::new();
        match self {
            Self::Null => return f.write_str("null"),
            Self::Text(text) | Self::Json(text) => return f.write_str(text),
            Self::Int(number) => render::int(*number, &mut out),
            Self::Float(number) => render::float(*number, &mut out),
            Self::Decimal(digits, scale) => render::decimal(*digits, *scale, &mut out),
            Self::Bool(truth) => render::boolean(*truth, &mut out),
            Self::Date(days) => render::date(*days, &mut out),
            Self::Timestamp(micros) => render::timestamp(*micros, &mut out),
            Self::Interval(interval) => render::interval(*interval, &mut out),
        }
        f.write_str(&String::from_utf8_lossy(&out))
    }
}

macro_rules! conversions {
    ($($native:ty => $variant:ident),*) => {$(
        impl From<$native> for Value {
            fn from(value: $native) -> Self {
                Self::$variant(value.into())
            }
        }
    )*};
}

conversions!(&str => Text, String => Text, i64 => Int, f64 => Float, bool => Bool);

impl<T: Into<Self>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}
