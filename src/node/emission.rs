use super::{Feed, Parcel, Size, spill::Batches};
use crate::{
    error::Result,
    format::Records,
    tuple::{Batch, Faults},
};

/// What a node that held its rows gives out.
pub struct Emission {
    pub feed: Box<dyn Feed>,
    /// Input rows that were left out on purpose.
    pub dropped: u64,
}

impl Emission {
    pub fn of(batches: Batches) -> Self {
        Self::new(batches, false)
    }

    /// Of rows that end in what [`Faults::into_column`] made and a number, as [`super::Spread::ByKey`] describes.
    pub fn by_number(batches: Batches) -> Self {
        Self::new(batches, true)
    }

    fn new(batches: Batches, has_faults: bool) -> Self {
        Self { feed: Box::new(Slices { batches, has_faults, current: None, taken: 0, emitted: 0 }), dropped: 0 }
    }
}

struct Slices {
    batches: Batches,
    has_faults: bool,
    current: Option<Batch>,
    taken: usize,
    emitted: u64,
}

impl Feed for Slices {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        while self.current.as_ref().is_none_or(|batch| batch.len() == self.taken) {
            let Some(batch) = self.batches.next() else { return Ok(None) };
            (self.current, self.taken) = (Some(batch?), 0);
        }
        let Some(current) = &self.current else { return Ok(None) };
        let mut batch = current.slice(self.taken..current.len().min(self.taken + size.rows)).restarted();
        let (first, has_faults) = (self.emitted + 1, self.has_faults);
        self.taken += batch.len();
        self.emitted += batch.len() as u64;
        Ok(Some(Box::new(move || {
            batch.columns.pop_if(|_| has_faults);
            let faults = batch.columns.pop_if(|_| has_faults).map(|column| Faults::from_column(&column));
            Ok(Records::numbered(batch, faults.transpose()?.unwrap_or_default(), first))
        })))
    }
}
