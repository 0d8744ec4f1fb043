//! What the window shows, apart from how it is drawn.

mod commands;
mod console;
mod editor;
pub mod layout;
mod new_node;
mod opening;
mod runner;
mod tracing;
mod workbench;
mod workspace;

pub use console::{Console, Voice};
pub use editor::{Editor, Outline};
pub use opening::{Opened, open, open_trap};
pub use runner::{Activity, Runner};
pub use tracing::Tracing;
pub use workbench::{Chosen, Workbench, flow_from_trap};
pub use workspace::{Dock, Side, Workspace};
