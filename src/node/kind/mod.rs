//! The built-in kinds, one to a file, and the parts that several share.

mod following;
mod otherwise;
mod table;
mod text_sink;
mod text_source;
mod typing;

pub mod aggregate;
pub mod assert;
pub mod compute;
pub mod convert;
pub mod distinct;
pub mod explode;
pub mod filter;
pub mod join;
pub mod key_value;
pub mod limit;
pub mod parse_json;
pub mod read_csv;
pub mod read_excel;
pub mod read_json;
pub mod read_lines;
pub mod read_parquet;
pub mod read_rows;
pub mod read_trap;
pub mod regex;
pub mod route;
pub mod sample;
pub mod script;
pub mod select;
pub mod sequence;
pub mod sort;
pub mod split;
pub mod timestamp;
pub mod union;
pub mod window;
pub mod write_csv;
pub mod write_excel;
pub mod write_json;
pub mod write_lines;
pub mod write_parquet;

/// The last part of a path, which is all that fits on the canvas.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).find(|part| !part.is_empty()).unwrap_or(path).to_owned()
}
