//! Each form of SQL expression, in terms of calls and operators.

use sqlparser::ast::{self, CaseWhen, CastKind, Expr, InTarget, TrimWhereField};

use super::{Binder, literal, operator::logic};
use crate::{
    error::Result,
    expr::{
        arithmetic::{Operator, arithmetic},
        cast::cast,
        coerce::coerce,
        compare::{EQUAL, comparison, is_in, is_null, not, same},
        function::{null::case, regex::like},
        syntax_error,
        tree::{Op, Tree},
    },
    tuple::{Type, Value},
};

impl Binder<'_> {
    pub(super) fn syntax(&mut self, expr: &Expr) -> Result<Tree> {
        let negated_if = |negated: bool, tree| if negated { not(tree) } else { tree };
        match expr {
            Expr::Identifier(ident) => self.name(ident),
            Expr::CompoundIdentifier(parts) => self.dotted_name(parts),
            Expr::Value(value) => literal::value(&value.value),
            Expr::Nested(inner) => self.bind(inner),
            Expr::Function(call) => self.function(call),
            Expr::UnaryOp { op, expr } => self.unary(op, expr),
            Expr::BinaryOp { left, op, right } => self.binary(left, op, right),
            Expr::IsNull(inner) => self.bind(inner).map(is_null),
            Expr::IsNotNull(inner) => self.bind(inner).map(is_null).map(not),
            Expr::IsTrue(inner) => self.is(inner, true),
            Expr::IsFalse(inner) => self.is(inner, false),
            Expr::IsNotTrue(inner) => self.is(inner, true).map(not),
            Expr::IsNotFalse(inner) => self.is(inner, false).map(not),
            Expr::IsNotDistinctFrom(left, right) => same(self.bind(left)?, self.bind(right)?),
            Expr::IsDistinctFrom(left, right) => same(self.bind(left)?, self.bind(right)?).map(not),
            Expr::In { expr, target: InTarget::List(list), negated, .. } => {
                Ok(negated_if(*negated, is_in(self.bind_all([&**expr].into_iter().chain(list))?)?))
            }
            Expr::Between { expr, negated, low, high } => Ok(negated_if(*negated, self.between(expr, low, high)?)),
            Expr::Like { negated, any: false, expr: text, pattern, escape_char }
            | Expr::ILike { negated, any: false, expr: text, pattern, escape_char } => {
                let escape = escape_char.as_ref().map(|escape| self.bind(escape)).transpose()?;
                let any_case = matches!(expr, Expr::ILike { .. });
                Ok(negated_if(*negated, like(self.bind(text)?, self.bind(pattern)?, escape, any_case)?))
            }
            Expr::Cast { kind, expr, data_type, format: None } => self.cast(kind, expr, data_type),
            Expr::TypedString(typed) => {
                coerce(literal::value(&typed.value.value)?, literal::type_named(&typed.data_type)?)
            }
            Expr::Interval(interval) => self.interval(interval),
            Expr::Case { operand, conditions, else_result, .. } => {
                self.case(operand.as_deref(), conditions, else_result.as_deref())
            }
            _ => self.spelled_call(expr),
        }
    }

    /// Functions that SQL gives a syntax of their own.
    fn spelled_call(&mut self, expr: &Expr) -> Result<Tree> {
        let plain =
            |field: &ast::CeilFloorKind| *field == ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime);
        match expr {
            Expr::AtTimeZone { timestamp, time_zone } => self.call("timezone", [&**time_zone, timestamp]),
            Expr::Extract { field, expr, .. } => {
                let part = Tree::literal(&Value::Text(field.to_string().replace('\'', "")));
                let time = self.bind(expr)?;
                self.apply("date_part", vec![part, time])
            }
            Expr::Ceil { expr, field } if plain(field) => self.call("ceil", [&**expr]),
            Expr::Floor { expr, field } if plain(field) => self.call("floor", [&**expr]),
            Expr::Position { expr, r#in } => self.call("strpos", [&**r#in, expr]),
            Expr::Substring { expr, substring_from: Some(from), substring_for, .. } => {
                self.call("substring", [&**expr, from].into_iter().chain(substring_for.as_deref()))
            }
            Expr::Trim { trim_where, trim_what, expr, trim_characters } => {
                let name = match trim_where {
                    Some(TrimWhereField::Leading) => "ltrim",
                    Some(TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                self.call(
                    name,
                    [&**expr].into_iter().chain(trim_what.as_deref()).chain(trim_characters.iter().flatten()),
                )
            }
            _ => syntax_error(format!("`{expr}` is not supported")),
        }
    }

    fn is(&mut self, expr: &Expr, truth: bool) -> Result<Tree> {
        same(self.truth(expr)?, Tree::literal(&Value::Bool(truth)))
    }

    fn between(&mut self, expr: &Expr, low: &Expr, high: &Expr) -> Result<Tree> {
        let value = self.bind(expr)?;
        let from = comparison([false, true, true], value.clone(), self.bind(low)?)?;
        Ok(logic(false, from, comparison([true, true, false], value, self.bind(high)?)?))
    }

    fn cast(&mut self, kind: &CastKind, expr: &Expr, data_type: &ast::DataType) -> Result<Tree> {
        let (from, to) = (self.bind(expr)?, literal::type_named(data_type)?);
        let forgiving = matches!(kind, CastKind::TryCast | CastKind::SafeCast) && from.ty != to && to != Type::Text;
        let tree = cast(from, to)?;
        Ok(if forgiving { Tree::new(to, Op::Forgiving(Box::new(tree))) } else { tree })
    }

    fn interval(&mut self, interval: &ast::Interval) -> Result<Tree> {
        let count = self.bind(&interval.value)?;
        let written = |text: String| coerce(Tree::literal(&Value::Text(text)), Type::Interval);
        match (&interval.leading_field, count.constant()) {
            _ if interval.last_field.is_some() => {
                syntax_error("write an interval with one unit, such as INTERVAL 90 MINUTE")
            }
            (None, _) => coerce(count, Type::Interval),
            (Some(unit), Some(count)) => written(format!("{count} {unit}")),
            (Some(unit), None) => {
                arithmetic(Operator::Multiply, written(format!("1 {unit}"))?, coerce(count, Type::Int)?)
            }
        }
    }

    fn case(&mut self, operand: Option<&Expr>, branches: &[CaseWhen], otherwise: Option<&Expr>) -> Result<Tree> {
        let operand = operand.map(|operand| self.bind(operand)).transpose()?;
        let mut conditions = Vec::new();
        for branch in branches {
            conditions.push(match &operand {
                Some(operand) => comparison(EQUAL, operand.clone(), self.bind(&branch.condition)?)?,
                None => self.truth(&branch.condition)?,
            });
        }
        case(conditions, self.bind_all(branches.iter().map(|branch| &branch.result).chain(otherwise))?)
    }
}
