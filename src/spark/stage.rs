//! A task that runs its share of a stage on the ordinary engine.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex},
};

use super::{
    exchange::{Channel, EVERY_TASK, ROW_BITS},
    job::Report,
    regroup::by_key,
    rounds::spread_of,
    task::Task,
};
use crate::{
    debug::Debugger,
    engine::{Options, Part, Pass},
    error::{Error, Result, lock},
    flow::Plan,
    format::parts::part_name,
    node::{
        Emission, Gathering, Lookup, Operation, Ordered, Shape, Spread,
        spill::{SortField, Sorter},
    },
    tuple::{
        Batch, Type,
        cell::{Read, collect},
        keys,
    },
};

/// One row in this many batches goes into a sort's sample.
const SAMPLE_EVERY: u64 = 4;
/// How much of its log a task sends back.
const LOG_BYTES: usize = 1 << 20;

/// With `survey`, only as far as that step, and without writing anything.
pub fn run(task: &Arc<Task>, stage: usize, survey: Option<usize>) -> Result<Report> {
    let number = task.job.schedule.tasks[stage].start + task.index;
    let share = Arc::new(Share {
        task: task.clone(),
        stage,
        survey,
        number,
        lookups: Mutex::default(),
        sent: Mutex::default(),
    });
    let logs = tempfile::tempdir().map_err(|error| Error::writing(&std::env::temp_dir(), &error))?;
    let options = Options {
        threads: task.threads,
        batch: task.job.batch,
        memory: task.job.memory,
        dry_run: survey.is_some(),
        aggregate_warnings: task.job.aggregate_warnings,
        log_folder: Some(logs.path().to_owned()),
        part: Some(share.clone()),
        ..Options::default()
    };
    let mut debugger = Debugger::new(Arc::new(share.own_plan()), options);
    let outcome = debugger.run_to_end();
    share.send_unmatched()?;
    let log = outcome.log.clone().and_then(|path| std::fs::read_to_string(path.ok()?).ok()).unwrap_or_default();
    let log = log.split("\nERROR ").next().filter(|log| !log.starts_with("ERROR ")).unwrap_or_default();
    let left_out = if log.len() > LOG_BYTES { "\nThe rest of this task's log was left out." } else { "" };
    let evidence = debugger.evidence().filter(|_| survey.is_none()).map(|mut evidence| {
        evidence.counts = debugger.progress().0;
        evidence
    });
    Ok(Report {
        evidence,
        log: [&log[..log.floor_char_boundary(LOG_BYTES)], left_out].concat(),
        error: outcome.error().cloned().map(Into::into),
    })
}

struct Share {
    task: Arc<Task>,
    stage: usize,
    survey: Option<usize>,
    /// The task's number in the whole job.
    number: usize,
    lookups: Mutex<BTreeMap<usize, Box<dyn Lookup>>>,
    /// For each node, how many batches and rows it has been sent.
    sent: Mutex<BTreeMap<usize, (u64, i64)>>,
}

impl Share {
    /// The plan with this task's part files for its outputs.
    fn own_plan(&self) -> Plan {
        let (job, mut plan) = (&self.task.job, self.task.plan.clone());
        let steps = &mut plan.stages[self.stage].steps;
        steps.truncate(self.survey.map_or(usize::MAX, |step| step + 1));
        for (sink, folder) in &job.outputs {
            let whole = plan.nodes[*sink].writes.take().filter(|_| steps.iter().any(|step| step.node == *sink));
            plan.nodes[*sink].writes = whole.map(|whole| folder.join(part_name(&whole, self.number)));
        }
        for (trap, folder) in plan.traps.iter_mut().zip(&job.traps) {
            trap.path = folder.join(part_name("part.trap".as_ref(), self.number));
        }
        plan
    }

    fn memory(&self) -> usize {
        self.task.plan.share_of(self.task.job.memory)
    }

    fn lookup(&self, node: usize) -> Result<Box<dyn Lookup>> {
        let Shape::Join(join) = &self.task.plan.nodes[node].shape else {
            return Err(Error::internal("only a join has a lookup"));
        };
        let mut lookup = join.start(self.memory());
        self.task.inbox.take(Channel::held(node))?.try_for_each(|rows| lookup.consume(&rows?)).map(|()| lookup)
    }

    fn send_unmatched(&self) -> Result<()> {
        let mut lookups = lock(&self.lookups);
        for (node, lookup) in lookups.iter_mut().filter(|_| self.survey.is_none()) {
            let rows = lookup.leftover_rows();
            let numbers = collect(rows.iter().map(|&row| i64::from(row)));
            self.task.outbox.send(Channel::notes(*node), 0, &Batch::new(vec![numbers.into()], rows.len()))?;
        }
        Ok(())
    }

