//! Lists of values of any types, carried in one column.

use std::sync::Arc;

use arrow_array::{ArrayRef, builder::LargeBinaryBuilder, cast::AsArray};

use super::{Interval, Value};

impl Value {
    pub fn pack(rows: impl Iterator<Item = Vec<Self>>) -> ArrayRef {
        let (mut column, mut bytes) = (LargeBinaryBuilder::new(), Vec::new());
        for row in rows {
            bytes.clear();
            row.iter().for_each(|value| value.write(&mut bytes));
            column.append_value(&bytes);
        }
        Arc::new(column.finish())
    }

    /// The reverse of [`Self::pack`].
    pub fn unpack(column: &ArrayRef) -> impl Iterator<Item = Vec<Self>> {
        column
            .as_binary::<i64>()
            .iter()
            .flatten()
            .map(|mut bytes| std::iter::from_fn(|| Self::read(&mut bytes)).collect())
    }

    /// A tag, a scale and sixteen bytes. For text those give its length, and it follows them.
    pub(crate) fn write(&self, out: &mut Vec<u8>) {
        let (tag, scale, number, text): (u8, u8, i128, &str) = match self {
            Self::Null => (0, 0, 0, ""),
            Self::Text(text) => (1, 0, text.len() as i128, text),
            Self::Json(text) => (2, 0, text.len() as i128, text),
            Self::Int(number) => (3, 0, (*number).into(), ""),
            Self::Date(days) => (4, 0, (*days).into(), ""),
            Self::Timestamp(micros) => (5, 0, (*micros).into(), ""),
            Self::Float(number) => (6, 0, number.to_bits().into(), ""),
            Self::Bool(truth) => (7, 0, (*truth).into(), ""),
            Self::Decimal(digits, scale) => (8, *scale, *digits, ""),
            Self::Interval(it) => (
                9,
                0,
                i128::from(it.months) << 96 | i128::from(it.days as u32) << 64 | i128::from(it.nanoseconds as u64),
                "",
            ),
        };
        out.extend([tag, scale].into_iter().chain(number.to_le_bytes()));
        out.extend_from_slice(text.as_bytes());
    }

    pub(crate) fn read(bytes: &mut &[u8]) -> Option<Self> {
        let (&[tag, scale], rest) = bytes.split_first_chunk()?;
        let (number, rest) = rest.split_first_chunk()?;
        let number = i128::from_le_bytes(*number);
        let (text, rest) = rest.split_at_checked(if matches!(tag, 1 | 2) { number as usize } else { 0 })?;
        *bytes = rest;
        Some(match tag {
            1 => Self::Text(String::from_utf8_lossy(text).into()),
            2 => Self::Json(String::from_utf8_lossy(text).into()),
            3 => Self::Int(number as i64),
            4 => Self::Date(number as i64),
            5 => Self::Timestamp(number as i64),
            6 => Self::Float(f64::from_bits(number as u64)),
            7 => Self::Bool(number != 0),
            8 => Self::Decimal(number, scale),
            9 => Self::Interval(Interval::new((number >> 96) as i32, (number >> 64) as i32, number as i64)),
            _ => Self::Null,
        })
    }
}
