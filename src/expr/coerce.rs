//! The conversions that happen without being asked for. None of them can lose a value's meaning.

use super::{cast::cast, decimal, tree::Tree, type_error};
use crate::{
    error::{Result, words::quoted},
    tuple::{MAX_PRECISION, Type, Value},
};

/// `tree` as `to`, where that is a widening or `tree` is a quoted constant.
pub fn coerce(tree: Tree, to: Type) -> Result<Tree> {
    if let (Some(Value::Text(text)), true) = (tree.constant(), tree.ty != to) {
        let typed = cast(tree, to)?;
        return match typed.constant() {
            Some(_) => Ok(typed),
            None => Err(type_error(format!("{} is not a valid {to}", quoted(&text)))),
        };
    }
    match (tree.ty, to) {
        (from, to) if from == to => Ok(tree),
        (Type::Null, _)
        | (Type::Int | Type::Decimal(..), Type::Float | Type::Decimal(..))
        | (Type::Date, Type::Timestamp)
        | (Type::Json, Type::Text) => cast(tree, to),
        _ => {
            Err(type_error(format!("{} where {to} is needed{}", described(&tree), advice(std::slice::from_ref(&tree)))))
        }
    }
}

/// The trees, all as the one type that holds each of them.
pub fn unify(trees: Vec<Tree>) -> Result<(Type, Vec<Tree>)> {
    let is_quoted = |tree: &&Tree| matches!(tree.constant(), Some(Value::Text(_)));
    let mut common = Type::Null;
    for tree in trees.iter().filter(|tree| !is_quoted(tree)) {
        common = wider(common, tree.ty)
            .ok_or_else(|| type_error(format!("{common} and {} cannot be mixed{}", tree.ty, advice(&trees))))?;
    }
    if matches!(common, Type::Null | Type::Json) && trees.iter().any(|tree| is_quoted(&tree)) {
        common = Type::Text;
    }
    Ok((common, trees.into_iter().map(|tree| coerce(tree, common)).collect::<Result<_>>()?))
}

/// The narrowest type that holds both.
pub fn wider(a: Type, b: Type) -> Option<Type> {
    Some(match (a, b) {
        _ if a == b => a,
        (Type::Null, other) | (other, Type::Null) => other,
        (Type::Float, other) | (other, Type::Float) if other.is_number() => Type::Float,
        _ if a.is_number() && b.is_number() => {
            let ((a_precision, a_scale), (b_precision, b_scale)) = (decimal::shape(a), decimal::shape(b));
            let scale = a_scale.max(b_scale);
            Type::Decimal(((a_precision - a_scale).max(b_precision - b_scale) + scale).min(MAX_PRECISION), scale)
        }
        (Type::Date, Type::Timestamp) | (Type::Timestamp, Type::Date) => Type::Timestamp,
        (Type::Json, Type::Text) | (Type::Text, Type::Json) => Type::Text,
        _ => return None,
    })
}

pub fn described(tree: &Tree) -> String {
    tree.text.as_ref().map_or_else(|| format!("found {}", tree.ty), |text| format!("`{text}` is {}", tree.ty))
}

/// Fields are text until declared otherwise, which is the usual reason for a mismatch.
pub fn advice(trees: &[Tree]) -> String {
    let text = trees
        .iter()
        .filter(|tree| tree.ty == Type::Text && tree.constant().is_none())
        .find_map(|tree| tree.text.as_ref());
    text.map_or_else(String::new, |text| format!("; give `{text}` a type with a convert node or CAST"))
}
