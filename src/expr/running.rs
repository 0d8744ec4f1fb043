//! A total for each key that is read off after every row.

use arrow_array::{Array, ArrayRef};

use super::{
    arithmetic::{has_overflowed, overflow},
    decimal, type_error,
};
use crate::{
    error::{Failure, Result},
    tuple::{
        MAX_PRECISION, Type,
        cell::{Read, collect_nullable},
    },
};

/// A float's total is kept as its bits, so that one list serves every type.
type Total = Option<i128>;

#[derive(Clone)]
pub struct RunningSum {
    ty: Type,
    totals: Vec<Total>,
}

impl RunningSum {
    pub fn new(addend: Type) -> Result<Self> {
        let ty = match addend {
            Type::Decimal(_, scale) => Type::Decimal(MAX_PRECISION, scale),
            Type::Int | Type::Float | Type::Null => addend,
            _ => {
                return Err(type_error(format!(
                    "a sum needs numbers, not {addend}; give the field a type with a convert node or CAST"
                )));
            }
        };
        Ok(Self { ty, totals: Vec::new() })
    }

    pub fn ty(&self) -> Type {
        self.ty
    }

    pub fn over<'a>(&'a mut self, values: &'a ArrayRef, keys: usize) -> Adder<'a> {
        self.totals.resize(keys, None);
        Adder { sum: self, values, results: Vec::with_capacity(values.len()) }
    }
}

/// Adds one batch, a row at a time.
pub struct Adder<'a> {
    sum: &'a mut RunningSum,
    values: &'a ArrayRef,
    results: Vec<Total>,
}

impl Adder<'_> {
    /// The total that adding this row would give.
    pub fn check(&self, row: usize, key: usize) -> Result<Total, Failure> {
        let (total, ty) = (self.sum.totals[key], self.sum.ty);
        let next = match ty {
            _ if self.values.is_null(row) => return Ok(total),
            Type::Float => {
                let (a, b) = (f64::from_bits(total.unwrap_or(0) as u64), f64::values(self.values)[row]);
                (!has_overflowed(a + b, a, b)).then(|| (a + b).to_bits().into())
            }
            Type::Int => (total.unwrap_or(0) as i64).checked_add(i64::values(self.values)[row]).map(i128::from),
            _ => total
                .unwrap_or(0)
                .checked_add(i128::values(self.values)[row])
                .and_then(|digits| decimal::fitting(digits, MAX_PRECISION)),
        };
        next.map(Some).ok_or_else(|| overflow(ty))
    }

    pub fn add(&mut self, row: usize, key: usize) {
        self.sum.totals[key] = self.check(row, key).unwrap_or(self.sum.totals[key]);
        self.results.push(self.sum.totals[key]);
    }

    /// The total after each row that was added.
    pub fn finish(self) -> ArrayRef {
        let results = self.results.into_iter();
        match self.sum.ty {
            Type::Float => collect_nullable(results.map(|total| total.map(|bits| f64::from_bits(bits as u64)))),
            Type::Int => collect_nullable(results.map(|total| total.map(|total| total as i64))),
            Type::Null => Type::Null.nulls(results.len()),
            _ => collect_nullable(results),
        }
    }
}
