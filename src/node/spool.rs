//! Holds a wire's rows for a later stage.

use std::{collections::VecDeque, sync::Arc};

use super::{Blocking, Emission, Feed, Gathering, Output, Parcel, Shape, Size, Tracker};
use crate::{
    error::Result,
    format::Records,
    tuple::{Batch, Faults},
};

pub fn spool() -> Shape {
    Shape::Blocking(Arc::new(Spool::default()))
}

#[derive(Default)]
struct Spool {
    batches: VecDeque<Batch>,
    emitted: u64,
}

impl Blocking for Spool {
    fn prepare(&self, input: &Batch) -> Output {
        Output::surviving(input.detached(), Faults::default())
    }

    fn start(&self) -> Box<dyn Gathering> {
        Box::new(Self::default())
    }

    fn tracker(&self) -> Option<Box<dyn Tracker>> {
        Some(Box::new(SameOrder(0)))
    }
}

struct SameOrder(u32);

impl Tracker for SameOrder {
    fn consume(&mut self, prepared: &Batch) {
        self.0 += prepared.len() as u32;
    }

    fn finish(self: Box<Self>) -> Vec<Option<u32>> {
        (0..self.0).map(Some).collect()
    }
}

impl Gathering for Spool {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        self.batches.push_back(prepared.restarted());
        Ok(())
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        Ok(Emission { dropped: 0, feed: self })
    }
}

impl Feed for Spool {
    fn next(&mut self, _: Size) -> Result<Option<Parcel>> {
        let Some(batch) = self.batches.pop_front() else { return Ok(None) };
        let first = self.emitted + 1;
        self.emitted += batch.len() as u64;
        Ok(Some(Box::new(move || Ok(Records::numbered(batch, Faults::default(), first)))))
    }
}
