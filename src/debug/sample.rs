use super::lineage::find_wire;
use crate::{
    engine::{Counts, Place, Run},
    tuple::{Opcode, Rows, Schema, Value},
};

const ROWS: usize = 500;
const CELLS: usize = 20_000;
/// A table has no use for more of a value than this.
const CELL_BYTES: usize = 2000;

/// Some of the rows on a wire, or in a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// As it was asked for: `id` or `id.port`.
    pub wire: String,
    pub schema: Schema,
    /// In order: the last of a wire's `total` rows, or the first of a node's.
    pub rows: Vec<Vec<Value>>,
    pub total: u64,
    /// One for each row, where any is not an insert.
    pub opcodes: Vec<Opcode>,
}

impl Sample {
    /// For a sink, which has no output, these are the rows that it was given.
    pub fn take(run: &Run, counts: &Counts, name: &str, place: Option<Place>) -> Option<Self> {
        let wire = find_wire(&run.plan, name).ok()?;
        let schema = run.plan.nodes[wire.node].ports[wire.port].schema.clone();
        let (mut rows, limit) = (Vec::new(), ROWS.min(CELLS / schema.len().max(1)).max(1));
        let mut opcodes = Vec::new();
        for batch in run.latest_batches(wire, place) {
            let wanted: Rows = (0..batch.len() as u32).rev().take(limit - rows.len()).collect();
            let arrays: Vec<_> = batch.columns.iter().map(|column| column.gather(&wanted)).collect();
            let row = |row| {
                arrays
                    .iter()
                    .zip(schema.iter())
                    .map(|(array, field)| shortened(Value::at(array, field.ty, row)))
                    .collect()
            };
            rows.extend((0..wanted.len()).map(row));
            opcodes.extend(wanted.iter().map(|&row| batch.opcode(row as usize)));
            if rows.len() == limit {
                break;
            }
        }
        rows.reverse();
        opcodes.reverse();
        if opcodes.iter().all(|opcode| *opcode == Opcode::Insert) {
            opcodes.clear();
        }
        Some(Self { wire: name.to_owned(), schema, rows, opcodes, total: counts.nodes[wire.node].ports[wire.port] })
    }
}

fn shortened(mut value: Value) -> Value {
    if let Value::Text(text) | Value::Json(text) = &mut value
        && text.len() > CELL_BYTES
    {
        *text = format!("{}…", &text[..text.floor_char_boundary(CELL_BYTES)]);
    }
    value
}
