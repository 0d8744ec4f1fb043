//! A flow's rows without a run: a quick sample of them, any page of them, or a chart. Nothing is written.

mod attempts;
mod chart;
mod page;

use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

pub use attempts::{Attempt, Attempts, Tried};
pub use chart::Chart;
pub use page::{Page, PageRequest};

use crate::{
    debug::{Inquiry, Sample, find_wire},
    engine::{Counts, Fetch, Run, Spot},
    error::{Code, Error, Result},
    flow::{Plan, Wire},
    node::{Shape, Size},
    tuple::Batch,
};

/// How long a stage may go on, at first and where that left a wire without rows.
const QUICK: Duration = Duration::from_millis(20);
const THOROUGH: Duration = Duration::from_secs(2);
/// An input this small is always read whole, so that its preview does not depend on timing.
const SMALL_BYTES: u64 = 2 << 20;
const ENOUGH_ROWS: u64 = 50;
const SOURCE_LINES: u32 = 200;

/// What the user is looking at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Interest {
    /// `id` or `id.port`.
    pub wire: Option<String>,
    pub tried: Option<Tried>,
}

pub struct Preview {
    pub inquiry: Inquiry,
    pub interest: Interest,
    pub counts: Counts,
    /// How many rows failed in each node, with a trap or without.
    pub failed: Vec<u64>,
    /// It has read all of the input.
    pub is_whole: bool,
    pub is_thorough: bool,
    /// The first rows on the wire.
    pub sample: Option<Sample>,
    pub attempts: Attempts,
    /// The first records of the last source to run.
    pub source_lines: Vec<(u64, String)>,
}

impl Preview {
    /// With `earlier`, a quick preview of the same plan, it reads on until every wire has rows.
    pub fn of(
        mut plan: Plan,
        interest: Interest,
        earlier: Option<&Counts>,
        cancelled: Arc<AtomicBool>,
    ) -> Result<Self> {
        plan.nodes.iter_mut().for_each(|node| node.follows = false);
        let inquiry = Inquiry { plan: Arc::new(plan), journal: Default::default(), batch: Size::default(), cancelled };
        let (plan, mut run) = (inquiry.plan.clone(), inquiry.rerun("there is no preview")?);
        let wire = interest.wire.as_ref().and_then(|name| Some((name, find_wire(&plan, name).ok()?)));
        let mut sample =
            wire.map(|(name, wire)| Sample::new(name, plan.nodes[wire.node].ports[wire.port].schema.clone()));
        let (mut counts, mut failed, mut is_whole) = (Counts::new(&plan), vec![0; plan.nodes.len()], true);
        let (mut attempts, mut source_lines) = (Attempts::new(interest.tried.as_ref()), Vec::new());
        let (is_small, mut began) = (plan.input_size() <= SMALL_BYTES, Instant::now());
        while !plan.stages.is_empty() {
            check_wanted(&inquiry)?;
            let is_over = match run.fetch(QUICK)? {
                Fetch::NotYet => false,
                Fetch::StageEnd => true,
                Fetch::Pass => {
                    let Some(recorded) = run.recording().next_back() else { continue };
                    let (pass, stage) = (&recorded.pass, run.stage());
                    counts = recorded.counts(&plan, Spot::END);
                    pass.mishaps
                        .iter()
                        .for_each(|it| failed[plan.stages[stage].steps[it.spot.step as usize].node] += 1);
                    if let Some((sample, rows)) =
                        sample.as_mut().zip(wire.and_then(|(_, wire)| pass.rows_on(&plan, wire)))
                    {
                        sample.add(&rows, (0..rows.len().min(sample.capacity() - sample.rows.len()) as u32).collect());
                    }
                    attempts.take_in(&plan, pass);
                    if pass.number == 0 && plan.root(stage).is_source() {
                        source_lines = pass.provenance.lines(0..SOURCE_LINES);
                    }
                    let patience = if earlier.is_some_and(|earlier| needs_more(&plan, stage, &counts, earlier)) {
                        THOROUGH
                    } else {
                        QUICK
                    };
                    let is_cut = began.elapsed() > if is_small { THOROUGH } else { patience };
                    is_whole &= !is_cut;
                    is_cut
                }
            };
            if is_over && !run.leave_stage()? {
                break;
            }
            began = if is_over { Instant::now() } else { began };
        }
        let total = wire.map_or(0, |(_, wire)| counts.nodes[wire.node].ports[wire.port]);
        let sample = sample.map(|sample| Sample { total, ..sample.with_spreads() });
        Ok(Self {
            inquiry,
            interest,
            counts,
            failed,
            is_whole,
            is_thorough: earlier.is_some(),
            sample,
            attempts,
            source_lines,
        })
    }

