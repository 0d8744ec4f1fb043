use std::{io, sync::Arc};

use arrow_array::{
    ArrayRef, RecordBatch,
    cast::AsArray,
    types::{Date32Type, Decimal128Type, Int64Type, TimestampMicrosecondType},
};
use parquet::{
    arrow::{ArrowWriter, arrow_writer::ArrowWriterOptions},
    basic::Compression,
    errors::ParquetError,
    file::properties::WriterProperties,
};

use crate::{
    format::Destination,
    tuple::{Batch, Schema, Type, Value, cell::collect_nullable},
};

const ROW_GROUP_ROWS: usize = 128 << 10;

/// A column with the Arrow type that Parquet should record. Intervals have no portable type, and become text.
pub fn stored(array: &ArrayRef, ty: Type) -> ArrayRef {
    match ty {
        Type::Date => Arc::new(array.as_primitive::<Int64Type>().unary::<_, Date32Type>(|days| days as i32)),
        Type::Timestamp => Arc::new(
            array.as_primitive::<Int64Type>().reinterpret_cast::<TimestampMicrosecondType>().with_timezone("+00:00"),
        ),
        Type::Decimal(precision, scale) => Arc::new(
            array
                .as_primitive::<Decimal128Type>()
                .clone()
                .with_data_type(arrow_schema::DataType::Decimal128(precision, scale as i8)),
        ),
        Type::Interval => collect_nullable((0..array.len()).map(|row| Value::at(array, ty, row).to_text())),
        _ => array.clone(),
    }
}

pub struct ParquetWriter {
    writer: ArrowWriter<Destination>,
    schema: arrow_schema::SchemaRef,
}

impl ParquetWriter {
    pub fn new(destination: Destination, schema: &Schema) -> io::Result<Self> {
        let field = |field: &crate::tuple::Field| {
            arrow_schema::Field::new(&field.name, stored(&field.ty.nulls(0), field.ty).data_type().clone(), true)
        };
        let schema = Arc::new(arrow_schema::Schema::new(schema.iter().map(field).collect::<Vec<_>>()));
        let properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            // A column that outgrows this has too many values to gain from a dictionary, and building one is slow.
            .set_dictionary_page_size_limit(128 << 10)
            .set_max_row_group_row_count(Some(ROW_GROUP_ROWS))
            .build();
        // Our in-memory types are nobody else's business, and older readers do not know string views.
        let options = ArrowWriterOptions::new().with_properties(properties).with_skip_arrow_metadata(true);
        Ok(Self {
            writer: ArrowWriter::try_new_with_options(destination, schema.clone(), options).map_err(as_io)?,
            schema,
        })
    }

    /// Takes columns as [`stored`] gives them.
    pub fn write(&mut self, batch: &Batch) -> io::Result<()> {
        let columns = batch.columns.iter().map(|column| column.array().clone()).collect();
        self.writer.write(&RecordBatch::try_new(self.schema.clone(), columns).map_err(io::Error::other)?).map_err(as_io)
    }

    pub fn finish(self) -> io::Result<()> {
        self.writer.into_inner().map_err(as_io)?.finish()
    }
}

/// Keeps the kind of an I/O error, which tells a full disk from the rest.
fn as_io(error: ParquetError) -> io::Error {
    match error {
        ParquetError::External(inner) => inner.downcast::<io::Error>().map_or_else(io::Error::other, |error| *error),
        error => io::Error::other(error),
    }
}
