use std::{ops::Range, sync::Arc};

use arrow_array::{
    ArrayRef, UInt8Array, UInt32Array,
    cast::AsArray,
    types::{UInt8Type, UInt32Type},
};

use super::{Column, Opcode, Rows, Schema, Unbuilt, Value, order::PARALLEL_ROWS, parallel};

/// Rows on a wire. A batch never changes, and cloning shares its data.
#[derive(Clone)]
pub struct Batch {
    pub columns: Vec<Column>,
    len: usize,
    /// Each row's transaction, counted from the first in this pass. They never decrease.
    origins: Column,
    /// Absent while every row is an insert.
    pub(super) opcodes: Option<Column>,
    /// For an update block the row that it replaces, and for any other row the same as `columns`.
    pub(super) old: Option<Vec<Column>>,
}

impl Batch {
    /// A batch in which each row starts a transaction.
    pub fn new(columns: Vec<Column>, len: usize) -> Self {
        Self { columns, len, origins: Column::deferred(RowNumbers(len as u32)), opcodes: None, old: None }
    }

    pub fn of_rows(schema: &Schema, rows: &[&[Value]]) -> Self {
        let column = |index: usize| Value::collect(schema[index].ty, rows.iter().map(|row| &row[index])).into();
        Self::new((0..schema.len()).map(column).collect(), rows.len())
    }

    /// The same rows, each starting a transaction of its own.
    pub fn restarted(&self) -> Self {
        Self { origins: Column::deferred(RowNumbers(self.len as u32)), ..self.clone() }
    }

    /// With the rows that its update blocks replace. It must have opcodes.
    pub fn replacing(self, old: Vec<Column>) -> Self {
        Self { old: Some(old), ..self }
    }

    /// The rows as they were before, if any can be an update block.
    pub fn replaced(&self) -> Option<Self> {
        self.old.clone().map(|old| self.with_columns(old))
    }

    pub fn with_opcodes(self, opcodes: impl IntoIterator<Item = Opcode>) -> Self {
        let opcodes: ArrayRef = Arc::new(UInt8Array::from_iter_values(opcodes.into_iter().map(|opcode| opcode as u8)));
        Self { opcodes: Some(opcodes.into()), ..self }
    }

    /// The same rows with other fields, and so without those that they replace.
    pub fn with_columns(&self, columns: Vec<Column>) -> Self {
        Self { columns, len: self.len, origins: self.origins.clone(), opcodes: self.opcodes.clone(), old: None }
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
        let (holder, row) = self.origins.holder(row);
        holder.array().as_primitive::<UInt32Type>().value(row as usize)
    }

    pub fn opcode(&self, row: usize) -> Opcode {
        let number = self.opcodes.as_ref().map(|column| column.array().as_primitive::<UInt8Type>().value(row));
        number.map_or(Opcode::Insert, Opcode::from_number)
    }

    pub fn pick(&self, rows: &Rows) -> Self {
        Self {
            columns: self.columns.iter().map(|column| column.pick(rows)).collect(),
            len: rows.len(),
            origins: self.origins.pick(rows),
            opcodes: self.opcodes.as_ref().map(|column| column.pick(rows)),
            old: self.old.as_ref().map(|old| old.iter().map(|column| column.pick(rows)).collect()),
        }
    }

    pub fn slice(&self, rows: Range<usize>) -> Self {
        if rows.len() == self.len { self.clone() } else { self.pick(&(rows.start as u32..rows.end as u32).collect()) }
    }

    /// Joins pieces of one wire end to end. There must be at least one.
    pub fn concat(pieces: &[&Self]) -> Self {
        let joined_columns = |columns: fn(&Self) -> &Vec<Column>| {
            let column = |index: usize| Column::concat(pieces.iter().map(|piece| &columns(piece)[index]));
            (0..pieces[0].columns.len()).map(column).collect()
        };
        let has_old = pieces.iter().any(|piece| piece.old.is_some());
        let joined = Self {
            columns: joined_columns(|piece| &piece.columns),
            old: has_old.then(|| joined_columns(|piece| piece.old.as_ref().unwrap_or(&piece.columns))),
            len: pieces.iter().map(|piece| piece.len).sum(),
            origins: Column::concat(pieces.iter().map(|piece| &piece.origins)),
            opcodes: None,
        };
        if pieces.iter().all(|piece| piece.opcodes.is_none()) {
            return joined;
        }
        joined.with_opcodes(pieces.iter().flat_map(|piece| (0..piece.len).map(|row| piece.opcode(row))))
    }

