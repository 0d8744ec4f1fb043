use std::{
    sync::Arc,
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, Sender, TryRecvError, bounded};

use super::{Focus, Snapshot, Wake};
use crate::{
    debug::{Command, Debugger, Reply, State},
    engine::{Ending, Options, STACK_BYTES},
    error::{Error, Result, catch},
    flow::Plan,
};

const QUEUE: usize = 256;
const SNAPSHOT_EVERY: Duration = Duration::from_millis(50);

pub(super) enum Request {
    Command(Command),
    Focus(Focus),
}

pub enum Event {
    /// Every command gets exactly one.
    Reply(Reply),
    /// Comes before each reply, and now and then while the run moves.
    Snapshot(Box<Snapshot>),
}

/// A run on a thread of its own. Dropping the session stops the run.
pub struct Session {
    requests: Sender<Request>,
    pub events: Receiver<Event>,
    thread: JoinHandle<()>,
}

impl Session {
    /// Starts paused before the first record.
    pub fn start(plan: Plan, options: Options, wake: Wake) -> Result<Self> {
        Self::spawn(move |inbox, outbox| {
            (options.on_start)();
            let (debugger, focus) = (Debugger::new(Arc::new(plan), options), Focus::default());
            Server { debugger, outbox, wake, focus, owed: 0, elapsed: Duration::ZERO, shown: Instant::now() }
                .serve(inbox);
        })
    }

    pub(super) fn spawn(serve: impl FnOnce(&Receiver<Request>, Sender<Event>) + Send + 'static) -> Result<Self> {
        let ((requests, inbox), (outbox, events)) = (bounded(QUEUE), bounded(QUEUE));
        let thread =
            thread::Builder::new().name("session".into()).stack_size(STACK_BYTES).spawn(move || serve(&inbox, outbox));
        Ok(Self { requests, events, thread: thread.map_err(Error::internal)? })
    }

    /// Never waits. False if the session is too far behind to take the command.
    pub fn send(&self, command: Command) -> bool {
        self.requests.try_send(Request::Command(command)).is_ok()
    }

    /// Chooses the rows that snapshots carry.
    pub fn focus(&self, focus: Focus) -> bool {
        self.requests.try_send(Request::Focus(focus)).is_ok()
    }

    /// Stops the run, and waits until it has cleaned up after itself.
    pub fn close(self) {
        let Self { requests, events, thread } = self;
        drop((requests, events));
        // A panic there has been reported as the run's error.
        let _ = thread.join();
    }
}

struct Server {
    debugger: Debugger,
    outbox: Sender<Event>,
    wake: Wake,
    focus: Focus,
    /// Commands that will be answered when the cursor rests.
    owed: usize,
    elapsed: Duration,
    shown: Instant,
}

impl Server {
    fn serve(mut self, inbox: &Receiver<Request>) {
        self.show();
        loop {
            let request = match self.debugger.state() {
                State::Running => inbox.try_recv(),
                _ => inbox.recv().map_err(|_| TryRecvError::Disconnected),
            };
            match request {
                Ok(Request::Command(command)) => self.command(command),
                Ok(Request::Focus(focus)) => {
                    self.focus = focus;
                    self.show();
                }
                Err(TryRecvError::Empty) => self.advance(),
                Err(TryRecvError::Disconnected) => return self.debugger.end(Ending::Stopped),
            }
        }
    }

    fn command(&mut self, command: Command) {
        let reply = self.guarded(|debugger| debugger.command(command));
        self.owed += usize::from(reply.is_none());
        self.show();
        // A pause or a stop also ends the wait of the command that set the run moving.
        if self.debugger.state() != &State::Running {
            self.settle(Reply::State(self.debugger.state().clone()));
        }
        reply.into_iter().for_each(|reply| self.send(Event::Reply(reply)));
    }

    fn advance(&mut self) {
        let began = Instant::now();
        let reply = self.guarded(Debugger::advance);
        self.elapsed += began.elapsed();
        if reply.is_some() || (self.shown.elapsed() > SNAPSHOT_EVERY && self.outbox.len() < 2) {
            self.show();
        }
        match (reply, self.debugger.state()) {
            (Some(reply), _) => self.settle(reply),
            (None, State::Running) => {}
            (None, state) => self.settle(Reply::State(state.clone())),
        }
    }

    fn guarded(&mut self, work: impl FnOnce(&mut Debugger) -> Option<Reply>) -> Option<Reply> {
        catch(|| work(&mut self.debugger)).unwrap_or_else(|panic| {
            self.debugger.end(Ending::Failed(panic.into()));
            Some(Reply::State(self.debugger.state().clone()))
        })
    }

    fn settle(&mut self, reply: Reply) {
        for _ in 0..std::mem::take(&mut self.owed) {
            self.send(Event::Reply(reply.clone()));
        }
    }

    fn show(&mut self) {
        let snapshot = Snapshot::take(&mut self.debugger, &self.focus, self.elapsed);
        self.send(Event::Snapshot(Box::new(snapshot)));
        self.shown = Instant::now();
    }

    fn send(&self, event: Event) {
        // With the client gone, the next look at the inbox ends the session.
        let _ = self.outbox.send(event);
        (self.wake)();
    }
}
