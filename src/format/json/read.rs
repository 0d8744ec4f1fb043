//! Declared fields out of JSON objects.

use std::{
    borrow::Cow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use arrow_array::ArrayRef;

use super::locate::Keys;
use crate::{
    error::Failure,
    format::TypedColumn,
    tuple::{
        Column, Faults, Type,
        bytes::has,
        digits::Digits,
        json::unquoted,
        text::{NO_SPAN, Span, Spans, Within},
    },
};

pub struct Fields {
    columns: Vec<TypedColumn>,
    keys: Keys,
    /// Whether each column has been met in any record.
    found: Vec<AtomicBool>,
}

impl Fields {
    pub fn new(columns: Vec<TypedColumn>) -> Self {
        let keys = Keys::of(columns.iter().map(|column| column.field.name.as_str()));
        Self { found: columns.iter().map(|_| AtomicBool::new(false)).collect(), columns, keys }
    }

    pub fn never_found(&self) -> impl Iterator<Item = &str> {
        self.columns
            .iter()
            .zip(&self.found)
            .filter(|(_, found)| !found.load(Ordering::Relaxed))
            .map(|(column, _)| column.field.name.as_str())
    }

    /// One column for each field. `record` gives where each is. A failure's span is within its record.
    pub fn read(
        &self,
        within: Within,
        len: usize,
        record: impl Fn(usize) -> Option<Span>,
        faults: &mut Faults,
    ) -> Vec<Column> {
        let width = self.columns.len();
        let mut values = Values { table: self.keys.locate(&within, len, width, &record, faults), width, within };
        let may_escape = match &values.within {
            Within::Text(text) => memchr::memchr(b'\\', text.as_str().as_bytes()).is_some(),
            _ => true,
        };
        let build = |(index, column): (usize, &TypedColumn)| {
            if (0..len).any(|row| values.get(row, index).is_some()) {
                self.found[index].store(true, Ordering::Relaxed);
            }
            let has_escape = |row| values.get(row, index).is_some_and(|value| has(b'\\', value.as_bytes()));
            if column.field.ty == Type::Json
                || column.field.ty == Type::Text && !(may_escape && (0..len).any(has_escape))
            {
                values.trim(index, column.field.ty == Type::Text);
                return None;
            }
            let mut found = Faults::default();
            let built = values.convert(index, column, &mut found);
            let in_record =
                |row: u32, failure: Failure| match (values.table[row as usize * width + index], record(row as usize)) {
                    (NO_SPAN, _) | (_, None) => failure,
                    ([start, end], Some([first, _])) => failure.at((start - first) as usize..(end - first) as usize),
                };
            faults.absorb(found.map_failures(in_record), |row| row);
            Some(built.into())
        };
        let built: Vec<Option<Column>> = self.columns.iter().enumerate().map(build).collect();
        let table = Arc::new(values.table);
        let spans = |first| {
            Column::deferred(Spans { within: values.within.clone(), table: table.clone(), first, stride: width })
        };
        built.into_iter().enumerate().map(|(index, built)| built.unwrap_or_else(|| spans(index))).collect()
    }
}

/// Where each record's values are, row by row.
struct Values {
    within: Within,
    table: Vec<Span>,
    width: usize,
}

impl Values {
    #[inline(always)]
    fn get(&self, row: usize, column: usize) -> Option<&str> {
        let [start, end] = self.table[row * self.width + column];
        self.within.text(row).get(start as usize..end as usize)
    }

    /// Takes out a column's nulls, and perhaps its quotes.
    fn trim(&mut self, column: usize, unquotes: bool) {
        for (row, spans) in self.table.chunks_exact_mut(self.width).enumerate() {
            let [start, end] = spans[column];
            match self.within.text(row).as_bytes().get(start as usize) {
                Some(b'"') if unquotes => spans[column] = [start + 1, end - 1],
                Some(b'n') => spans[column] = NO_SPAN,
                _ => {}
            }
        }
    }

    fn convert(&self, index: usize, column: &TypedColumn, faults: &mut Faults) -> ArrayRef {
        let (table, width) = (self.table.as_slice(), self.width);
        column.read_quickly(
            table.len() / width,
            #[inline(always)]
            move |row| {
                let [start, end] = table[row * width + index];
                Digits::within(self.within.text(row).as_bytes(), start, end)
            },
            faults,
            |rows, faults| {
                let decoded = |(place, &row): (usize, &u32)| {
                    unquoted(self.get(row as usize, index)?).map_err(|failure| faults.fail(place, failure)).ok()?
                };
                let texts: Vec<Option<Cow<str>>> = rows.iter().enumerate().map(decoded).collect();
                column.read(&texts.iter().map(Option::as_deref).collect::<Vec<_>>(), faults)
            },
        )
    }
}