    /// Joins pieces of one pass by transaction, and gives each row's place in the pieces laid end to end.
    pub fn interleaved(pieces: &[&Self]) -> (Self, Rows) {
        let all = Self::concat(pieces);
        let (origins, mut order) = (all.origins(), (0..all.len() as u32).collect::<Vec<_>>());
        order.sort_by_key(|&row| origins[row as usize]);
        let order = Rows::from(order);
        (all.pick(&order), order)
    }

    /// The same for batches that were kept from many passes. Each column's pieces are freed as soon as it is joined.
    pub fn gathered(mut pieces: Vec<Self>) -> Option<Self> {
        let (width, len) = (pieces.first()?.columns.len(), pieces.iter().map(Self::len).sum());
        let mut last_column = || pieces.iter_mut().filter_map(|piece| piece.columns.pop()).collect::<Vec<_>>();
        let mut columns = Vec::new();
        while columns.len() < width {
            // Copying waits on fresh memory, so two large columns are joined at once.
            let second = columns.len() + 1 < width && len >= PARALLEL_ROWS;
            let pair = (0..=usize::from(second)).map(|_| last_column()).collect();
            columns.extend(parallel::map(pair, |pieces| Column::concat(&pieces)));
        }
        columns.reverse();
        Some(Self::new(columns, len))
    }

    /// With every column built and holding its own strings, so that keeping it does not keep the input's bytes.
    pub fn detached(&self) -> Self {
        let detach = |columns: &[Column]| columns.iter().map(|it| super::text::detached(it.array()).into()).collect();
        Self { old: self.old.as_deref().map(detach), ..self.with_columns(detach(&self.columns)) }
    }

    /// The memory that its values take. This builds them.
    pub fn weight(&self) -> usize {
        self.columns.iter().chain(self.old.iter().flatten()).map(|column| column.array().get_array_memory_size()).sum()
    }

    /// The rows that go to each of some parts, where any do.
    pub fn dealt(&self, parts: usize, part_of: impl Fn(usize) -> usize) -> impl Iterator<Item = (usize, Self)> {
        let (rows, starts) =
            Self::order_by_part(&(0..self.len).map(|row| part_of(row) as u32).collect::<Vec<_>>(), parts);
        (0..parts).filter_map(move |part| {
            let (start, end) = (starts[part] as usize, starts[part + 1] as usize);
            (end > start).then(|| (part, self.pick(&rows.slice(start, end - start))))
        })
    }

    /// Rows in a stable order by the part that owns each, and where each part's start. One more entry follows the last.
    pub fn order_by_part(owners: &[u32], parts: usize) -> (Rows, Vec<u32>) {
        let (mut starts, mut rows) = (vec![0; parts + 1], vec![0; owners.len()]);
        owners.iter().for_each(|&part| starts[part as usize] += 1);
        (0..parts).for_each(|part| starts[part + 1] += starts[part]);
        for (row, &part) in owners.iter().enumerate().rev() {
            starts[part as usize] -= 1;
            rows[starts[part as usize] as usize] = row as u32;
        }
        (rows.into(), starts)
    }

    pub fn rows<'a>(&'a self, schema: &'a Schema) -> impl Iterator<Item = Vec<Value>> + 'a {
        let fields = move || schema.iter().zip(&self.columns);
        (0..self.len).map(move |row| fields().map(|(field, column)| Value::at(column.array(), field.ty, row)).collect())
    }

    /// `status=404  path=/a`.
    pub fn row_text(&self, schema: &Schema, row: u32) -> String {
        let cells = schema.names().zip(self.row(schema, row as usize)).map(|(name, value)| format!("{name}={value}"));
        cells.collect::<Vec<_>>().join("  ")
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
