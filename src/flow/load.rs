//! From a flow file's text to a [`Document`].

use std::{fs::File, io::Read, path::Path};

use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::{Declared, Document, NodeEntry, Overrides, VERSION};
use crate::{
    error::{Code, Error, Phase, Result},
    trap::RunInfo,
    tuple::json,
};

const MAX_FLOW_BYTES: u64 = 16 << 20;

impl Document {
    pub fn load(path: &Path) -> Result<Self> {
        let mut text = String::new();
        let read = File::open(path).and_then(|file| {
            encoding_rs_io::DecodeReaderBytesBuilder::new()
                .strip_bom(true)
                .build(file.take(MAX_FLOW_BYTES + 1))
                .read_to_string(&mut text)
        });
        match read {
            Err(error) if error.kind() == std::io::ErrorKind::InvalidData => Err(malformed("it is not UTF-8 text")),
            Err(error) => return Err(Error::reading(path, &error).in_phase(Phase::Frontend)),
            Ok(len) if len as u64 > MAX_FLOW_BYTES => {
                Err(malformed(format!("a flow file is at most {} MB", MAX_FLOW_BYTES >> 20)))
            }
            Ok(_) => Self::parse(&text),
        }
        .map(|document| Self { path: Some(path.to_owned()), ..document })
        .map_err(|error| Error { message: format!("{}: {}", path.display(), error.message), ..error })
    }

    /// Fails only where the text cannot be taken for a flow at all. The rest is left to `compile`.
    pub fn parse(text: &str) -> Result<Self> {
        let value: Value = serde_json::from_str(text).map_err(|error| malformed(format!("not valid JSON: {error}")))?;
        let Value::Object(mut top) = value else {
            return Err(malformed("a flow is a JSON object with `version` and `nodes`"));
        };
        match top.shift_remove("version").as_ref().map(Value::as_u64) {
            Some(Some(VERSION)) => {}
            Some(Some(version)) if version > VERSION => {
                let message = format!(
                    "the flow has version {version}, and this Trapline reads up to version {VERSION}; upgrade it"
                );
                return Err(Error::frontend(Code::FlowVersion, message));
            }
            _ => return Err(malformed(format!("a flow needs `\"version\": {VERSION}`"))),
        }
        let line_of = |part: &str| 1 + text[..part.as_ptr().addr() - text.as_ptr().addr()].matches('\n').count();
        if let Some((key, value)) = repeated_key(text) {
            return Err(malformed(format!("`{key}` is given twice, the second time on line {}", line_of(value))));
        }
        let Some(Value::Array(nodes)) = top.shift_remove("nodes") else {
            return Err(malformed("a flow needs `nodes`, as a list"));
        };
        let node_texts = json::member(text, "nodes").and_then(json::elements).unwrap_or_default();
        let mut take = |key: &str| top.shift_remove(key).filter(|value| !value.is_null());
        Ok(Self {
            path: None,
            parameters: texts("parameters", take("parameters"))?,
            properties: texts("properties", take("properties"))?,
            trap: take("trap"),
            nodes: nodes
                .into_iter()
                .zip(node_texts)
                .map(|(node, text)| entry(node, line_of(text)))
                .collect::<Result<_>>()?,
            positions: typed("positions", take("positions"))?,
            breakpoints: typed("breakpoints", take("breakpoints"))?,
            unknown: top,
        })
    }
}

/// The flow that a trap's companion holds, with what it was run with.
pub fn as_run(run: &RunInfo) -> Result<(Document, Overrides)> {
    let document = Document { path: run.flow_path.as_ref().map(Into::into), ..Document::parse(&run.flow)? };
    let (parameters, properties) = (run.parameters.clone(), run.properties.clone());
    Ok((
        document,
        Overrides { parameters, properties, working_folder: run.working_folder.clone().into(), ..Overrides::default() },
    ))
}

fn malformed(message: impl Into<String>) -> Error {
    Error::frontend(Code::FlowSyntax, message)
}

/// JSON readers keep the last of a repeated key, which would silently lose the first.
fn repeated_key(text: &str) -> Option<(String, &str)> {
    let mut members = IndexMap::new();
    let mut repeated = None;
    // Anything but an object has no members.
    let _ = json::for_each_member(text, |key, value| {
        if members.insert(key.clone(), value).is_some() {
            repeated = Some((key.into_owned(), value));
        }
    });
    repeated.or_else(|| members.into_values().chain(json::elements(text).unwrap_or_default()).find_map(repeated_key))
}

fn typed<T: serde::de::DeserializeOwned + Default>(key: &str, value: Option<Value>) -> Result<T> {
    value
        .map_or_else(|| Ok(T::default()), serde_json::from_value)
        .map_err(|error| malformed(format!("in `{key}`: {error}")))
}

/// An object of texts, where a number or `true` stands for its spelling.
pub(super) fn texts(key: &str, value: Option<Value>) -> Result<IndexMap<String, String>> {
    let text = |(name, value): (String, Value)| match value {
        Value::String(text) => Ok((name, text)),
        Value::Bool(_) | Value::Number(_) => Ok((name, value.to_string())),
        _ => Err(malformed(format!("in `{key}`, `{name}` must be text"))),
    };
    typed::<Map<String, Value>>(key, value)?.into_iter().map(text).collect()
}

fn entry(node: Value, line: usize) -> Result<NodeEntry> {
    let lacks = |what: &str| malformed(format!("the node on line {line} needs {what}"));
    let Value::Object(mut settings) = node else { return Err(lacks("to be an object")) };
    let text = |value: Value| value.as_str().map(str::to_owned);
    let id = settings.shift_remove("id").and_then(text).ok_or_else(|| lacks("an `id`, as text"))?;
    let kind = settings.shift_remove("kind").and_then(text).ok_or_else(|| lacks("a `kind`, as text"))?;
    let from = match settings.shift_remove("from") {
        None | Some(Value::Null) => Some(Vec::new()),
        Some(Value::Array(wires)) => wires.into_iter().map(text).collect(),
        Some(wire) => text(wire).map(|wire| vec![wire]),
    };
    let from = from.ok_or_else(|| lacks("`from` to be a node's id, or a list of them"))?;
    let trap = settings.shift_remove("trap").filter(|trap| !trap.is_null());
    Ok(NodeEntry { id, kind, from, settings, trap, declared: Declared::Line(line) })
}
