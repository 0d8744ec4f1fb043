//! Debugger commands in the window. Breakpoints and watches outlive a run, so they are kept here and the run is told.

use super::{Dock, Tracing, Voice, Workspace};
use crate::{
    app::services::Services,
    debug::{BreakpointState, Command, Question, Reply, Which, check_breakpoint},
    expr::check_syntax,
    flow::SavedBreakpoint,
};

impl Workspace {
    pub(super) fn obey(&mut self, command: Command, services: &Services) {
        match self.try_obey(command, services) {
            Ok(Some(reply)) => self.console.say(Voice::Answer, &reply.to_string()),
            Ok(None) => {}
            Err(why) => self.refuse(why),
        }
    }

    pub(super) fn refuse(&mut self, why: String) {
        self.console.say(Voice::Refusal, &why);
        self.trouble = Some(why);
    }

    /// The reply, unless the run or a job will give it.
    fn try_obey(&mut self, command: Command, services: &Services) -> Result<Option<Reply>, String> {
        match command {
            Command::AddBreakpoint(saved) => {
                let plan = self.editor.checked.as_ref().map(|checked| &checked.plan);
                plan.map_or(Ok(()), |plan| check_breakpoint(plan, &saved)).map_err(|error| error.message)?;
                self.editor.edit(None, services, |document| document.breakpoints.push(saved));
                return Ok(self.editor.document().breakpoints.last().map(|added| Reply::Added(added.id)));
            }
            Command::Every(every, which) => {
                self.check_exists(which)?;
                self.editor.edit(None, services, |document| {
                    let chosen = document.breakpoints.iter_mut().filter(|known| which.includes(known.id));
                    chosen.for_each(|known| known.set_every(every));
                });
            }
            Command::DeleteBreakpoint(which) => {
                self.check_exists(which)?;
                self.editor.edit(None, services, |document| document.breakpoints.retain(|it| !which.includes(it.id)));
            }
            Command::ListBreakpoints => {}
            other => return self.obey_about_the_run(other, services),
        }
        Ok(Some(Reply::Breakpoints(self.editor.document().breakpoints.iter().map(|it| self.state_of(it)).collect())))
    }

    fn obey_about_the_run(&mut self, command: Command, services: &Services) -> Result<Option<Reply>, String> {
        let no_run = || "there is no run yet; try `step` or `run`".to_owned();
        match command {
            Command::Catch(on) => {
                self.runner.pauses_on_trap = on;
                return Ok(Some(Reply::Catch(on)));
            }
            Command::Watch(text) => {
                check_syntax(&text).map_err(|error| error.message)?;
                self.runner.watches.push(text);
            }
            Command::Unwatch(which) => which.remove_watches(&mut self.runner.watches).map_err(|error| error.message)?,
            Command::Move(motion) => self.runner.go(motion, &self.editor, services),
            Command::Trace { is_forward, subject } => {
                let snapshot = self.runner.snapshot.as_ref().ok_or_else(no_run)?;
                let subject = subject.or_else(|| snapshot.state.subject()).ok_or("no record is paused")?;
                self.tracing =
                    Some(Tracing::start(&snapshot.inquiry, Question { is_forward, subject }, &services.wake));
                self.dock = Dock::Lineage;
            }
            Command::Pause | Command::Stop if self.runner.is_waiting() => self.runner.interrupt(command),
            _ if self.runner.snapshot.is_none() => return Err(no_run()),
            other => self.runner.send(other),
        }
        Ok(None)
    }

    fn check_exists(&self, which: Which) -> Result<(), String> {
        which.check(self.editor.document().breakpoints.iter().map(|known| known.id)).map_err(|error| error.message)
    }

    fn state_of(&self, saved: &SavedBreakpoint) -> BreakpointState {
        let fresh = BreakpointState::of(saved.id, saved, 0);
        let mut live = self.runner.snapshot.iter().flat_map(|snapshot| &snapshot.breakpoints);
        live.find(|live| (live.id, live.enabled_every) == (fresh.id, fresh.enabled_every)).cloned().unwrap_or(fresh)
    }
}
