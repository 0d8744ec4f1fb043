//! What a node holds at the cursor.

use super::{Sample, refusal};
use crate::{
    engine::{Place, Run, Side, Spot},
    error::Result,
    node::{Gathering, Shape, Size},
    tuple::Batch,
};

/// A window's rows, an aggregate's totals, a sort's rows so far or a join's matches, up to `limit` of them.
pub fn state_of(run: &Run, place: Option<Place>, id: &str, limit: usize) -> Result<Sample> {
    let index = run.plan.find(id)?;
    let node = &run.plan.nodes[index];
    let schema = node.ports.first().map(|port| port.schema.clone()).unwrap_or_default();
    let mut state = Sample::new(id, schema);
    let unseen = || refusal(format!("what `{id}` holds cannot be shown"));
    match &node.shape {
        Shape::Ordered(_) => {
            let rows = run.table_after(index, run.progress_at(place).0.nodes[index].ports[0]).ok_or_else(unseen)?;
            (state.total, state.rows) = (rows.len() as u64, rows.iter().take(limit).map(|row| row.to_vec()).collect());
        }
        Shape::Blocking(_) => {
            let mut gathering = run.gathered(index).ok_or_else(|| match has_emitted(run, index) {
                true => refusal(format!("`{id}` has started to give out its rows; look at its output")),
                false => unseen(),
            })?;
            catch_up(run, place, index, gathering.as_mut())?;
            let mut feed = gathering.emit()?.feed;
            while let Some(parcel) = feed.next(Size::default())? {
                add(&mut state, &parcel()?.batch, limit);
            }
        }
        Shape::Join(_) => matches(run, place, index).iter().for_each(|rows| add(&mut state, rows, limit)),
        Shape::Source(_) | Shape::Map(_) | Shape::Sink(_) => {}
    }
    Ok(state)
}

fn has_emitted(run: &Run, node: usize) -> bool {
    run.plan.stages[..=run.stage()].iter().any(|stage| stage.steps[0].node == node)
}

fn add(state: &mut Sample, batch: &Batch, limit: usize) {
    let wanted = batch.slice(0..batch.len().min(limit - state.rows.len()));
    state.rows.extend(wanted.rows(&state.schema));
    state.total += batch.len() as u64;
}

/// Takes in the rows that are before the cursor but not yet committed.
fn catch_up(run: &Run, place: Option<Place>, node: usize, gathering: &mut dyn Gathering) -> Result<()> {
    for recorded in run.recording() {
        let Some(end) = place.filter(|place| place.pass >= recorded.number) else { break };
        let (pass, spot) = (&recorded.pass, end.min(recorded.place(Spot::END)).spot);
        let is_input = |step: &crate::flow::Step| step.node == node && step.inlet.is_some();
        if let Some(step) = run.plan.stages[pass.stage].steps.iter().position(is_input) {
            let prepared = &pass.crossings[step].output.ports[0];
            let len = prepared.children(0..pass.rows_settled(spot, step)).end as usize;
            gathering.consume(&prepared.batch.slice(0..len))?;
        }
    }
    Ok(())
}

/// The rows that a join gives for the record under the cursor.
fn matches(run: &Run, place: Option<Place>, node: usize) -> Option<Batch> {
    let (pass, spot) = (&run.recorded(place?.pass)?.pass, place?.spot);
    let step = run.plan.stages[pass.stage].steps.iter().position(|step| step.node == node && step.inlet != Some(1))?;
    let rows = pass.rows_of(spot.transaction, step, Side::Output(0));
    Some(pass.batch(step, Side::Output(0)).slice(rows.start as usize..rows.end as usize))
}
