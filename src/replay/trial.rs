//! One unseen run of a case, and what became of each of its records.

use std::{
    hash::{BuildHasher, Hash, Hasher},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::Duration,
};

use foldhash::fast::FixedState;

use super::{Report, case::Case};
use crate::{
    engine::{Counts, Fetch, Options, Pass, Run, Spot},
    error::{Code, Error, Result},
    flow::{Document, Plan},
    node::Shape,
    trap::{Failed, TrapEncoder},
};

pub struct Trial {
    /// One for each of the case's entries.
    pub fates: Vec<Fate>,
    pub counts: Counts,
    /// Each row that a sink took.
    written: foldhash::HashSet<(usize, u64)>,
}

#[derive(Clone, Copy, Default)]
pub struct Fate {
    pub is_met: bool,
    pub has_failed: bool,
    /// Some row of it got to a sink, or to a node that holds rows.
    pub has_arrived: bool,
}

/// The rows that one sink, or one node that holds rows, took from a pass.
pub struct Arrivals<'a> {
    pub plan: &'a Plan,
    pub pass: &'a Pass,
    pub step: usize,
    /// For each prepared row, its entry and what tells it from that entry's other rows.
    pub rows: Vec<(usize, u64)>,
}

pub trait Watcher {
    fn arrive(&mut self, _arrivals: &Arrivals) {}

    fn fail(&mut self, _failed: &Failed) -> Result<()> {
        Ok(())
    }
}

impl Watcher for () {}

pub struct Trials<'a> {
    pub options: &'a Options,
    pub cancelled: &'a AtomicBool,
}

impl Trials<'_> {
    pub fn run(&self, plan: &Plan, case: &Case, watcher: &mut impl Watcher) -> Result<Trial> {
        let Options { threads, batch, .. } = *self.options;
        let mut run = Run::new(Arc::new(plan.clone()), Options { dry_run: true, threads, batch, ..Options::default() });
        run.restart()?;
        let mut trial = Trial {
            fates: vec![Fate::default(); case.entries.len()],
            counts: Counts::new(plan),
            written: Default::default(),
        };
        while !self.cancelled.load(Ordering::Relaxed) {
            let is_last = run.stage() + 1 == plan.stages.len();
            match run.fetch(Duration::from_millis(20))? {
                Fetch::Pass if is_last && let Some(recorded) = run.recording().next_back() => {
                    trial.take_in(plan, &recorded.pass, watcher)?;
                    trial.counts = recorded.counts(plan, Spot::END);
                }
                Fetch::StageEnd if is_last => return Ok(trial),
                Fetch::StageEnd => drop(run.next_stage()?),
                Fetch::Pass | Fetch::NotYet => {}
            }
        }
        Err(Error::frontend(Code::Replay, "the replay was stopped"))
    }
}

impl Trial {
    fn take_in(&mut self, plan: &Plan, pass: &Pass, watcher: &mut impl Watcher) -> Result<()> {
        // What a source now reads from a table's head belongs to no entry.
        let entry_of = |transaction: u32| pass.provenance.original(transaction).map(|original| original.number);
        (0..pass.transactions()).filter_map(entry_of).for_each(|entry| self.fates[entry].is_met = true);
        for (mishap, entry) in
            pass.mishaps.iter().filter_map(|mishap| Some((mishap, entry_of(mishap.spot.transaction)?)))
        {
            self.fates[entry].has_failed = true;
            watcher.fail(&pass.write_up(plan, mishap))?;
        }
        let steps = plan.stages[pass.stage].steps.iter().zip(&pass.crossings).enumerate();
        for (step, (_, crossing)) in steps.filter(|(_, (step, _))| plan.nodes[step.node].absorbs(step.inlet)) {
            let (taken, origins) = (&crossing.output.ports[0], crossing.input.origins());
            let identify = |row| {
                Some((entry_of(origins[taken.parent(row) as usize])?, path_of(plan, pass, step, taken.parent(row))))
            };
            let rows: Vec<_> =
                (0..taken.batch.len() as u32).map(|row| identify(row).unwrap_or((usize::MAX, 0))).collect();
            for row in rows.iter().filter(|(entry, _)| *entry != usize::MAX) {
                self.fates[row.0].has_arrived = true;
                self.written.insert(*row);
            }
            watcher.arrive(&Arrivals { plan, pass, step, rows });
        }
        Ok(())
    }
}

/// A row's values may change with the flow, so it is known by its way: which input of a union, which piece of a split.
fn path_of(plan: &Plan, pass: &Pass, last: usize, row: u32) -> u64 {
    let (steps, mut hasher) = (&plan.stages[pass.stage].steps, FixedState::default().build_hasher());
    plan.nodes[steps[last].node].id.hash(&mut hasher);
    for (index, row) in pass.trail(plan, last, row) {
        let (step, node) = (&steps[index], &plan.nodes[steps[index].node]);
        let Some(((feeder, given), inlet)) = pass.crossings[index].feeder_of(step, row).zip(step.inlet) else { break };
        let emitted = &pass.crossings[feeder].output.ports[node.inputs[inlet].port];
        let piece = given - emitted.children(emitted.parent(given)..emitted.parent(given) + 1).start;
        if inlet > 0 {
            (&node.id, inlet).hash(&mut hasher);
        }
        if piece > 0 {
            (&plan.nodes[steps[feeder].node].id, piece).hash(&mut hasher);
        }
    }
    hasher.finish()
}

/// Keeps what still fails, and the rows that sinks missed.
pub struct Recovery<'a> {
    pub case: &'a Case,
    /// The same records through the flow that trapped them, if that can still be run.
    pub before: Option<&'a Trial>,
    pub old_flow: &'a Document,
    pub report: &'a mut Report,
    pub encoder: &'a mut TrapEncoder,
}

impl Watcher for Recovery<'_> {
    fn fail(&mut self, failed: &Failed) -> Result<()> {
        self.encoder.write(failed).map_err(|error| Error::writing(&std::env::temp_dir(), &error))
    }

    fn arrive(&mut self, Arrivals { plan, pass, step, rows }: &Arrivals) {
        let node = &plan.nodes[plan.stages[pass.stage].steps[*step].node];
        let is_missed = |row: &(usize, u64)| match (self.before, self.case.entries.get(row.0)) {
            (_, None) => false,
            (Some(before), _) if before.fates[row.0].has_failed => !before.written.contains(row),
            (_, Some(entry)) => entry.failed_in.iter().any(|failed| self.old_flow.feeds(failed, &node.id)),
        };
        let missed: Vec<u32> = (0..).zip(rows).filter(|(_, row)| is_missed(row)).map(|(index, _)| index).collect();
        if missed.is_empty() {
            return;
        }
        let (taken, steps) = (&pass.crossings[*step].output.ports[0], &plan.stages[pass.stage].steps);
        let passed = |row| pass.trail(plan, *step, taken.parent(row)).map(|(step, _)| &plan.nodes[steps[step].node]);
        let ordered =
            |row| passed(row).find(|node| matches!(node.shape, Shape::Ordered(_))).map(|node| node.id.as_str());
        let obstacle = Some(self.case.node()).filter(|_| !self.case.enters_at_source());
        match (&node.shape, obstacle.or(missed.iter().find_map(|&row| ordered(row)))) {
            (Shape::Sink(sink), None) => self.report.recover(node, sink, taken.batch.pick(&missed.into()).detached()),
            (_, obstacle) => drop(self.report.held_by.insert(obstacle.unwrap_or(&node.id).to_owned())),
        }
    }
}
