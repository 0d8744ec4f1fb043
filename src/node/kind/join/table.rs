//! Lookup rows in memory, and joining a batch to them.

use arrow_array::{Array, ArrayRef, cast::AsArray, types::Int64Type};

use super::{How, Recipe};
use crate::{
    node::{Emitted, Output},
    tuple::{Batch, Faults, KeyTable, Rows, cell::Read},
};

/// Lookup rows as they are gathered.
#[derive(Default)]
pub struct Held {
    pub keys: KeyTable,
    /// Each row's key number. Ints get theirs only from [`Self::number_keys`], since they may never need hashing.
    pub owners: Vec<u32>,
    pub pieces: Vec<Batch>,
}

impl Held {
    pub fn number_keys(&mut self, recipe: &Recipe) {
        if recipe.has_int_key() && self.owners.is_empty() {
            for ints in self.pieces.iter().filter_map(|piece| piece.columns.last()) {
                self.owners.extend(self.keys.add(&recipe.encode(std::slice::from_ref(ints.array()))).0);
            }
        }
    }

    /// Ids mostly count up, and then arithmetic or a plain array finds them with a fraction of a hash table's memory.
    fn by_value(&self) -> Option<(Finder, Vec<u32>)> {
        let pieces = self.pieces.iter().filter_map(|piece| piece.columns.last());
        let ints = || pieces.clone().flat_map(|ints| ints.array().as_primitive::<Int64Type>());
        let (len, least) = (self.pieces.iter().map(Batch::len).sum::<usize>(), ints().flatten().min()?);
        if ints().enumerate().all(|(row, int)| int.is_some() && int == least.checked_add(row as i64)) {
            return Some((Finder::Counted { least, len }, (0..len as u32).collect()));
        }
        let span = usize::try_from(ints().flatten().max()?.checked_sub(least)?).ok().filter(|&span| span <= len * 4)?;
        let (mut numbers, mut unused) = (vec![KeyTable::MISSING; span + 1], 0..);
        let number = |int: Option<i64>| {
            let Some(number) = int.map(|int| &mut numbers[(int - least) as usize]) else { return unused.next() };
            if *number == KeyTable::MISSING {
                *number = unused.next()?;
            }
            Some(*number)
        };
        let owners = ints().filter_map(number).collect();
        Some((Finder::ByValue { least, numbers }, owners))
    }
}

/// How a key's number is found.
enum Finder {
    Hashed(KeyTable),
    /// `numbers` has one for each int from the least on.
    ByValue {
        least: i64,
        numbers: Vec<u32>,
    },
    /// Each int is one more than the last.
    Counted {
        least: i64,
        len: usize,
    },
}

pub struct Table {
    finder: Finder,
    /// Where each key's rows start in `rows`. Empty where each key's only row has the key's number.
    starts: Vec<u32>,
    rows: Rows,
    pub values: Batch,
    /// The row after the last, which stands for no match. It is all null, and an inner join does without it.
    pub blank: u32,
}

impl Table {
    pub fn new(recipe: &Recipe, mut held: Held) -> Self {
        let (finder, owners) = recipe.has_int_key().then(|| held.by_value()).flatten().unwrap_or_else(|| {
            held.number_keys(recipe);
            (Finder::Hashed(std::mem::take(&mut held.keys)), std::mem::take(&mut held.owners))
        });
        let blanks = usize::from(recipe.how != How::Inner);
        let blank = Batch::new(recipe.kept().iter().map(|field| field.ty.nulls(blanks).into()).collect(), blanks);
        held.pieces.push(blank.clone());
        let mut values = Batch::gathered(held.pieces).unwrap_or(blank);
        // Rows are fetched at random, and a place among a few texts is a quarter the size of a text.
        values.columns.iter_mut().for_each(|column| *column = column.as_repeats().unwrap_or_else(|| column.clone()));
        let keys = match &finder {
            Finder::Hashed(keys) => keys.len(),
            _ => owners.iter().max().map_or(0, |&last| last as usize + 1),
        };
        let (rows, starts) = match owners.iter().copied().eq(0..keys as u32) {
            true => (Rows::from(Vec::new()), Vec::new()),
            false => Batch::order_by_part(&owners, keys),
        };
        Self { finder, starts, rows, values, blank: owners.len() as u32 }
    }

    fn key_numbers(&self, recipe: &Recipe, keys: &[ArrayRef]) -> Vec<u32> {
        // An int below the least wraps round to beyond the greatest.
        let places = |least: i64| i64::values(&keys[0]).iter().map(move |int| int.wrapping_sub(least) as u64);
        let mut numbers = match self.finder {
            Finder::Hashed(ref table) => table.look_up(&recipe.encode(keys)),
            Finder::ByValue { least, ref numbers } => {
                let number = |place: u64| numbers.get(usize::try_from(place).ok()?).copied();
                places(least).map(|place| number(place).unwrap_or(KeyTable::MISSING)).collect()
            }
            Finder::Counted { least, len } => {
                places(least).map(|place| if place < len as u64 { place as u32 } else { KeyTable::MISSING }).collect()
            }
        };
        for nulls in keys.iter().filter_map(|values| values.nulls()) {
            (!nulls.inner()).set_indices().for_each(|row| numbers[row] = KeyTable::MISSING);
        }
        numbers
    }

    /// The output, and each of its rows' place in the lookup. `faults` are those of the stream's keys.
    pub fn join(&self, recipe: &Recipe, stream: &Batch, keys: Vec<ArrayRef>, mut faults: Faults) -> (Output, Rows) {
        faults.settle();
        let (mut parents, mut partners, blank) =
            (Vec::with_capacity(stream.len()), Vec::with_capacity(stream.len()), [self.blank]);
        let mut numbers = self.key_numbers(recipe, &keys);
        let is_one_to_one = self.starts.is_empty()
            && !matches!(recipe.how, How::Semi | How::Anti)
            && !numbers.contains(&KeyTable::MISSING);
        if is_one_to_one {
            parents.extend(0..stream.len() as u32);
            partners = std::mem::take(&mut numbers);
        }
        for (row, number) in (0..).zip(&numbers) {
            let matches = match *number as usize {
                _ if *number == KeyTable::MISSING => &[],
                _ if self.starts.is_empty() => std::slice::from_ref(number),
                key => &self.rows[self.starts[key] as usize..self.starts[key + 1] as usize],
            };
            let found: &[u32] = match (matches, recipe.how) {
                ([_, ..], How::Inner | How::Left | How::Full) => matches,
                ([_, ..], How::Anti) | ([], How::Inner | How::Semi) => &[],
                _ if faults.failures.binary_search_by_key(&row, |(failed, _)| *failed).is_ok() => &[],
                _ => &blank,
            };
            for &partner in found {
                parents.push(row);
                partners.push(partner);
            }
        }
        let mut widened = stream.clone();
        for (key, values) in recipe.keys.iter().zip(keys).filter(|_| recipe.how == How::Full) {
            widened.set(key.fields[0], values);
        }
        let (mut joined, partners) = (Emitted::rows_of(&widened, parents.into()), Rows::from(partners));
        joined
            .batch
            .columns
            .extend(self.values.columns[..recipe.added.len()].iter().map(|column| column.pick(&partners)));
        let output = Output { ports: vec![joined], faults };
        (if recipe.how.rejects() { output.and_the_rest(stream) } else { output }, partners)
    }
}
