use std::path::PathBuf;

use super::{
    Activity, Basis, Console, Editor, Opened, Origin, Previewer, Rows, Runner, Tracing, Voice, Workbench,
    previewer::tried, runner::News,
};
use crate::{
    app::{
        action::{Action, Intent},
        services::Services,
        view::ViewState,
    },
    debug::State,
    engine::Ending,
    flow::{Document, Overrides, split_wire},
    preview::Interest,
    session::{Focus, Snapshot},
};

/// The tabs below the canvas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dock {
    Data,
    Traps,
    Source,
    State,
    Lineage,
    Problems,
    Profile,
    Console,
}

impl Dock {
    pub const ALL: [Self; 8] = [
        Self::Data,
        Self::Traps,
        Self::Source,
        Self::State,
        Self::Lineage,
        Self::Problems,
        Self::Profile,
        Self::Console,
    ];
}

/// The tabs beside the canvas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Record,
    Settings,
}

/// One tab of the window: a flow with its run, or a trap file.
pub struct Workspace {
    pub editor: Editor,
    pub runner: Runner,
    pub traps: Workbench,
    pub previewer: Previewer,
    pub rows: Rows,
    pub console: Console,
    pub tracing: Option<Tracing>,
    /// It was opened on a trap file, and has no flow to show.
    pub is_trap_only: bool,
    pub selected: Option<String>,
    /// Others that move, go and are copied with it.
    pub also_selected: Vec<String>,
    /// The wire whose rows the Data panel shows: the selected node's `id`, or `id.port`.
    pub watched: Option<String>,
    pub dock: Dock,
    pub side: Side,
    pub view: ViewState,
    /// What someone else has put in the flow's file, while there are edits here.
    pub on_disk: Option<Box<Editor>>,
    /// The last thing that could not be done.
    pub trouble: Option<String>,
    /// What was assumed when the flow was proposed for a data file.
    pub remarks: Vec<String>,
}

impl Workspace {
    pub fn of_flow(document: Document, overrides: Overrides, services: &Services) -> Self {
        let first = document.nodes.first().map(|node| node.id.clone());
        Self {
            editor: Editor::new(document, overrides, services),
            runner: Runner::default(),
            traps: Workbench::default(),
            previewer: Previewer::default(),
            rows: Rows::default(),
            console: Console::default(),
            tracing: None,
            is_trap_only: false,
            selected: first.clone(),
            also_selected: Vec::new(),
            watched: first,
            dock: Dock::Data,
            side: Side::Settings,
            view: ViewState::default(),
            on_disk: None,
            trouble: None,
            remarks: Vec::new(),
        }
    }

    pub fn of(opened: Opened, services: &Services) -> Self {
        let is_trap_only = opened.flow.is_none();
        let mut workspace = Self::of_flow(opened.flow.unwrap_or_default(), opened.overrides, services);
        if opened.is_unsaved {
            workspace.editor.mark_unsaved();
        }
        // A flow that was proposed for a file starts with all of its fields in view.
        if workspace.path().is_none() {
            workspace.select(workspace.editor.document().nodes.last().map(|node| node.id.clone()));
        }
        opened.trap.into_iter().for_each(|trap| workspace.apply(Intent::ShowTrap(Some(trap)), services));
        Self { is_trap_only, remarks: opened.remarks, ..workspace }
    }

    pub fn path(&self) -> Option<&PathBuf> {
        if self.is_trap_only {
            self.traps.trap.as_ref().map(|trap| &trap.path)
        } else {
            self.editor.document().path.as_ref()
        }
    }

    /// The file on disk that holds the shown trap's records.
    pub fn lasting_trap(&self) -> Option<&PathBuf> {
        let shown = self.traps.shown().filter(|_| !self.traps.shows_what_is_left())?;
        if shown.private.is_some() { self.traps.written.as_ref() } else { Some(&shown.path) }
    }

    pub fn title(&self) -> String {
        self.path()
            .and_then(|path| path.file_name())
            .map_or_else(|| self.editor.document().file_name(), |name| name.to_string_lossy().into())
    }

    /// Whether the flow's logic has changed since its run started.
    pub fn is_run_outdated(&self) -> bool {
        self.runner.snapshot.is_some() && self.runner.revision != self.editor.revision
    }

