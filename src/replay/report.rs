//! What a replay found, and writing out what it recovered.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use crate::{
    engine::{Counts, Ending, LiveTraps, Outcome},
    error::{
        Error, Result,
        words::{counted, grouped},
    },
    flow::{Plan, PlanNode, Spared},
    format::{Destination, Staged},
    node::Sink,
    trap::{Corrections, TrapBook, TrapProps, TrapWriter},
    tuple::Batch,
};

const STILL_FAILING: &str = "still-failing.trap";

pub struct Report {
    /// Source records that no longer fail anywhere, and those that do.
    pub fixed: u64,
    pub failing: u64,
    /// Those of the fixed that are filtered out or rejected.
    pub dropped: u64,
    /// How many trap records only a full run can judge, by reason.
    pub unproven: IndexMap<String, u64>,
    /// By the group's number in the trap.
    pub by_group: BTreeMap<u16, Score>,
    /// Good records that were tried with both flows, and those whose result differs.
    pub sampled: u64,
    pub changed: u64,
    pub first_change: Option<Change>,
    /// By sink.
    pub recovered: IndexMap<String, Recovered>,
    /// The nodes past which only a full run can take the fixed records.
    pub held_by: IndexSet<String>,
    /// A private trap with what fails now, and what could not be judged.
    pub still_failing: Arc<LiveTraps>,
    outcome: Outcome,
}

#[derive(Clone, Copy, Default)]
pub struct Score {
    pub fixed: u64,
    pub tried: u64,
}

pub struct Change {
    pub position: String,
    pub before: String,
    pub after: String,
}

/// The rows that one sink missed.
pub struct Recovered {
    pub rows: u64,
    file_name: Option<PathBuf>,
    sink: Arc<dyn Sink>,
    prepared: Vec<Batch>,
}

impl Report {
    pub(super) fn new(still_failing: Arc<LiveTraps>) -> Self {
        let (unproven, by_group, recovered, held_by) = Default::default();
        let (outcome, first_change) = (Outcome::empty(Ending::Finished), None);
        let [fixed, failing, dropped, sampled, changed] = [0; 5];
        Self {
            fixed,
            failing,
            dropped,
            unproven,
            by_group,
            sampled,
            changed,
            first_change,
            recovered,
            held_by,
            still_failing,
            outcome,
        }
    }

    pub(super) fn recover(&mut self, node: &PlanNode, sink: &Arc<dyn Sink>, rows: Batch) {
        let file_name = node
            .writes
            .as_deref()
            .filter(|path| !Destination::is_stream(path))
            .and_then(Path::file_name)
            .map(Into::into);
        let fresh = || Recovered { rows: 0, file_name, sink: sink.clone(), prepared: Vec::new() };
        let recovered = self.recovered.entry(node.id.clone()).or_insert_with(fresh);
        recovered.rows += rows.len() as u64;
        recovered.prepared.push(rows);
    }

    pub(super) fn add_counts(&mut self, plan: &Plan, counts: &Counts) {
        for (index, node) in plan.visible() {
            let (sum, more) = (self.outcome.nodes.entry(node.id.clone()).or_default(), &counts.nodes[index]);
            (sum.input, sum.output) = (sum.input + more.input, sum.output + more.output);
            (sum.dropped, sum.trapped) = (sum.dropped + more.dropped, sum.trapped + more.trapped);
        }
        counts
            .warnings
            .iter()
            .for_each(|(kind, count)| *self.outcome.warnings.entry(kind.name()).or_default() += count);
    }

    /// How many records the private trap has to show.
    pub fn left(&self) -> u64 {
        self.failing + self.unproven.values().sum::<u64>()
    }

    /// `34 of 37 now pass; none of 1,000 sampled good records changed.`
    pub fn headline(&self) -> String {
        let sampled = counted(self.sampled, "sampled good record");
        let good = match (self.sampled, self.changed) {
            (0, _) => "no good records could be sampled".to_owned(),
            (_, 0) => format!("none of {sampled} changed"),
            (_, changed) => format!("{} of {sampled} changed", grouped(changed)),
        };
        format!("{} of {} now pass; {good}.", grouped(self.fixed), grouped(self.fixed + self.left()))
    }

