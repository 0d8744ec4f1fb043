//! The function table. Each entry carries its own documentation and a tested example.

mod json;
pub(super) mod null;
mod number;
pub(super) mod regex;
mod strftime;
pub(super) mod text;
mod time;
pub(super) mod unit;

use arrow_array::ArrayRef;

use super::{
    call::Call,
    coerce::coerce,
    syntax_error,
    tree::{Op, Tree},
    type_error,
};
use crate::{
    error::{Error, Result, words::suggestion},
    tuple::{Type, Value},
};

pub struct Function {
    /// How to call it, such as `left(text, count)`.
    pub usage: &'static str,
    pub aliases: &'static [&'static str],
    pub summary: &'static str,
    /// An expression, and its result as text.
    pub example: [&'static str; 2],
    pub(super) bind: fn(Arguments) -> Result<Tree>,
}

impl Function {
    const fn new(
        usage: &'static str,
        summary: &'static str,
        example: [&'static str; 2],
        bind: fn(Arguments) -> Result<Tree>,
    ) -> Self {
        Self { usage, aliases: &[], summary, example, bind }
    }

    const fn also(self, aliases: &'static [&'static str]) -> Self {
        Self { aliases, ..self }
    }

    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or(self.usage)
    }
}

/// Every function, by family.
pub const FAMILIES: [(&str, &[Function]); 7] = [
    ("Text", text::FUNCTIONS),
    ("Regular expressions", regex::FUNCTIONS),
    ("Numbers", number::FUNCTIONS),
    ("Times", time::FUNCTIONS),
    ("Times as text", strftime::FUNCTIONS),
    ("JSON", json::FUNCTIONS),
    ("Nulls and choices", null::FUNCTIONS),
];

pub fn all() -> impl Iterator<Item = &'static Function> {
    FAMILIES.into_iter().flat_map(|(_, functions)| functions)
}

pub(super) fn find(name: &str) -> Result<&'static Function> {
    match all().find(|function| function.name() == name || function.aliases.contains(&name)) {
        Some(function) => Ok(function),
        None => {
            let hint = suggestion(name, all().map(Function::name).chain(super::aggregate::names()));
            syntax_error(format!("there is no function `{name}`{}", if hint.ends_with('?') { &hint } else { "" }))
        }
    }
}

/// The arguments of one call, on their way to being checked.
pub(super) struct Arguments {
    pub function: &'static Function,
    pub trees: Vec<Tree>,
    pub now: i64,
}

impl Arguments {
    /// The call, if the arguments fit `parameters`.
    fn call(
        self,
        parameters: &[Type],
        ty: Type,
        kernel: impl Fn(&mut Call) -> ArrayRef + Send + Sync + 'static,
    ) -> Result<Tree> {
        Ok(Tree::call(ty, self.typed(parameters)?, kernel))
    }

    fn typed(self, parameters: &[Type]) -> Result<Vec<Tree>> {
        self.count(parameters.len())?;
        let usage = self.function.usage;
        let explain = |error: Error| Error { message: format!("in {usage}, {}", error.message), ..error };
        self.trees.into_iter().zip(parameters).map(|(tree, &ty)| coerce(tree, ty).map_err(explain)).collect()
    }

    fn count(&self, wanted: usize) -> Result<()> {
        if self.trees.len() == wanted { Ok(()) } else { Err(self.misused()) }
    }

    fn misused(&self) -> Error {
        type_error(format!("wrong arguments; write {}", self.function.usage))
    }

    /// Fills in the argument at `index` if the call stops just short of it.
    fn or(mut self, index: usize, default: Value) -> Self {
        if self.trees.len() == index {
            self.trees.push(Tree::literal(&default));
        }
        self
    }

    fn ty(&self, index: usize) -> Type {
        self.trees.get(index).map_or(Type::Null, |tree| tree.ty)
    }

    /// Takes out an argument that must be known before the run.
    fn constant(&mut self, index: usize, ty: Type) -> Result<Value> {
        if index >= self.trees.len() {
            return Err(self.misused());
        }
        let value = coerce(self.trees.remove(index), ty)?.constant().filter(|value| *value != Value::Null);
        value
            .ok_or_else(|| type_error(format!("in {}, argument {} must be a constant", self.function.usage, index + 1)))
    }

    fn constant_text(&mut self, index: usize) -> Result<String> {
        self.constant(index, Type::Text).map(|value| value.to_string())
    }
}

fn forgiving(call: Tree) -> Tree {
    Tree::new(call.ty, Op::Forgiving(Box::new(call)))
}
