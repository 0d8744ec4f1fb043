//! Cutting a plan into rounds of tasks, such that the parts of each output, in name order, hold the local run's rows.

use std::{
    ops::Range,
    sync::atomic::{AtomicBool, Ordering},
};

use serde::{Deserialize, Serialize};

use super::exchange::Channel;
use crate::{
    error::{Code, Error, Result},
    flow::{Plan, PlanNode},
    format::Destination,
    node::{Changes, Shape, Size, Split, Spread},
};

const MAX_PARTITIONS: usize = 200;

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Work {
    Stage(usize),
    /// A stage as far as a `distinct` step, to learn which keys each task has.
    Survey {
        stage: usize,
        step: usize,
    },
    /// Tells each task which of those keys an earlier task has too.
    Repeats {
        stage: usize,
        node: usize,
    },
    /// Groups an aggregate's rows.
    Reduce(usize),
    /// Deals a sort's rows into ranges.
    Route(usize),
}

#[derive(Serialize, Deserialize)]
pub struct Round {
    pub work: Work,
    pub tasks: usize,
    pub reads: Vec<Channel>,
    /// The earlier rounds that write to those channels.
    pub after: Vec<usize>,
    #[serde(skip)]
    writes: Vec<Channel>,
}

#[derive(Serialize, Deserialize)]
pub struct Schedule {
    pub rounds: Vec<Round>,
    /// For each stage that starts at a source.
    pub splits: Vec<Vec<Split>>,
    /// Each stage's tasks, numbered through the whole job.
    pub tasks: Vec<Range<usize>>,
    /// How many tasks share the rows that a node holds.
    pub partitions: usize,
}

/// Refuses a flow that cannot be shared out.
pub fn check(plan: &Plan) -> Result<()> {
    let refuse =
        |what: String| Err(Error::frontend(Code::NotDistributable, format!("{what}, so it cannot run on Spark")));
    if let Some((node, why)) = plan.nodes.iter().find_map(|node| Some((node, objection(node)?))) {
        return refuse(format!("{}: node `{}` {why}", node.declared, node.id));
    }
    if plan.traps.iter().any(|trap| Destination::is_stream(&trap.path)) {
        refuse("the flow's trap is a pipe".into())
    } else {
        Ok(())
    }
}

fn objection(node: &PlanNode) -> Option<&'static str> {
    Some(match &node.shape {
        _ if node.follows => "follows a growing file",
        _ if node.reads.iter().flat_map(|listing| &listing.files).any(|file| file.fingerprint.is_none()) => {
            "reads standard input or a pipe"
        }
        _ if node.writes.as_deref().is_some_and(Destination::is_stream) => "writes to standard output or a pipe",
        Shape::Ordered(start) if !start().is_distinct() => "must see every row before its own, in order",
        Shape::Blocking(blocking) if blocking.spread().is_none() => "must see all rows on one machine",
        _ if node.changes != Changes::None => "gives updates and deletes, which must be applied in order",
        _ => return None,
    })
}

pub fn spread_of(node: &PlanNode) -> Option<Spread> {
    if let Shape::Blocking(blocking) = &node.shape { blocking.spread() } else { None }
}

impl Schedule {
    /// This reads large text files once, to find where records start.
    pub fn of(plan: &Plan, split_bytes: u64, size: Size, cancelled: &AtomicBool) -> Result<Self> {
        let splits_of = |stage: usize| match &plan.root(stage).shape {
            Shape::Source(source) if !cancelled.load(Ordering::Relaxed) => source.splits(split_bytes, size),
            _ => Ok(Vec::new()),
        };
        let splits: Vec<Vec<Split>> = (0..plan.stages.len()).map(splits_of).collect::<Result<_>>()?;
        let partitions = splits.iter().map(Vec::len).max().unwrap_or_default().clamp(1, MAX_PARTITIONS);
        let mut schedule = Self { rounds: Vec::new(), splits, tasks: Vec::new(), partitions };
        (0..plan.stages.len()).for_each(|stage| schedule.add_stage(plan, stage));
        Ok(schedule)
    }

    fn add(&mut self, work: Work, tasks: usize, reads: Vec<Channel>, writes: Vec<Channel>) {
        let is_needed = |round: &usize| self.rounds[*round].writes.iter().any(|channel| reads.contains(channel));
        let after = (0..self.rounds.len()).filter(is_needed).collect();
        self.rounds.push(Round { work, tasks, reads, after, writes });
    }

    fn add_stage(&mut self, plan: &Plan, stage: usize) {
        let (steps, partitions) = (&plan.stages[stage].steps, self.partitions);
        let root = steps[0].node;
        let (held, ready) = (Channel::held(root), Channel::ready(root));
        let (tasks, mut reads) = match (&plan.nodes[root].shape, spread_of(&plan.nodes[root])) {
            (Shape::Source(_), _) => (self.splits[stage].len(), Vec::new()),
            (_, None) => (1, vec![held, Channel::notes(root)]),
            (_, Some(Spread::InOrder)) => (partitions, vec![held]),
            (_, Some(Spread::Sorted(keys))) if keys.is_empty() => (1, vec![held]),
            (_, Some(Spread::Sorted(_))) => {
                self.add(Work::Route(root), partitions, vec![held, Channel::notes(root)], vec![ready]);
                (partitions, vec![ready])
            }
            (_, Some(Spread::ByKey(_))) => {
                self.add(Work::Reduce(root), partitions, vec![held], vec![ready]);
                (partitions, vec![ready])
            }
        };
        let mut writes = Vec::new();
        for (step, (node, inlet)) in steps.iter().map(|step| (step.node, step.inlet)).enumerate().skip(1) {
            match (&plan.nodes[node].shape, inlet) {
                (Shape::Ordered(_), _) => {
                    let (keys, repeats) = (Channel::held(node), Channel::repeats(node, stage));
                    self.add(Work::Survey { stage, step }, tasks, reads.clone(), vec![keys]);
                    self.add(Work::Repeats { stage, node }, partitions, vec![keys], vec![repeats]);
                    reads.push(repeats);
                }
                (Shape::Join(_), Some(0)) => {
                    reads.push(Channel::held(node));
                    writes.push(Channel::notes(node));
                }
                (Shape::Join(_) | Shape::Blocking(_), _) => writes.extend([Channel::held(node), Channel::notes(node)]),
                _ => {}
            }
        }
        self.add(Work::Stage(stage), tasks, reads, writes);
        let first = self.tasks.last().map_or(0, |tasks| tasks.end);
        self.tasks.push(first..first + tasks);
    }

    /// The partition for rows that a task gives to a node. Later tasks never get earlier partitions.
    pub fn home(&self, plan: &Plan, node: usize) -> impl Fn(usize) -> usize + use<> {
        let feeds = |stage: &usize| plan.stages[*stage].steps[1..].iter().any(|step| step.node == node);
        let feeding: Vec<usize> =
            (0..plan.stages.len()).filter(feeds).flat_map(|stage| self.tasks[stage].clone()).collect();
        let partitions = self.partitions;
        move |task| feeding.partition_point(|&earlier| earlier < task) * partitions / feeding.len()
    }
}
