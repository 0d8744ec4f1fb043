//! Finding cells without a branch for each, in text whose quotes all stand where RFC 4180 puts them.
//!
//! There, a byte is inside quotes exactly if an odd number come before it. Any other text is left to [`super::scan::walk`].

use wide::u8x16;

use super::scan::Dialect;
use crate::tuple::bytes::masks;

/// 64 bytes, as a bit for each.
struct Block {
    start: usize,
    /// Separators and line ends, outside quotes.
    cell_ends: u64,
    record_ends: u64,
}

#[derive(Default)]
pub struct Found {
    pub ends_inside_quotes: bool,
    pub has_quoted_lines: bool,
}

/// Nothing if a quote is out of place.
#[inline(always)]
fn blocks(bytes: &[u8], dialect: Dialect, mut visit: impl FnMut(Block)) -> Option<Found> {
    let wanted = [dialect.quote.unwrap_or(0), dialect.separator, b'\n'].map(u8x16::splat);
    let (mut was_inside, mut may_open, mut was_closed, mut quoted_lines) = (0_u64, 1, 0, 0);
    for start in (0..bytes.len()).step_by(64) {
        let [quotes, separators, lines] = masks(bytes, start, |lane| wanted.map(|byte| lane.simd_eq(byte)));
        let quotes = if dialect.quote.is_some() { quotes } else { 0 };
        let inside = [1, 2, 4, 8, 16, 32].iter().fold(quotes, |parity, shift| parity ^ parity << shift) ^ was_inside;
        let (closing, marks) = (quotes & !inside, quotes | separators | lines);
        if quotes & inside & !(marks << 1 | may_open) != 0 {
            return None;
        }
        let mut strays = (closing << 1 | was_closed) & !marks;
        while strays != 0 {
            let ([] | [b'\r'] | [b'\r', b'\n', ..]) = bytes[start + strays.trailing_zeros() as usize..] else {
                return None;
            };
            strays &= strays - 1;
        }
        (was_inside, may_open, was_closed) = ((inside as i64 >> 63) as u64, marks >> 63, closing >> 63);
        quoted_lines |= lines & inside;
        visit(Block { start, cell_ends: (separators | lines) & !inside, record_ends: lines & !inside });
    }
    Some(Found { ends_inside_quotes: was_inside != 0, has_quoted_lines: quoted_lines != 0 })
}

/// The end of the last whole record, which is 0 if there is none.
pub fn cut(bytes: &[u8], dialect: Dialect) -> Option<usize> {
    let mut last = (0, 0);
    blocks(bytes, dialect, |block| {
        last = if block.record_ends == 0 { last } else { (block.start, block.record_ends) }
    })?;
    Some(last.0 + 64 - last.1.leading_zeros() as usize)
}

/// Where each cell starts, and where each record but the first does. Text that ends in a line end has an empty one last.
pub fn starts(bytes: &[u8], dialect: Dialect) -> Option<(Vec<u32>, Vec<u32>, Found)> {
    let (mut cells, mut records) = (Vec::with_capacity(bytes.len() / 6), Vec::with_capacity(bytes.len() / 48));
    cells.push(0);
    let found = blocks(
        bytes,
        dialect,
        #[inline(always)]
        |block| {
            add_after::<10>(block.start, block.cell_ends, &mut cells);
            add_after::<2>(block.start, block.record_ends, &mut records);
        },
    )?;
    (!found.ends_inside_quotes).then_some((cells, records, found))
}

/// Adds the position after each bit, `N` at a time whether or not there are that many.
#[inline(always)]
fn add_after<const N: usize>(start: usize, mut bits: u64, positions: &mut Vec<u32>) {
    loop {
        let mut len = positions.len();
        positions.extend_from_slice(&std::array::from_fn::<u32, N, _>(|_| {
            let position = start as u32 + bits.trailing_zeros() + 1;
            len += usize::from(bits != 0);
            bits &= bits.wrapping_sub(1);
            position
        }));
        positions.truncate(len);
        if bits == 0 {
            return;
        }
    }
}
