//! Aggregates that keep values as they are: one of each group's, or all of them joined.

use std::{cmp::Ordering, sync::Arc};

use arrow_array::{Array, ArrayRef};

use super::{Accumulator, Start, UNLOAD_ROWS, for_each_state, ranking::Ranking, with_room_to_grow};
use crate::{
    expr::compare::Ordered,
    tuple::{
        Faults, Interval, Type,
        cell::{Read, Store, collect, collect_nullable},
    },
};

#[derive(Clone, Copy, PartialEq)]
enum Rule {
    Extreme(Ordering),
    First,
    Last,
    FirstNotNull,
}

pub fn one_of(name: &str, ty: Type, retracts: bool) -> Start {
    let rule = match name {
        "min" => Rule::Extreme(Ordering::Less),
        "max" => Rule::Extreme(Ordering::Greater),
        "first" => Rule::First,
        "last" => Rule::Last,
        _ => Rule::FirstNotNull,
    };
    fn start<T: Kept>(rule: Rule, retracts: bool) -> Start {
        Arc::new(move || match retracts {
            true => Box::new(Ranking::<T> { is_min: rule == Rule::Extreme(Ordering::Less), groups: Vec::new() }),
            false => Box::new(Choice::<T> { rule, values: Vec::new(), seen: Vec::new() }),
        })
    }
    match ty {
        Type::Text | Type::Json | Type::Null => start::<String>(rule, retracts),
        Type::Int | Type::Date | Type::Timestamp => start::<i64>(rule, retracts),
        Type::Float => start::<f64>(rule, retracts),
        Type::Decimal(..) => start::<i128>(rule, retracts),
        Type::Bool => start::<bool>(rule, retracts),
        Type::Interval => start::<Interval>(rule, retracts),
    }
}

/// A value that outlives its batch.
pub(super) trait Kept: Clone + Send + Sync + 'static {
    type Borrowed<'a>: Read<'a> + Ordered + Store;
    fn keep(slot: &mut Option<Self>, value: Self::Borrowed<'_>);
    fn lend(&self) -> Self::Borrowed<'_>;

    #[inline(always)]
    fn keep_if(is_better: bool, slot: &mut Option<Self>, value: Self::Borrowed<'_>) {
        if is_better {
            Self::keep(slot, value);
        }
    }

    fn compare(value: Self::Borrowed<'_>, kept: &Self) -> Ordering;
}

macro_rules! kept_as_is {
    ($($native:ty),*) => {$(
        impl Kept for $native {
            type Borrowed<'a> = Self;

            fn keep(slot: &mut Option<Self>, value: Self) {
                *slot = Some(value);
            }

            #[inline(always)]
            fn keep_if(is_better: bool, slot: &mut Option<Self>, value: Self) {
                *slot = Some(std::hint::select_unpredictable(is_better, value, slot.unwrap_or(value)));
            }

            fn lend(&self) -> Self {
                *self
            }

            fn compare(value: Self, kept: &Self) -> Ordering {
                value.order(*kept)
            }
        }
    )*};
}

kept_as_is!(i64, f64, i128, bool, Interval);

impl Kept for String {
    type Borrowed<'a> = &'a str;

    fn keep(slot: &mut Option<Self>, value: &str) {
        value.clone_into(slot.get_or_insert_default());
    }

    fn lend(&self) -> &str {
        self
    }

    fn compare(value: &str, kept: &Self) -> Ordering {
        value.cmp(kept)
    }
}

#[derive(Clone)]
struct Choice<T> {
    rule: Rule,
    values: Vec<Option<T>>,
    /// Tells a first value that was null from no row yet.
    seen: Vec<bool>,
}

impl<T: Kept> Accumulator for Choice<T> {
    fn grow(&mut self, groups: usize) {
        self.values.resize(groups, None);
        self.seen.resize(if self.rule == Rule::First { groups } else { 0 }, false);
    }

    fn add(&mut self, groups: &[u32], array: &dyn Array) {
        let Self { rule, values, seen } = self;
        if let Rule::First | Rule::Last = rule {
            let rows = T::Borrowed::values(array);
            for (row, group) in groups.iter().map(|&group| group as usize).enumerate() {
                if *rule == Rule::First && std::mem::replace(&mut seen[group], true) {
                    continue;
                }
                if array.is_null(row) {
                    values[group] = None
                } else {
                    T::keep(&mut values[group], Read::get(rows, row))
                }
            }
            return;
        }
        let better = if let Rule::Extreme(order) = *rule { order as i8 } else { i8::MAX };
        for_each_state(values, groups, array, |_, slot, value: T::Borrowed<'_>| {
            T::keep_if(slot.as_ref().is_none_or(|kept| T::compare(value, kept) as i8 == better), slot, value);
        });
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        collect_nullable(groups.iter().map(|&group| self.values[group as usize].as_ref().map(T::lend)))
    }
}

pub fn joined(separator: String) -> Start {
    Arc::new(move || Box::new(Joined { separator: separator.clone(), texts: Vec::new(), bytes: 0 }))
}

#[derive(Clone)]
struct Joined {
    separator: String,
    texts: Vec<Option<String>>,
    bytes: usize,
}

impl Accumulator for Joined {
    fn grow(&mut self, groups: usize) {
        self.texts.resize(groups, None);
    }

    fn add(&mut self, groups: &[u32], values: &dyn Array) {
        for_each_state(&mut self.texts, groups, values, |_, joined, text: &str| {
            self.bytes += self.separator.len() + text.len();
            match joined {
                Some(joined) => joined.extend([&self.separator, text]),
                empty => *empty = Some(text.to_owned()),
            }
        });
    }

    fn weight(&self) -> usize {
        with_room_to_grow(self.bytes)
    }

    fn unload(&mut self, give: &mut dyn FnMut(Vec<i64>, ArrayRef)) {
        const UNLOAD_BYTES: usize = 256 << 10;
        let (mut groups, mut texts, mut bytes) = (Vec::new(), Vec::new(), 0);
        let mut all = (0..).zip(&mut self.texts).filter_map(|(group, text)| Some((group, text.take()?))).peekable();
        while let Some((group, text)) = all.next() {
            bytes += text.len();
            groups.push(group);
            texts.push(text);
            if bytes >= UNLOAD_BYTES || groups.len() == UNLOAD_ROWS || all.peek().is_none() {
                give(std::mem::take(&mut groups), collect(texts.drain(..)));
                bytes = 0;
            }
        }
        self.bytes = 0;
    }

    fn forget(&mut self, groups: &[u32]) {
        for text in groups.iter().filter_map(|&group| self.texts[group as usize].take()) {
            self.bytes -= self.separator.len() + text.len();
        }
    }

    fn results(&mut self, groups: &[u32], _: &mut Faults) -> ArrayRef {
        collect_nullable(groups.iter().map(|&group| self.texts[group as usize].as_deref()))
    }
}
