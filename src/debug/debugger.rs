use std::sync::Arc;

use super::{
    BreakpointState, Command, Inquiry, Motion, Pause, Position, Question, Reason, Reply, Sample, Subject, Watch,
    breakpoints::Hits,
    by_hand,
    cursor::{Cursor, Goal, Progress},
    evaluation::evaluate,
    lineage::stage_of,
    refusal,
    state::state_of,
};
use crate::{
    engine::{Counts, Ending, Options, Outcome, Run},
    error::{Code, Result, words::counted},
    expr::check_syntax,
    flow::Plan,
    tuple::Value,
};

#[derive(Clone, Debug, PartialEq)]
pub enum State {
    Running,
    Paused(Box<Pause>),
    Ended(Box<Outcome>),
}

impl State {
    /// The paused record, as something to ask about.
    pub fn subject(&self) -> Option<Subject> {
        let Self::Paused(pause) = self else { return None };
        pause.at.as_ref().map(|at| Subject::Paused { stage: at.stage, record: at.record })
    }
}

/// One run under control. It starts paused before the first record, and moves only in [`Self::advance`].
pub struct Debugger {
    cursor: Cursor,
    state: State,
    goal: Goal,
    /// A pause was asked for where there was no row to show, so the next place is taken.
    is_pausing: bool,
    watches: Vec<String>,
}

impl Debugger {
    pub fn new(plan: Arc<Plan>, options: Options) -> Self {
        let cursor = Cursor {
            run: Run::new(plan, options),
            place: None,
            breakpoints: Default::default(),
            catch: false,
            last_stop: None,
            sought: None,
        };
        let mut debugger =
            Self { cursor, state: State::Running, goal: Goal::End, is_pausing: false, watches: Vec::new() };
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

    /// The source records around the cursor's, each with its line, and that one's place among them.
    pub fn source_lines(&self) -> Option<(Vec<(u64, String)>, usize)> {
        const NEIGHBOURS: u32 = 4;
        let (recorded, spot) = self.cursor.recorded().filter(|_| matches!(self.state, State::Paused(_)))?;
        let around = spot.transaction.saturating_sub(NEIGHBOURS)..spot.transaction.saturating_add(NEIGHBOURS + 1);
        Some((recorded.pass.provenance.lines(around.clone()), (spot.transaction - around.start) as usize))
    }

    pub fn times(&self) -> Vec<std::time::Duration> {
        self.cursor.run.times()
    }

    pub fn timeline(&self) -> &[u32] {
        self.cursor.run.timeline()
    }

    pub fn breakpoints(&self) -> Vec<BreakpointState> {
        self.cursor.breakpoints.states()
    }

    /// The latest rows before the cursor on `id` or `id.port`.
    pub fn sample(&self, wire: &str, counts: &Counts) -> Option<Sample> {
        Sample::latest(&self.cursor.run, counts, wire, self.cursor.place)
    }

    /// What a node holds at the cursor, up to `limit` rows of it.
    pub fn examine(&self, node: &str, limit: usize) -> Result<Sample> {
        match self.state {
            State::Paused(_) => state_of(&self.cursor.run, self.cursor.place, node, limit),
            _ => Err(refusal("a node's state is shown while the run is paused")),
        }
    }

    /// Goes on through every pause.
    pub fn run_to_end(&mut self) -> Outcome {
        loop {
            self.ask(Command::Move(Motion::Run));
            if let State::Ended(outcome) = self.state() {
                return (**outcome).clone();
            }
        }
    }

    pub fn evidence(&self) -> Option<crate::engine::Evidence> {
        self.cursor.run.evidence()
    }

    /// What it takes to ask about this run's lineage, on any thread.
    pub fn inquiry(&self) -> Inquiry {
        let Options { journal, batch, .. } = self.cursor.run.options().clone();
        Inquiry { plan: self.plan().clone(), journal, batch, cancelled: Arc::default() }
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
        let Cursor { run, place, breakpoints, catch, .. } = &mut self.cursor;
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
            Command::Examine(node) => return self.examine(&node, usize::MAX).map(|state| Some(Reply::Rows(state))),
            Command::Watch(text) => {
                check_syntax(&text)?;
                self.watches.push(text);
                return Ok(Some(self.refresh_watches()));
            }
            Command::Unwatch(which) => {
                which.remove_watches(&mut self.watches)?;
                return Ok(Some(self.refresh_watches()));
            }
            Command::Set { field, expression } => {
                return self.alter(Some((&field, &expression))).map(|()| self.answer());
            }
            Command::Skip => return self.alter(None).map(|()| self.answer()),
            Command::Keep => {
                if !matches!(&self.state, State::Ended(outcome) if outcome.awaits_keep) {
                    return Err(refusal("there is no finished run with changes made by hand"));
                }
                self.state = State::Ended(Box::new(run.keep(*place)));
                return Ok(self.answer());
            }
            Command::Trace { is_forward, subject } => {
                let subject = subject.or_else(|| self.state.subject()).ok_or_else(|| refusal("no record is paused"))?;
                return self.inquiry().ask(&Question { is_forward, subject }).map(|found| Some(Reply::Lineage(found)));
            }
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
            Ok(Progress::Turned(goal)) => self.goal = goal,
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
            (State::Paused(_), _) | (State::Running, Motion::Seek(_)) => {}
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
            Motion::Back | Motion::BackRun if self.cursor.place.is_none() => {
                return Err(refusal("the cursor is before the first record"));
            }
            Motion::Back => self.cursor.step_back(),
            Motion::BackRun => self.cursor.run_back(),
            Motion::Seek(bytes) => self.cursor.seek(bytes),
            Motion::Trapped(sought) => {
                self.cursor.sought = Some(sought);
                Ok(Some(Goal::Sought))
            }
            Motion::BackRecord => {
                let earlier = (0..stage).rev().map(|stage| (stage, self.cursor.run.records(stage)));
                let previous =
                    [(stage, record.saturating_sub(1))].into_iter().chain(earlier).find(|(_, record)| *record > 0);
                let (stage, record) = previous.ok_or_else(|| refusal("there is no earlier record"))?;
                self.cursor.aim_at(stage, record)
            }
            Motion::Goto { source, record } => {
                let stage = stage_of(self.plan(), source.as_deref())?;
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

    /// Notes a change to the paused row, and runs again up to it.
    fn alter(&mut self, assignment: Option<(&str, &str)>) -> Result<()> {
        if !matches!(self.state, State::Paused(_)) {
            return Err(refusal("a row can be changed while the run is paused"));
        }
        let (entry, place) = by_hand::entry(&self.cursor, assignment)?;
        self.cursor.run.amend(entry, place)?;
        self.is_pausing = false;
        let goal = self.cursor.restart().map(|()| Some(Goal::Place(place)));
        self.head_for(goal, Reason::Step)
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
        self.state = State::Paused(Box::new(Pause { reason, hits: ids, message, at, watches: Vec::new() }));
        self.refresh_watches();
    }

    fn refresh_watches(&mut self) -> Reply {
        let watch = |text: &String| Watch {
            expression: text.clone(),
            value: self.evaluate(text).map_err(|error| error.message),
        };
        let watches: Vec<Watch> = self.watches.iter().map(watch).collect();
        if let State::Paused(pause) = &mut self.state {
            pause.watches.clone_from(&watches);
        }
        Reply::Watches(watches)
    }

    fn evaluate(&self, text: &str) -> Result<Value> {
        evaluate(self.plan(), self.cursor.recorded().filter(|_| matches!(self.state, State::Paused(_))), text)
    }
}
