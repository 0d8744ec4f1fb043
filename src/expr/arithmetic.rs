//! `+ - * / // %` on numbers and times. Overflow and division by zero fail the record.

use super::{
    coerce::{advice, coerce, unify},
    decimal,
    tree::Tree,
    type_error,
};
use crate::{
    error::{Failure, Result},
    time::calendar::{self, days_in_month, epoch_day},
    tuple::{Interval, MAX_PRECISION, MICROS_PER_DAY, Type, Value, render::civil},
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    WholeDivide,
    Remainder,
}

#[cold]
pub fn overflow(ty: Type) -> Failure {
    Failure::new("Overflow", format!("The result is too large for `{ty}`"))
}

#[cold]
fn division_by_zero() -> Failure {
    Failure::new("DivisionByZero", "Division by zero")
}

/// A call on two values of the given Rust types.
macro_rules! binary {
    ($ty:expr, $sides:expr, |$a:ident: $left:ty, $b:ident: $right:ty| $body:expr) => {
        Tree::call($ty, $sides, move |call| call.map(|($a, $b): ($left, $right)| $body))
    };
}

pub fn arithmetic(operator: Operator, left: Tree, right: Tree) -> Result<Tree> {
    let is_time = |tree: &Tree| matches!(tree.ty, Type::Date | Type::Timestamp | Type::Interval);
    if is_time(&left) || is_time(&right) {
        return on_times(operator, left, right);
    }
    let shapes = [decimal::shape(left.ty), decimal::shape(right.ty)];
    let originals = [left.clone(), right.clone()];
    let (ty, sides) = unify(vec![left, right])?;
    match (ty, operator) {
        (Type::Null, _) => Ok(Tree::literal(&Value::Null)),
        (Type::Float, _)
        | (Type::Int, Operator::Divide)
        | (Type::Decimal(..), Operator::Divide | Operator::WholeDivide) => {
            Ok(on_floats(operator, sides.into_iter().map(|side| coerce(side, Type::Float)).collect::<Result<_>>()?))
        }
        (Type::Int, _) => Ok(on_ints(operator, sides)),
        (Type::Decimal(..), Operator::Multiply) => decimal_product(originals, shapes),
        (Type::Decimal(precision, scale), _) => Ok(on_decimals(operator, sides, precision, scale)),
        (Type::Text, Operator::Add) => {
            Err(type_error(format!("text cannot be added; `||` joins it{}", advice(&sides))))
        }
        _ => Err(type_error(format!("arithmetic needs numbers, not {ty}{}", advice(&sides)))),
    }
}

pub fn negate(tree: Tree) -> Result<Tree> {
    match tree.ty {
        Type::Decimal(..) => Ok(Tree::call(tree.ty, vec![tree], |call| call.map(|digits: i128| -digits))),
        _ => arithmetic(Operator::Multiply, tree, Tree::literal(&Value::Int(-1))),
    }
}

fn on_ints(operator: Operator, sides: Vec<Tree>) -> Tree {
    let checked = |result: Option<i64>| result.ok_or_else(|| overflow(Type::Int));
    match operator {
        Operator::Add => binary!(Type::Int, sides, |a: i64, b: i64| checked(a.checked_add(b))),
        Operator::Subtract => binary!(Type::Int, sides, |a: i64, b: i64| checked(a.checked_sub(b))),
        Operator::Multiply => binary!(Type::Int, sides, |a: i64, b: i64| checked(a.checked_mul(b))),
        _ => binary!(Type::Int, sides, |a: i64, b: i64| match operator {
            _ if b == 0 => Err(division_by_zero()),
            Operator::Remainder => Ok(a.wrapping_rem(b)),
            _ => checked(a.checked_div(b)),
        }),
    }
}

#[inline(always)]
pub fn has_overflowed(result: f64, a: f64, b: f64) -> bool {
    result.is_infinite() && a.is_finite() && b.is_finite()
}

fn on_floats(operator: Operator, sides: Vec<Tree>) -> Tree {
    #[inline(always)]
    fn checked(result: f64, a: f64, b: f64) -> Result<f64, Failure> {
        if has_overflowed(result, a, b) { Err(overflow(Type::Float)) } else { Ok(result) }
    }
    match operator {
        Operator::Add => binary!(Type::Float, sides, |a: f64, b: f64| checked(a + b, a, b)),
        Operator::Subtract => binary!(Type::Float, sides, |a: f64, b: f64| checked(a - b, a, b)),
        Operator::Multiply => binary!(Type::Float, sides, |a: f64, b: f64| checked(a * b, a, b)),
        _ => binary!(Type::Float, sides, |a: f64, b: f64| match operator {
            _ if b == 0.0 => Err(division_by_zero()),
            Operator::Remainder => Ok(a % b),
            _ => checked(a / b, a, b),
        }),
    }
}

fn on_decimals(operator: Operator, sides: Vec<Tree>, precision: u8, scale: u8) -> Tree {
    let ty = Type::Decimal((precision + 1).min(MAX_PRECISION), scale);
    binary!(ty, sides, |a: i128, b: i128| {
        let result = match operator {
            Operator::Add => a.checked_add(b),
            Operator::Subtract => a.checked_sub(b),
            _ => Some(a.checked_rem(b).ok_or_else(division_by_zero)?),
        };
        result.and_then(|digits| decimal::fitting(digits, MAX_PRECISION)).ok_or_else(|| overflow(ty))
    })
}

