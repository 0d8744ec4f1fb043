use std::{ops::Range, sync::Arc};

use super::Recipe;
use crate::{
    error::Result,
    expr::aggregate::Accumulator,
    format::Records,
    node::{Feed, Parcel, Size},
    tuple::{Batch, Column, Faults, KeyTable, text::detached},
};

/// About what one aggregate keeps for one group, with room to grow.
const TOTAL_BYTES: usize = 40;

/// Groups in memory.
#[derive(Clone)]
pub struct Groups {
    pub recipe: Arc<Recipe>,
    pub table: KeyTable,
    /// For each key field, its values in group order, in pieces.
    keys: Vec<Vec<Column>>,
    key_bytes: usize,
    accumulators: Vec<Box<dyn Accumulator>>,
    emitted: usize,
}

impl Groups {
    pub fn new(recipe: Arc<Recipe>) -> Self {
        let accumulators = recipe.calls.iter().map(|(_, call)| call.start()).collect();
        let keys = recipe.keys.iter().map(|(_, ty)| vec![ty.nulls(0).into()]).collect();
        Self { recipe, table: KeyTable::default(), keys, key_bytes: 0, accumulators, emitted: 0 }
    }

    /// As in SQL, all rows are one group even if there are none.
    pub fn len(&self) -> usize {
        if self.keys.is_empty() { 1 } else { self.table.len() }
    }

    pub fn weight(&self) -> usize {
        let totals = self.accumulators.iter().map(|accumulator| self.len() * TOTAL_BYTES + accumulator.weight());
        self.table.weight() + self.key_bytes + totals.sum::<usize>()
    }

    /// Gives the rows that start a group.
    pub fn add(&mut self, prepared: &Batch) -> Vec<u32> {
        let (groups, new_rows) = self.table.add(&prepared.columns);
        let (keys, arguments) = prepared.columns[2..].split_at(self.keys.len());
        for (pieces, key) in self.keys.iter_mut().zip(keys).filter(|_| !new_rows.is_empty()) {
            let values = detached(&key.gather(&new_rows.clone().into()));
            self.key_bytes += values.get_array_memory_size();
            pieces.push(values.into());
        }
        let (len, calls) = (self.len(), self.recipe.calls.iter());
        for (((_, call), accumulator), arguments) in calls.zip(&mut self.accumulators).zip(arguments.chunks(2)) {
            accumulator.grow(len);
            call.accumulate(accumulator.as_mut(), &groups, arguments);
        }
        new_rows
    }

    /// The next groups' numbers and rows.
    pub fn take(&mut self, rows: usize) -> Option<(Range<usize>, Batch, Faults)> {
        let taken = Some(self.emitted..self.len().min(self.emitted + rows)).filter(|taken| !taken.is_empty())?;
        self.emitted = taken.end;
        let (recipe, len, groups) =
            (self.recipe.clone(), self.len(), taken.clone().map(|group| group as u32).collect());
        let key = |pieces: &mut Vec<Column>| {
            if pieces.len() > 1 {
                *pieces = vec![Column::concat(&*pieces)];
            }
            pieces[0].pick(&groups)
        };
        let (keys, mut faults) = (Batch::new(self.keys.iter_mut().map(key).collect(), taken.len()), Faults::default());
        let batch = recipe.complete(keys, &mut faults, |call, faults| {
            self.accumulators[call].grow(len);
            self.accumulators[call].results(&groups, faults).into()
        });
        Some((taken, batch, faults))
    }
}

impl Feed for Groups {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        Ok(self.take(size.rows).map(|(groups, batch, faults)| -> Parcel {
            Box::new(move || Ok(Records::numbered(batch, faults, groups.start as u64 + 1)))
        }))
    }
}
