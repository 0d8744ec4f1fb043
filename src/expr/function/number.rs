use std::cmp::Ordering;

use super::{Arguments, Function};
use crate::{
    error::{Failure, Result},
    expr::{
        arithmetic::{Operator, arithmetic, overflow},
        compare::extreme,
        decimal::{fitting, power, rescale},
        tree::Tree,
    },
    tuple::{
        MAX_PRECISION,
        Type::{Bool, Decimal, Float, Int},
        Value,
    },
};

pub const FUNCTIONS: &[Function] = &[
    Function::new("abs(number)", "Without its sign", ["abs(-2.5)", "2.5"], |args| match args.ty(0) {
        Int => args.call(&[Int], Int, |call| call.map(|number: i64| number.checked_abs().ok_or_else(|| overflow(Int)))),
        ty @ Decimal(..) => args.call(&[ty], ty, |call| call.map(i128::abs)),
        _ => args.call(&[Float], Float, |call| call.map(f64::abs)),
    }),
    Function::new("sign(number)", "-1, 0 or 1", ["sign(-7)", "-1"], |args| {
        args.call(&[Float], Int, |call| call.map(|number: f64| i64::from(number > 0.0) - i64::from(number < 0.0)))
    }),
    Function::new(
        "round(number[, decimals])",
        "Rounded, with halves away from zero",
        ["round(2.345, 2)", "2.35"],
        round,
    ),
    Function::new("floor(number)", "Rounded down", ["floor(-2.5)", "-3"], |args| {
        whole(args, f64::floor, i128::div_euclid)
    }),
    Function::new("ceil(number)", "Rounded up", ["ceil(2.1)", "3"], |args| {
        whole(args, f64::ceil, |digits, unit| -(-digits).div_euclid(unit))
    })
    .also(&["ceiling"]),
    Function::new("trunc(number)", "Rounded towards zero", ["trunc(-2.9)", "-2"], |args| {
        whole(args, f64::trunc, |digits, unit| digits / unit)
    }),
    Function::new("mod(number, divisor)", "The remainder, as `%` gives it", ["mod(-7, 3)", "-1"], |mut args| {
        args.count(2)?;
        arithmetic(Operator::Remainder, args.trees.remove(0), args.trees.remove(0))
    }),
    Function::new("sqrt(number)", "The square root", ["sqrt(9)", "3.0"], |args| real(args, f64::sqrt)),
    Function::new("exp(number)", "e to that power", ["exp(0)", "1.0"], |args| real(args, f64::exp)),
    Function::new("ln(number)", "The natural logarithm", ["ln(1)", "0.0"], |args| real(args, f64::ln)),
    Function::new("log10(number)", "The logarithm to base 10", ["log10(1000)", "3.0"], |args| real(args, f64::log10))
        .also(&["log"]),
    Function::new("log2(number)", "The logarithm to base 2", ["log2(8)", "3.0"], |args| real(args, f64::log2)),
    Function::new("pow(base, exponent)", "The base to that power", ["pow(2, 10)", "1024.0"], |args| {
        args.call(&[Float; 2], Float, |call| {
            call.map(|(base, exponent): (f64, f64)| defined(base.powf(exponent), base + exponent))
        })
    })
    .also(&["power"]),
    Function::new("pi()", "π", ["pi()", "3.141592653589793"], |args| {
        args.count(0).map(|()| Tree::literal(&Value::Float(std::f64::consts::PI)))
    }),
    Function::new("isnan(number)", "Whether it is NaN", ["isnan(CAST('nan' AS double))", "true"], |args| {
        args.call(&[Float], Bool, |call| call.map(f64::is_nan))
    }),
    Function::new("isfinite(number)", "Whether it is neither infinite nor NaN", ["isfinite(1.5)", "true"], |args| {
        args.call(&[Float], Bool, |call| call.map(f64::is_finite))
    }),
    Function::new(
        "greatest(value, …)",
        "The largest that is not null, of any type",
        ["greatest(1, NULL, 3)", "3"],
        |args| extreme(Ordering::Greater, args.trees),
    ),
    Function::new("least(value, …)", "The smallest that is not null, of any type", ["least('b', 'a')", "a"], |args| {
        extreme(Ordering::Less, args.trees)
    }),
];

fn real(args: Arguments, function: fn(f64) -> f64) -> Result<Tree> {
    args.call(&[Float], Float, move |call| call.map(|number: f64| defined(function(number), number)))
}

fn defined(result: f64, argument: f64) -> Result<f64, Failure> {
    if result.is_finite() || !argument.is_finite() {
        return Ok(result);
    }
    Err(Failure::new("OutOfDomain", "The function has no finite result for this number"))
}

fn whole(args: Arguments, on_float: fn(f64) -> f64, on_decimal: fn(i128, i128) -> i128) -> Result<Tree> {
    match args.ty(0) {
        Int => args.call(&[Int], Int, |call| call.map(|number: i64| number)),
        ty @ Decimal(precision, scale) => args.call(&[ty], Decimal(one_more(precision - scale), 0), move |call| {
            call.map(|digits: i128| on_decimal(digits, power(scale)))
        }),
        _ => args.call(&[Float], Float, move |call| call.map(on_float)),
    }
}

fn round(args: Arguments) -> Result<Tree> {
    let mut args = args.or(1, Value::Int(0));
    match args.ty(0) {
        Int => args.call(&[Int; 2], Int, |call| {
            call.map(|(number, decimals): (i64, i64)| {
                rounded(number.into(), 0, decimals)
                    .and_then(|number| i64::try_from(number).ok())
                    .ok_or_else(|| overflow(Int))
            })
        }),
        from @ Decimal(precision, scale) => {
            let Value::Int(decimals) = args.constant(1, Int)? else { return Err(args.misused()) };
            let kept = decimals.clamp(0, scale.into()) as u8;
            let ty = Decimal(one_more(precision - scale + kept), kept);
            args.call(&[from], ty, move |call| {
                call.map(|digits: i128| rounded(digits, scale, decimals).ok_or_else(|| overflow(ty)))
            })
        }
        _ => args.call(&[Float, Int], Float, |call| {
            call.map(|(number, decimals): (f64, i64)| {
                let unit = 10_f64.powi(decimals.saturating_abs().min(308) as i32);
                let scaled = number * unit;
                // Scaling can round a number that lies just under a half up to it.
                let is_false_half = scaled.fract().abs() == 0.5 && number.mul_add(unit, -scaled) * number < 0.0;
                let whole = if is_false_half { scaled.trunc() } else { scaled.round() };
                let result = if decimals < 0 { (number / unit).round() * unit } else { whole / unit };
                if result.is_finite() { result } else { number }
            })
        }),
    }
}

/// Digits at `scale`, rounded to `decimals`; the result's scale is `decimals`, kept between 0 and `scale`.
fn rounded(digits: i128, scale: u8, decimals: i64) -> Option<i128> {
    let Ok(dropped @ 0..=MAX_PRECISION) = u8::try_from(i64::from(scale).saturating_sub(decimals).max(0)) else {
        return Some(0);
    };
    fitting(rescale(rescale(digits, dropped, 0)?, 0, dropped.saturating_sub(scale))?, MAX_PRECISION)
}

/// Rounding up can carry into a new digit.
fn one_more(digits: u8) -> u8 {
    (digits + 1).min(MAX_PRECISION)
}
