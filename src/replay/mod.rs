//! Trapped records through the flow as it is now. Nothing is written, and the input need not be there.
//!
//! The records go through the flow that trapped them too, which shows what each sink already has.

mod case;
mod report;
mod samples;
mod staging;
mod trial;

use std::sync::{Arc, atomic::AtomicBool};

use case::Case;
pub use report::{Change, Recovered, Report, Score};
use trial::{Trial, Trials};

use crate::{
    debug::{Motion, Sought},
    engine::{LiveTraps, Options},
    error::{Error, Result},
    flow::{Document, Overrides, Plan, Spared, compile},
    node::{Registry, Shape},
    trap::{TrapBook, TrapEncoder, TrapRecord},
};

/// The flow as it is now, and how to run it.
#[derive(Clone)]
pub struct Replayer {
    pub document: Document,
    pub overrides: Overrides,
    pub registry: Registry,
    pub options: Options,
    pub cancelled: Arc<AtomicBool>,
}

impl Replayer {
    /// `records` are numbers in the book, in order.
    pub fn replay(&self, book: &TrapBook, records: &[u32]) -> Result<Report> {
        let mut report = Report::new(Arc::new(LiveTraps::new()?));
        let mut still_failing = None;
        let (cases, mut unproven) = case::gather(book, records)?;
        for case in &cases {
            let staged = self.stage(case)?;
            let old = self.as_it_was(case).and_then(|old| Some((old.stage(case).ok()?.plan, old)));
            let trials = Trials { options: &self.options, cancelled: &self.cancelled };
            let before = old.as_ref().and_then(|(plan, _)| trials.run(plan, case, &mut ()).ok());
            let encoder = match &mut still_failing {
                Some(encoder) => encoder,
                None => still_failing.insert(report.still_failing.open(&staged.plan.run)?),
            };
            let old_flow = old.as_ref().map_or(&self.document, |(_, old)| &old.document);
            let mut recovery =
                trial::Recovery { case, before: before.as_ref(), old_flow, report: &mut report, encoder };
            let after = trials.run(&staged.plan, case, &mut recovery)?;
            unproven.extend(report.judge(book, case, &staged, &after));
            if let Some((_, old)) = old.filter(|_| case.enters_at_source()) {
                samples::compare(self, &old, case, &mut report)?;
            }
        }
        unproven.sort_unstable_by_key(|(record, _)| *record);
        keep_unproven(book, &unproven, still_failing, &mut report)?;
        Ok(report)
    }

    /// The files that exporting a replay must leave alone.
    pub fn protected_files(&self, book: &TrapBook) -> Spared {
        let (mut spared, flow) =
            (Spared::of_trap(book), Overrides { forbids_standard_input: true, ..self.overrides.clone() });
        spared.add_flow(&self.document, &flow);
        // A kind from a library may call its path something else.
        spared.0.extend(compile(&self.document, &flow, &self.registry).plan.files());
        spared
    }

    /// A plan that runs one record, and the motion that leads to just before it fails.
    pub fn single_out(&self, record: &TrapRecord) -> Result<(Plan, Motion)> {
        let case = case::of_record(record)?;
        let note = &case.entries[0].note;
        let whole = compile(&self.document, &self.overrides, &self.registry).runnable().ok();
        // What an ordered node does with a record depends on all that came before it.
        let needs_all =
            |plan: &Plan| plan.find(&note.node).is_ok_and(|node| matches!(plan.nodes[node].shape, Shape::Ordered(_)));
        let (plan, source) = match whole.filter(needs_all) {
            Some(plan) => (plan, note.source.clone()),
            None => {
                let plan = self.stage(&case)?.plan;
                let source = plan.root(plan.stages.len() - 1).id.clone();
                (plan, source)
            }
        };
        Ok((
            plan,
            Motion::Trapped(Sought { source, file: note.file.clone(), line: note.line, node: note.node.clone() }),
        ))
    }

    /// The same for the flow that trapped the records.
    fn as_it_was(&self, case: &Case) -> Option<Self> {
        let (document, overrides) = crate::flow::as_run(&case.header.run).ok()?;
        Some(Self { document, overrides, ..self.clone() })
    }
}

/// What could not be tried stays with what still fails, so that nothing is lost from sight.
fn keep_unproven(
    book: &TrapBook,
    unproven: &[(u32, String)],
    encoder: Option<TrapEncoder>,
    report: &mut Report,
) -> Result<()> {
    let Some(mut encoder) = encoder else {
        return unproven.first().map_or(Ok(()), |(_, why)| Err(case::impossible(why)));
    };
    let unwritable = |error| Error::writing(&std::env::temp_dir(), &error);
    book.visit(unproven.iter().map(|(record, _)| *record), |_, record| {
        encoder.write(&record.into_failed()).map_err(unwritable)
    })?;
    for (record, why) in unproven {
        *report.unproven.entry(why.clone()).or_default() += 1;
        report.by_group.entry(book.group_of(*record)).or_default().tried += 1;
    }
    encoder.flush().map_err(unwritable)
}

impl Report {
    /// Counts what became of each record.
    fn judge(&mut self, book: &TrapBook, case: &Case, staged: &staging::Staged, trial: &Trial) -> case::Unproven {
        let mut unproven = Vec::new();
        self.add_counts(&staged.plan, &trial.counts);
        for (entry, fate) in case.entries.iter().zip(&trial.fates) {
            let doubt = match entry.failed_in.iter().find_map(|node| staged.out_of_reach.get(node)) {
                _ if !fate.is_met => Some("the source no longer reads it as a record of its own".to_owned()),
                why => why.filter(|_| !fate.has_failed).cloned(),
            };
            if let Some(why) = doubt {
                unproven.extend(entry.records.iter().map(|record| (*record, why.clone())));
                continue;
            }
            *if fate.has_failed { &mut self.failing } else { &mut self.fixed } += 1;
            self.dropped += u64::from(!fate.has_failed && !fate.has_arrived);
            for record in &entry.records {
                let score = self.by_group.entry(book.group_of(*record)).or_default();
                (score.fixed, score.tried) = (score.fixed + u64::from(!fate.has_failed), score.tried + 1);
            }
        }
        unproven
    }
}
