//! Reading times from text: Java's date patterns, ISO 8601 and epoch numbers, and the zones that place them.

pub mod calendar;
mod format;
pub mod iso;
mod pattern;
pub mod properties;
mod reading;
mod shortcut;
mod zone;

pub use format::{DEFAULT_FORMAT, TimeFormat, TimeParser};
pub use zone::Zone;

use crate::error::Failure;

/// The text is not shaped as the format says.
fn unexpected(text: &str, at: usize, expected: &str) -> Failure {
    let at = text.floor_char_boundary(at);
    let column = crate::error::words::column_of(text, at);
    let word = text[at..].find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len() - at);
    let end = text.ceil_char_boundary(at + word.max(1));
    let found = if at == text.len() { "the end".to_owned() } else { crate::error::words::quoted(&text[at..end]) };
    Failure::new("UnexpectedText", format!("Expected {expected} at column {column}, found {found}")).at(at..end)
}

/// A failure found in a part of a text, restated for the whole, which has more bytes and columns before it.
fn moved(failure: Failure, bytes: usize, columns: usize) -> Failure {
    let restated = failure.root().message.split_once(" at column ").and_then(|(before, rest)| {
        let (column, after) = rest.split_once(',')?;
        let message = format!("{before} at column {},{after}", column.parse::<usize>().ok()? + columns);
        Some(Failure::new(failure.root().class.clone(), message).at(failure.span.clone()?))
    });
    restated.unwrap_or(failure).shifted(bytes)
}

/// The text is well shaped, but no such time exists.
fn impossible(message: String) -> Failure {
    Failure::new("ImpossibleTime", message)
}
