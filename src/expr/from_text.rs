//! Typed values from text. `CAST`, `convert` and the readers all come here, so they agree.

use arrow_array::ArrayRef;

use super::decimal;
use crate::{
    error::{Failure, words::quoted},
    time::{Zone, iso},
    tuple::{
        Faults, Interval, MICROS_PER_DAY, MICROS_PER_SECOND, Type, cell::Collected, cell::Store, digits::Digits, json,
    },
};

/// Parses `text(row)` for each of `len` rows. A row with no text is null; one that fails is null and in `faults`.
#[allow(clippy::redundant_closure, reason = "a function passed by name is called through a shim that is not inlined")]
pub fn parse_column<T: AsRef<str>>(
    ty: Type,
    len: usize,
    text: impl FnMut(usize) -> Option<T>,
    faults: &mut Faults,
) -> ArrayRef {
    let rows = (len, text, faults);
    match ty {
        Type::Text | Type::Null => each(rows, |text| Ok(text.to_owned())),
        Type::Json => each(rows, |text| json::validate(text).map(|()| text.trim().to_owned())),
        Type::Int => each(
            rows,
            #[inline(always)]
            |text| int(text),
        ),
        Type::Float => each(
            rows,
            #[inline(always)]
            |text| float(text),
        ),
        Type::Decimal(precision, scale) => each(rows, |text| exact(text, precision, scale)),
        Type::Bool => each(rows, boolean),
        Type::Date => each(rows, date),
        Type::Timestamp => each(rows, timestamp),
        Type::Interval => each(rows, interval),
    }
}

#[inline]
fn each<T: AsRef<str>, V: Store>(
    (len, mut text, faults): (usize, impl FnMut(usize) -> Option<T>, &mut Faults),
    parse: impl Fn(&str) -> Result<V, Failure>,
) -> ArrayRef {
    let mut values = Collected::with_capacity(len);
    for row in 0..len {
        values.push(text(row).and_then(|text| parse(text.as_ref()).map_err(|failure| faults.fail(row, failure)).ok()));
    }
    values.finish()
}

#[cold]
fn not_a(noun: &str, text: &str) -> Failure {
    Failure::new("InvalidValue", quoted(text) + " is not " + noun).at(0..text.len())
}

#[inline(always)]
pub fn int(text: &str) -> Result<i64, Failure> {
    match Digits::of(text.as_bytes()).int() {
        small @ 0.. => Ok(small),
        _ => long_int(text),
    }
}

fn long_int(text: &str) -> Result<i64, Failure> {
    text.parse().or_else(|_| loose_int(text))
}

#[cold]
fn loose_int(text: &str) -> Result<i64, Failure> {
    let trimmed = text.trim();
    // Spreadsheets write 7 as `7.0`. With three zeros the point may be a thousands mark, so that is no number of ours.
    let whole = [".0", ".00"].iter().find_map(|zeros| trimmed.strip_suffix(zeros)).unwrap_or(trimmed);
    whole.parse().map_err(|error: std::num::ParseIntError| match error.kind() {
        std::num::IntErrorKind::PosOverflow | std::num::IntErrorKind::NegOverflow => {
            not_a("within the range of an int", text)
        }
        _ => not_a("a whole number", text),
    })
}

#[inline(always)]
pub fn float(text: &str) -> Result<f64, Failure> {
    match Digits::of(text.as_bytes()).float() {
        short @ 0.0.. => Ok(short),
        _ => long_float(text),
    }
}

fn long_float(text: &str) -> Result<f64, Failure> {
    match text.parse::<f64>().or_else(|_| text.trim().parse()) {
        Ok(number) if number.is_infinite() && text.contains(|c: char| c.is_ascii_digit()) => {
            Err(not_a("within the range of a float", text))
        }
        Ok(number) => Ok(number),
        Err(_) => Err(not_a("a number", text)),
    }
}

