//! Everything that the user can ask for. Views queue these, and the app carries them out after the frame.

use std::path::PathBuf;

use eframe::egui::{Key, KeyboardShortcut, Modifiers};

use super::{
    dialogs::Purpose,
    examples::Example,
    model::{Dock, Extension},
};
use crate::{
    debug::{Command, Inquiry, Motion, Question},
    flow::Document,
};

/// A command with a name. One table gives its label, shortcut and tooltip to menus, toolbar and keyboard.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Action {
    NewFlow,
    Open,
    OpenTrap,
    OpenFolder,
    OpenTyped,
    Save,
    SaveAs,
    CloseTab,
    Quit,
    Undo,
    Redo,
    Cut,
    Copy,
    Paste,
    SelectAll,
    AddFile,
    NextNode,
    PreviousNode,
    NextTab,
    AggregateWarnings,
    Commands,
    DeleteNode,
    Tidy,
    FlowSettings,
    ZoomToFit,
    SwitchTheme,
    Run,
    RunAfresh,
    Pause,
    Stop,
    Back,
    Step,
    PreviousRecord,
    NextRecord,
    RunBack,
    Retry,
    SendToTrap,
    Keep,
    WhereFrom,
    WhereTo,
    ToggleBreakpoint,
    PauseOnTrap,
    DebugRecord,
    ReplayAll,
    ReplayListed,
    ShowWhatIsLeft,
    ExportTraps,
    ExportRecovered,
    FlowFromTraps,
    OpenLog,
    Shortcuts,
}

pub struct Description {
    pub label: &'static str,
    pub tooltip: &'static str,
    pub shortcut: Option<KeyboardShortcut>,
}

impl Action {
    /// Each menu with its groups of actions.
    pub const MENUS: [(&str, &[&[Self]]); 5] = [
        (
            "File",
            &[
                &[Self::NewFlow, Self::Open, Self::OpenTrap, Self::OpenFolder, Self::OpenTyped],
                &[Self::Save, Self::SaveAs],
                &[Self::ExportTraps, Self::ExportRecovered, Self::FlowFromTraps],
                &[Self::CloseTab, Self::Quit],
            ],
        ),
        (
            "Edit",
            &[
                &[Self::Undo, Self::Redo],
                &[Self::Cut, Self::Copy, Self::Paste, Self::DeleteNode, Self::SelectAll],
                &[Self::AddFile, Self::Tidy, Self::FlowSettings],
            ],
        ),
        (
            "View",
            &[
                &[Self::Commands],
                &[Self::ZoomToFit, Self::NextNode, Self::PreviousNode, Self::NextTab],
                &[Self::SwitchTheme, Self::ShowWhatIsLeft],
            ],
        ),
        (
            "Run",
            &[
                &[Self::Run, Self::RunAfresh, Self::Pause, Self::Stop],
                &[Self::Step, Self::Back, Self::NextRecord, Self::PreviousRecord, Self::RunBack],
                &[Self::Retry, Self::SendToTrap, Self::Keep],
                &[Self::WhereFrom, Self::WhereTo],
                &[Self::ToggleBreakpoint, Self::PauseOnTrap, Self::AggregateWarnings],
                &[Self::DebugRecord, Self::ReplayAll, Self::ReplayListed],
            ],
        ),
        ("Help", &[&[Self::Shortcuts, Self::OpenLog]]),
    ];

    pub fn all() -> impl Iterator<Item = Self> {
        Self::MENUS.into_iter().flat_map(|(_, groups)| groups).flat_map(|group| group.iter().copied())
    }

