//! Stored columns in our own types.

use arrow_array::{
    Array, ArrayRef, Int64Array,
    cast::AsArray,
    types::{Decimal128Type, Int64Type},
};
use arrow_schema::{ArrowError, DataType, TimeUnit};

use crate::{
    error::Failure,
    format::{json::write::value, text_rows::Cells},
    time::calendar,
    tuple::{
        Faults, Field, Interval, MAX_PRECISION, MICROS_PER_DAY, Type,
        cell::{Store, collect_nullable},
        json::write_string,
    },
};

pub fn our_type(stored: &DataType) -> Type {
    match *stored {
        DataType::Boolean => Type::Bool,
        DataType::UInt64 => Type::Decimal(20, 0),
        DataType::Decimal32(precision, scale @ 0..)
        | DataType::Decimal64(precision, scale @ 0..)
        | DataType::Decimal128(precision @ ..=MAX_PRECISION, scale @ 0..) => Type::Decimal(precision, scale as u8),
        DataType::Date32 => Type::Date,
        DataType::Interval(_) => Type::Interval,
        DataType::Timestamp(..) => Type::Timestamp,
        _ if stored.is_integer() => Type::Int,
        _ if stored.is_floating() => Type::Float,
        _ if stored.is_nested() => Type::Json,
        _ => Type::Text,
    }
}

/// A stored column in our own storage.
pub fn convert(array: &dyn Array, field: &Field, faults: &mut Faults) -> Result<ArrayRef, ArrowError> {
    let ty = field.ty;
    match (array.data_type(), ty) {
        (DataType::FixedSizeBinary(12), Type::Interval) => {
            let interval = |bytes: &[u8]| {
                let [months, days, milliseconds] = [0, 1, 2].map(|part| i32::from_le_bytes(bytes.as_chunks().0[part]));
                Interval::new(months, days, i64::from(milliseconds as u32) * 1_000_000)
            };
            Ok(collect_nullable(array.as_fixed_size_binary().iter().map(|bytes| bytes.map(interval))))
        }
        (_, Type::Interval) => Err(inside(field, "an interval")),
        (_, Type::Decimal(_, scale)) => {
            let digits = arrow_cast::cast(array, &DataType::Decimal128(MAX_PRECISION, scale as i8))?;
            let digits = digits.as_primitive::<Decimal128Type>();
            Ok(i128::finish(digits.values().to_vec(), digits.nulls().cloned()))
        }
        (stored, Type::Date | Type::Timestamp) => {
            let (times, per) = match stored {
                DataType::Timestamp(TimeUnit::Nanosecond, _) => (1, 1000),
                DataType::Timestamp(TimeUnit::Microsecond, _) => (1, 1),
                DataType::Timestamp(TimeUnit::Millisecond, _) => (1000, 1),
                DataType::Timestamp(TimeUnit::Second, _) => (1_000_000, 1),
                _ => (MICROS_PER_DAY, 1),
            };
            let counts = arrow_cast::cast(array, &DataType::Int64)?;
            let counts: &Int64Array = counts.as_primitive::<Int64Type>();
            Ok(collect_nullable(counts.iter().enumerate().map(|(row, count)| {
                let micros = count?.saturating_mul(times).div_euclid(per);
                if !calendar::MICROS.contains(&micros) {
                    faults.fail(
                        row,
                        Failure::new("ImpossibleTime", "The time lies outside the years 0 to 9999").within(
                            "ReadError",
                            format_args!("Cannot read `{}` (`columns` can leave it out)", field.name),
                        ),
                    );
                    return None;
                }
                if ty == Type::Date { count } else { Some(micros) }
            })))
        }
        (DataType::Binary | DataType::FixedSizeBinary(_), _) => {
            let bytes = arrow_cast::cast(array, &DataType::Binary)?;
            let is_text = *array.data_type() == DataType::Binary;
            // Different bytes must not become the same text.
            let mark = if is_text { "\\x" } else { "" };
            let spell = |bytes: &[u8]| match str::from_utf8(bytes) {
                Ok(text) if is_text && !text.starts_with(mark) => text.to_owned(),
                _ => [mark.to_owned()].into_iter().chain(bytes.iter().map(|byte| format!("{byte:02x}"))).collect(),
            };
            Ok(collect_nullable(bytes.as_binary::<i32>().iter().map(|bytes| bytes.map(spell))))
        }
        (_, Type::Json) => nested(array, field),
        _ => arrow_cast::cast(array, &ty.storage()),
    }
}

fn inside(field: &Field, what: &str) -> ArrowError {
    ArrowError::CastError(format!("`{}` has {what} inside it; `columns` can leave it out", field.name))
}

/// Lists, structs and maps as JSON text.
fn nested(array: &dyn Array, field: &Field) -> Result<ArrayRef, ArrowError> {
    let child = |child: &ArrayRef| {
        let (ty, mut faults) = (our_type(child.data_type()), Faults::default());
        let values = convert(child, &Field { ty, ..field.clone() }, &mut faults)?;
        if faults.failures.is_empty() {
            Ok((values, ty))
        } else {
            Err(inside(field, "a time outside the years 0 to 9999"))
        }
    };
    let (children, offsets) = match array.data_type() {
        DataType::Struct(_) => (array.as_struct().columns().iter().map(child).collect::<Result<Vec<_>, _>>()?, None),
        DataType::Map(..) => {
            (vec![child(array.as_map().keys())?, child(array.as_map().values())?], Some(array.as_map().offsets()))
        }
        DataType::List(_) => (vec![child(array.as_list::<i32>().values())?], Some(array.as_list::<i32>().offsets())),
        other => return Err(ArrowError::NotYetImplemented(format!("a column of type {other}"))),
    };
    let cells: Vec<Cells> = children.iter().map(|(array, ty)| Cells::new(array, *ty)).collect();
    let spell = |row: usize| {
        let is_list = matches!(array.data_type(), DataType::List(_));
        let mut out = vec![if is_list { b'[' } else { b'{' }];
        let items = offsets.map_or(0..cells.len(), |offsets| offsets[row] as usize..offsets[row + 1] as usize);
        for item in items.clone() {
            out.extend((item > items.start).then_some(b','));
            let (key, (column, row)) = match array.data_type() {
                DataType::Struct(fields) => (Some(fields[item].name().clone()), (item, row)),
                DataType::Map(..) => {
                    (Some(crate::tuple::Value::at(&children[0].0, children[0].1, item).to_string()), (1, item))
                }
                _ => (None, (0, item)),
            };
            if let Some(key) = key {
                write_string(&key, &mut out);
                out.push(b':');
            }
            if value(&cells[column], children[column].1, row, &mut out).is_err() {
                // JSON has no number for NaN or an infinity.
                write_string(
                    &crate::tuple::Value::at(&children[column].0, children[column].1, row).to_string(),
                    &mut out,
                );
            }
        }
        out.push(if is_list { b']' } else { b'}' });
        String::from_utf8(out).ok()
    };
    Ok(collect_nullable((0..array.len()).map(|row| array.is_valid(row).then(|| spell(row)).flatten())))
}
