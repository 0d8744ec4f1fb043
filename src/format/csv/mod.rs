//! Delimited text.

mod cells;
pub mod head;
pub mod read;
mod regular;
pub mod scan;
pub mod sniff;
pub mod write;

use std::path::Path;

/// A tab if the file is called `.tsv`, packed or not, and otherwise a comma.
pub fn usual_separator(path: &Path) -> u8 {
    let name = path.to_string_lossy().to_lowercase();
    if name.trim_end_matches(".gz").trim_end_matches(".zst").ends_with(".tsv") { b'\t' } else { b',' }
}
