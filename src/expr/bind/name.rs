//! Fields and function calls.

use sqlparser::ast::{self, DuplicateTreatment, Expr, FunctionArg, FunctionArgExpr, FunctionArguments, Ident};

use super::{Binder, Scope};
use crate::{
    error::{Code, Error, Result},
    expr::{
        aggregate::{self, Aggregate},
        function::{self, Arguments},
        syntax_error,
        tree::{Op, Tree},
        type_error,
    },
    tuple::{Opcode, Schema, Type, Value},
};

const CURRENT_ROW: &str = "currow";
const OLD_ROW: &str = "oldrow";

impl Binder<'_> {
    pub(super) fn name(&mut self, ident: &Ident) -> Result<Tree> {
        let name = ident.value.as_str();
        let found = match &self.scope {
            Scope::Row(schema) => field(schema, name),
            Scope::Debugged { row, absent, .. } => field(row, name).or_else(|error| {
                let opcode = Opcode::WRITTEN.into_iter().find(|opcode| opcode.name().eq_ignore_ascii_case(name));
                match opcode {
                    Some(opcode) => Ok(Tree::literal(&Value::Int(opcode as i64))),
                    // The row itself is only good for asking whether there is one.
                    None if name == OLD_ROW => self.old(row, None),
                    None if name == CURRENT_ROW => {
                        Ok(Tree::literal(&if *absent { Value::Null } else { Value::Bool(true) }))
                    }
                    None => Err(error),
                }
            }),
            Scope::Group { input, fields, .. } => field(fields, name).map_err(|error| match input.find(name) {
                Ok(_) => type_error(format!("`{name}` must be in `by`, or inside an aggregate such as max({name})")),
                Err(_) => error,
            }),
        };
        found.map_err(|mut error| {
            if ident.quote_style == Some('"') && error.code == Code::UnknownField {
                error.message += " (text goes in single quotes)";
            }
            error
        })
    }

    /// `currow.field`, or a field whose own name has dots.
    pub(super) fn dotted_name(&mut self, parts: &[Ident]) -> Result<Tree> {
        let joined = |parts: &[Ident]| parts.iter().map(|part| part.value.as_str()).collect::<Vec<_>>().join(".");
        match &self.scope {
            Scope::Debugged { row, .. } if parts[0].value == CURRENT_ROW => field(row, &joined(&parts[1..])),
            Scope::Debugged { row, .. } if parts[0].value == OLD_ROW => self.old(row, Some(&joined(&parts[1..]))),
            _ => self.name(&Ident::new(joined(parts))),
        }
    }

    /// A field of the old row, or with no name whether there is one.
    fn old(&self, row: &Schema, name: Option<&str>) -> Result<Tree> {
        if !matches!(self.scope, Scope::Debugged { is_input: true, .. }) {
            return Err(Error::frontend(Code::UnknownField, "`oldrow` exists only at a node's input"));
        }
        let index = name.map(|name| row.find(name)).transpose()?;
        let ty = index.map_or(Type::Bool, |index| row[index].ty);
        Ok(Tree::new(ty, Op::Field(row.len() + index.unwrap_or(row.len()), name.unwrap_or(OLD_ROW).into())))
    }

    pub(super) fn function(&mut self, call: &ast::Function) -> Result<Tree> {
        let name = call.name.to_string().to_lowercase();
        if call.over.is_some() || !call.within_group.is_empty() {
            return syntax_error(format!("`{name}` takes no OVER or WITHIN GROUP here"));
        }
        let (mut exprs, mut distinct) = (Vec::new(), false);
        if let FunctionArguments::List(list) = &call.args {
            distinct = list.duplicate_treatment == Some(DuplicateTreatment::Distinct);
            for argument in &list.args {
                match argument {
                    FunctionArg::Unnamed(FunctionArgExpr::Expr(expr)) => exprs.push(expr),
                    FunctionArg::Unnamed(FunctionArgExpr::Wildcard) if name == "count" => {}
                    _ => return syntax_error(format!("`{name}` cannot take `{argument}`")),
                }
            }
            if let Some(clause) = list.clauses.first() {
                return syntax_error(format!("`{name}` cannot take `{clause}`"));
            }
        }
        if aggregate::find(&name).is_some() {
            return self.aggregate(&name, &exprs, distinct, call.filter.as_deref());
        }
        if distinct || call.filter.is_some() {
            return syntax_error(format!("DISTINCT and FILTER belong to aggregates, and `{name}` is not one"));
        }
        if name == "getopcode" {
            return self.opcode(&exprs);
        }
        self.call(&name, exprs)
    }

    pub(super) fn call<'e>(&mut self, name: &str, exprs: impl IntoIterator<Item = &'e Expr>) -> Result<Tree> {
        let trees = self.bind_all(exprs)?;
        self.apply(name, trees)
    }

    pub(super) fn apply(&self, name: &str, trees: Vec<Tree>) -> Result<Tree> {
        let function = function::find(name)?;
        (function.bind)(Arguments { function, trees, now: self.now })
    }

    fn opcode(&self, exprs: &[&Expr]) -> Result<Tree> {
        match (exprs, &self.scope) {
            (_, Scope::Debugged { absent: true, .. }) => Ok(Tree::new(Type::Int, Op::Literal(Type::Int.nulls(1)))),
            ([], _) => Ok(Tree::new(Type::Int, Op::Opcode)),
            ([Expr::Identifier(row)], _) if row.value == CURRENT_ROW => Ok(Tree::new(Type::Int, Op::Opcode)),
            _ => syntax_error("write getOpcode(currow)"),
        }
    }

    fn aggregate(&mut self, name: &str, exprs: &[&Expr], distinct: bool, filter: Option<&Expr>) -> Result<Tree> {
        let Scope::Group { input, fields, aggregates } = &mut self.scope else {
            return syntax_error(format!(
                "`{name}` is an aggregate: use it in an aggregate node, and not inside another"
            ));
        };
        let mut inner = Binder { scope: Scope::Row(input), now: self.now, depth: self.depth };
        let filter = filter.map(|filter| inner.truth(filter)).transpose()?;
        let aggregate = Aggregate::new(name, inner.bind_all(exprs.iter().copied())?, distinct, filter)?;
        // No field that a user can name starts with a control character.
        let index = fields.set(&format!("\u{1}{}", aggregates.len()), aggregate.ty);
        let tree = Tree::new(aggregate.ty, Op::Field(index, name.into()));
        aggregates.push((index, aggregate));
        Ok(tree)
    }
}

fn field(schema: &Schema, name: &str) -> Result<Tree, Error> {
    let index = schema.find(name)?;
    Ok(Tree::new(schema[index].ty, Op::Field(index, schema[index].name.as_str().into())))
}
