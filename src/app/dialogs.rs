//! Asking for a file.

use std::{
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

/// Why a file is wanted.
#[derive(Clone, Debug, PartialEq)]
pub enum Purpose {
    Open,
    OpenTrap,
    OpenFolder,
    AddFile,
    SaveFlow,
    /// For the trap of a node, or of the flow.
    Trap(Option<String>),
    ExportTraps,
    ExportRecovered,
    /// For a node's path setting.
    Setting {
        node: String,
        key: String,
        is_output: bool,
    },
}

impl Purpose {
    pub fn title(&self) -> &'static str {
        match self {
            Self::Open => "Open a flow, trap or data file",
            Self::OpenTrap => "Open a trap file",
            Self::OpenFolder => "Open a folder",
            Self::ExportTraps => "Export to .xlsx, .csv or .jsonl",
            Self::ExportRecovered => "Choose a folder for the recovered rows",
            Self::AddFile => "Add a data file",
            Self::Trap(_) => "Choose the trap file",
            Self::SaveFlow => "Save the flow as",
            Self::Setting { is_output: false, .. } => "Choose the file to read",
            Self::Setting { is_output: true, .. } => "Choose the file to write",
        }
    }

    pub fn is_saving(&self) -> bool {
        matches!(self, Self::SaveFlow | Self::Trap(_) | Self::ExportTraps | Self::Setting { is_output: true, .. })
    }
}

pub enum Picked {
    File(PathBuf),
    Cancelled,
    /// The system has no file dialog, so the path has to be typed.
    NoDialog,
}

/// Asks for a file, given a suggestion. It may take as long as it likes: it runs on a thread of its own.
pub type Picker = Arc<dyn Fn(&Purpose, PathBuf) -> Picked + Send + Sync>;

pub fn native(purpose: &Purpose, suggestion: PathBuf) -> Picked {
    // Where there is no dialog, rfd answers as if it was cancelled, but faster than a person could.
    const QUICKEST_CANCEL: Duration = Duration::from_millis(250);
    let began = Instant::now();
    let dialog = rfd::FileDialog::new().set_title(purpose.title());
    let picked = match (purpose.is_saving(), suggestion.parent(), suggestion.file_name()) {
        (true, Some(folder), Some(name)) => {
            dialog.set_directory(folder).set_file_name(name.to_string_lossy()).save_file()
        }
        _ if matches!(purpose, Purpose::OpenFolder | Purpose::ExportRecovered) => {
            dialog.set_directory(&suggestion).pick_folder()
        }
        _ => dialog.set_directory(&suggestion).pick_file(),
    };
    picked.map_or(if began.elapsed() < QUICKEST_CANCEL { Picked::NoDialog } else { Picked::Cancelled }, Picked::File)
}
