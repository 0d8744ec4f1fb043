use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
};

use crossbeam_channel::{Receiver, bounded};

use super::Wake;
use crate::{
    engine::STACK_BYTES,
    error::{Error, Result, catch},
};

/// One piece of work on a thread of its own. Dropping it abandons the result.
pub struct Job<T>(Receiver<Result<T>>);

impl<T: Send + 'static> Job<T> {
    pub fn spawn(wake: &Wake, work: impl FnOnce() -> Result<T> + Send + 'static) -> Self {
        let (sender, receiver) = bounded(1);
        let (failed, wake) = (sender.clone(), wake.clone());
        let spawned = thread::Builder::new().name("job".into()).stack_size(STACK_BYTES).spawn(move || {
            // Nobody may be waiting any more, which is how a job is abandoned.
            let _ = sender.send(catch(work).unwrap_or_else(|panic| Err(panic.into())));
            wake();
        });
        if let Err(error) = spawned {
            let _ = failed.send(Err(Error::internal(error)));
        }
        Self(receiver)
    }

    /// The result of the job in `slot` if it has finished, which empties the slot. Never waits.
    pub fn take(slot: &mut Option<Self>) -> Option<Result<T>> {
        let result = slot.as_ref()?.0.try_recv().ok()?;
        *slot = None;
        Some(result)
    }
}

/// A job that is told to stop when it is dropped, and keeps its result once it has one.
pub struct Task<T> {
    pub result: Option<Result<T>>,
    job: Option<Job<T>>,
    cancelled: Arc<AtomicBool>,
}

impl<T: Send + 'static> Task<T> {
    pub fn spawn(wake: &Wake, work: impl FnOnce(Arc<AtomicBool>) -> Result<T> + Send + 'static) -> Self {
        let cancelled = Arc::<AtomicBool>::default();
        let flag = cancelled.clone();
        Self { result: None, job: Some(Job::spawn(wake, move || work(flag))), cancelled }
    }

    /// Never waits.
    pub fn poll(&mut self) {
        self.result = Job::take(&mut self.job).or(self.result.take());
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    pub fn value(&self) -> Option<&T> {
        self.result.as_ref()?.as_ref().ok()
    }
}

impl<T> Drop for Task<T> {
    fn drop(&mut self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
