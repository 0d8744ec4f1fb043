//! Bytes to batches and back: finding and opening files, cutting them into records, and replacing outputs safely.

pub mod chunk;
pub mod csv;
mod destination;
mod input;
pub mod json;
pub mod lines;
mod listing;
mod records;
mod staged;
pub mod text_rows;

pub use destination::Destination;
pub use input::{Encoding, Fingerprint, InputFile};
pub use listing::{COMPANION_SUFFIX, HISTORY_SUFFIX, Listing, PARTIAL_SUFFIX, identity, with_suffix};
pub use records::{Provenance, RawText, Records};
pub use staged::{Staged, write_whole};

/// The path that stands for standard input or output.
pub const STANDARD_STREAM: &str = "-";
