//! One aggregate call's values for all groups. What it must keep of single rows can go to disk.

use arrow_array::ArrayRef;

use crate::{
    error::{Error, Result},
    expr::aggregate::{Accumulator, Aggregate, Unloaded},
    node::{
        Gathering,
        spill::{Batches, SeenKeys, SortField, Sorter},
    },
    tuple::{
        Batch, Column, Faults, Type,
        cell::{Read, collect},
        keys,
    },
};

pub struct Totals {
    call: Aggregate,
    pub accumulator: Box<dyn Accumulator>,
    /// For `DISTINCT`, the pairs of group and value.
    seen: SeenKeys,
    stored: Stored,
}

/// Unloaded values, each after its group.
enum Stored {
    None,
    Going(Sorter),
    /// With what is left of the batch at hand.
    Returning(Option<Batch>, Batches),
}

impl Totals {
    pub fn new(call: &Aggregate, accumulator: Box<dyn Accumulator>) -> Self {
        Self { call: call.clone(), accumulator, seen: SeenKeys::default(), stored: Stored::None }
    }

    pub fn duplicate(&self) -> Option<Self> {
        let copy = || Self { seen: self.seen.clone(), ..Self::new(&self.call, self.accumulator.clone()) };
        matches!(self.stored, Stored::None).then(copy)
    }

    /// The memory that [`Self::spill`] frees.
    pub fn weight(&self) -> usize {
        self.accumulator.weight() + self.seen.weight()
    }

    pub fn add(&mut self, groups: &[u32], prepared: &[Column]) -> Result<()> {
        let (mut groups, mut values) = self.call.taken(groups, prepared);
        if self.call.is_distinct {
            let owners = collect(groups.iter().map(|&group| i64::from(group)));
            let pairs =
                keys::encode(&[(owners.into(), Type::Int), (values.clone(), self.call.argument_type())], groups.len());
            let new_rows = self.seen.add(&pairs)?;
            groups = new_rows.iter().map(|&row| groups[row as usize]).collect();
            values = values.pick(&new_rows.into());
        }
        self.accumulator.add(&groups, values.array());
        Ok(())
    }

    /// `memory` is what it may use for sorting from then on.
    pub fn spill(&mut self, memory: usize) -> Result<()> {
        if let (Some(order), Stored::None) = (self.call.unloads, &self.stored) {
            let types = [Type::Int].into_iter().chain((order == Unloaded::Sorted).then(|| self.call.argument_type()));
            let keys = types.enumerate().map(|(index, ty)| SortField { index, ty, descending: false });
            self.stored = Stored::Going(Sorter::new(keys.collect(), None, memory));
        }
        self.unload().and_then(|()| self.seen.spill())
    }

    fn unload(&mut self) -> Result<()> {
        let (Stored::Going(sorter), mut outcome) = (&mut self.stored, Ok::<_, Error>(())) else { return Ok(()) };
        self.accumulator.unload(&mut |groups, values| {
            let rows = Batch::new(vec![collect(groups).into(), values.clone().into()], values.len());
            outcome = outcome.clone().and_then(|()| sorter.consume(&rows));
        });
        outcome
    }

    /// Brings back what was unloaded for the groups from `first` to `end`. Gives the end of those that are whole,
    /// which is sooner if they fill `memory`. Groups must be asked for in order, and no more can be added.
    pub fn bring_back(&mut self, first: usize, mut end: usize, memory: usize) -> Result<usize> {
        self.unload()?;
        self.seen = SeenKeys::default();
        self.stored = match std::mem::replace(&mut self.stored, Stored::None) {
            Stored::Going(sorter) => Stored::Returning(None, sorter.sorted()),
            stored => stored,
        };
        let Stored::Returning(head, rest) = &mut self.stored else { return Ok(end) };
        while let Some(rows) = head.take().map(Ok).or_else(|| rest.next()).transpose()? {
            let groups = i64::values(rows.columns[0].array());
            if self.accumulator.weight() > memory {
                end = groups.first().map_or(end, |&group| end.min((group as usize).max(first + 1)));
            }
            let len = groups.partition_point(|&group| (group as usize) < end);
            let groups: Vec<u32> = groups[..len].iter().map(|&group| group as u32).collect();
            self.accumulator.reload(&groups, &rows.columns[1].array().slice(0, len));
            if len < rows.len() {
                *head = Some(rows.slice(len..rows.len()).detached());
                break;
            }
        }
        Ok(end)
    }

    /// The results for groups that are not asked about again.
    pub fn finish(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef {
        let results = self.accumulator.results(groups, faults);
        self.accumulator.forget(groups);
        results
    }
}
