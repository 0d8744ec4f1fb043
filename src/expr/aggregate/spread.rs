//! Percentiles and the standard deviation.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, Start, UNLOAD_ROWS, for_each_state, with_room_to_grow};
use crate::{
    expr::compare::Ordered,
    tuple::{
        Faults, Type,
        cell::{Read, Store, collect, collect_nullable},
    },
};

/// The result's type, and the accumulator. Percentiles are exact, so every value is kept.
pub fn quantile(input: Type, fraction: f64, between: bool) -> (Type, Start) {
    fn start<T: Number>(fraction: f64, between: bool) -> Start {
        Arc::new(move || {
            Box::new(Quantile::<T> { fraction, between, values: Vec::new(), kept: 0, unloaded: Vec::new() })
        })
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

    /// The same for all values that tie with it, since which of them is picked is left to chance.
    fn canonical(self) -> Self {
        self
    }
}

impl Number for f64 {
    type Between = f64;

    fn between(self, high: Self, part: f64) -> f64 {
        if part == 0.0 { self } else { self + (high - self) * part }
    }

    fn canonical(self) -> Self {
        self + 0.0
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
    /// For each group, how many values were unloaded, and how many of them have come back.
    unloaded: Vec<(usize, usize)>,
}

impl<T: Number> Quantile<T> {
    /// The place among a group's sorted values of the one that gives the result, and how far it is from there to the next.
    fn place(&self, len: usize) -> (usize, f64) {
        if self.between {
            let place = (len - 1) as f64 * self.fraction;
            return (place as usize, place.fract());
        }
        // The margin keeps 0.3 of 10 values at 3, although the product is a hair above it.
        (((len as f64 * self.fraction * (1.0 - 1e-14)).ceil() as usize).max(1) - 1, 0.0)
    }

    /// That value, the next, and how far between them the result is.
    fn around(&mut self, group: usize) -> Option<(T, T, f64)> {
        let (order, held) = (|a: &T, b: &T| a.order(*b), Some(self.values[group].len()).filter(|&len| len > 0)?);
        let (place, part) = match self.unloaded.get(group) {
            Some(&(len, _)) => (0, self.place(len).1),
            None => self.place(held),
        };
        let (_, &mut low, above) = self.values[group].select_nth_unstable_by(place, order);
        Some((low.canonical(), above.iter().copied().min_by(order).unwrap_or(low).canonical(), part))
    }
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
        with_room_to_grow(self.kept * size_of::<T>())
    }

    fn unload(&mut self, give: &mut dyn FnMut(Vec<i64>, ArrayRef)) {
        self.unloaded.resize(self.values.len(), (0, 0));
        self.kept = 0;
        let mut all =
            self.values.iter_mut().zip(&mut self.unloaded).zip(0..).flat_map(|((values, (len, _)), group)| {
                *len += values.len();
                std::mem::take(values).into_iter().map(move |value| (group, value))
            });
        loop {
            let (groups, values): (Vec<i64>, Vec<T>) = all.by_ref().take(UNLOAD_ROWS).unzip();
            if groups.is_empty() {
                return;
            }
            give(groups, collect(values));
        }
    }

    /// They come sorted, so only the two that matter are kept.
    fn reload(&mut self, groups: &[u32], values: &dyn Array) {
        let values = T::values(values);
        for (row, group) in groups.iter().map(|&group| group as usize).enumerate() {
            let (len, back) = self.unloaded[group];
            if back.wrapping_sub(self.place(len).0) < 2 {
                self.values[group].push(T::get(values, row));
            }
            self.unloaded[group].1 += 1;
        }
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        let is_between = self.between;
        let found = groups.iter().map(|&group| self.around(group as usize));
        match is_between {
            true => collect_nullable(found.map(|found| found.map(|(low, high, part)| low.between(high, part)))),
            false => collect_nullable(found.map(|found| found.map(|(low, ..)| low))),
        }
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
