//! A chunk of records as columns.

use std::sync::Arc;

use super::{
    cells::{Cells, TextColumn, VOID},
    regular,
    scan::{Dialect, Extent, Quoting, Visitor, walk},
};
use crate::{
    error::{Failure, Warning, WarningKind, words::counted},
    format::{
        Records, TypedColumn,
        chunk::{Chunk, Found},
    },
    tuple::{Column, Faults, Type, digits::Digits, text::Span},
};

/// How one file's records are laid out.
pub struct Table {
    pub dialect: Dialect,
    /// The flow's columns, each with its place in this file.
    pub columns: Vec<(usize, TypedColumn)>,
    pub keeps_empty_rows: bool,
}

impl Table {
    /// With one column, a blank line is all that an empty cell can look like.
    pub fn keeps_blank_lines(&self) -> bool {
        self.columns.len() == 1
    }

    pub fn read(&self, chunk: Chunk) -> Records {
        let (text, bad_bytes) = chunk.text();
        let mut sorter = Sorter::new(self, text.as_str());
        let may_have_doubled_quotes = sorter.find_records();
        let Sorter { starts, firsts, records, lines, skipped, mut faults, .. } = sorter;
        let (width, records, whole) = (self.columns.len(), Arc::new(records), text.as_str());
        let cells = Arc::new(Cells {
            text: text.clone(),
            quote: self.dialect.quote,
            may_have_doubled_quotes,
            width,
            records: records.clone(),
            starts,
            firsts,
        });
        let column = |(place, column): &(usize, TypedColumn)| {
            if column.field.ty == Type::Text {
                return Column::deferred(TextColumn { cells: cells.clone(), place: *place });
            }
            let read = |rows: &[u32], faults: &mut Faults| {
                let (spans, spare) = cells.column(*place, rows.len(), |index| rows[index] as usize);
                let cell = |span: &Span| match span.map(|at| at as usize) {
                    [start, end] if end <= whole.len() => whole.get(start..end),
                    [start, end] => spare.get(start - whole.len()..end - whole.len()),
                };
                let mut found = Faults::default();
                let values = column.read(&spans.iter().map(cell).collect::<Vec<_>>(), &mut found);
                let in_record = |index: u32, failure: Failure| {
                    let (row, start) = (rows[index as usize] as usize, spans[index as usize][0]);
                    let within = |at: u32| (at - records[row][0]) as usize;
                    match cells.finder(*place)(row) {
                        // A cell that had doubled quotes was read from a copy, so the whole of it is marked.
                        Some((from, to)) if start as usize >= whole.len() => failure.at(within(from)..within(to)),
                        _ => failure.shifted(within(start)),
                    }
                };
                faults.absorb(found.map_failures(in_record), |index| index);
                values
            };
            let (find, bytes) = (cells.finder(*place), whole.as_bytes());
            column
                .read_quickly(
                    cells.firsts.len(),
                    #[inline(always)]
                    move |row| find(row).map_or(Digits::NONE, |(start, end)| Digits::within(bytes, start, end)),
                    &mut faults,
                    read,
                )
                .into()
        };
        let columns = self.columns.iter().map(column).collect();
        Records {
            skipped,
            ..chunk.into_records(columns, Found { spans: records, lines: Some(lines) }, &bad_bytes, faults)
        }
    }
}

/// Tells the table's rows from blank lines, empty rows and broken records.
struct Sorter<'a> {
    layout: &'a Table,
    text: &'a str,
    starts: Vec<u32>,
    /// The first entry in `starts` that no record has taken.
    next_cell: usize,
    firsts: Vec<u32>,
    records: Vec<Span>,
    lines: Vec<u32>,
    line: u32,
    skipped: Vec<u32>,
    faults: Faults,
}

impl<'a> Sorter<'a> {
    fn new(layout: &'a Table, text: &'a str) -> Self {
        let (starts, firsts, records, lines, skipped, faults) = Default::default();
        Self { layout, text, starts, next_cell: 0, firsts, records, lines, line: 0, skipped, faults }
    }

    /// Gives whether any cell may have doubled quotes.
    fn find_records(&mut self) -> bool {
        let bytes = self.text.as_bytes();
        let scanned = regular::starts(bytes, self.layout.dialect);
        let may_have_doubled_quotes = scanned.as_ref().is_none_or(|(.., found)| found.has_doubled_quotes);
        match scanned {
            Some((cells, records, found)) => self.take_regular(cells, records, found.has_quoted_lines),
            None => walk(bytes, self.layout.dialect, true, self),
        }
        self.starts.push(0);
        // Only the end of a file can end a chunk with blank lines, and there they are not records.
        while self.layout.keeps_blank_lines() && self.records.pop_if(|[start, end]| start == end).is_some() {
            self.firsts.pop();
            self.lines.pop();
        }
        may_have_doubled_quotes
    }

