//! Trap files: writing failed records, and reading ours and Cascading's back as groups, rows and stack frames.

mod block;
mod blocks;
mod book;
mod companion;
mod detect;
mod escape;
mod framing;
mod grouping;
mod layout;
mod note;
mod part;
mod props;
mod record;
mod selection;
mod shelf;
mod splitter;
pub mod stack;
mod surroundings;
mod table;
mod writer;

pub use block::{Block, Loaded};
pub use blocks::{Blocks, is_trap_at};
pub use book::TrapBook;
pub use companion::{Header, RunInfo};
pub use grouping::{Group, Tally};
pub use layout::{Corrections, Layout};
pub use note::Note;
pub use part::Part;
pub use props::TrapProps;
pub use record::{Failed, RootCause, TrapRecord, readable};
pub use selection::Selection;
pub use shelf::{Shelved, publish_parts, runs_of};
pub use surroundings::Surroundings;
pub use table::Columns;
pub use writer::{TrapEncoder, TrapWriter};
