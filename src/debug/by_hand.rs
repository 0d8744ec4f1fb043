//! Turning `set` and `skip` into journal entries.

use super::{cursor::Cursor, evaluation::evaluate, pause::schema_at, refusal};
use crate::{
    engine::{Alteration, Entry, Place, Side, Spot},
    error::{Result, words::grouped},
    node::Changes,
    tuple::Value,
};

/// The entry that sets a field of the row under the cursor, or with no field skips the row, and where the cursor then is.
pub fn entry(cursor: &Cursor, assignment: Option<(&str, &str)>) -> Result<(Entry, Place)> {
    let (recorded, here) = cursor.recorded().ok_or_else(|| refusal("there is no row under the cursor"))?;
    let (plan, pass) = (&cursor.run.plan, &recorded.pass);
    let step = &plan.stages[pass.stage].steps[here.step as usize];
    let node = &plan.nodes[step.node];
    let input = match here.side {
        Side::Output(port) => pass.crossings[here.step as usize].output.ports[usize::from(port)].parent(here.row),
        _ => here.row,
    };
    let input = Spot { side: Side::Input, row: input, ..here };
    // Where records enter, a row is the same on both sides.
    let spot = if matches!(here.side, Side::Output(_)) && assignment.is_some() && here.step > 0 { here } else { input };
    let giver = step.inlet.filter(|_| spot == input).map_or(node, |inlet| &plan.nodes[node.inputs[inlet].node]);
    if giver.changes == Changes::Full {
        return Err(refusal(format!(
            "`{}` would later take back a row that it never gave; change its input",
            giver.id
        )));
    }
    let record = format!("record {} of {}", grouped(recorded.record(here)), plan.root(pass.stage).id);
    let Some((name, text)) = assignment else {
        if node.trap.is_none() {
            return Err(refusal(format!("no trap covers `{}`", node.id)));
        }
        let description = format!("{record} sent to the trap at {}", node.id);
        let failure = recorded.place(Spot { side: Side::Failure, ..input });
        return Ok((Entry::new(pass, spot, Alteration::Skip, description), failure));
    };
    let schema = schema_at(plan, recorded, spot);
    let field = schema.find(name)?;
    let (name, ty) = (schema[field].name.clone(), schema[field].ty);
    let at = Some((recorded, if matches!(here.side, Side::Output(_)) { here } else { input }));
    // On its own first, so that a mistake is reported in the user's own words.
    evaluate(plan, at, text)?;
    let value = evaluate(plan, at, &format!("CAST(({text}\n) AS {ty})"))?;
    let shown = if let Value::Text(text) = &value { format!("{text:?}") } else { value.to_string() };
    let description = format!("{name} set to {shown} in {record} at {}", node.id);
    let landing = if matches!(here.side, Side::Output(_)) { here } else { input };
    Ok((Entry::new(pass, spot, Alteration::Set { field, name, ty, value }, description), recorded.place(landing)))
}
