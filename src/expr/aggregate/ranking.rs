//! A minimum or maximum that values can be taken out of again.

use std::{cmp::Ordering, collections::BTreeMap};

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, choice::Kept, for_each_state};
use crate::tuple::{Faults, cell::collect_nullable};

#[derive(Clone)]
pub(super) struct Ranking<T> {
    pub is_min: bool,
    /// How often each group has each value.
    pub groups: Vec<BTreeMap<Ranked<T>, u64>>,
}

#[derive(Clone)]
pub(super) struct Ranked<T>(T);

impl<T: Kept> Ranked<T> {
    fn of(value: T::Borrowed<'_>) -> Self {
        let mut slot = None;
        T::keep(&mut slot, value);
        Self(slot.expect("it was just filled"))
    }
}

impl<T: Kept> Ord for Ranked<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        T::compare(self.0.lend(), &other.0)
    }
}

impl<T: Kept> PartialOrd for Ranked<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl<T: Kept> PartialEq for Ranked<T> {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl<T: Kept> Eq for Ranked<T> {}

impl<T: Kept> Accumulator for Ranking<T> {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, BTreeMap::new);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.groups, groups, values, |_, times, value| {
            *times.entry(Ranked::of(value)).or_default() += 1
        });
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.groups, groups, values, |_, kept, value| {
            if let Some((value, times @ 2..)) = kept.remove_entry(&Ranked::of(value)) {
                kept.insert(value, times - 1);
            }
        });
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        let best = |&group: &u32| {
            let mut values = self.groups[group as usize].keys();
            if self.is_min { values.next() } else { values.next_back() }.map(|value| value.0.lend())
        };
        collect_nullable(groups.iter().map(best))
    }
}
