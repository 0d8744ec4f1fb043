//! How each type is spelled as text, the same in files, traps and the window.

use arrow_array::Array;
use jiff::{Timestamp, civil::DateTime, tz::Offset};

use super::{Interval, MICROS_PER_DAY, MICROS_PER_SECOND, Type, bytes::append, cell::Read, digits};

/// An array's values, ready to be spelled row by row.
#[derive(Clone, Copy)]
pub enum Renderer<'a> {
    Text(<&'a str as Read<'a>>::Values),
    Int(&'a [i64]),
    Float(&'a [f64]),
    Decimal(&'a [i128], u8),
    Bool(<bool as Read<'a>>::Values),
    Date(&'a [i64]),
    Timestamp(&'a [i64]),
    Interval(&'a [Interval]),
}

impl<'a> Renderer<'a> {
    pub fn new(array: &'a dyn Array, ty: Type) -> Self {
        match ty {
            Type::Text | Type::Json | Type::Null => Self::Text(<&str>::values(array)),
            Type::Int => Self::Int(i64::values(array)),
            Type::Float => Self::Float(f64::values(array)),
            Type::Decimal(_, scale) => Self::Decimal(i128::values(array), scale),
            Type::Bool => Self::Bool(bool::values(array)),
            Type::Date => Self::Date(i64::values(array)),
            Type::Timestamp => Self::Timestamp(i64::values(array)),
            Type::Interval => Self::Interval(Interval::values(array)),
        }
    }

    /// Appends a row that is not null.
    #[inline(always)]
    pub fn write(self, row: usize, out: &mut Vec<u8>) {
        match self {
            Self::Text(values) => out.extend_from_slice(values.value(row).as_bytes()),
            Self::Int(values) => int(values[row], out),
            Self::Float(values) => float(values[row], out),
            Self::Decimal(values, scale) => decimal(values[row], scale, out),
            Self::Bool(values) => boolean(values.value(row), out),
            Self::Date(values) => date(values[row], out),
            Self::Timestamp(values) => timestamp(values[row], out),
            Self::Interval(values) => interval(values[row], out),
        }
    }
}

#[inline(always)]
pub fn int(number: i64, out: &mut Vec<u8>) {
    match digits::spell_int(number) {
        Some((digits, len)) => append(&digits, len, out),
        None => long_int(number, out),
    }
}

#[inline(never)]
fn long_int(number: i64, out: &mut Vec<u8>) {
    out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes());
}

#[inline(always)]
pub fn float(number: f64, out: &mut Vec<u8>) {
    match digits::spell_float(number) {
        Some(parts) => parts.into_iter().for_each(|(digits, len)| append(&digits, len, out)),
        None => long_float(number, out),
    }
}

#[inline(never)]
fn long_float(number: f64, out: &mut Vec<u8>) {
    out.extend_from_slice(zmij::Buffer::new().format(number).as_bytes());
}

pub fn boolean(truth: bool, out: &mut Vec<u8>) {
    out.extend_from_slice(if truth { b"true" } else { b"false" });
}

pub fn decimal(digits: i128, scale: u8, out: &mut Vec<u8>) {
    if digits < 0 {
        out.push(b'-');
    }
    let scale = usize::from(scale);
    padded(digits.unsigned_abs(), scale + 1, out);
    if scale > 0 {
        out.insert(out.len() - scale, b'.');
    }
}

pub fn date(days: i64, out: &mut Vec<u8>) {
    civil_date(civil(days.saturating_mul(MICROS_PER_DAY)), out);
}

/// RFC 3339 in UTC, with three or six decimals where there is a fraction.
pub fn timestamp(micros: i64, out: &mut Vec<u8>) {
    date_and_time(micros, b'T', out);
    match micros.rem_euclid(MICROS_PER_SECOND) {
        0 => {}
        fraction if fraction % 1000 == 0 => decimals(fraction / 1000, 3, out),
        fraction => decimals(fraction, 6, out),
    }
    out.push(b'Z');
}

/// A timestamp as SQL casts it to text: `2026-03-01 12:00:00.5`.
pub fn sql_timestamp(micros: i64, out: &mut Vec<u8>) {
    date_and_time(micros, b' ', out);
    short_fraction(micros.rem_euclid(MICROS_PER_SECOND), out);
}

/// `1 year 2 months 3 days 04:05:06.5`, leaving out what is zero.
pub fn interval(interval: Interval, out: &mut Vec<u8>) {
    let start = out.len();
    for (count, unit) in [(interval.months / 12, "year"), (interval.months % 12, "month"), (interval.days, "day")] {
        if count != 0 {
            let plural = if count.unsigned_abs() == 1 { "" } else { "s" };
            out.extend_from_slice(format!("{count} {unit}{plural} ").as_bytes());
        }
    }
    let micros = interval.nanoseconds / 1000;
    if micros == 0 && out.len() > start {
        out.pop();
        return;
    }
    let (sign, seconds) = (if micros < 0 { "-" } else { "" }, micros.abs() / MICROS_PER_SECOND);
    out.extend_from_slice(
        format!("{sign}{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60).as_bytes(),
    );
    short_fraction(micros.abs() % MICROS_PER_SECOND, out);
}

/// The UTC date and time of an instant. Parsing and arithmetic keep instants within the calendar's range.
pub fn civil(micros: i64) -> DateTime {
    // The last day of year 9999 is a common stand-in for "never", and lies just past jiff's instants.
    const MARGIN_DAYS: i64 = 2;
    match Timestamp::from_microsecond(micros) {
        Ok(instant) => Offset::UTC.to_datetime(instant),
        Err(_) => Timestamp::from_microsecond(micros.saturating_sub(MARGIN_DAYS * MICROS_PER_DAY))
            .map_or(DateTime::MAX, |near| {
                Offset::UTC.to_datetime(near).saturating_add(jiff::Span::new().days(MARGIN_DAYS))
            }),
    }
}

fn date_and_time(micros: i64, separator: u8, out: &mut Vec<u8>) {
    let time = civil(micros);
    civil_date(time, out);
    for (before, part) in [(separator, time.hour()), (b':', time.minute()), (b':', time.second())] {
        two_digits(before, part, out);
    }
}

fn civil_date(date: DateTime, out: &mut Vec<u8>) {
    padded(date.year().unsigned_abs(), 4, out);
    two_digits(b'-', date.month(), out);
    two_digits(b'-', date.day(), out);
}

fn two_digits(before: u8, number: i8, out: &mut Vec<u8>) {
    out.extend_from_slice(&[before, b'0' + number as u8 / 10, b'0' + number as u8 % 10]);
}

fn short_fraction(micros: i64, out: &mut Vec<u8>) {
    if micros != 0 {
        decimals(micros, 6, out);
        while out.pop_if(|digit| *digit == b'0').is_some() {}
    }
}

fn decimals(fraction: i64, width: usize, out: &mut Vec<u8>) {
    out.push(b'.');
    padded(fraction, width, out);
}

fn padded(number: impl itoa::Integer, width: usize, out: &mut Vec<u8>) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number).as_bytes();
    out.resize(out.len() + width.saturating_sub(digits.len()), b'0');
    out.extend_from_slice(digits);
}
