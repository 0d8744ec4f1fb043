//! Finding the records in a JSON file: one on each line, the elements of an array, or objects one after another.

use std::sync::Arc;

use super::read::Fields;
use crate::{
    error::{Code, Error, Result},
    format::{
        Records,
        chunk::{Chunk, Chunker, Found, MAX_RECORD_BYTES},
        lines,
    },
    tuple::{
        Faults,
        json::{self, string_end},
        text::{Span, Within},
    },
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    Lines,
    /// Objects that spread over several lines.
    Stream,
    Array,
}

pub struct Splitter {
    pub framing: Framing,
    is_closed: bool,
    /// The array is a member of an object, so more may follow it.
    is_inside: bool,
}

impl Splitter {
    /// Moves the chunker to the first record. `inside` is the key of an array in the file's one object.
    pub fn begin(chunker: &mut Chunker, inside: Option<&str>) -> Result<Self> {
        if chunker.file().excerpt.is_some() {
            return Ok(Self { framing: Framing::Lines, is_closed: false, is_inside: false });
        }
        let name = chunker.file().name.clone();
        let bytes = chunker.peek_until(MAX_RECORD_BYTES, |bytes| match inside {
            Some(key) => array_member(bytes, key).is_some(),
            None => {
                bytes.trim_ascii_start().starts_with(b"[")
                    || bytes.trim_ascii_start().split_inclusive(|&byte| byte == b'\n').nth(1).is_some()
                    || bytes.ends_with(b"}\n")
            }
        })?;
        let (framing, start) = match inside {
            Some(key) => {
                let missing =
                    || Error::backend(Code::Layout, format!("{name}: its object has no array called `{key}`"));
                (Framing::Array, array_member(bytes, key).ok_or_else(missing)?)
            }
            None => framing(bytes),
        };
        chunker.skip(start);
        Ok(Self { framing, is_closed: false, is_inside: inside.is_some() })
    }

    /// The next chunk, with its records unless they are simply its lines.
    pub fn next(&mut self, chunker: &mut Chunker, size: usize) -> Result<Option<(Chunk, Option<Vec<Span>>)>> {
        if self.framing == Framing::Lines {
            return Ok(chunker.next(size, &mut lines::cut)?.map(|chunk| (chunk, None)));
        }
        let name = chunker.file().name.clone();
        let refuse = |why: String| Err(Error::backend(Code::Layout, format!("{name}: {why}")));
        if self.is_closed {
            let line = chunker.line();
            let rest = chunker.peek_until(MAX_RECORD_BYTES, |rest| !rest.trim_ascii().is_empty())?;
            return if self.is_inside || rest.trim_ascii().is_empty() {
                Ok(None)
            } else {
                refuse(format!("more follows the array that ends on line {line}"))
            };
        }
        let (is_array, mut last) = (self.framing == Framing::Array, None);
        let mut cut = |bytes: &[u8]| last.insert(values(bytes, is_array)).end;
        let chunk = chunker.next(size, &mut cut)?;
        let len = chunk.as_ref().map_or(0, |chunk| chunk.bytes.len());
        let mut found = last
            .filter(|found| found.end == Some(len))
            .unwrap_or_else(|| values(chunk.as_ref().map_or(&[], |chunk| &chunk.bytes), is_array));
        self.is_closed = found.is_closed;
        match chunk {
            Some(chunk) if chunk.is_oversize => refuse(format!(
                "the value on line {} does not end within {} MB",
                chunk.first_line,
                MAX_RECORD_BYTES >> 20
            )),
            _ if is_array && !found.is_closed && found.end != Some(len) => {
                refuse(format!("the file ends on line {} before its array does", chunker.line()))
            }
            Some(chunk) => {
                // What is left at the end of the file is a record too, though a broken one.
                let rest = &chunk.bytes[found.end.unwrap_or(0)..];
                if !rest.trim_ascii().is_empty() {
                    found.spans.push([(len - rest.trim_ascii_start().len()) as u32, len as u32]);
                }
                if is_array && !chunk.bytes[found.end.unwrap_or(len)..].trim_ascii().is_empty() && !self.is_inside {
                    return refuse("more follows its array".into());
                }
                found.spans.retain(|span| !is_array || Some(span[1] as usize) <= found.end);
                Ok(Some((chunk, Some(found.spans))))
            }
            None => Ok(None),
        }
    }
}