    /// The lookup rows that every task of the stream left unmatched.
    fn leftovers(&self, node: usize) -> Result<Emission> {
        let (Task { plan, job, inbox, .. }, mut times) = (&*self.task, BTreeMap::<u32, usize>::new());
        for rows in inbox.take(Channel::notes(node))? {
            i64::values(rows?.columns[0].array()).iter().for_each(|&row| *times.entry(row as u32).or_default() += 1);
        }
        let streams =
            |stage: &usize| plan.stages[*stage].steps.iter().any(|step| (step.node, step.inlet) == (node, Some(0)));
        let tasks: usize = (0..plan.stages.len()).filter(streams).map(|stage| job.schedule.tasks[stage].len()).sum();
        let mut lookup = self.lookup(node)?;
        lookup.keep_leftovers(
            &times.into_iter().filter(|&(_, times)| times == tasks).map(|(row, _)| row).collect::<Vec<_>>(),
        );
        Ok(lookup.leftovers())
    }

    /// Sends on rows that a node holds, or that a surveyed node passed.
    fn send(&self, node: usize, rows: &Batch) -> Result<()> {
        let (Task { plan, job, outbox, .. }, held) = (&*self.task, Channel::held(node));
        let (partitions, mut sent) = (job.schedule.partitions, lock(&self.sent));
        let sent = sent.entry(node).or_default();
        let (batches, first) = std::mem::replace(sent, (sent.0 + 1, sent.1 + rows.len() as i64));
        let numbered = || {
            let (mut rows, first) = (rows.clone(), (self.number as i64) << ROW_BITS | first);
            rows.columns.push(collect(first..first + rows.len() as i64).into());
            rows
        };
        let home = || job.schedule.home(plan, node)(self.number);
        match (&plan.nodes[node].shape, spread_of(&plan.nodes[node])) {
            (Shape::Ordered(start), _) => {
                let keys = keys::of_fields(rows, start().key().unwrap_or_default());
                outbox.deal(held, partitions, &numbered(), by_key(&keys, partitions))
            }
            (_, None) => outbox.send(held, EVERY_TASK, rows),
            (_, Some(Spread::InOrder)) => outbox.send(held, home(), rows),
            (_, Some(Spread::Sorted(keys))) if keys.is_empty() => outbox.send(held, 0, rows),
            (_, Some(Spread::Sorted(_))) => {
                if batches % SAMPLE_EVERY == 0 {
                    outbox.send(Channel::notes(node), EVERY_TASK, &rows.slice(0..1))?;
                }
                outbox.send(held, home(), rows)
            }
            (_, Some(Spread::ByKey(_))) => {
                outbox.deal(held, partitions, &numbered(), by_key(&rows.columns, partitions))
            }
        }
    }
}

impl Part for Share {
    fn stage(&self) -> usize {
        self.stage
    }

    fn emission(&self) -> Result<Emission> {
        let Task { plan, job, inbox, index, .. } = &*self.task;
        let (node, root) = (plan.stages[self.stage].steps[0].node, plan.root(self.stage));
        let mut rows = inbox.take(Channel::ready(node))?;
        match (&root.shape, spread_of(root)) {
            (Shape::Source(source), _) => {
                Ok(Emission { feed: source.open_split(job.schedule.splits[self.stage][*index]), dropped: 0 })
            }
            (_, Some(Spread::ByKey(_))) => {
                let number = SortField { index: root.ports[0].schema.len() + 1, ty: Type::Int, descending: false };
                let mut sorter = Sorter::new(vec![number], None, self.memory());
                rows.try_for_each(|rows| sorter.consume(&rows?.detached()))
                    .map(|()| Emission::by_number(sorter.sorted()))
            }
            (Shape::Blocking(blocking), _) => {
                let mut gathering = blocking.start(self.memory());
                rows.chain(inbox.take(Channel::held(node))?).try_for_each(|rows| gathering.consume(&rows?))?;
                gathering.emit()
            }
            _ => self.leftovers(node),
        }
    }

    fn probe(&self, node: usize) -> Result<Arc<dyn Operation>> {
        let mut lookup = self.lookup(node)?;
        let probe = lookup.probe();
        if matches!(&self.task.plan.nodes[node].shape, Shape::Join(join) if join.emits_leftovers()) {
            lock(&self.lookups).insert(node, lookup);
        }
        Ok(probe)
    }

    fn prime(&self, node: usize, state: &mut dyn Ordered) -> Result<()> {
        let mut repeats = self.task.inbox.take(Channel::repeats(node, self.stage))?;
        repeats.try_for_each(|rows| state.take(&rows?).faults.error.map_or(Ok(()), Err))
    }

    fn commit(&self, pass: &Pass) -> Result<()> {
        let plan = &self.task.plan;
        for (index, (step, crossing)) in plan.stages[self.stage].steps.iter().zip(&pass.crossings).enumerate() {
            let (node, rows) = (&plan.nodes[step.node], &crossing.output.ports[0].batch);
            let is_held = node.absorbs(step.inlet) && !matches!(node.shape, Shape::Sink(_));
            if self.survey.map_or(is_held, |surveyed| surveyed == index) && !rows.is_empty() {
                self.send(step.node, rows)?;
            }
        }
        Ok(())
    }
}
