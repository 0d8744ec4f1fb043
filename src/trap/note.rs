use std::sync::Arc;

use indexmap::IndexMap;
use serde::Deserialize;

use crate::{
    format::{InputFile, Provenance},
    tuple::{Batch, Schema, Value, json::write_string, render},
};

/// What is known about one failure beyond its line in the trap.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Note {
    /// The node that failed.
    pub node: String,
    /// The node where the record entered the flow: a source, or the blocking node that emitted it.
    pub source: String,
    pub file: Option<String>,
    pub line: u64,
    pub offset: Option<u64>,
    /// The names of the trap's arguments.
    pub fields: Vec<String>,
    /// The field with the bad value, and the bad bytes in it.
    pub field: Option<String>,
    pub span: Option<[usize; 2]>,
    /// The source record's bytes, escaped as in a trap.
    pub raw: Option<String>,
    /// The wire out of the ordered node that gave `tuple`, if that is not the source's.
    pub after: Option<String>,
    /// The record as it entered the flow, where it has no bytes of its own or has since passed an ordered node.
    pub tuple: Option<IndexMap<String, Option<String>>>,
    /// The stack trace, where the trap does not record it.
    pub stack: Option<String>,
    /// The file as it was read. The companion describes it once, on a line of its own.
    #[serde(skip)]
    pub input: Option<Arc<InputFile>>,
}

impl Note {
    /// Says where a record that enters at `source` came from.
    pub fn move_to(&mut self, source: &str, provenance: &Provenance, record: u32) {
        let path = provenance.file.as_ref().map(|file| file.full_path()).filter(|path| !path.is_empty());
        source.clone_into(&mut self.source);
        self.file = path.map(|path| emptied(&mut self.file) + path.as_ref());
        (self.line, self.offset) = (provenance.line(record), provenance.offset(record));
    }

    /// Keeps what it takes to read the record again: its bytes, or else its values.
    pub fn keep_record(&mut self, provenance: &Provenance, batch: &Batch, schema: &Schema, record: u32) {
        self.input.clone_from(&provenance.file);
        self.raw = provenance.raw(record).map(|raw| super::escape::escaped_onto(emptied(&mut self.raw), raw));
        if self.raw.is_none() {
            self.keep_tuple(batch, schema, record);
        }
    }

    pub fn keep_tuple(&mut self, batch: &Batch, schema: &Schema, row: u32) {
        let values = batch.row(schema, row as usize);
        self.tuple = Some(schema.names().map(str::to_owned).zip(values.iter().map(Value::to_text)).collect());
    }

    pub fn raw_bytes(&self) -> Option<Vec<u8>> {
        self.raw.as_ref().map(|raw| super::escape::unescape(raw.as_bytes()))
    }

    /// Its members as JSON, each after a comma, with `stack` in place of its own. `serde_json` would escape them a byte at a time.
    pub(super) fn spell(&self, stack: Option<&str>, out: &mut Vec<u8>) {
        let Self { node, source, file, line, offset, fields, field, span, raw, after, tuple, stack: _, input: _ } =
            self;
        let text = |key: &str, text: Option<&str>, out: &mut Vec<u8>| {
            if let Some(text) = text {
                out.extend_from_slice(key.as_bytes());
                write_string(text, out);
            }
        };
        let number = |key: &str, number: Option<u64>, out: &mut Vec<u8>| {
            if let Some(number) = number {
                out.extend_from_slice(key.as_bytes());
                render::int(number as i64, out);
            }
        };
        text(r#","node":"#, Some(node), out);
        text(r#","source":"#, Some(source), out);
        text(r#","file":"#, file.as_deref(), out);
        number(r#","line":"#, Some(*line), out);
        number(r#","offset":"#, *offset, out);
        out.extend_from_slice(br#","fields":["#);
        fields.iter().enumerate().for_each(|(index, name)| text(if index == 0 { "" } else { "," }, Some(name), out));
        out.push(b']');
        text(r#","field":"#, field.as_deref(), out);
        if let Some([start, end]) = *span {
            number(r#","span":["#, Some(start as u64), out);
            number(",", Some(end as u64), out);
            out.push(b']');
        }
        text(r#","raw":"#, raw.as_deref(), out);
        text(r#","after":"#, after.as_deref(), out);
        if let Some(tuple) = tuple {
            out.extend_from_slice(br#","tuple":"#);
            serde_json::to_writer(&mut *out, tuple).expect("writing texts to memory cannot fail");
        }
        text(r#","stack":"#, stack, out);
    }
}

/// An empty text with the memory that the slot had.
pub fn emptied(slot: &mut Option<String>) -> String {
    let mut text = slot.take().unwrap_or_default();
    text.clear();
    text
}
