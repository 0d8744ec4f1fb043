//! A session whose run is on Spark. It can be watched and stopped, but not paused.

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{Event, Session, Snapshot, Wake, run::Request};
use crate::{
    debug::{Command, Inquiry, Motion, Reply, State},
    engine::{Counts, Options, Outcome, STACK_BYTES},
    error::{Error, Result, catch},
    flow::Plan,
    spark::{self, Cluster, Progress},
};

const TICK: Duration = Duration::from_millis(50);

impl Session {
    /// The job starts at once, and `run` is answered when it ends.
    pub fn start_on(cluster: Cluster, plan: Plan, options: Options, wake: Wake) -> Result<Self> {
        spark::check(&plan)?;
        Self::spawn(move |inbox, outbox| {
            Watcher { plan: Arc::new(plan), options, outbox, wake, began: Instant::now() }.serve(&cluster, inbox)
        })
    }
}

struct Watcher {
    plan: Arc<Plan>,
    options: Options,
    outbox: Sender<Event>,
    wake: Wake,
    began: Instant,
}

impl Watcher {
    fn serve(&self, cluster: &Cluster, inbox: &Receiver<Request>) {
        let (cancelled, mut owed) = (AtomicBool::new(false), 0);
        let mut last = Progress { counts: Counts::new(&self.plan), stage: 0, tasks_done: 0, tasks: 0 };
        self.show(State::Running, &last);
        let show = |progress| {
            last = progress;
            if self.outbox.len() < 2 {
                self.show(State::Running, &last);
            }
        };
        let outcome = thread::scope(|scope| {
            let run = || catch(|| spark::run(&self.plan, &self.options, cluster, &cancelled, show));
            let job =
                thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, run).map_err(Error::internal)?;
            while !job.is_finished() {
                match inbox.recv_timeout(TICK) {
                    Ok(Request::Command(command @ (Command::Stop | Command::Move(Motion::Run)))) => {
                        cancelled.fetch_or(matches!(command, Command::Stop), Ordering::Relaxed);
                        owed += 1;
                    }
                    Ok(Request::Command(_)) => {
                        self.send(Event::Reply(Reply::Refused("a run on Spark can only be stopped".into())))
                    }
                    Ok(Request::Focus(_)) | Err(RecvTimeoutError::Timeout) => {}
                    Err(RecvTimeoutError::Disconnected) => {
                        cancelled.store(true, Ordering::Relaxed);
                        break;
                    }
                }
            }
            job.join().map_err(|_| Error::internal("the job's thread ended by itself"))?.map_err(Error::from)
        });
        let outcome = outcome.unwrap_or_else(Outcome::failed);
        for (index, node) in self.plan.visible() {
            outcome.nodes.get(&node.id).into_iter().for_each(|counts| last.counts.nodes[index] = counts.clone());
        }
        if !outcome.outputs.is_empty() {
            (last.stage, last.tasks_done) = (self.plan.stages.len() - 1, last.tasks);
        }
        let state = State::Ended(Box::new(outcome));
        self.show(state.clone(), &last);
        let later = inbox.iter().filter(|request| matches!(request, Request::Command(_))).map(drop);
        std::iter::repeat_n((), owed).chain(later).for_each(|()| self.send(Event::Reply(Reply::State(state.clone()))));
    }

    fn show(&self, state: State, progress: &Progress) {
        let (plan, bytes_total) = (self.plan.clone(), self.plan.input_size());
        let (journal, cancelled) = Default::default();
        self.send(Event::Snapshot(Box::new(Snapshot {
            state,
            counts: progress.counts.clone(),
            stage: progress.stage,
            bytes_done: bytes_total * progress.tasks_done.min(progress.tasks) as u64 / progress.tasks.max(1) as u64,
            bytes_total,
            tasks: Some((progress.tasks_done.min(progress.tasks), progress.tasks)),
            elapsed: self.began.elapsed(),
            times: vec![Duration::ZERO; plan.nodes.len()],
            timeline: Vec::new(),
            breakpoints: Vec::new(),
            sample: None,
            held: None,
            source_lines: None,
            inquiry: Inquiry { plan: plan.clone(), journal, batch: self.options.batch, cancelled },
            plan,
        })));
    }

    fn send(&self, event: Event) {
        // With the client gone, the job has been told to stop.
        let _ = self.outbox.send(event);
        (self.wake)();
    }
}
