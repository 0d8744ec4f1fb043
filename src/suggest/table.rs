//! Whether text is a table, and how that is laid out.

use std::path::Path;

use serde_json::json;

use super::{Settings, Suggestion, columns, log, times};
use crate::format::csv::{
    head::{self, declared_separator},
    scan::{Dialect, rows},
    sniff::{self, looks_like_names},
    usual_separator,
};

pub const SAMPLE_ROWS: usize = 100_000;

/// Adds the reader and gives the number of rows looked at, unless the text is better taken as a log.
pub fn describe_text(
    path: &Path,
    text: &str,
    is_whole: bool,
    settings: &Settings,
    suggestion: &mut Suggestion,
) -> Option<usize> {
    let (bytes, name) = (text.as_bytes(), path.to_string_lossy().to_lowercase());
    let is_named_so = [".csv", ".tsv"]
        .iter()
        .any(|extension| name.trim_end_matches(".gz").trim_end_matches(".zst").ends_with(extension));
    let guess = sniff::sniff(bytes, is_whole);
    let separator = guess.map(|guess| guess.separator).or(declared_separator(bytes)).unwrap_or(usual_separator(path));
    let dialect = Dialect { separator, quote: Some(b'"') };
    if !is_named_so && declared_separator(bytes).is_none() {
        // Every line of many a log has one comma, in its time. What a log lacks is a header.
        let guess = guess.filter(|guess| guess.evenness >= 0.9 || (guess.width > 2 && guess.evenness >= 0.6))?;
        let first = rows(&bytes[guess.start..], dialect, true, 1).pop()?;
        let has_header = looks_like_names(&first)
            && first.cells.iter().all(|cell| cell.len() <= 60 && times::in_line(cell).is_empty());
        if !has_header && (guess.width < 3 || guess.skip > 0 || log::has_times(text)) {
            return None;
        }
    }
    let mut settings = settings.clone();
    if separator != usual_separator(path) || guess.is_none() {
        settings.insert("separator".into(), json!(char::from(separator)));
    }
    let after_declaration = declared_separator(bytes).and_then(|_| text.find('\n')).map_or(0, |end| end + 1);
    let records = describe(&bytes[after_declaration..], is_whole, dialect, &mut settings, suggestion);
    suggestion.read("read_csv", settings);
    Some(records)
}

/// Adds the settings that CSV and sheets share. Gives the number of rows looked at.
pub fn describe(
    bytes: &[u8],
    is_whole: bool,
    dialect: Dialect,
    settings: &mut Settings,
    suggestion: &mut Suggestion,
) -> usize {
    let guess = sniff::with_separator(bytes, dialect.separator, is_whole);
    let (above, table) = bytes.split_at(guess.map_or(0, |guess| guess.start));
    let (line_above, mut rows) =
        (rows(above, dialect, true, SAMPLE_ROWS).pop(), rows(table, dialect, is_whole, SAMPLE_ROWS));
    let Some(width) = rows.first().map(|first| first.cells.len()) else { return 0 };
    rows.retain(|row| row.cells.len() == width);
    // Some programs end each record with a separator, but not the header.
    let short_header = line_above.filter(|row| {
        row.cells.len() + 1 == width
            && width > 2
            && looks_like_names(row)
            && rows.iter().all(|row| row.cells[width - 1].is_empty())
    });
    if let Some(guess) = guess.filter(|guess| guess.skip > 0) {
        let first = guess.skip + u64::from(short_header.is_none());
        suggestion
            .remarks
            .extend((first > 1).then(|| format!("The table starts on line {first}; what is above it is skipped.")));
        settings.insert("skip".into(), json!(guess.skip));
    }
    let has_short_header = short_header.is_some();
    if let Some(mut header) = short_header {
        header.cells.push(String::new());
        rows.insert(0, header);
        settings.insert("header".into(), json!(false));
    }
    let column =
        |index: usize, from: usize| rows[from..].iter().map(|row| row.cells[index].as_str()).collect::<Vec<_>>();
    // The first row is a record if it is like the others wherever they are numbers or times. Years can head columns.
    let verdicts: Vec<bool> = (0..width).filter_map(|index| columns::is_like_the_rest(&column(index, 0))).collect();
    let has_header = has_short_header || verdicts.is_empty() || verdicts.contains(&false);
    if !has_header {
        suggestion.remarks.push("The first row looks like a record, so the columns are numbered; `columns` can name them, or `header` say that it does.".into());
        settings.insert("header".into(), json!(false));
    }
    let header = if has_header { rows[0].cells.clone() } else { vec![String::new(); width] };
    let names = head::names(&header);
    if has_short_header
        || has_header
            && names.iter().zip(&header).any(|(name, written)| name != written.trim() && !written.trim().is_empty())
    {
        settings.insert("columns".into(), json!(names));
    }
    let values: Vec<_> =
        names.into_iter().enumerate().map(|(index, name)| (name, column(index, has_header.into()))).collect();
    let is_blank = |((_, values), written): &(&(String, Vec<&str>), &String)| {
        has_header
            && is_whole
            && written.is_empty()
            && !values.is_empty()
            && values.iter().all(|value| value.is_empty())
    };
    suggestion.blank_columns = values.iter().zip(&header).filter(is_blank).map(|((name, _), _)| name.clone()).collect();
    columns::declare(&values, dialect.separator == b';', settings, suggestion);
    rows.len() - usize::from(has_header)
}
