//! Proposing a flow for a file that nobody has described.
//!
//! This is the only place where anything is inferred. What it finds is written into the flow as ordinary settings,
//! and what it cannot tell is left as text and asked about.

mod columns;
mod json;
mod log;
mod sample;
mod table;
mod times;

use std::path::Path;

use sample::Sample;
use serde_json::{Map, Value, json};

use crate::{
    error::{Result, words::grouped},
    flow::{Document, check_id},
    format::{Listing, STANDARD_STREAM, csv::scan::Dialect, excel::Sheet, identity},
};

/// The user's answers to what a file leaves open.
#[derive(Clone, Copy, Debug, Default)]
pub struct Answers {
    pub day_first: Option<bool>,
    pub decimal_comma: Option<bool>,
}

pub struct Suggestion {
    /// It reads the file and has no sink yet.
    pub document: Document,
    /// What was assumed, and what could not be decided.
    pub remarks: Vec<String>,
    answers: Answers,
    /// Columns with no name and no values, as a separator at the end of each line makes.
    blank_columns: Vec<String>,
}

type Settings = Map<String, Value>;

impl Suggestion {
    fn new(document: Document, answers: Answers) -> Self {
        Self { document, remarks: Vec::new(), answers, blank_columns: Vec::new() }
    }

    /// Adds the reader, named after its file where that makes a tidy id.
    fn read(&mut self, kind: &str, settings: Settings) {
        let path = Path::new(settings.get("path").and_then(Value::as_str).unwrap_or_default());
        let stem = path.file_prefix().unwrap_or_default().to_string_lossy().to_lowercase().replace([' ', '-'], "_");
        let is_tidy = stem.len() <= 20 && stem.starts_with(char::is_alphabetic) && check_id(&stem).is_ok();
        self.then(if is_tidy { &stem } else { "rows" }, kind, settings.into());
    }

    /// Adds a node after the last.
    pub fn then(&mut self, id: &str, kind: &str, settings: Value) {
        let from: Vec<String> = self.document.nodes.last().map(|node| node.id.clone()).into_iter().collect();
        let id = self.document.free_id(id);
        self.document = std::mem::take(&mut self.document).node(
            &id,
            kind,
            &from.iter().map(String::as_str).collect::<Vec<_>>(),
            settings,
        );
        self.document.renumber();
    }
}

pub fn suggest(path: &Path, answers: Answers) -> Result<Suggestion> {
    let listing = Listing::of(path)?;
    let file = listing.files.iter().find(|file| file.size() > 0).unwrap_or(&listing.files[0]);
    let stem = path
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .split(['.', '*', '?', '['])
        .next()
        .unwrap_or_default()
        .replace("${", "");
    let document = Document::with_trap(&format!(
        "traps/{}.trap",
        if stem.is_empty() || stem == STANDARD_STREAM { "input" } else { &stem }
    ));
    let mut suggestion = Suggestion::new(document, answers);
    let written = if path == Path::new(STANDARD_STREAM) {
        path.to_owned()
    } else {
        identity(path.parent().unwrap_or(path)).join(path.file_name().unwrap_or_default())
    };
    let written = match written.to_string_lossy() {
        // That would be taken for a parameter, so it is spelled as a glob.
        name if name.contains("${") => glob::Pattern::escape(&name).replace("${", "$[{]").into(),
        name => name,
    };
    let mut settings = Settings::from_iter([("path".to_owned(), json!(written))]);
    match sample::read(file, &mut settings, &mut suggestion.remarks)? {
        Sample::Parquet => suggestion.read("read_parquet", settings),
        Sample::Workbook => {
            let sheet = Sheet::read(file, None, Some(table::SAMPLE_ROWS as u32))?;
            if let [first, others @ ..] = sheet.names.as_slice()
                && !others.is_empty()
            {
                suggestion.remarks.push(format!(
                    "Only the sheet `{first}` is read; `sheet` can name another: {}.",
                    others.join(", ")
                ));
                settings.insert("sheet".into(), json!(first));
            }
            table::describe(
                &sheet.csv,
                true,
                Dialect { separator: b',', quote: Some(b'"') },
                &mut settings,
                &mut suggestion,
            );
            suggestion.read("read_excel", settings);
        }
        Sample::Text { text, is_whole } => {
            let records = json::describe(&text, &settings, &mut suggestion)
                .or_else(|| table::describe_text(&file.path, &text, is_whole, &settings, &mut suggestion));
            match records {
                Some(records) if !is_whole || listing.files.len() > 1 => {
                    suggestion.remarks.push(format!(
                        "Fields and types go by the first {} records. A later value that does not fit is trapped.",
                        grouped(records as u64)
                    ));
                }
                Some(_) => {}
                None => log::describe(&text, settings, &mut suggestion),
            }
        }
    }
    if !suggestion.blank_columns.is_empty() {
        let drop = std::mem::take(&mut suggestion.blank_columns);
        suggestion.remarks.push(format!("`{}` has no name and no values, so it is dropped.", drop.join("`, `")));
        suggestion.then("named", "select", json!({"drop": drop}));
    }
    Ok(suggestion)
}

/// The `format`, and the `regex` if one is needed, of a timestamp node for these texts.
pub fn time_settings(texts: &[&str]) -> Settings {
    let mut suggestion = Suggestion::new(Document::default(), Answers::default());
    let dates = || {
        let found: Vec<_> = texts.iter().filter_map(|text| times::whole(text)).filter(|found| found.has_year).collect();
        Some(Settings::from_iter([(
            "format".to_owned(),
            times::choose(&found, texts, None, false).filter(|choice| !choice.is_ambiguous)?.setting(),
        )]))
    };
    log::time_of(texts, &mut suggestion).map(|time| time.settings()).or_else(dates).unwrap_or_default()
}
