//! Small pieces of wording that messages share.

use std::{borrow::Cow, fmt::Write};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];

const QUOTED_CHARS: usize = 80;

/// A value in double quotes, escaped and cut short.
pub fn quoted(text: &str) -> String {
    let end = text.char_indices().nth(QUOTED_CHARS).map_or(text.len(), |(at, _)| at);
    // Room for the words that usually follow.
    let mut out = String::with_capacity(end + 32);
    let _ = write!(out, "{:?}", &text[..end]);
    if end < text.len() {
        out.insert(out.len() - 1, '…');
    }
    out
}

/// Text with its control characters spelled out, so that it can neither drive a terminal nor forge a log line.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(char::is_control) {
        return Cow::Borrowed(text);
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        if c.is_control() { out.extend(c.escape_debug()) } else { out.push(c) }
    }
    Cow::Owned(out)
}

/// What to say after "no such X": the nearest known name, or else the first few.
pub fn suggestion<'a>(unknown: &str, known: impl IntoIterator<Item = &'a str>) -> String {
    const LISTED: usize = 12;
    let known: Vec<&str> = known.into_iter().collect();
    let unknown = unknown.to_lowercase();
    let distances = known.iter().map(|name| (strsim::osa_distance(&unknown, &name.to_lowercase()), name));
    match distances.min_by_key(|(distance, _)| *distance) {
        None => String::new(),
        Some((distance, name)) if distance <= unknown.len().div_ceil(3).min(4) => format!("; did you mean `{name}`?"),
        Some(_) if known.len() > LISTED => format!("; choose from {}, …", known[..LISTED].join(", ")),
        Some(_) => format!("; choose from {}", known.join(", ")),
    }
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: u64) -> String {
    let mut digits = number.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// `1 record`, `2,000 records`.
pub fn counted(number: u64, noun: &str) -> String {
    format!("{} {noun}{}", grouped(number), if number == 1 { "" } else { "s" })
}

/// The 1-based column, in characters, of a byte offset.
pub fn column_of(text: &str, offset: usize) -> usize {
    text[..text.floor_char_boundary(offset)].chars().count() + 1
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_grouped_in_threes() {
        assert_eq!([0, 999, 1000, 123_456, 1_234_567].map(grouped), ["0", "999", "1,000", "123,456", "1,234,567"]);
    }

    #[test]
    fn control_characters_are_spelled_out() {
        assert_eq!(printable("a\n\x1b[2Jb"), "a\\n\\u{1b}[2Jb");
    }

    #[test]
    fn a_near_name_is_offered_and_a_far_one_gets_the_list() {
        assert_eq!(suggestion("stauts", ["ip", "status"]), "; did you mean `status`?");
        assert_eq!(suggestion("colour", ["ip", "status"]), "; choose from ip, status");
    }
}
