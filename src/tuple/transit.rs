//! Batches and their faults as bytes, for a disk or another process.

use std::sync::Arc;

use arrow_array::{ArrayRef, RecordBatch, RecordBatchOptions, cast::AsArray};
use arrow_ipc::{reader::StreamReader, writer::StreamWriter};
use arrow_schema::{ArrowError, Field, Schema};

use super::{Batch, Column, Faults, cell::collect_nullable, text::detached};
use crate::error::{Error, Failure, Result, Warning};

const VALUE: &str = "value";
const OPCODE: &str = "opcode";
const OLD: &str = "old";

impl Batch {
    /// An Arrow stream of its values and changes. Its rows' origins are left behind.
    pub fn to_bytes(&self) -> Result<Vec<u8>> {
        let groups = [
            (VALUE, &self.columns[..]),
            (OPCODE, self.opcodes.as_slice()),
            (OLD, self.old.as_deref().unwrap_or_default()),
        ];
        let columns = groups
            .into_iter()
            .flat_map(|(name, columns)| columns.iter().map(move |column| (name, detached(column.array()))));
        let (fields, arrays): (Vec<Field>, Vec<ArrayRef>) =
            columns.map(|(name, array)| (Field::new(name, array.data_type().clone(), true), array)).unzip();
        let write = || {
            let (schema, options) =
                (Arc::new(Schema::new(fields)), RecordBatchOptions::new().with_row_count(Some(self.len())));
            let mut writer = StreamWriter::try_new(Vec::new(), &schema)?;
            writer.write(&RecordBatch::try_new_with_options(schema, arrays, &options)?)?;
            writer.into_inner()
        };
        write().map_err(Error::internal)
    }

    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let empty = || Err(ArrowError::IpcError("the stream has no batch".into()));
        let read = StreamReader::try_new(bytes, None).and_then(|mut reader| reader.next().unwrap_or_else(empty));
        let read = read.map_err(Error::internal)?;
        let group = |name: &str| -> Vec<Column> {
            let columns = read.schema_ref().fields().iter().zip(read.columns());
            columns.filter(|(field, _)| field.name() == name).map(|(_, array)| array.clone().into()).collect()
        };
        let mut batch = Self::new(group(VALUE), read.num_rows());
        (batch.opcodes, batch.old) = (group(OPCODE).pop(), Some(group(OLD)).filter(|old| !old.is_empty()));
        Ok(batch)
    }
}

type RowFaults = (Option<Failure>, Vec<Warning>);

impl Faults {
    /// As a column, which stays with its rows wherever they go.
    pub fn into_column(self, len: usize) -> Column {
        let mut rows: Vec<Option<RowFaults>> = vec![None; len];
        self.failures
            .into_iter()
            .for_each(|(row, failure)| rows[row as usize].get_or_insert_default().0 = Some(failure));
        self.warnings.into_iter().for_each(|(row, warning)| rows[row as usize].get_or_insert_default().1.push(warning));
        collect_nullable(rows.into_iter().map(|faults| Some(serde_json::json!(faults?).to_string()))).into()
    }

    pub fn from_column(column: &Column) -> Result<Self> {
        let mut faults = Self::default();
        for (row, text) in (0..).zip(column.array().as_string_view()).filter_map(|(row, text)| Some((row, text?))) {
            let (failure, warnings): RowFaults = serde_json::from_str(text).map_err(Error::internal)?;
            faults.failures.extend(failure.map(|failure| (row, failure)));
            faults.warnings.extend(warnings.into_iter().map(|warning| (row, warning)));
        }
        Ok(faults)
    }
}