/// How a file that starts so is framed, and where its records start.
pub fn framing(bytes: &[u8]) -> (Framing, usize) {
    let text = bytes.trim_ascii_start();
    let mut lines = text.split(|&byte| byte == b'\n');
    let is_complete = |line: &[u8]| str::from_utf8(line).is_ok_and(|line| json::validate(line).is_ok());
    // As in `[INFO] started`.
    let is_tagged = |inside: &[u8]| {
        let found = values(inside, true);
        !inside.trim_ascii_start().starts_with(b"{")
            && found.is_closed
            && found.end < Some(inside.trim_ascii_end().len())
    };
    match (lines.next().unwrap_or_default(), lines.next()) {
        ([b'[', inside @ ..], _) if is_tagged(inside) => (Framing::Lines, 0),
        (only @ [b'{', ..], None | Some([] | [b'\r']))
            if lines.next().is_none() && values(only, false).spans.len() > 1 =>
        {
            (Framing::Stream, 0)
        }
        ([b'[', ..], _) => (Framing::Array, bytes.len() - text.len() + 1),
        (first, Some(second))
            if !is_complete(first)
                && (second.trim_ascii_start().starts_with(b"\"") || first.trim_ascii_end().ends_with(b"[")) =>
        {
            (Framing::Stream, 0)
        }
        _ => (Framing::Lines, 0),
    }
}

#[derive(Default)]
pub struct Values {
    pub spans: Vec<Span>,
    /// Just past the last whole value, or past the array.
    end: Option<usize>,
    is_closed: bool,
}

/// The whole values at the start of some bytes. It only matches brackets; a record's own syntax is checked when it is read.
pub fn values(bytes: &[u8], in_array: bool) -> Values {
    let (mut found, mut start, mut depth, mut at) = (Values::default(), None, 0_usize, 0);
    while let Some(&byte) = bytes.get(at) {
        let mut ends = None;
        match byte {
            b',' | b']' if depth == 0 && (in_array || byte == b',') => {
                ends = Some(bytes[..at].trim_ascii_end().len());
                found.is_closed = byte == b']';
            }
            b' ' | b'\t' | b'\r' | b'\n' => {}
            _ => {
                start.get_or_insert(at);
                match byte {
                    b'"' => at = string_end(bytes, at).unwrap_or(bytes.len()),
                    b'{' | b'[' => depth += 1,
                    b'}' | b']' => {
                        depth = depth.saturating_sub(1);
                        ends = (depth == 0).then_some(at + 1);
                    }
                    _ => {}
                }
            }
        }
        at += 1;
        if let Some(end) = ends {
            found.spans.extend(start.take().map(|start| [start as u32, end as u32]));
            found.end = Some(at);
        }
        if found.is_closed {
            break;
        }
    }
    found
}

/// Each array directly inside the outermost object: its key, and where its elements start.
pub fn array_members(bytes: &[u8]) -> impl Iterator<Item = (&[u8], usize)> {
    let (mut at, mut depth, mut key) = (0, 0_usize, &bytes[..0]);
    std::iter::from_fn(move || {
        loop {
            let byte = *bytes.get(at)?;
            at += 1;
            match byte {
                b'"' => {
                    let end = string_end(bytes, at - 1)?;
                    (key, at) = (&bytes[at..end], end + 1);
                }
                b'{' | b'[' => depth += 1,
                b'}' | b']' => depth = depth.checked_sub(1).filter(|&depth| depth > 0)?,
                _ => {}
            }
            if byte == b'[' && depth == 2 {
                return Some((key, at));
            }
        }
    })
}

fn array_member(bytes: &[u8], wanted: &str) -> Option<usize> {
    array_members(bytes).find(|(key, _)| *key == wanted.as_bytes()).map(|(_, start)| start)
}

pub fn read(chunk: Chunk, spans: Option<Vec<Span>>, fields: &Fields) -> Records {
    let (spans, lines) = match spans {
        Some(spans) => {
            let (mut line, mut counted) = (0, 0);
            let line_of = |span: &Span| {
                line += memchr::memchr_iter(
                    b'\n',
                    &chunk.bytes[std::mem::replace(&mut counted, span[0] as usize)..span[0] as usize],
                )
                .count() as u32;
                line
            };
            let lines = spans.iter().map(line_of).collect();
            (spans, Some(lines))
        }
        None => {
            let has_text =
                |&[start, end]: &Span| !chunk.bytes[start as usize..end as usize].trim_ascii_start().is_empty();
            match lines::spans(&chunk.bytes) {
                spans if spans.iter().all(has_text) => (spans, None),
                spans => {
                    let (spans, lines) = spans.into_iter().zip(0..).filter(|(span, _)| has_text(span)).unzip();
                    (spans, Some(lines))
                }
            }
        }
    };
    let ((text, bad_bytes), mut faults) = (chunk.text(), Faults::default());
    let columns = fields.read(Within::Text(text), spans.len(), |row| Some(spans[row]), &mut faults);
    chunk.into_records(columns, Found { spans: Arc::new(spans), lines }, &bad_bytes, faults)
}
