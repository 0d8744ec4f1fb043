//! Gathering a lookup. One that does not fit in memory goes to files, and each batch of the stream fetches its own matches.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use arrow_array::{Array, ArrayRef};

use super::{
    How, Recipe,
    table::{Held, Table},
};
use crate::{
    error::Result,
    node::{
        Context, Emission, Lookup, Operation, Output,
        spill::{BatchFile, Batches, KeyFile, KeyFiles, later},
    },
    tuple::{Batch, Faults, Rows, Value},
};

/// About what an int will take if it has to be hashed.
const HASHED_KEY_BYTES: usize = 40;

pub struct Gathered {
    recipe: Arc<Recipe>,
    memory: usize,
    held: Held,
    weight: usize,
    /// Rows on disk, each as its number and its values.
    files: KeyFiles,
    filed: u32,
    /// The same rows in order, for a full join's leftovers.
    in_order: BatchFile,
    probe: Option<Arc<Probe>>,
}

impl Gathered {
    pub fn new(recipe: Arc<Recipe>, memory: usize) -> Self {
        let (held, files, in_order) = Default::default();
        Self { recipe, memory, held, weight: 0, files, filed: 0, in_order, probe: None }
    }

    fn spill(&mut self) -> Result<()> {
        self.held.number_keys(&self.recipe);
        let (Held { keys, owners, pieces }, schema, first) =
            (std::mem::take(&mut self.held), self.recipe.kept(), self.filed);
        pieces.iter().filter(|_| self.recipe.how == How::Full).try_for_each(|piece| self.in_order.write(piece))?;
        let Some(values) = Batch::gathered(pieces) else { return Ok(()) };
        let value = |row: usize, out: &mut Vec<u8>| {
            out.extend_from_slice(&(first + row as u32).to_le_bytes());
            schema
                .iter()
                .zip(&values.columns)
                .for_each(|(field, column)| Value::at(column.array(), field.ty, row).write(out));
        };
        let file = KeyFile::of(owners.len(), |row| keys.key(owners[row] as usize), value)?;
        self.files.add(file)?;
        (self.filed, self.weight) = (first + owners.len() as u32, 0);
        Ok(())
    }

    fn finished(&mut self) -> Arc<Probe> {
        if let Some(probe) = &self.probe {
            return probe.clone();
        }
        let rows = self.filed as usize + self.held.pieces.iter().map(Batch::len).sum::<usize>();
        let is_matched =
            (0..if self.recipe.how == How::Full { rows } else { 0 }).map(|_| AtomicBool::new(false)).collect();
        let store = match self.files.is_empty() {
            true => Store::Memory(Box::new(Table::new(&self.recipe, std::mem::take(&mut self.held)))),
            false => Store::Disk(self.spill().map(|()| std::mem::take(&mut self.files))),
        };
        self.probe.insert(Arc::new(Probe { recipe: self.recipe.clone(), store, is_matched })).clone()
    }
}

impl Lookup for Gathered {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        let (key, values) = prepared.columns.split_at(if self.recipe.has_int_key() { 0 } else { 2 });
        let values = Batch::new(values.to_vec(), prepared.len());
        self.weight += values.weight() + values.len() * (12 + if key.is_empty() { HASHED_KEY_BYTES } else { 0 });
        if !key.is_empty() {
            self.held.owners.extend(self.held.keys.add(key).0);
        }
        self.held.pieces.push(values);
        // Joining the pieces, or growing the table, can take as much again.
        if self.weight + self.held.keys.weight() > self.memory / 2 { self.spill() } else { Ok(()) }
    }

    fn probe(&mut self) -> Arc<dyn Operation> {
        self.finished()
    }

    fn partners(&mut self, stream: &Batch) -> Vec<Option<u32>> {
        self.finished().join(stream, true).1
    }

    fn leftover_rows(&mut self) -> Vec<u32> {
        (0..)
            .zip(&self.finished().is_matched)
            .filter(|(_, is_matched)| !is_matched.load(Ordering::Relaxed))
            .map(|(row, _)| row)
            .collect()
    }

    fn keep_leftovers(&mut self, rows: &[u32]) {
        let probe = self.finished();
        let others = (0..).zip(&probe.is_matched).filter(|(row, _)| rows.binary_search(row).is_err());
        others.for_each(|(_, is_matched)| is_matched.store(true, Ordering::Relaxed));
    }

    fn leftovers(&mut self) -> Emission {
        let (probe, in_order, mut first) = (self.finished(), std::mem::take(&mut self.in_order), 0);
        let pieces: Batches = match &probe.store {
            Store::Memory(table) => Box::new([Ok(table.values.clone())].into_iter()),
            Store::Disk(_) => later(|| in_order.read()),
        };
        Emission::of(Box::new(pieces.map(move |piece| {
            let piece = piece?;
            let marks = (0..piece.len() as u32).zip(&probe.is_matched[first..]);
            let rows: Rows =
                marks.filter(|(_, is_matched)| !is_matched.load(Ordering::Relaxed)).map(|(row, _)| row).collect();
            first += piece.len();
            Ok(without_stream(&probe.recipe, &piece.pick(&rows)))
        })))
    }
}

