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
            match (cells.values, field.ty) {
                _ if cells.is_null(row) => out.extend_from_slice(b"null"),
                // In valid JSON a raw line break can only be white space.
                (Renderer::Text(values), Type::Json) => {
                    out.extend(values.value(row).bytes().filter(|byte| !b"\r\n".contains(byte)))
                }
                (Renderer::Text(values), _) => write_string(values.value(row), out),
                (Renderer::Float(values), _) if !values[row].is_finite() => {
                    let failure = Failure::new("InvalidValue", "JSON has no way to write an infinite number or NaN");
                    return Err(failure
                        .in_field(&field.name)
                        .within("WriteError", format_args!("Cannot write `{}`", field.name)));
                }
                (values, Type::Date | Type::Timestamp | Type::Interval) => {
                    out.push(b'"');
                    values.write(row, out);
                    out.push(b'"');
                }
                (values, _) => values.write(row, out),
            }
        }
        out.extend_from_slice(b"}\n");
        Ok(())
    })
}
