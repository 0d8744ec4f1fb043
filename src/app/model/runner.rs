//! The window's end of a session.

use std::{path::PathBuf, sync::Arc};

use super::Editor;
use crate::{
    app::services::Services,
    debug::{Command, Motion, Pause, Reply, State, Which},
    engine::{LiveTraps, Options, Outcome},
    error::Result,
    flow::{Compiled, Plan, SavedBreakpoint},
    format::{Destination, identity},
    session::{Event, Focus, Job, Session, Snapshot},
    spark::Cluster,
    trap::TrapRecord,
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
    /// With where its failures go, unless it runs a record that is already trapped, or is on Spark.
    Started(Option<Arc<LiveTraps>>),
    /// The flow has problems, so it did not start.
    Refused,
    /// It would replace these files, so it did not start.
    Asks(Vec<PathBuf>),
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
    pub aggregates_warnings: bool,
    /// Where Run goes, if not to this machine. Stepping is always done here.
    pub cluster: Option<Cluster>,
    /// Whether the latest run went there.
    pub is_remote: bool,
    pub watches: Vec<String>,
    /// The editor's revision when the run started.
    pub revision: u64,
    /// The files that the user is being asked about, and what the run is to do if they may be replaced.
    pub question: Option<(Vec<PathBuf>, Motion)>,
    session: Option<Session>,
    /// A fresh check pins the inputs for the run. The motion follows it.
    starting: Option<(Job<Start>, Motion)>,
    /// The trapped record that the run is of, if it is not of the whole input.
    pub single: Option<TrapRecord>,
    /// The user has agreed that the next run may take the place of one that was changed by hand.
    may_discard: bool,
    /// Commands that the session has not answered yet.
    unanswered: usize,
    /// What the session was last told.
    told: Told,
}

enum Start {
    /// With the files that it would replace, and that are not the flow's own.
    Whole(Compiled, Vec<PathBuf>),
    Single(Plan, Motion, Box<TrapRecord>),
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
        (self.starting.is_some() && !self.asks_to_discard()) || self.unanswered > 0
    }

    /// What was changed by hand in a run that could still be kept.
    pub fn unkept_changes(&self) -> Vec<String> {
        let can_be_kept = self.single.is_none() && self.outcome().is_none_or(|outcome| outcome.awaits_keep);
        self.snapshot.as_ref().filter(|_| can_be_kept).map(|it| it.inquiry.journal.descriptions()).unwrap_or_default()
    }

    pub fn asks_to_discard(&self) -> bool {
        self.starting.is_some() && !self.may_discard && !self.unkept_changes().is_empty()
    }

    pub fn discard(&mut self, agrees: bool) {
        self.may_discard = agrees;
        self.starting.take_if(|_| !agrees);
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
            Activity::Idle => self.start_whole(motion, editor, services),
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
        match (self.single.clone(), self.pause().and_then(|pause| pause.at.as_ref())) {
            (Some(record), _) => self.single_out(record, editor, services),
            (None, Some(at)) => {
                self.start_whole(Motion::Goto { source: Some(at.source.clone()), record: at.record }, editor, services)
            }
            (None, None) => {}
        }
    }

    pub fn start_whole(&mut self, motion: Motion, editor: &Editor, services: &Services) {
        let (check, owned) = (editor.check(services), editor.owned.clone());
        let prepare = move || {
            let compiled = check();
            let outputs = compiled
                .plan
                .nodes
                .iter()
                .filter_map(|node| node.writes.as_deref())
                .filter(|path| !Destination::is_stream(path));
            let is_foreign = |path: &PathBuf| !owned.contains(path) && path.metadata().is_ok_and(|file| file.len() > 0);
            let foreign =
                outputs.map(identity).filter(|path| is_foreign(path) && compiled.plan.follower().is_none()).collect();
            Ok(Start::Whole(compiled, foreign))
        };
        self.starting = Some((Job::spawn(&services.wake, prepare), motion));
    }

    /// Starts a run that writes nothing, and pauses just before the record fails.
    pub fn single_out(&mut self, record: TrapRecord, editor: &Editor, services: &Services) {
        let replayer = editor.replayer(services);
        let stage =
            move || replayer.single_out(&record).map(|(plan, motion)| Start::Single(plan, motion, Box::new(record)));
        self.starting = Some((Job::spawn(&services.wake, stage), Motion::Step));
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
        if !self.asks_to_discard()
            && let Some((job, motion)) = self.starting.take()
        {
            let mut slot = Some(job);
            let started = |start: Result<Start>| {
                let start = start?;
                let own = if let Start::Single(_, own, _) = &start { Some(own.clone()) } else { None };
                self.start(start, &motion, editor, services).map(|started| (started, own))
            };
            match Job::take(&mut slot).map(started) {
                Some(Ok((News::Asks(files), _))) => self.question = Some((files, motion)),
                Some(Ok((started, own))) => {
                    first_motion = matches!(started, News::Started(_)).then(|| own.unwrap_or(motion));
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

    fn start(&mut self, start: Start, motion: &Motion, editor: &mut Editor, services: &Services) -> Result<News> {
        self.may_discard = false;
        let cluster = self.cluster.clone().filter(|_| matches!((&start, motion), (Start::Whole(..), Motion::Run)));
        let (plan, live, single) = match start {
            Start::Single(plan, _, record) => (plan, None, Some(*record)),
            Start::Whole(compiled, foreign) => {
                let plan = compiled.problems.is_empty().then(|| compiled.plan.clone());
                editor.accept_check(compiled);
                let Some(plan) = plan else { return Ok(News::Refused) };
                if !foreign.is_empty() {
                    return Ok(News::Asks(foreign));
                }
                (plan, cluster.is_none().then(LiveTraps::new).transpose()?.map(Arc::new), None)
            }
        };
        let options = Options {
            live_traps: live.clone(),
            dry_run: single.is_some(),
            aggregate_warnings: self.aggregates_warnings,
            on_start: give_way,
            ..services.options.clone().for_debugging()
        };
        *self = Self {
            is_remote: cluster.is_some(),
            session: Some(match cluster {
                Some(cluster) => Session::start_on(cluster, plan, options, services.wake.clone())?,
                None => Session::start(plan, options, services.wake.clone())?,
            }),
            cluster: self.cluster.clone(),
            pauses_on_trap: self.pauses_on_trap,
            watches: self.watches.clone(),
            single,
            aggregates_warnings: self.aggregates_warnings,
            revision: editor.revision,
            ..Self::default()
        };
        Ok(News::Started(live))
    }

    fn tell(&mut self, editor: &Editor, focus: &Focus) {
        let Some(session) = self.session.as_ref().filter(|_| !self.is_remote) else { return };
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

/// With a worker on every core, the window's thread would otherwise wait in the middle of a frame.
fn give_way() {
    // Only on Linux does this apply to one thread and those that it starts. If it is refused, frames are just less even.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::nice(10);
}
