//! SQL expressions: parsed, type-checked against a schema, and evaluated a batch at a time.
//!
//! A row that cannot be computed fails alone. The other rows of its batch still get their values.

pub mod aggregate;
mod arithmetic;
mod bind;
mod call;
pub mod cast;
mod coerce;
mod compare;
pub mod decimal;
pub mod from_text;
pub mod function;
mod parse;
pub mod pattern;
pub mod running;
mod tree;

use arrow_array::{ArrayRef, BooleanArray, cast::AsArray};
pub use bind::{Binder, Scope};
pub use coerce::wider;
pub use parse::{check_syntax, identifier, literal};
use tree::Tree;

use crate::{
    error::{Code, Error, Result},
    tuple::{Batch, Faults, Type},
};

/// A checked expression, ready to run on batches of the schema it was bound to.
#[derive(Clone)]
pub struct Expression(Tree);

impl Expression {
    /// Stands in for an expression that did not compile, so that the rest of a flow can still be checked.
    pub fn unknown() -> Self {
        Self(Tree::literal(&crate::tuple::Value::Null))
    }

    pub fn ty(&self) -> Type {
        self.0.ty
    }

    /// The positions of the fields it reads, in order.
    pub fn fields(&self) -> Vec<usize> {
        let mut fields = Vec::new();
        self.0.collect_fields(&mut fields);
        fields.sort_unstable();
        fields.dedup();
        fields
    }

    /// A value for every row. Rows that fail are null, and are added to `faults`.
    pub fn evaluate(&self, batch: &Batch, faults: &mut Faults) -> ArrayRef {
        self.0.evaluate(batch, faults).spread(batch.len())
    }

    /// Evaluates what [`Binder::condition`] gave.
    pub fn test(&self, batch: &Batch, faults: &mut Faults) -> BooleanArray {
        self.evaluate(batch, faults).as_boolean().clone()
    }
}

/// The rows where a condition is true, rather than false or null.
pub fn true_rows(condition: &BooleanArray) -> Vec<u32> {
    use arrow_array::Array;
    let truths =
        condition.nulls().map_or_else(|| condition.values().clone(), |nulls| condition.values() & nulls.inner());
    let mut rows = Vec::with_capacity(truths.count_set_bits());
    rows.extend(truths.set_indices_u32());
    rows
}

fn type_error(message: impl Into<String>) -> Error {
    Error::frontend(Code::TypeMismatch, message)
}

fn syntax_error<T>(message: impl Into<String>) -> Result<T> {
    Err(Error::frontend(Code::ExpressionSyntax, message))
}
