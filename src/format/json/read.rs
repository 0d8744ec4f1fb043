//! Declared fields out of JSON objects.

use std::{
    borrow::Cow,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
};

use arrow_array::ArrayRef;

use crate::{
    error::Failure,
    format::TypedColumn,
    tuple::{
        Column, Faults, Type,
        bytes::{has, word},
        digits::Digits,
        json::{Template, for_each_member, unquoted},
        processor::tuned,
        text::{NO_SPAN, Span, Spans, Within},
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

    /// One column for each field. `record` gives where each is. A failure's span is within its record.
    pub fn read(
        &self,
        within: Within,
        len: usize,
        record: impl Fn(usize) -> Option<Span>,
        faults: &mut Faults,
    ) -> Vec<Column> {
        let width = self.columns.len();
        let mut values = Values { table: self.locate(&within, len, &record, faults), width, within };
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

    fn locate(
        &self,
        within: &Within,
        len: usize,
        record: impl Fn(usize) -> Option<Span>,
        faults: &mut Faults,
    ) -> Vec<Span> {
        let (width, mut opened) = (self.columns.len(), Vec::new());
        let (mut table, mut usual, mut unusual) = (vec![NO_SPAN; len * width], None::<Usual>, 0_usize);
        tuned(
            #[inline(always)]
            || {
                for row in 0..len {
                    let (Some([start, end]), text) = (record(row), within.text(row)) else { continue };
                    opened.clear();
                    let mut slots =
                        Slots { text, spans: &mut table[row * width..(row + 1) * width], opened: &mut opened };
                    if let Some(usual) = &mut usual
                        && usual.pick([start, end], &mut slots)
                    {
                        continue;
                    }
                    let json = &text[start as usize..end as usize];
                    unusual += 1;
                    match slots.pick(json, &self.keys) {
                        // Where records all differ, it soon stops trying to learn them.
                        Ok(()) if unusual.is_power_of_two() => usual = Some(Usual::of(json, &self.keys)),
                        Ok(()) => {}
                        Err(failure) => {
                            slots.spans.fill(NO_SPAN);
                            faults.fail(row, failure.within("ReadError", "Cannot read the record"));
                        }
                    }
                }
            },
        );
        table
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

/// Where one record's values are, within a text that holds it.
struct Slots<'a> {
    text: &'a str,
    spans: &'a mut [Span],
    /// The keys met so far that we look inside, each by its address, with its value.
    opened: &'a mut Vec<(usize, Span)>,
}

impl Slots<'_> {
    fn take(&mut self, (key, is_exact): (&Key, bool), value: &str) {
        let start = value.as_ptr().addr() - self.text.as_ptr().addr();
        let span = [start as u32, (start + value.len()) as u32];
        // A key in another letter case only fills a gap that the exact one has left.
        if let Some(column) = key.column.filter(|&column| is_exact || self.spans[column] == NO_SPAN) {
            self.spans[column] = span;
        }
        if is_exact && !key.inside.0.is_empty() {
            self.replace(std::ptr::from_ref(key).addr(), span);
        }
        if !key.inside.0.is_empty() && value.starts_with('{') {
            // The outer read has already checked this text.
            let _ = self.pick(value, &key.inside);
        }
    }

    /// Where a key is repeated, its last value counts, so nothing that was found inside the one before may stay.
    fn replace(&mut self, key: usize, value: Span) {
        let Some((_, before)) = self.opened.iter_mut().find(|(opened, _)| *opened == key) else {
            return self.opened.push((key, value));
        };
        let [start, end] = std::mem::replace(before, value);
        self.spans.iter_mut().filter(|span| start <= span[0] && span[1] <= end).for_each(|span| *span = NO_SPAN);
    }

    #[inline(never)]
    fn pick(&mut self, json: &str, keys: &Keys) -> Result<(), Failure> {
        for_each_member(json, |name, value| keys.find(&name).into_iter().for_each(|key| self.take(key, value)))
    }
}

/// A recent record's layout, and which of its members we want.
struct Usual<'k> {
    template: Template,
    /// Where each member's value is in the record at hand.
    values: Vec<Span>,
    wanted: Vec<(usize, Use<'k>)>,
}

#[derive(Clone, Copy)]
enum Use<'k> {
    Column(usize),
    Other((&'k Key, bool)),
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
        let (template, values) =
            (Template::new(json, members.iter().map(|(_, value)| *value)), vec![NO_SPAN; members.len()]);
        let usage = |key: (&'k Key, bool)| match key {
            (Key { column: Some(column), inside, .. }, true) if inside.0.is_empty() => Use::Column(*column),
            key => Use::Other(key),
        };
        let wanted = members.into_iter().enumerate().filter_map(|(member, (key, _))| Some((member, usage(key?))));
        Self { template, values, wanted: wanted.collect() }
    }

    /// False, with the slots as they were, if the record is laid out otherwise.
    #[inline(always)]
    fn pick(&mut self, record: Span, slots: &mut Slots) -> bool {
        if self.template.values(slots.text.as_bytes(), record, &mut self.values).is_none() {
            return false;
        }
        for &(member, usage) in &self.wanted {
            match (usage, self.values[member]) {
                (Use::Column(column), value) => slots.spans[column] = value,
                (Use::Other(key), [start, end]) => slots.take(key, &slots.text[start as usize..end as usize]),
            }
        }
        true
    }
}
