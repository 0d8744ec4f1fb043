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

/// A stable sort of any number of rows. What it is given must hold its own strings.
pub struct Sorter {
    keys: Vec<SortField>,
    limit: usize,
    memory: usize,
    pieces: Vec<Batch>,
    held: usize,
    weight: usize,
    seen: usize,
    runs: Runs,
}

impl Sorter {
    pub fn new(keys: Vec<SortField>, limit: Option<usize>, memory: usize) -> Self {
        let (runs, limit) = (Runs::new(keys.clone()), limit.unwrap_or(usize::MAX));
        Self { keys, limit, memory, pieces: Vec::new(), held: 0, weight: 0, seen: 0, runs }
    }

    fn hold(&mut self, batch: &Batch) {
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
        self.hold(prepared);
        if self.held > PRUNE_ROWS.max(self.limit.saturating_mul(2)) {
            self.take_sorted().try_for_each(|batch| batch.map(|batch| self.hold(&batch.detached())))?;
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
