//! From a row to the source records behind it. Each run goes back through one more node that holds rows.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    Finding, Inquiry, LISTED, Lineage, Target,
    survey::{Survey, Visitor, survey},
};
use crate::error::Result;

/// By node, the numbers of some of the rows that it held.
type Held = BTreeMap<usize, BTreeSet<u32>>;

#[derive(Default)]
struct Search {
    /// Until it is found.
    target: Option<Target>,
    sought: Held,
    /// What the next run must seek.
    further: Held,
    /// By node, records that it gave whose held rows are yet to be looked up.
    reached: Held,
    /// By stage and record.
    seen: BTreeSet<(usize, u64)>,
    findings: BTreeMap<(usize, u64), Finding>,
}

pub fn trace(inquiry: &Inquiry, target: Target) -> Result<Option<Lineage>> {
    let mut search = Search { target: Some(target), ..Search::default() };
    loop {
        let outcomes = survey(inquiry, &mut search)?;
        for (node, reached) in std::mem::take(&mut search.reached) {
            let is_reached = |record: &Option<u32>| record.is_some_and(|record| reached.contains(&record));
            let rows = (0..).zip(outcomes[node].iter().flatten()).filter(|(_, record)| is_reached(record));
            search.further.entry(node).or_default().extend(rows.map(|(row, _)| row));
        }
        search.sought = std::mem::take(&mut search.further);
        if search.sought.values().all(BTreeSet::is_empty) {
            let lineage =
                Lineage { findings: search.findings.into_values().collect(), total: search.seen.len() as u64 };
            return Ok(search.target.is_none().then_some(lineage));
        }
    }
}

impl Visitor for Search {
    fn pass(&mut self, survey: &Survey) -> bool {
        let (plan, pass) = (survey.plan, survey.pass());
        let steps = &plan.stages[pass.stage].steps;
        // For each step, the rows on its ports that are to be followed up.
        let mut wanted: Vec<Vec<(usize, u32)>> = vec![Vec::new(); steps.len()];
        let mut transactions = BTreeSet::from_iter(self.target.and_then(|target| survey.transaction_of(target)));
        let row = self.target.and_then(|target| survey.row_of(target));
        row.into_iter().for_each(|(step, port, row)| wanted[step].push((port, row)));
        self.target = self.target.filter(|_| row.is_none() && transactions.is_empty());
        for (index, step) in steps.iter().enumerate().rev() {
            let crossing = &pass.crossings[index];
            let mut rows = std::mem::take(&mut wanted[index]);
            if let Some(sought) = self.sought.get_mut(&step.node).filter(|_| plan.nodes[step.node].absorbs(step.inlet))
            {
                let first = survey.held[step.node] as u32;
                let later = sought.split_off(&(first + crossing.output.ports[0].batch.len() as u32));
                rows.extend(std::mem::replace(sought, later).into_iter().map(|number| (0, number - first)));
            }
            let partners = if rows.is_empty() { Vec::new() } else { survey.partners(index) };
            for (port, row) in rows {
                if let Some(Some(partner)) = partners.get(row as usize).filter(|_| port == 0) {
                    self.further.entry(step.node).or_default().insert(*partner);
                }
                let parent = crossing.output.ports[port].parent(row);
                match crossing.feeder_of(step, parent).zip(step.inlet) {
                    Some(((feeder, row), inlet)) => {
                        wanted[feeder].push((plan.nodes[step.node].inputs[inlet].port, row))
                    }
                    None => drop(transactions.insert(parent)),
                }
            }
        }
        transactions.into_iter().for_each(|transaction| self.reach(survey, transaction));
        self.target.is_some() || self.sought.values().any(|rows| !rows.is_empty())
    }
}

impl Search {
    fn reach(&mut self, survey: &Survey, transaction: u32) {
        let (pass, record) = (survey.pass(), survey.recorded.records_before + u64::from(transaction));
        if survey.outcomes[survey.plan.stages[pass.stage].steps[0].node].is_some() {
            self.reached.entry(survey.plan.stages[pass.stage].steps[0].node).or_default().insert(record as u32);
        } else if self.seen.insert((pass.stage, record)) {
            let is_late = self.findings.last_key_value().is_some_and(|(last, _)| *last < (pass.stage, record));
            if is_late && self.findings.len() >= LISTED {
                return;
            }
            let (root, node) = (survey.plan.root(pass.stage), survey.plan.stages[pass.stage].steps[0].node);
            let text = match pass.provenance.raw(transaction) {
                Some(raw) => String::from_utf8_lossy(raw).into_owned(),
                None => pass.crossings[0].input.row_text(&root.ports[0].schema, transaction),
            };
            let event = if root.is_source() { "read" } else { "untraced" };
            self.findings.insert((pass.stage, record), survey.finding(node, event, record + 1, transaction, text));
            if self.findings.len() > LISTED {
                self.findings.pop_last();
            }
        }
    }
}
