use std::{path::Path, sync::Arc, time::Duration};

use crossbeam_channel::RecvTimeoutError;

use super::{
    Exit,
    args::{RunArgs, RunCommand},
    check::prepare,
    finish,
    interrupt::Interrupt,
    progress::Progress,
};
use crate::{
    debug::{Command, Motion, Reply, State},
    engine::{Ending, Options, Outcome},
    error::{Error, Log},
    flow::{Document, Plan},
    node::Registry,
    session::{Event, Session},
};

/// How often to look for a signal while waiting.
pub const TICK: Duration = Duration::from_millis(20);

pub fn run(command: &RunCommand, registry: &Registry) -> Exit {
    let (args, cluster) = (&command.run, command.cluster());
    let start = |plan, options| match cluster {
        Some(cluster) => Session::start_on(cluster, plan, options, Arc::new(|| {})),
        None => Session::start(plan, options, Arc::new(|| {})),
    };
    drive(args, registry, args.options(), start, |client, _| {
        client.progress = client.has_the_screen.then(Progress::default);
        // A failure with no trap pauses the run before it ends it.
        while let Reply::State(State::Paused(_)) = client.ask(Command::Move(Motion::Run)) {}
        client.progress = None;
        Ok(())
    })
}

/// What `run` and `debug` share: checking the flow, starting the session, and seeing it to its end.
pub fn drive(
    args: &RunArgs,
    registry: &Registry,
    options: Options,
    start: impl FnOnce(Plan, Options) -> Result<Session, Error>,
    control: impl FnOnce(&mut Client, &Document) -> Result<(), Error>,
) -> Exit {
    let report = args.report.as_deref();
    let (document, plan) = match prepare(&args.flow, registry, options.divert_standard_output) {
        Ok(prepared) => prepared,
        Err(errors) => return refuse(errors, &options, report.filter(|path| may_replace_blindly(path))),
    };
    if let Some(Err(error)) = report.map(|path| plan.check_extra_output(path)) {
        return refuse(vec![error], &options, None);
    }
    finish::tell_notices(&plan);
    let (interrupt, follows) = (Interrupt::listen(), plan.follower().is_some());
    let has_the_screen = !options.verbose && !plan.is_piped();
    let mut client = match start(plan, options.clone()) {
        Ok(session) => Client { session, interrupt, is_stopping: false, has_the_screen, progress: None },
        Err(error) => return refuse(vec![error], &options, report),
    };
    let trouble = control(&mut client, &document).err();
    let outcome = client.stop();
    match (finish::conclude(&outcome, trouble.into_iter().collect(), report), client.interrupt.signal()) {
        (Exit::Success, Some(signal)) if follows || outcome.ending == Ending::Stopped => Exit::Signal(signal),
        (exit, _) => exit,
    }
}

/// With a broken flow there is no knowing what it reads, so only an earlier report is written over.
pub fn may_replace_blindly(report: &Path) -> bool {
    let is_small = |file: std::fs::Metadata| file.len() < 1 << 20;
    let is_report =
        |text: String| text.trim().is_empty() || (text.contains("\"warnings\"") && text.contains("\"error\""));
    !report.is_file() || (report.metadata().is_ok_and(is_small) && std::fs::read_to_string(report).is_ok_and(is_report))
}

pub fn refuse(errors: Vec<Error>, options: &Options, report: Option<&Path>) -> Exit {
    let mut log = Log::new(options.log_folder.clone(), options.verbose);
    errors.iter().for_each(|error| log.error(error));
    let first = errors.first().cloned().unwrap_or_else(|| Error::internal("a flow was refused for no reason"));
    finish::conclude(&Outcome { log: log.flush(), ..Outcome::failed(first) }, errors, report)
}

pub struct Client {
    pub session: Session,
    interrupt: Interrupt,
    is_stopping: bool,
    /// No rows or log lines can land in the middle of a progress bar.
    has_the_screen: bool,
    progress: Option<Progress>,
}

impl Client {
    pub fn is_interrupted(&self) -> bool {
        self.interrupt.signal().is_some()
    }

    /// Sends a command and waits for its answer. A signal stops the run meanwhile.
    pub fn ask(&mut self, command: Command) -> Reply {
        self.session.send(command);
        loop {
            match self.session.events.recv_timeout(TICK) {
                Ok(Event::Reply(reply)) => return reply,
                Err(RecvTimeoutError::Disconnected) => {
                    return Reply::State(State::Ended(Box::new(Outcome::failed(Error::internal(
                        "the session ended by itself",
                    )))));
                }
                _ if self.is_interrupted() && !self.is_stopping => self.is_stopping = self.session.send(Command::Stop),
                Ok(Event::Snapshot(snapshot)) => self.progress.iter_mut().for_each(|progress| progress.show(&snapshot)),
                _ => {}
            }
        }
    }

    /// Stops the run if it has not ended, and gives its outcome.
    fn stop(&mut self) -> Outcome {
        // Answers to earlier commands may still be on their way.
        loop {
            if let Reply::State(State::Ended(outcome)) = self.ask(Command::Stop) {
                return *outcome;
            }
        }
    }
}
