//! Numbers of up to eight characters, read and written as one word.

use super::bytes::{append, word};

const ZEROS: u64 = 0x3030_3030_3030_3030;
pub const LIMIT: u64 = 100_000_000;

/// A short text that may be a number.
#[derive(Clone, Copy)]
pub struct Digits {
    /// Each character's distance from `0`, the last in the top byte.
    digits: u64,
    /// The top bit of each that is no digit.
    others: u64,
    len: usize,
}

impl Digits {
    #[inline(always)]
    pub fn of(text: &[u8]) -> Option<Self> {
        Self::new(word(&text[..text.len().min(8)]), text.len())
    }

    /// The same for a part of some bytes, which is quicker where eight can be loaded at once.
    #[inline(always)]
    pub fn within(bytes: &[u8], start: usize, end: usize) -> Option<Self> {
        Self::new(u64::from_le_bytes(*bytes.get(start..)?.first_chunk()?), end - start)
    }

    #[inline(always)]
    fn new(word: u64, len: usize) -> Option<Self> {
        let digits = (1..=8).contains(&len).then(|| (word ^ ZEROS) << (64 - 8 * len))?;
        Some(Self {
            digits,
            others: (digits | digits.wrapping_add(0x7676_7676_7676_7676)) & 0x8080_8080_8080_8080,
            len,
        })
    }

    /// Nothing for any text but digits, even if it is a number.
    #[inline(always)]
    pub fn int(self) -> Option<i64> {
        (self.others == 0).then(|| value(self.digits).into())
    }

    /// Digits with at most one point. Both sides of the division are exact, so the result is correctly rounded.
    #[inline(always)]
    pub fn float(self) -> Option<f64> {
        const SCALES: [f64; 8] = [1e7, 1e6, 1e5, 1e4, 1e3, 1e2, 1e1, 1e0];
        let Self { digits, others, len } = self;
        if others == 0 {
            return Some(value(digits).into());
        }
        let point = others.trailing_zeros() - 7;
        let is_point = others == 0x80 << point && (digits >> point) as u8 == b'.' ^ b'0' && len > 1;
        let (before, after) = (digits & ((1 << point) - 1), digits & (!0xFF << point));
        is_point.then(|| f64::from(value(before << 8 | after)) / SCALES[point as usize / 8])
    }
}

#[inline(always)]
fn value(digits: u64) -> u32 {
    let pairs = (digits.wrapping_mul(10) + (digits >> 8)) & 0x00FF_00FF_00FF_00FF;
    let fours = (pairs.wrapping_mul(100) + (pairs >> 16)) & 0x0000_FFFF_0000_FFFF;
    (fours.wrapping_mul(10_000) + (fours >> 32)) as u32
}

/// The four digits of each number below 10,000, the first lowest.
static FOURS: [u32; 10_000] = {
    let (mut fours, mut number) = ([0; 10_000], 0);
    while number < 10_000 {
        fours[number as usize] =
            (number / 1000) | (number / 100 % 10) << 8 | (number / 10 % 10) << 16 | (number % 10) << 24;
        number += 1;
    }
    fours
};

/// The eight digits of a number below [`LIMIT`], the first lowest.
#[inline(always)]
fn spread(number: u64) -> u64 {
    u64::from(FOURS[(number as u32 / 10_000) as usize]) | u64::from(FOURS[(number as u32 % 10_000) as usize]) << 32
}

/// The number must be below [`LIMIT`].
#[inline(always)]
pub fn write_int(number: u64, out: &mut Vec<u8>) {
    let digits = spread(number);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    append(((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize, out);
}

/// Writes a number that four decimals give exactly, as prices and measures mostly are. False for any other.
#[inline(always)]
pub fn write_float(number: f64, out: &mut Vec<u8>) -> bool {
    let scaled = (number * 1e4 + 0.5) as i64;
    if scaled <= 0 || scaled as u64 >= LIMIT * 10_000 || scaled as f64 / 1e4 != number {
        return false;
    }
    write_int(scaled as u64 / 10_000, out);
    let decimals = u64::from(FOURS[scaled as usize % 10_000]);
    let len = 9 - (decimals | 1).leading_zeros() as usize / 8;
    append(((decimals | ZEROS) << 8 | u64::from(b'.')).to_le_bytes(), len, out);
    true
}
