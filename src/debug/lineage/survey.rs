//! One unseen run, which numbers the rows that nodes hold between stages and learns where each comes out.

use std::{sync::atomic::Ordering, time::Duration};

use super::{Finding, Inquiry, Target};
use crate::{
    debug::refusal,
    engine::{Fetch, Pass, Recorded, Run, Side},
    error::Result,
    flow::{Plan, Wire},
    node::{Shape, Tracker},
};

const TEXT_BYTES: usize = 2000;

/// For each node that has started to emit and can tell: for each row that it held, the record that it comes out in.
pub type Outcomes = Vec<Option<Vec<Option<u32>>>>;

pub struct Survey<'a> {
    pub plan: &'a Plan,
    pub run: &'a Run,
    pub recorded: &'a Recorded,
    /// For each node, how many rows it had taken to hold before this pass.
    pub held: &'a [u64],
    pub outcomes: &'a Outcomes,
}

pub trait Visitor {
    /// Before a stage that starts at a node which held rows.
    fn stage(&mut self, _plan: &Plan, _stage: usize, _outcomes: Option<&[Option<u32>]>) {}
    /// False to end the run here.
    fn pass(&mut self, survey: &Survey) -> bool;
}

pub fn survey(inquiry: &Inquiry, visitor: &mut impl Visitor) -> Result<Outcomes> {
    let plan = &inquiry.plan;
    let mut run = inquiry.rerun("cannot trace a row")?;
    let tracker = |shape: &Shape| if let Shape::Blocking(node) = shape { node.tracker() } else { None };
    let mut trackers: Vec<Option<Box<dyn Tracker>>> = plan.nodes.iter().map(|node| tracker(&node.shape)).collect();
    let (mut held, mut outcomes) = (vec![0; plan.nodes.len()], vec![None; plan.nodes.len()]);
    while !inquiry.cancelled.load(Ordering::Relaxed) {
        match run.fetch(Duration::from_millis(20))? {
            Fetch::NotYet => {}
            Fetch::Pass => {
                let Some(recorded) = run.recording().next_back() else { continue };
                if !visitor.pass(&Survey { plan, run: &run, recorded, held: &held, outcomes: &outcomes }) {
                    return Ok(outcomes);
                }
                for (step, crossing) in plan.stages[run.stage()].steps.iter().zip(&recorded.pass.crossings) {
                    if plan.nodes[step.node].absorbs(step.inlet) {
                        let prepared = &crossing.output.ports[0].batch;
                        held[step.node] += prepared.len() as u64;
                        trackers[step.node].iter_mut().for_each(|tracker| tracker.consume(prepared));
                    }
                }
            }
            Fetch::StageEnd if run.next_stage()? => {
                let root = plan.stages[run.stage()].steps[0].node;
                outcomes[root] = trackers[root].take().map(|tracker| tracker.finish());
                if let Some(rows) = run.with_lookup(root, |lookup| lookup.leftover_rows()) {
                    let places = outcomes[root].insert(vec![None; held[root] as usize]);
                    rows.into_iter().zip(0..).for_each(|(row, place)| places[row as usize] = Some(place));
                }
                visitor.stage(plan, run.stage(), outcomes[root].as_deref());
            }
            Fetch::StageEnd => return Ok(outcomes),
        }
    }
    Err(refusal("the question was withdrawn"))
}

impl Survey<'_> {
    pub fn pass(&self) -> &Pass {
        &self.recorded.pass
    }

    /// The step and its output row that are the target, if they are in this pass.
    pub fn row_of(&self, target: Target) -> Option<(usize, usize, u32)> {
        let Target::Row(Wire { node, port }, row) = target else { return None };
        let (pass, steps) = (self.pass(), &self.plan.stages[self.pass().stage].steps);
        let emits = |step: &usize| steps[*step].node == node && !self.plan.nodes[node].absorbs(steps[*step].inlet);
        let wanted = row.checked_sub(self.recorded.counts_before.nodes[node].ports[port])?;
        let side = Side::Output(port as u16);
        if wanted >= (0..steps.len()).filter(emits).map(|step| pass.batch(step, side).len() as u64).sum() {
            return None;
        }
        let rows_at = |step: usize| (0..pass.batch(step, side).len() as u32).map(move |row| pass.spot(step, side, row));
        let mut spots: Vec<_> = (0..steps.len()).filter(emits).flat_map(rows_at).collect();
        spots.sort_unstable();
        spots.get(wanted as usize).map(|spot| (spot.step as usize, port, spot.row))
    }

    pub fn transaction_of(&self, target: Target) -> Option<u32> {
        let Target::Record { stage, record } = target else { return None };
        let transaction = u32::try_from(record.checked_sub(self.recorded.records_before)?).ok()?;
        (stage == self.pass().stage && transaction < self.pass().transactions()).then_some(transaction)
    }

    /// For each row that a step gives, the lookup row that it was joined to. Empty for any other step.
    pub fn partners(&self, step: usize) -> Vec<Option<u32>> {
        let (planned, crossing) = (&self.plan.stages[self.pass().stage].steps[step], &self.pass().crossings[step]);
        let found =
            (planned.inlet == Some(0)).then(|| self.run.with_lookup(planned.node, |it| it.partners(&crossing.input)));
        // Updates and skipped rows can make a second join differ from the first.
        found.flatten().filter(|partners| partners.len() == crossing.output.ports[0].batch.len()).unwrap_or_default()
    }

    pub fn finding(
        &self,
        node: usize,
        event: &'static str,
        number: u64,
        transaction: u32,
        mut text: String,
    ) -> Finding {
        text.truncate(text.floor_char_boundary(TEXT_BYTES));
        let position = self.pass().position(self.plan, transaction);
        Finding { node: self.plan.nodes[node].id.clone(), event, number, position, text }
    }
}
