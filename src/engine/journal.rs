//! Changes made by hand to a paused run. Every re-run applies them again.

use std::sync::Arc;

use super::{Pass, Side, Spot};
use crate::{
    error::{Failure, Result},
    node::Output,
    tuple::{Batch, Column, Faults, Rows, Type, Value},
};

#[derive(Clone, Debug, PartialEq)]
pub enum Alteration {
    Set {
        field: usize,
        name: String,
        ty: Type,
        value: Value,
    },
    /// Fail the row, so that it goes to the trap.
    Skip,
}

/// One change. It names its row within its transaction, so that a change to an earlier record does not move it.
#[derive(Clone, Debug, PartialEq)]
pub struct Entry {
    pub stage: usize,
    batch: u64,
    /// Its `row` counts from the transaction's first.
    spot: Spot,
    pub alteration: Alteration,
    pub description: String,
}

impl Entry {
    pub fn new(pass: &Pass, spot: Spot, alteration: Alteration, description: String) -> Self {
        let row = spot.row - pass.rows_of(spot.transaction, spot.step as usize, spot.side).start;
        Self { stage: pass.stage, batch: pass.number, spot: Spot { row, ..spot }, alteration, description }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Journal(pub Arc<Vec<Entry>>);

/// The changes to one step of one batch.
pub(super) struct StepJournal<'a>(Vec<&'a Entry>);

impl Journal {
    pub fn descriptions(&self) -> Vec<String> {
        self.0.iter().map(|entry| entry.description.clone()).collect()
    }

    pub(super) fn at(&self, stage: usize, batch: u64, step: usize) -> StepJournal<'_> {
        let is_here = |entry: &&Entry| (entry.stage, entry.batch, entry.spot.step) == (stage, batch, step as u32);
        StepJournal(self.0.iter().filter(is_here).collect())
    }
}

impl StepJournal<'_> {
    fn found(&self, side: Side, batch: &Batch) -> Vec<(u32, &Alteration)> {
        let row_of = |entry: &Entry| {
            let row =
                batch.origins().partition_point(|&origin| origin < entry.spot.transaction) as u32 + entry.spot.row;
            (batch.origins().get(row as usize) == Some(&entry.spot.transaction)).then_some(row)
        };
        let here = self.0.iter().filter(|entry| entry.spot.side == side);
        here.filter_map(|entry| Some((row_of(entry)?, &entry.alteration))).collect()
    }

    pub fn set_fields(&self, side: Side, batch: &mut Batch) {
        for (row, alteration) in self.found(side, batch) {
            if let Alteration::Set { field, ty, value, .. } = alteration {
                let longer = Column::concat([&batch.columns[*field], &Value::collect(*ty, [value]).into()]);
                let len = batch.len() as u32;
                batch.set(*field, longer.pick(&(0..len).map(|other| if other == row { len } else { other }).collect()));
            }
        }
    }

    /// For where records enter. Setting the field that a record failed on mends it.
    pub fn alter_records(&self, batch: &mut Batch, faults: &mut Faults) {
        self.set_fields(Side::Input, batch);
        for (row, alteration) in self.found(Side::Input, batch) {
            match alteration {
                Alteration::Skip => faults.fail(row as usize, skipped()),
                Alteration::Set { name, .. } => {
                    faults.failures.retain(|(failed, failure)| *failed != row || failure.field.as_ref() != Some(name))
                }
            }
        }
    }

    /// Runs a step on the rows that are not skipped, and then sets fields on what it gives.
    pub fn around(&self, input: &Batch, run: impl FnOnce(&Batch) -> Result<Output>) -> Result<Output> {
        let mut skips = Faults::default();
        for (row, _) in self.found(Side::Input, input).into_iter().filter(|(_, it)| **it == Alteration::Skip) {
            skips.fail(row as usize, skipped());
        }
        skips.settle();
        let mut output = match skips.survivors(input.len()) {
            None => run(input)?,
            Some(rows) => renumbered(run(&input.pick(&rows))?, &rows, skips),
        };
        for (port, emitted) in output.ports.iter_mut().enumerate() {
            self.set_fields(Side::Output(port as u16), &mut emitted.batch);
        }
        Ok(output)
    }
}

fn renumbered(Output { mut ports, faults: found }: Output, rows: &Rows, mut faults: Faults) -> Output {
    for port in &mut ports {
        port.parents = Some((0..port.batch.len() as u32).map(|row| rows[port.parent(row) as usize]).collect());
    }
    faults.absorb(found, |row| rows[row as usize]);
    faults.settle();
    Output { ports, faults }
}

fn skipped() -> Failure {
    Failure::new("Skipped", "The record was sent to the trap by hand")
}
