//! Ordering values, and the operators built on that.

use std::{cmp::Ordering, sync::Arc};

use arrow_array::{ArrayRef, BooleanArray};
use arrow_buffer::BooleanBuffer;

use super::{
    call::{Call, Reader},
    coerce::unify,
    tree::Tree,
};
use crate::{
    error::Result,
    for_storage,
    tuple::{
        Interval, Type,
        cell::{Read, Store},
        interval_micros,
        text::INLINE_BYTES,
    },
};

/// SQL's order for one storage type.
pub trait Ordered: Copy {
    fn order(self, other: Self) -> Ordering;

    #[inline(always)]
    fn equals(self, other: Self) -> bool {
        self.order(other).is_eq()
    }
}

macro_rules! natural_order {
    ($($native:ty),*) => {$(
        impl Ordered for $native {
            #[inline(always)]
            fn order(self, other: Self) -> Ordering {
                self.cmp(&other)
            }

            #[inline(always)]
            fn equals(self, other: Self) -> bool {
                self == other
            }
        }
    )*};
}

natural_order!(i64, i128, bool, &str);

impl Ordered for f64 {
    /// NaN equals itself and is the greatest.
    #[inline(always)]
    fn order(self, other: Self) -> Ordering {
        self.partial_cmp(&other).unwrap_or_else(|| self.is_nan().cmp(&other.is_nan()))
    }
}

impl Ordered for Interval {
    fn order(self, other: Self) -> Ordering {
        interval_micros(self).cmp(&interval_micros(other))
    }
}

/// Whether a comparison holds when the left side is less, equal and greater.
pub type Accepts = [bool; 3];

pub const EQUAL: Accepts = [false, true, false];

pub fn comparison(accepts: Accepts, left: Tree, right: Tree) -> Result<Tree> {
    fn kernel<'a, T: Read<'a> + Ordered>(call: &Call<'a>, accepts: Accepts) -> ArrayRef {
        let (left, right) = (Reader::<T>::new(&call.arguments[0]), Reader::<T>::new(&call.arguments[1]));
        let truths = match accepts {
            [less, equal, greater] if less == greater => {
                BooleanBuffer::collect_bool(call.len, |row| left.get(row).equals(right.get(row)) == equal)
            }
            _ => BooleanBuffer::collect_bool(call.len, |row| {
                accepts[(left.get(row).order(right.get(row)) as i8 + 1) as usize]
            }),
        };
        Arc::new(BooleanArray::new(truths, call.nulls()))
    }
    let (ty, sides) = unify(vec![left, right])?;
    Ok(Tree::call(Type::Bool, sides, move |call| match accepts {
        [less, equal, greater] if less == greater && ty == Type::Text => equal_texts(call, equal),
        _ => for_storage!(ty, kernel(call, accepts)),
    }))
}

/// A short text is all in its view, and a long one's view starts with its length and first bytes.
fn equal_texts(call: &Call, wanted: bool) -> ArrayRef {
    let [left, right] = [0, 1].map(|side| Reader::<&str>::new(&call.arguments[side]));
    let are_equal = |row| match (left.view(row), right.view(row)) {
        (a, b) if (a as u32).min(b as u32) as usize <= INLINE_BYTES => a == b,
        (a, b) => a as u64 == b as u64 && left.get(row) == right.get(row),
    };
    Arc::new(BooleanArray::new(BooleanBuffer::collect_bool(call.len, |row| are_equal(row) == wanted), call.nulls()))
}

/// `IS NOT DISTINCT FROM`: equality in which null equals null.
pub fn same(left: Tree, right: Tree) -> Result<Tree> {
    fn kernel<'a, T: Read<'a> + Ordered>(call: &mut Call<'a>) -> ArrayRef {
        let sides = call.all::<T>();
        call.each_row(|row| match (sides[0](row), sides[1](row)) {
            (Some(left), Some(right)) => left.equals(right),
            (left, right) => left.is_none() && right.is_none(),
        })
    }
    let (ty, sides) = unify(vec![left, right])?;
    Ok(Tree::call(Type::Bool, sides, move |call| for_storage!(ty, kernel(call))))
}

/// `first IN (others)`.
pub fn is_in(trees: Vec<Tree>) -> Result<Tree> {
    fn kernel<'a, T: Read<'a> + Ordered>(call: &mut Call<'a>) -> ArrayRef {
        let mut values = call.all::<T>().into_iter().zip(call.arguments);
        let Some((needle, _)) = values.next() else { return Type::Bool.nulls(call.len) };
        let (constants, varying): (Vec<_>, Vec<_>) = values.partition(|(_, argument)| argument.is_constant);
        let mut sorted: Vec<T> = constants.iter().filter_map(|(value, _)| value(0)).collect();
        sorted.sort_by(|a, b| a.order(*b));
        let has_null = sorted.len() < constants.len();
        call.each_row(|row| {
            let needle = needle(row)?;
            let mut unknown = has_null;
            let found = sorted.binary_search_by(|value| value.order(needle)).is_ok()
                || varying.iter().any(|(value, _)| {
                    unknown |= value(row).is_none();
                    value(row).is_some_and(|value| value.equals(needle))
                });
            (found || !unknown).then_some(found)
        })
    }
    let (ty, trees) = unify(trees)?;
    Ok(Tree::call(Type::Bool, trees, move |call| for_storage!(ty, kernel(call))))
}

/// The greatest or least value that is not null.
pub fn extreme(wanted: Ordering, trees: Vec<Tree>) -> Result<Tree> {
    fn kernel<'a, T: Read<'a> + Ordered + Store>(call: &mut Call<'a>, wanted: Ordering) -> ArrayRef {
        let values = call.all::<T>();
        call.each_row(|row| {
            values
                .iter()
                .filter_map(|value| value(row))
                .reduce(|best, next| if next.order(best) == wanted { next } else { best })
        })
    }
    let (ty, trees) = unify(trees)?;
    Ok(Tree::call(ty, trees, move |call| for_storage!(ty, kernel(call, wanted))))
}

pub fn is_null(tree: Tree) -> Tree {
    Tree::call(Type::Bool, vec![tree], |call| {
        let nulls = call.nulls().map_or_else(|| BooleanBuffer::new_unset(call.len), |valid| !valid.inner());
        Arc::new(BooleanArray::new(nulls, None))
    })
}

/// `tree` must be a bool.
pub fn not(tree: Tree) -> Tree {
    Tree::call(Type::Bool, vec![tree], |call| call.map(|truth: bool| !truth))
}
