//! What reaches the screen when a command ends, and the exit status.

use std::{
    io::{self, IsTerminal, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use crate::{
    engine::{Ending, Outcome},
    error::{
        Code, Error, Result,
        words::{counted, grouped, printable},
    },
    flow::Plan,
    format::{STANDARD_STREAM, identity, write_whole},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exit {
    Success,
    Error(Code),
    Signal(u8),
}

impl From<Exit> for ExitCode {
    fn from(exit: Exit) -> Self {
        Self::from(match exit {
            Exit::Success => 0,
            Exit::Error(code) => code.exit_status(),
            Exit::Signal(signal) => 128 + signal,
        })
    }
}

/// A line on standard error. If that is closed there is nowhere left to complain.
pub fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

/// A line on standard output.
pub fn print(line: &str) -> Exit {
    plainly(write_line(line))
}

pub fn write_line(line: &str) -> Result<()> {
    writeln!(io::stdout(), "{line}").map_err(|error| Error::writing(Path::new("standard output"), &error))
}

pub fn plainly(result: Result<()>) -> Exit {
    with_errors(result.err().as_slice())
}

/// One line for each error. The first decides the status.
pub fn with_errors(errors: &[Error]) -> Exit {
    errors.iter().filter(|error| error.code != Code::PipeClosed).for_each(|error| say(&error.to_string()));
    errors.first().map_or(Exit::Success, |error| Exit::Error(error.code))
}

pub fn tell_notices(plan: &Plan) {
    plan.notices.iter().for_each(|notice| say(&format!("Note: {}", printable(notice))));
}

/// Writes the report, and says what the user must know: errors, trapped records, warnings and the log's path.
pub fn conclude(outcome: &Outcome, mut errors: Vec<Error>, report: Option<&Path>) -> Exit {
    if errors.is_empty() {
        errors.extend(outcome.error().cloned());
    }
    errors.extend(report.and_then(|path| write_report(path, &outcome.report()).err()));
    let exit = with_errors(&errors);
    let mut news = summary(outcome);
    match &outcome.log {
        Some(Ok(path)) if errors.is_empty() => news.push(format!("details in {}", shown(path))),
        Some(Ok(path)) => say(&format!("Details in {}", shown(path))),
        Some(Err(error)) => say(&format!("No log was kept: {}", printable(&error.message))),
        None => {}
    }
    if !news.is_empty() && exit != Exit::Error(Code::PipeClosed) {
        say(&news.join("; "));
    }
    exit
}

pub fn write_report(path: &Path, report: &serde_json::Value) -> Result<()> {
    match format!("{report:#}") {
        text if path == Path::new(STANDARD_STREAM) => write_line(&text),
        text => write_whole(path, (text + "\n").as_bytes()),
    }
}

fn summary(outcome: &Outcome) -> Vec<String> {
    let mut news = Vec::new();
    if outcome.ending == Ending::Finished && io::stderr().is_terminal() && !outcome.outputs.is_empty() {
        news.push(format!("Wrote {}", listed(&outcome.outputs)));
    }
    if outcome.awaits_keep {
        news.push("Nothing was written, because the run was changed by hand and not kept".into());
    }
    if outcome.trapped() > 0 {
        let place = if outcome.traps.is_empty() { String::new() } else { format!(" in {}", listed(&outcome.traps)) };
        news.push(format!("{} trapped{place}", counted(outcome.trapped(), "record")));
    }
    if !outcome.warnings.is_empty() {
        let kinds: Vec<String> =
            outcome.warnings.iter().map(|(kind, count)| format!("{kind} {}", grouped(*count))).collect();
        news.push(format!("{} ({})", counted(outcome.warnings.values().sum(), "warning"), kinds.join(", ")));
    }
    news
}

fn listed(paths: &[PathBuf]) -> String {
    paths.iter().map(|path| shown(path)).collect::<Vec<_>>().join(", ")
}

/// A path from the working folder, where it lies in it.
pub fn shown(path: &Path) -> String {
    printable(&path.strip_prefix(identity(Path::new(""))).unwrap_or(path).to_string_lossy()).into_owned()
}
