//! Finding cells without a branch for each, in text whose quotes all stand where RFC 4180 puts them.
//!
//! There, a byte is inside quotes exactly if an odd number come before it. Any other text is left to [`super::scan::walk`].

use super::scan::Dialect;
use crate::tuple::processor::{Processor, Scan, add_after, on_this_processor};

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
    pub has_doubled_quotes: bool,
}

/// Nothing if a quote is out of place.
#[inline(always)]
fn blocks(processor: impl Processor, bytes: &[u8], dialect: Dialect, mut visit: impl FnMut(Block)) -> Option<Found> {
    let wanted = [dialect.quote.unwrap_or(0), dialect.separator, b'\n'];
    let (mut was_inside, mut may_open, mut was_closed, mut quoted_lines, mut doubled) = (0_u64, 1, 0, 0, 0);
    for start in (0..bytes.len()).step_by(64) {
        let [quotes, separators, lines] = processor.find(bytes, start, wanted);
        let quotes = if dialect.quote.is_some() { quotes } else { 0 };
        let inside = processor.parity(quotes) ^ was_inside;
        let (closing, marks) = (quotes & !inside, quotes | separators | lines);
        if quotes & inside & !(marks << 1 | may_open) != 0 {
            return None;
        }
        doubled |= (closing << 1 | was_closed) & quotes;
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
    Some(Found {
        ends_inside_quotes: was_inside != 0,
        has_quoted_lines: quoted_lines != 0,
        has_doubled_quotes: doubled != 0,
    })
}

/// The end of the last whole record, which is 0 if there is none.
pub fn cut(bytes: &[u8], dialect: Dialect) -> Option<usize> {
    struct Cut<'a>(&'a [u8], Dialect);

    impl Scan for Cut<'_> {
        type Output = Option<usize>;

        #[inline(always)]
        fn run(self, processor: impl Processor) -> Self::Output {
            let mut last = (0, 0);
            blocks(
                processor,
                self.0,
                self.1,
                #[inline(always)]
                |block| last = if block.record_ends == 0 { last } else { (block.start, block.record_ends) },
            )?;
            Some(last.0 + 64 - last.1.leading_zeros() as usize)
        }
    }
    on_this_processor(Cut(bytes, dialect))
}

/// Where each cell starts, and where each record but the first does. Text that ends in a line end has an empty one last.
pub fn starts(bytes: &[u8], dialect: Dialect) -> Option<(Vec<u32>, Vec<u32>, Found)> {
    struct Starts<'a>(&'a [u8], Dialect);

    impl Scan for Starts<'_> {
        type Output = Option<(Vec<u32>, Vec<u32>, Found)>;

        #[inline(always)]
        fn run(self, processor: impl Processor) -> Self::Output {
            let (mut cells, mut records) =
                (Vec::with_capacity(self.0.len() / 6), Vec::with_capacity(self.0.len() / 48));
            cells.push(0);
            let found = blocks(
                processor,
                self.0,
                self.1,
                #[inline(always)]
                |block| {
                    add_after::<10>(block.start, block.cell_ends, &mut cells);
                    add_after::<2>(block.start, block.record_ends, &mut records);
                },
            )?;
            (!found.ends_inside_quotes).then_some((cells, records, found))
        }
    }
    on_this_processor(Starts(bytes, dialect))
}
