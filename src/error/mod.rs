//! What can go wrong: coded errors that end a job, failures of one record, warnings, and the log they go to.

mod code;
mod failure;
mod log;
mod panic;
mod pattern;
mod warning;
pub mod words;

use std::{fmt, io, path::Path};

pub use code::{Code, Source};
pub use failure::{Cause, Failure};
pub use log::Log;
pub(crate) use panic::lock;
pub use panic::{Panic, abandon, catch};
pub use pattern::{message_pattern, push_pattern};
use serde::Serialize;
pub use warning::{Warning, WarningKind};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// When an error was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Phase {
    /// Before anything ran.
    Frontend,
    /// During the run.
    Backend,
    /// Unexpected, and so possibly a bug.
    Internal,
}

/// An error that ends a job.
#[derive(Clone, Debug, PartialEq)]
pub struct Error {
    pub code: Code,
    pub phase: Phase,
    /// One line that names the cause and the place.
    pub message: String,
    /// Further lines for the log, such as a stack trace.
    pub details: Vec<String>,
}

impl Error {
    pub fn frontend(code: Code, message: impl Into<String>) -> Self {
        Self { code, phase: Phase::Frontend, message: message.into(), details: Vec::new() }
    }

    pub fn backend(code: Code, message: impl Into<String>) -> Self {
        Self { phase: Phase::Backend, ..Self::frontend(code, message) }
    }

    pub fn internal(message: impl fmt::Display) -> Self {
        Self { phase: Phase::Internal, ..Self::frontend(Code::Bug, format!("possible bug in Trapline: {message}")) }
    }

    pub fn reading(path: &Path, error: &io::Error) -> Self {
        let code = if error.kind() == io::ErrorKind::NotFound { Code::InputMissing } else { Code::InputUnreadable };
        Self::backend(code, format!("cannot read {}: {error}", path.display()))
    }

    pub fn writing(path: &Path, error: &io::Error) -> Self {
        let code = match error.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded | io::ErrorKind::FileTooLarge => Code::DiskFull,
            io::ErrorKind::BrokenPipe => Code::PipeClosed,
            _ => Code::OutputUnwritable,
        };
        Self::backend(code, format!("cannot write {}: {error}", path.display()))
    }

    pub fn in_phase(self, phase: Phase) -> Self {
        Self { phase, ..self }
    }

    pub fn with_details(self, details: Vec<String>) -> Self {
        Self { details, ..self }
    }

    /// Whether the same job may succeed if it is simply run again.
    pub fn is_retriable(&self) -> bool {
        self.code.is_retriable()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ERROR {}: {}", self.code.number(), words::printable(&self.message))
    }
}

impl std::error::Error for Error {}

impl Serialize for Error {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serde_json::json!({
            "code": self.code.number(),
            "phase": self.phase,
            "source": self.code.source(),
            "retriable": self.is_retriable(),
            "message": self.message,
        })
        .serialize(serializer)
    }
}
