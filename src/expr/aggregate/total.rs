//! Counts, sums and means.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use foldhash::HashSet;

use super::{Accumulator, Start, for_each_value};
use crate::{
    expr::{
        arithmetic::{has_overflowed, overflow},
        call::Call,
        decimal,
    },
    tuple::{Faults, MAX_PRECISION, Type, cell::collect},
};

pub fn count() -> Start {
    Arc::new(|| Box::new(Count(Vec::new())))
}

pub fn total(input: Type, is_mean: bool) -> Start {
    Arc::new(move || {
        Box::new(Total {
            input,
            is_mean,
            counts: Vec::new(),
            exact: Vec::new(),
            floats: Vec::new(),
            overflowed: HashSet::default(),
        })
    })
}

#[derive(Clone)]
struct Count(Vec<i64>);

impl Accumulator for Count {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        match values.nulls() {
            Some(nulls) => nulls.valid_indices().for_each(|row| self.0[groups[row] as usize] += 1),
            None => groups.iter().for_each(|&group| self.0[group as usize] += 1),
        }
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        (0..groups.len()).filter(|&row| values.is_valid(row)).for_each(|row| self.0[groups[row] as usize] -= 1);
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        collect(groups.iter().map(|&group| self.0[group as usize]))
    }
}

/// A sum of ints or decimals that has overflowed. It is too large for any decimal, and stays put.
const OVERFLOWED: i128 = i128::MIN;

#[derive(Clone)]
struct Total {
    input: Type,
    is_mean: bool,
    counts: Vec<i64>,
    exact: Vec<i128>,
    floats: Vec<f64>,
    /// The groups where finite floats came to an infinite sum.
    overflowed: HashSet<usize>,
}

impl Accumulator for Total {
    fn grow(&mut self, groups: usize) {
        self.counts.resize(groups, 0);
        if self.input == Type::Float { self.floats.resize(groups, 0.0) } else { self.exact.resize(groups, 0) }
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        let Self { counts, exact, floats, overflowed, .. } = self;
        match self.input {
            Type::Float => for_each_value(groups, values, |group, number: f64| {
                counts[group] += 1;
                let (before, sum) = (floats[group], floats[group] + number);
                floats[group] = sum;
                if has_overflowed(sum, before, number) {
                    overflowed.insert(group);
                }
            }),
            Type::Int => for_each_value(groups, values, |group, number: i64| {
                counts[group] += 1;
                exact[group] += i128::from(number);
            }),
            _ => for_each_value(groups, values, |group, digits: i128| {
                counts[group] += 1;
                exact[group] =
                    exact[group].checked_add(digits).filter(|_| exact[group] != OVERFLOWED).unwrap_or(OVERFLOWED);
            }),
        }
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        let Self { counts, exact, .. } = self;
        let mut take = |group: usize, digits: i128| {
            counts[group] -= 1;
            exact[group] =
                exact[group].checked_sub(digits).filter(|_| exact[group] != OVERFLOWED).unwrap_or(OVERFLOWED);
        };
        match self.input {
            Type::Int => for_each_value(groups, values, |group, number: i64| take(group, number.into())),
            _ => for_each_value(groups, values, take),
        }
    }

    fn results(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef {
        let group = |row: usize| Some(groups[row] as usize).filter(|&group| self.counts[group] > 0);
        let divisor = |group: usize| if self.is_mean { self.counts[group] as f64 } else { 1.0 };
        let exact =
            |group: usize| decimal::fitting(self.exact[group], MAX_PRECISION).ok_or_else(|| overflow(self.input));
        let scale = decimal::shape(self.input).1;
        let mut call = Call::new(&[], groups.len());
        let array = match self.input {
            Type::Float => call.each_row(|row| match group(row) {
                Some(group) if self.overflowed.contains(&group) => Err(overflow(Type::Float)),
                group => Ok(group.map(|group| self.floats[group] / divisor(group))),
            }),
            _ if self.is_mean => call.each_row(|row| {
                group(row)
                    .map(|group| exact(group).map(|sum| decimal::to_float(sum, scale) / divisor(group)))
                    .transpose()
            }),
            Type::Int => call.each_row(|row| {
                group(row).map(|group| i64::try_from(self.exact[group]).map_err(|_| overflow(Type::Int))).transpose()
            }),
            _ => call.each_row(|row| group(row).map(exact).transpose()),
        };
        faults.absorb(call.faults, |row| row);
        array
    }
}