    /// The run, unless it is over and says nothing of the flow as it is now.
    pub fn current_run(&self) -> Option<&Snapshot> {
        let is_stale = self.runner.outcome().is_some() && (self.is_run_outdated() || self.runner.single.is_some());
        self.runner.snapshot.as_ref().filter(|_| !is_stale)
    }

    /// The same, unless its rows are on a cluster.
    pub fn local_run(&self) -> Option<&Snapshot> {
        self.current_run().filter(|_| !self.runner.is_remote)
    }

    /// Where the Data panel's rows come from.
    pub fn basis(&self) -> Option<Basis<'_>> {
        let basis = match (self.local_run(), &self.previewer.preview) {
            (Some(Snapshot { sample, inquiry, state, .. }), _) => {
                let origin = match state {
                    State::Running => Origin::Moving,
                    State::Paused(_) => Origin::Paused,
                    State::Ended(_) => Origin::Ended,
                };
                sample.as_ref().map(|sample| Basis { sample, inquiry, total: Some(sample.total), origin })
            }
            (None, Some(preview)) => preview.sample.as_ref().map(|sample| Basis {
                sample,
                inquiry: &preview.inquiry,
                total: preview.is_whole.then_some(sample.total),
                origin: Origin::Preview,
            }),
            (None, None) => None,
        };
        basis.filter(|basis| Some(&basis.sample.wire) == self.watched.as_ref())
    }

    /// Whether some background work has yet to show its result.
    pub fn is_busy(&self) -> bool {
        self.editor.is_checking()
            || self.tracing.as_ref().is_some_and(|tracing| tracing.answer.is_busy())
            || self.runner.is_waiting()
            || self.traps.is_busy()
            || self.previewer.is_busy()
            || self.rows.is_busy()
    }

    pub fn poll(&mut self, services: &Services) {
        if let Some(error) = self.editor.poll(services) {
            self.trouble = Some(error.to_string());
        }
        self.tracing.iter_mut().for_each(|tracing| tracing.answer.poll());
        let focus = Focus { wire: self.watched.clone(), wants_state: self.dock == Dock::State };
        for news in self.runner.poll(&mut self.editor, &focus, services) {
            match news {
                News::Started(live) => {
                    self.tracing = None;
                    self.dock = if self.dock == Dock::Problems { Dock::Data } else { self.dock };
                    if live.is_some() {
                        (self.traps.live, self.traps.written) = (live, None);
                        self.traps.show(None, &services.wake);
                    }
                }
                News::Altered if self.runner.single.is_some() => {}
                News::Altered => self.traps.show(None, &services.wake),
                News::Said(text) => self.console.say(Voice::Answer, &text),
                News::Asks(_) => {}
                News::Refused => self.dock = Dock::Problems,
                News::Paused => self.follow_cursor(),
                News::Ended => {
                    if let Some(outcome) = self
                        .runner
                        .outcome()
                        .filter(|outcome| self.runner.is_remote && outcome.ending != Ending::Stopped)
                    {
                        // Opened afresh, since the folder has the name of the last run's.
                        (self.traps.live, self.traps.trap) = (None, None);
                        self.traps.show(outcome.traps.first().cloned(), &services.wake);
                    }
                    if let Some([trap]) = self.runner.outcome().map(|outcome| outcome.traps.as_slice()) {
                        self.traps.written = Some(trap.clone());
                    }
                    self.side = if self.can(Action::Keep) { Side::Record } else { Side::Settings };
                    self.editor.check_again();
                    self.editor
                        .owned
                        .extend(self.runner.outcome().into_iter().flat_map(|outcome| outcome.outputs.clone()));
                    if self.runner.outcome().is_some_and(|outcome| outcome.error().is_some()) {
                        self.dock = Dock::Problems;
                    }
                }
                News::Trouble(why) => self.refuse(why),
            }
        }
        self.poll_rows(services);
        let shelf = self.editor.checked.as_ref().and_then(|checked| Some(&checked.plan.traps.first()?.path));
        let shelf = shelf.filter(|path| {
            self.runner.activity() == Activity::Idle && path.as_os_str() != crate::format::STANDARD_STREAM
        });
        // Until there is a run, the flow shows what its last one left.
        if shelf.is_some() && self.traps.trap.is_none() {
            self.traps.show(shelf.cloned(), &services.wake);
        }
        self.traps.poll(
            self.dock == Dock::Traps,
            self.runner.snapshot.as_ref().filter(|_| self.runner.single.is_none()),
            shelf,
        );
    }

    fn poll_rows(&mut self, services: &Services) {
        let shows_settings = self.side == Side::Settings && self.runner.activity() != Activity::Running;
        let interest = (!self.is_trap_only && (self.local_run().is_none() || shows_settings)).then(|| Interest {
            wire: self.watched.clone(),
            tried: self
                .selected
                .as_ref()
                .and_then(|id| self.editor.document().find(id))
                .map(|node| tried(node, services)),
        });
        self.previewer.poll(&self.editor, interest, services);
        let mut rows = std::mem::take(&mut self.rows);
        rows.poll(self.basis().filter(|_| self.dock == Dock::Data), self.view.data.table.shown.clone(), &services.wake);
        self.rows = rows;
    }

    pub fn apply(&mut self, intent: Intent, services: &Services) {
        self.trouble = None;
        match intent {
            Intent::Do(action) if self.can(action) => self.act(action, services),
            Intent::Edit { key, change } => self.editor.edit(key, services, change),
            Intent::AddNode(kind, placement) => self.add_node(kind, placement, services),
            Intent::Extend(extension) => self.extend(extension, services),
            Intent::SelectMany(mut nodes) => {
                self.apply(Intent::Select(nodes.pop()), services);
                self.also_selected = nodes;
            }
            Intent::Replace => {
                if let Some((files, motion)) = self.runner.question.take() {
                    self.editor.owned.extend(files);
                    self.runner.start_whole(motion, &self.editor, services);
                }
            }
            Intent::Reconcile { loads } => {
                self.on_disk.take().into_iter().for_each(|on_disk| self.editor.reconcile(*on_disk, loads, services));
            }
            Intent::Trace(inquiry, question) => {
                (self.tracing, self.dock) = (Some(Tracing::start(&inquiry, question, &services.wake)), Dock::Lineage)
            }
            Intent::ForgetOverrides => {
                self.editor.overrides = Overrides { forbids_standard_input: true, ..Overrides::default() };
                self.editor.revision += 1;
                self.editor.check_again();
            }
            Intent::RenameNode { old, new } => {
                self.editor.edit(None, services, |document| drop(document.rename_node(&old, &new)));
                self.select(self.selected.clone().map(|id| if id == old { new } else { id }));
            }
            Intent::Select(node) => {
                self.select(node);
                self.side = Side::Settings;
            }
            Intent::Watch(wire) => {
                self.select(Some(split_wire(&wire).0.to_owned()));
                (self.watched, self.dock) = (Some(wire), Dock::Data);
            }
            Intent::Show(dock) => self.dock = dock,
            Intent::ShowTrap(path) => {
                self.traps.show(path, &services.wake);
                self.dock = Dock::Traps;
            }
            Intent::Reveal(node) => {
                self.view.canvas.reveal(&node);
                self.apply(Intent::Select(Some(node)), services);
            }
            Intent::Move(motion) => self.runner.go(motion, &self.editor, services),
            Intent::Command(command) => self.obey(command, services),
            _ => {}
        }
        if self.selected.as_ref().is_some_and(|id| self.editor.document().find(id).is_none()) {
            self.select(None);
        }
    }

    fn select(&mut self, node: Option<String>) {
        self.also_selected.clear();
        if node != self.selected {
            self.rows.search.clear();
            self.view.data = Default::default();
            (self.watched, self.selected) = (node.clone(), node);
        }
    }

    fn follow_cursor(&mut self) {
        if let Some(at) = self.runner.pause().and_then(|pause| pause.at.as_ref()) {
            let node = Some(at.node.clone()).filter(|id| self.editor.document().find(id).is_some());
            self.view.canvas.reveal(&at.node);
            // Someone who is looking at a node's state steps in order to see it change.
            if self.dock != Dock::State {
                self.select(node);
            }
        }
        self.side = Side::Record;
    }
}
