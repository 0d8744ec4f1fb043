//! Work on all cores, for what a node does between its last input and its first output.

use std::{
    panic::resume_unwind,
    sync::{LazyLock, Mutex},
    thread,
};

use crate::error::lock;

pub fn threads() -> usize {
    static THREADS: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));
    *THREADS
}

/// The results in the order of the items.
pub fn map<T: Send, R: Send>(items: Vec<T>, work: impl Fn(T) -> R + Sync) -> Vec<R> {
    let (helpers, queue) = (threads().min(items.len()).saturating_sub(1), Mutex::new(items.into_iter().enumerate()));
    let share =
        || std::iter::from_fn(|| lock(&queue).next()).map(|(index, item)| (index, work(item))).collect::<Vec<_>>();
    let mut results = thread::scope(|scope| {
        let helpers: Vec<_> = (0..helpers).map(|_| scope.spawn(share)).collect();
        let mut results = share();
        helpers
            .into_iter()
            .for_each(|helper| results.extend(helper.join().unwrap_or_else(|panic| resume_unwind(panic))));
        results
    });
    results.sort_unstable_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}
