//! Declared fields out of JSON objects.

use std::{
    borrow::Cow,
    sync::atomic::{AtomicBool, Ordering},
};

use crate::{
    error::Failure,
    format::TypedColumn,
    tuple::{
        Column, Faults, Type,
        cell::collect_nullable,
        json::{for_each_member, unquoted},
    },
};

pub struct Fields {
    columns: Vec<TypedColumn>,
    keys: Vec<Key>,
    /// Whether each column has been met in any record.
    found: Vec<AtomicBool>,
}

/// A key to look for in one object.
struct Key {
    name: String,
    column: Option<usize>,
    inside: Vec<Key>,
}

impl Fields {
    pub fn new(columns: Vec<TypedColumn>) -> Self {
        let mut keys = Vec::new();
        columns.iter().enumerate().for_each(|(index, column)| add_path(&mut keys, &column.field.name, index, true));
        Self { found: columns.iter().map(|_| AtomicBool::new(false)).collect(), columns, keys }
    }

    pub fn never_found(&self) -> impl Iterator<Item = &str> {
        self.columns
            .iter()
            .zip(&self.found)
            .filter(|(_, found)| !found.load(Ordering::Relaxed))
            .map(|(column, _)| column.field.name.as_str())
    }

    /// One column for each field. A failure's span is within its record.
    pub fn read<'a>(&self, len: usize, record: impl Fn(usize) -> Option<&'a str>, faults: &mut Faults) -> Vec<Column> {
        let width = self.columns.len();
        let mut table: Vec<Option<&str>> = vec![None; len * width];
        for row in 0..len {
            let values = &mut table[row * width..(row + 1) * width];
            if let Some(Err(failure)) = record(row).map(|json| pick(json, &self.keys, values)) {
                values.fill(None);
                faults.fail(row, failure.within("ReadError", "Cannot read the record"));
            }
        }
        let column = |(index, column): (usize, &TypedColumn)| {
            let value = |row: usize| table[row * width + index];
            if (0..len).any(|row| value(row).is_some()) {
                self.found[index].store(true, Ordering::Relaxed);
            }
            let mut found = Faults::default();
            let mut text = |row| unquoted(value(row)?).map_err(|failure| found.fail(row, failure)).ok()?;
            let values = match column.field.ty {
                Type::Json => collect_nullable((0..len).map(|row| value(row).filter(|json| *json != "null"))),
                Type::Text => collect_nullable((0..len).map(text)),
                _ => {
                    let texts: Vec<Option<Cow<str>>> = (0..len).map(&mut text).collect();
                    column.read(len, |row| texts[row].as_deref(), &mut found)
                }
            };
            let in_record = |row: u32, failure: Failure| match value(row as usize).zip(record(row as usize)) {
                Some((value, record)) => {
                    failure.at(0..value.len()).shifted(value.as_ptr().addr() - record.as_ptr().addr())
                }
                None => failure,
            };
            faults.absorb(found.map_failures(in_record), |row| row);
            values.into()
        };
        self.columns.iter().enumerate().map(column).collect()
    }
}

/// `a.b` is the key `b` inside `a`, and at the top also a key that is spelled with the dot.
fn add_path(keys: &mut Vec<Key>, path: &str, column: usize, is_top: bool) {
    fn entry<'a>(keys: &'a mut Vec<Key>, name: &str) -> &'a mut Key {
        let index = keys.iter().position(|key| key.name == name).unwrap_or_else(|| {
            keys.push(Key { name: name.to_owned(), column: None, inside: Vec::new() });
            keys.len() - 1
        });
        &mut keys[index]
    }
    if is_top || !path.contains('.') {
        entry(keys, path).column = Some(column);
    }
    if let Some((outer, rest)) = path.split_once('.') {
        add_path(&mut entry(keys, outer).inside, rest, column, false);
    }
}

fn pick<'a>(json: &'a str, keys: &[Key], values: &mut [Option<&'a str>]) -> Result<(), Failure> {
    for_each_member(json, |name, value| {
        let alike = || keys.iter().filter(|key| key.name.eq_ignore_ascii_case(&name));
        let Some(first) = alike().next() else { return };
        // A key in another letter case only fills a gap that the exact one has left.
        let (key, is_exact) = alike().find(|key| key.name == name).map_or((first, false), |key| (key, true));
        if let Some(column) = key.column.filter(|&column| is_exact || values[column].is_none()) {
            values[column] = Some(value);
        }
        if !key.inside.is_empty() && value.starts_with('{') {
            // The outer read has already checked this text.
            let _ = pick(value, &key.inside, values);
        }
    })
}
