//! Where one record ends and the next begins. Only ours are sure to take one line each.

use std::ops::Range;

use memchr::{memchr, memrchr};

use super::splitter::{Splitter, is_element};

/// How many lines a message may take where nothing before it marks the record's start.
const MAX_MESSAGE_LINES: usize = 200;

/// One record's bytes, without the line break after them.
#[derive(Clone)]
pub struct Extent {
    pub bytes: Range<usize>,
    /// Counted from 0.
    pub first_line: u32,
    /// It could be neither placed in a record nor taken for one.
    pub is_stray: bool,
    /// It took in lines after its first.
    pub is_long: bool,
}

/// Each line without its ending.
fn lines(bytes: &[u8], from: usize) -> impl Iterator<Item = Range<usize>> {
    let mut next = from;
    std::iter::from_fn(move || {
        let (start, rest) = (next, bytes.get(next..).filter(|rest| !rest.is_empty())?);
        let len = memchr(b'\n', rest).unwrap_or(rest.len());
        next += len + 1;
        Some(start..start + len - usize::from(rest[..len].ends_with(b"\r")))
    })
}

impl Splitter {
    /// The records in bytes that start and end between records. Gives the number of lines too.
    pub fn records(&self, bytes: &[u8]) -> (Vec<Extent>, u32) {
        let mut records: Vec<Extent> = Vec::with_capacity(bytes.len() / 512);
        let (mut count, mut taken) = (0, 0);
        let diagnostics = self.layout.diagnostics().into_iter().filter(|is_on| *is_on).count();
        let needs_cell = self.has_landmarks() || diagnostics > 1 || self.layout.names().len() > 1;
        for (line, number) in lines(bytes, 0).zip(0..) {
            count = number + 1;
            if line.start < taken || (line.is_empty() && needs_cell) {
                continue;
            }
            let mut record = Extent { bytes: line.clone(), first_line: number, is_stray: false, is_long: false };
            if !self.has_landmarks() {
                record.bytes.end = self.loose_end(bytes, line.clone());
                (taken, record.is_long) = (record.bytes.end + 1, record.bytes.end > line.end);
            } else if let Some((start, _)) = self.start_at(bytes, line.clone()) {
                if start < line.start {
                    record.first_line -= memchr::memchr_iter(b'\n', &bytes[start..line.start]).count() as u32;
                    record.bytes.start = start;
                    give_up_from(&mut records, bytes, start);
                }
            } else if let Some(last) = records.last_mut().filter(|last| !last.is_stray) {
                (last.bytes.end, last.is_long) = (line.end, true);
                continue;
            } else {
                record.is_stray = true;
            }
            records.push(record);
        }
        if self.has_landmarks() && records.iter().any(|record| record.is_long) {
            records = records.into_iter().flat_map(|record| self.without_strays(bytes, record)).collect();
        }
        (records, count)
    }

    /// Where a record starts, at or after `least`. Only bytes without landmarks need to start between records.
    pub fn cut(&self, bytes: &[u8], least: usize) -> Option<usize> {
        let whole = &bytes[..memrchr(b'\n', bytes)? + 1];
        if !self.cuts_anywhere() {
            return self.records(whole).0.into_iter().map(|record| record.bytes.start).find(|start| *start >= least);
        }
        let next_line = least + memchr(b'\n', whole.get(least..)?)? + 1;
        if !self.has_landmarks() {
            return Some(next_line);
        }
        let sure_start = |line| self.start_at(whole, line).filter(|(start, is_sure)| *is_sure && *start >= next_line);
        lines(whole, next_line).find_map(sure_start).map(|(start, _)| start)
    }

    pub fn cuts_anywhere(&self) -> bool {
        self.has_landmarks() || self.layout.escaped || (self.layout.quote.is_none() && self.layout.names().len() < 2)
    }

