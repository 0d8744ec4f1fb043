//! A stripe's rows in batches. Each column has a decoder of its own, which only moves when its values are asked for.
//! A decoder is taken out while it works, so a panic leaves nothing half done behind a lock.

use std::{
    collections::VecDeque,
    iter::Peekable,
    sync::{
        Arc, Mutex, MutexGuard, OnceLock, Weak,
        atomic::{AtomicBool, Ordering},
    },
};

use arrow_array::ArrayRef;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use super::{ParquetFile, Stripe, convert::convert, dictionary};
use crate::{
    error::{Result, abandon, catch, lock},
    tuple::{Batch, Column, Faults, Rows, Unbuilt, parallel},
};

/// A decoder that is more batches behind than this starts again further on.
const MAX_LAG: u64 = 64;
/// How many values one worker may take on. Another worker that overtakes it has to decode and keep them all.
const MAX_RUN_VALUES: usize = 1 << 20;
/// With more of each row in use, workers stay together in one stripe, so that they share its unpacked pages.
const MAX_RUN_ROW_BYTES: u64 = 24;

pub struct Reader {
    file: Arc<ParquetFile>,
    stripe: Stripe,
    batch_rows: usize,
    columns: Arc<[StoredColumn]>,
    slots: Vec<Slot>,
    /// The batches handed out, by number, from the oldest that anyone holds.
    held: Mutex<VecDeque<(u64, Weak<StoredBatch>)>>,
    /// That of the next stripe.
    pub next: OnceLock<Weak<Reader>>,
}

/// With the number of the batch that it gives next.
type Decoder = (u64, Peekable<ParquetRecordBatchReader>);

#[derive(Default)]
struct Slot {
    is_started: AtomicBool,
    decoder: Mutex<Option<Decoder>>,
}

/// What all of a file's stripes know of a column.
pub struct StoredColumn {
    place: usize,
    is_read_at_once: bool,
    row_bytes: u64,
    is_used: AtomicBool,
}

impl StoredColumn {
    /// Unless it is read at once, with its batch, it is read when its values are asked for.
    pub fn new(place: usize, is_read_at_once: bool, row_bytes: u64) -> Self {
        Self { place, is_read_at_once, row_bytes, is_used: false.into() }
    }
}

pub struct StoredBatch {
    reader: Arc<Reader>,
    number: u64,
    len: usize,
    decoded: Vec<OnceLock<ArrayRef>>,
}

impl Reader {
    pub fn new(file: Arc<ParquetFile>, stripe: Stripe, columns: Arc<[StoredColumn]>, batch_rows: usize) -> Arc<Self> {
        let (slots, (held, next)) = (columns.iter().map(|_| Slot::default()).collect(), Default::default());
        Arc::new(Self { file, stripe, batch_rows, columns, slots, held, next })
    }

    /// Batches must be asked for in order. Nothing is read yet.
    pub fn batch(self: &Arc<Self>, number: u64) -> Option<Arc<StoredBatch>> {
        let left = self.stripe.rows.checked_sub(number * self.batch_rows as u64).filter(|&left| left > 0)?;
        let (len, decoded) = (left.min(self.batch_rows as u64) as usize, vec![OnceLock::new(); self.columns.len()]);
        let (batch, mut held) =
            (Arc::new(StoredBatch { reader: self.clone(), number, len, decoded }), lock(&self.held));
        while held.pop_front_if(|(_, oldest)| oldest.strong_count() == 0).is_some() {}
        held.push_back((number, Arc::downgrade(&batch)));
        Some(batch)
    }

    /// Whether there is such a batch, and whoever took the one before should take it too.
    pub fn continues(&self, number: u64) -> bool {
        let by_width = (MAX_RUN_VALUES / self.batch_rows / self.columns.len().max(1)) as u64;
        // Workers that were further apart would keep starting each other's decoders again.
        let longest_run = by_width.min(MAX_LAG / parallel::threads() as u64).max(1);
        let used = self.columns.iter().filter(|column| column.is_used.load(Ordering::Relaxed));
        number * (self.batch_rows as u64) < self.stripe.rows
            && !number.is_multiple_of(longest_run)
            && used.map(|column| column.row_bytes).fold(0, u64::saturating_add) <= MAX_RUN_ROW_BYTES
    }

    fn held(&self, number: u64) -> Option<Arc<StoredBatch>> {
        let held = lock(&self.held);
        held.get(number.checked_sub(held.front()?.0)? as usize)?.1.upgrade()
    }

    fn decoder(&self, index: usize, number: u64) -> Result<Decoder> {
        let skipped = number * self.batch_rows as u64;
        Ok((number, self.file.batches(self.columns[index].place, &self.stripe, skipped, self.batch_rows)?.peekable()))
    }

