//! A tab's traps: the one being read, and its replay.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use serde_json::json;

use crate::{
    engine::LiveTraps,
    error::Result,
    flow::Document,
    replay::{Replayer, Report},
    session::{Snapshot, Task, TrapBrowser, Wake},
    trap::{Corrections, Group, Selection, TrapBook},
};

#[derive(Default)]
pub struct Workbench {
    /// The run's own failures, or a trap on disk.
    pub trap: Option<TrapBrowser>,
    /// Where the latest run copies its failures.
    pub live: Option<Arc<LiveTraps>>,
    /// The one file that those were written to, once that run has ended.
    pub written: Option<PathBuf>,
    pub replay: Option<Replaying>,
}

pub struct Replaying {
    pub report: Task<Arc<Report>>,
    pub replayer: Replayer,
    /// What still fails, while it is shown in place of the trap.
    pub left: Option<TrapBrowser>,
}

/// What a job needs to find the records that are listed, or all of them.
pub struct Chosen {
    path: PathBuf,
    corrections: Corrections,
    selection: Selection,
    _kept: Option<Arc<LiveTraps>>,
}

impl Chosen {
    pub fn all_of(browser: &TrapBrowser) -> Self {
        let (path, query) = (browser.path.clone(), &browser.query);
        let selection = Selection { limit: query.limit, ..Selection::default() };
        Self { path, corrections: query.corrections.clone(), selection, _kept: browser.private.clone() }
    }

    pub fn listed_in(browser: &TrapBrowser) -> Result<Self> {
        Ok(Self { selection: browser.query.selection(browser.view.group)?, ..Self::all_of(browser) })
    }

    pub fn read(&self) -> Result<(TrapBook, Vec<u32>)> {
        let mut book = TrapBook::read(std::slice::from_ref(&self.path), &self.corrections)?;
        self.selection.in_book(&mut book).map(|records| (book, records))
    }
}

impl Workbench {
    pub fn shown(&self) -> Option<&TrapBrowser> {
        self.replay.as_ref().and_then(|replay| replay.left.as_ref()).or(self.trap.as_ref())
    }

    pub fn shown_mut(&mut self) -> Option<&mut TrapBrowser> {
        self.replay.as_mut().and_then(|replay| replay.left.as_mut()).or(self.trap.as_mut())
    }

    pub fn shows_what_is_left(&self) -> bool {
        self.replay.as_ref().is_some_and(|replay| replay.left.is_some())
    }

    pub fn report(&self) -> Option<&Arc<Report>> {
        self.replay.as_ref()?.report.value()
    }

    pub fn is_live(&self) -> bool {
        self.trap.as_ref().is_some_and(|trap| trap.private.is_some())
    }

    pub fn is_busy(&self) -> bool {
        self.shown().is_some_and(TrapBrowser::is_busy)
            || self.replay.as_ref().is_some_and(|replay| replay.report.is_busy())
    }

    /// Shows a trap on disk, or with no path the latest run's failures.
    pub fn show(&mut self, path: Option<PathBuf>, wake: &Wake) {
        let live = || Some(TrapBrowser::of_private(self.live.clone()?, wake));
        (self.trap, self.replay) = (path.map(|path| TrapBrowser::of_file(path, wake)).or_else(live), None);
    }

    /// `shelf` is the flow's trap, unless a run is about to change what is there.
    pub fn poll(&mut self, is_watched: bool, run: Option<&Snapshot>, shelf: Option<&PathBuf>) {
        if let Some(trap) = &mut self.trap {
            trap.query.shelf = if trap.private.is_some() { shelf.cloned() } else { Some(trap.path.clone()) };
            if trap.private.is_some() {
                trap.query.limit = run.map(|run| run.counts.trapped() as u32).or(trap.query.limit).or(Some(0));
            }
        }
        self.replay.iter_mut().for_each(|replay| replay.report.poll());
        if let Some(shown) = self.shown_mut() {
            shown.query.is_watched = is_watched;
            shown.poll();
        }
    }

    pub fn start_replay(&mut self, chosen: Chosen, replayer: Replayer, wake: &Wake) {
        let own = replayer.clone();
        let report = Task::spawn(wake, move |cancelled| {
            let (book, records) = chosen.read()?;
            Replayer { cancelled, ..own }.replay(&book, &records).map(Arc::new)
        });
        self.replay = Some(Replaying { report, replayer, left: None });
    }

    /// Switches between the trap and what its replay left.
    pub fn switch_to_what_is_left(&mut self, wake: &Wake) {
        let Some(replay) = &mut self.replay else { return };
        let left = || Some(TrapBrowser::of_private(replay.report.value()?.still_failing.clone(), wake));
        replay.left = if replay.left.is_some() { None } else { left() };
    }
}

/// A flow that reads a trap as it is being shown, and keeps one group's records.
pub fn flow_from_trap(
    path: &Path,
    said: &Corrections,
    layout: &crate::trap::Layout,
    group: Option<&Group>,
) -> Document {
    let text = |byte: u8| char::from(byte).to_string();
    let names = ["element", "message", "stack"].into_iter().zip(layout.diagnostics()).filter(|(_, is_on)| *is_on);
    let diagnostics = Some(names.map(|(name, _)| name).collect::<Vec<_>>().join("_")).filter(|names| !names.is_empty());
    let is_corrected = said.element_trace.or(said.message).or(said.stack_trace).is_some();
    let mut settings = json!({
        "path": path.to_string_lossy(),
        "diagnostics": is_corrected.then(|| diagnostics.unwrap_or("none".into())),
        "delimiter": said.delimiter.map(text),
        "line_delimiter": said.line_delimiter,
        "quote": said.quote.flatten().map(text),
        "unquoted": (said.quote == Some(None)).then_some(true),
        "header": said.header.map(|has_header| if has_header { "present" } else { "absent" }),
    });
    settings.as_object_mut().into_iter().for_each(|settings| settings.retain(|_, value| !value.is_null()));
    let mut flow = Document::untitled().node("failures", "read_trap", &[], settings);
    if let Some(group) = group {
        let equals = |field: &str, text: &str| format!("{field} = '{}'", text.replace('\'', "''"));
        let class =
            if group.class.is_empty() { "cause_class IS NULL".into() } else { equals("cause_class", &group.class) };
        let condition = format!(
            "{} AND {class} AND {}",
            equals("element", &group.element),
            equals("cause_pattern", &group.shape())
        );
        flow = flow.node("cause", "filter", &["failures"], json!({"where": condition}));
    }
    flow.renumber();
    flow
}
