//! Batches through a plan.
//!
//! Workers take each batch through a whole stage, which gives a [`Pass`]. Passes join the recording in input order,
//! and are committed as they leave it. Whoever drives the [`Run`] decides when that is, and so a pause is real.

mod appending;
mod attempt;
mod commit;
mod counts;
mod diagnosis;
mod guard;
mod journal;
mod ledger;
mod live_traps;
mod outcome;
mod part;
mod pass;
mod place;
mod recording;
mod reveal;
mod run;
mod runner;
mod scout;
mod verdict;
mod workers;

use std::{
    path::PathBuf,
    sync::{Arc, LazyLock},
};

pub use counts::{Counts, NodeCounts};
pub use journal::{Alteration, Entry, Journal};
pub use live_traps::LiveTraps;
pub use outcome::{Ending, Outcome};
pub use part::Part;
pub use pass::{Crossing, Mishap, Pass};
pub use place::{Place, Side, Spot};
pub use recording::{Recorded, Recording};
pub use reveal::TIMELINE_BINS;
pub use run::{Fetch, Run};
pub use scout::{Scout, Scouts, Sighting, Sightings};
pub use verdict::Evidence;
pub use workers::STACK_BYTES;

use crate::node::Size;

/// The machine's memory, or its container's.
static ALLOWED_MEMORY: LazyLock<usize> = LazyLock::new(|| {
    let allowed = |mut system: sysinfo::System| {
        system.refresh_memory();
        usize::try_from(system.cgroup_limits().map_or(system.total_memory(), |limits| limits.total_memory)).ok()
    };
    sysinfo::System::new().ok().and_then(allowed).filter(|&bytes| bytes > 0).unwrap_or(2 << 30)
});

#[derive(Clone)]
pub struct Options {
    pub threads: usize,
    /// A session's thread calls this before it starts any other.
    pub on_start: fn(),
    pub batch: Size,
    /// How many bytes of rows the nodes may hold, together, before they use the disk.
    pub memory: usize,
    /// How many records back the recording reaches, where they fit in its memory.
    pub history: u64,
    /// Run everything, and write nothing.
    pub dry_run: bool,
    pub aggregate_warnings: bool,
    /// Print what is logged on standard error too.
    pub verbose: bool,
    pub log_folder: Option<PathBuf>,
    /// Send `-` output to standard error, because standard output is taken.
    pub divert_standard_output: bool,
    /// Where to copy each failure, with every diagnostic, as the cursor passes it.
    pub live_traps: Option<Arc<LiveTraps>>,
    pub journal: Journal,
    pub part: Option<Arc<dyn Part>>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            threads: crate::tuple::parallel::threads(),
            on_start: || {},
            batch: Size::default(),
            memory: *ALLOWED_MEMORY / 2,
            history: 0,
            dry_run: false,
            aggregate_warnings: false,
            verbose: false,
            log_folder: None,
            divert_standard_output: false,
            live_traps: None,
            journal: Journal::default(),
            part: None,
        }
    }
}

impl Options {
    /// With a recording to step back through.
    pub fn for_debugging(self) -> Self {
        Self { history: 10_000, ..self }
    }
}
