use std::sync::Arc;

use super::{
    BreakpointState, Command, Motion, Pause, Position, Reason, Reply, Sample,
    breakpoint::null_row,
    breakpoints::Hits,
    cursor::{Cursor, Goal, Progress},
    pause::schema_at,
};
use crate::{
    engine::{Counts, Ending, Options, Outcome, Run, Side},
    error::{
        Code, Error, Result,
        words::{counted, suggestion},
    },
    expr::{Binder, Scope},
    flow::Plan,
    tuple::{Batch, Faults, Schema, Value},
};

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Running,
    Paused(Box<Pause>),
    Ended(Box<Outcome>),
}

/// One run under control. It starts paused before the first record, and moves only in [`Self::advance`].
pub struct Debugger {
    cursor: Cursor,
    state: State,
    goal: Goal,
    /// A pause was asked for where there was no row to show, so the next place is taken.
    is_pausing: bool,
}

impl Debugger {
    pub fn new(plan: Arc<Plan>, options: Options) -> Self {
        let cursor =
            Cursor { run: Run::new(plan, options), place: None, breakpoints: Default::default(), catch: false };
        let mut debugger = Self { cursor, state: State::Running, goal: Goal::End, is_pausing: false };
        match debugger.cursor.run.start() {
            Ok(()) => debugger.rest(Reason::Pause, Hits::default()),
            Err(error) => debugger.end(Ending::Failed(error)),
        }
        debugger
    }

    pub fn state(&self) -> &State {
        &self.state
    }

    pub fn plan(&self) -> &Arc<Plan> {
        &self.cursor.run.plan
    }

    /// The counts at the cursor, and about how many input bytes lie before it.
    pub fn progress(&self) -> (Counts, u64) {
        self.cursor.run.progress_at(self.cursor.place)
    }

    pub fn stage(&self) -> usize {
        self.cursor.run.stage()
    }

    pub fn timeline(&self) -> &[u32] {
        self.cursor.run.timeline()
    }

    pub fn breakpoints(&self) -> Vec<BreakpointState> {
        self.cursor.breakpoints.states()
    }

    /// The latest rows before the cursor on `id` or `id.port`.
    pub fn sample(&self, wire: &str, counts: &Counts) -> Option<Sample> {
        Sample::take(&self.cursor.run, counts, wire, self.cursor.place)
    }

    /// Lets readers of the live trap see every failure before the cursor.
    pub fn flush(&mut self) {
        if let Err(error) = self.cursor.run.flush() {
            self.end(Ending::Failed(error));
        }
    }

    /// Carries out a command and waits for its answer.
    pub fn ask(&mut self, command: Command) -> Reply {
        let mut reply = self.command(command);
        loop {
            match reply {
                Some(reply) => return reply,
                None => reply = self.advance(),
            }
        }
    }

    /// The answer, unless the command sets the cursor moving: then [`Self::advance`] gives it on arrival.
    pub fn command(&mut self, command: Command) -> Option<Reply> {
        self.try_command(command).unwrap_or_else(|error| Some(Reply::Refused(error.message)))
    }

    fn try_command(&mut self, command: Command) -> Result<Option<Reply>> {
        let Cursor { run, place, breakpoints, catch } = &mut self.cursor;
        match command {
            Command::AddBreakpoint(saved) => {
                return breakpoints.add(&run.plan, saved, *place).map(|id| Some(Reply::Added(id)));
            }
            Command::SetBreakpoints(wanted) => breakpoints.replace(&run.plan, wanted, *place)?,
            Command::Every(every, which) => breakpoints.set_every(which, every, *place)?,
            Command::DeleteBreakpoint(which) => breakpoints.delete(which)?,
            Command::ListBreakpoints => {}
            Command::Catch(on) => {
                *catch = on;
                return Ok(Some(Reply::Catch(on)));
            }
            Command::Eval(text) => return self.evaluate(&text).map(|value| Some(Reply::Value(value))),
            Command::Move(motion) => return self.set_off(motion).map(|()| self.answer()),
            Command::Pause => {
                self.pause();
                return Ok(self.answer());
            }
            Command::Stop => {
                self.end(Ending::Stopped);
                return Ok(self.answer());
            }
        }
        Ok(Some(Reply::Breakpoints(self.breakpoints())))
    }

    /// Does a short piece of work. Gives the answer to the command that started it once the cursor rests.
    pub fn advance(&mut self) -> Option<Reply> {
        if self.state != State::Running {
            return self.answer();
        }
        match self.cursor.advance(self.goal) {
            Ok(Progress::Going) => {}
            Ok(Progress::Arrived(Reason::Step, hits)) if self.is_pausing => self.rest(Reason::Pause, hits),
            Ok(Progress::Arrived(reason, hits)) => self.rest(reason, hits),
            Ok(Progress::FellShort) => {
                let (stage, run) = (self.stage(), &self.cursor.run);
                let why = format!("`{}` has only {}", run.plan.root(stage).id, counted(run.records(stage), "record"));
                self.rest(Reason::Step, Hits::default());
                return Some(Reply::Refused(format!("{why}; the cursor is after the last of them")));
            }
            Ok(Progress::Done) => self.state = State::Ended(Box::new(self.cursor.run.finish(self.cursor.place))),
            Err(error) => self.end(Ending::Failed(error)),
        }
        self.answer()
    }

