//! What the window shows, apart from how it is drawn.

mod commands;
mod console;
mod editor;
pub mod layout;
mod new_node;
mod opening;
mod runner;
mod tracing;
mod workspace;

pub use console::{Console, Voice};
pub use editor::{Editor, Outline};
pub use opening::{Opened, open};
pub use runner::{Activity, Runner};
pub use tracing::Tracing;
pub use workspace::{Dock, Side, Workspace};