/// The output for lookup rows that matched nothing.
fn without_stream(recipe: &Recipe, rows: &Batch) -> Batch {
    let (added, keys) = rows.columns.split_at(recipe.added.len());
    let stream_field = |index: usize| match recipe.keys.iter().position(|key| key.fields[0] == index && key.is_shared) {
        Some(key) => keys[key].clone(),
        None => recipe.schema[index].ty.nulls(rows.len()).into(),
    };
    Batch::new((0..recipe.stream_width).map(stream_field).chain(added.iter().cloned()).collect(), rows.len())
}

struct Probe {
    recipe: Arc<Recipe>,
    store: Store,
    /// For each row of a full join's lookup.
    is_matched: Vec<AtomicBool>,
}

enum Store {
    Memory(Box<Table>),
    Disk(Result<KeyFiles>),
}

impl Operation for Probe {
    fn run(&self, stream: &Batch, _: &Context) -> Output {
        let (output, partners) = self.join(stream, self.recipe.how == How::Full);
        partners.into_iter().flatten().for_each(|row| self.is_matched[row as usize].store(true, Ordering::Relaxed));
        output
    }
}

impl Probe {
    /// The output and, if they are wanted, its rows' numbers in the whole lookup.
    fn join(&self, stream: &Batch, wants_partners: bool) -> (Output, Vec<Option<u32>>) {
        let (recipe, mut faults) = (&*self.recipe, Faults::default());
        let (keys, mut numbers) = (recipe.keys_of(0, stream, &mut faults), Vec::new());
        let table = match &self.store {
            Store::Memory(table) => &**table,
            Store::Disk(files) => {
                let fetched =
                    files.as_ref().map_err(Clone::clone).and_then(|files| fetch(recipe, files, &keys, &mut numbers));
                &Table::new(recipe, fetched.map_err(|error| faults.error = Some(error)).unwrap_or_default())
            }
        };
        let (output, partners) = table.join(recipe, stream, keys, faults);
        let number = |&row: &u32| (row != table.blank).then(|| numbers.get(row as usize).copied().unwrap_or(row));
        (output, if wants_partners { partners.iter().map(number).collect() } else { Vec::new() })
    }
}

/// The rows that have any of these keys. `numbers` gets their numbers.
fn fetch(recipe: &Recipe, files: &KeyFiles, keys: &[ArrayRef], numbers: &mut Vec<u32>) -> Result<Held> {
    let (encoded, mut held, schema, mut values) = (recipe.encode(keys), Held::default(), recipe.kept(), Vec::new());
    let distinct = (0..).zip(held.keys.add(&encoded).1);
    let (owners, rows): (Vec<u32>, Vec<u32>) =
        distinct.filter(|&(_, row)| keys.iter().all(|values| values.is_valid(row as usize))).unzip();
    files.find(&encoded, &rows, |place, entry| {
        let Some((number, mut bytes)) = entry.split_first_chunk() else { return };
        numbers.push(u32::from_le_bytes(*number));
        held.owners.push(owners[place]);
        values.extend(std::iter::from_fn(|| Value::read(&mut bytes)));
    })?;
    let rows: Vec<&[Value]> = (0..held.owners.len()).map(|row| &values[row * schema.len()..][..schema.len()]).collect();
    held.pieces.push(Batch::of_rows(&schema, &rows));
    Ok(held)
}
