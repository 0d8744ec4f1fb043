//! The threads that run a stage, a bounded way ahead of whoever takes their passes.

use std::{
    sync::{Arc, Mutex, atomic::Ordering},
    thread,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, SendTimeoutError, Sender, bounded};

use super::{Pass, runner::Runner};
use crate::{
    error::{Error, Result, catch, lock},
    node::{Feed, Parcel, Size},
};

/// How many promises each worker may be ahead.
const LEAD: usize = 2;
/// Waking a thread takes as long as a quick pass, so a worker hands over this much work at a time where it can.
const HANDOVER: Duration = Duration::from_millis(2);
/// With fewer passes than this in that time, a run of them keeps the other workers waiting for more than it saves.
const MIN_RUN: usize = 8;
/// Expressions are evaluated by recursion.
pub const STACK_BYTES: usize = 16 << 20;

/// Consecutive passes that some worker is making.
struct Promise {
    left: usize,
    passes: Receiver<Vec<Result<Pass>>>,
}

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
    ready: std::vec::IntoIter<Result<Pass>>,
}

/// The start of a stage. Whoever holds its lock takes the next parcels and the next place in the queue.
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
            let mut worker = Worker { runner: runner.clone(), intake: intake.clone(), size, appetite: 1 };
            let thread = thread::Builder::new().name("worker".into()).stack_size(STACK_BYTES);
            thread.spawn(move || while worker.work().is_some() {}).map_err(Error::internal)?;
        }
        Ok(Self { runner, promises, awaited: None, ready: Default::default() })
    }

    pub fn next(&mut self, patience: Duration) -> Result<Next> {
        loop {
            if let Some(pass) = self.ready.next() {
                return pass.map(|pass| Next::Pass(Box::new(pass)));
            }
            let awaited = self.awaited.take().filter(|promise| promise.left > 0);
            let promise = match awaited.map_or_else(|| self.promises.recv_timeout(patience), Ok) {
                Ok(promise) => self.awaited.insert(promise),
                Err(RecvTimeoutError::Timeout) => return Ok(Next::NotYet),
                Err(RecvTimeoutError::Disconnected) => return Ok(Next::End),
            };
            self.ready = match promise.passes.recv_timeout(patience) {
                Ok(passes) => passes.into_iter(),
                Err(RecvTimeoutError::Timeout) => return Ok(Next::NotYet),
                Err(RecvTimeoutError::Disconnected) => return Err(Error::internal("a worker ended without its batch")),
            };
            promise.left -= self.ready.len();
        }
    }
}

impl Drop for Workers {
    /// Workers are not waited for: one may be blocked on a pipe, and none of them writes anything.
    fn drop(&mut self) {
        self.runner.cancelled.store(true, Ordering::Relaxed);
    }
}

struct Worker {
    runner: Arc<Runner>,
    intake: Arc<Mutex<Option<Intake>>>,
    size: Size,
    /// How many parcels it expects to get through in [`HANDOVER`].
    appetite: usize,
}

impl Worker {
    /// Makes and keeps one promise. Gives nothing once there is no more to do.
    fn work(&mut self) -> Option<()> {
        let (keep, passes) = bounded(1);
        let (first, mut parcels) = self.take_parcels(passes).map(|(first, parcels)| (first, parcels.into_iter()))?;
        let mut numbers = first..;
        while parcels.len() > 0 {
            // Passes can turn slow, and then large, so what is held back is bounded by time as well.
            let (began, mut made) = (Instant::now(), Vec::new());
            for (parcel, number) in parcels.by_ref().zip(&mut numbers) {
                made.push(catch(|| self.runner.run(number, parcel?)).unwrap_or_else(|panic| Err(panic.into())));
                if began.elapsed() > HANDOVER {
                    break;
                }
            }
            self.appetite = (made.len() as f64 * HANDOVER.div_duration_f64(began.elapsed())) as usize;
            self.hand_over(made, &keep)?;
        }
        Some(())
    }

    /// With the number of the first.
    fn take_parcels(&self, passes: Receiver<Vec<Result<Pass>>>) -> Option<(u64, Vec<Result<Parcel>>)> {
        let mut guard = lock(&self.intake);
        // Taken out, so that the end of the input or an error closes the queue by dropping it.
        let mut intake = guard.take().filter(|_| !self.runner.is_cancelled())?;
        let next = |feed: &mut dyn Feed| catch(|| feed.next(self.size)).unwrap_or_else(|panic| Err(panic.into()));
        let mut parcels = vec![next(&mut *intake.feed).transpose()?];
        // Whoever came next would wait at an ordered node for all of them.
        let most = if self.runner.takes_turns() || self.appetite < MIN_RUN { 1 } else { self.appetite };
        while parcels.len() < most && parcels.last()?.is_ok() && intake.feed.continues() {
            parcels.extend(next(&mut *intake.feed).transpose());
        }
        intake.promises.send(Promise { left: parcels.len(), passes }).ok()?;
        let first = intake.number;
        intake.number += parcels.len() as u64;
        *guard = parcels.last()?.is_ok().then_some(intake);
        Some((first, parcels))
    }

    /// A promise that is still queued outlives its run, so the wait cannot rely on it being dropped.
    fn hand_over(&self, mut made: Vec<Result<Pass>>, keep: &Sender<Vec<Result<Pass>>>) -> Option<()> {
        loop {
            match keep.send_timeout(made, Duration::from_millis(50)) {
                Err(SendTimeoutError::Timeout(unsent)) if !self.runner.is_cancelled() => made = unsent,
                sent => return sent.ok(),
            }
        }
    }
}
