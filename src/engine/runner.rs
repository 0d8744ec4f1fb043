//! Taking one batch through one stage.

use std::{
    sync::{
        Arc, Condvar, Mutex, PoisonError,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

use super::{Crossing, Journal, Mishap, Pass, Scouts, Side, Spot, diagnosis, guard};
use crate::{
    error::{Error, Result, lock},
    flow::{Plan, Step},
    format::Records,
    node::{Context, Operation, Ordered, Output, Parcel, both_versions},
    trap::{Failed, Spellings},
    tuple::{Batch, Type, keys},
};

/// What a step does, for the length of one stage.
pub enum Work {
    Pure(Arc<dyn Operation>),
    InTurn(Turnstile),
}

/// Lets workers at an ordered node's state one at a time, in input order.
pub struct Turnstile {
    state: Arc<Mutex<Box<dyn Ordered>>>,
    key: Option<Vec<(usize, Type)>>,
    turn: Mutex<u64>,
    moved: Condvar,
}

impl Turnstile {
    pub fn new(state: Arc<Mutex<Box<dyn Ordered>>>) -> Self {
        let key = lock(&state).key().map(<[_]>::to_vec);
        Self { state, key, turn: Mutex::new(0), moved: Condvar::new() }
    }

    fn run(&self, number: u64, input: &Batch, cancelled: &AtomicBool) -> Result<Output> {
        let keys = self.key.as_ref().map(|key| keys::of_fields(input, key));
        let mut turn = lock(&self.turn);
        while *turn != number {
            // A batch that failed outright never takes its turn, and the run is then cancelled.
            if cancelled.load(Ordering::Relaxed) {
                return Err(Error::internal("a worker outlived its run"));
            }
            turn = self.moved.wait_timeout(turn, Duration::from_millis(50)).unwrap_or_else(PoisonError::into_inner).0;
        }
        let output = lock(&self.state).run(input, keys.as_ref().map_or(&[], |keys| keys));
        *turn += 1;
        self.moved.notify_all();
        Ok(output)
    }
}

pub struct Runner {
    pub plan: Arc<Plan>,
    pub stage: usize,
    /// One for each step after the first.
    pub work: Vec<Work>,
    pub journal: Journal,
    pub scouts: Scouts,
    pub cancelled: Arc<AtomicBool>,
}

impl Runner {
    pub fn is_cancelled(&self) -> bool {
        self.cancelled.load(Ordering::Relaxed)
    }

    pub fn takes_turns(&self) -> bool {
        self.work.iter().any(|work| matches!(work, Work::InTurn(_)))
    }

    /// `number` counts the stage's batches from 0.
    pub fn run(&self, number: u64, parcel: Parcel) -> Result<Pass> {
        let mut began = Instant::now();
        let mut lap = || std::mem::replace(&mut began, Instant::now()).elapsed();
        let Records { mut batch, mut faults, skipped, provenance } = parcel()?;
        self.journal.at(self.stage, number, 0).alter_records(&mut batch, &mut faults);
        let warnings = std::mem::take(&mut faults.warnings);
        let mut output = match skipped.as_slice() {
            [] => Output::surviving(batch.clone(), faults),
            _ => Output::keeping(
                &batch,
                (0..batch.len() as u32).filter(|row| skipped.binary_search(row).is_err()).collect(),
                faults,
            ),
        };
        output.faults.warnings = warnings;
        let mut crossings = vec![Crossing { input: batch, output, merged: None, elapsed: lap() }];
        let context = Context { file: provenance.file.as_deref() };
        for (step, work) in self.plan.stages[self.stage].steps[1..].iter().zip(&self.work) {
            let ((mut input, merged), journal) =
                (self.input_of(step, &crossings), self.journal.at(self.stage, number, crossings.len()));
            journal.set_fields(Side::Input, &mut input);
            let output = journal.around(&input, |input| match work {
                Work::Pure(operation) => {
                    let run = |input: &Batch| guard::narrowed(input, &|rows| operation.run(rows, &context));
                    // What holds rows deals with update blocks itself.
                    Ok(if self.plan.nodes[step.node].absorbs(step.inlet) {
                        run(input)
                    } else {
                        both_versions(input, run)
                    }?)
                }
                Work::InTurn(turnstile) => turnstile.run(number, input, &self.cancelled),
            })?;
            output.faults.error.clone().map_or(Ok(()), Err)?;
            crossings.push(Crossing { input, output, merged, elapsed: lap() });
        }
        let (mishaps, spellings, warnings, sightings) = Default::default();
        let mut pass =
            Pass { stage: self.stage, number, provenance, crossings, mishaps, spellings, warnings, sightings };
        self.place_faults(&mut pass);
        pass.sightings = self.scouts.search(&self.plan, &pass);
        Ok(pass)
    }

    fn input_of(&self, step: &Step, crossings: &[Crossing]) -> (Batch, Option<Vec<(u32, u32)>>) {
        let port = self.plan.nodes[step.node].inputs[step.inlet.unwrap_or(0)].port;
        let batches: Vec<&Batch> =
            step.feeders.iter().map(|&feeder| &crossings[feeder].output.ports[port].batch).collect();
        if let [only] = *batches {
            return (only.clone(), None);
        }
        let sources: Vec<(u32, u32)> = (0..)
            .zip(&batches)
            .flat_map(|(feeder, batch)| (0..batch.len() as u32).map(move |row| (feeder, row)))
            .collect();
        let (all, order) = Batch::interleaved(&batches);
        (all, Some(order.iter().map(|&row| sources[row as usize]).collect()))
    }

    fn place_faults(&self, pass: &mut Pass) {
        let count = pass.crossings.iter().map(|crossing| crossing.output.faults.failures.len()).sum();
        let (mut mishaps, mut spellings) = (Vec::with_capacity(count), Spellings::for_failures(count));
        let (mut warnings, mut failed) = (Vec::new(), Failed::default());
        for (index, (step, crossing)) in self.plan.stages[self.stage].steps.iter().zip(&pass.crossings).enumerate() {
            let trap = self.plan.nodes[step.node].trap;
            for (row, failure) in &crossing.output.faults.failures {
                let spot = Spot {
                    transaction: crossing.input.origin(*row),
                    step: index as u32,
                    side: Side::Failure,
                    row: *row,
                };
                let props = trap.map(|trap| &self.plan.traps[trap].props);
                let spelled = props.map(|props| {
                    diagnosis::write_up(&self.plan, pass, spot, failure, &mut failed);
                    spellings.add(&failed, props)
                });
                let is_logged = props.is_some_and(|props| props.log_stack_trace);
                let cause = is_logged.then(|| xxhash_rust::xxh3::xxh3_64(failed.cause().as_bytes()));
                mishaps.push(Mishap { spot, trap, spelled, cause, failure: failure.clone() });
            }
            warnings.extend(
                crossing
                    .output
                    .faults
                    .warnings
                    .iter()
                    .map(|(row, warning)| (pass.spot(index, Side::Failure, *row), warning.clone())),
            );
        }
        mishaps.sort_by_key(|mishap| mishap.spot);
        warnings.sort_by_key(|(spot, _)| *spot);
        (pass.mishaps, pass.spellings, pass.warnings) = (mishaps, spellings, warnings);
    }
}
