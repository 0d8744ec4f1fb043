//! The places that stepping visits within a pass.

use super::Sought;
use crate::{
    engine::{Pass, Side, Spot},
    flow::Plan,
};

/// Every row of one transaction at a node's input, its main output or any other output that is wired, in order.
fn of_transaction<'a>(plan: &'a Plan, pass: &'a Pass, transaction: u32) -> impl DoubleEndedIterator<Item = Spot> + 'a {
    plan.stages[pass.stage].steps.iter().enumerate().flat_map(move |(index, step)| {
        let node = &plan.nodes[step.node];
        let input = (step.inlet.is_some() || node.is_source()).then_some(Side::Input);
        let outputs = node
            .ports
            .iter()
            .enumerate()
            .filter(|(number, port)| !node.absorbs(step.inlet) && (*number == 0 || port.is_wired));
        let sides =
            input.into_iter().chain(outputs.map(|(number, _)| Side::Output(number as u16))).filter(|_| !node.is_spool);
        sides.flat_map(move |side| {
            pass.rows_of(transaction, index, side).map(move |row| Spot { transaction, step: index as u32, side, row })
        })
    })
}

pub fn after(plan: &Plan, pass: &Pass, spot: Option<Spot>) -> Option<Spot> {
    let mut transactions = spot.map_or(0, |spot| spot.transaction)..pass.transactions();
    transactions.find_map(|transaction| of_transaction(plan, pass, transaction).find(|found| Some(*found) > spot))
}

pub fn before(plan: &Plan, pass: &Pass, spot: Spot) -> Option<Spot> {
    let transactions = 0..pass.transactions().min(spot.transaction.saturating_add(1));
    transactions.rev().find_map(|transaction| of_transaction(plan, pass, transaction).rfind(|found| *found < spot))
}

/// Where a transaction enters the flow. An emitted row that fails at once has only its failure.
pub fn entry(plan: &Plan, pass: &Pass, transaction: u32) -> Option<Spot> {
    let failure = Spot { transaction, step: 0, side: Side::Failure, row: transaction };
    (transaction < pass.transactions()).then(|| of_transaction(plan, pass, transaction).next().unwrap_or(failure))
}

/// The input that a record is about to fail on, if it is in this pass. Where it fails no more, the input that it failed on.
pub fn before_failure(plan: &Plan, pass: &Pass, sought: &Sought) -> Option<Spot> {
    let is_from_file = |wanted: &String| pass.provenance.file.as_ref().is_some_and(|file| file.full_path() == *wanted);
    if plan.root(pass.stage).id != sought.source || !sought.file.as_ref().is_none_or(is_from_file) {
        return None;
    }
    let transaction = (0..pass.transactions()).find(|&record| pass.provenance.line(record) == sought.line)?;
    let is_there = |spot: &Spot| plan.nodes[plan.stages[pass.stage].steps[spot.step as usize].node].id == sought.node;
    let failures = || pass.mishaps.iter().map(|mishap| mishap.spot).filter(|spot| spot.transaction == transaction);
    let failure =
        failures().find(is_there).or_else(|| failures().next()).map(|spot| Spot { side: Side::Input, ..spot });
    let visited = |wanted: &dyn Fn(&Spot) -> bool| of_transaction(plan, pass, transaction).find(|spot| wanted(spot));
    visited(&|spot| Some(*spot) == failure).or_else(|| visited(&is_there)).or_else(|| entry(plan, pass, transaction))
}
