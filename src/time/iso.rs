//! ISO 8601 and epoch numbers.

use super::{Zone, calendar, impossible, reading::Reading, unexpected};
use crate::{
    error::Failure,
    tuple::{MICROS_PER_DAY, MICROS_PER_SECOND},
};

/// Reads a date, with a time and an offset where they follow. Gives the instant and where it ends.
pub fn read(text: &str, zone: &Zone) -> Result<(i64, usize), Failure> {
    let (local, offset, end) = read_local(text, zone)?;
    let instant = match offset {
        Some(seconds) => local - i64::from(seconds) * MICROS_PER_SECOND,
        None => zone.to_instant(local)?,
    };
    Ok((instant, end))
}

/// The time as written, its offset if it has one, and where it ends.
pub fn read_local(text: &str, zone: &Zone) -> Result<(i64, Option<i32>, usize), Failure> {
    usual(text.as_bytes()).map_or_else(|| read_any(text, zone), Ok)
}

/// `2026-03-01`, or `2026-03-01 12:00:00.5` with a space or `T` and perhaps `Z`, where that is all of the text.
#[inline]
fn usual(text: &[u8]) -> Option<(i64, Option<i32>, usize)> {
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0')))
    };
    let (date @ [_, _, _, _, b'-', _, _, b'-', _, _], rest) = text.split_first_chunk::<10>()? else { return None };
    let (year, month @ 1..=12, day @ 1..) = (number(&date[..4])?, number(&date[5..7])?, number(&date[8..])?) else {
        return None;
    };
    let midnight = (day <= calendar::days_in_month(year, month) && year > 0)
        .then(|| calendar::epoch_day(year, month, day) * MICROS_PER_DAY)?;
    let Some((clock @ [b' ' | b'T', _, _, b':', _, _, b':', _, _], rest)) = rest.split_first_chunk::<9>() else {
        return rest.is_empty().then_some((midnight, None, text.len()));
    };
    let (hour @ ..24, minute @ ..60, second @ ..60) =
        (number(&clock[1..3])?, number(&clock[4..6])?, number(&clock[7..])?)
    else {
        return None;
    };
    let (fraction, offset) = rest.strip_suffix(b"Z").map_or((rest, None), |fraction| (fraction, Some(0)));
    let micros = match fraction {
        [] => 0,
        [b'.', digits @ ..] if (1..=6).contains(&digits.len()) => number(digits)? * 10_i32.pow(6 - digits.len() as u32),
        _ => return None,
    };
    Some((
        midnight + i64::from(hour * 3600 + minute * 60 + second) * MICROS_PER_SECOND + i64::from(micros),
        offset,
        text.len(),
    ))
}

fn read_any(text: &str, zone: &Zone) -> Result<(i64, Option<i32>, usize), Failure> {
    let mut reading = Reading::new(text);
    reading.number('y', 4, true)?;
    // The basic form, `20260301T120000`, has no separators at all.
    let dash = match reading.rest().first() {
        Some(b'0'..=b'9') => "",
        Some(b'/') => "/",
        _ => "-",
    };
    let colon = if dash.is_empty() { "" } else { ":" };
    let field = |reading: &mut Reading, separator: &str, letter| {
        if !reading.take(separator) {
            return Err(unexpected(text, reading.end, &format!("`{separator}`")));
        }
        reading.number(letter, 2, dash.is_empty())
    };
    field(&mut reading, dash, 'M')?;
    field(&mut reading, dash, 'd')?;
    let rest = reading.rest();
    if matches!(rest, [b'T' | b't', b'0'..=b'9', ..] | [b' ', b'0'..=b'9', b':', ..] | [b' ', b'0'..=b'9', _, b':', ..])
    {
        reading.end += 1;
        field(&mut reading, "", 'H')?;
        field(&mut reading, colon, 'm')?;
        if reading.rest().strip_prefix(colon.as_bytes()).is_some_and(|it| it.first().is_some_and(u8::is_ascii_digit)) {
            field(&mut reading, colon, 's')?;
            if let [b'.' | b',', b'0'..=b'9', ..] = reading.rest() {
                reading.end += 1;
                reading.fraction(usize::MAX)?;
            }
        }
        read_zone(&mut reading, zone)?;
    }
    Ok((reading.local(None)?, reading.offset, reading.end))
}

fn read_zone(reading: &mut Reading, zone: &Zone) -> Result<(), Failure> {
    let found = match reading.rest() {
        [b'Z' | b'z', ..] | [b'+' | b'-', b'0'..=b'9', ..] => Some(zone.read_offset(reading.text, reading.end)?),
        [b' ', b'A' | b'P', b'M'] | [b' ', b'A' | b'P', b'M', b' ', ..] => {
            return Err(unexpected(reading.text, reading.end + 1, "a 24-hour time"));
        }
        [b' ', b'+' | b'-', _, _, b'0'..=b'9' | b':', ..]
        | [b' ', b'U', b'T', b'C', ..]
        | [b' ', b'G', b'M', b'T', ..] => zone.read_offset(reading.text, reading.end + 1).ok(),
        _ => None,
    };
    if let Some((seconds, end)) = found {
        (reading.offset, reading.end) = (Some(seconds), end);
    }
    Ok(())
}

/// Reads a count since 1970, perhaps with a fraction, where one unit is `unit` microseconds.
pub(super) fn read_epoch(text: &str, unit: i64) -> Result<i64, Failure> {
    let start = text.len() - text.trim_start().len();
    let negative = text[start..].starts_with('-');
    let digits = |from: usize| from + text[from..].bytes().take_while(u8::is_ascii_digit).count();
    let first = start + usize::from(negative);
    let end = digits(first);
    if end == first {
        return Err(unexpected(text, first, "a number"));
    }
    let mut micros = text[first..end].parse::<i64>().unwrap_or(i64::MAX).saturating_mul(unit);
    if text[end..].starts_with('.') {
        let mut place = unit;
        for digit in text[end + 1..digits(end + 1)].bytes() {
            place /= 10;
            micros = micros.saturating_add(i64::from(digit - b'0') * place);
        }
    }
    let micros = if negative { -micros } else { micros };
    if !calendar::MICROS.contains(&micros) {
        return Err(impossible("The number lies past the year 9999; is its unit right?".into()).at(start..end));
    }
    Ok(micros)
}
