//! Holds a wire's rows for a later stage.

use std::sync::Arc;

use super::{Blocking, Emission, Gathering, Output, Shape, Spread, Tracker, spill::BatchFile};
use crate::{
    error::Result,
    tuple::{Batch, Faults},
};

pub fn spool() -> Shape {
    Shape::Blocking(Arc::new(Spool::default()))
}

#[derive(Default)]
struct Spool {
    batches: Vec<Batch>,
    /// How many more bytes it may hold.
    room: usize,
    /// The rows after those.
    rest: BatchFile,
}

impl Blocking for Spool {
    fn prepare(&self, input: &Batch) -> Output {
        Output::surviving(input.detached(), Faults::default())
    }

    fn start(&self, memory: usize) -> Box<dyn Gathering> {
        Box::new(Self { room: memory, ..Self::default() })
    }

    fn spread(&self) -> Option<Spread> {
        Some(Spread::InOrder)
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
        self.room = self.room.saturating_sub(prepared.weight());
        if self.room == 0 {
            return self.rest.write(prepared);
        }
        self.batches.push(prepared.restarted());
        Ok(())
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        Ok(Emission::of(Box::new(self.batches.into_iter().map(Ok).chain(self.rest.read()?))))
    }
}
