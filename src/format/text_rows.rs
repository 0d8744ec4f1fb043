//! Rows already spelled as the bytes of a text file, so that workers format and the commit only copies.

use std::sync::Arc;

use arrow_array::{ArrayRef, LargeBinaryArray, cast::AsArray};
use arrow_buffer::{NullBuffer, OffsetBuffer};

use crate::{
    error::Failure,
    tuple::{Batch, Column, Faults, Schema, Type, processor::tuned, render::Renderer},
};

/// One field of a batch, ready to be spelled.
pub struct Cells<'a> {
    pub values: Renderer<'a>,
    pub nulls: Option<&'a NullBuffer>,
}

impl<'a> Cells<'a> {
    pub fn new(array: &'a ArrayRef, ty: Type) -> Self {
        Self { values: Renderer::new(array, ty), nulls: array.nulls() }
    }

    pub fn of(batch: &'a Batch, schema: &Schema) -> Vec<Self> {
        batch.columns.iter().zip(schema.iter()).map(|(column, field)| Self::new(column.array(), field.ty)).collect()
    }

    #[inline]
    pub fn is_null(&self, row: usize) -> bool {
        self.nulls.is_some_and(|nulls| nulls.is_null(row))
    }
}

/// A column of each row's bytes. A row that fails has none.
pub fn spell(
    len: usize,
    faults: &mut Faults,
    mut write: impl FnMut(usize, &mut Vec<u8>) -> Result<(), Failure>,
) -> Column {
    const SAMPLE_ROWS: usize = 16;
    let mut bytes = Vec::new();
    let mut ends = Vec::with_capacity(len + 1);
    ends.push(0);
    tuned(
        #[inline(always)]
        || {
            for row in 0..len {
                let start = bytes.len();
                if row == SAMPLE_ROWS {
                    bytes.reserve((start / SAMPLE_ROWS * len * 9 / 8).min(4 << 20));
                }
                if let Err(failure) = write(row, &mut bytes) {
                    bytes.truncate(start);
                    faults.fail(row, failure);
                }
                ends.push(bytes.len() as i64);
            }
        },
    );
    (Arc::new(LargeBinaryArray::new(OffsetBuffer::new(ends.into()), bytes.into(), None)) as ArrayRef).into()
}

/// All the bytes in a column that [`spell`] made.
pub fn bytes(column: &Column) -> &[u8] {
    let rows = column.array().as_binary::<i64>();
    &rows.value_data()[rows.offsets().first() as usize..rows.offsets().last() as usize]
}
