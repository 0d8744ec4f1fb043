use std::borrow::Borrow;

use crate::{
    error::{Failure, Warning, WarningKind, words::counted},
    expr::decimal,
    tuple::{Column, Faults, Field, Schema, Type, Value, json},
};

/// Takes an operation's results. Values are copied, so the caller may reuse its own as soon as `add` returns.
///
/// A row that does not fit the declared fields fails the record. If a record fails, all that it gave is withdrawn.
///
/// It belongs to the run, so an operation cannot close it:
///
/// ```compile_fail,E0599
/// fn operate(output: &mut trapline::node::custom::Collector) {
///     output.close();
/// }
/// ```
pub struct Collector {
    declared: Schema,
    /// Row after row.
    values: Vec<Value>,
    rows: usize,
    mismatch: Option<Failure>,
    warnings: Vec<String>,
}

impl Collector {
    pub(super) fn new(declared: Schema) -> Self {
        Self { declared, values: Vec::new(), rows: 0, mismatch: None, warnings: Vec::new() }
    }

    pub fn declared(&self) -> &Schema {
        &self.declared
    }

    /// Adds a row, with a value for each declared field in order.
    pub fn add(&mut self, values: impl IntoIterator<Item = impl Borrow<Value>>) {
        self.accept(Ok(values.into_iter().map(|value| value.borrow().clone()).collect()));
    }

    /// Adds a row, with a value for each declared field by name.
    pub fn add_entry<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, Value)>) {
        let mut row = vec![None; self.declared.len()];
        let placed = entries.into_iter().try_for_each(|(name, value)| {
            row[self.declared.position(name).ok_or_else(|| format!("`{name}` is not among the declared fields"))?] =
                Some(value);
            Ok(())
        });
        let given = |(value, field): (Option<Value>, &Field)| {
            value.ok_or_else(|| format!("The declared field `{}` has no value", field.name))
        };
        self.accept(placed.and_then(|()| row.into_iter().zip(self.declared.iter()).map(given).collect()));
    }

    /// Reports something odd about the record without failing it. It is counted under `UDF_WARNING`.
    pub fn warn(&mut self, message: impl Into<String>) {
        self.warnings.push(message.into());
    }

    fn accept(&mut self, row: Result<Vec<Value>, String>) {
        let fitted = row.and_then(|row| match row.len() {
            len if len == self.declared.len() => {
                row.into_iter().zip(self.declared.iter()).map(fit).collect::<Result<Vec<_>, _>>()
            }
            len => {
                Err(format!("The row has {}, and {} are declared", counted(len as u64, "value"), self.declared.len()))
            }
        });
        match fitted {
            Ok(row) => {
                self.values.extend(row);
                self.rows += 1;
            }
            Err(why) => self.mismatch = self.mismatch.take().or(Some(Failure::new("FieldMismatch", why))),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.rows
    }

    /// Runs one record's operation. If it fails, what it gave is withdrawn and the failure goes to `faults`.
    pub(super) fn for_record(
        &mut self,
        row: usize,
        faults: &mut Faults,
        operate: impl FnOnce(&mut Self) -> Result<(), Failure>,
    ) {
        let before = self.rows;
        let failure = operate(self).err();
        let warnings = std::mem::take(&mut self.warnings)
            .into_iter()
            .map(|message| (row as u32, Warning { kind: WarningKind::Udf, message: message.into() }));
        let Some(failure) = self.mismatch.take().or(failure) else { return faults.warnings.extend(warnings) };
        self.values.truncate(before * self.declared.len());
        self.rows = before;
        faults.fail(row, failure.from_foreign_code());
    }

    /// The rows so far, as columns.
    pub(super) fn take(&mut self) -> Vec<Column> {
        let (values, width) = (std::mem::take(&mut self.values), self.declared.len());
        self.rows = 0;
        self.declared
            .iter()
            .enumerate()
            .map(|(index, field)| Value::collect(field.ty, values.iter().skip(index).step_by(width)).into())
            .collect()
    }
}

/// The value as the field's type, where that loses nothing that the type could have held.
fn fit((value, field): (Value, &Field)) -> Result<Value, String> {
    let exact = |digits, from, precision, scale| {
        decimal::fitting(decimal::rescale(digits, from, scale)?, precision).map(|digits| Value::Decimal(digits, scale))
    };
    let found = value.ty();
    let fitted = match (value, field.ty) {
        (Value::Null, _) => Some(Value::Null),
        (Value::Int(number), Type::Float) => Some(Value::Float(number as f64)),
        (Value::Decimal(digits, scale), Type::Float) => Some(Value::Float(decimal::to_float(digits, scale))),
        (Value::Int(number), Type::Decimal(precision, scale)) => exact(number.into(), 0, precision, scale),
        (Value::Decimal(digits, from @ ..=38), Type::Decimal(precision, scale)) => {
            exact(digits, from, precision, scale)
        }
        (Value::Json(text), Type::Json) => json::validate(&text).is_ok().then_some(Value::Json(text)),
        (value, ty) => (found == ty).then_some(value),
    };
    fitted.ok_or_else(|| {
        format!("`{}` is declared as `{}`, and was given a `{found}` that does not fit", field.name, field.ty)
    })
}
