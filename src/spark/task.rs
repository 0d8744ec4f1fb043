//! The executor's side: one task of one round.

use std::{io, path::Path, sync::Arc};

use super::{
    exchange::{Channel, Inbox, Outbox, write_block},
    job::{Job, Report},
    regroup,
    rounds::Work,
    stage,
};
use crate::{
    error::{Error, Result, catch},
    flow::Plan,
    node::Registry,
};

pub struct Task {
    pub job: Job,
    pub plan: Plan,
    /// Its place in its round.
    pub index: usize,
    pub threads: usize,
    pub inbox: Inbox,
    pub outbox: Outbox,
}

/// A task that fails says so in its report, since trying again would not help. Only one that dies is retried.
pub fn run_task(job: &Path, inbox: &Path, [round, index, threads]: [usize; 3], registry: &Registry) -> Result<()> {
    // The driver script holds our input open. If its executor dies, another attempt will soon be writing the same parts.
    std::thread::spawn(|| {
        let _ = io::copy(&mut io::stdin(), &mut io::sink());
        std::process::exit(1)
    });
    let work = || {
        let text = std::fs::read(job).map_err(|error| Error::reading(job, &error))?;
        let job: Job = serde_json::from_slice(&text)
            .map_err(|error| Error::internal(format!("the executors' program does not match this one: {error}")))?;
        let work = job.schedule.rounds[round].work;
        let task = Arc::new(Task {
            plan: job.plan(registry)?,
            job,
            index,
            threads,
            inbox: Inbox::read(inbox)?,
            outbox: Outbox::default(),
        });
        let quietly = |()| Report::default();
        let report = match work {
            Work::Stage(number) => stage::run(&task, number, None),
            Work::Survey { stage, step } => stage::run(&task, stage, Some(step)),
            Work::Repeats { stage, node } => regroup::find_repeats(&task, stage, node).map(quietly),
            Work::Reduce(node) => regroup::reduce(&task, node).map(quietly),
            Work::Route(node) => regroup::route(&task, node).map(quietly),
        }?;
        task.outbox.flush().map(|()| report)
    };
    let report = catch(work).unwrap_or_else(|panic| Err(panic.into()));
    let report = report.unwrap_or_else(|error: Error| Report { error: Some(error.into()), ..Report::default() });
    write_block(Channel::REPORT, 0, &serde_json::to_vec(&report).map_err(Error::internal)?)
}
