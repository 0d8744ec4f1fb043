//! The rounds between stages, which bring together rows that belong together.

use super::{
    exchange::{Channel, ROW_BITS},
    rounds::spread_of,
    task::Task,
};
use crate::{
    error::{Error, Result},
    node::{Shape, Spread, spill::order_of},
    tuple::{Batch, Column, cell::Read, keys},
};

/// The partition of each row, by an encoded key.
pub fn by_key(keys: &[Column], partitions: usize) -> impl Fn(usize) -> usize {
    move |row| keys::stable_hash(keys::bytes(keys, row), 0) as usize % partitions
}

/// The task that each row came from, by the number in its last column.
fn origins(rows: &Batch) -> impl Fn(usize) -> usize {
    let numbers = rows.columns.last().map(|column| i64::values(column.array())).unwrap_or_default();
    |row| (numbers[row] >> ROW_BITS) as usize
}

fn misplanned() -> Error {
    Error::internal("a round does not fit its node")
}

/// Each group's row goes to the partition of its first row, which restores the order that groups were first seen in.
pub fn reduce(task: &Task, node: usize) -> Result<()> {
    let Some(Spread::ByKey(start)) = spread_of(&task.plan.nodes[node]) else { return Err(misplanned()) };
    let (schedule, mut gathering) = (&task.job.schedule, start(task.job.memory));
    let mut rows = task.inbox.take(Channel::held(node))?.peekable();
    // With no key there is one group even without rows, and only one partition may give it.
    if rows.peek().is_none() && by_key(&keys::encode(&[], 1), schedule.partitions)(0) != task.index {
        return Ok(());
    }
    rows.try_for_each(|rows| gathering.consume(&rows?))?;
    let (mut feed, home) = (gathering.emit()?.feed, schedule.home(&task.plan, node));
    while let Some(parcel) = feed.next(task.job.batch)? {
        let groups = parcel()?.batch;
        let origin = origins(&groups);
        task.outbox.deal(Channel::ready(node), schedule.partitions, &groups, |row| home(origin(row)))?;
    }
    Ok(())
}

/// Every task has the same sample, and so draws the same bounds. Rows that tie fall in one range.
pub fn route(task: &Task, node: usize) -> Result<()> {
    let Some(Spread::Sorted(keys)) = spread_of(&task.plan.nodes[node]) else { return Err(misplanned()) };
    let partitions = task.job.schedule.partitions;
    let Some(sample) = Batch::gathered(task.inbox.take(Channel::notes(node))?.collect::<Result<_>>()?) else {
        return Ok(());
    };
    let order = order_of(&sample, &keys);
    let bounds =
        sample.pick(&(1..partitions).map(|bound| order[bound * order.len() / partitions]).collect()).detached();
    task.inbox.take(Channel::held(node))?.try_for_each(|rows| {
        let (rows, mut passed) = (rows?, 0);
        let mut ranges = vec![0; rows.len()];
        for row in order_of(&Batch::concat(&[&bounds, &rows]), &keys) {
            match (row as usize).checked_sub(bounds.len()) {
                Some(row) => ranges[row] = passed,
                None => passed += 1,
            }
        }
        task.outbox.deal(Channel::ready(node), partitions, &rows, |row| ranges[row])
    })
}

/// The rows come in the order of their tasks, so the node itself finds those that are not first.
pub fn find_repeats(task: &Task, stage: usize, node: usize) -> Result<()> {
    let Shape::Ordered(start) = &task.plan.nodes[node].shape else { return Err(misplanned()) };
    let (mut distinct, tasks) = (start(), &task.job.schedule.tasks[stage]);
    distinct.set_memory(task.job.memory);
    task.inbox.take(Channel::held(node))?.try_for_each(|rows| {
        let output = distinct.take(&rows?);
        output.faults.error.map_or(Ok(()), Err)?;
        let (repeats, channel) = (&output.ports[1].batch, Channel::repeats(node, stage));
        let origin = origins(repeats);
        // Tasks of earlier stages have already been told.
        let mut told = repeats.dealt(tasks.end, origin).filter(|(origin, _)| tasks.contains(origin));
        told.try_for_each(|(origin, rows)| task.outbox.send(channel, origin - tasks.start, &rows))
    })
}
