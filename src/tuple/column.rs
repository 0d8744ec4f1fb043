use std::sync::{Arc, OnceLock};

use arrow_array::{Array, ArrayRef, UInt32Array};
use arrow_buffer::ScalarBuffer;

use super::{Type, Value};

/// Row numbers within a batch. Cloning shares them.
pub type Rows = ScalarBuffer<u32>;

/// Values that are cheap to keep in another form, such as spans of a line, until someone asks for them.
pub trait Unbuilt: Send + Sync {
    /// The values of these rows, or of all rows.
    fn build(&self, rows: Option<&Rows>) -> ArrayRef;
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
        let array = match &*self.0 {
            Lazy::Built(array) => array,
            Lazy::Deferred(values, built) => match built.get() {
                Some(array) => array,
                None => return values.build(Some(rows)),
            },
        };
        arrow_select::take::take(array, &UInt32Array::new(rows.clone(), None), None).expect("rows lie within the batch")
    }

    pub fn value(&self, ty: Type, row: usize) -> Value {
        Value::at(&self.gather(&vec![row as u32].into()), ty, 0)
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
            Some(rows) => self.from.gather(&rows.iter().map(|&row| self.rows[row as usize]).collect()),
        }
    }
}
