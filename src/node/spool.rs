//! Holds a wire's rows for a later stage.

use std::{collections::VecDeque, sync::Arc};

use super::{Blocking, Emission, Feed, Gathering, Output, Parcel, Shape, Size};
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
}

impl Gathering for Spool {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        self.batches.push_back(Batch::new(prepared.columns.clone(), prepared.len()));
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
