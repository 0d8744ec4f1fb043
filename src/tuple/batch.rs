use std::{ops::Range, sync::Arc};

use arrow_array::{
    ArrayRef, UInt8Array, UInt32Array,
    cast::AsArray,
    types::{UInt8Type, UInt32Type},
};

use super::{Column, Rows, Schema, Unbuilt, Value};

/// What a row does to the table it describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Opcode {
    Insert = 1,
    Update = 3,
    Delete = 5,
    Upsert = 7,
    SafeDelete = 13,
}

impl Opcode {
    pub const ALL: [Self; 5] = [Self::Insert, Self::Update, Self::Delete, Self::Upsert, Self::SafeDelete];

    pub fn name(self) -> &'static str {
        match self {
            Self::Insert => "insert",
            Self::Update => "update",
            Self::Delete => "delete",
            Self::Upsert => "upsert",
            Self::SafeDelete => "safedelete",
        }
    }
}

/// Rows on a wire. A batch never changes, and cloning shares its data.
#[derive(Clone)]
pub struct Batch {
    pub columns: Vec<Column>,
    len: usize,
    /// Each row's transaction, counted from the first in this pass. They never decrease.
    origins: Column,
    /// Absent while every row is an insert.
    opcodes: Option<Column>,
}

impl Batch {
    /// A batch in which each row starts a transaction.
    pub fn new(columns: Vec<Column>, len: usize) -> Self {
        Self { columns, len, origins: Column::deferred(RowNumbers(len as u32)), opcodes: None }
    }

    pub fn with_opcodes(self, opcodes: impl IntoIterator<Item = Opcode>) -> Self {
        let opcodes: ArrayRef = Arc::new(UInt8Array::from_iter_values(opcodes.into_iter().map(|opcode| opcode as u8)));
        Self { opcodes: Some(opcodes.into()), ..self }
    }

    /// The same rows with other fields.
    pub fn with_columns(&self, columns: Vec<Column>) -> Self {
        Self { columns, len: self.len, origins: self.origins.clone(), opcodes: self.opcodes.clone() }
    }

    /// Replaces the column at a position that [`Schema::set`] gave, or adds it.
    pub fn set(&mut self, index: usize, column: impl Into<Column>) {
        match self.columns.get_mut(index) {
            Some(existing) => *existing = column.into(),
            None => self.columns.push(column.into()),
        }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    pub fn origins(&self) -> &[u32] {
        self.origins.array().as_primitive::<UInt32Type>().values()
    }

    /// One row's transaction, without working out the others'.
    pub fn origin(&self, row: u32) -> u32 {
        self.origins.gather(&vec![row].into()).as_primitive::<UInt32Type>().value(0)
    }

    pub fn opcode(&self, row: usize) -> Opcode {
        let number = self.opcodes.as_ref().map(|column| column.array().as_primitive::<UInt8Type>().value(row));
        Opcode::ALL.into_iter().find(|&opcode| Some(opcode as u8) == number).unwrap_or(Opcode::Insert)
    }

    pub fn pick(&self, rows: &Rows) -> Self {
        Self {
            columns: self.columns.iter().map(|column| column.pick(rows)).collect(),
            len: rows.len(),
            origins: self.origins.pick(rows),
            opcodes: self.opcodes.as_ref().map(|column| column.pick(rows)),
        }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        if rows.len() == self.len { self.clone() } else { self.pick(&(rows.start as u32..rows.end as u32).collect()) }
    }

    /// Joins pieces of one wire end to end. There must be at least one.
    pub fn concat(pieces: &[&Self]) -> Self {
        let joined = Self {
            columns: (0..pieces[0].columns.len())
                .map(|index| Column::concat(pieces.iter().map(|piece| &piece.columns[index])))
                .collect(),
            len: pieces.iter().map(|piece| piece.len).sum(),
            origins: Column::concat(pieces.iter().map(|piece| &piece.origins)),
            opcodes: None,
        };
        if pieces.iter().all(|piece| piece.opcodes.is_none()) {
            return joined;
        }
        joined.with_opcodes(pieces.iter().flat_map(|piece| (0..piece.len).map(|row| piece.opcode(row))))
    }

    /// The same for batches that were kept from many passes. Each column's pieces are freed as soon as it is joined.
    pub fn gathered(mut pieces: Vec<Self>) -> Option<Self> {
        let (width, len) = (pieces.first()?.columns.len(), pieces.iter().map(Self::len).sum());
        let last_column =
            |_| Column::concat(&pieces.iter_mut().filter_map(|piece| piece.columns.pop()).collect::<Vec<_>>());
        let mut columns: Vec<Column> = (0..width).map(last_column).collect();
        columns.reverse();
        Some(Self::new(columns, len))
    }

    /// With every column built and holding its own strings, so that keeping it does not keep the input's bytes.
    pub fn detached(&self) -> Self {
        self.with_columns(self.columns.iter().map(|column| super::text::detached(column.array()).into()).collect())
    }

    pub fn row(&self, schema: &Schema, row: usize) -> Vec<Value> {
        schema.iter().zip(&self.columns).map(|(field, column)| column.value(field.ty, row)).collect()
    }
}

struct RowNumbers(u32);

impl Unbuilt for RowNumbers {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        Arc::new(UInt32Array::new(rows.cloned().unwrap_or_else(|| (0..self.0).collect()), None))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tuple::{Type, cell::collect};

    #[test]
    fn origins_and_opcodes_follow_their_rows() {
        let batch = Batch::new(vec![collect([10_i64, 20, 30]).into()], 3);
        let batch = batch.with_opcodes([Opcode::Insert, Opcode::Update, Opcode::Delete]);
        let last = batch.pick(&vec![1, 2].into()).slice(1..2);
        let joined = Batch::concat(&[&batch.slice(0..1), &last]);
        assert_eq!(joined.origins(), [0, 2]);
        assert_eq!(joined.opcode(1), Opcode::Delete);
        assert_eq!(joined.columns[0].value(Type::Int, 1), Value::Int(30));
    }
}
