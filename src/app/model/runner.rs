//! The window's end of a session.

use std::sync::Arc;

use super::Editor;
use crate::{
    app::services::Services,
    debug::{Command, Motion, Pause, Reply, State, Which},
    engine::{LiveTraps, Options, Outcome},
    error::Result,
    flow::{Compiled, SavedBreakpoint},
    session::{Event, Focus, Job, Session, Snapshot},
};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Activity {
    /// No run, or one that has ended.
    Idle,
    Running,
    Paused,
}

/// Something that the rest of the window should react to.
pub enum News {
    Started(Arc<LiveTraps>),
    /// The flow has problems, so it did not start.
    Refused,
    Paused,
    Ended,
    /// A row was changed by hand, and the traps are being found again.
    Altered,
    /// For the console.
    Said(String),
    Trouble(String),
}

#[derive(Default)]
pub struct Runner {
    pub snapshot: Option<Snapshot>,
    pub pauses_on_trap: bool,
    pub watches: Vec<String>,
    session: Option<Session>,
    /// A fresh check pins the inputs for the run. The motion follows it.
    starting: Option<(Job<Compiled>, Motion)>,
    /// Commands that the session has not answered yet.
    unanswered: usize,
    /// What the session was last told.
    told: Told,
}

#[derive(Default)]
struct Told {
    breakpoints: Vec<SavedBreakpoint>,
    pauses_on_trap: bool,
    focus: Focus,
    watches: Vec<String>,
}

impl Runner {
    pub fn activity(&self) -> Activity {
        match self.snapshot.as_ref().map(|snapshot| &snapshot.state) {
            _ if self.starting.is_some() => Activity::Running,
            None if self.session.is_some() => Activity::Running,
            None | Some(State::Ended(_)) => Activity::Idle,
            Some(State::Running) => Activity::Running,
            Some(State::Paused(_)) => Activity::Paused,
        }
    }

    pub fn is_waiting(&self) -> bool {
        self.starting.is_some() || self.unanswered > 0
    }

    pub fn pause(&self) -> Option<&Pause> {
        if let State::Paused(pause) = &self.snapshot.as_ref()?.state { Some(pause) } else { None }
    }

    pub fn outcome(&self) -> Option<&Outcome> {
        if let State::Ended(outcome) = &self.snapshot.as_ref()?.state { Some(outcome) } else { None }
    }

    /// Moves the run, or starts one if there is none.
    pub fn go(&mut self, motion: Motion, editor: &Editor, services: &Services) {
        match self.activity() {
            Activity::Idle => self.starting = Some((editor.check(services), motion)),
            Activity::Paused => self.send(Command::Move(motion)),
            // The end of a drag along the timeline must not be lost.
            Activity::Running if matches!(motion, Motion::Seek(_)) => match &mut self.starting {
                Some((_, first)) => *first = motion,
                None => self.send(Command::Move(motion)),
            },
            Activity::Running => {}
        }
    }

    /// Starts a new run of the flow as it now is, heading for the paused record.
    pub fn retry(&mut self, editor: &Editor, services: &Services) {
        if let Some(at) = self.pause().and_then(|pause| pause.at.as_ref()) {
            self.starting =
                Some((editor.check(services), Motion::Goto { source: Some(at.source.clone()), record: at.record }));
        }
    }

    pub fn interrupt(&mut self, command: Command) {
        match (&mut self.starting, &command) {
            (Some((_, motion)), Command::Pause) => *motion = Motion::Step,
            (Some(_), _) => self.starting = None,
            (None, _) => self.send(command),
        }
    }

    pub fn close(&mut self) {
        self.session.take().into_iter().for_each(Session::close);
    }

    /// Takes in what the session has sent, and tells it what has changed here.
    pub fn poll(&mut self, editor: &mut Editor, focus: &Focus, services: &Services) -> Vec<News> {
        let mut news = Vec::new();
        let mut first_motion = None;
        if let Some((job, motion)) = self.starting.take() {
            let mut slot = Some(job);
            match Job::take(&mut slot).map(|compiled| self.start(compiled?, editor, services)) {
                Some(Ok(started)) => {
                    first_motion = matches!(started, News::Started(_)).then_some(motion);
                    news.push(started);
                }
                Some(Err(error)) => news.push(News::Trouble(error.to_string())),
                None => self.starting = slot.map(|job| (job, motion)),
            }
        }
        self.tell(editor, focus);
        first_motion.into_iter().for_each(|motion| self.send(Command::Move(motion)));
        let events: Vec<Event> = self.session.iter().flat_map(|session| session.events.try_iter()).collect();
        for event in events {
            match event {
                Event::Snapshot(snapshot) => {
                    let is_altered =
                        self.snapshot.as_ref().is_some_and(|old| old.inquiry.journal != snapshot.inquiry.journal);
                    news.extend(is_altered.then_some(News::Altered));
                    self.snapshot = Some(*snapshot);
                }
                Event::Reply(reply) => {
                    self.unanswered = self.unanswered.saturating_sub(1);
                    if let Reply::State(_) | Reply::Value(_) | Reply::Rows(_) = reply {
                        news.push(News::Said(reply.to_string()));
                    }
                    news.extend(match reply {
                        Reply::State(State::Paused(_)) => Some(News::Paused),
                        Reply::State(State::Ended(_)) => Some(News::Ended),
                        Reply::Refused(why) => Some(News::Trouble(why)),
                        _ => None,
                    });
                }
            }
        }
        news
    }

    fn start(&mut self, compiled: Compiled, editor: &mut Editor, services: &Services) -> Result<News> {
        let plan = compiled.problems.is_empty().then(|| compiled.plan.clone());
        editor.accept_check(compiled);
        let Some(plan) = plan else { return Ok(News::Refused) };
        let live = Arc::new(LiveTraps::new()?);
        let options = Options { live_traps: Some(live.clone()), ..services.options.clone().for_debugging() };
        *self = Self {
            session: Some(Session::start(plan, options, services.wake.clone())?),
            pauses_on_trap: self.pauses_on_trap,
            watches: self.watches.clone(),
            ..Self::default()
        };
        Ok(News::Started(live))
    }

    fn tell(&mut self, editor: &Editor, focus: &Focus) {
        let Some(session) = &self.session else { return };
        if self.told.focus != *focus && session.focus(focus.clone()) {
            self.told.focus = focus.clone();
        }
        if self.told.watches != self.watches {
            self.told.watches = self.watches.clone();
            self.send(Command::Unwatch(Which::All));
            self.watches.clone().into_iter().for_each(|text| self.send(Command::Watch(text)));
        }
        let breakpoints = &editor.document().breakpoints;
        if self.outcome().is_none() && self.told.breakpoints != *breakpoints {
            self.told.breakpoints.clone_from(breakpoints);
            self.send(Command::SetBreakpoints(breakpoints.clone()));
        }
        if self.told.pauses_on_trap != self.pauses_on_trap {
            self.told.pauses_on_trap = self.pauses_on_trap;
            self.send(Command::Catch(self.pauses_on_trap));
        }
    }

    pub fn send(&mut self, command: Command) {
        self.unanswered += usize::from(self.session.as_ref().is_some_and(|session| session.send(command)));
    }
}
