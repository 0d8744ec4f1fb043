//! `DISTINCT` inside any aggregate.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, Start};
use crate::tuple::{Column, Faults, KeyTable, Type, cell::collect, keys};

pub fn once_each(inner: Start, ty: Type) -> Start {
    Arc::new(move || Box::new(OnceEach { inner: inner(), ty, seen: KeyTable::default() }))
}

/// Passes on a value the first time that its group meets it.
#[derive(Clone)]
struct OnceEach {
    inner: Box<dyn Accumulator>,
    ty: Type,
    seen: KeyTable,
}

impl Accumulator for OnceEach {
    fn grow(&mut self, groups: usize) {
        self.inner.grow(groups);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        let (owners, values) = (collect(groups.iter().map(|&group| i64::from(group))), values.slice(0, values.len()));
        let (_, new_rows) = self.seen.add(&keys::encode(&[(&owners, Type::Int), (&values, self.ty)], groups.len()));
        let groups: Vec<u32> = new_rows.iter().map(|&row| groups[row as usize]).collect();
        self.inner.add(&groups, &Column::from(values).gather(&new_rows.into()));
    }

    fn weight(&self) -> usize {
        self.seen.weight() + self.inner.weight()
    }

    fn results(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef {
        self.inner.results(groups, faults)
    }
}
