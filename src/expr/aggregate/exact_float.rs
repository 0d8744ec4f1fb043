//! A sum of floats that values can be taken out of again without leaving their rounding behind.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, Start, for_each_state};
use crate::{
    error::Failure,
    expr::arithmetic::overflow,
    tuple::{Faults, Type, cell::collect_nullable},
};

pub fn total(is_mean: bool) -> Start {
    Arc::new(move || Box::new(Totals { is_mean, groups: Vec::new() }))
}

#[derive(Clone)]
struct Totals {
    is_mean: bool,
    groups: Vec<Sum>,
}

/// 2 to the power of 512.
const HUGE: f64 = f64::from_bits((1023 + 512) << 52);

#[derive(Clone, Default)]
struct Sum {
    count: i64,
    /// Floats whose bits do not overlap, smallest first. Their true total is the sum.
    parts: Vec<f64>,
    /// The same for values above [`HUGE`], in units of it, so that no part can overflow.
    huge_parts: Vec<f64>,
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
        let (parts, unit) = if value.abs() > HUGE { (&mut self.huge_parts, HUGE) } else { (&mut self.parts, 1.0) };
        let mut carried = value / unit * sign as f64;
        parts.retain_mut(|part| {
            let (large, small) = if carried.abs() < part.abs() { (*part, carried) } else { (carried, *part) };
            carried = large + small;
            *part = small - (carried - large);
            *part != 0.0
        });
        parts.push(carried);
    }

    fn value(&self) -> Result<f64, Failure> {
        let finite = self.parts.iter().sum::<f64>() + self.huge_parts.iter().sum::<f64>() * HUGE;
        match self.infinities.map(|count| count > 0) {
            [true, true] => Ok(f64::NAN),
            [true, false] => Ok(f64::INFINITY),
            [false, true] => Ok(f64::NEG_INFINITY),
            _ if finite.is_finite() => Ok(finite),
            _ => Err(overflow(Type::Float)),
        }
    }
}

impl Accumulator for Totals {
    fn grow(&mut self, groups: usize) {
        self.groups.resize_with(groups, Sum::default);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.groups, groups, values, |_, sum, value| sum.add(value, 1));
    }

    fn retract(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.groups, groups, values, |_, sum, value| sum.add(value, -1));
    }

    fn results(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef {
        collect_nullable(groups.iter().enumerate().map(|(row, &group)| {
            let sum = Some(&self.groups[group as usize]).filter(|sum| sum.count > 0)?;
            let total = sum.value().map_err(|failure| faults.fail(row, failure)).ok()?;
            Some(total / if self.is_mean { sum.count as f64 } else { 1.0 })
        }))
    }
}