    pub fn describe(self) -> Description {
        let key = |modifiers, key| Some(KeyboardShortcut::new(modifiers, key));
        let (plain, shift, command) = (Modifiers::NONE, Modifiers::SHIFT, Modifiers::COMMAND);
        let (label, tooltip, shortcut) = match self {
            Self::NewFlow => ("New flow", "Start with an empty canvas", key(command, Key::N)),
            Self::Open => ("Open…", "Open a flow, a trap file or a data file", key(command, Key::O)),
            Self::OpenTrap => {
                ("Open trap file…", "Browse the failed records in a trap file", key(command | shift, Key::O))
            }
            Self::OpenTyped => ("Open by path…", "Type the path of a file to open", key(command, Key::L)),
            Self::Save => ("Save", "Save the flow", key(command, Key::S)),
            Self::SaveAs => ("Save as…", "Save the flow under another name", key(command | shift, Key::S)),
            Self::CloseTab => ("Close", "Close this flow or trap file", key(command, Key::W)),
            Self::Quit => ("Quit", "Close the window", key(command, Key::Q)),
            Self::Undo => ("Undo", "Take back the last edit", key(command, Key::Z)),
            Self::Redo => ("Redo", "Make that edit again", key(command | shift, Key::Z)),
            Self::DeleteNode => ("Delete node", "Remove the selected node", key(plain, Key::Delete)),
            Self::Cut => ("Cut", "Copy the selected nodes as text, and remove them", key(command, Key::X)),
            Self::Copy => ("Copy nodes", "Copy the selected nodes as text", key(command, Key::C)),
            Self::Paste => ("Paste", "Add copied nodes, or read copied text", key(command, Key::V)),
            Self::SelectAll => ("Select all", "Select every node", key(command, Key::A)),
            Self::AddFile => ("Add a data file…", "Add the nodes that read a file to this flow", key(command, Key::I)),
            Self::NextNode => ("Next node", "Select the next node", key(Modifiers::ALT, Key::ArrowDown)),
            Self::PreviousNode => ("Previous node", "Select the previous node", key(Modifiers::ALT, Key::ArrowUp)),
            Self::NextTab => ("Next tab", "Show the next flow or trap file", key(Modifiers::CTRL, Key::Tab)),
            Self::AggregateWarnings => {
                ("Count warnings only", "Count warnings by kind, rather than logging each", None)
            }
            Self::Commands => ("Find a command…", "List every action", key(command, Key::K)),
            Self::Tidy => ("Tidy the layout", "Arrange the nodes in rows", None),
            Self::FlowSettings => ("Flow settings", "Show the flow's trap and parameters", None),
            Self::ZoomToFit => ("Zoom to fit", "Bring the whole flow into view", key(command, Key::Num1)),
            Self::SwitchTheme => ("Light or dark theme", "Change the colours", None),
            Self::Run => ("Run", "Go on to the next breakpoint, or to the end", key(plain, Key::F5)),
            Self::RunAfresh => {
                ("Run the whole flow", "Start again from the first record", key(command | shift, Key::F5))
            }
            Self::Pause => ("Pause", "Pause at the current record", key(plain, Key::F6)),
            Self::Stop => ("Stop", "End the run, leaving earlier outputs as they were", key(shift, Key::F5)),
            Self::Back => ("Back", "Go back to the previous input or output", key(shift, Key::F10)),
            Self::Step => ("Step", "Go on to the next input or output", key(plain, Key::F10)),
            Self::PreviousRecord => ("Previous record", "Go to where the previous record enters", key(shift, Key::F11)),
            Self::NextRecord => ("Next record", "Go to where the next record enters", key(plain, Key::F11)),
            Self::RunBack => ("Run back", "Go back to the previous breakpoint hit", key(shift, Key::F6)),
            Self::Retry => (
                "Re-run to this record",
                "Start again with the flow as it now is, and without changes made by hand",
                key(command, Key::F5),
            ),
            Self::SendToTrap => ("Send to trap", "Fail the paused record here", None),
            Self::Keep => ("Keep the results", "Write the outputs of a run that was changed by hand", None),
            Self::WhereFrom => ("Where from", "Find the source records behind it", None),
            Self::WhereTo => ("Where to", "Find where it is written, dropped or trapped", None),
            Self::ToggleBreakpoint => ("Toggle breakpoint", "Stop at the selected node's output", key(plain, Key::F9)),
            Self::PauseOnTrap => ("Pause on trap", "Pause at each record that fails, before it is trapped", None),
            Self::OpenFolder => ("Open folder…", "Open a folder of trap parts or of data files", None),
            Self::DebugRecord => {
                ("Debug this record", "Pause just before it fails. Nothing is written", key(command, Key::D))
            }
            Self::ReplayAll => {
                ("Replay all", "Take every trapped record through the flow as it is now", key(command, Key::R))
            }
            Self::ReplayListed => {
                ("Replay these", "Take the listed records through the flow as it is now", key(command | shift, Key::R))
            }
            Self::ShowWhatIsLeft => ("Show what still fails", "Switch between the trap and what its replay left", None),
            Self::ExportTraps => {
                ("Export…", "Write the listed trap records to Excel, CSV or JSON Lines", key(command, Key::E))
            }
            Self::ExportRecovered => (
                "Export recovered rows…",
                "Write the rows that sinks missed, and what still fails, into a folder",
                None,
            ),
            Self::FlowFromTraps => {
                ("Start a flow from these records", "Read the listed cause's records in a new flow", None)
            }
            Self::OpenLog => ("Open log", "Open the details of the last run", None),
            Self::Shortcuts => ("Mouse and keys", "List what the mouse and the keys do", key(plain, Key::F1)),
        };
        Description { label, tooltip, shortcut }
    }
}

