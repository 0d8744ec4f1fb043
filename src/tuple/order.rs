//! Sorting rows by several columns.
//!
//! Each key is cut into 64-bit words that order as its values do. Rows are sorted by the first word, and only runs
//! that tie go on to the next, so most comparisons are of plain integers that lie side by side.

use arrow_array::{Array, ArrayRef};

use super::{Interval, Type, cell::Read, interval_micros, parallel};

/// Below this, a second thread costs more than it saves.
pub(super) const PARALLEL_ROWS: usize = 64 << 10;
const TEXT_BYTES: usize = 7;

pub struct Key<'a> {
    pub values: &'a ArrayRef,
    pub ty: Type,
    pub descending: bool,
}

/// The word being sorted by, and the row.
type Entry = (u64, u32);

/// A stable order, with nulls last.
pub fn sorted_rows(keys: &[Key], len: usize) -> Vec<u32> {
    let mut entries: Vec<Entry> = (0..len as u32).map(|row| (0, row)).collect();
    sort(&mut entries, keys, if len < PARALLEL_ROWS { 1 } else { parallel::threads() });
    entries.into_iter().map(|(_, row)| row).collect()
}

/// Entries come in row order, and ties keep it.
fn sort(entries: &mut [Entry], keys: &[Key], threads: usize) {
    let Some((key, later)) = keys.split_first().filter(|_| entries.len() > 1) else { return };
    let mut present = entries.len();
    if key.values.null_count() > 0 {
        entries.iter_mut().for_each(|entry| entry.0 = key.values.is_null(entry.1 as usize).into());
        entries.sort_by_key(|entry| entry.0);
        present = entries.partition_point(|entry| entry.0 == 0);
    }
    let (values, nulls) = entries.split_at_mut(present);
    sort_from(values, keys, 0, threads);
    sort(nulls, later, threads);
}

/// Sorts entries that agree on the first key's words before `depth`.
fn sort_from(entries: &mut [Entry], keys: &[Key], mut depth: usize, threads: usize) {
    // Long texts with a common start would otherwise recurse once for every word of it.
    loop {
        keys[0].load(entries, depth);
        match entries.first() {
            Some(&(word, _)) if keys[0].continues(word, depth) && entries.iter().all(|entry| entry.0 == word) => {
                depth += 1
            }
            _ => return sort_loaded(entries, keys, depth, threads),
        }
    }
}

fn sort_loaded(entries: &mut [Entry], keys: &[Key], depth: usize, threads: usize) {
    if threads > 1 && entries.len() >= PARALLEL_ROWS {
        let mut sample: Vec<u64> = entries.iter().step_by(entries.len() / 512).map(|entry| entry.0).collect();
        let middle = sample.len() / 2;
        let pivot = *sample.select_nth_unstable(middle).1;
        let mut below = 0;
        for index in 0..entries.len() {
            let is_below = entries[index].0 < pivot;
            entries.swap(below, index);
            below += usize::from(is_below);
        }
        let (low, high) = entries.split_at_mut(below);
        return std::thread::scope(|scope| {
            scope.spawn(|| sort_loaded(low, keys, depth, threads / 2));
            sort_loaded(high, keys, depth, threads - threads / 2);
        });
    }
    sort_by_word(entries);
    for tie in entries.chunk_by_mut(|a, b| a.0 == b.0).filter(|tie| tie.len() > 1) {
        if keys[0].continues(tie[0].0, depth) { sort_from(tie, keys, depth + 1, 1) } else { sort(tie, &keys[1..], 1) }
    }
}

/// Words that are compared and moved as one number sort faster. So each entry's place stands in for the last bits of its word.
fn sort_by_word(entries: &mut [Entry]) {
    let exactly =
        |entries: &mut [Entry]| entries.sort_unstable_by_key(|&(word, row)| u128::from(word) << 32 | u128::from(row));
    if !(32..=PARALLEL_ROWS * 16).contains(&entries.len()) || entries.is_sorted() {
        return exactly(entries);
    }
    let (least, greatest) =
        entries.iter().fold((u64::MAX, 0), |(least, greatest), &(word, _)| (word.min(least), word.max(greatest)));
    let (shift, place) = ((greatest - least).leading_zeros() % 64, entries.len().next_power_of_two() as u64 - 1);
    let start = |word: u64| (word - least) << shift & !place;
    let mut packed: Vec<u64> = (0..).zip(&*entries).map(|(index, &(word, _))| start(word) | index).collect();
    packed.sort_unstable();
    let unsorted = entries.to_vec();
    entries.iter_mut().zip(packed).for_each(|(entry, packed)| *entry = unsorted[(packed & place) as usize]);
    if !entries.is_sorted() {
        entries.chunk_by_mut(|a, b| start(a.0) == start(b.0)).for_each(exactly);
    }
}

impl Key<'_> {
    /// A word for each row. A row whose word is less than another's sorts before it.
    pub fn first_words(&self) -> Vec<u64> {
        let mut entries: Vec<Entry> = (0..self.values.len() as u32).map(|row| (0, row)).collect();
        self.load(&mut entries, 0);
        let nulls = self.values.nulls();
        let word =
            |(word, row): Entry| if nulls.is_some_and(|nulls| nulls.is_null(row as usize)) { u64::MAX } else { word };
        entries.into_iter().map(word).collect()
    }

    fn flip(&self) -> u64 {
        if self.descending { u64::MAX } else { 0 }
    }

    /// Whether values with this word have another after it.
    fn continues(&self, word: u64, depth: usize) -> bool {
        match self.ty {
            Type::Text | Type::Json | Type::Null => usize::from((word ^ self.flip()) as u8) > TEXT_BYTES,
            Type::Decimal(..) | Type::Interval => depth == 0,
            _ => false,
        }
    }

    fn load(&self, entries: &mut [Entry], depth: usize) {
        fn fill<'a, T: Read<'a>>(key: &Key<'a>, entries: &mut [Entry], word: impl Fn(T) -> u64) {
            let (values, flip) = (T::values(key.values), key.flip());
            entries.iter_mut().for_each(|entry| entry.0 = word(T::get(values, entry.1 as usize)) ^ flip);
        }
        const SIGN: u64 = 1 << 63;
        let wide = |number: i128| if depth == 0 { (number >> 64) as u64 ^ SIGN } else { number as u64 };
        match self.ty {
            Type::Int | Type::Date | Type::Timestamp => fill(self, entries, |number: i64| number as u64 ^ SIGN),
            Type::Bool => fill(self, entries, |truth: bool| truth.into()),
            Type::Decimal(..) => fill(self, entries, wide),
            Type::Interval => fill(self, entries, |interval: Interval| wide(interval_micros(interval))),
            Type::Float => fill(self, entries, |number: f64| match (number + 0.0).to_bits() {
                _ if number.is_nan() => u64::MAX,
                bits if bits & SIGN == 0 => bits | SIGN,
                bits => !bits,
            }),
            // Seven bytes, and then how many there were, which is eight if more follow.
            Type::Text | Type::Json | Type::Null => fill(self, entries, |text: &str| {
                let (rest, mut word) = (&text.as_bytes()[depth * TEXT_BYTES..], [0; 8]);
                let len = rest.len().min(TEXT_BYTES);
                word[..len].copy_from_slice(&rest[..len]);
                word[TEXT_BYTES] = rest.len().min(TEXT_BYTES + 1) as u8;
                u64::from_be_bytes(word)
            }),
        }
    }
}
