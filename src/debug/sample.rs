use super::{Spread, lineage::find_wire};
use crate::{
    engine::{Counts, Place, Run},
    tuple::{Batch, Opcode, Rows, Schema, Value},
};

const ROWS: usize = 500;
const CELLS: usize = 20_000;
const CELL_BYTES: usize = 32 << 10;

/// Some of the rows on a wire, or in a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// As it was asked for: `id` or `id.port`.
    pub wire: String,
    pub schema: Schema,
    /// In order, starting with the one that has `first` rows before it.
    pub rows: Vec<Vec<Value>>,
    pub first: u64,
    pub total: u64,
    /// One for each row, where any is not an insert.
    pub opcodes: Vec<Opcode>,
    /// One for each field, where they were asked for.
    pub spreads: Vec<Spread>,
}

impl Sample {
    pub fn new(wire: &str, schema: Schema) -> Self {
        Self {
            wire: wire.to_owned(),
            schema,
            rows: Vec::new(),
            first: 0,
            total: 0,
            opcodes: Vec::new(),
            spreads: Vec::new(),
        }
    }

    /// How many rows a sample of these fields should have.
    pub fn capacity(&self) -> usize {
        ROWS.min(CELLS / self.schema.len().max(1)).max(1)
    }

    /// The last rows before a place. For a sink, which has no output, these are the rows that it was given.
    pub fn latest(run: &Run, counts: &Counts, name: &str, place: Option<Place>) -> Option<Self> {
        let wire = find_wire(&run.plan, name).ok()?;
        let mut sample = Self::new(name, run.plan.nodes[wire.node].ports[wire.port].schema.clone());
        let (mut pieces, mut room) = (Vec::new(), sample.capacity());
        for batch in run.latest_batches(wire, place) {
            let rows = batch.len().saturating_sub(room) as u32..batch.len() as u32;
            room -= rows.len();
            pieces.push((batch, rows));
        }
        pieces.into_iter().rev().for_each(|(batch, rows)| sample.add(&batch, rows.collect()));
        sample.total = counts.nodes[wire.node].ports[wire.port];
        sample.first = sample.total.saturating_sub(sample.rows.len() as u64);
        Some(sample.with_spreads())
    }

    pub fn add(&mut self, batch: &Batch, rows: Rows) {
        if rows.is_empty() {
            return;
        }
        if !self.opcodes.is_empty() || rows.iter().any(|&row| batch.opcode(row as usize) != Opcode::Insert) {
            self.opcodes.resize(self.rows.len(), Opcode::Insert);
            self.opcodes.extend(rows.iter().map(|&row| batch.opcode(row as usize)));
        }
        self.rows
            .extend(batch.pick(&rows).rows(&self.schema).map(|row| row.into_iter().map(shortened).collect::<Vec<_>>()));
    }

    pub fn with_spreads(self) -> Self {
        let spread = |index: usize| Spread::of(self.rows.iter().map(|row| &row[index]));
        Self { spreads: (0..self.schema.len()).map(spread).collect(), ..self }
    }

    /// The row that has this many before it, if the sample has it.
    pub fn place_of(&self, row: usize) -> Option<usize> {
        row.checked_sub(self.first as usize).filter(|place| *place < self.rows.len())
    }

    /// Whether a value was cut short when it was sampled.
    pub fn is_cut(value: &Value) -> bool {
        matches!(value, Value::Text(text) | Value::Json(text) if text.len() > CELL_BYTES)
    }
}

fn shortened(mut value: Value) -> Value {
    if let Value::Text(text) | Value::Json(text) = &mut value
        && text.len() > CELL_BYTES
    {
        *text = format!("{}…", &text[..text.ceil_char_boundary(CELL_BYTES)]);
    }
    value
}
