//! From SQL's syntax tree to a typed one: names are looked up and types checked.

mod literal;
mod name;
mod operator;
mod syntax;

use sqlparser::ast::Expr;

use super::{
    Expression,
    aggregate::Aggregate,
    cast::cast,
    coerce::coerce,
    parse::parse,
    syntax_error,
    tree::{Op, Tree},
};
use crate::{
    error::Result,
    tuple::{Schema, Type},
};

const MAX_DEPTH: usize = 200;

/// What an expression's names refer to.
pub enum Scope<'a> {
    /// The fields of a row.
    Row(&'a Schema),
    /// A row under the debugger, which adds `currow` and the opcode names. With `absent`, `currow` is null.
    /// At an input there is `oldrow` too: its fields follow the row's, and then a column that is null where it is.
    Debugged { row: &'a Schema, absent: bool, is_input: bool },
    /// A group. Plain names are its fields so far. Each aggregate call reads `input`, and is added to both lists.
    Group { input: &'a Schema, fields: &'a mut Schema, aggregates: &'a mut Vec<(usize, Aggregate)> },
}

pub struct Binder<'a> {
    scope: Scope<'a>,
    /// The run's clock, in microseconds.
    now: i64,
    depth: usize,
}

impl<'a> Binder<'a> {
    pub fn new(scope: Scope<'a>, now: i64) -> Self {
        Self { scope, now, depth: 0 }
    }

    pub fn expression(mut self, text: &str) -> Result<Expression> {
        self.bind(&parse(text)?).map(Expression)
    }

    /// An expression that gives a bool. A number counts as true unless it is zero.
    pub fn condition(mut self, text: &str) -> Result<Expression> {
        self.truth(&parse(text)?).map(Expression)
    }

    fn truth(&mut self, expr: &Expr) -> Result<Tree> {
        as_condition(self.bind(expr)?)
    }

    fn bind(&mut self, expr: &Expr) -> Result<Tree> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return syntax_error(format!("the expression is more than {MAX_DEPTH} operations deep; split it in two"));
        }
        let mut tree = self.syntax(expr)?;
        self.depth -= 1;
        if !matches!((expr, &tree.op), (Expr::Nested(_), Op::Call(..))) {
            tree.text = Some(expr.to_string().replace(" #> ", " -> ").into());
        }
        Ok(tree)
    }

    fn bind_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Vec<Tree>> {
        exprs.into_iter().map(|expr| self.bind(expr)).collect()
    }
}

pub(super) fn as_condition(tree: Tree) -> Result<Tree> {
    if tree.ty.is_number() { cast(tree, Type::Bool) } else { coerce(tree, Type::Bool) }
}
