//! Lookup rows in memory, and joining a batch to them.

use arrow_array::{Array, ArrayRef};

use super::{How, Recipe};
use crate::{
    node::{Emitted, Output},
    tuple::{Batch, Faults, KeyTable, Rows, cell::Read},
};

/// Lookup rows as they are gathered.
#[derive(Default)]
pub struct Held {
    pub keys: KeyTable,
    /// Each row's key number.
    pub owners: Vec<u32>,
    pub pieces: Vec<Batch>,
}

pub struct Table {
    keys: KeyTable,
    /// Where ints lie close together: the least, and the key number of each from there on.
    by_value: Option<(i64, Vec<u32>)>,
    /// Where each key's rows start in `rows`. Empty where each key's only row has the key's number.
    starts: Vec<u32>,
    rows: Vec<u32>,
    /// With one more row, all null, for a stream row that has no match.
    pub values: Batch,
}

impl Table {
    pub fn new(recipe: &Recipe, Held { keys, owners, mut pieces }: Held) -> Self {
        let blank = Batch::new(recipe.kept().iter().map(|field| field.ty.nulls(1).into()).collect(), 1);
        pieces.push(blank.clone());
        let values = Batch::gathered(pieces).unwrap_or(blank);
        let (mut starts, mut rows) = (Vec::new(), Vec::new());
        if !owners.iter().copied().eq(0..keys.len() as u32) {
            (starts, rows) = (vec![0; keys.len() + 1], (0..owners.len() as u32).collect());
            rows.sort_by_key(|&row| owners[row as usize]);
            owners.iter().for_each(|&key| starts[key as usize + 1] += 1);
            (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
        }
        let ints = values.columns.last().filter(|_| recipe.has_int_key());
        Self { keys, by_value: ints.and_then(|ints| by_value(ints.array(), &owners)), starts, rows, values }
    }

    /// The row that stands for no match.
    pub fn blank(&self) -> u32 {
        self.values.len() as u32 - 1
    }

    fn key_numbers(&self, recipe: &Recipe, keys: &[ArrayRef]) -> Vec<u32> {
        let mut numbers = match &self.by_value {
            Some((least, numbers)) => {
                let number = |int: &i64| numbers.get(usize::try_from(int.checked_sub(*least)?).ok()?).copied();
                i64::values(&keys[0]).iter().map(|int| number(int).unwrap_or(KeyTable::MISSING)).collect()
            }
            None => self.keys.look_up(&recipe.encode(keys)),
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
            (Vec::with_capacity(stream.len()), Vec::with_capacity(stream.len()), [self.blank()]);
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

/// Ids mostly count up, and then a plain array finds them with a fraction of a hash table's memory.
fn by_value(ints: &ArrayRef, owners: &[u32]) -> Option<(i64, Vec<u32>)> {
    let present = || {
        i64::values(ints).iter().zip(owners).enumerate().filter(|(row, _)| ints.is_valid(*row)).map(|(_, pair)| pair)
    };
    let (least, most) = (*present().min()?.0, *present().max()?.0);
    let span = usize::try_from(most.checked_sub(least)?).ok().filter(|&span| span <= owners.len() * 4)?;
    let mut numbers = vec![KeyTable::MISSING; span + 1];
    present().for_each(|(int, &number)| numbers[(int - least) as usize] = number);
    Some((least, numbers))
}
