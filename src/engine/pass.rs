use std::{cmp::Ordering, ops::Range, time::Duration};

use super::{Side, Sightings, Spot};
use crate::{
    error::{Failure, Result, Warning},
    flow::{Plan, Step, Wire},
    format::Provenance,
    node::Output,
    trap::{Failed, Spelled, Spellings, TrapWriter},
    tuple::Batch,
};

/// One batch's whole way through one stage: what crossed every wire.
pub struct Pass {
    pub stage: usize,
    /// Counts the stage's batches from 0.
    pub number: u64,
    pub provenance: Provenance,
    /// One for each of the stage's steps.
    pub crossings: Vec<Crossing>,
    /// In order of place.
    pub mishaps: Vec<Mishap>,
    pub spellings: Spellings,
    /// In order of place. Each has its input row's `Failure` spot.
    pub warnings: Vec<(Spot, Warning)>,
    pub sightings: Sightings,
}

pub struct Crossing {
    pub input: Batch,
    /// For a step that absorbs its rows, the one port holds them as prepared for the commit.
    pub output: Output,
    /// Where several steps feed this one: each input row's feeder, and its row there.
    pub merged: Option<Vec<(u32, u32)>>,
    /// What it cost a worker.
    pub elapsed: Duration,
}

/// A failure at its place.
pub struct Mishap {
    pub spot: Spot,
    pub failure: Failure,
    /// The trap that takes it. With none, it ends the run.
    pub trap: Option<usize>,
    /// Its lines for that trap.
    pub spelled: Option<Spelled>,
    /// A hash of its masked root cause, if its trap logs.
    pub cause: Option<u64>,
}

impl Crossing {
    /// The step that an input row came from, and its row on that step's port.
    pub fn feeder_of(&self, step: &Step, row: u32) -> Option<(usize, u32)> {
        let (feeder, row) = self.merged.as_ref().map_or((0, row), |merged| merged[row as usize]);
        Some((*step.feeders.get(feeder as usize)?, row))
    }
}

impl Pass {
    pub fn transactions(&self) -> u32 {
        self.crossings[0].input.len() as u32
    }

    /// The batch that a spot's row is counted in.
    pub fn batch(&self, step: usize, side: Side) -> &Batch {
        match side {
            Side::Output(port) => &self.crossings[step].output.ports[usize::from(port)].batch,
            _ => &self.crossings[step].input,
        }
    }

    /// The rows that crossed a wire, in order.
    pub fn rows_on(&self, plan: &Plan, wire: Wire) -> Option<Batch> {
        let steps = plan.stages[self.stage].steps.iter().zip(&self.crossings);
        let emitting = steps.filter(|(step, _)| step.node == wire.node && !plan.nodes[step.node].absorbs(step.inlet));
        match emitting
            .filter_map(|(_, crossing)| Some(&crossing.output.ports.get(wire.port)?.batch))
            .collect::<Vec<_>>()[..]
        {
            [] => None,
            [only] => Some(only.clone()),
            ref several => Some(Batch::interleaved(several).0),
        }
    }

    pub fn spot(&self, step: usize, side: Side, row: u32) -> Spot {
        Spot { transaction: self.batch(step, side).origins()[row as usize], step: step as u32, side, row }
    }

    /// The rows of one transaction on one side.
    pub fn rows_of(&self, transaction: u32, step: usize, side: Side) -> Range<u32> {
        let origins = self.batch(step, side).origins();
        origins.partition_point(|&origin| origin < transaction) as u32
            ..origins.partition_point(|&origin| origin <= transaction) as u32
    }

    /// How many rows on one side lie at or before `spot`.
    pub fn rows_through(&self, spot: Spot, step: usize, side: Side) -> u32 {
        if spot == Spot::END {
            return self.batch(step, side).len() as u32;
        }
        let rows = self.rows_of(spot.transaction, step, side);
        match (step as u32, side).cmp(&(spot.step, spot.side)) {
            Ordering::Less => rows.end,
            Ordering::Equal => spot.row + 1,
            Ordering::Greater => rows.start,
        }
    }

    /// How many of a step's input rows it has finished with by `spot`.
    pub fn rows_settled(&self, spot: Spot, step: usize) -> u32 {
        self.rows_through(spot, step, Side::Nothing(u16::MAX))
    }

    /// One of its failures in full. Keeping that for each would cost more than making it again for the few that need it.
    pub fn write_up(&self, plan: &Plan, mishap: &Mishap) -> Failed {
        let mut failed = Failed::default();
        super::diagnosis::write_up(plan, self, mishap.spot, &mishap.failure, &mut failed);
        failed
    }

    /// `writers` has one for each of the plan's traps, or none.
    pub fn write_to(&self, writers: &mut [TrapWriter], mishap: &Mishap) -> Result<()> {
        let writer = mishap.trap.and_then(|trap| writers.get_mut(trap));
        writer.zip(mishap.spelled).map_or(Ok(()), |(writer, spelled)| writer.copy(&self.spellings, spelled))
    }

    /// The failures after one spot, up to and including another.
    pub fn mishaps_in(&self, after: Option<Spot>, through: Spot) -> &[Mishap] {
        let end = self.mishaps.partition_point(|mishap| mishap.spot <= through);
        &self.mishaps[self.mishaps.partition_point(|mishap| Some(mishap.spot) <= after).min(end)..end]
    }

    /// The steps that an input row has come through, each with the input row that it had, nearest first, starting with its own.
    pub fn trail<'a>(&'a self, plan: &'a Plan, step: usize, row: u32) -> impl Iterator<Item = (usize, u32)> + 'a {
        let steps = &plan.stages[self.stage].steps;
        let upstream = move |&(step, row): &(usize, u32)| {
            let (feeder, row) = self.crossings[step].feeder_of(&steps[step], row)?;
            let port = plan.nodes[steps[step].node].inputs[steps[step].inlet?].port;
            Some((feeder, self.crossings[feeder].output.ports[port].parent(row)))
        };
        std::iter::successors(Some((step, row)), upstream)
    }

    /// `access.log:17`, or `row 17 of totals` for a row that came from no file.
    pub fn position(&self, plan: &Plan, transaction: u32) -> String {
        self.position_in_parts(plan, transaction, &mut itoa::Buffer::new()).concat()
    }

    pub(super) fn position_in_parts<'a>(
        &'a self,
        plan: &'a Plan,
        transaction: u32,
        digits: &'a mut itoa::Buffer,
    ) -> [&'a str; 4] {
        let line = digits.format(self.provenance.line(transaction));
        match &self.provenance.file {
            Some(file) => [&file.name, ":", line, ""],
            None => ["row ", line, " of ", &plan.root(self.stage).id],
        }
    }

    /// Roughly the memory that keeping this pass costs.
    pub fn weight(&self) -> usize {
        let cells = |crossing: &Crossing| crossing.input.len() * (1 + crossing.input.columns.len());
        let widest = self.crossings.iter().map(cells).max().unwrap_or(0);
        let rows: usize = self.crossings.iter().map(|crossing| crossing.input.len()).sum();
        self.provenance.text.as_ref().map_or(0, |text| text.bytes.capacity())
            + widest * 24
            + rows * 16
            + self.mishaps.len() * 1024
    }
}