    /// The rest, a sentence each.
    pub fn remarks(&self) -> Vec<String> {
        let change = self
            .first_change
            .iter()
            .map(|it| format!("The first is {}. Before: {}. Now: {}.", it.position, it.before, it.after));
        let dropped = (self.dropped > 0)
            .then(|| format!("A filter or a reject then leaves out {} of them.", grouped(self.dropped)));
        let unproven = self
            .unproven
            .iter()
            .map(|(why, count)| format!("Only a full run can judge {}, because {why}.", counted(*count, "record")));
        let recovered =
            self.recovered.iter().map(|(sink, it)| format!("Recovered {} for `{sink}`.", counted(it.rows, "row")));
        let held =
            self.held_by.iter().map(|node| format!("Run the whole flow to take the fixed records past `{node}`."));
        change.chain(dropped).chain(unproven).chain(recovered).chain(held).collect()
    }

    /// What `--report` writes.
    pub fn to_json(&self) -> Value {
        let mut json = self.outcome.report();
        let unproven = self.unproven.values().sum();
        let counts = [self.fixed, self.failing, unproven, self.sampled, self.changed];
        for (key, count) in ["fixed", "failing", "unproven", "sampled", "changed"].into_iter().zip(counts) {
            json[key] = json!(count);
        }
        json
    }

    /// What [`Self::export`] would write: the trap, and then each sink's file. None may be `protected`.
    pub fn export_paths(&self, folder: &Path, protected: &Spared) -> Result<Vec<PathBuf>> {
        let mut paths = vec![folder.join(STILL_FAILING)];
        for (id, recovered) in &self.recovered {
            let own = recovered.file_name.as_ref().map(|name| folder.join(name));
            let named = || {
                folder.join(format!("{id}-{}", recovered.file_name.clone().unwrap_or("recovered.txt".into()).display()))
            };
            paths.push(own.filter(|path| !paths.contains(path)).unwrap_or_else(named));
        }
        paths.iter().try_for_each(|path| protected.check(path, "choose another folder"))?;
        Ok(paths)
    }

    /// Writes each sink's recovered rows, and what still fails, into a folder.
    pub fn export(&self, folder: &Path, protected: &Spared) -> Result<Vec<PathBuf>> {
        let paths = self.export_paths(folder, protected)?;
        let staged = self.recovered.values().zip(&paths[1..]).map(|(recovered, path)| recovered.write(path));
        let staged = staged.collect::<Result<Vec<Staged>>>()?;
        let trap = self.export_trap(&paths[0])?;
        staged.into_iter().try_for_each(Staged::publish)?;
        Ok(paths.into_iter().skip(1).chain(trap).collect())
    }

    fn export_trap(&self, path: &Path) -> Result<Option<PathBuf>> {
        let (props, source) = (TrapProps::default().record_all_diagnostics(), self.still_failing.path());
        let mut writer = None;
        if self.left() > 0 {
            let book = TrapBook::read(&[source], &Corrections::default())?;
            book.visit(0..book.count(), |_, record| {
                let run = || Arc::new(record.part.header.as_ref().map(|header| header.run.clone()).unwrap_or_default());
                writer
                    .get_or_insert_with(|| TrapWriter::new(path, props.clone(), run()))
                    .write(&record.clone().into_failed())
            })?;
        }
        // Even with nothing to write, an earlier replay's trap must not stay in place.
        writer.unwrap_or_else(|| TrapWriter::new(path, props, Arc::default())).publish()
    }
}

impl Recovered {
    fn write(&self, path: &Path) -> Result<Staged> {
        let staged = Staged::create(path)?;
        let written = Destination::new(path, Box::new(staged.file()?)).and_then(|destination| {
            let mut writer = self.sink.open(destination)?;
            self.prepared.iter().try_for_each(|rows| writer.write(rows))?;
            writer.finish()
        });
        written.map(|()| staged).map_err(|error| Error::writing(path, &error))
    }
}