    fn take_regular(&mut self, cells: Vec<u32>, mut records: Vec<u32>, has_quoted_lines: bool) {
        let (bytes, width, mut start) = (self.text.as_bytes(), self.layout.columns.len(), 0);
        self.starts = cells;
        self.firsts.reserve(records.len() + 1);
        self.records.reserve(records.len() + 1);
        self.lines.reserve(records.len() + 1);
        let unended = (!bytes.ends_with(b"\n") && !bytes.is_empty()).then_some(bytes.len() as u32 + 1);
        records.extend(unended);
        let mut records = records.as_slice();
        loop {
            if !has_quoted_lines {
                records = self.take_whole(&mut start, records);
            }
            let Some(&next) = records.split_off_first() else { return };
            let line = &bytes[start..next as usize - 1];
            let cells = &self.starts[self.next_cell..];
            let found = if cells.get(width) == Some(&next) {
                width
            } else {
                cells.iter().take_while(|&&cell| cell < next).count()
            };
            let lines = if has_quoted_lines { 1 + memchr::memchr_iter(b'\n', line).count() as u32 } else { 1 };
            let end = start + line.len() - usize::from(line.ends_with(b"\r"));
            self.take(Extent { start, end, next: next as usize, lines }, found);
            start = next as usize;
        }
    }

    /// Takes records of one line for as long as they are plainly rows, and gives the rest. Each is where the next starts.
    fn take_whole<'r>(&mut self, start: &mut usize, records: &'r [u32]) -> &'r [u32] {
        let (bytes, width, least) = (self.text.as_bytes(), self.layout.columns.len(), self.least_row() + 2);
        let (before, starts, mut from) = (self.records.len(), &self.starts[self.next_cell..], *start);
        let mut spans = std::mem::take(&mut self.records);
        for (&next, cell) in records.iter().zip((width..starts.len()).step_by(width)) {
            let end = next as usize - 1;
            if starts[cell] != next || end + 1 < from + least {
                break;
            }
            spans.push([from as u32, (end - usize::from(bytes[end - 1] == b'\r')) as u32]);
            from = end + 1;
        }
        let (len, first) = ((spans.len() - before) as u32, self.next_cell as u32);
        self.firsts.extend((0..len).map(|row| first + row * width as u32));
        self.lines.extend(self.line..self.line + len);
        (self.records, self.line, *start) = (spans, self.line + len, from);
        self.next_cell += len as usize * width;
        &records[len as usize..]
    }

    /// A row shorter than this may be nothing but separators and quotes.
    fn least_row(&self) -> usize {
        Some(self.layout.columns.len()).filter(|&width| width > 1).map_or(0, |width| 3 * width)
    }

    #[inline(always)]
    fn take(&mut self, extent: Extent, found: usize) {
        if found == self.layout.columns.len() && extent.end - extent.start >= self.least_row() {
            self.add(extent, self.next_cell as u32);
        } else {
            self.take_odd(extent, found);
        }
        self.next_cell += found;
        self.line += extent.lines;
    }

    #[inline(always)]
    fn add(&mut self, extent: Extent, first: u32) {
        self.records.push([extent.start as u32, extent.end as u32]);
        self.firsts.push(first);
        self.lines.push(self.line);
    }

    fn take_odd(&mut self, extent: Extent, found: usize) {
        let (row, width, record) =
            (self.records.len(), self.layout.columns.len(), &self.text[extent.start..extent.end]);
        let Dialect { separator, quote } = self.layout.dialect;
        let is_blank = |cell: &[u8]| cell.is_empty() || quote.is_some_and(|quote| cell == [quote; 2]);
        if found == 1 && record.trim().is_empty() {
            return;
        }
        if !self.layout.keeps_empty_rows && record.as_bytes().split(|&byte| byte == separator).all(is_blank) {
            self.skipped.push(row as u32);
        } else if found == width {
            return self.add(extent, self.next_cell as u32);
        } else {
            let message = format!(
                "The row has {}, and the table has {}",
                counted(found as u64, "cell"),
                counted(width as u64, "column")
            );
            self.faults
                .fail(row, Failure::new("WrongCellCount", message).within("ReadError", "Cannot read the record"));
        }
        self.add(extent, VOID);
    }
}

impl Visitor for Sorter<'_> {
    const CELLS: bool = true;

    #[inline(always)]
    fn cell(&mut self, start: usize, _: usize, quoting: Quoting) {
        self.starts.push(start as u32 - u32::from(quoting != Quoting::None));
    }

    #[inline]
    fn record(&mut self, extent: Extent) -> bool {
        self.take(extent, self.starts.len() - self.next_cell);
        true
    }

    fn broken(&mut self, extent: Extent, opened: usize, horizon: usize) {
        let why = if horizon == self.text.len() { "is never closed" } else { "is closed in the middle of a cell" };
        let start = opened.min(extent.end) - extent.start;
        let failure = Failure::new("BrokenQuote", format!("A quote that opens a cell {why}"))
            .at(start..extent.end - extent.start);
        self.faults.fail(self.records.len(), failure.within("ReadError", "Cannot read the record"));
        self.add(extent, VOID);
        self.next_cell = self.starts.len();
        self.line += 1;
        let swallowed = self
            .text
            .as_bytes()
            .get(extent.next..horizon)
            .unwrap_or_default()
            .split_inclusive(|&byte| byte == b'\n')
            .count();
        if swallowed > 0 {
            let message = format!(
                "a broken quote on the line before ran over {}, which were read again as records",
                counted(swallowed as u64, "line")
            );
            self.faults
                .warnings
                .push((self.records.len() as u32, Warning { kind: WarningKind::LinesReread, message: message.into() }));
        }
    }
}
