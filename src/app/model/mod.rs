//! What the window shows, apart from how it is drawn.

mod acting;
mod building;
pub mod clauses;
mod commands;
mod console;
mod editor;
pub mod layout;
mod new_node;
mod offers;
mod opening;
mod previewer;
mod rows;
mod runner;
mod tracing;
mod workbench;
mod workspace;

pub use console::{Console, Voice};
pub use editor::{Editor, Outline};
pub use offers::{Extension, Offer, is_equal, is_other};
pub use opening::{Opened, open, open_trap};
pub use previewer::Previewer;
pub use rows::{Basis, Origin, Rows};
pub use runner::{Activity, Runner};
pub use tracing::Tracing;
pub use workbench::{Chosen, Workbench, flow_from_trap};
pub use workspace::{Dock, Side, Workspace};
