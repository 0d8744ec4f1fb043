//! Types for columns of text.

use serde_json::json;

use super::{Settings, Suggestion, times};
use crate::{
    error::words::{counted, quoted},
    expr::from_text,
    format::Marks,
    tuple::{MAX_PRECISION, Type},
};

const NULLS: [&str; 9] = ["NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N", "-"];
/// A float keeps this many digits exactly.
const FLOAT_DIGITS: usize = 15;

const fn marks(decimal: char, thousands: Option<char>) -> Marks {
    Marks { decimal, thousands }
}

/// The plainest first.
const MARKS: [Marks; 7] = [
    Marks::PLAIN,
    marks(',', None),
    marks('.', Some(',')),
    marks(',', Some('.')),
    marks(',', Some(' ')),
    marks('.', Some(' ')),
    marks('.', Some('\'')),
];

/// The values that are neither empty nor a word for null.
fn present<'a>(values: &[&'a str]) -> Vec<&'a str> {
    values.iter().filter(|value| !value.trim().is_empty() && !NULLS.contains(value)).map(|value| value.trim()).collect()
}

/// Whether a column's first cell is a number or a time like the others; nothing if they are neither.
pub fn is_like_the_rest(column: &[&str]) -> Option<bool> {
    let is_value = |text: &str| {
        MARKS.iter().any(|marks| marks.normalize(text).is_some_and(|plain| digits(&plain).is_some()))
            || times::whole(text).is_some()
    };
    let rest = present(&column[1..column.len().min(50)]);
    let typed = rest.iter().filter(|text| is_value(text)).count();
    (typed * 2 > rest.len()).then(|| present(&column[..1]).first().is_some_and(|first| is_value(first)))
}

/// Adds `types`, and whatever else it takes to read them. Files with semicolons mostly come from where the comma is the decimal mark.
pub fn declare(
    columns: &[(String, Vec<&str>)],
    has_semicolons: bool,
    settings: &mut Settings,
    suggestion: &mut Suggestion,
) {
    let values: Vec<Vec<&str>> = columns.iter().map(|(_, values)| present(values)).collect();
    let (marks, rival) = choose_marks(&values, has_semicolons, suggestion.answers.decimal_comma);
    let (mut types, mut formats, mut nulls) = (Settings::new(), Settings::new(), Vec::new());
    for ((name, written), values) in columns.iter().zip(&values).filter(|(_, values)| !values.is_empty()) {
        let differs = |rival: Marks| values.iter().find(|value| rival.normalize(value) != marks.normalize(value));
        let ty = match (number_type(values, marks), rival.and_then(differs)) {
            (Some(_), Some(example)) => {
                let how = "Run again with --decimal-comma or --decimal-point; until then it stays text";
                suggestion.remarks.push(format!(
                    "In `{name}`, {} is ambiguous: is the mark a decimal one, or for thousands? {how}.",
                    quoted(example)
                ));
                None
            }
            (Some((ty, 0)), _) => Some(ty),
            (Some((ty, misfits)), _) => {
                suggestion.remarks.push(format!(
                    "`{name}` is taken as {ty}, so {} will be trapped.",
                    counted(misfits as u64, "other value")
                ));
                Some(ty)
            }
            _ if values.iter().all(|value| ["true", "false"].iter().any(|word| word.eq_ignore_ascii_case(value))) => {
                Some(Type::Bool)
            }
            _ => time_type(name, values, &mut formats, suggestion).or_else(|| {
                suggestion.remarks.extend(odd_one_out(name, values, marks));
                None
            }),
        };
        if let Some(ty) = ty {
            types.insert(name.clone(), json!(ty.to_string()));
            nulls.extend(NULLS.into_iter().filter(|null| written.contains(null)));
        }
    }
    nulls.sort_unstable();
    nulls.dedup();
    let has_numbers = types.values().any(|ty| ty.as_str().and_then(|ty| ty.parse().ok()).is_some_and(Type::is_number));
    let marks = if has_numbers { marks } else { Marks::PLAIN };
    let optional = [
        ("types", !types.is_empty(), json!(types)),
        ("null", !nulls.is_empty(), json!(nulls)),
        ("decimal_mark", marks.decimal != '.', json!(marks.decimal)),
        ("thousands_mark", marks.thousands.is_some(), json!(marks.thousands)),
        ("time_formats", !formats.is_empty(), json!(formats)),
    ];
    settings.extend(
        optional.into_iter().filter(|(_, is_needed, _)| *is_needed).map(|(key, _, value)| (key.to_owned(), value)),
    );
}

/// Why a column that reads as numbers to a person stays text: a unit, a total row or a stray word.
fn odd_one_out(name: &str, values: &[&str], marks: Marks) -> Option<String> {
    let is_number =
        |text: &str| marks.normalize(text).is_some_and(|plain| from_text::float(&plain).is_ok_and(f64::is_finite));
    let has_unit = |text: &&&str| is_number(text.trim_matches(['$', '€', '£', '¥', '%', ' ']));
    let example = values.iter().find(|value| !is_number(value))?;
    (values.iter().filter(has_unit).count() * 2 > values.len())
        .then(|| format!("`{name}` holds numbers, but stays text because of {}.", quoted(example)))
}