    /// Where the record starts that this line is the landmark of, and whether it is beyond doubt.
    fn start_at(&self, bytes: &[u8], line: Range<usize>) -> Option<(usize, bool)> {
        let (layout, text) = (&self.layout, &bytes[line.clone()]);
        if layout.element_trace {
            // Cascading has no trace for some elements.
            let is_whole = |cells: super::splitter::Cells| {
                matches!(cells.element, Some(b"" | b"null" | b"unknown"))
                    && (!layout.message || cells.copy_len.is_some())
            };
            let is_start =
                is_element(self.cell(text).0) || (layout.stack_trace && self.split(text).is_some_and(is_whole));
            return is_start.then_some((line.start, true));
        }
        if !layout.message {
            return self.class_at(text).map(|_| (line.start, true));
        }
        let mut tails = memchr::memchr_iter(layout.delimiter, text).map(|at| &text[at + 1..]);
        tails.find(|tail| self.class_at(tail).is_some())?;
        let earlier = |start: &usize| Some(memrchr(b'\n', &bytes[..start.checked_sub(1)?]).map_or(0, |end| end + 1));
        let after_copy = |start: usize| {
            let (_, stack, copy) = self.find_stack(&bytes[start..], line.end - start)?;
            let opening = usize::from(bytes.get(start + stack) == layout.quote.as_ref());
            Some((start, bytes.get(start + stack + opening + copy?..)?)).filter(|_| start + stack >= line.start)
        };
        // A message is about as long as its copy, and holds no frames.
        let reach = if layout.line_delimiter.contains('\n') { usize::MAX } else { 2 * line.len() };
        let is_near = |start: &usize| line.start - start <= reach && !self.syntax.starts_structure(&bytes[*start..]);
        let starts =
            || [line.start].into_iter().chain(std::iter::successors(earlier(&line.start), earlier).take_while(is_near));
        let copies = || starts().take(MAX_MESSAGE_LINES).filter_map(after_copy);
        // A message's last line can look like the whole of it, but then no frame follows.
        let has_frames = |(_, rest): &(usize, &[u8])| rest.first() != Some(&layout.delimiter);
        let confirmed = copies().find(has_frames).or_else(|| copies().next()).map(|(start, _)| start);
        confirmed.map(|start| (start, true)).or(self.syntax.next_structure(text).map(|_| (line.start, false)))
    }

    /// The end of a record with no landmark: its line's, unless a quote is open or the header names more cells.
    fn loose_end(&self, bytes: &[u8], line: Range<usize>) -> usize {
        if self.cuts_anywhere() {
            return line.end;
        }
        let (width, delimiter) = (self.layout.names().len(), self.layout.delimiter);
        let (mut at, mut cells, mut joined, mut first_end) = (line.start, 1, 0, None);
        let mut is_cell_start = true;
        let end = loop {
            let closes =
                |close: &usize| bytes.get(at + close + 1).is_none_or(|next| [delimiter, b'\r', b'\n'].contains(next));
            at += self.closing_quote(&bytes[at..]).filter(|_| is_cell_start).filter(closes).unwrap_or(0);
            let end = memchr::memchr2(delimiter, b'\n', &bytes[at..]).map_or(bytes.len(), |found| at + found);
            is_cell_start = bytes.get(end) == Some(&delimiter);
            if is_cell_start {
                cells += 1;
            } else if cells >= width || joined == MAX_MESSAGE_LINES || end + 1 >= bytes.len() {
                break if cells == width { end } else { first_end.unwrap_or(end) };
            } else {
                (joined, first_end) = (joined + 1, first_end.or(Some(end)));
            }
            at = end + 1;
        };
        end - usize::from(bytes[line.start..end].ends_with(b"\r"))
    }

    /// The record, less any lines that cannot be part of it. Each of those stands alone.
    fn without_strays(&self, bytes: &[u8], record: Extent) -> Vec<Extent> {
        let (start, text) = (record.bytes.start, &bytes[record.bytes.clone()]);
        if !record.is_long {
            return vec![record];
        }
        let arguments_start = self.split(text).map(|cells| text.len() - cells.arguments.map_or(0, <[u8]>::len));
        let is_foreign = |line: &Range<usize>| match arguments_start {
            Some(arguments) => {
                let has_frames = self.layout.stack_trace && self.syntax.next_structure(&text[line.clone()]).is_some();
                line.start > arguments && has_frames
            }
            None => line.start > 0,
        };
        let mut pieces = vec![Extent { bytes: start..start, ..record }];
        for (line, first_line) in lines(text, 0).zip(record.first_line..).filter(|(line, _)| !line.is_empty()) {
            if pieces.len() > 1 || is_foreign(&line) {
                pieces.push(Extent {
                    bytes: start + line.start..start + line.end,
                    first_line,
                    is_stray: true,
                    is_long: false,
                });
            } else {
                pieces[0].bytes.end = start + line.end;
            }
        }
        pieces
    }
}

/// Takes back the lines from `start` on, which turned out to begin the next record.
fn give_up_from(records: &mut Vec<Extent>, bytes: &[u8], start: usize) {
    records.truncate(records.partition_point(|record| record.bytes.start < start));
    if let Some(last) = records.last_mut().filter(|last| last.bytes.end >= start) {
        let breaks = bytes[..start].iter().rev().take_while(|byte| matches!(byte, b'\r' | b'\n')).count();
        last.bytes.end = (start - breaks).max(last.bytes.start);
    }
}
