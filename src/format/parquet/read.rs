//! A file's rows in batches. Each column has a decoder of its own, which only moves when its values are asked for.
//! A decoder is taken out while it works, so a panic leaves nothing half done behind a lock.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, OnceLock, Weak},
};

use arrow_array::ArrayRef;
use parquet::arrow::arrow_reader::ParquetRecordBatchReader;

use super::{ParquetFile, convert::convert};
use crate::{
    error::{Result, abandon, catch, lock},
    tuple::{Batch, Column, Faults, Rows, Unbuilt},
};

/// A decoder that is more batches behind than this starts again further on.
const MAX_LAG: u64 = 64;

pub struct Reader {
    pub file: ParquetFile,
    batch_rows: usize,
    columns: Vec<StoredColumn>,
    /// The batches handed out, by number, from the oldest that anyone holds.
    held: Mutex<VecDeque<(u64, Weak<StoredBatch>)>>,
}

struct StoredColumn {
    place: usize,
    is_read_at_once: bool,
    /// With the number of the batch that it gives next.
    decoder: Mutex<Option<(u64, ParquetRecordBatchReader)>>,
}

pub struct StoredBatch {
    reader: Arc<Reader>,
    number: u64,
    len: usize,
    decoded: Vec<OnceLock<ArrayRef>>,
}

impl Reader {
    pub fn new(file: ParquetFile, places: &[usize], batch_rows: usize) -> Arc<Self> {
        // Otherwise a recording of many small files would keep them all open.
        let is_small = file.rows() <= batch_rows as u64;
        let column = |&place| StoredColumn {
            place,
            is_read_at_once: is_small || file.may_fail(place),
            decoder: Mutex::default(),
        };
        Arc::new(Self { columns: places.iter().map(column).collect(), file, batch_rows, held: Mutex::default() })
    }

    /// Batches must be asked for in order. Nothing is read yet.
    pub fn batch(self: &Arc<Self>, number: u64) -> Option<Arc<StoredBatch>> {
        let left = self.file.rows().checked_sub(number * self.batch_rows as u64).filter(|&left| left > 0)?;
        let (len, decoded) = (left.min(self.batch_rows as u64) as usize, vec![OnceLock::new(); self.columns.len()]);
        let (batch, mut held) =
            (Arc::new(StoredBatch { reader: self.clone(), number, len, decoded }), lock(&self.held));
        while held.pop_front_if(|(_, oldest)| oldest.strong_count() == 0).is_some() {}
        held.push_back((number, Arc::downgrade(&batch)));
        Some(batch)
    }

    fn held(&self, number: u64) -> Option<Arc<StoredBatch>> {
        let held = lock(&self.held);
        held.get(number.checked_sub(held.front()?.0)? as usize)?.1.upgrade()
    }
}

impl StoredBatch {
    /// Counted from 0.
    pub fn first_row(&self) -> u64 {
        self.number * self.reader.batch_rows as u64
    }

    pub fn read(self: &Arc<Self>, faults: &mut Faults) -> Result<Batch> {
        let column = |(index, column): (usize, &StoredColumn)| match column.is_read_at_once {
            true => self.values(index, faults).map(Column::from),
            false => Ok(Column::deferred(Unread { batch: self.clone(), index, whole: OnceLock::new() })),
        };
        Ok(Batch::new(self.reader.columns.iter().enumerate().map(column).collect::<Result<_>>()?, self.len))
    }

    fn values(&self, index: usize, faults: &mut Faults) -> Result<ArrayRef> {
        let file = &self.reader.file;
        match self.decode(index)? {
            stored if stored.len() == self.len => {
                convert(stored, &file.schema[self.reader.columns[index].place], faults)
                    .map_err(|error| file.error(error))
            }
            _ => Err(file.error("a column does not have as many rows as the footer says")),
        }
    }

    /// What is decoded on the way goes to the batches that it belongs to.
    fn decode(&self, index: usize) -> Result<&ArrayRef> {
        let (Reader { file, batch_rows, columns, .. }, decoded) = (&*self.reader, &self.decoded[index]);
        let mut slot = lock(&columns[index].decoder);
        loop {
            if let Some(stored) = decoded.get() {
                return Ok(stored);
            }
            let (number, mut decoder) = match slot.take() {
                Some((next, decoder)) if (next..=next + MAX_LAG).contains(&self.number) => (next, decoder),
                _ if self.number <= MAX_LAG => (0, file.batches(columns[index].place, 0, *batch_rows)?),
                _ => (self.number, file.batches(columns[index].place, self.first_row(), *batch_rows)?),
            };
            let stored = decoder.next();
            file.check_unchanged()?;
            let stored = stored.ok_or_else(|| file.error("a column ends early"))?.map_err(|error| file.error(error))?;
            if let Some(owner) = self.reader.held(number) {
                owner.decoded[index].get_or_init(|| stored.column(0).clone());
            }
            *slot = Some((number + 1, decoder));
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
    fn read(&self) -> Result<Column> {
        let (mut faults, file) = (Faults::default(), &self.batch.reader.file);
        // The library panics on some damage, which is no record's fault either.
        let values =
            catch(|| self.batch.values(self.index, &mut faults)).map_err(|_| file.error("a column is damaged"))??;
        if faults.failures.is_empty() {
            Ok(values.into())
        } else {
            Err(file.error("a time lies outside its statistics"))
        }
    }
}

impl Unbuilt for Unread {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        let whole = self.whole.get_or_init(|| self.read().unwrap_or_else(|error| abandon(error)));
        rows.map_or_else(|| whole.array().clone(), |rows| whole.gather(rows))
    }
}
