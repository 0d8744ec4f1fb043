use std::sync::{Arc, atomic::AtomicBool};

use super::{Counts, Options, Recorded, Recording, Scouts, commit::Commit, runner::Runner, workers::Workers};
use crate::{
    error::Result,
    flow::Plan,
    format::tail::Bookmark,
    node::{Emission, Shape},
    tuple::Batch,
};

/// How many of a port's last batches are kept for a look at its latest rows, once they have left the recording.
const TAIL_BATCHES: usize = 4;
const TAIL_ROWS: usize = 500;

/// The part of a run that starts afresh when it goes back to the beginning.
pub struct Attempt {
    pub commit: Commit,
    pub stage: usize,
    pub workers: Option<Workers>,
    pub recording: Recording,
    pub passes: u64,
    /// How many records each stage has had so far.
    pub records: Vec<u64>,
    /// With every pass fetched so far.
    pub counts: Counts,
    pub bytes_before_stage: u64,
    pub bytes: u64,
    /// For each node and port, its last batches that are no longer recorded.
    pub tails: Vec<Vec<Vec<Batch>>>,
}

impl Attempt {
    pub fn new(plan: &Arc<Plan>, options: &Options) -> Result<Self> {
        Ok(Self {
            commit: Commit::open(plan, options)?,
            stage: options.part.as_ref().map_or(0, |part| part.stage()),
            workers: None,
            recording: Recording::default(),
            passes: 0,
            records: vec![0; plan.stages.len()],
            counts: Counts::new(plan),
            bytes_before_stage: 0,
            bytes: 0,
            tails: plan.nodes.iter().map(|node| vec![Vec::new(); node.ports.len()]).collect(),
        })
    }

    pub fn start_workers(
        &mut self,
        plan: &Arc<Plan>,
        options: &Options,
        scouts: &Scouts,
        bookmark: Option<Bookmark>,
    ) -> Result<Workers> {
        let steps = &plan.stages[self.stage].steps;
        let cancelled = Arc::new(AtomicBool::new(false));
        let emission = match &plan.root(self.stage).shape {
            Shape::Source(source)
                if plan.root(self.stage).follows
                    && let Some(feed) = source.follow(bookmark, cancelled.clone()) =>
            {
                Emission { feed, dropped: 0 }
            }
            _ => self.commit.emission(steps[0].node, options.history > 0)?,
        };
        self.counts.nodes[steps[0].node].dropped += emission.dropped;
        let work = steps[1..].iter().map(|step| self.commit.work(step)).collect::<Result<_>>()?;
        let runner = Runner {
            plan: plan.clone(),
            stage: self.stage,
            work,
            journal: options.journal.clone(),
            scouts: scouts.clone(),
            cancelled,
        };
        Workers::start(runner, emission.feed, options.threads.max(1), options.batch)
    }

    /// Commits the oldest recorded pass. False if there is none.
    pub fn retire_oldest(&mut self, plan: &Plan, keep_tails: bool) -> Result<bool> {
        let Some(Recorded { pass, .. }) = self.recording.pop() else { return Ok(false) };
        self.commit.commit(&pass)?;
        for (step, crossing) in plan.stages[pass.stage].steps.iter().zip(pass.crossings) {
            let ports =
                crossing.output.ports.into_iter().filter(|_| keep_tails && !plan.nodes[step.node].absorbs(step.inlet));
            for (tail, emitted) in
                self.tails[step.node].iter_mut().zip(ports).filter(|(_, emitted)| !emitted.batch.is_empty())
            {
                let surplus = if emitted.batch.len() >= TAIL_ROWS {
                    tail.len()
                } else {
                    (tail.len() + 1).saturating_sub(TAIL_BATCHES)
                };
                tail.drain(..surplus);
                tail.push(emitted.batch);
            }
        }
        Ok(true)
    }
}