/// Where a new node goes. By default it follows the selected one.
#[derive(Default)]
pub struct Placement {
    pub at: Option<[f32; 2]>,
    /// The wire into it, and the node ahead of which it goes on that wire.
    pub from: Option<String>,
    pub before: Option<String>,
}

pub enum Intent {
    Do(Action),
    /// Edits with the same key, one after another, are undone together.
    Edit {
        key: Option<String>,
        change: Box<dyn FnOnce(&mut Document)>,
    },
    AddNode(&'static str, Placement),
    Extend(Extension),
    /// Fills in a reader's settings from its file.
    Detect(String),
    Paste(String),
    /// The last is the one whose settings are shown.
    SelectMany(Vec<String>),
    /// Lets the run replace the files that it asked about.
    Replace,
    /// Exports recovered rows to a folder, over the files that it asked about.
    ExportOver(PathBuf),
    /// Settles what to do about a flow file that has changed on disk.
    Reconcile {
        loads: bool,
    },
    ForgetOverrides,
    Trace(Inquiry, Question),
    RenameNode {
        old: String,
        new: String,
    },
    Select(Option<String>),
    /// Shows the rows on `id` or `id.port`.
    Watch(String),
    Show(Dock),
    /// A trap on disk, or with no path the latest run's failures.
    ShowTrap(Option<PathBuf>),
    /// Selects a node, and brings it into view.
    Reveal(String),
    Move(Motion),
    Command(Command),
    /// Asks for a file.
    Pick(Purpose),
    Picked(Purpose, PathBuf),
    OpenExample(&'static Example),
    SwitchTab(usize),
    /// Closes the current tab although it has unsaved changes.
    Discard,
}

#[derive(Default)]
pub struct Intents(pub Vec<Intent>);

impl Intents {
    pub fn push(&mut self, intent: Intent) {
        self.0.push(intent);
    }

    pub fn act(&mut self, action: Action) {
        self.push(Intent::Do(action));
    }

    pub fn edit(&mut self, change: impl FnOnce(&mut Document) + 'static) {
        self.push(Intent::Edit { key: None, change: Box::new(change) });
    }

    /// An edit that is one of a series, such as a keystroke or a drag.
    pub fn keep_editing(&mut self, key: String, change: impl FnOnce(&mut Document) + 'static) {
        self.push(Intent::Edit { key: Some(key), change: Box::new(change) });
    }
}
