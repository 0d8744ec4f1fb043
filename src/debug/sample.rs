use crate::{
    engine::{Counts, Place, Run},
    flow::{Wire, split_wire},
    tuple::{Rows, Schema, Value},
};

const ROWS: usize = 500;
const CELLS: usize = 20_000;
/// A table has no use for more of a value than this.
const CELL_BYTES: usize = 2000;

/// The latest rows on a wire.
#[derive(Clone, Debug, PartialEq)]
pub struct Sample {
    /// As it was asked for: `id` or `id.port`.
    pub wire: String,
    pub schema: Schema,
    /// Oldest first. The last is row number `total`.
    pub rows: Vec<Vec<Value>>,
    pub total: u64,
}

impl Sample {
    /// For a sink, which has no output, these are the rows that it was given.
    pub fn take(run: &Run, counts: &Counts, name: &str, place: Option<Place>) -> Option<Self> {
        let (id, port) = split_wire(name);
        let index = run.plan.find(id).ok()?;
        let node = &run.plan.nodes[index];
        let own = node.ports.iter().position(|known| known.name == port).map(|port| Wire { node: index, port });
        let wire = own.or_else(|| node.inputs.first().copied().filter(|_| node.ports.is_empty()))?;
        let schema = run.plan.nodes[wire.node].ports[wire.port].schema.clone();
        let (mut rows, limit) = (Vec::new(), ROWS.min(CELLS / schema.len().max(1)).max(1));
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
            if rows.len() == limit {
                break;
            }
        }
        rows.reverse();
        Some(Self { wire: name.to_owned(), schema, rows, total: counts.nodes[wire.node].ports[wire.port] })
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
