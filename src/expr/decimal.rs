//! Exact decimals, held as whole numbers with a scale.

use crate::tuple::{MAX_PRECISION, Type};

const INT_DIGITS: u8 = 19;

pub fn power(exponent: u8) -> i128 {
    const POWERS: [i128; MAX_PRECISION as usize + 1] = {
        let mut powers = [1; MAX_PRECISION as usize + 1];
        let mut index = 1;
        while index < powers.len() {
            powers[index] = powers[index - 1] * 10;
            index += 1;
        }
        powers
    };
    POWERS[usize::from(exponent)]
}

/// Precision and scale, with an `int` as the decimal that holds it.
pub fn shape(ty: Type) -> (u8, u8) {
    if let Type::Decimal(precision, scale) = ty { (precision, scale) } else { (INT_DIGITS, 0) }
}

pub fn fitting(digits: i128, precision: u8) -> Option<i128> {
    (digits.unsigned_abs() < power(precision).unsigned_abs()).then_some(digits)
}

/// The same number at another scale, with halves rounded away from zero.
pub fn rescale(digits: i128, from: u8, to: u8) -> Option<i128> {
    if to >= from {
        return digits.checked_mul(power(to - from));
    }
    let unit = power(from - to);
    Some(digits / unit + if (digits % unit).abs() >= unit / 2 { digits.signum() } else { 0 })
}

pub fn to_float(digits: i128, scale: u8) -> f64 {
    let unit = power(scale);
    match i64::try_from(digits) {
        Ok(small) if small.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => small as f64 / unit as f64,
        _ => (digits / unit) as f64 + (digits % unit) as f64 / unit as f64,
    }
}
