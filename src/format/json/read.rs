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
        bytes::word,
        cell::{Collected, collect_nullable},
        digits::Digits,
        json::{Template, for_each_member, plain_string, unquoted},
    },
};

pub struct Fields {
    columns: Vec<TypedColumn>,
    keys: Keys,
    /// Whether each column has been met in any record.
    found: Vec<AtomicBool>,
}

/// The keys to look for in one object, by their [`outline`].
#[derive(Default)]
struct Keys(foldhash::HashMap<u64, Vec<Key>>);

#[derive(Default)]
struct Key {
    name: String,
    column: Option<usize>,
    inside: Keys,
}

impl Fields {
    pub fn new(columns: Vec<TypedColumn>) -> Self {
        let mut keys = Keys::default();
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
        let (mut table, mut usual, mut unusual) = (vec![None; len * width], None::<Usual>, 0_usize);
        for (row, json) in (0..len).filter_map(|row| Some((row, record(row)?))) {
            let values = &mut table[row * width..(row + 1) * width];
            if usual.as_ref().is_some_and(|usual| usual.pick(json, values)) {
                continue;
            }
            values.fill(None);
            unusual += 1;
            match pick(json, &self.keys, values) {
                // Where records all differ, it soon stops trying to learn them.
                Ok(()) if unusual.is_power_of_two() => usual = Some(Usual::of(json, &self.keys)),
                Ok(()) => {}
                Err(failure) => {
                    values.fill(None);
                    faults.fail(row, failure.within("ReadError", "Cannot read the record"));
                }
            }
        }
        let column = |(index, column): (usize, &TypedColumn)| {
            let value = |row: usize| table[row * width + index];
            if (0..len).any(|row| value(row).is_some()) {
                self.found[index].store(true, Ordering::Relaxed);
            }
            let mut found = Faults::default();
            let text =
                |row, faults: &mut Faults| unquoted(value(row)?).map_err(|failure| faults.fail(row, failure)).ok()?;
            let values = match column.field.ty {
                Type::Json => collect_nullable((0..len).map(|row| value(row).filter(|json| *json != "null"))),
                Type::Text => {
                    let mut texts = Collected::with_capacity(len);
                    for row in 0..len {
                        match value(row).and_then(plain_string) {
                            Some(plain) => texts.push_text(Some(plain)),
                            None => texts.push_text(text(row, &mut found).as_deref()),
                        }
                    }
                    texts.finish()
                }
                _ => column.read_quickly(
                    len,
                    #[inline(always)]
                    |row| Digits::of(value(row)?.as_bytes()),
                    &mut found,
                    |rows, faults| {
                        let decoded = |(index, &row): (usize, &u32)| {
                            unquoted(value(row as usize)?).map_err(|failure| faults.fail(index, failure)).ok()?
                        };
                        let texts: Vec<Option<Cow<str>>> = rows.iter().enumerate().map(decoded).collect();
                        column.read(&texts.iter().map(Option::as_deref).collect::<Vec<_>>(), faults)
                    },
                ),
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

/// The same for names that differ only in letter case, and seldom for others.
#[inline(always)]
fn outline(name: &str) -> u64 {
    let folded = |part: &[u8]| word(part) | 0x2020_2020_2020_2020;
    match name.len() {
        ..=8 => folded(name.as_bytes()),
        len => folded(&name.as_bytes()[..8]).rotate_left(7) ^ folded(&name.as_bytes()[len - 8..]),
    }
}

/// `a.b` is the key `b` inside `a`, and at the top also a key that is spelled with the dot.
fn add_path(keys: &mut Keys, path: &str, column: usize, is_top: bool) {
    fn entry<'a>(keys: &'a mut Keys, name: &str) -> &'a mut Key {
        let alike = keys.0.entry(outline(name)).or_default();
        let index = alike.iter().position(|key| key.name == name).unwrap_or_else(|| {
            alike.push(Key { name: name.to_owned(), ..Key::default() });
            alike.len() - 1
        });
        &mut alike[index]
    }
    if is_top || !path.contains('.') {
        entry(keys, path).column = Some(column);
    }
    if let Some((outer, rest)) = path.split_once('.') {
        add_path(&mut entry(keys, outer).inside, rest, column, false);
    }
}

impl Keys {
    /// The key for a name, and whether its letter case is the same.
    #[inline(always)]
    fn find(&self, name: &str) -> Option<(&Key, bool)> {
        let alike = self.0.get(&outline(name))?;
        let exact = alike.iter().find(|key| key.name == name).map(|key| (key, true));
        exact.or_else(|| Some((alike.iter().find(|key| key.name.eq_ignore_ascii_case(name))?, false)))
    }
}

#[inline(always)]
fn take<'a>((key, is_exact): (&Key, bool), value: &'a str, values: &mut [Option<&'a str>]) {
    // A key in another letter case only fills a gap that the exact one has left.
    if let Some(column) = key.column.filter(|&column| is_exact || values[column].is_none()) {
        values[column] = Some(value);
    }
    if !key.inside.0.is_empty() && value.starts_with('{') {
        // The outer read has already checked this text.
        let _ = pick(value, &key.inside, values);
    }
}

fn pick<'a>(json: &'a str, keys: &Keys, values: &mut [Option<&'a str>]) -> Result<(), Failure> {
    for_each_member(json, |name, value| keys.find(&name).into_iter().for_each(|key| take(key, value, values)))
}

/// A recent record's layout, and what each of its members is to us.
struct Usual<'k> {
    template: Template,
    keys: Vec<Option<(&'k Key, bool)>>,
}

impl<'k> Usual<'k> {
    /// The record must be valid.
    fn of(json: &str, keys: &'k Keys) -> Self {
        let mut members = Vec::new();
        let _ = for_each_member(json, |name, value| match keys.find(&name) {
            // An object that nobody asked for has a usual layout too.
            None if value.starts_with('{') => drop(for_each_member(value, |_, inner| members.push((None, inner)))),
            key => members.push((key, value)),
        });
        let template = Template::new(json, members.iter().map(|(_, value)| *value));
        Self { template, keys: members.into_iter().map(|(key, _)| key).collect() }
    }

    fn pick<'a>(&self, json: &'a str, values: &mut [Option<&'a str>]) -> bool {
        let found = self.template.values(
            json,
            #[inline(always)]
            |member, value| {
                if let Some(key) = self.keys[member] {
                    take(key, value, values);
                }
            },
        );
        found.is_some()
    }
}
