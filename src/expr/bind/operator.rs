//! Unary and binary operators.

use sqlparser::ast::{self, BinaryOperator as Binary, Expr, UnaryOperator as Unary};

use super::{Binder, literal};
use crate::{
    error::Result,
    expr::{
        arithmetic::{Operator, arithmetic, negate},
        compare::{EQUAL, comparison, not},
        function::text::join,
        syntax_error,
        tree::{Op, Tree},
    },
    tuple::Type,
};

impl Binder<'_> {
    pub(super) fn unary(&mut self, operator: &Unary, expr: &Expr) -> Result<Tree> {
        match (operator, expr) {
            // The most negative int has no positive twin to negate.
            (Unary::Minus, Expr::Value(ast::ValueWithSpan { value: ast::Value::Number(digits, _), .. })) => {
                literal::number(&format!("-{}", digits.replace('_', "")))
            }
            (Unary::Minus, _) => negate(self.bind(expr)?),
            (Unary::Plus, _) => negate(negate(self.bind(expr)?)?),
            (Unary::Not, _) => self.truth(expr).map(not),
            _ => syntax_error(format!("the operator `{operator}` is not supported")),
        }
    }

    pub(super) fn binary(&mut self, left: &Expr, operator: &Binary, right: &Expr) -> Result<Tree> {
        if let Binary::And | Binary::Or = operator {
            return Ok(logic(*operator == Binary::Or, self.truth(left)?, self.truth(right)?));
        }
        let (left, right) = (self.bind(left)?, self.bind(right)?);
        match operator {
            Binary::Plus => arithmetic(Operator::Add, left, right),
            Binary::Minus => arithmetic(Operator::Subtract, left, right),
            Binary::Multiply => arithmetic(Operator::Multiply, left, right),
            Binary::Divide => arithmetic(Operator::Divide, left, right),
            Binary::DuckIntegerDivide => arithmetic(Operator::WholeDivide, left, right),
            Binary::Modulo => arithmetic(Operator::Remainder, left, right),
            Binary::Eq => comparison(EQUAL, left, right),
            Binary::NotEq => comparison([true, false, true], left, right),
            Binary::Lt => comparison([true, false, false], left, right),
            Binary::LtEq => comparison([true, true, false], left, right),
            Binary::Gt => comparison([false, false, true], left, right),
            Binary::GtEq => comparison([false, true, true], left, right),
            Binary::StringConcat => join(left, right),
            Binary::HashArrow => self.apply("json_extract", vec![left, right]),
            Binary::LongArrow => self.apply("json_extract_string", vec![left, right]),
            Binary::PGRegexMatch => self.apply("regexp_full_match", vec![left, right]),
            _ => syntax_error(format!("the operator `{operator}` is not supported")),
        }
    }
}

pub fn logic(deciding: bool, left: Tree, right: Tree) -> Tree {
    Tree::new(Type::Bool, Op::Logic(deciding, Box::new([left, right])))
}
