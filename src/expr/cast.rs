//! Changing a value's type.

use std::borrow::Cow;

use arrow_array::{Array, ArrayRef};

use super::{
    arithmetic::overflow,
    call::Call,
    decimal,
    from_text::parse_column,
    tree::{Op, Tree},
    type_error,
};
use crate::{
    error::{Failure, Result, words::quoted},
    tuple::{
        MICROS_PER_DAY, Type, json,
        render::{self, Renderer},
    },
};

/// The field at `index` as another type.
pub fn field_as(index: usize, field: &crate::tuple::Field, to: Type) -> Result<super::Expression> {
    cast(Tree::new(field.ty, Op::Field(index, field.name.as_str().into())), to).map(super::Expression)
}

pub(super) fn cast(tree: Tree, to: Type) -> Result<Tree> {
    let from = tree.ty;
    if from == to {
        return Ok(tree);
    }
    macro_rules! by {
        ($function:expr) => {
            Tree::call(to, vec![tree], move |call| call.map($function))
        };
    }
    Ok(match (from, to) {
        (Type::Null, _) => Tree::new(to, Op::Literal(to.nulls(1))),
        (Type::Json, Type::Text) => Tree { ty: to, ..tree },
        (Type::Text, _) => Tree::call(to, vec![tree], move |call| {
            let text = call.all::<&str>().remove(0);
            let is_json = |text: &str| text.trim().len() == text.len() && json::validate(text).is_ok();
            if to == Type::Json && (0..call.len).filter_map(&text).all(is_json) {
                return call.arguments[0].clone().spread(call.len);
            }
            parse_column(to, call.len, text, &mut call.faults)
        }),
        (Type::Json, _) => {
            cast(Tree::call(Type::Text, vec![tree], |call| call.map(|value: &str| json::unquoted(value))), to)?
        }
        (Type::Timestamp, Type::Text) => by!(|micros: i64| spelled(|out| render::sql_timestamp(micros, out))),
        (_, Type::Text) => Tree::call(to, vec![tree], move |call| rendered(call, from, |text| text)),
        (_, Type::Json) => to_json(tree),
        (Type::Int, Type::Float) => by!(|number: i64| number as f64),
        (Type::Int, Type::Bool) => by!(|number: i64| number != 0),
        (Type::Float, Type::Bool) => by!(|number: f64| number != 0.0),
        (Type::Decimal(..), Type::Bool) => by!(|digits: i128| digits != 0),
        (Type::Bool, Type::Int) => by!(|truth: bool| i64::from(truth)),
        (Type::Bool, Type::Float | Type::Decimal(..)) => cast(cast(tree, Type::Int)?, to)?,
        (Type::Float, Type::Int) => by!(|number: f64| float_to_int(number.round_ties_even())),
        (Type::Int, Type::Decimal(precision, scale)) => {
            by!(move |number: i64| rescaled(number.into(), 0, precision, scale))
        }
        (Type::Float, Type::Decimal(precision, scale)) => by!(move |number: f64| {
            let digits = (number * decimal::power(scale) as f64).round();
            decimal::fitting(digits as i128, precision).filter(|_| digits.is_finite()).ok_or_else(|| overflow(to))
        }),
        (Type::Decimal(_, from), Type::Decimal(precision, scale)) => {
            by!(move |digits: i128| rescaled(digits, from, precision, scale))
        }
        (Type::Decimal(_, scale), Type::Float) => by!(move |digits: i128| decimal::to_float(digits, scale)),
        (Type::Decimal(_, scale), Type::Int) => by!(move |digits: i128| {
            decimal::rescale(digits, scale, 0).and_then(|whole| i64::try_from(whole).ok()).ok_or_else(|| overflow(to))
        }),
        (Type::Date, Type::Timestamp) => by!(|days: i64| days * MICROS_PER_DAY),
        (Type::Timestamp, Type::Date) => by!(|micros: i64| micros.div_euclid(MICROS_PER_DAY)),
        (Type::Int | Type::Float, Type::Timestamp) => {
            return Err(type_error(
                "a number does not say its unit; use to_timestamp(seconds) or epoch_ms(milliseconds)",
            ));
        }
        _ => return Err(type_error(format!("{from} cannot be converted to {to}"))),
    })
}

/// A value as JSON: text and times become strings.
pub(super) fn to_json(tree: Tree) -> Tree {
    match tree.ty {
        Type::Json => tree,
        ty if ty.is_number() || ty == Type::Bool => Tree::call(Type::Json, vec![tree], move |call| {
            rendered(call, ty, |text| if matches!(&*text, "NaN" | "inf" | "-inf") { "null".into() } else { text })
        }),
        ty => Tree::call(Type::Json, vec![tree], move |call| {
            rendered(call, ty, |text| spelled(|out| json::write_string(&text, out)).into())
        }),
    }
}

fn rendered(call: &mut Call, ty: Type, finish: impl Fn(Cow<str>) -> Cow<str>) -> ArrayRef {
    let array = call.arguments[0].clone().spread(call.len);
    let renderer = Renderer::new(&array, ty);
    let mut texts = crate::tuple::cell::Collected::with_capacity(call.len);
    let mut bytes = Vec::new();
    for row in 0..call.len {
        bytes.clear();
        let text = array.is_valid(row).then(|| {
            renderer.write(row, &mut bytes);
            finish(String::from_utf8_lossy(&bytes))
        });
        texts.push_text(text.as_deref());
    }
    texts.finish()
}

fn spelled(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut bytes = Vec::new();
    write(&mut bytes);
    String::from_utf8(bytes).unwrap_or_default()
}

fn rescaled(digits: i128, from: u8, precision: u8, scale: u8) -> Result<i128, Failure> {
    let digits = decimal::rescale(digits, from, scale).and_then(|digits| decimal::fitting(digits, precision));
    digits.ok_or_else(|| overflow(Type::Decimal(precision, scale)))
}

pub(super) fn float_to_int(whole: f64) -> Result<i64, Failure> {
    // The upper end is open because `i64::MAX as f64` rounds up.
    if (i64::MIN as f64..i64::MAX as f64).contains(&whole) {
        return Ok(whole as i64);
    }
    Err(Failure::new("Overflow", format!("{} is not within the range of an int", quoted(&format!("{whole:e}")))))
}
