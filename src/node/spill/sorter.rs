use super::{Batches, Runs, buckets, later};
use crate::{
    error::Result,
    node::{Emission, Gathering, Size},
    tuple::{
        Batch, Type,
        order::{self, Key},
    },
};

/// With a limit, rows that cannot make it are let go once this many have gathered.
const PRUNE_ROWS: usize = 32 << 10;
/// What sorting takes for each row.
const ENTRY_BYTES: usize = 20;

#[derive(Clone, Copy)]
pub struct SortField {
    pub index: usize,
    pub ty: Type,
    pub descending: bool,
}

impl SortField {
    pub(super) fn of(self, batch: &Batch) -> Key<'_> {
        Key { values: batch.columns[self.index].array(), ty: self.ty, descending: self.descending }
    }
}

/// A batch's rows, sorted.
pub fn order_of(batch: &Batch, keys: &[SortField]) -> Vec<u32> {
    order::sorted_rows(&keys.iter().map(|key| key.of(batch)).collect::<Vec<_>>(), batch.len())
}

/// A stable sort of any number of rows. What it is given must hold its own strings, unless it [is choosy](Self::is_choosy).
pub struct Sorter {
    keys: Vec<SortField>,
    limit: usize,
    memory: usize,
    pieces: Vec<Batch>,
    held: usize,
    weight: usize,
    seen: usize,
    /// Once the limit has been filled, the first word of the last row within it. No row with a greater one can get in.
    bar: u64,
    runs: Runs,
}

impl Sorter {
    pub fn new(keys: Vec<SortField>, limit: Option<usize>, memory: usize) -> Self {
        let (runs, limit) = (Runs::new(keys.clone()), limit.unwrap_or(usize::MAX));
        Self { keys, limit, memory, pieces: Vec::new(), held: 0, weight: 0, seen: 0, bar: u64::MAX, runs }
    }

    /// Whether it lets so many rows go as they come that it copies the strings of the others itself.
    pub fn is_choosy(limit: usize) -> bool {
        limit <= PRUNE_ROWS
    }

    fn hold(&mut self, batch: &Batch) {
        if batch.is_empty() {
            return;
        }
        self.pieces.push(Batch::new(batch.columns.clone(), batch.len()));
        self.held += batch.len();
        self.weight += batch.weight() + batch.len() * ENTRY_BYTES;
    }

    /// The rows in memory that are within the limit.
    fn take_sorted(&mut self) -> Batches {
        (self.held, self.weight) = (0, 0);
        let size = Size::default().rows;
        let slices = move |bucket: Batch| {
            (0..bucket.len()).step_by(size).map(move |start| Ok(bucket.slice(start..bucket.len().min(start + size))))
        };
        within(
            self.limit,
            Box::new(buckets::sorted(std::mem::take(&mut self.pieces), self.keys.clone()).flat_map(slices)),
        )
    }

    fn spill(&mut self) -> Result<()> {
        let sorted = self.take_sorted();
        self.runs.add(sorted)
    }

    pub fn sorted(mut self) -> Batches {
        later(move || {
            if self.runs.is_empty() {
                return Ok(self.take_sorted());
            }
            self.spill()?;
            Ok(within(self.limit, self.runs.merged()?))
        })
    }
}

fn within(mut limit: usize, mut batches: Batches) -> Batches {
    Box::new(std::iter::from_fn(move || {
        let batch = (limit > 0).then(|| batches.next())??.map(|batch| batch.slice(0..batch.len().min(limit)));
        limit -= batch.as_ref().map_or(0, Batch::len);
        Some(batch)
    }))
}

impl Gathering for Sorter {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        self.seen += prepared.len();
        match self.keys.first().filter(|_| Self::is_choosy(self.limit)) {
            Some(key) => {
                let words = (0..).zip(key.of(prepared).first_words());
                self.hold(
                    &prepared
                        .pick(&words.filter_map(|(row, word)| (word <= self.bar).then_some(row)).collect())
                        .detached(),
                );
            }
            None => self.hold(prepared),
        }
        if self.held > PRUNE_ROWS.max(self.limit.saturating_mul(2)) {
            self.take_sorted().try_for_each(|batch| batch.map(|batch| self.hold(&batch.detached())))?;
            let last =
                self.keys.first().zip(self.pieces.last()).and_then(|(key, piece)| key.of(piece).first_words().pop());
            self.bar = last.unwrap_or(self.bar);
        }
        // Joining the pieces can take as much again.
        if self.weight > self.memory / 2 { self.spill() } else { Ok(()) }
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        Ok(Emission { dropped: self.seen.saturating_sub(self.limit) as u64, ..Emission::of(self.sorted()) })
    }

    fn duplicate(&self) -> Option<Box<dyn Gathering>> {
        let (keys, pieces, runs) = (self.keys.clone(), self.pieces.clone(), Runs::new(self.keys.clone()));
        self.runs.is_empty().then(|| Box::new(Self { keys, pieces, runs, ..*self }) as _)
    }
}
