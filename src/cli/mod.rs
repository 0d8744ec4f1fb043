//! The terminal: a thin client of the session.

mod args;
mod check;
mod debug;
mod finish;
mod interrupt;
mod progress;
mod replay;
mod run;
mod suggest;
mod traps;

use std::{ffi::OsString, path::PathBuf};

use args::{Arguments, Verb};
pub use finish::Exit;

use crate::{error::Result, flow::Overrides, node::Registry};

/// What the window is asked to open.
pub struct Launch {
    pub path: Option<PathBuf>,
    pub overrides: Overrides,
    pub registry: Registry,
}

/// Does what a command line says. `open_window` is called when it names no command.
pub fn main(
    arguments: impl IntoIterator<Item = OsString>,
    registry: Registry,
    open_window: fn(Launch) -> Result<()>,
) -> Exit {
    let arguments = match Arguments::read(arguments) {
        Ok(arguments) => arguments,
        Err(exit) => return exit,
    };
    match arguments.verb {
        Some(Verb::Run(run)) => run::run(&run, &registry),
        Some(Verb::Check(flow)) => check::check(&flow, &registry),
        Some(Verb::Debug(debug)) => debug::debug(&debug, &registry),
        Some(Verb::Traps(trap)) => finish::plainly(traps::traps(&trap)),
        Some(Verb::Replay(replay)) => replay::replay(&replay, registry),
        Some(Verb::Suggest(data)) => suggest::suggest(&data),
        Some(Verb::Completions { shell }) => {
            let mut script = Vec::new();
            clap_complete::generate(
                shell,
                &mut <Arguments as clap::CommandFactory>::command(),
                "trapline",
                &mut script,
            );
            finish::print(String::from_utf8_lossy(&script).trim_end())
        }
        Some(Verb::SparkTask { job, inbox, round, task, threads }) => {
            finish::plainly(crate::spark::run_task(&job, &inbox, [round, task, threads], &registry))
        }
        None => finish::plainly(open_window(Launch {
            path: arguments.path,
            overrides: arguments.overrides.resolve(),
            registry,
        })),
    }
}
