//! From a row to each of its ends, in one run.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Finding, Inquiry, Lineage, Target,
    survey::{Survey, Visitor, survey},
};
use crate::{
    debug::pause::schema_at,
    engine::{Side, Spot},
    error::Result,
    flow::Plan,
    node::{REJECTED_PORT, Shape},
};

struct Chase {
    target: Target,
    is_found: bool,
    /// By node, the marked rows that it holds, each with what to say if it goes no further.
    held: BTreeMap<usize, BTreeMap<u32, Finding>>,
    /// Those of them that did go further.
    released: BTreeSet<(usize, u32)>,
    /// The marked records of this stage.
    records: BTreeSet<u64>,
    /// The ends met in this pass.
    ends: Vec<(Spot, &'static str)>,
    lineage: Lineage,
}

pub fn trace(inquiry: &Inquiry, target: Target) -> Result<Option<Lineage>> {
    let (held, released, records, ends, lineage) = Default::default();
    let mut chase = Chase { target, is_found: false, held, released, records, ends, lineage };
    survey(inquiry, &mut chase)?;
    for (node, rows) in chase.held {
        let stuck = rows.into_iter().filter(|(row, _)| !chase.released.contains(&(node, *row)));
        stuck.for_each(|(_, finding)| chase.lineage.add(|| finding));
    }
    Ok(chase.is_found.then_some(chase.lineage))
}

impl Visitor for Chase {
    fn stage(&mut self, plan: &Plan, stage: usize, outcomes: Option<&[Option<u32>]>) {
        self.records.clear();
        let root = plan.stages[stage].steps[0].node;
        for (&row, finding) in self.held.get_mut(&root).into_iter().flatten() {
            match outcomes.map(|outcomes| outcomes[row as usize]) {
                None => finding.event = "untraced",
                Some(None) => {}
                Some(Some(record)) => {
                    self.records.insert(record.into());
                    self.released.insert((root, row));
                }
            }
        }
    }

    fn pass(&mut self, survey: &Survey) -> bool {
        let (plan, pass, first) = (survey.plan, survey.pass(), survey.recorded.records_before);
        let (start, transaction) = (survey.row_of(self.target), survey.transaction_of(self.target));
        self.is_found |= start.is_some() || transaction.is_some();
        let steps = &plan.stages[pass.stage].steps;
        // For each step, the marked rows on its ports.
        let mut marked: Vec<BTreeSet<(usize, u32)>> = Vec::new();
        for (index, step) in steps.iter().enumerate() {
            let crossing = &pass.crossings[index];
            let inputs: Vec<u32> = match step.inlet {
                None => {
                    let records = self.records.range(first..first + u64::from(pass.transactions()));
                    records.map(|record| (record - first) as u32).chain(transaction).collect()
                }
                Some(_) if step.feeders.iter().all(|&feeder| marked[feeder].is_empty()) => Vec::new(),
                Some(inlet) => {
                    let port = plan.nodes[step.node].inputs[inlet].port;
                    let is_marked = |(feeder, row): (usize, u32)| marked[feeder].contains(&(port, row));
                    (0..crossing.input.len() as u32)
                        .filter(|&row| crossing.feeder_of(step, row).is_some_and(is_marked))
                        .collect()
                }
            };
            let mut outputs: BTreeSet<_> = inputs.into_iter().flat_map(|row| self.follow(survey, index, row)).collect();
            outputs.extend(start.filter(|(step, ..)| *step == index).map(|(_, port, row)| (port, row)));
            if let Some(held) = self.held.get(&step.node) {
                for (row, partner) in (0..).zip(survey.partners(index)) {
                    if let Some(partner) = partner.filter(|partner| held.contains_key(partner)) {
                        outputs.insert((0, row));
                        self.released.insert((step.node, partner));
                    }
                }
            }
            outputs.iter().for_each(|&(port, row)| self.note_loose_end(survey, index, port, row));
            marked.push(outputs);
        }
        self.ends.sort_unstable();
        self.ends.drain(..).for_each(|(spot, event)| self.lineage.add(|| describe(survey, spot, event)));
        true
    }
}

impl Chase {
    /// The output rows that a marked input row gives. Notes its end if it ends here.
    fn follow(&mut self, survey: &Survey, index: usize, row: u32) -> Vec<(usize, u32)> {
        let (plan, pass) = (survey.plan, survey.pass());
        let (step, crossing) = (&plan.stages[pass.stage].steps[index], &pass.crossings[index]);
        let (node, failures) = (&plan.nodes[step.node], &crossing.output.faults.failures);
        let spot = |side| Spot { transaction: crossing.input.origin(row), step: index as u32, side, row };
        if failures.binary_search_by_key(&row, |(failed, _)| *failed).is_ok() {
            self.ends.push((spot(Side::Input), if node.trap.is_some() { "trapped" } else { "failed" }));
            return Vec::new();
        }
        let ports = crossing.output.ports.iter().enumerate();
        let children: Vec<_> =
            ports.flat_map(|(port, it)| it.children(row..row + 1).map(move |row| (port, row))).collect();
        if children.is_empty() {
            self.ends.push((spot(Side::Input), "dropped"));
        }
        if !node.absorbs(step.inlet) {
            return children;
        }
        for held in children.into_iter().map(|(_, child)| survey.held[step.node] + u64::from(child)) {
            if let Shape::Sink(_) = node.shape {
                self.ends.push((spot(Side::Input), "written"));
            } else {
                let event = if let Shape::Join(_) = node.shape { "unmatched" } else { "dropped" };
                let text = crossing.input.row_text(plan.input_schema(step.node, step.inlet), row);
                let finding = survey.finding(step.node, event, held + 1, crossing.input.origin(row), text);
                self.held.entry(step.node).or_default().insert(held as u32, finding);
            }
        }
        Vec::new()
    }

    fn note_loose_end(&mut self, survey: &Survey, index: usize, port: usize, row: u32) {
        let node = survey.plan.stages[survey.pass().stage].steps[index].node;
        let planned = &survey.plan.nodes[node].ports[port];
        if !planned.is_wired {
            let event = if planned.name == REJECTED_PORT { "dropped" } else { "ended" };
            self.ends.push((survey.pass().spot(index, Side::Output(port as u16), row), event));
        }
    }
}

fn describe(survey: &Survey, spot: Spot, event: &'static str) -> Finding {
    let (plan, pass, index) = (survey.plan, survey.pass(), spot.step as usize);
    let node = plan.stages[pass.stage].steps[index].node;
    let counts = &survey.recorded.counts(plan, spot).nodes[node];
    let number = if let Side::Output(port) = spot.side { counts.ports[usize::from(port)] } else { counts.input };
    let failures = pass.crossings[index].output.faults.failures.iter().filter(|_| spot.side == Side::Input);
    let text = match failures.into_iter().find(|(row, _)| *row == spot.row) {
        Some((_, failure)) => failure.to_string(),
        None => pass.batch(index, spot.side).row_text(schema_at(plan, survey.recorded, spot), spot.row),
    };
    survey.finding(node, event, number, spot.transaction, text)
}
