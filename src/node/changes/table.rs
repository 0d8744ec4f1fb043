//! A table that reports its own changes, and can show how it stood after any that is not yet committed.

use std::{collections::VecDeque, sync::Arc};

use foldhash::HashMap;

use crate::{
    node::Emitted,
    tuple::{Batch, Opcode, Rows, Schema, Value},
};

pub type Row = Arc<[Value]>;

#[derive(Clone)]
pub struct ChangeTable {
    schema: Schema,
    /// By a number that gives their order.
    rows: HashMap<u64, Row>,
    /// For each change since `committed`, the row's number and what it was before.
    undo: VecDeque<(u64, Option<Row>)>,
    committed: u64,
    /// The changes not yet emitted, each with the input row that caused it and its new and old values.
    pending: Vec<(u32, Opcode, [Row; 2])>,
}

impl ChangeTable {
    pub fn new(schema: Schema) -> Self {
        Self { schema, rows: HashMap::default(), undo: VecDeque::new(), committed: 0, pending: Vec::new() }
    }

    /// Adds, replaces or removes a row on behalf of an input row.
    pub fn put(&mut self, parent: u32, number: u64, row: Option<Row>) {
        let old = set(&mut self.rows, number, row.clone());
        let (opcode, versions) = match (row, old.clone()) {
            (Some(new), Some(old)) => (Opcode::UpdateBlock, [new, old]),
            (Some(new), None) => (Opcode::Insert, [new.clone(), new]),
            (None, Some(old)) => (Opcode::Delete, [old.clone(), old]),
            (None, None) => return,
        };
        self.pending.push((parent, opcode, versions));
        self.undo.push_back((number, old));
    }

    /// The changes that `input` caused.
    pub fn emit(&mut self, input: &Batch) -> Emitted {
        let pending = std::mem::take(&mut self.pending);
        let parents: Rows = pending.iter().map(|(parent, ..)| *parent).collect();
        let [new, old] = [0, 1].map(|version| {
            Batch::of_rows(&self.schema, &pending.iter().map(|(.., rows)| &*rows[version]).collect::<Vec<_>>()).columns
        });
        let batch = input.pick(&parents).with_columns(new).with_opcodes(pending.iter().map(|(_, opcode, _)| *opcode));
        Emitted { batch: batch.replacing(old), parents: Some(parents) }
    }

    /// This many more changes can no longer be stepped back over.
    pub fn commit(&mut self, changes: usize) {
        self.undo.drain(..changes);
        self.committed += changes as u64;
    }

    /// The rows as they were after this many changes in all.
    pub fn after(&self, changes: u64) -> Vec<Row> {
        let mut rows = self.rows.clone();
        for (number, old) in self.undo.iter().skip(changes.saturating_sub(self.committed) as usize).rev() {
            set(&mut rows, *number, old.clone());
        }
        let mut rows = Vec::from_iter(rows);
        rows.sort_unstable_by_key(|(number, _)| *number);
        rows.into_iter().map(|(_, row)| row).collect()
    }
}

fn set(rows: &mut HashMap<u64, Row>, number: u64, row: Option<Row>) -> Option<Row> {
    match row {
        Some(row) => rows.insert(number, row),
        None => rows.remove(&number),
    }
}
