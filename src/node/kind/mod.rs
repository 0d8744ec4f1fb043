//! The built-in kinds, one to a file, and the parts that several share.

mod otherwise;
mod text_sink;
mod text_source;

pub mod aggregate;
pub mod compute;
pub mod convert;
pub mod filter;
pub mod read_lines;
pub mod regex;
pub mod select;
pub mod timestamp;
pub mod write_csv;
pub mod write_json;

/// The last part of a path, which is all that fits on the canvas.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path).to_owned()
}
