//! Trap files: writing failed records, and reading them back as groups, rows and stack frames.

mod book;
mod companion;
mod escape;
mod layout;
mod props;
mod record;
mod shelf;
pub mod stack;
mod writer;

pub use book::{Entry, Group, TrapBook};
pub use companion::{Header, Note, RunInfo};
pub use layout::Layout;
pub use props::TrapProps;
pub use record::{Failed, TrapRecord};
pub use writer::{TrapEncoder, TrapWriter};
