//! Numbers of up to eight characters, read and written as one word.

use super::{bytes::word, processor::tuned};

const ZEROS: u64 = 0x3030_3030_3030_3030;
const LIMIT: u64 = 100_000_000;

/// A short text that may be a number: each character's distance from `0`, the last in the top byte.
#[derive(Clone, Copy)]
pub struct Digits(u64);

impl Digits {
    pub const NONE: Self = Self(u64::MAX);

    #[inline(always)]
    pub fn of(text: &[u8]) -> Self {
        Self::new(word(&text[..text.len().min(8)]), text.len())
    }

    /// The same for a part of some bytes, which is quicker. It gives up on the last few.
    #[inline(always)]
    pub fn within(bytes: &[u8], start: u32, end: u32) -> Self {
        match bytes.get(start as usize..start as usize + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => Self::new(u64::from_le_bytes(word), (end as usize).wrapping_sub(start as usize)),
            None => Self::NONE,
        }
    }

    #[inline(always)]
    fn new(word: u64, len: usize) -> Self {
        let unused = 8_usize.wrapping_sub(len);
        Self(std::hint::select_unpredictable(
            unused < 8,
            (word ^ ZEROS).wrapping_shl(unused.wrapping_mul(8) as u32),
            Self::NONE.0,
        ))
    }

    /// The lowest bit of each character that is no digit.
    #[inline(always)]
    fn others(self) -> u64 {
        (self.0 | self.0.wrapping_add(0x7676_7676_7676_7676)) >> 7 & 0x0101_0101_0101_0101
    }

    /// How many digits some bytes start with.
    #[inline(always)]
    pub fn leading(bytes: [u8; 8]) -> usize {
        Self(u64::from_le_bytes(bytes) ^ ZEROS).others().trailing_zeros() as usize / 8
    }

    /// Negative for any text but digits, even if it is a number.
    #[inline(always)]
    pub fn int(self) -> i64 {
        if self.others() == 0 { value(self.0) as i64 } else { -1 }
    }

    /// The same for digits with at most one point. Both sides of the division are exact, so the result is correctly rounded.
    #[inline(always)]
    pub fn float(self) -> f64 {
        const POINT: u64 = (b'.' ^ b'0') as u64;
        let (digits, point) = (self.0, self.others());
        let (before, after) = (point.wrapping_sub(1), (point << 8).wrapping_neg());
        let is_number = (point & before == 0) & (digits & !before & !after == point * POINT) & (digits != POINT << 56);
        // A 1 in the point's place is the power of ten to divide by.
        let (whole, scale) =
            if point == 0 { (digits, 1 << 56) } else { ((digits & before) << 8 | digits & after, point) };
        let number = f64::from(value(whole) as i32) / f64::from(value(scale) as i32);
        if is_number { number } else { -1.0 }
    }
}

pub fn ints(texts: Vec<Digits>) -> Vec<i64> {
    in_place(texts, |text| text.int() as u64).into_iter().map(|bits| bits.0 as i64).collect()
}

pub fn floats(texts: Vec<Digits>) -> Vec<f64> {
    in_place(texts, |text| text.float().to_bits()).into_iter().map(|bits| f64::from_bits(bits.0)).collect()
}

/// Reading has no branches, so this loop takes several numbers at a time.
fn in_place(mut texts: Vec<Digits>, read: impl Fn(Digits) -> u64) -> Vec<Digits> {
    tuned(
        #[inline(always)]
        || {
            for text in &mut texts {
                text.0 = read(*text);
            }
        },
    );
    texts
}

#[inline(always)]
fn value(digits: u64) -> u64 {
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8) & 0x00FF_00FF_00FF_00FF;
    let fours = pairs.wrapping_mul(100).wrapping_add(pairs >> 16) & 0x0000_FFFF_0000_FFFF;
    (fours & 0xFFFF) * 10_000 + (fours >> 32)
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

/// Up to eight characters, and how many they are.
pub type Spelling = ([u8; 8], usize);

/// Nothing for a number that is negative or has more than eight digits.
#[inline(always)]
pub fn spell_int(number: i64) -> Option<Spelling> {
    let digits = spread(Some(number as u64).filter(|&number| number < LIMIT)?);
    let zeros = (digits | 1 << 56).trailing_zeros() / 8;
    Some((((digits | ZEROS) >> (8 * zeros)).to_le_bytes(), 8 - zeros as usize))
}

/// The whole part and the rest of a number that four decimals give exactly, as prices and measures mostly are.
#[inline(always)]
pub fn spell_float(number: f64) -> Option<[Spelling; 2]> {
    // Adding this rounds to a whole number, which then lies in the low bits.
    const ROUNDER: f64 = (1_u64 << 52) as f64;
    let rounded = number * 1e4 + ROUNDER;
    let scaled = rounded.to_bits().wrapping_sub(ROUNDER.to_bits());
    if !(1..LIMIT * 10_000).contains(&scaled) || (rounded - ROUNDER) / 1e4 != number {
        return None;
    }
    let decimals = u64::from(FOURS[(scaled % 10_000) as usize]);
    let len = 9 - (decimals | 1).leading_zeros() as usize / 8;
    Some([spell_int((scaled / 10_000) as i64)?, (((decimals | ZEROS) << 8 | u64::from(b'.')).to_le_bytes(), len)])
}