    /// Ends the run, unless it has already ended.
    pub fn end(&mut self, ending: Ending) {
        if !matches!(self.state, State::Ended(_)) {
            self.state = State::Ended(Box::new(self.cursor.run.abandon(ending, self.cursor.place)));
        }
    }

    fn answer(&self) -> Option<Reply> {
        (self.state != State::Running).then(|| Reply::State(self.state.clone()))
    }

    fn set_off(&mut self, motion: Motion) -> Result<()> {
        match (&self.state, &motion) {
            (State::Paused(_), _) => {}
            (State::Running, _) => return Err(refusal("the run is moving; pause it first")),
            // Whoever pipes in more `run`s than there are stops still learns how the run ended.
            (State::Ended(_), Motion::Run | Motion::Step | Motion::StepRecord) => return Ok(()),
            (State::Ended(_), _) => return Err(refusal("the run has ended")),
        }
        let here = self.cursor.recorded().map(|(recorded, spot)| (recorded.pass.stage, recorded.record(spot)));
        let (stage, record) = here.unwrap_or((self.stage(), 0));
        let goal = match motion {
            Motion::Run => Ok(Some(Goal::End)),
            Motion::Step => Ok(Some(Goal::NextPlace)),
            Motion::StepRecord => Ok(Some(Goal::RecordAfter { stage, record })),
            Motion::Back if self.cursor.place.is_none() => {
                return Err(refusal("the cursor is before the first record"));
            }
            Motion::Back => self.cursor.step_back(),
            Motion::BackRecord => {
                let earlier = (0..stage).rev().map(|stage| (stage, self.cursor.run.records(stage)));
                let previous =
                    [(stage, record.saturating_sub(1))].into_iter().chain(earlier).find(|(_, record)| *record > 0);
                let (stage, record) = previous.ok_or_else(|| refusal("there is no earlier record"))?;
                self.cursor.aim_at(stage, record)
            }
            Motion::Goto { source, record } => {
                let stage = self.stage_of(source.as_deref())?;
                self.cursor.aim_at(stage, record)
            }
        };
        self.is_pausing = false;
        self.head_for(goal, Reason::Step)
    }

    fn head_for(&mut self, goal: Result<Option<Goal>>, reason: Reason) -> Result<()> {
        match goal {
            Ok(Some(goal)) => (self.goal, self.state) = (goal, State::Running),
            Ok(None) => self.rest(reason, Hits::default()),
            Err(error) if error.code == Code::InputChanged && self.state != State::Running => return Err(error),
            Err(error) => self.end(Ending::Failed(error)),
        }
        Ok(())
    }

    fn stage_of(&self, source: Option<&str>) -> Result<usize> {
        let plan = self.plan();
        let stages = || (0..plan.stages.len()).filter(|&stage| !plan.root(stage).is_spool);
        let found =
            stages().rfind(|&stage| source.map_or(plan.root(stage).is_source(), |id| plan.root(stage).id == id));
        found.ok_or_else(|| {
            let source = source.unwrap_or_default();
            refusal(format!(
                "no records start at `{source}`{}",
                suggestion(source, stages().map(|stage| plan.root(stage).id.as_str()))
            ))
        })
    }

    fn pause(&mut self) {
        match self.state {
            State::Running if self.cursor.place.is_some() && self.cursor.recorded().is_none() => {
                (self.goal, self.is_pausing) = (Goal::NextPlace, true);
            }
            State::Running => self.rest(Reason::Pause, Hits::default()),
            _ => {}
        }
    }

    fn rest(&mut self, reason: Reason, Hits { ids, failures }: Hits) {
        if self.cursor.is_between_passes() && self.cursor.recorded().is_some() {
            let goal = self.cursor.step_back();
            // Only a re-run can fail here, and a moving run ends with that failure.
            let _ = self.head_for(goal, reason);
            return;
        }
        self.cursor.breakpoints.rest_at(self.cursor.place);
        let at = self.cursor.recorded().map(|(recorded, spot)| Position::of(self.plan(), recorded, spot));
        let failure = self.cursor.mishap().map(|mishap| mishap.failure.to_string());
        let message = failure.or_else(|| (!failures.is_empty()).then(|| failures.join("; ")));
        self.state = State::Paused(Box::new(Pause { reason, hits: ids, message, at }));
    }

    fn evaluate(&self, text: &str) -> Result<Value> {
        let no_fields = Schema::default();
        let (schema, row, absent) = match (&self.state, self.cursor.recorded()) {
            (State::Paused(_), Some((recorded, spot))) => {
                let (schema, row) = (schema_at(self.plan(), recorded, spot), spot.row as usize);
                match spot.side {
                    Side::Nothing(_) => (schema, null_row(schema), true),
                    side => (schema, recorded.pass.batch(spot.step as usize, side).slice(row..row + 1), false),
                }
            }
            _ => (&no_fields, Batch::new(Vec::new(), 1), true),
        };
        let expression = Binder::new(Scope::Debugged { row: schema, absent }, self.plan().now).expression(text)?;
        let mut faults = Faults::default();
        let values = expression.evaluate(&row, &mut faults);
        faults.failures.first().map_or_else(
            || Ok(Value::at(&values, expression.ty(), 0)),
            |(_, failure)| Err(refusal(failure.to_string())),
        )
    }
}

fn refusal(message: impl Into<String>) -> Error {
    Error::frontend(Code::Usage, message)
}
