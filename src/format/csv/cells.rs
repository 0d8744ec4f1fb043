//! Where a chunk's cells are. Their quotes come off only when a column is asked for.

use std::sync::Arc;

use arrow_array::ArrayRef;

use crate::tuple::{
    Rows, Unbuilt,
    bytes::has,
    processor::tabulate,
    text::{NO_SPAN, SharedText, Span, Spans, Within},
};

/// The first cell of a record that has none to give.
pub const VOID: u32 = u32::MAX;

pub struct Cells {
    pub text: SharedText,
    pub quote: Option<u8>,
    pub may_have_doubled_quotes: bool,
    pub width: usize,
    pub records: Arc<Vec<Span>>,
    /// Where each cell starts, with any quote. One more entry follows the last.
    pub starts: Vec<u32>,
    /// Each record's first entry in `starts`.
    pub firsts: Vec<u32>,
}

impl Cells {
    /// Finds a row's cell in one column, with any quotes.
    #[inline(always)]
    pub fn finder(&self, place: usize) -> impl Fn(usize) -> Option<(u32, u32)> {
        let (starts, firsts) = (self.starts.get(place..).unwrap_or_default(), self.firsts.as_slice());
        let (records, is_last) = (&self.records[..firsts.len()], place + 1 == self.width);
        #[inline(always)]
        move |row| {
            let first = firsts[row] as usize;
            let &[start, next] = starts.get(first..first.checked_add(2)?)? else { return None };
            Some((start, if is_last { records[row][1] } else { next - 1 }))
        }
    }

    /// Some cells of one column, and the text of those that had doubled quotes. Their spans count on from the end of the chunk.
    pub fn column(&self, place: usize, len: usize, row_at: impl Fn(usize) -> usize) -> (Vec<Span>, String) {
        let (text, find) = (self.text.as_str().as_bytes(), self.finder(place));
        let Some(quote) = self.quote else {
            return (
                tabulate(
                    len,
                    #[inline(always)]
                    move |index| find(row_at(index)).map_or(NO_SPAN, Span::from),
                ),
                String::new(),
            );
        };
        // Which cells are quoted is as good as random, so they are listed without a branch.
        let (mut quoted, mut count) = (vec![0; len], 0);
        let (list, listed) = (quoted.as_mut_slice(), &mut count);
        let mut spans = tabulate(
            len,
            #[inline(always)]
            move |index| {
                let Some((start, end)) = find(row_at(index)) else { return NO_SPAN };
                let quotes = u32::from(text.get(start as usize).is_some_and(|&first| first == quote));
                list[*listed] = index as u32;
                *listed += quotes as usize;
                [start + quotes, end - quotes]
            },
        );
        let mut unescaped = Vec::new();
        for &index in &quoted[..if self.may_have_doubled_quotes { count } else { 0 }] {
            let span = &mut spans[index as usize];
            let (cell, from) = (&text[span[0] as usize..span[1] as usize], unescaped.len());
            if has(quote, cell) {
                unescape(cell, quote, &mut unescaped);
                *span = [from, unescaped.len()].map(|at| (text.len() + at) as u32);
            }
        }
        (spans, String::from_utf8(unescaped).expect("text stays UTF-8 without some of its quotes"))
    }
}

fn unescape(cell: &[u8], quote: u8, out: &mut Vec<u8>) {
    let (start, mut len, mut is_first_of_pair) = (out.len(), 0, false);
    out.extend_from_slice(cell);
    let copy = &mut out[start..];
    for &byte in cell {
        copy[len] = byte;
        is_first_of_pair = (byte == quote) & !is_first_of_pair;
        len += usize::from(!is_first_of_pair);
    }
    out.truncate(start + len);
}

pub struct TextColumn {
    pub cells: Arc<Cells>,
    pub place: usize,
}

impl Unbuilt for TextColumn {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        let (spans, unescaped) = match rows.map(|rows| &rows[..]) {
            Some(rows) => self.cells.column(self.place, rows.len(), move |index| rows[index] as usize),
            None => self.cells.column(self.place, self.cells.firsts.len(), |row| row),
        };
        let text = self.cells.text.clone();
        let within = if unescaped.is_empty() { Within::Text(text) } else { Within::Either(text, unescaped.into()) };
        Spans { within, table: Arc::new(spans), first: 0, stride: 1 }.build(None)
    }
}
