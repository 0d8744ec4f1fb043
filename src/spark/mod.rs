//! Running a plan on Apache Spark.
//!
//! The plan is cut into rounds of tasks. Each task is this program, run by the driver script on an executor. It takes
//! and gives blocks of Arrow bytes addressed to tasks of later rounds, and Spark delivers them without looking inside.

mod exchange;
mod job;
mod regroup;
mod rounds;
mod stage;
mod submit;
mod task;

use std::{path::PathBuf, sync::atomic::AtomicBool};

use job::{Job, Report};
pub use rounds::check;
use rounds::{Schedule, Work};
use submit::News;
pub use task::run_task;

use crate::{
    engine::{Counts, Ending, Evidence, Options, Outcome},
    error::{Error, Log, Result},
    flow::Plan,
    format::{parts::StagedFolder, sweep, take_turn},
    trap::publish_parts,
};

#[derive(Clone, Debug, PartialEq)]
pub struct Cluster {
    pub master: String,
    /// Further arguments for `spark-submit`.
    pub options: Vec<String>,
    /// What the executors run. By default this program.
    pub binary: Option<PathBuf>,
    /// About how much input one task reads.
    pub split_bytes: u64,
    /// What one task's nodes may hold.
    pub memory: usize,
}

impl Cluster {
    pub fn new(master: String) -> Self {
        Self { master, options: Vec::new(), binary: None, split_bytes: 64 << 20, memory: 1 << 30 }
    }
}

#[derive(Clone)]
pub struct Progress {
    /// Of the rounds that have ended.
    pub counts: Counts,
    pub stage: usize,
    pub tasks_done: usize,
    pub tasks: usize,
}

/// Runs a plan to its end, or until it is cancelled.
pub fn run(
    plan: &Plan,
    options: &Options,
    cluster: &Cluster,
    cancelled: &AtomicBool,
    mut show: impl FnMut(Progress),
) -> Outcome {
    let mut run = SparkRun {
        plan,
        evidence: Evidence::new(plan),
        log: Log::new(options.log_folder.clone(), options.verbose),
        outputs: Vec::new(),
        traps: Vec::new(),
    };
    let ending = run.stage_folders().and_then(|()| run.submit(options, cluster, cancelled, &mut show));
    run.conclude(ending.unwrap_or_else(Ending::Failed))
}

struct SparkRun<'a> {
    plan: &'a Plan,
    evidence: Evidence,
    log: Log,
    /// Each with its sink.
    outputs: Vec<(usize, StagedFolder)>,
    traps: Vec<StagedFolder>,
}

impl SparkRun<'_> {
    fn stage_folders(&mut self) -> Result<()> {
        check(self.plan)?;
        self.plan.folders().iter().for_each(|folder| sweep(folder));
        let sinks = self.plan.nodes.iter().enumerate().filter_map(|(index, node)| Some((index, node.writes.as_ref()?)));
        self.outputs = sinks.map(|(index, path)| Ok((index, StagedFolder::create(path)?))).collect::<Result<_>>()?;
        self.traps = self.plan.traps.iter().map(|trap| StagedFolder::create(&trap.path)).collect::<Result<_>>()?;
        Ok(())
    }

    fn submit(
        &mut self,
        options: &Options,
        cluster: &Cluster,
        cancelled: &AtomicBool,
        show: &mut dyn FnMut(Progress),
    ) -> Result<Ending> {
        let (plan, submitter) = (self.plan, submit::find_submitter()?);
        let job = Job {
            run: (*plan.run).clone(),
            now: plan.now,
            declared: plan.nodes.iter().map(|node| node.declared.clone()).collect(),
            schedule: Schedule::of(plan, cluster.split_bytes, options.batch, cancelled)?,
            outputs: self.outputs.iter().map(|(sink, folder)| (*sink, folder.path().to_owned())).collect(),
            traps: self.traps.iter().map(|folder| folder.path().to_owned()).collect(),
            batch: options.batch,
            memory: cluster.memory,
            aggregate_warnings: options.aggregate_warnings,
        };
        let (rounds, mut stage, mut tasks_done) = (&job.schedule.rounds, 0, 0);
        let tasks = rounds.iter().map(|round| round.tasks).sum();
        let is_finished = submit::submit(&submitter, &job, cluster, cancelled, &mut |news| {
            match news {
                News::Done(done) => tasks_done = done.max(tasks_done),
                News::Round(round, reports) => {
                    // Every report counts, and the first task's error is the first in the input.
                    let outcomes: Vec<Result<()>> = reports.into_iter().map(|report| self.take(report)).collect();
                    outcomes.into_iter().collect::<Result<()>>()?;
                    if let Some(&Work::Stage(ended)) = rounds.get(round).map(|round| &round.work) {
                        self.evidence.check_fields(plan, ended)?;
                        stage = (ended + 1).min(plan.stages.len() - 1);
                    }
                    tasks_done = rounds.iter().take(round + 1).map(|round| round.tasks).sum();
                }
            }
            show(Progress { counts: self.evidence.counts.clone(), stage, tasks_done, tasks });
            Ok(())
        })?;
        if !is_finished {
            return Ok(Ending::Stopped);
        }
        self.evidence.check_limits(plan)?;
        for (sink, folder) in &self.outputs {
            self.evidence.check_not_emptied(plan, *sink, folder.target(), || folder.would_replace_content())?;
        }
        Ok(Ending::Finished)
    }

    fn take(&mut self, report: Report) -> Result<()> {
        report.evidence.into_iter().for_each(|evidence| self.evidence.absorb(evidence));
        self.log.include(&report.log);
        report.error.map_or(Ok(()), |error| Err(error.into()))
    }

    /// Traps go first: an output must never be seen without the trap that explains what it lacks.
    fn conclude(mut self, ending: Ending) -> Outcome {
        let (mut outcome, is_finished) =
            (Outcome::counted(ending.clone(), self.plan, &self.evidence.counts), ending == Ending::Finished);
        let _turn = self.plan.folders().first().map(|folder| take_turn(folder));
        let publish = || {
            for folder in self.traps {
                outcome.traps.extend(publish_parts(folder, &self.plan.run, is_finished)?);
            }
            for (_, folder) in self.outputs.into_iter().filter(|_| is_finished) {
                let target = folder.target().to_owned();
                folder.publish_as(&target, true)?;
                outcome.outputs.push(target);
            }
            Ok::<(), Error>(())
        };
        if let Err(error) = publish() {
            self.log.error(&error);
            outcome.ending = Ending::Failed(outcome.error().cloned().unwrap_or(error));
        }
        if let Ending::Failed(error) = &ending {
            self.log.error(error);
        }
        Outcome { log: self.log.flush(), ..outcome }
    }
}