    /// Waits for a column's decoder. If few have been started, the wait is spent on unpacking the first page of a later stripe.
    fn lock(&self, index: usize) -> MutexGuard<'_, Option<Decoder>> {
        self.columns[index].is_used.store(true, Ordering::Relaxed);
        self.slots[index].is_started.store(true, Ordering::Relaxed);
        if let Ok(slot) = self.slots[index].decoder.try_lock() {
            return slot;
        }
        if self.slots.iter().filter(|slot| slot.is_started.load(Ordering::Relaxed)).count() <= parallel::threads() {
            let after = |reader: &Self| reader.next.get()?.upgrade();
            let mut later = std::iter::successors(after(self), |reader| after(reader));
            if let Some(reader) = later.find(|reader| !reader.slots[index].is_started.swap(true, Ordering::Relaxed)) {
                reader.start(index);
            }
        }
        lock(&self.slots[index].decoder)
    }

    /// Whatever goes wrong does so again when the values are asked for.
    fn start(&self, index: usize) {
        let mut slot = lock(&self.slots[index].decoder);
        let started =
            || self.decoder(index, 0).ok().and_then(|mut decoder| decoder.1.peek().is_some().then_some(decoder));
        *slot = slot.take().or_else(|| catch(started).ok()?);
    }
}

impl StoredBatch {
    /// Counted from 0.
    pub fn first_row(&self) -> u64 {
        self.reader.stripe.first_row + self.number * self.reader.batch_rows as u64
    }

    pub fn read(self: &Arc<Self>, faults: &mut Faults) -> Result<Batch> {
        let column = |(index, column): (usize, &StoredColumn)| match column.is_read_at_once {
            true => self.values(index, faults),
            false => Ok(Column::deferred(Unread { batch: self.clone(), index, whole: OnceLock::new() })),
        };
        Ok(Batch::new(self.reader.columns.iter().enumerate().map(column).collect::<Result<_>>()?, self.len))
    }

    fn values(&self, index: usize, faults: &mut Faults) -> Result<Column> {
        let (file, stored) = (&self.reader.file, self.decode(index)?);
        if stored.len() != self.len {
            return Err(file.error("a column does not have as many rows as the footer says"));
        }
        let converted = || convert(stored, &file.schema[self.reader.columns[index].place], faults).map(Column::from);
        dictionary::picks(stored).map_or_else(converted, Ok).map_err(|error| file.error(error))
    }

    /// What is decoded on the way goes to the batches that it belongs to.
    fn decode(&self, index: usize) -> Result<&ArrayRef> {
        let (reader, file, decoded) = (&*self.reader, &self.reader.file, &self.decoded[index]);
        let mut slot = reader.lock(index);
        loop {
            if let Some(stored) = decoded.get() {
                return Ok(stored);
            }
            let (number, mut decoder) = match slot.take() {
                Some((next, decoder)) if (next..=next + MAX_LAG).contains(&self.number) => (next, decoder),
                _ => reader.decoder(index, if self.number <= MAX_LAG { 0 } else { self.number })?,
            };
            let stored = decoder.next();
            file.check_unchanged()?;
            let stored = stored.ok_or_else(|| file.error("a column ends early"))?.map_err(|error| file.error(error))?;
            if let Some(owner) = self.reader.held(number) {
                owner.decoded[index].get_or_init(|| stored.column(0).clone());
            }
            *slot = ((number + 1) * (reader.batch_rows as u64) < reader.stripe.rows).then_some((number + 1, decoder));
        }
    }
}

struct Unread {
    batch: Arc<StoredBatch>,
    index: usize,
    /// Converted once, however few rows are asked for at a time.
    whole: OnceLock<Column>,
}

impl Unread {
    fn whole(&self) -> &Column {
        self.whole.get_or_init(|| self.read().unwrap_or_else(|error| abandon(error)))
    }

    fn read(&self) -> Result<Column> {
        let (mut faults, file) = (Faults::default(), &self.batch.reader.file);
        // The library panics on some damage, which is no record's fault either.
        let values =
            catch(|| self.batch.values(self.index, &mut faults)).map_err(|_| file.error("a column is damaged"))??;
        if faults.failures.is_empty() { Ok(values) } else { Err(file.error("a time lies outside its statistics")) }
    }
}

impl Unbuilt for Unread {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        rows.map_or_else(|| self.whole().array().clone(), |rows| self.whole().gather(rows))
    }

    fn picked(&self) -> Option<(&Column, &Rows)> {
        self.whole().picked()
    }
}
