//! Expressions on rows under the debugger, which may also look at `oldrow`.

use arrow_array::ArrayRef;

use super::{pause::schema_at, refusal};
use crate::{
    engine::{Recorded, Side, Spot},
    error::Result,
    expr::{Binder, Expression, Scope},
    flow::Plan,
    tuple::{Batch, Column, Faults, Opcode, Schema, Value, cell::collect_nullable},
};

pub fn null_row(schema: &Schema) -> Batch {
    Batch::new(schema.iter().map(|field| field.ty.nulls(1).into()).collect(), 1)
}

pub fn has_old_row(opcode: Opcode) -> bool {
    opcode == Opcode::UpdateBlock || opcode.is_delete()
}

/// The batch as [`Scope::Debugged`] lays it out, with only those old fields built that the expression reads.
pub fn with_old_row(batch: &Batch, schema: &Schema, expression: &Expression) -> Batch {
    let used = expression.fields();
    if used.last().is_none_or(|&last| last < schema.len()) {
        return batch.clone();
    }
    let (old, len) = (batch.replaced().unwrap_or_else(|| batch.clone()), batch.len() as u32);
    let exists = |row: u32| has_old_row(batch.opcode(row as usize));
    let rows = (0..len).map(|row| if exists(row) { row } else { len }).collect();
    let flags: ArrayRef = collect_nullable((0..len).map(|row| exists(row).then_some(true)));
    let column = |index: usize| match used.contains(&(schema.len() + index)) {
        true => Column::concat([&old.columns[index], &schema[index].ty.nulls(1).into()]).pick(&rows),
        false => old.columns[index].clone(),
    };
    batch.with_columns(
        batch.columns.iter().cloned().chain((0..schema.len()).map(column)).chain([flags.into()]).collect(),
    )
}

/// An expression's value on the row at a place, or on no row.
pub fn evaluate(plan: &Plan, at: Option<(&Recorded, Spot)>, text: &str) -> Result<Value> {
    let no_fields = Schema::default();
    let schema = at.map_or(&no_fields, |(recorded, spot)| schema_at(plan, recorded, spot));
    let row = at.filter(|(_, spot)| !matches!(spot.side, Side::Nothing(_))).map(|(recorded, spot)| {
        recorded.pass.batch(spot.step as usize, spot.side).slice(spot.row as usize..spot.row as usize + 1)
    });
    let is_input = at.is_some_and(|(_, spot)| matches!(spot.side, Side::Input | Side::Failure));
    let scope = Scope::Debugged { row: schema, absent: row.is_none(), is_input };
    let (expression, mut faults) = (Binder::new(scope, plan.now).expression(text)?, Faults::default());
    let values =
        expression.evaluate(&with_old_row(&row.unwrap_or_else(|| null_row(schema)), schema, &expression), &mut faults);
    match faults.failures.first() {
        None => Ok(Value::at(&values, expression.ty(), 0)),
        Some((_, failure)) => Err(refusal(failure.to_string())),
    }
}