    /// Whether reading on could give rows to a wire that has none, or show more of a lookup.
    pub fn wants_more(&self) -> bool {
        let plan = &self.inquiry.plan;
        let has_join = plan.nodes.iter().any(|node| matches!(node.shape, Shape::Join(_)));
        !self.is_whole
            && !self.is_thorough
            && (has_join || (0..plan.stages.len()).any(|stage| fewest_rows(plan, stage, &self.counts) == 0))
    }
}

/// On any of the stage's wires that is in use.
fn fewest_rows(plan: &Plan, stage: usize, counts: &Counts) -> u64 {
    let emitting = plan.stages[stage].steps.iter().filter(|step| !plan.nodes[step.node].absorbs(step.inlet));
    let ports =
        emitting.flat_map(|step| plan.nodes[step.node].ports.iter().zip(&counts.nodes[step.node].ports).enumerate());
    ports
        .filter(|(number, (port, _))| *number == 0 || port.is_wired)
        .map(|(_, (_, rows))| *rows)
        .min()
        .unwrap_or(u64::MAX)
}

fn needs_more(plan: &Plan, stage: usize, counts: &Counts, earlier: &Counts) -> bool {
    let is_lookup =
        plan.stages[stage].steps.iter().any(|step| step.inlet == Some(1) && plan.nodes[step.node].absorbs(step.inlet));
    is_lookup
        || fewest_rows(plan, stage, counts) < ENOUGH_ROWS
        || (stage + 1..plan.stages.len()).any(|later| fewest_rows(plan, later, earlier) == 0)
}

fn check_wanted(inquiry: &Inquiry) -> Result<()> {
    if inquiry.cancelled.load(Ordering::Relaxed) {
        Err(Error::frontend(Code::Usage, "it is no longer wanted"))
    } else {
        Ok(())
    }
}

/// Runs the flow again, and hands over a wire's first `limit` rows for as long as `take` gives true. True if it got them all.
fn each_batch(inquiry: &Inquiry, wire: Wire, mut limit: u64, mut take: impl FnMut(&Batch) -> bool) -> Result<bool> {
    let (plan, mut run): (_, Run) = (&inquiry.plan, inquiry.rerun("cannot read the rows again")?);
    let emits = |stage: &usize| {
        plan.stages[*stage]
            .steps
            .iter()
            .any(|step| step.node == wire.node && !plan.nodes[step.node].absorbs(step.inlet))
    };
    let last_stage = (0..plan.stages.len()).rfind(emits).unwrap_or(0);
    while limit > 0 {
        check_wanted(inquiry)?;
        match run.fetch(QUICK)? {
            Fetch::NotYet => {}
            Fetch::StageEnd if run.stage() < last_stage => drop(run.leave_stage()?),
            Fetch::StageEnd => break,
            Fetch::Pass => {
                let Some(rows) = run.recording().next_back().and_then(|recorded| recorded.pass.rows_on(plan, wire))
                else {
                    continue;
                };
                let rows = rows.slice(0..limit.min(rows.len() as u64) as usize);
                limit -= rows.len() as u64;
                if !take(&rows) {
                    return Ok(false);
                }
            }
        }
    }
    Ok(true)
}
