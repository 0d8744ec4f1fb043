use std::{ops::Range, sync::Arc};

use super::{Recipe, totals::Totals};
use crate::{
    error::Result,
    format::Records,
    node::{Feed, Parcel, Size},
    tuple::{Batch, Column, Faults, KeyTable, text::detached},
};

/// About what one aggregate keeps for one group, with room to grow.
const TOTAL_BYTES: usize = 40;
/// About how much of what was spilled comes back for one batch of groups.
const RETURNING_BYTES: usize = 1 << 20;

/// Groups in memory.
pub struct Groups {
    pub recipe: Arc<Recipe>,
    pub table: KeyTable,
    /// For each key field, its values in group order, in pieces.
    keys: Vec<Vec<Column>>,
    key_bytes: usize,
    totals: Vec<Totals>,
    emitted: usize,
}

impl Groups {
    pub fn new(recipe: Arc<Recipe>) -> Self {
        let totals = recipe.calls.iter().map(|(_, call)| Totals::new(call, call.start())).collect();
        let keys = recipe.keys.iter().map(|(_, ty)| vec![ty.nulls(0).into()]).collect();
        Self { recipe, table: KeyTable::default(), keys, key_bytes: 0, totals, emitted: 0 }
    }

    pub fn duplicate(&self) -> Option<Self> {
        let totals = self.totals.iter().map(Totals::duplicate).collect::<Option<_>>()?;
        Some(Self { recipe: self.recipe.clone(), table: self.table.clone(), keys: self.keys.clone(), totals, ..*self })
    }

    /// As in SQL, all rows are one group even if there are none.
    pub fn len(&self) -> usize {
        if self.keys.is_empty() { 1 } else { self.table.len() }
    }

    /// The memory that grows with the number of groups.
    pub fn weight(&self) -> usize {
        self.table.weight() + self.key_bytes + self.totals.len() * self.len() * TOTAL_BYTES
    }

    /// The memory of the values kept for percentiles, `DISTINCT` and `string_agg`.
    pub fn values_weight(&self) -> usize {
        self.totals.iter().map(Totals::weight).sum()
    }

    /// Moves the heaviest call's values to disk. The calls share `memory` for sorting them.
    pub fn spill_values(&mut self, memory: usize) -> Result<()> {
        let memory = memory / self.recipe.calls.iter().filter(|(_, call)| call.unloads.is_some()).count().max(1);
        self.totals.iter_mut().max_by_key(|totals| totals.weight()).map_or(Ok(()), |totals| totals.spill(memory))
    }

    /// Gives the rows that start a group.
    pub fn add(&mut self, prepared: &Batch) -> Result<Vec<u32>> {
        let (groups, new_rows) = self.table.add(&prepared.columns);
        let (keys, arguments) = prepared.columns[2..].split_at(self.keys.len());
        for (pieces, key) in self.keys.iter_mut().zip(keys).filter(|_| !new_rows.is_empty()) {
            let values = detached(&key.gather(&new_rows.clone().into()));
            self.key_bytes += values.get_array_memory_size();
            pieces.push(values.into());
        }
        let len = self.len();
        for (totals, arguments) in self.totals.iter_mut().zip(arguments.chunks(2)) {
            totals.accumulator.grow(len);
            totals.add(&groups, arguments)?;
        }
        Ok(new_rows)
    }

    /// The next groups' numbers and rows.
    pub fn take(&mut self, rows: usize) -> Result<Option<(Range<usize>, Batch, Faults)>> {
        let (recipe, len) = (self.recipe.clone(), self.len());
        let mut taken = self.emitted..len.min(self.emitted + rows);
        if taken.is_empty() {
            return Ok(None);
        }
        for totals in &mut self.totals {
            totals.accumulator.grow(len);
            taken.end = totals.bring_back(taken.start, taken.end, RETURNING_BYTES)?;
        }
        self.emitted = taken.end;
        let groups = taken.clone().map(|group| group as u32).collect();
        let key = |pieces: &mut Vec<Column>| {
            if pieces.len() > 1 {
                *pieces = vec![Column::concat(&*pieces)];
            }
            pieces[0].pick(&groups)
        };
        let (keys, mut faults) = (Batch::new(self.keys.iter_mut().map(key).collect(), taken.len()), Faults::default());
        let batch = recipe.complete(keys, &mut faults, |call, faults| self.totals[call].finish(&groups, faults).into());
        Ok(Some((taken, batch, faults)))
    }
}

impl Feed for Groups {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        Ok(self.take(size.rows)?.map(|(groups, batch, faults)| -> Parcel {
            Box::new(move || Ok(Records::numbered(batch, faults, groups.start as u64 + 1)))
        }))
    }
}
