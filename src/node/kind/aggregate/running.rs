//! An aggregate that gives a group's row anew after every change to it.

use std::{convert::Infallible, sync::Arc};

use super::Recipe;
use crate::{
    expr::aggregate::Accumulator,
    node::{ChangeTable, Ordered, Output, both_versions, kind::compute::blamed_on},
    tuple::{Batch, Column, Faults, KeyTable, Opcode, Schema},
};

#[derive(Clone)]
pub struct Running {
    recipe: Arc<Recipe>,
    schema: Schema,
    keys: KeyTable,
    /// How many rows each group has.
    sizes: Vec<u64>,
    accumulators: Vec<Box<dyn Accumulator>>,
    table: ChangeTable,
}

/// The state of each group that a batch touched, just after it was touched.
struct Readings {
    /// The prepared row that touched it, the group, and whether it still has rows.
    touches: Vec<(u32, u32, bool)>,
    /// For each aggregate call, in pieces.
    results: Vec<Vec<Column>>,
    faults: Faults,
}

impl Running {
    pub fn new(recipe: Arc<Recipe>, schema: Schema, retracts: bool) -> Self {
        let start = |(_, call): &(usize, crate::expr::aggregate::Aggregate)| {
            call.start_retracting().filter(|_| retracts).unwrap_or_else(|| call.start())
        };
        let (accumulators, table) = (recipe.calls.iter().map(start).collect(), ChangeTable::new(schema.clone()));
        Self { recipe, schema, keys: KeyTable::default(), sizes: Vec::new(), accumulators, table }
    }

    fn count(&mut self, prepared: &Batch, row: usize, group: u32, adds: bool) {
        let size = &mut self.sizes[group as usize];
        *size = if adds { *size + 1 } else { size.saturating_sub(1) };
        let arguments = prepared.columns[2 + self.recipe.keys.len()..].chunks(2);
        for (((_, call), accumulator), arguments) in self.recipe.calls.iter().zip(&mut self.accumulators).zip(arguments)
        {
            let one = |index: usize| arguments[index].array().slice(row, 1);
            if adds {
                call.accumulate(accumulator.as_mut(), &[group], &[one(0).into(), one(1).into()]);
            } else {
                accumulator.retract(&[group], &one(1));
            }
        }
    }

    fn read(&mut self, readings: &mut Readings, row: usize, group: u32) {
        let calls = self.recipe.calls.iter().zip(&mut self.accumulators);
        for (((place, _), accumulator), results) in calls.zip(&mut readings.results) {
            let mut found = Faults::default();
            results.push(accumulator.results(&[group], &mut found).into());
            readings.faults.absorb(blamed_on(self.recipe.owner(*place), found), |_| readings.touches.len() as u32);
        }
        // As in SQL, all rows are one group even if there are none.
        readings.touches.push((row as u32, group, self.sizes[group as usize] > 0 || self.recipe.keys.is_empty()));
    }

    /// `both` has the prepared rows, and after them as many again that they replace.
    fn take_in(&mut self, both: &Batch) -> Readings {
        let ((groups, _), len) = (self.keys.add(&both.columns), both.len() / 2);
        self.sizes.resize(self.keys.len(), 0);
        self.accumulators.iter_mut().for_each(|accumulator| accumulator.grow(self.keys.len()));
        let results = self.recipe.calls.iter().map(|(_, call)| vec![call.ty.nulls(0).into()]).collect();
        let mut readings = Readings { touches: Vec::new(), results, faults: Faults::default() };
        for (new, old) in (0..len).zip(len..) {
            if both.opcode(new) == Opcode::UpdateBlock {
                self.count(both, old, groups[old], false);
                if groups[old] != groups[new] {
                    self.read(&mut readings, old, groups[old]);
                }
            }
            self.count(both, new, groups[new], !both.opcode(new).is_delete());
            self.read(&mut readings, new, groups[new]);
        }
        readings
    }
}

impl Ordered for Running {
    fn run(&mut self, input: &Batch) -> Output {
        let (recipe, schema) = (self.recipe.clone(), self.schema.clone());
        let Ok(Output { ports, mut faults }) = both_versions(input, |rows| Ok::<_, Infallible>(recipe.prepare(rows)));
        let prepared = &ports[0];
        let both = Batch::concat(&[&prepared.batch, prepared.batch.replaced().as_ref().unwrap_or(&prepared.batch)]);
        let Readings { touches, results, faults: mut failed } = self.take_in(&both);
        let rows = touches.iter().map(|(row, ..)| *row).collect();
        let keys = both.columns[2..2 + recipe.keys.len()].iter().map(|key| key.pick(&rows)).collect();
        let groups =
            recipe.complete(Batch::new(keys, rows.len()), &mut failed, |call, _| Column::concat(&results[call]));
        for ((touch, values), (row, group, has_rows)) in (0..).zip(groups.rows(&schema)).zip(touches) {
            let parent = prepared.parent(row % prepared.batch.len() as u32);
            let failure = failed.failures.binary_search_by_key(&touch, |(failed, _)| *failed).ok().filter(|_| has_rows);
            faults.failures.extend(failure.map(|found| (parent, failed.failures[found].1.clone())));
            self.table.put(parent, group.into(), (has_rows && failure.is_none()).then(|| values.into()));
        }
        faults.settle();
        Output { ports: vec![self.table.emit(input)], faults }
    }

    fn table(&mut self) -> Option<&mut ChangeTable> {
        Some(&mut self.table)
    }
}
