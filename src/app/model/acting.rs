//! Which actions a tab can take, and taking them.

use super::{Activity, Chosen, Dock, Workspace, layout};
use crate::{
    app::{
        action::{Action, Intent},
        services::Services,
    },
    debug::{Command, Motion},
    flow::SavedBreakpoint,
};

impl Workspace {
    pub fn can(&self, action: Action) -> bool {
        let activity = self.runner.activity();
        let at = self.runner.pause().and_then(|pause| pause.at.as_ref());
        let trap = self.traps.shown().map(|shown| &shown.view).filter(|view| view.total > 0);
        let has_source = trap.and_then(|view| view.record.as_ref()).is_some_and(|(_, record)| record.note.is_some());
        match action {
            Action::CloseTab | Action::NextTab => true,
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
            Action::DeleteNode | Action::Cut | Action::Copy | Action::ToggleBreakpoint => self.selected.is_some(),
            Action::Run | Action::RunAfresh | Action::Step | Action::NextRecord => {
                activity != Activity::Running && !self.editor.document().nodes.is_empty()
            }
            Action::Pause => activity == Activity::Running && !self.runner.is_remote,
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

    pub(super) fn act(&mut self, action: Action, services: &Services) {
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
            Action::DeleteNode | Action::Cut => {
                let others = std::mem::take(&mut self.also_selected);
                self.editor.edit(None, services, |document| {
                    others.iter().chain([&selected]).for_each(|id| document.remove_node(id))
                })
            }
            Action::SelectAll => {
                self.apply(Intent::SelectMany(self.editor.outlines.keys().cloned().collect()), services)
            }
            Action::NextNode | Action::PreviousNode => {
                let (nodes, is_next) = (&self.editor.outlines, action == Action::NextNode);
                let next =
                    nodes.get_index_of(&selected).map_or(0, |index| index + if is_next { 1 } else { nodes.len() - 1 });
                if let Some((id, _)) = nodes.get_index(next % nodes.len().max(1)) {
                    self.apply(Intent::Reveal(id.clone()), services);
                }
            }
            Action::AggregateWarnings => self.runner.aggregates_warnings ^= true,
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
}