/// A date or timestamp, with its format added to `formats` unless that is ISO 8601. As with numbers, a stray one is taken for bad data.
pub fn time_type(name: &str, values: &[&str], formats: &mut Settings, suggestion: &mut Suggestion) -> Option<Type> {
    if values.iter().all(|value| value.as_bytes().get(4) == Some(&b'-') && from_text::timestamp(value).is_ok()) {
        return Some(if values.iter().all(|value| value.len() <= 10) { Type::Date } else { Type::Timestamp });
    }
    let spread = values.iter().step_by(values.len().div_ceil(300));
    let found: Vec<times::Found> =
        spread.map(|value| times::whole(value).filter(|found| found.has_year)).collect::<Option<_>>()?;
    let choice = times::choose(&found, values, suggestion.answers.day_first, false)
        .filter(|choice| (values.len() - choice.parsed) * 150 <= values.len())?;
    if choice.is_ambiguous {
        suggestion.remarks.push(format!("In `{name}`, {}; until then it stays text.", times::question(values[0])));
        return None;
    }
    formats.insert(name.to_owned(), choice.setting());
    Some(if found.iter().any(|found| found.has_time) { Type::Timestamp } else { Type::Date })
}

/// The marks that make the most columns numbers, and any other choice that would do as well and read them differently.
fn choose_marks(columns: &[Vec<&str>], has_semicolons: bool, decimal_comma: Option<bool>) -> (Marks, Option<Marks>) {
    // A column of nothing but digits suits them all.
    let is_digits = |value: &&str| value.bytes().all(|byte| byte.is_ascii_digit());
    let columns: Vec<_> = columns.iter().filter(|values| !values.iter().all(is_digits)).collect();
    let allowed = MARKS.into_iter().filter(|marks| decimal_comma.is_none_or(|comma| comma == (marks.decimal == ',')));
    let scored: Vec<(usize, Marks)> = allowed
        .map(|marks| (columns.iter().filter(|values| number_type(values, marks).is_some()).count(), marks))
        .collect();
    let top = scored.iter().map(|(score, _)| *score).max().unwrap_or(0);
    let mut best = scored.into_iter().filter(|(score, _)| *score == top).map(|(_, marks)| marks);
    let first = best.next().unwrap_or(Marks::PLAIN);
    let differs = |other: &Marks| {
        let both = columns
            .iter()
            .filter(|values| number_type(values, first).is_some() && number_type(values, *other).is_some());
        both.copied()
            .flatten()
            .any(|value| first.normalize(value).zip(other.normalize(value)).is_some_and(|(a, b)| a != b))
    };
    (first, best.filter(|_| first != Marks::PLAIN || has_semicolons).find(differs))
}

/// The digits before and after the point, if the text is a number and nothing more: `007` and `+1` are codes.
fn digits(text: &str) -> Option<(usize, Option<usize>)> {
    let (mantissa, exponent) =
        text.split_once(['e', 'E']).map_or((text, None), |(mantissa, exponent)| (mantissa, Some(exponent)));
    let unsigned = mantissa.strip_prefix('-').unwrap_or(mantissa);
    let (whole, fraction) =
        unsigned.split_once('.').map_or((unsigned, None), |(whole, fraction)| (whole, Some(fraction)));
    let is_digits = |text: &str| text.bytes().all(|byte| byte.is_ascii_digit());
    let is_plain = is_digits(whole)
        && fraction.is_none_or(|it| !it.is_empty() && is_digits(it))
        && !unsigned.is_empty()
        && (whole.len() < 2 || !whole.starts_with('0'));
    match exponent {
        None => is_plain.then(|| (whole.len(), fraction.map(str::len))),
        // Without a point or a sign, `12e3` is as likely a part number.
        Some(exponent) => {
            (is_plain && (fraction.is_some() || exponent.starts_with(['+', '-'])) && from_text::float(text).is_ok())
                .then_some((1, Some(0)))
        }
    }
}

/// The type that holds the numbers exactly, and how many values are not numbers. A stray one in two hundred is taken for bad data.
pub fn number_type(values: &[&str], marks: Marks) -> Option<(Type, usize)> {
    let (mut widest, mut decimals, mut misfits, mut is_int, mut is_float) = (0, 0, 0, true, true);
    for value in values {
        let plain = marks.normalize(value);
        let Some((plain, (whole, fraction))) = plain.as_deref().and_then(|plain| Some((plain, digits(plain)?))) else {
            misfits += 1;
            if misfits * 150 > values.len() || value.starts_with(|c: char| c.is_ascii_digit() || c == '+') {
                return None;
            }
            continue;
        };
        is_int &= fraction.is_none() && plain.parse::<i64>().is_ok();
        // Programs print a float with up to seventeen digits, and it reads back as itself.
        is_float &= whole + fraction.unwrap_or(0) <= FLOAT_DIGITS
            || (fraction.is_some() && plain.parse::<f64>().is_ok_and(|number| number.to_string() == plain));
        (widest, decimals) = (widest.max(whole), decimals.max(fraction.unwrap_or(0)));
    }
    let ty = match () {
        () if widest + decimals == 0 => return None,
        () if is_int => Type::Int,
        () if is_float => Type::Float,
        () if decimals > 0 && widest + decimals <= MAX_PRECISION.into() => Type::Decimal(MAX_PRECISION, decimals as u8),
        () => return None,
    };
    Some((ty, misfits))
}
