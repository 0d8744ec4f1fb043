//! Bytes to batches and back: finding and opening files, cutting them into records, and replacing outputs safely.

pub mod chunk;
pub mod csv;
mod destination;
pub mod excel;
mod excerpt;
mod guarded;
mod input;
pub mod json;
mod leftovers;
pub mod lines;
mod listing;
pub mod parquet;
pub mod parts;
mod positioned;
mod records;
mod staged;
pub mod tail;
pub mod text_rows;
mod typed;

pub use destination::{Destination, open_for_append};
pub use excerpt::{Excerpt, Original};
pub use input::{Encoding, Fingerprint, InputFile, decoded};
pub use leftovers::{sweep, take_turn};
pub use listing::{COMPANION_SUFFIX, HISTORY_SUFFIX, Listing, PARTIAL_SUFFIX, identity, with_suffix};
pub use positioned::read_at;
pub use records::{Provenance, RawText, Records};
pub use staged::{Staged, write_whole};
pub use typed::{Marks, TypedColumn};

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";
