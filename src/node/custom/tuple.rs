use arrow_array::Array;

use crate::{
    error::Failure,
    tuple::{Batch, Schema, Type, Value, cell::Read},
};

/// One row, borrowed for the length of a call.
///
/// It cannot be changed:
///
/// ```compile_fail,E0599
/// fn operate(mut input: trapline::node::custom::Tuple<'_>) {
///     input.set("n", 1);
/// }
/// ```
///
/// And neither it nor its text can be kept:
///
/// ```compile_fail,E0521
/// # use trapline::node::custom::Tuple;
/// fn operate(input: Tuple<'_>, cache: &std::sync::Mutex<Vec<Tuple<'static>>>) {
///     cache.lock().unwrap().push(input);
/// }
/// ```
///
/// A copy of a value can:
///
/// ```
/// # use trapline::{node::custom::Tuple, tuple::Value};
/// fn operate(input: Tuple<'_>, cache: &std::sync::Mutex<Vec<Value>>) {
///     cache.lock().unwrap().push(input.get("n").unwrap());
/// }
/// ```
#[derive(Clone, Copy)]
pub struct Tuple<'a> {
    schema: &'a Schema,
    batch: &'a Batch,
    row: usize,
}

impl<'a> Tuple<'a> {
    pub(super) fn new(schema: &'a Schema, batch: &'a Batch, row: usize) -> Self {
        Self { schema, batch, row }
    }

    pub fn get(self, name: &str) -> Result<Value, Failure> {
        self.find(name).map(|index| self.at(index))
    }

    /// A text field without copying it, or nothing for null.
    pub fn text(self, name: &str) -> Result<Option<&'a str>, Failure> {
        self.typed(name, Type::Text)
    }

    pub fn int(self, name: &str) -> Result<Option<i64>, Failure> {
        self.typed(name, Type::Int)
    }

    pub fn float(self, name: &str) -> Result<Option<f64>, Failure> {
        self.typed(name, Type::Float)
    }

    /// Every field's name and value, in order.
    pub fn entries(self) -> impl Iterator<Item = (&'a str, Value)> {
        self.schema.names().enumerate().map(move |(index, name)| (name, self.at(index)))
    }

    fn at(self, index: usize) -> Value {
        Value::at(self.batch.columns[index].array(), self.schema[index].ty, self.row)
    }

    fn find(self, name: &str) -> Result<usize, Failure> {
        self.schema.find(name).map_err(|error| Failure::new("UnknownField", error.message))
    }

    fn typed<T: Read<'a>>(self, name: &str, ty: Type) -> Result<Option<T>, Failure> {
        let index = self.find(name)?;
        if self.schema[index].ty != ty {
            return Err(Failure::new("TypeMismatch", format!("`{name}` is {}, not {ty}", self.schema[index].ty)));
        }
        let array = self.batch.columns[index].array();
        Ok(array.is_valid(self.row).then(|| T::get(T::values(array), self.row)))
    }
}
