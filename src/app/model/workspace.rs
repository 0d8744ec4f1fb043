use std::path::PathBuf;

use super::{
    Activity, Chosen, Console, Editor, Opened, Runner, Tracing, Voice, Workbench, layout, new_node::starting_settings,
    runner::News,
};
use crate::{
    app::{
        action::{Action, Intent},
        services::Services,
        view::ViewState,
    },
    debug::{Command, Motion},
    flow::{Document, Overrides, SavedBreakpoint, split_wire},
    node::Inputs,
    session::Focus,
};

/// The tabs below the canvas.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dock {
    Data,
    Traps,
    State,
    Lineage,
    Problems,
    Console,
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
    pub console: Console,
    pub tracing: Option<Tracing>,
    /// It was opened on a trap file, and has no flow to show.
    pub is_trap_only: bool,
    pub selected: Option<String>,
    /// The wire whose rows the Data panel shows: the selected node's `id`, or `id.port`.
    pub watched: Option<String>,
    pub dock: Dock,
    pub side: Side,
    pub view: ViewState,
    /// The flow's logic has changed since its run started.
    pub is_run_outdated: bool,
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
            console: Console::default(),
            tracing: None,
            is_trap_only: false,
            selected: first.clone(),
            watched: first,
            dock: Dock::Data,
            side: Side::Settings,
            view: ViewState::default(),
            is_run_outdated: false,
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
        workspace.dock = if opened.remarks.is_empty() { workspace.dock } else { Dock::Problems };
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
        let written = || self.runner.outcome().filter(|outcome| outcome.traps.len() == 1)?.traps.first();
        if shown.private.is_some() { written() } else { Some(&shown.path) }
    }

    pub fn title(&self) -> String {
        self.path()
            .and_then(|path| path.file_name())
            .map_or_else(|| self.editor.document().file_name(), |name| name.to_string_lossy().into())
    }

    /// Whether some background work has yet to show its result.
    pub fn is_busy(&self) -> bool {
        self.editor.is_checking()
            || self.tracing.as_ref().is_some_and(|tracing| tracing.answer.is_busy())
            || self.runner.is_waiting()
            || self.traps.is_busy()
    }

    pub fn can(&self, action: Action) -> bool {
        let activity = self.runner.activity();
        let at = self.runner.pause().and_then(|pause| pause.at.as_ref());
        let trap = self.traps.shown().map(|shown| &shown.view).filter(|view| view.total > 0);
        let has_source = trap.and_then(|view| view.record.as_ref()).is_some_and(|(_, record)| record.note.is_some());
        match action {
            Action::CloseTab => true,
            Action::ExportTraps => trap.is_some_and(|view| view.row_count > 0),
            Action::FlowFromTraps => trap.is_some() && self.lasting_trap().is_some(),
            _ if self.is_trap_only => false,
            Action::ReplayAll | Action::DebugRecord => has_source,
            Action::ReplayListed => has_source && !self.traps.shows_what_is_left(),
            Action::ShowWhatIsLeft => self.traps.report().is_some_and(|report| report.left() > 0),
            Action::ExportRecovered => {
                self.traps.report().is_some_and(|report| report.left() > 0 || !report.recovered.is_empty())
            }
            Action::Undo => self.editor.can_undo(),
            Action::Redo => self.editor.can_redo(),
            Action::DeleteNode | Action::ToggleBreakpoint => self.selected.is_some(),
            Action::Run | Action::RunAfresh | Action::Step | Action::NextRecord => {
                activity != Activity::Running && !self.editor.document().nodes.is_empty()
            }
            Action::Pause => activity == Activity::Running,
            Action::Stop => activity != Activity::Idle,
            Action::Back
            | Action::RunBack
            | Action::Retry
            | Action::SendToTrap
            | Action::WhereFrom
            | Action::WhereTo => at.is_some(),
            Action::Keep => self.runner.outcome().is_some_and(|outcome| outcome.awaits_keep),
            Action::PreviousRecord => {
                at.is_some_and(|at| at.record > 1 || self.runner.snapshot.as_ref().is_some_and(|it| it.stage > 0))
            }
            Action::OpenLog => self.runner.outcome().is_some_and(|outcome| matches!(outcome.log, Some(Ok(_)))),
            _ => true,
        }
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
                    (self.is_run_outdated, self.tracing) = (false, None);
                    self.dock = if self.dock == Dock::Problems { Dock::Data } else { self.dock };
                    if live.is_some() {
                        self.traps.live = live;
                        self.traps.show(None, &services.wake);
                    }
                }
                News::Altered if self.runner.single.is_some() => {}
                News::Altered => self.traps.show(None, &services.wake),
                News::Said(text) => self.console.say(Voice::Answer, &text),
                News::Refused => self.dock = Dock::Problems,
                News::Paused => self.follow_cursor(),
                News::Ended => {
                    self.side = if self.can(Action::Keep) { Side::Record } else { Side::Settings };
                    self.editor.check_again();
                    if self.runner.outcome().is_some_and(|outcome| outcome.error().is_some()) {
                        self.dock = Dock::Problems;
                    }
                }
                News::Trouble(why) => self.refuse(why),
            }
        }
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

    pub fn apply(&mut self, intent: Intent, services: &Services) {
        self.trouble = None;
        let before = matches!(intent, Intent::Edit { .. } | Intent::AddNode { .. } | Intent::Do(_))
            .then(|| self.editor.document().clone());
        match intent {
            Intent::Do(action) if self.can(action) => self.act(action, services),
            Intent::Edit { key, change } => self.editor.edit(key, services, change),
            Intent::AddNode { kind, at } => self.add_node(&kind, at, services),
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
        self.is_run_outdated |= before.is_some_and(|before| !before.has_logic_of(self.editor.document()));
        if self.selected.as_ref().is_some_and(|id| self.editor.document().find(id).is_none()) {
            self.select(None);
        }
    }

    fn act(&mut self, action: Action, services: &Services) {
        let selected = self.selected.clone().unwrap_or_default();
        let mut go = |motion| self.runner.go(motion, &self.editor, services);
        match action {
            Action::Run => go(Motion::Run),
            Action::Step => go(Motion::Step),
            Action::Back => go(Motion::Back),
            Action::NextRecord => go(Motion::StepRecord),
            Action::PreviousRecord => go(Motion::BackRecord),
            Action::RunBack => go(Motion::BackRun),
            Action::RunAfresh => self.runner.start_whole(Motion::Run, &self.editor, services),
            Action::Retry => self.runner.retry(&self.editor, services),
            Action::SendToTrap => self.obey(Command::Skip, services),
            Action::Keep => self.obey(Command::Keep, services),
            Action::WhereFrom | Action::WhereTo => {
                self.obey(Command::Trace { is_forward: action == Action::WhereTo, subject: None }, services)
            }
            Action::Pause => self.runner.interrupt(Command::Pause),
            Action::Stop => self.runner.interrupt(Command::Stop),
            Action::PauseOnTrap => self.runner.pauses_on_trap ^= true,
            Action::ReplayAll | Action::ReplayListed => {
                let choose =
                    |trap| if action == Action::ReplayAll { Ok(Chosen::all_of(trap)) } else { Chosen::listed_in(trap) };
                match self.traps.trap.as_ref().map(choose) {
                    Some(Ok(chosen)) => self.traps.start_replay(chosen, self.editor.replayer(services), &services.wake),
                    Some(Err(error)) => self.refuse(error.message),
                    None => {}
                }
                self.dock = Dock::Traps;
            }
            Action::ShowWhatIsLeft => self.traps.switch_to_what_is_left(&services.wake),
            Action::DebugRecord => {
                if let Some((_, record)) = self.traps.shown().and_then(|shown| shown.view.record.clone()) {
                    self.runner.single_out(record, &self.editor, services);
                }
            }
            Action::Undo => self.editor.undo(services),
            Action::Redo => self.editor.redo(services),
            Action::DeleteNode => self.editor.edit(None, services, |document| document.remove_node(&selected)),
            Action::Tidy => {
                self.editor.edit(None, services, |document| document.positions = layout::tidy(document));
                self.view.canvas.fit();
            }
            Action::ZoomToFit => self.view.canvas.fit(),
            Action::FlowSettings => self.apply(Intent::Select(None), services),
            Action::ToggleBreakpoint => {
                let has_output = self.editor.outlines.get(&selected).is_some_and(|outline| !outline.ports.is_empty());
                let wanted = SavedBreakpoint::new(&selected, if has_output { "out" } else { "any" }, None);
                self.editor.edit(None, services, |document| document.toggle_breakpoint(wanted));
            }
            _ => {}
        }
    }

    fn select(&mut self, node: Option<String>) {
        if node != self.selected {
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

    /// A node that is clicked in the palette is wired to the selected one. A dragged one is left for the user to wire.
    fn add_node(&mut self, kind: &str, at: Option<[f32; 2]>, services: &Services) {
        let Ok(kind) = services.registry.find(kind) else { return };
        let has_output = |id: &String| self.editor.outlines.get(id).is_some_and(|outline| !outline.ports.is_empty());
        let after =
            self.selected.clone().filter(|id| at.is_none() && kind.info.inputs != Inputs::None && has_output(id));
        let fields = after.as_ref().and_then(|id| self.editor.checked.as_ref()?.outputs.get(id)?.first());
        let (settings, mut added) = (starting_settings(kind, fields), String::new());
        self.editor.edit(None, services, |document| {
            let place = at.unwrap_or_else(|| layout::place_after(document, after.as_deref()));
            added = document.add_node(kind.info.name, settings);
            document.positions.insert(added.clone(), place);
            if let (Some(node), Some(after)) = (document.nodes.last_mut(), after) {
                node.from.push(after);
            }
        });
        self.view.canvas.reveal(&added);
        self.apply(Intent::Select(Some(added)), services);
    }
}
