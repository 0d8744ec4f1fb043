//! Backslash escapes, which keep a record on one line and let it be read back exactly.

use wide::u8x16;

use crate::tuple::bytes::{append_text, has, has_any, within_range};

/// A cell that stands for null. No text is written so, because its backslash would be doubled.
pub const NULL: &[u8] = b"\\N";

pub fn escape(bytes: &[u8], out: &mut Vec<u8>) {
    // The control characters outside ASCII all start with 0xC2.
    let is_special = |lane: u8x16| {
        let is = |byte| lane.simd_eq(u8x16::splat(byte));
        within_range(lane, 0..=0x1F) | is(b'\\') | is(0x7F) | is(0xC2)
    };
    let is_text =
        || !has_any(bytes, |lane| within_range(lane, 0x80..=0xFF)) || simdutf8::basic::from_utf8(bytes).is_ok();
    if !has_any(bytes, is_special) && is_text() {
        return append_text(bytes, out);
    }
    for piece in bytes.utf8_chunks() {
        for c in piece.valid().chars() {
            match c {
                '\t' => out.extend_from_slice(b"\\t"),
                '\n' => out.extend_from_slice(b"\\n"),
                '\r' => out.extend_from_slice(b"\\r"),
                '\\' => out.extend_from_slice(b"\\\\"),
                _ if c.is_control() => hex(c.encode_utf8(&mut [0; 4]).as_bytes(), out),
                _ => out.extend_from_slice(c.encode_utf8(&mut [0; 4]).as_bytes()),
            }
        }
        hex(piece.invalid(), out);
    }
}

pub fn escaped(bytes: &[u8]) -> String {
    escaped_onto(String::new(), bytes)
}

pub fn escaped_onto(text: String, bytes: &[u8]) -> String {
    let mut out = text.into_bytes();
    escape(bytes, &mut out);
    String::from_utf8(out).unwrap_or_default()
}

fn hex(bytes: &[u8], out: &mut Vec<u8>) {
    bytes.iter().for_each(|byte| out.extend_from_slice(format!("\\x{byte:02X}").as_bytes()));
}

/// Lines joined by `delimiter`. Where a line could be taken to hold one, its first character is spelled another way.
pub fn join<'a>(lines: impl Iterator<Item = &'a str>, delimiter: &str, out: &mut Vec<u8>) {
    let first = &delimiter[..delimiter.ceil_char_boundary(1)];
    let Some(first_char) = first.chars().next() else { return };
    for (index, line) in lines.enumerate() {
        if index > 0 {
            escape(delimiter.as_bytes(), out);
        }
        let mut done = 0;
        let searched = if has(first.as_bytes()[0], line.as_bytes()) { line } else { "" };
        for (at, _) in searched.match_indices(first_char) {
            // A delimiter could also start in the line and end in the real delimiter after it.
            if line[at..].bytes().chain(delimiter.bytes()).take(delimiter.len()).eq(delimiter.bytes()) {
                escape(&line.as_bytes()[done..at], out);
                match first.as_bytes() {
                    &[byte] if byte.is_ascii_punctuation() && byte != b'\\' => out.extend_from_slice(&[b'\\', byte]),
                    bytes => bytes.iter().for_each(|byte| out.extend_from_slice(format!("\\X{byte:02X}").as_bytes())),
                }
                done = at + first.len();
            }
        }
        escape(&line.as_bytes()[done..], out);
    }
}

/// The first byte that `cell` stands for, and how long its spelling is.
fn next_byte(cell: &[u8]) -> Option<(u8, usize)> {
    let digit = |byte: u8| char::from(byte).to_digit(16).map(|digit| digit as u8);
    Some(match *cell {
        [] => return None,
        [b'\\', b't', ..] => (b'\t', 2),
        [b'\\', b'n', ..] => (b'\n', 2),
        [b'\\', b'r', ..] => (b'\r', 2),
        [b'\\', b'x' | b'X', high, low, ..] if let (Some(high), Some(low)) = (digit(high), digit(low)) => {
            (high * 16 + low, 4)
        }
        [b'\\', byte, ..] if byte.is_ascii_punctuation() => (byte, 2),
        [byte, ..] => (byte, 1),
    })
}

pub fn unescape(mut cell: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(cell.len());
    while let Some(at) = memchr::memchr(b'\\', cell) {
        bytes.extend_from_slice(&cell[..at]);
        let (byte, len) = next_byte(&cell[at..]).unwrap_or((b'\\', 1));
        bytes.push(byte);
        cell = &cell[at + len..];
    }
    bytes.extend_from_slice(cell);
    bytes
}

/// The reverse of [`join`].
pub fn split(mut cell: &[u8], delimiter: &str) -> Vec<String> {
    let delimiter = escaped(delimiter.as_bytes()).into_bytes();
    let (mut lines, mut line) = (Vec::new(), Vec::new());
    while let Some((byte, len)) = next_byte(cell) {
        if let Some(rest) = cell.strip_prefix(delimiter.as_slice()).filter(|_| !delimiter.is_empty()) {
            lines.push(std::mem::take(&mut line));
            cell = rest;
        } else {
            line.push(byte);
            cell = &cell[len..];
        }
    }
    lines.push(line);
    lines.iter().map(|line| String::from_utf8_lossy(line).into_owned()).collect()
}
