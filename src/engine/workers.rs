//! The threads that run a stage, a bounded way ahead of whoever takes their passes.

use std::{
    sync::{Arc, Mutex, atomic::Ordering},
    thread,
    time::Duration,
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::{Pass, runner::Runner};
use crate::{
    error::{Error, Result, catch, lock},
    node::{Feed, Size},
};

/// How many batches each worker may be ahead.
const LEAD: usize = 2;
/// Expressions are evaluated by recursion.
pub const STACK_BYTES: usize = 16 << 20;

/// A pass that some worker is making.
type Promise = Receiver<Result<Pass>>;

pub enum Next {
    Pass(Box<Pass>),
    NotYet,
    End,
}

pub struct Workers {
    runner: Arc<Runner>,
    /// In input order.
    promises: Receiver<Promise>,
    awaited: Option<Promise>,
}

/// The start of a stage. Whoever holds its lock takes the next parcel and the next place in the queue.
struct Intake {
    feed: Box<dyn Feed>,
    number: u64,
    promises: Sender<Promise>,
}

impl Workers {
    pub fn start(runner: Runner, feed: Box<dyn Feed>, threads: usize, size: Size) -> Result<Self> {
        let (promise, promises) = bounded(LEAD * threads);
        let (runner, intake) =
            (Arc::new(runner), Arc::new(Mutex::new(Some(Intake { feed, number: 0, promises: promise }))));
        for _ in 0..threads {
            let (runner, intake) = (runner.clone(), intake.clone());
            let worker = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            worker.spawn(move || while work(&runner, &intake, size).is_some() {}).map_err(Error::internal)?;
        }
        Ok(Self { runner, promises, awaited: None })
    }

    pub fn next(&mut self, patience: Duration) -> Result<Next> {
        let promise = match self.awaited.take().map_or_else(|| self.promises.recv_timeout(patience), Ok) {
            Ok(promise) => promise,
            Err(RecvTimeoutError::Timeout) => return Ok(Next::NotYet),
            Err(RecvTimeoutError::Disconnected) => return Ok(Next::End),
        };
        match promise.recv_timeout(patience) {
            Ok(pass) => pass.map(|pass| Next::Pass(Box::new(pass))),
            Err(RecvTimeoutError::Timeout) => {
                self.awaited = Some(promise);
                Ok(Next::NotYet)
            }
            Err(RecvTimeoutError::Disconnected) => Err(Error::internal("a worker ended without its batch")),
        }
    }
}

impl Drop for Workers {
    /// Workers are not waited for: one may be blocked on a pipe, and none of them writes anything.
    fn drop(&mut self) {
        self.runner.cancelled.store(true, Ordering::Relaxed);
    }
}

/// Makes one pass. Gives nothing once there is no more to do.
fn work(runner: &Runner, shared: &Mutex<Option<Intake>>, size: Size) -> Option<()> {
    let mut guard = lock(shared);
    // Taken out, so that the end of the input or an error closes the queue by dropping it.
    let mut intake = guard.take().filter(|_| !runner.cancelled.load(Ordering::Relaxed))?;
    let parcel = catch(|| intake.feed.next(size)).unwrap_or_else(|panic| Err(panic.into())).transpose()?;
    let (keep, promise) = bounded(1);
    intake.promises.send(promise).ok()?;
    let number = intake.number;
    intake.number += 1;
    *guard = parcel.is_ok().then_some(intake);
    drop(guard);
    let pass = catch(|| runner.run(number, parcel?)).unwrap_or_else(|panic| Err(panic.into()));
    keep.send(pass).ok()
}
