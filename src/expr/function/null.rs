use super::{Arguments, Function};
use crate::{
    error::Result,
    expr::{
        bind::as_condition,
        coerce::unify,
        compare::{EQUAL, comparison, is_null},
        tree::{Op, Tree},
    },
    tuple::Value,
};

pub const FUNCTIONS: &[Function] = &[
    Function::new("coalesce(value, …)", "The first value that is not null", ["coalesce(NULL, 2, 3)", "2"], |args| {
        if args.trees.is_empty() {
            return Err(args.misused());
        }
        unify(args.trees).map(|(ty, trees)| Tree::new(ty, Op::Coalesce(trees)))
    })
    .also(&["ifnull", "firstnonnull"]),
    Function::new(
        "nullif(value, unwanted)",
        "Null where the two are equal, else the value",
        ["nullif('-', '-')", "null"],
        |args| {
            let [value, unwanted] = exactly(args)?;
            case(vec![comparison(EQUAL, value.clone(), unwanted)?], vec![Tree::literal(&Value::Null), value])
        },
    ),
    Function::new("isnull(value)", "Whether the value is null", ["isnull(NULL)", "true"], |args| {
        exactly(args).map(|[value]| is_null(value))
    }),
    Function::new("if(condition, then, else)", "One of two values", ["if(2 > 1, 'yes', 'no')", "yes"], |args| {
        let [condition, then, otherwise] = exactly(args)?;
        case(vec![as_condition(condition)?], vec![then, otherwise])
    }),
];

fn exactly<const N: usize>(args: Arguments) -> Result<[Tree; N]> {
    let misused = args.misused();
    args.trees.try_into().map_err(|_| misused)
}

/// One result for each condition, and perhaps one more for when none holds.
pub fn case(conditions: Vec<Tree>, mut results: Vec<Tree>) -> Result<Tree> {
    results.resize(conditions.len() + 1, Tree::literal(&Value::Null));
    let (ty, mut results) = unify(results)?;
    let otherwise = results.remove(conditions.len());
    Ok(Tree::new(ty, Op::Case(conditions.into_iter().zip(results).collect(), Box::new(otherwise))))
}
