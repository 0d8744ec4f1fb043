//! Finding where the declared fields' values are in each record.

use crate::{
    error::Failure,
    tuple::{
        Faults,
        bytes::word,
        json::{Template, for_each_member},
        processor::tuned,
        text::{NO_SPAN, Span, Within},
    },
};

/// The keys to look for in one object, by their [`outline`].
#[derive(Default)]
pub struct Keys(foldhash::HashMap<u64, Vec<Key>>);

#[derive(Default)]
struct Key {
    name: String,
    column: Option<usize>,
    inside: Keys,
}

impl Keys {
    /// For columns with these paths.
    pub fn of<'a>(paths: impl Iterator<Item = &'a str>) -> Self {
        let mut keys = Self::default();
        paths.enumerate().for_each(|(column, path)| add_path(&mut keys, path, column, true));
        keys
    }

    /// The key for a name, and whether its letter case is the same.
    #[inline(always)]
    fn find(&self, name: &str) -> Option<(&Key, bool)> {
        let alike = self.0.get(&outline(name))?;
        let exact = alike.iter().find(|key| key.name == name).map(|key| (key, true));
        exact.or_else(|| Some((alike.iter().find(|key| key.name.eq_ignore_ascii_case(name))?, false)))
    }

    /// Each record's span for each of `width` columns, row by row.
    pub fn locate(
        &self,
        within: &Within,
        len: usize,
        width: usize,
        record: impl Fn(usize) -> Option<Span>,
        faults: &mut Faults,
    ) -> Vec<Span> {
        let mut opened = Vec::new();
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
                    match slots.pick(json, self) {
                        // Where records all differ, it soon stops trying to learn them.
                        Ok(()) if unusual.is_power_of_two() => usual = Some(Usual::of(json, self)),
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
        if !key.inside.0.is_empty()
            && self.open(std::ptr::from_ref(key).addr(), is_exact, span)
            && value.starts_with('{')
        {
            // The outer read has already checked this text.
            let _ = self.pick(value, &key.inside);
        }
    }

    /// Whether this value of a key is the one that counts so far. If so, nothing that was found inside an earlier one stays.
    fn open(&mut self, key: usize, is_exact: bool, value: Span) -> bool {
        if let Some(&(_, [start, end])) = self.opened.iter().find(|(opened, _)| *opened == key) {
            if !is_exact {
                return false;
            }
            let is_inside = |span: &Span| start <= span[0] && span[1] <= end;
            self.spans.iter_mut().filter(|span| is_inside(span)).for_each(|span| *span = NO_SPAN);
            self.opened.retain(|(_, span)| !is_inside(span));
        }
        self.opened.push((key, value));
        true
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
