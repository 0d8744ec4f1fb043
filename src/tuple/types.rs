use std::{fmt, str::FromStr};

use arrow_array::{ArrayRef, new_null_array};
use arrow_schema::{DataType, IntervalUnit};

use crate::error::words::suggestion;

pub type Interval = arrow_buffer::IntervalMonthDayNano;

pub const MICROS_PER_SECOND: i64 = 1_000_000;
pub const MICROS_PER_DAY: i64 = 86_400 * MICROS_PER_SECOND;
pub const MAX_PRECISION: u8 = 38;

/// An interval's length, with a month as thirty days.
pub fn interval_micros(interval: Interval) -> i128 {
    let days = i128::from(interval.months) * 30 + i128::from(interval.days);
    days * i128::from(MICROS_PER_DAY) + i128::from(interval.nanoseconds / 1000)
}

/// A field's type. Any value may be null.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    Text,
    Int,
    Float,
    /// Precision and scale.
    Decimal(u8, u8),
    Bool,
    /// Days since 1970.
    Date,
    /// Microseconds since 1970, in UTC.
    Timestamp,
    Interval,
    /// Valid JSON, held as text.
    Json,
    /// The type of a bare `NULL`, which fits anywhere.
    Null,
}

impl Type {
    /// The types a picker offers.
    pub const COMMON: [Self; 9] = [
        Self::Text,
        Self::Int,
        Self::Float,
        Self::Decimal(18, 2),
        Self::Bool,
        Self::Date,
        Self::Timestamp,
        Self::Interval,
        Self::Json,
    ];

    /// How values are stored. Types share a storage where they can, so that kernels are written once.
    pub fn storage(self) -> DataType {
        match self {
            Self::Text | Self::Json | Self::Null => DataType::Utf8View,
            Self::Int | Self::Date | Self::Timestamp => DataType::Int64,
            Self::Float => DataType::Float64,
            Self::Decimal(..) => DataType::Decimal128(MAX_PRECISION, 10),
            Self::Bool => DataType::Boolean,
            Self::Interval => DataType::Interval(IntervalUnit::MonthDayNano),
        }
    }

    pub fn nulls(self, len: usize) -> ArrayRef {
        new_null_array(&self.storage(), len)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Int | Self::Float | Self::Decimal(..))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Text => "text",
            Self::Int => "int",
            Self::Float => "float",
            Self::Decimal(precision, scale) => return write!(f, "decimal({precision},{scale})"),
            Self::Bool => "bool",
            Self::Date => "date",
            Self::Timestamp => "timestamp",
            Self::Interval => "interval",
            Self::Json => "json",
            Self::Null => "null",
        })
    }
}

impl FromStr for Type {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.to_lowercase().replace(' ', "");
        if let Some(sizes) = name.strip_prefix("decimal(").and_then(|rest| rest.strip_suffix(')')) {
            let (precision, scale) = sizes.split_once(',').unwrap_or((sizes, "0"));
            return match (precision.parse(), scale.parse()) {
                (Ok(precision @ 1..=MAX_PRECISION), Ok(scale)) if scale <= precision => {
                    Ok(Self::Decimal(precision, scale))
                }
                _ => Err(format!("`{text}` needs 1 to {MAX_PRECISION} digits, and no more than that after the point")),
            };
        }
        let names = Self::COMMON.map(|ty| ty.to_string());
        let found = names.iter().position(|known| *known == name).map(|index| Self::COMMON[index]);
        found.ok_or_else(|| format!("there is no type `{text}`{}", suggestion(text, names.iter().map(String::as_str))))
    }
}
