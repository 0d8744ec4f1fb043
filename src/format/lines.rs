//! Text with a record on each line, or on each run of lines.

use std::sync::Arc;

use regex::bytes::Regex;

use super::{
    Records,
    chunk::{Chunk, Found},
};
use crate::tuple::{
    Column, Faults,
    processor::positions_after,
    text::{Span, Spans, Within},
};

/// The end of the last whole line.
pub fn cut(bytes: &[u8]) -> Option<usize> {
    memchr::memrchr(b'\n', bytes).map(|end| end + 1)
}

/// The start of the last whole line that begins a record.
pub fn cut_before_start(bytes: &[u8], start: &Regex) -> Option<usize> {
    let mut end = memchr::memrchr(b'\n', bytes)?;
    loop {
        let line_start = memchr::memrchr(b'\n', &bytes[..end])? + 1;
        if start.is_match(without_return(&bytes[line_start..end])) {
            return Some(line_start);
        }
        end = line_start - 1;
    }
}

/// Each line without its line ending.
pub fn spans(bytes: &[u8]) -> Vec<Span> {
    let (mut nexts, mut start) = (positions_after(b'\n', bytes), 0);
    nexts.extend(bytes.last().filter(|&&last| last != b'\n').map(|_| bytes.len() as u32 + 1));
    let line = |next: u32| {
        let start = std::mem::replace(&mut start, next);
        [start, start + without_return(&bytes[start as usize..next as usize - 1]).len() as u32]
    };
    nexts.into_iter().map(line).collect()
}

/// One text field for each record. With `start`, a line that does not match it continues the record before.
pub fn read(chunk: Chunk, start: Option<&Regex>, trims_blank_lines: bool) -> Records {
    let (mut spans, mut lines) = (spans(&chunk.bytes), None);
    if let Some(start) = start {
        let (mut records, mut first_lines) = (Vec::<Span>::new(), Vec::new());
        for (number, [from, to]) in spans.into_iter().enumerate() {
            match records.last_mut() {
                Some(_) if trims_blank_lines && chunk.bytes[from as usize..to as usize].trim_ascii().is_empty() => {}
                Some(record) if !start.is_match(&chunk.bytes[from as usize..to as usize]) => record[1] = to,
                _ => {
                    records.push([from, to]);
                    first_lines.push(number as u32);
                }
            }
        }
        (spans, lines) = (records, Some(first_lines));
    }
    let (spans, (text, bad_bytes)) = (Arc::new(spans), chunk.text());
    let mut column =
        Column::deferred(Spans { within: Within::Text(text.clone()), table: spans.clone(), first: 0, stride: 1 });
    if start.is_some() && text.as_str().contains('\r') {
        let unix = |&[from, to]: &Span| text.as_str()[from as usize..to as usize].replace("\r\n", "\n");
        column = crate::tuple::cell::collect(spans.iter().map(unix)).into();
    }
    chunk.into_records(vec![column], Found { spans, lines }, &bad_bytes, Faults::default())
}

fn without_return(line: &[u8]) -> &[u8] {
    line.strip_suffix(b"\r").unwrap_or(line)
}
