//! Whether a run that reached its end may replace its outputs.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Counts, Mishap, Pass};
use crate::{
    error::{
        Code, Error, Result,
        words::{counted, grouped},
    },
    flow::{Limit, Plan},
    node::Shape,
};

/// Below this many trapped records, a high share says little.
const DEFAULT_FLOOR: u64 = 100;

/// How many of each stage's records were trapped. A record counts once, however many of its rows failed.
#[derive(Clone, Serialize, Deserialize)]
pub struct Tally(Vec<StageTally>);

#[derive(Clone, Serialize, Deserialize)]
struct StageTally {
    all: u64,
    /// By traps with no limit of their own.
    unlimited: u64,
    by_trap: Vec<u64>,
    first: Option<String>,
}

impl Tally {
    pub fn new(plan: &Plan) -> Self {
        Self(vec![
            StageTally { all: 0, unlimited: 0, by_trap: vec![0; plan.traps.len()], first: None };
            plan.stages.len()
        ])
    }

    pub fn add(&mut self, plan: &Plan, pass: &Pass, mishaps: &[Mishap]) {
        let tally = &mut self.0[pass.stage];
        for record in mishaps.chunk_by(|a, b| a.spot.transaction == b.spot.transaction) {
            let traps = || record.iter().filter_map(|mishap| mishap.trap);
            tally.all += u64::from(traps().next().is_some());
            tally.unlimited += u64::from(traps().any(|trap| plan.traps[trap].limit.is_none()));
            for (trap, count) in tally.by_trap.iter_mut().enumerate() {
                *count += u64::from(traps().any(|taker| taker == trap));
            }
            tally.first.get_or_insert_with(|| {
                let failed = pass.write_up(plan, &record[0]);
                format!("{}: {}", failed.note.node, failed.message)
            });
        }
    }
}

/// What a run is judged by. That of a job's tasks adds up to the job's.
#[derive(Clone, Serialize, Deserialize)]
pub struct Evidence {
    pub counts: Counts,
    /// How many each stage had.
    pub(super) records: Vec<u64>,
    pub(super) tally: Tally,
    /// For each stage that has been read, the declared fields that no record had.
    pub(super) never_found: Vec<Option<Vec<String>>>,
}

impl Evidence {
    pub fn new(plan: &Plan) -> Self {
        let stages = plan.stages.len();
        Self {
            counts: Counts::new(plan),
            records: vec![0; stages],
            tally: Tally::new(plan),
            never_found: vec![None; stages],
        }
    }

    /// `later` is of records that come after these.
    pub fn absorb(&mut self, later: Self) {
        let add = |sums: &mut [u64], more: &[u64]| sums.iter_mut().zip(more).for_each(|(sum, more)| *sum += more);
        self.counts.absorb(&later.counts);
        add(&mut self.records, &later.records);
        for (tally, more) in self.tally.0.iter_mut().zip(later.tally.0) {
            (tally.all, tally.unlimited) = (tally.all + more.all, tally.unlimited + more.unlimited);
            add(&mut tally.by_trap, &more.by_trap);
            tally.first = tally.first.take().or(more.first);
        }
        for (missing, more) in self.never_found.iter_mut().zip(later.never_found) {
            let Some(more) = more else { continue };
            missing.get_or_insert_with(|| more.clone()).retain(|field| more.contains(field));
        }
    }

    /// Fails if a source had good records, and a declared field was in none.
    pub fn check_fields(&self, plan: &Plan, stage: usize) -> Result<()> {
        let missing = self.never_found[stage].as_deref().unwrap_or_default();
        if missing.is_empty() || self.counts.nodes[plan.stages[stage].steps[0].node].output == 0 {
            return Ok(());
        }
        let message = format!(
            "node `{}`: no record has `{}`; check the spelling in `types`, and `records` if they are inside one object",
            plan.root(stage).id,
            missing.join("` or `")
        );
        Err(Error::backend(Code::FieldNeverFound, message))
    }

    pub fn check_limits(&self, plan: &Plan) -> Result<()> {
        for (stage, (tally, &records)) in self.tally.0.iter().zip(&self.records).enumerate() {
            let by_default = (tally.unlimited >= DEFAULT_FLOOR && tally.unlimited * 2 > records)
                .then(|| (tally.unlimited, "half".to_owned()));
            let by_limit = plan.traps.iter().zip(&tally.by_trap).find_map(|(trap, &trapped)| match trap.limit? {
                Limit::Records(limit) => (trapped > limit).then(|| (trapped, grouped(limit))),
                Limit::Share(share) => (trapped as f64 / records as f64 > share)
                    .then(|| (trapped, format!("{}%", (share * 1e4).round() / 100.0))),
            });
            if let Some((trapped, limit)) = by_default.or(by_limit) {
                let message = format!(
                    "{} of {} from `{}` were trapped, which is more than {limit} (the trap's `limit`), so no output was replaced; the first was in {}",
                    grouped(trapped),
                    counted(records, "record"),
                    plan.root(stage).id,
                    tally.first.as_deref().unwrap_or_default(),
                );
                return Err(Error::backend(Code::TooManyTrapped, message));
            }
        }
        Ok(())
    }

    /// Fails if a sink would replace a file with content although no record could have reached it.
    pub fn check_not_emptied(
        &self,
        plan: &Plan,
        sink: usize,
        target: &Path,
        would_lose: impl FnOnce() -> bool,
    ) -> Result<()> {
        let Self { records, counts, tally, .. } = self;
        let (stream, all) = (upstream(plan, sink, false), upstream(plan, sink, true));
        let root = |stage: usize| plan.stages[stage].steps[0].node;
        let met = |stage: usize| {
            records[stage] - if plan.root(stage).is_source() { counts.nodes[root(stage)].dropped } else { 0 }
        };
        let stages = || 0..plan.stages.len();
        let lost = stages().find(|&stage| all[root(stage)] && met(stage) > 0 && tally.0[stage].all >= met(stage));
        let mut sources = stages().filter(|&stage| stream[root(stage)] && plan.root(stage).is_source()).peekable();
        let first_source = sources.peek().copied();
        let why = match (lost, first_source) {
            (Some(stage), _) => {
                let first = tally.0[stage].first.as_deref().unwrap_or_default();
                format!("every record from `{}` was trapped (the first in {first})", plan.root(stage).id)
            }
            (None, Some(stage)) if sources.all(|stage| met(stage) == 0) => {
                format!("`{}` had no records", plan.root(stage).id)
            }
            _ => return Ok(()),
        };
        if !would_lose() {
            return Ok(());
        }
        let message =
            format!("{why}, so {} was not replaced; delete it first if that is what you want", target.display());
        Err(Error::backend(Code::EmptyResult, message))
    }
}

/// Which nodes can send rows to `node`, with or without the lookups of joins.
fn upstream(plan: &Plan, node: usize, with_lookups: bool) -> Vec<bool> {
    let (mut found, mut stack) = (vec![false; plan.nodes.len()], vec![node]);
    while let Some(node) = stack.pop() {
        if !std::mem::replace(&mut found[node], true) {
            let inputs = if matches!(plan.nodes[node].shape, Shape::Join(_)) && !with_lookups { 1 } else { usize::MAX };
            stack.extend(plan.nodes[node].inputs.iter().take(inputs).map(|wire| wire.node));
        }
    }
    found
}
