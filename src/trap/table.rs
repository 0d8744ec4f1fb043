//! Trap records as rows with named fields, for flows and for spreadsheets.

use indexmap::IndexSet;

use super::{Group, TrapRecord, readable, stack};
use crate::{
    format::csv::head::{MAX_COLUMNS, names},
    tuple::{Schema, Type, Value},
};

const FIXED: [(&str, Type); 11] = [
    ("element", Type::Text),
    ("element_trace", Type::Text),
    ("message", Type::Text),
    ("stack_trace", Type::Text),
    ("cause_class", Type::Text),
    ("cause_message", Type::Text),
    ("cause_pattern", Type::Text),
    ("source_file", Type::Text),
    ("source_line", Type::Int),
    ("source_record", Type::Text),
    ("arguments", Type::Json),
];

/// The arguments that get a field of their own. All of them are in `arguments` too.
#[derive(Clone, Default)]
pub struct Columns(IndexSet<String>);

impl Columns {
    pub fn named(names: impl IntoIterator<Item = String>) -> Self {
        Self(names.into_iter().collect())
    }

    /// Makes room for a record's arguments.
    pub fn admit(&mut self, record: &TrapRecord) {
        let room = (MAX_COLUMNS - FIXED.len()).saturating_sub(self.0.len());
        self.0.extend((0..record.arguments.len().min(room)).map(|index| name_of(record, index)));
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter()
    }

    pub fn schema(&self) -> Schema {
        let all: Vec<String> = FIXED.iter().map(|(name, _)| (*name).to_owned()).chain(self.0.iter().cloned()).collect();
        names(&all).into_iter().zip(FIXED.iter().map(|(_, ty)| *ty).chain(std::iter::repeat(Type::Text))).collect()
    }

    pub fn row(&self, record: &TrapRecord) -> Vec<Value> {
        let (lines, cause, (file, line)) = (record.stack(), record.root_cause.as_ref(), record.position());
        let raw = record.note.as_ref().and_then(|note| note.raw_bytes());
        let arguments: Vec<_> = record.argument_texts().collect();
        let mut row = vec![
            Value::from(record.element.as_str()),
            record.element_trace.as_deref().into(),
            record.message.as_deref().into(),
            (!lines.is_empty()).then(|| stack::multi_line(&lines).trim_end().to_owned()).into(),
            cause.map(|cause| cause.class.as_str()).into(),
            cause.and_then(|cause| cause.message.as_deref()).into(),
            Group::of(record).shape().into(),
            file.as_deref().into(),
            Value::Int(line as i64),
            raw.as_deref().map(readable).as_deref().into(),
            Value::Json(serde_json::json!(arguments).to_string()),
        ];
        row.resize(FIXED.len() + self.0.len(), Value::Null);
        for (index, argument) in arguments.iter().enumerate() {
            if let Some(place) = self.0.get_index_of(&name_of(record, index)) {
                row[FIXED.len() + place] = argument.as_deref().into();
            }
        }
        row
    }
}

fn name_of(record: &TrapRecord, index: usize) -> String {
    record.argument_name(index).cloned().unwrap_or_else(|| format!("argument_{}", index + 1))
}
