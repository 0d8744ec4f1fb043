//! A chunk of records as columns.

use std::sync::Arc;

use super::scan::{Dialect, Extent, Quoting, Visitor, walk};
use crate::{
    error::{Failure, Warning, WarningKind, words::counted},
    format::{
        Records, TypedColumn,
        chunk::{Chunk, Found},
    },
    tuple::{
        Column, Faults, Type,
        text::{NO_SPAN, SharedText, Span, Spans, Within},
    },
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
        let mut cells = Cells::new(self, &text);
        walk(text.as_str().as_bytes(), self.dialect, true, &mut cells);
        cells.drop_trailing_blank_lines();
        let Cells { table, records, lines, unescaped, skipped, mut faults, .. } = cells;
        let (width, table, unescaped) = (self.columns.len(), Arc::new(table), SharedText::from(unescaped));
        let (whole, spare) = (text.as_str(), unescaped.as_str());
        let column = |(place, column): &(usize, TypedColumn)| {
            if column.field.ty == Type::Text {
                let within = Within::Either(text.clone(), unescaped.clone());
                return Column::deferred(Spans { within, table: table.clone(), first: *place, stride: width });
            }
            let span = |row: usize| table[row * width + place].map(|at| at as usize);
            let cell = |row| match span(row) {
                [start, end] if end <= whole.len() => whole.get(start..end),
                [start, end] => spare.get(start - whole.len()..end - whole.len()),
            };
            let mut found = Faults::default();
            let values = column.read(records.len(), cell, &mut found);
            let in_record =
                |row: u32, failure: Failure| failure.shifted(span(row as usize)[0] - records[row as usize][0] as usize);
            faults.absorb(found.map_failures(in_record), |row| row);
            values.into()
        };
        let columns = self.columns.iter().map(column).collect();
        Records {
            skipped,
            ..chunk.into_records(columns, Found { spans: Arc::new(records), lines: Some(lines) }, &bad_bytes, faults)
        }
    }
}

struct Cells<'a> {
    layout: &'a Table,
    text: &'a str,
    /// Row after row, each exactly as wide as the header.
    table: Vec<Span>,
    records: Vec<Span>,
    lines: Vec<u32>,
    line: u32,
    /// The cells that had doubled quotes. Their spans count on from the end of the text.
    unescaped: String,
    skipped: Vec<u32>,
    faults: Faults,
}

impl<'a> Cells<'a> {
    fn new(layout: &'a Table, text: &'a SharedText) -> Self {
        let (text, (unescaped, skipped, faults)) = (text.as_str(), Default::default());
        let (table, records, lines) = (
            Vec::with_capacity(text.len() / 6),
            Vec::with_capacity(text.len() / 48),
            Vec::with_capacity(text.len() / 48),
        );
        Self { layout, text, table, records, lines, line: 0, unescaped, skipped, faults }
    }

    fn add(&mut self, extent: Extent) {
        self.records.push([extent.start as u32, extent.end as u32]);
        self.lines.push(self.line);
    }

    /// Adds a record that has no cells to give.
    fn add_void(&mut self, extent: Extent) {
        let width = self.layout.columns.len();
        self.table.truncate(self.records.len() * width);
        self.table.resize((self.records.len() + 1) * width, NO_SPAN);
        self.add(extent);
    }

    #[cold]
    fn add_odd(&mut self, extent: Extent, found: usize) {
        let (row, width) = (self.records.len(), self.layout.columns.len());
        let is_empty = self.table[row * width..].iter().all(|[start, end]| start == end);
        if found == 1 && self.text[extent.start..extent.end].trim().is_empty() {
            self.table.truncate(row * width);
        } else if is_empty && !self.layout.keeps_empty_rows {
            self.skipped.push(row as u32);
            self.add_void(extent);
        } else if found == width {
            self.add(extent);
        } else {
            let message = format!(
                "The row has {}, and the table has {}",
                counted(found as u64, "cell"),
                counted(width as u64, "column")
            );
            self.faults
                .fail(row, Failure::new("WrongCellCount", message).within("ReadError", "Cannot read the record"));
            self.add_void(extent);
        }
    }

    /// Only the end of a file can end a chunk with blank lines, and there they are not records.
    fn drop_trailing_blank_lines(&mut self) {
        while self.layout.keeps_blank_lines() && self.records.pop_if(|[start, end]| start == end).is_some() {
            self.table.pop();
            self.lines.pop();
        }
    }
}

impl Visitor for Cells<'_> {
    const CELLS: bool = true;

    #[inline(always)]
    fn cell(&mut self, start: usize, end: usize, quoting: Quoting) {
        if quoting != Quoting::Escaped {
            return self.table.push([start as u32, end as u32]);
        }
        let (from, quote) = (self.text.len() + self.unescaped.len(), self.layout.dialect.quote.map(char::from));
        let mut is_second = false;
        self.unescaped.extend(self.text[start..end].chars().filter(|&c| {
            is_second = Some(c) == quote && !is_second;
            is_second || Some(c) != quote
        }));
        self.table.push([from as u32, (self.text.len() + self.unescaped.len()) as u32]);
    }

    #[inline]
    fn record(&mut self, extent: Extent) -> bool {
        let width = self.layout.columns.len();
        let found = self.table.len() - self.records.len() * width;
        // A row this short may be nothing but separators and quotes.
        if found == width && (extent.end - extent.start >= 3 * width || width == 1) {
            self.add(extent)
        } else {
            self.add_odd(extent, found)
        }
        self.line += extent.lines;
        true
    }

    fn broken(&mut self, extent: Extent, opened: usize, horizon: usize) {
        let why = if horizon == self.text.len() { "is never closed" } else { "is closed in the middle of a cell" };
        let start = opened.min(extent.end) - extent.start;
        let failure = Failure::new("BrokenQuote", format!("A quote that opens a cell {why}"))
            .at(start..extent.end - extent.start);
        self.faults.fail(self.records.len(), failure.within("ReadError", "Cannot read the record"));
        self.add_void(extent);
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
