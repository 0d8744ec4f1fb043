//! One object on each line.

use crate::{
    error::Failure,
    format::text_rows::{Cells, spell},
    tuple::{Batch, Column, Faults, Schema, Type, json::write_string, render::Renderer},
};

pub fn rows(batch: &Batch, schema: &Schema, faults: &mut Faults) -> Column {
    let key = |(index, name): (usize, &str)| {
        let mut key = if index == 0 { Vec::new() } else { vec![b','] };
        write_string(name, &mut key);
        key.push(b':');
        key
    };
    let keys: Vec<Vec<u8>> = schema.names().enumerate().map(key).collect();
    let columns = Cells::of(batch, schema);
    spell(batch.len(), faults, |row, out| {
        out.push(b'{');
        for ((cells, key), field) in columns.iter().zip(&keys).zip(schema.iter()) {
            out.extend_from_slice(key);
            let explain = |failure: Failure| {
                failure.in_field(&field.name).within("WriteError", format_args!("Cannot write `{}`", field.name))
            };
            value(cells, field.ty, row, out).map_err(explain)?;
        }
        out.extend_from_slice(b"}\n");
        Ok(())
    })
}

#[inline]
pub fn value(cells: &Cells, ty: Type, row: usize, out: &mut Vec<u8>) -> Result<(), Failure> {
    match (cells.values, ty) {
        _ if cells.is_null(row) => out.extend_from_slice(b"null"),
        (Renderer::Text(values), Type::Json) => compact(values.value(row), out),
        (Renderer::Text(values), _) => write_string(values.value(row), out),
        (Renderer::Float(values), _) if !values[row].is_finite() => {
            return Err(Failure::new("InvalidValue", "JSON has no way to write an infinite number or NaN"));
        }
        (values, Type::Date | Type::Timestamp | Type::Interval) => {
            out.push(b'"');
            values.write(row, out);
            out.push(b'"');
        }
        (values, _) => values.write(row, out),
    }
    Ok(())
}

/// Valid JSON without the white space between its tokens. Parsing and printing it would change its numbers.
fn compact(json: &str, out: &mut Vec<u8>) {
    let (mut in_string, mut is_escaped) = (false, false);
    out.extend(json.bytes().filter(|&byte| {
        in_string ^= byte == b'"' && !is_escaped;
        is_escaped = byte == b'\\' && !is_escaped;
        in_string || !byte.is_ascii_whitespace()
    }));
}
