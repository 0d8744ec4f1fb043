use std::sync::{Arc, OnceLock};

use arrow_array::{Array, ArrayRef, UInt32Array, cast::AsArray};
use arrow_buffer::{BooleanBuffer, NullBuffer, ScalarBuffer};
use arrow_schema::DataType;

use super::{
    Type, Value,
    cell::{Read, Store},
    processor::tuned,
};

/// Row numbers within a batch. Cloning shares them.
pub type Rows = ScalarBuffer<u32>;

/// Values that are cheap to keep in another form, such as spans of a line, until someone asks for them.
pub trait Unbuilt: Send + Sync {
    /// The values of these rows, or of all rows.
    fn build(&self, rows: Option<&Rows>) -> ArrayRef;

    /// The column and the rows of it that these values are, if they are that.
    fn picked(&self) -> Option<(&Column, &Rows)> {
        None
    }
}

/// One field's values in a batch.
///
/// A column is built on first use. So a field that no node reads costs almost nothing, and is still
/// there for a trap, a breakpoint or the inspector.
#[derive(Clone)]
pub struct Column(Arc<Lazy>);

enum Lazy {
    Built(ArrayRef),
    Deferred(Box<dyn Unbuilt>, OnceLock<ArrayRef>),
}

impl Column {
    pub fn deferred(values: impl Unbuilt + 'static) -> Self {
        Self(Arc::new(Lazy::Deferred(Box::new(values), OnceLock::new())))
    }

    pub fn array(&self) -> &ArrayRef {
        match &*self.0 {
            Lazy::Built(array) => array,
            Lazy::Deferred(values, built) => built.get_or_init(|| values.build(None)),
        }
    }

    /// A column of the given rows, which are not copied until it is used.
    pub fn pick(&self, rows: &Rows) -> Self {
        Self::deferred(Picked { from: self.clone(), rows: rows.clone() })
    }

    /// The values of the given rows, without building the others.
    pub fn gather(&self, rows: &Rows) -> ArrayRef {
        let array = match (&*self.0, self.built()) {
            (Lazy::Deferred(values, _), None) => return values.build(Some(rows)),
            _ => self.array(),
        };
        let nulls = || array.nulls().and_then(|nulls| picked_nulls(nulls, rows));
        match array.data_type() {
            DataType::Int64 => i64::finish(picked(i64::values(array), rows), nulls()),
            DataType::Float64 => f64::finish(picked(f64::values(array), rows), nulls()),
            _ => arrow_select::take::take(array, &UInt32Array::new(rows.clone(), None), None)
                .expect("rows lie within the batch"),
        }
    }

    /// The same values as picks from a few, if they are texts that repeat.
    pub fn as_repeats(&self) -> Option<Self> {
        if let Some((few, places)) = self.picked().and_then(|(_, rows)| self.picked_from_few(rows.len() / 4)) {
            return Some(few.pick(&places));
        }
        let (firsts, places) = super::repeats::repeats(self.array().as_string_view_opt()?)?;
        Some(Self::from(self.gather(&firsts)).pick(&places))
    }

    /// A column no longer than `most` that this one was picked from, in one step or several, and each row's place there.
    fn picked_from_few(&self, most: usize) -> Option<(&Self, Rows)> {
        let (from, rows) = self.picked()?;
        if from.built().is_some_and(|few| few.len() <= most) {
            return Some((from, rows.clone()));
        }
        from.picked_from_few(most).map(|(few, places)| (few, picked(&places, rows).into()))
    }

    /// The column and the rows of it that this one was picked from.
    pub fn picked(&self) -> Option<(&Self, &Rows)> {
        if let Lazy::Deferred(values, _) = &*self.0 { values.picked() } else { None }
    }

    fn built(&self) -> Option<&ArrayRef> {
        match &*self.0 {
            Lazy::Built(array) => Some(array),
            Lazy::Deferred(_, built) => built.get(),
        }
    }

    /// The nearest column with a row's value that is built or is not a pick, and the row there.
    pub fn holder(&self, row: u32) -> (&Self, u32) {
        match self.picked().filter(|_| self.built().is_none()) {
            Some((from, rows)) => from.holder(rows[row as usize]),
            None => (self, row),
        }
    }

    pub fn value(&self, ty: Type, row: usize) -> Value {
        let (holder, row) = self.holder(row as u32);
        match holder.built() {
            Some(array) => Value::at(array, ty, row as usize),
            None => Value::at(&holder.gather(&vec![row].into()), ty, 0),
        }
    }

    pub fn concat<'a>(columns: impl IntoIterator<Item = &'a Self>) -> Self {
        let arrays: Vec<&dyn Array> = columns.into_iter().map(|column| column.array().as_ref()).collect();
        arrow_select::concat::concat(&arrays).expect("pieces of one field share a type").into()
    }
}

impl From<ArrayRef> for Column {
    fn from(array: ArrayRef) -> Self {
        Self(Arc::new(Lazy::Built(array)))
    }
}

struct Picked {
    from: Column,
    rows: Rows,
}

impl Unbuilt for Picked {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        match rows {
            None => self.from.gather(&self.rows),
            Some(rows) => self.from.gather(&picked(&self.rows, rows).into()),
        }
    }

    fn picked(&self) -> Option<(&Column, &Rows)> {
        Some((&self.from, &self.rows))
    }
}

pub(super) fn picked<T: Copy>(values: &[T], rows: &[u32]) -> Vec<T> {
    // Checking all rows at once lets the loop do without a branch for each.
    let greatest = tuned(
        #[inline(always)]
        || rows.iter().fold(0, |greatest, &row| greatest.max(row)),
    );
    assert!(rows.is_empty() || (greatest as usize) < values.len(), "rows lie within the batch");
    // SAFETY: no row is past the end.
    rows.iter().map(|&row| unsafe { *values.get_unchecked(row as usize) }).collect()
}

/// Often a column's only nulls are in rows that failed, and then no null needs gathering.
fn picked_nulls(nulls: &NullBuffer, rows: &[u32]) -> Option<NullBuffer> {
    const MIN_ROWS: usize = 256;
    let is_sorted = || rows.iter().zip(&rows[1..]).fold(true, |sorted, (a, b)| sorted & (a <= b));
    let are_unpicked = rows.len() >= MIN_ROWS
        && nulls.null_count() * 32 <= rows.len()
        && nulls.len() <= rows.len() * 16
        && is_sorted()
        && (!nulls.inner()).set_indices().all(|null| rows.binary_search(&(null as u32)).is_err());
    let gathered = || BooleanBuffer::collect_bool(rows.len(), |index| nulls.is_valid(rows[index] as usize)).into();
    (!are_unpicked).then(gathered).filter(|nulls: &NullBuffer| nulls.null_count() > 0)
}

#[cfg(test)]
#[test]
fn a_null_is_gathered_exactly_where_its_row_is_picked() {
    let column = Column::from(super::cell::collect_nullable((0..900_i64).map(|row| (row != 500).then_some(row))));
    assert_eq!(column.gather(&(0..500).chain(501..900).collect()).null_count(), 0);
    assert!(column.gather(&(1..900).collect()).is_null(499) && column.gather(&(0..900).rev().collect()).is_null(399));
}
