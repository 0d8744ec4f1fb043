//! Where a chunk's cells are. Their quotes come off only when a column is asked for.

use std::sync::Arc;

use arrow_array::ArrayRef;

use crate::tuple::{
    Rows, Unbuilt,
    bytes::has,
    text::{NO_SPAN, SharedText, Span, Spans, Within},
};

/// The first cell of a record that has none to give.
pub const VOID: u32 = u32::MAX;

pub struct Cells {
    pub text: SharedText,
    pub quote: Option<u8>,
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
    pub fn finder(&self, place: usize) -> impl Fn(usize) -> Option<Span> {
        let (starts, firsts) = (self.starts.get(place..).unwrap_or_default(), self.firsts.as_slice());
        let (records, is_last) = (&self.records[..firsts.len()], place + 1 == self.width);
        #[inline(always)]
        move |row| {
            let first = firsts[row] as usize;
            let &[start, next] = starts.get(first..first.checked_add(2)?)? else { return None };
            Some([start, if is_last { records[row][1] } else { next - 1 }])
        }
    }

    /// Some cells of one column, and the text of those that had doubled quotes. Their spans count on from the end of the chunk.
    #[inline]
    pub fn column(&self, place: usize, rows: impl ExactSizeIterator<Item = usize>) -> (Vec<Span>, String) {
        let (text, mut spans, mut unescaped) = (self.text.as_str(), vec![NO_SPAN; rows.len()], String::new());
        let (find, quote) = (self.finder(place), self.quote);
        for (span, row) in spans.iter_mut().zip(rows) {
            let Some([start, end]) = find(row) else { continue };
            *span = match quote {
                Some(quote) if text.as_bytes().get(start as usize) == Some(&quote) => {
                    inside(text, [start + 1, end - 1], quote, &mut unescaped)
                }
                _ => [start, end],
            };
        }
        (spans, unescaped)
    }
}

fn inside(text: &str, span: Span, quote: u8, unescaped: &mut String) -> Span {
    let (cell, from) = (&text[span[0] as usize..span[1] as usize], text.len() + unescaped.len());
    if !has(quote, cell.as_bytes()) {
        return span;
    }
    let mut copied = 0;
    while let Some(len) = memchr::memchr(quote, &cell.as_bytes()[copied..]) {
        unescaped.push_str(&cell[copied..=copied + len]);
        copied += len + 2;
    }
    unescaped.push_str(&cell[copied..]);
    [from as u32, (text.len() + unescaped.len()) as u32]
}

pub struct TextColumn {
    pub cells: Arc<Cells>,
    pub place: usize,
}

impl Unbuilt for TextColumn {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        let (spans, unescaped) = match rows {
            Some(rows) => self.cells.column(self.place, rows.iter().map(|&row| row as usize)),
            None => self.cells.column(self.place, 0..self.cells.firsts.len()),
        };
        let text = self.cells.text.clone();
        let within = if unescaped.is_empty() { Within::Text(text) } else { Within::Either(text, unescaped.into()) };
        Spans { within, table: Arc::new(spans), first: 0, stride: 1 }.build(None)
    }
}
