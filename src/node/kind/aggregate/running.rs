//! An aggregate that gives a group's row anew after every change to it.

use std::{convert::Infallible, sync::Arc};

use super::{Recipe, totals::Totals};
use crate::{
    node::{ChangeTable, Ordered, Output, both_versions, kind::compute::blamed_on},
    tuple::{Batch, Column, Faults, KeyTable, Opcode, Rows, Schema},
};

pub struct Running {
    recipe: Arc<Recipe>,
    schema: Schema,
    keys: KeyTable,
    /// How many rows each group has.
    sizes: Vec<u64>,
    totals: Vec<Totals>,
    table: ChangeTable,
}

/// One row going into or out of a group.
struct Touch {
    row: u32,
    group: u32,
    adds: bool,
    /// How many in the batch touched the group before it. Those of one turn are in different groups, and go in together.
    turn: u32,
    /// Its place among the readings, if the group is read after it.
    reading: Option<u32>,
}

/// The prepared row that touched a group, the group, and whether it then still had rows.
type Reading = (u32, u32, bool);

impl Running {
    pub fn new(recipe: Arc<Recipe>, schema: Schema, retracts: bool) -> Self {
        let start = |(_, call): &(usize, crate::expr::aggregate::Aggregate)| {
            Totals::new(call, call.start_retracting().filter(|_| retracts).unwrap_or_else(|| call.start()))
        };
        let (totals, table) = (recipe.calls.iter().map(start).collect(), ChangeTable::new(schema.clone()));
        Self { recipe, schema, keys: KeyTable::default(), sizes: Vec::new(), totals, table }
    }

    /// `both` has the prepared rows, and after them as many again that they replace.
    fn plan(&mut self, both: &Batch) -> (Vec<Touch>, Vec<Reading>) {
        let ((groups, _), len) = (self.keys.add(&both.columns), both.len() / 2);
        self.sizes.resize(self.keys.len(), 0);
        let (mut touches, mut readings, mut turns) = (Vec::new(), Vec::new(), foldhash::HashMap::<u32, u32>::default());
        let mut touch = |row: usize, adds: bool, is_read: bool| {
            let (size, turn) = (&mut self.sizes[groups[row] as usize], turns.entry(groups[row]).or_default());
            *size = if adds { *size + 1 } else { size.saturating_sub(1) };
            let reading = is_read.then_some(readings.len() as u32);
            touches.push(Touch { row: row as u32, group: groups[row], adds, turn: *turn, reading });
            *turn += 1;
            // As in SQL, all rows are one group even if there are none.
            readings.extend(is_read.then_some((row as u32, groups[row], *size > 0 || self.recipe.keys.is_empty())));
        };
        for (new, old) in (0..len).zip(len..) {
            if both.opcode(new) == Opcode::UpdateBlock {
                touch(old, false, groups[old] != groups[new]);
            }
            touch(new, !both.opcode(new).is_delete(), true);
        }
        touches.sort_by_key(|touch| (touch.turn, touch.adds));
        (touches, readings)
    }

    /// For each aggregate call, its value at each reading.
    fn take_in(&mut self, both: &Batch, touches: &[Touch], faults: &mut Faults) -> Vec<Column> {
        let (rows, groups): (Rows, Vec<u32>) =
            (touches.iter().map(|it| it.row).collect(), touches.iter().map(|it| it.group).collect());
        let (readings, read): (Vec<u32>, Vec<u32>) =
            touches.iter().filter_map(|it| Some((it.reading?, it.group))).unzip();
        let mut order = vec![0; readings.len()];
        readings.iter().zip(0..).for_each(|(&reading, place)| order[reading as usize] = place);
        let (order, arguments) = (Rows::from(order), both.columns[2 + self.recipe.keys.len()..].chunks(2));
        let calls = self.recipe.calls.iter().zip(&mut self.totals).zip(arguments);
        let results = calls.map(|(((place, call), totals), arguments)| {
            totals.accumulator.grow(self.keys.len());
            let (arguments, mut pieces) =
                ([0, 1].map(|index| arguments[index].gather(&rows)), vec![call.ty.nulls(0).into()]);
            let (mut done, mut done_reading) = (0, 0);
            for turn in touches.chunk_by(|a, b| (a.turn, a.adds) == (b.turn, b.adds)) {
                let (groups, part) =
                    (&groups[done..][..turn.len()], |index: usize| arguments[index].slice(done, turn.len()));
                if turn[0].adds {
                    totals
                        .add(groups, &[part(0).into(), part(1).into()])
                        .expect("a running aggregate never uses the disk");
                } else {
                    totals.accumulator.retract(groups, &part(1));
                }
                let (len, mut found) = (turn.iter().filter(|it| it.reading.is_some()).count(), Faults::default());
                pieces.push(totals.accumulator.results(&read[done_reading..][..len], &mut found).into());
                faults.absorb(blamed_on(self.recipe.owner(*place), found), |row| readings[done_reading + row as usize]);
                (done, done_reading) = (done + turn.len(), done_reading + len);
            }
            Column::concat(&pieces).pick(&order)
        });
        results.collect()
    }
}

impl Ordered for Running {
    fn run(&mut self, input: &Batch, _: &[Column]) -> Output {
        let (recipe, schema) = (self.recipe.clone(), self.schema.clone());
        let Ok(Output { ports, mut faults }) = both_versions(input, |rows| Ok::<_, Infallible>(recipe.prepare(rows)));
        let prepared = &ports[0];
        let both = Batch::concat(&[&prepared.batch, prepared.batch.replaced().as_ref().unwrap_or(&prepared.batch)]);
        let ((touches, readings), mut failed) = (self.plan(&both), Faults::default());
        let (results, rows) =
            (self.take_in(&both, &touches, &mut failed), readings.iter().map(|(row, ..)| *row).collect());
        let keys = both.columns[2..2 + recipe.keys.len()].iter().map(|key| key.pick(&rows)).collect();
        let groups = recipe.complete(Batch::new(keys, rows.len()), &mut failed, |call, _| results[call].clone());
        for ((touch, values), (row, group, has_rows)) in (0..).zip(groups.rows(&schema)).zip(readings) {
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
