//! Fields and types for JSON.

use std::borrow::Cow;

use indexmap::IndexMap;
use serde_json::json;

use super::{Settings, Suggestion, columns};
use crate::{
    format::{
        Marks,
        json::split::{Framing, array_members, framing, values},
    },
    tuple::{
        Type,
        json::{for_each_member, unquoted},
    },
};

/// Objects with more keys than this between them are maps rather than records.
const MAX_FIELDS: usize = 1000;

/// Adds the reader and gives the number of records looked at, if the text is JSON objects.
pub fn describe(text: &str, settings: &Settings, suggestion: &mut Suggestion) -> Option<usize> {
    let mut settings = settings.clone();
    let records = find_records(text, &mut settings, &mut suggestion.remarks)?;
    let mut fields: IndexMap<Cow<str>, Vec<&str>> = IndexMap::new();
    let mut objects = 0;
    for record in &records {
        let mut members = Vec::new();
        if for_each_member(record, |key, value| members.push((key, value))).is_ok() {
            objects += 1;
            members
                .into_iter()
                .for_each(|(key, value)| fields.entry(key).or_default().extend((value != "null").then_some(value)));
        }
    }
    fields.retain(|key, _| !key.is_empty());
    if objects * 2 < records.len() || fields.is_empty() {
        return None;
    } else if fields.len() > MAX_FIELDS {
        suggestion.remarks.push(format!(
            "The records have {} different keys, and only the first {MAX_FIELDS} are read.",
            fields.len()
        ));
    }
    let mut formats = Settings::new();
    let types: Settings = (fields.iter().take(MAX_FIELDS))
        .map(|(name, values)| (name.to_string(), json!(type_of(name, values, &mut formats, suggestion).to_string())))
        .collect();
    settings.insert("types".into(), types.into());
    settings.extend((!formats.is_empty()).then(|| ("time_formats".to_owned(), formats.into())));
    suggestion.read("read_json", settings);
    Some(objects)
}

fn find_records<'a>(text: &'a str, settings: &mut Settings, remarks: &mut Vec<String>) -> Option<Vec<&'a str>> {
    let framed = |start: usize, in_array| {
        values(&text.as_bytes()[start..], in_array)
            .spans
            .iter()
            .filter_map(|&[from, to]| text.get(start + from as usize..start + to as usize))
            .collect::<Vec<_>>()
    };
    let lines = || text.lines().filter(|line| !line.trim().is_empty());
    let records = match framing(text.as_bytes()) {
        (Framing::Array, start) => return Some(framed(start, true)),
        _ if !lines().take(20).any(|line| line.trim_start().starts_with('{')) => return None,
        (Framing::Stream, _) => framed(0, false),
        (Framing::Lines, _) => lines().collect(),
    };
    // One object that is mostly a list of objects is an envelope, as web APIs send.
    let inside = array_members(text.as_bytes()).map(|(key, start)| (key, framed(start, true)));
    let largest = inside
        .filter(|(_, items)| records.len() <= 1 && items.first().is_some_and(|item| item.starts_with('{')))
        .max_by_key(|(_, items)| items.len());
    match largest.filter(|(_, items)| items.iter().map(|item| item.len()).sum::<usize>() * 3 > text.trim().len()) {
        Some((key, items)) => {
            let others = array_members(text.as_bytes()).filter(|(other, _)| *other != key);
            let (key, others) = (
                String::from_utf8_lossy(key),
                others.take(12).map(|(other, _)| String::from_utf8_lossy(other)).collect::<Vec<_>>(),
            );
            remarks.extend((!others.is_empty()).then(|| {
                format!("Only the array `{key}` is read; `records` can name another: {}.", others.join(", "))
            }));
            settings.insert("records".into(), json!(key));
            Some(items)
        }
        None => Some(records),
    }
}

fn type_of(name: &str, values: &[&str], formats: &mut Settings, suggestion: &mut Suggestion) -> Type {
    let all = |starts: fn(u8) -> bool| values.iter().all(|value| starts(value.as_bytes()[0]));
    if all(|first| first == b'"') {
        let texts: Vec<Cow<str>> =
            values.iter().filter_map(|value| unquoted(value).ok()?).filter(|text| !text.is_empty()).collect();
        let texts: Vec<&str> = texts.iter().map(AsRef::as_ref).collect();
        return if texts.is_empty() { None } else { columns::time_type(name, &texts, formats, suggestion) }
            .unwrap_or(Type::Text);
    } else if all(|first| matches!(first, b't' | b'f')) {
        return Type::Bool;
    }
    // Whatever has no one type stays JSON, which keeps it exactly.
    columns::number_type(values, Marks::PLAIN).filter(|(_, misfits)| *misfits == 0).map_or(Type::Json, |(ty, _)| ty)
}
