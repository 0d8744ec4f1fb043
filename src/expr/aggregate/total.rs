//! Counts, sums and means.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};
use foldhash::HashSet;

use super::{Accumulator, Start, for_each_row, for_each_state};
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
        Box::new(Total { input, is_mean, exact: Vec::new(), floats: Vec::new(), overflowed: HashSet::default() })
    })
}

#[derive(Clone)]
struct Count(Vec<i64>);

impl Accumulator for Count {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, 0);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_row(&mut self.0, groups, values, |_, count, _| *count += 1);
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_row(&mut self.0, groups, values, |_, count, _| *count -= 1);
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        collect(groups.iter().map(|&group| self.0[group as usize]))
    }
}

/// A sum of ints or decimals that has overflowed. It is too large for any decimal, and stays put.
const OVERFLOWED: i128 = i128::MIN;

/// Side by side, so that a row waits for memory once.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(8))]
struct Sum<T> {
    sum: T,
    count: i64,
}

impl Sum<i128> {
    fn change_to(&mut self, sum: Option<i128>, rows: i64) {
        *self =
            Self { sum: sum.filter(|_| { self.sum } != OVERFLOWED).unwrap_or(OVERFLOWED), count: self.count + rows };
    }
}

#[derive(Clone)]
struct Total {
    input: Type,
    is_mean: bool,
    exact: Vec<Sum<i128>>,
    floats: Vec<Sum<f64>>,
    /// The groups where finite floats came to an infinite sum.
    overflowed: HashSet<usize>,
}

impl Accumulator for Total {
    fn grow(&mut self, groups: usize) {
        match self.input {
            Type::Float => self.floats.resize(groups, Sum::default()),
            _ => self.exact.resize(groups, Sum::default()),
        }
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        let Self { exact, floats, overflowed, .. } = self;
        match self.input {
            Type::Float => for_each_state(floats, groups, values, |group, total, number: f64| {
                let before = total.sum;
                *total = Sum { sum: before + number, count: total.count + 1 };
                if (before + number).abs() > f64::MAX {
                    std::hint::cold_path();
                    overflowed.extend(has_overflowed(before + number, before, number).then_some(group));
                }
            }),
            Type::Int => for_each_state(exact, groups, values, |_, total, number: i64| {
                *total = Sum { sum: total.sum + i128::from(number), count: total.count + 1 };
            }),
            _ => for_each_state(exact, groups, values, |_, total, digits: i128| {
                total.change_to(total.sum.checked_add(digits), 1)
            }),
        }
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        let take = |_, total: &mut Sum<i128>, digits: i128| total.change_to(total.sum.checked_sub(digits), -1);
        match self.input {
            Type::Int => for_each_state(&mut self.exact, groups, values, |group, total, number: i64| {
                take(group, total, number.into())
            }),
            _ => for_each_state(&mut self.exact, groups, values, take),
        }
    }

    fn results(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef {
        let count =
            |group: usize| if self.input == Type::Float { self.floats[group].count } else { self.exact[group].count };
        let group = |row: usize| Some(groups[row] as usize).filter(|&group| count(group) > 0);
        let divisor = |group: usize| if self.is_mean { count(group) as f64 } else { 1.0 };
        let exact =
            |group: usize| decimal::fitting(self.exact[group].sum, MAX_PRECISION).ok_or_else(|| overflow(self.input));
        let scale = decimal::shape(self.input).1;
        let mut call = Call::new(&[], groups.len());
        let array = match self.input {
            Type::Float => call.each_row(|row| match group(row) {
                Some(group) if self.overflowed.contains(&group) => Err(overflow(Type::Float)),
                group => Ok(group.map(|group| self.floats[group].sum / divisor(group))),
            }),
            _ if self.is_mean => call.each_row(|row| {
                group(row)
                    .map(|group| exact(group).map(|sum| decimal::to_float(sum, scale) / divisor(group)))
                    .transpose()
            }),
            Type::Int => call.each_row(|row| {
                group(row)
                    .map(|group| i64::try_from(self.exact[group].sum).map_err(|_| overflow(Type::Int)))
                    .transpose()
            }),
            _ => call.each_row(|row| group(row).map(exact).transpose()),
        };
        faults.absorb(call.faults, |row| row);
        array
    }
}
