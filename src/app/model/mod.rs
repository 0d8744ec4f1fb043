//! What the window shows, apart from how it is drawn.

mod editor;
pub mod layout;
mod new_node;
mod opening;
mod runner;
mod workspace;

pub use editor::{Editor, Outline};
pub use opening::{Opened, open};
pub use runner::{Activity, Runner};
pub use workspace::{Dock, Side, Workspace};
