//! A sum of floats that values can be taken out of again without leaving their rounding behind.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, Start, for_each_value};
use crate::tuple::{Faults, cell::collect_nullable};

pub fn total(is_mean: bool) -> Start {
    Arc::new(move || Box::new(Totals { is_mean, groups: Vec::new() }))
}

#[derive(Clone)]
struct Totals {
    is_mean: bool,
    groups: Vec<Sum>,
}

#[derive(Clone, Default)]
struct Sum {
    count: i64,
    /// Floats whose bits do not overlap, smallest first. Their true total is the sum.
    parts: Vec<f64>,
    /// How many infinities of each sign it has. NaN counts as one of each.
    infinities: [i64; 2],
}

impl Sum {
    fn add(&mut self, value: f64, sign: i64) {
        self.count += sign;
        if !value.is_finite() {
            self.infinities[0] += sign * i64::from(value != f64::NEG_INFINITY);
            self.infinities[1] += sign * i64::from(value != f64::INFINITY);
            return;
        }
        let mut carried = value * sign as f64;
        self.parts.retain_mut(|part| {
            let (large, small) = if carried.abs() < part.abs() { (*part, carried) } else { (carried, *part) };
            carried = large + small;
            *part = small - (carried - large);
            *part != 0.0 && part.is_finite()
        });
        self.parts.push(carried);
    }

    fn value(&self) -> f64 {
        let infinite =
            [f64::INFINITY, f64::NEG_INFINITY].into_iter().zip(self.infinities).filter(|(_, count)| *count > 0);
        self.parts.iter().copied().chain(infinite.map(|(infinity, _)| infinity)).sum()
    }
}

impl Accumulator for Totals {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, Sum::default);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_value(groups, values, |group, value| self.groups[group].add(value, 1));
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_value(groups, values, |group, value| self.groups[group].add(value, -1));
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        let result = |sum: &Sum| sum.value() / if self.is_mean { sum.count as f64 } else { 1.0 };
        collect_nullable(
            groups.iter().map(|&group| Some(&self.groups[group as usize]).filter(|it| it.count > 0).map(result)),
        )
    }
}