/// Scales add, so the sides keep their own rather than a common one.
fn decimal_product(sides: [Tree; 2], mut shapes: [(u8, u8); 2]) -> Result<Tree> {
    for index in 0..2 {
        if sides[index].ty == Type::Text {
            shapes[index] = shapes[1 - index];
        }
    }
    let scale = shapes[0].1 + shapes[1].1;
    if scale > MAX_PRECISION {
        return Err(type_error(format!(
            "the product would have more than {MAX_PRECISION} decimals; round or CAST first"
        )));
    }
    let ty = Type::Decimal((shapes[0].0 + shapes[1].0).min(MAX_PRECISION), scale);
    let sides =
        sides.into_iter().zip(shapes).map(|(side, (precision, scale))| coerce(side, Type::Decimal(precision, scale)));
    Ok(binary!(ty, sides.collect::<Result<_>>()?, |a: i128, b: i128| {
        a.checked_mul(b).and_then(|digits| decimal::fitting(digits, MAX_PRECISION)).ok_or_else(|| overflow(ty))
    }))
}

fn on_times(operator: Operator, left: Tree, right: Tree) -> Result<Tree> {
    use Operator::{Add, Multiply, Subtract};
    let sign = if operator == Subtract { -1 } else { 1 };
    Ok(match (left.ty, operator, right.ty) {
        (Type::Null, ..) | (.., Type::Null) => Tree::literal(&Value::Null),
        (Type::Interval, Add, Type::Date | Type::Timestamp)
        | (Type::Int, Add, Type::Date)
        | (Type::Int, Multiply, Type::Interval) => on_times(operator, right, left)?,
        (Type::Date, Add | Subtract, Type::Int) => binary!(Type::Date, vec![left, right], |date: i64, days: i64| {
            let micros =
                days.checked_mul(sign.into()).and_then(|days| date.checked_add(days)?.checked_mul(MICROS_PER_DAY));
            in_calendar(micros).map(|micros| micros / MICROS_PER_DAY)
        }),
        (Type::Date, Subtract, Type::Date) => binary!(Type::Int, vec![left, right], |a: i64, b: i64| a - b),
        (Type::Date | Type::Timestamp, Add | Subtract, Type::Interval) => {
            binary!(Type::Timestamp, vec![coerce(left, Type::Timestamp)?, right], |time: i64, step: Interval| {
                in_calendar(scaled(step, sign.into()).and_then(|step| shifted(time, step)))
            })
        }
        (Type::Date | Type::Timestamp | Type::Text, Subtract, Type::Date | Type::Timestamp | Type::Text) => {
            let sides = vec![coerce(left, Type::Timestamp)?, coerce(right, Type::Timestamp)?];
            binary!(Type::Interval, sides, |a: i64, b: i64| {
                Interval::new(0, ((a - b) / MICROS_PER_DAY) as i32, (a - b) % MICROS_PER_DAY * 1000)
            })
        }
        (Type::Interval, Add | Subtract, Type::Interval) => {
            binary!(Type::Interval, vec![left, right], |a: Interval, b: Interval| {
                scaled(b, sign.into()).and_then(|b| a.checked_add(b)).ok_or_else(|| overflow(Type::Interval))
            })
        }
        (Type::Interval, Multiply, Type::Int) => {
            binary!(Type::Interval, vec![left, right], |step: Interval, times: i64| {
                scaled(step, times).ok_or_else(|| overflow(Type::Interval))
            })
        }
        (a, _, b) => {
            let hint = "to move a time, add an interval such as INTERVAL 5 MINUTE";
            return Err(type_error(format!("this arithmetic does not work on {a} and {b}; {hint}")));
        }
    })
}

pub fn in_calendar(micros: Option<i64>) -> Result<i64, Failure> {
    micros.filter(|micros| calendar::MICROS.contains(micros)).ok_or_else(|| overflow(Type::Timestamp))
}

fn scaled(interval: Interval, times: i64) -> Option<Interval> {
    let part = |part: i32| i32::try_from(i64::from(part).checked_mul(times)?).ok();
    Some(Interval::new(part(interval.months)?, part(interval.days)?, interval.nanoseconds.checked_mul(times)?))
}

/// Months first, keeping to the end of a shorter month; then days and time.
fn shifted(mut time: i64, step: Interval) -> Option<i64> {
    if step.months != 0 {
        let date = civil(time);
        let months = (i32::from(date.year()) * 12 + i32::from(date.month()) - 1).checked_add(step.months)?;
        let (year, month) =
            (Some(months.div_euclid(12)).filter(|year| (0..=9999).contains(year))?, months.rem_euclid(12) + 1);
        let day = i32::from(date.day()).min(days_in_month(year, month));
        time = epoch_day(year, month, day) * MICROS_PER_DAY + time.rem_euclid(MICROS_PER_DAY);
    }
    time.checked_add(i64::from(step.days).checked_mul(MICROS_PER_DAY)?)?.checked_add(step.nanoseconds / 1000)
}