/// The digits of a decimal at the given scale. Further decimals round half away from zero.
pub fn exact(text: &str, precision: u8, scale: u8) -> Result<i128, Failure> {
    let invalid = || not_a("a number", text);
    let trimmed = text.trim();
    let unsigned = trimmed.strip_prefix(['-', '+']).unwrap_or(trimmed);
    let (mantissa, exponent) = match unsigned.split_once(['e', 'E']) {
        Some((mantissa, exponent)) => (mantissa, exponent.parse::<i16>().map_err(|_| invalid())?),
        None => (unsigned, 0),
    };
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let written = || whole.bytes().chain(fraction.bytes());
    if whole.len() + fraction.len() == 0 || !written().all(|byte| byte.is_ascii_digit()) {
        return Err(invalid());
    }
    let kept = usize::try_from(whole.len() as i64 + i64::from(exponent) + i64::from(scale));
    let Ok(kept) = kept else { return Ok(0) };
    let mut figures = written().chain(std::iter::repeat(b'0')).map(|byte| i128::from(byte - b'0'));
    let magnitude = figures.by_ref().take(kept).try_fold(0_i128, |sum, digit| sum.checked_mul(10)?.checked_add(digit));
    let rounded = magnitude.and_then(|magnitude| magnitude.checked_add(i128::from(figures.next() >= Some(5))));
    let fitting = rounded.and_then(|rounded| decimal::fitting(rounded, precision));
    let magnitude = fitting.ok_or_else(|| not_a(&format!("small enough for `decimal({precision},{scale})`"), text))?;
    Ok(if trimmed.starts_with('-') { -magnitude } else { magnitude })
}

pub fn boolean(text: &str) -> Result<bool, Failure> {
    let is = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text.trim()));
    match (is(["true", "t", "yes", "y", "1"]), is(["false", "f", "no", "n", "0"])) {
        (false, false) => Err(not_a("true or false", text)),
        (truth, _) => Ok(truth),
    }
}

/// The date as written; a time after it is left out.
pub fn date(text: &str) -> Result<i64, Failure> {
    whole_time(text, "a date such as `2026-03-01`", |text| {
        iso::read_local(text, &Zone::UTC).map(|(local, _, end)| (local.div_euclid(MICROS_PER_DAY), end))
    })
}

pub fn timestamp(text: &str) -> Result<i64, Failure> {
    whole_time(text, "a time such as `2026-03-01 12:00:00`", |text| iso::read(text, &Zone::UTC))
}

fn whole_time(text: &str, noun: &str, read: impl Fn(&str) -> Result<(i64, usize), Failure>) -> Result<i64, Failure> {
    let trimmed = text.trim();
    match read(trimmed) {
        Ok((value, end)) if end == trimmed.len() => Ok(value),
        Err(failure) if failure.root().class == "ImpossibleTime" => {
            Err(failure.shifted(text.len() - text.trim_start().len()))
        }
        _ => Err(not_a(noun, text)),
    }
}

/// `90 minutes`, `1 day 02:30:00`, `2 months ago`.
pub fn interval(text: &str) -> Result<Interval, Failure> {
    read_interval(&text.to_ascii_lowercase()).ok_or_else(|| not_a("an interval such as `5 minutes`", text))
}

fn read_interval(text: &str) -> Option<Interval> {
    const MILLION: i128 = 1_000_000;
    let (text, sign) = text.trim().strip_suffix(" ago").map_or((text.trim(), 1), |text| (text, -1));
    // Months and days are in millionths, so that `1.5 days` can carry its half down.
    let (mut months, mut days, mut micros) = (0, 0, 0);
    let mut rest = Some(text).filter(|text| !text.is_empty())?;
    while !rest.is_empty() {
        let (number, after) = rest.split_at(rest.find(|c: char| c == ' ' || c.is_alphabetic()).unwrap_or(rest.len()));
        rest = after.trim_start();
        if number.contains(':') {
            let clock = number.trim_start_matches('-').split(':').zip([3600, 60, 1]);
            let total: Option<i128> = clock.map(|(part, seconds)| Some(exact(part, 18, 6).ok()? * seconds)).sum();
            micros += total? * if number.starts_with('-') { -1 } else { 1 };
            continue;
        }
        let count = exact(number, 24, 6).ok()?;
        let (unit, after) = rest.split_at(rest.find(|c: char| !c.is_alphabetic()).unwrap_or(rest.len()));
        rest = after.trim_start();
        match super::function::unit::Unit::parse(unit)?.length() {
            (0, 0, length) => micros += count * i128::from(length) / MILLION,
            (0, length, _) => days += count * i128::from(length),
            (length, ..) => months += count * i128::from(length),
        }
    }
    days += months % MILLION * 30;
    micros += days % MILLION * i128::from(MICROS_PER_DAY / MICROS_PER_SECOND);
    let whole = |millionths: i128| i32::try_from(sign * millionths / MILLION).ok();
    Some(Interval::new(whole(months)?, whole(days)?, i64::try_from(sign * micros * 1000).ok()?))
}
