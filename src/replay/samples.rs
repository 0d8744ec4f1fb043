//! Whether the edits changed what becomes of records that were good.

use std::sync::atomic::Ordering;

use arrow_cast::display::{ArrayFormatter, FormatOptions};

use super::{
    Change, Replayer, Report,
    case::{Case, Entry},
    trial::{Arrivals, Trials, Watcher},
};
use crate::{
    error::Result,
    flow::{Overrides, compile},
    node::{Shape, Size},
    trap::Note,
};

const WANTED: usize = 1000;
/// Some of those taken will turn out not to be good.
const TAKEN: usize = WANTED * 5 / 4;
const SAMPLED_BATCHES: usize = 25;
/// A sample is spread over this many batches at most, so that a huge input does not hold up the answer.
const REACH: usize = 2000;

/// Adds nothing to the report if the input cannot be read any more.
pub fn compare(new: &Replayer, old: &Replayer, trapped: &Case, report: &mut Report) -> Result<()> {
    let entries = take(old, trapped).unwrap_or_default();
    if entries.is_empty() {
        return Ok(());
    }
    let case =
        Case { header: trapped.header.clone(), wire: trapped.wire.clone(), has_bytes: trapped.has_bytes, entries };
    let try_with = |flow: &Replayer| {
        let mut results = Results(vec![Default::default(); case.entries.len()]);
        let trials = Trials { options: &new.options, cancelled: &new.cancelled };
        trials.run(&flow.stage(&case)?.plan, &case, &mut results).map(|trial| trial.fates.into_iter().zip(results.0))
    };
    let Ok(before) = try_with(old) else { return Ok(()) };
    let mut good: Vec<_> = case.entries.iter().zip(before.zip(try_with(new)?)).collect();
    good.retain(|(_, ((fate, _), _))| fate.is_met && !fate.has_failed);
    let (count, kept) = (good.len(), good.len().min(WANTED));
    for (entry, ((_, before), (fate, after))) in (0..kept).map(|index| &good[index * count / kept]) {
        report.sampled += 1;
        if fate.has_failed || before.digest != after.digest {
            report.changed += 1;
            let name = entry.note.input.as_ref().map_or(&entry.note.source, |file| &file.name);
            let told = |result: &Outcome| result.first_row.clone().unwrap_or_else(|| "dropped".into());
            report.first_change.get_or_insert_with(|| Change {
                position: format!("{name}:{}", entry.note.line),
                before: told(before),
                after: if fate.has_failed { "fails".into() } else { told(after) },
            });
        }
    }
    Ok(())
}

/// Records from all over the source's input.
fn take(old: &Replayer, trapped: &Case) -> Option<Vec<Entry>> {
    let plan =
        compile(&old.document, &Overrides { forbids_standard_input: true, ..old.overrides.clone() }, &old.registry)
            .plan;
    let node = &plan.nodes[plan.find(&trapped.wire).ok()?];
    let is_file = |listing: &crate::format::Listing| listing.files.iter().all(|file| file.fingerprint.is_some());
    let (Shape::Source(source), true) = (&node.shape, node.reads.as_ref().is_none_or(is_file)) else { return None };
    let size = Size::default();
    let batches =
        (node.reads.as_ref().map_or(0, |listing| listing.size()) as usize).div_ceil(size.bytes).clamp(1, REACH);
    let stride = batches.div_ceil(SAMPLED_BATCHES);
    let (mut feed, mut entries, each) = (source.open(), Vec::new(), TAKEN.div_ceil(batches.div_ceil(stride)));
    for number in (0..REACH).take_while(|_| !old.cancelled.load(Ordering::Relaxed)) {
        let Some(parcel) = feed.next(size).ok()?.filter(|_| entries.len() < TAKEN) else { break };
        let Some(records) = (number % stride == 0).then(parcel).transpose().ok()? else { continue };
        let (len, kept) = (records.batch.len(), records.batch.len().min(each));
        let is_good = |row: &u32| {
            !records.skipped.contains(row) && records.faults.failures.iter().all(|(failed, _)| failed != row)
        };
        for row in (0..kept).map(|index| (index * len / kept) as u32).filter(is_good) {
            let mut note = Note::default();
            note.move_to(&node.id, &records.provenance, row);
            note.keep_record(&records.provenance, &records.batch, &node.ports[0].schema, row);
            entries.extend((note.tuple.is_none() == trapped.has_bytes).then(|| Entry {
                note,
                failed_in: Vec::new(),
                records: Vec::new(),
            }));
        }
    }
    Some(entries)
}

/// What one record gave to sinks and to nodes that hold rows.
#[derive(Clone, Default)]
struct Outcome {
    digest: u64,
    first_row: Option<String>,
}

struct Results(Vec<Outcome>);

impl Watcher for Results {
    fn arrive(&mut self, Arrivals { plan, pass, step, rows }: &Arrivals) {
        let (crossing, planned) = (&pass.crossings[*step], &plan.stages[pass.stage].steps[*step]);
        let (taken, options) = (&crossing.output.ports[0], FormatOptions::new().with_null("\0"));
        // Only what the node keeps of a row counts, so a new field that an aggregate ignores is no change.
        let columns =
            taken.batch.columns.iter().filter_map(|column| ArrayFormatter::try_new(column.array(), &options).ok());
        let columns: Vec<_> = columns.collect();
        for (row, (entry, _)) in rows.iter().enumerate() {
            let Some(outcome) = self.0.get_mut(*entry) else { continue };
            let text: String = columns.iter().map(|column| format!("{}\x1f", column.value(row))).collect();
            outcome.digest = outcome.digest.wrapping_add(xxhash_rust::xxh3::xxh3_64(text.as_bytes()));
            let schema = plan.input_schema(planned.node, planned.inlet);
            outcome.first_row.get_or_insert_with(|| crossing.input.row_text(schema, taken.parent(row as u32)));
        }
    }
}
