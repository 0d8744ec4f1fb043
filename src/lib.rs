//! Trapline runs data flows under a debugger that steps both ways, and keeps failed records in traps.
//!
//! ```
//! use serde_json::json;
//! use trapline::{engine::Options, flow::{Document, Overrides, compile}, node::Registry, session};
//!
//! let folder = tempfile::tempdir()?;
//! let log = folder.path().join("app.log");
//! std::fs::write(&log, "INFO up\nERROR down\n")?;
//!
//! let flow = Document::default()
//!     .node("log", "read_lines", &[], json!({"path": log}))
//!     .node("errors", "filter", &["log"], json!({"where": "line LIKE 'ERROR%'"}));
//! let plan = compile(&flow, &Overrides::default(), &Registry::default())
//!     .runnable()
//!     .map_err(|problems| problems[0].to_error())?;
//! let outcome = session::run(plan, Options::default());
//! assert_eq!((outcome.nodes["errors"].output, outcome.nodes["errors"].dropped), (1, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// Each module uses only those above it. The blank lines keep rustfmt from sorting them.
pub mod error;

pub mod tuple;

pub mod time;

pub mod expr;

pub mod format;

pub mod trap;

pub mod node;

pub mod flow;

pub mod engine;

pub mod debug;

pub mod preview;

pub mod replay;

pub mod suggest;

pub mod spark;

pub mod session;

pub mod cli;

#[cfg(feature = "gui")]
pub mod app;

use std::process::ExitCode;

/// The whole program, with these node kinds: the command line, and the window when it names no command.
pub fn main(registry: node::Registry) -> ExitCode {
    cli::main(std::env::args_os(), registry, open_window).into()
}

#[cfg(feature = "gui")]
use app::open_window;

#[cfg(not(feature = "gui"))]
fn open_window(_: cli::Launch) -> error::Result<()> {
    Err(error::Error::frontend(error::Code::NoDisplay, "this build has no window; use `trapline run FLOW`"))
}
