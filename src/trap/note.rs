use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    format::{InputFile, Provenance},
    tuple::{Batch, Schema, Value},
};

/// What is known about one failure beyond its line in the trap.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Note {
    /// The node that failed.
    pub node: String,
    /// The node where the record entered the flow: a source, or the blocking node that emitted it.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The names of the trap's arguments.
    pub fields: Vec<String>,
    /// The field with the bad value, and the bad bytes in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<[usize; 2]>,
    /// The source record's bytes, escaped as in a trap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<String>,
    /// The wire out of the ordered node that gave `tuple`, if that is not the source's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub after: Option<String>,
    /// The record as it entered the flow, where it has no bytes of its own or has since passed an ordered node.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuple: Option<IndexMap<String, Option<String>>>,
    /// The stack trace, where the trap does not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
    /// The file as it was read. The companion describes it once, on a line of its own.
    #[serde(skip)]
    pub input: Option<Arc<InputFile>>,
}

impl Note {
    /// Where a record that enters at `source` came from.
    pub fn at(source: &str, provenance: &Provenance, record: u32) -> Self {
        Self {
            source: source.to_owned(),
            file: provenance.file.as_ref().map(|file| file.full_path()).filter(|path| !path.is_empty()),
            line: provenance.line(record),
            offset: provenance.offset(record),
            ..Self::default()
        }
    }

    /// Keeps what it takes to read the record again: its bytes, or else its values.
    pub fn keep_record(&mut self, provenance: &Provenance, batch: &Batch, schema: &Schema, record: u32) {
        self.input.clone_from(&provenance.file);
        match provenance.raw(record) {
            Some(raw) => self.raw = Some(super::escape::escaped(raw)),
            None => self.keep_tuple(batch, schema, record),
        }
    }

    pub fn keep_tuple(&mut self, batch: &Batch, schema: &Schema, row: u32) {
        let values = batch.row(schema, row as usize);
        self.tuple = Some(schema.names().map(str::to_owned).zip(values.iter().map(Value::to_text)).collect());
    }
    pub fn raw_bytes(&self) -> Option<Vec<u8>> {
        self.raw.as_ref().map(|raw| super::escape::unescape(raw.as_bytes()))
    }
}
