//! Looking inside JSON text without rebuilding it, so that numbers keep their digits.

mod scan;

use std::{borrow::Cow, fmt};

pub use scan::Template;
use serde::{
    Deserialize, Deserializer as _,
    de::{IgnoredAny, MapAccess, Visitor},
};
use serde_json::value::RawValue;

use wide::u8x16;

use super::bytes::{append_text, for_each_position, has, has_any};
use crate::error::Failure;

#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

pub fn validate(json: &str) -> Result<(), Failure> {
    if scan::is_valid(json) {
        return Ok(());
    }
    serde_json::from_str::<IgnoredAny>(json).map(drop).map_err(|error| invalid(json, &error))
}

/// Calls `visit` with each key and the text of its value. Fails unless `json` is exactly one object.
#[inline]
pub fn for_each_member<'a>(json: &'a str, mut visit: impl FnMut(Cow<'a, str>, &'a str)) -> Result<(), Failure> {
    let mut visited = 0_usize;
    let scanned = scan::members(json, |key, value| {
        visited += 1;
        visit(key.into(), value);
    });
    if scanned.is_some() {
        return Ok(());
    }
    parse_members(json, &mut |key, value| match visited.checked_sub(1) {
        Some(left) => visited = left,
        None => visit(key, value),
    })
}

/// The same by `serde_json` alone.
pub fn parse_members<'a>(json: &'a str, visit: &mut dyn FnMut(Cow<'a, str>, &'a str)) -> Result<(), Failure> {
    struct Members<F>(F);

    impl<'a, F: FnMut(Cow<'a, str>, &'a str)> Visitor<'a> for Members<F> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'a>>(mut self, mut map: A) -> Result<(), A::Error> {
            while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
                (self.0)(key, value.get());
            }
            Ok(())
        }
    }

    let mut reader = serde_json::Deserializer::from_str(json);
    reader.deserialize_map(Members(visit)).and_then(|()| reader.end()).map_err(|error| invalid(json, &error))
}

/// The text of an object's member. The last one wins where a key is repeated.
pub fn member<'a>(json: &'a str, name: &str) -> Option<&'a str> {
    let mut found = None;
    if json.trim_start().starts_with('{') {
        for_each_member(json, |key, value| found = if key == name { Some(value) } else { found }).ok()?;
    }
    found
}

/// The text of each element, if `json` is an array.
pub fn elements(json: &str) -> Option<Vec<&str>> {
    if let Some(elements) = scan::elements(json) {
        return Some(elements);
    }
    let elements: Vec<&RawValue> = json.trim_start().starts_with('[').then(|| serde_json::from_str(json).ok())??;
    Some(elements.into_iter().map(RawValue::get).collect())
}

/// A valid value as plain text: a string without its quotes and escapes, nothing for `null`, anything else as it is.
#[inline]
pub fn unquoted(value: &str) -> Result<Option<Cow<'_, str>>, Failure> {
    match value.as_bytes() {
        b"null" => Ok(None),
        _ if let Some(plain) = plain_string(value) => Ok(Some(Cow::Borrowed(plain))),
        [b'"', ..] => serde_json::from_str(value).map(|Text(text)| Some(text)).map_err(|error| invalid(value, &error)),
        _ => Ok(Some(Cow::Borrowed(value))),
    }
}

/// What is inside a valid value, if that is a string without escapes.
#[inline(always)]
fn plain_string(value: &str) -> Option<&str> {
    let [b'"', inside @ .., b'"'] = value.as_bytes() else { return None };
    (!has(b'\\', inside)).then(|| &value[1..value.len() - 1])
}

pub fn write_string(text: &str, out: &mut Vec<u8>) {
    out.push(b'"');
    if has_any(text.as_bytes(), special_bytes) {
        write_escaped(text.as_bytes(), out)
    } else {
        append_text(text.as_bytes(), out)
    }
    out.push(b'"');
}

fn write_escaped(text: &[u8], out: &mut Vec<u8>) {
    let mut copied = 0;
    for_each_position(text, special_bytes, |at| {
        append_text(&text[copied..at], out);
        match text[at] {
            byte @ (b'"' | b'\\') => out.extend_from_slice(&[b'\\', byte]),
            byte @ (8..=10 | 12 | 13) => out.extend_from_slice(&[b'\\', b"btn fr"[usize::from(byte) - 8]]),
            byte => out.extend_from_slice(format!("\\u{byte:04x}").as_bytes()),
        }
        copied = at + 1;
    });
    append_text(&text[copied..], out);
}

/// The bytes that a string cannot hold unescaped.
#[inline(always)]
fn special_bytes(lane: u8x16) -> u8x16 {
    let [quote, backslash, control] = [b'"', b'\\', 0x1F].map(u8x16::splat);
    lane.simd_eq(quote) | lane.simd_eq(backslash) | lane.min(control).simd_eq(lane)
}

#[cold]
fn invalid(json: &str, error: &serde_json::Error) -> Failure {
    let line_start: usize = json.split_inclusive('\n').take(error.line().saturating_sub(1)).map(str::len).sum();
    let at = json.floor_char_boundary(line_start + error.column().saturating_sub(1));
    let description = error.to_string();
    let why = match description.rsplit_once(" at line ") {
        _ if error.is_eof() => "it ends too early",
        _ if error.is_data() => "expected an object",
        Some((why, _)) => why,
        None => &description,
    };
    let column = crate::error::words::column_of(json, at);
    Failure::new("InvalidJson", format!("Not valid JSON at column {column}: {why}"))
        .at(at..json.ceil_char_boundary(at + 1))
}

/// The position of the quote that closes the string that opens at `at`.
pub fn string_end(bytes: &[u8], mut at: usize) -> Option<usize> {
    loop {
        at += 1 + bytes.get(at + 1..)?.iter().position(|byte| matches!(byte, b'"' | b'\\'))?;
        if bytes[at] == b'"' {
            return Some(at);
        }
        at += 1;
    }
}
