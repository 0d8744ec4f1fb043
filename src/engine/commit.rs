//! What a run keeps and stages as passes leave the recording. Dropping it undoes all of that.

use std::{
    cell::RefCell,
    path::PathBuf,
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use super::{
    Options, Part, Pass, Spot,
    runner::{Turnstile, Work},
    verdict::Tally,
};
use crate::{
    error::{Error, Result, lock},
    flow::{Plan, PlanNode, Step},
    format::{Destination, Staged, sweep, take_turn},
    node::{Context, Emission, Gathering, Lookup, Ordered, Row, Shape, SinkWriter},
    trap::TrapWriter,
    tuple::Batch,
};

/// What one node holds for the length of a run.
enum State {
    None,
    Ordered(Arc<Mutex<Box<dyn Ordered>>>),
    Gathering(Box<dyn Gathering>),
    Lookup(RefCell<Box<dyn Lookup>>),
    File(Box<dyn SinkWriter>, Staged),
}

pub struct Commit {
    plan: Arc<Plan>,
    part: Option<Arc<dyn Part>>,
    states: Vec<State>,
    /// Empty unless the run stages its files.
    traps: Vec<TrapWriter>,
    pub tally: Tally,
    /// What each node has cost so far, on all threads.
    pub times: Vec<Duration>,
}

/// The files that a run left.
#[derive(Default)]
pub struct Published {
    pub outputs: Vec<PathBuf>,
    pub traps: Vec<PathBuf>,
}

impl Commit {
    /// Opens every output at once, so that one that cannot be written is found before any work is done.
    pub fn open(plan: &Arc<Plan>, options: &Options) -> Result<Self> {
        let (writes_files, memory) = (!options.dry_run && plan.follower().is_none(), plan.share_of(options.memory));
        if writes_files && options.part.is_none() {
            plan.folders().iter().for_each(|folder| sweep(folder));
        }
        let states = plan.nodes.iter().map(|node| start(node, writes_files, memory)).collect::<Result<_>>()?;
        let traps = plan
            .traps
            .iter()
            .filter(|_| writes_files)
            .map(|trap| TrapWriter::new(&trap.path, trap.props.clone(), plan.run.clone()));
        Ok(Self {
            plan: plan.clone(),
            part: options.part.clone(),
            states,
            traps: traps.collect(),
            tally: Tally::new(plan),
            times: vec![Duration::ZERO; plan.nodes.len()],
        })
    }

    /// The rows that a stage starts with.
    pub fn emission(&mut self, node: usize, is_debugged: bool) -> Result<Emission> {
        match (&self.plan.nodes[node].shape, std::mem::replace(&mut self.states[node], State::None)) {
            _ if let Some(part) = &self.part => part.emission(),
            (Shape::Source(source), _) => Ok(Emission { feed: source.open(), dropped: 0 }),
            (_, State::Gathering(gathering)) => {
                if is_debugged && gathering.is_summary() {
                    self.states[node] = gathering.duplicate().map_or(State::None, State::Gathering);
                }
                let (began, emission) = (Instant::now(), gathering.emit());
                self.times[node] += began.elapsed();
                emission
            }
            (_, State::Lookup(lookup)) => Ok(lookup.into_inner().leftovers()),
            _ => Err(Error::internal("a stage starts at a node that emits nothing")),
        }
    }

    /// An ordered node's table after it had given this many rows.
    pub fn table_after(&self, node: usize, rows: u64) -> Option<Vec<Row>> {
        let State::Ordered(state) = self.states.get(node)? else { return None };
        lock(state).table().map(|table| table.after(rows))
    }

    /// A copy of what a blocking node has been given.
    pub fn gathered(&self, node: usize) -> Option<Box<dyn Gathering>> {
        if let State::Gathering(gathering) = self.states.get(node)? { gathering.duplicate() } else { None }
    }

    pub fn with_lookup<T>(&self, node: usize, ask: impl FnOnce(&mut dyn Lookup) -> T) -> Option<T> {
        if let State::Lookup(lookup) = self.states.get(node)? { Some(ask(lookup.borrow_mut().as_mut())) } else { None }
    }

    pub fn work(&mut self, step: &Step) -> Result<Work> {
        fn prepare(prepare: impl Fn(&Batch) -> crate::node::Output + Send + Sync + 'static) -> Work {
            Work::Pure(Arc::new(move |input: &Batch, _: &Context| prepare(input)))
        }
        Ok(match (self.plan.nodes[step.node].shape.clone(), &mut self.states[step.node], step.inlet) {
            (Shape::Map(operations), _, Some(inlet)) => Work::Pure(operations[inlet].clone()),
            (_, State::Ordered(state), _) => {
                self.part.iter().try_for_each(|part| part.prime(step.node, lock(state).as_mut()))?;
                Work::InTurn(Turnstile::new(state.clone()))
            }
            (Shape::Join(_), _, Some(0)) if let Some(part) = &self.part => Work::Pure(part.probe(step.node)?),
            (_, State::Lookup(lookup), Some(0)) => Work::Pure(lookup.get_mut().probe()),
            (Shape::Join(join), ..) => prepare(move |input| join.prepare(input)),
            (Shape::Blocking(blocking), ..) => prepare(move |input| blocking.prepare(input)),
            (Shape::Sink(sink), ..) => prepare(move |input| sink.prepare(input)),
            _ => return Err(Error::internal("a source is wired as if it had an input")),
        })
    }

    pub fn commit(&mut self, pass: &Pass) -> Result<()> {
        for (step, crossing) in self.plan.stages[pass.stage].steps.iter().zip(&pass.crossings) {
            let (prepared, began) = (&crossing.output.ports[0].batch, Instant::now());
            match &mut self.states[step.node] {
                State::Ordered(state) => lock(state).table().into_iter().for_each(|table| table.commit(prepared.len())),
                _ if !self.plan.nodes[step.node].absorbs(step.inlet) || prepared.is_empty() => {}
                State::Gathering(_) | State::Lookup(_) if self.part.is_some() => {}
                State::Gathering(gathering) => gathering.consume(prepared)?,
                State::Lookup(lookup) => lookup.get_mut().consume(prepared)?,
                State::File(writer, staged) => {
                    writer.write(prepared).map_err(|error| Error::writing(staged.target(), &error))?
                }
                State::None => {}
            }
            self.times[step.node] += crossing.elapsed + began.elapsed();
        }
        self.part.iter().try_for_each(|part| part.commit(pass))?;
        self.commit_traps(pass, Spot::END)
    }

    pub fn commit_traps(&mut self, pass: &Pass, through: Spot) -> Result<()> {
        let mishaps = pass.mishaps_in(None, through);
        self.tally.add(&self.plan, pass, mishaps);
        for mishap in mishaps {
            pass.write_to(&mut self.traps, mishap)?;
        }
        Ok(())
    }

    /// Completes every file, but renames none. Gives each sink's node and its file.
    pub fn finish_files(&mut self) -> Result<Vec<(usize, Staged)>> {
        self.traps.iter_mut().try_for_each(TrapWriter::flush)?;
        let mut files = Vec::new();
        for (node, state) in std::mem::take(&mut self.states).into_iter().enumerate() {
            if let State::File(writer, staged) = state {
                writer.finish().map_err(|error| Error::writing(staged.target(), &error))?;
                files.push((node, staged));
            }
        }
        Ok(files)
    }

    /// Traps go first: an output must never be seen without the trap that explains what it lacks.
    pub fn publish(&mut self, files: Vec<(usize, Staged)>, published: &mut Published) -> Result<()> {
        let _turn = self
            .plan
            .folders()
            .first()
            .filter(|_| self.part.is_none() && !files.is_empty())
            .map(|folder| take_turn(folder));
        for trap in std::mem::take(&mut self.traps) {
            published.traps.extend(trap.publish()?);
        }
        for (_, staged) in files {
            let path = staged.target().to_owned();
            staged.publish()?;
            published.outputs.push(path);
        }
        Ok(())
    }

    pub fn publish_partial_traps(&mut self, published: &mut Published) -> Result<()> {
        self.states.clear();
        for trap in std::mem::take(&mut self.traps) {
            published.traps.extend(trap.publish_partial()?);
        }
        Ok(())
    }
}

fn start(node: &PlanNode, writes_files: bool, memory: usize) -> Result<State> {
    Ok(match (&node.shape, &node.writes) {
        (Shape::Ordered(start), _) => {
            let mut state = start();
            state.set_memory(memory);
            State::Ordered(Arc::new(Mutex::new(state)))
        }
        (Shape::Blocking(blocking), _) => State::Gathering(blocking.start(memory)),
        (Shape::Join(join), _) => State::Lookup(join.start(memory).into()),
        (Shape::Sink(sink), Some(path)) if writes_files && !Destination::is_stream(path) => {
            let staged = Staged::create(path)?;
            let writer =
                Destination::new(path, Box::new(staged.file()?)).and_then(|destination| sink.open(destination));
            State::File(writer.map_err(|error| Error::writing(path, &error))?, staged)
        }
        _ => State::None,
    })
}
