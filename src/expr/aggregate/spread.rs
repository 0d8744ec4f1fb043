//! Percentiles and the standard deviation.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, Start, for_each_state};
use crate::{
    expr::compare::Ordered,
    tuple::{
        Faults, Type,
        cell::{Read, Store, collect_nullable},
    },
};

/// The result's type, and the accumulator. Percentiles are exact, so every value is kept.
pub fn quantile(input: Type, fraction: f64, between: bool) -> (Type, Start) {
    fn start<T: Number>(fraction: f64, between: bool) -> Start {
        Arc::new(move || Box::new(Quantile::<T> { fraction, between, values: Vec::new(), kept: 0 }))
    }
    match input {
        Type::Int => (if between { Type::Float } else { input }, start::<i64>(fraction, between)),
        Type::Float => (input, start::<f64>(fraction, between)),
        _ => (input, start::<i128>(fraction, between)),
    }
}

trait Number: for<'a> Read<'a> + Ordered + Store + Send + Sync + 'static {
    type Between: Store;
    fn between(self, high: Self, part: f64) -> Self::Between;
}

impl Number for f64 {
    type Between = f64;

    fn between(self, high: Self, part: f64) -> f64 {
        if part == 0.0 { self } else { self + (high - self) * part }
    }
}

impl Number for i64 {
    type Between = f64;

    fn between(self, high: Self, part: f64) -> f64 {
        (self as f64).between(high as f64, part)
    }
}

impl Number for i128 {
    type Between = i128;

    fn between(self, high: Self, part: f64) -> i128 {
        self + (high.saturating_sub(self) as f64 * part) as i128
    }
}

#[derive(Clone)]
struct Quantile<T> {
    fraction: f64,
    between: bool,
    values: Vec<Vec<T>>,
    kept: usize,
}

impl<T: Number> Accumulator for Quantile<T> {
    fn grow(&mut self, groups: usize) {
        self.values.resize(groups, Vec::new());
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.values, groups, values, |_, kept, value: T| kept.push(value));
        self.kept += groups.len();
    }

    fn weight(&self) -> usize {
        self.kept * size_of::<T>()
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        let order = |a: &T, b: &T| a.order(*b);
        let fraction = self.fraction;
        if !self.between {
            return collect_nullable(groups.iter().map(|&group| {
                let values = Some(&mut self.values[group as usize]).filter(|values| !values.is_empty())?;
                // The margin keeps 0.3 of 10 values at 3, although the product is a hair above it.
                let rank = (values.len() as f64 * fraction * (1.0 - 1e-14)).ceil() as usize;
                Some(*values.select_nth_unstable_by(rank.max(1) - 1, order).1)
            }));
        }
        collect_nullable(groups.iter().map(|&group| {
            let values = &mut self.values[group as usize];
            let place = values.len().checked_sub(1)? as f64 * fraction;
            let (_, &mut low, above) = values.select_nth_unstable_by(place as usize, order);
            Some(low.between(above.iter().copied().min_by(order).unwrap_or(low), place.fract()))
        }))
    }
}

pub fn deviation() -> Start {
    Arc::new(|| Box::new(Deviation(Vec::new())))
}

/// Each group's count, mean and sum of squared differences, by Welford's method.
#[derive(Clone)]
struct Deviation(Vec<(f64, f64, f64)>);

impl Accumulator for Deviation {
    fn grow(&mut self, groups: usize) {
        self.0.resize(groups, Default::default());
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.0, groups, values, |_, (count, mean, squares), number: f64| {
            let difference = number - *mean;
            *count += 1.0;
            *mean += difference / *count;
            *squares += difference * (number - *mean);
        });
    }

    fn results(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef {
        collect_nullable(groups.iter().enumerate().map(|(row, &group)| {
            let (count, _, squares) = Some(self.0[group as usize]).filter(|(count, ..)| *count > 1.0)?;
            let deviation = Some((squares / (count - 1.0)).sqrt()).filter(|deviation| deviation.is_finite());
            deviation.ok_or_else(|| faults.fail(row, crate::expr::arithmetic::overflow(Type::Float))).ok()
        }))
    }
}
