//! Background threads, and the commands and events that cross to them. The window and the terminal are its clients.

mod job;
mod run;
mod snapshot;
mod spark;
mod traps;

use std::sync::Arc;

pub use job::{Job, Task};
pub use run::{Event, Session};
pub use snapshot::{Focus, Snapshot};
pub use traps::{GroupChoice, GroupView, TrapBrowser, TrapQuery, TrapRow, TrapView, export_records};

use crate::{
    debug::Debugger,
    engine::{Options, Outcome},
    flow::Plan,
};

/// Called from a background thread when it has something to show.
pub type Wake = Arc<dyn Fn() + Send + Sync>;

/// Runs a plan to its end, and waits for that.
pub fn run(plan: Plan, options: Options) -> Outcome {
    Debugger::new(Arc::new(plan), options).run_to_end()
}
