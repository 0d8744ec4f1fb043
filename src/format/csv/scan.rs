//! Finding cells and records.
//!
//! A quote opens a cell only as its first byte. If the cell is never closed, or its closing quote is followed by
//! anything but a separator or a line end, the record's first line is broken and reading goes on from the next.

use wide::u8x16;

use crate::tuple::bytes::masks;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dialect {
    pub separator: u8,
    pub quote: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Quoting {
    None,
    Plain,
    /// It holds doubled quotes.
    Escaped,
}

/// One record, without its line ending.
#[derive(Clone, Copy)]
pub struct Extent {
    pub start: usize,
    pub end: usize,
    /// Where the next record starts.
    pub next: usize,
    pub lines: u32,
}

pub trait Visitor {
    /// Whether [`Self::cell`] is wanted. Without it separators need not even be looked for.
    const CELLS: bool;

    /// A cell's text, inside any quotes.
    fn cell(&mut self, _start: usize, _end: usize, _quoting: Quoting) {}

    /// False to stop.
    fn record(&mut self, extent: Extent) -> bool;

    /// The first line of a record whose quote, opened at `opened`, went wrong at `horizon`. Its cells are void.
    fn broken(&mut self, extent: Extent, opened: usize, horizon: usize);
}

/// Visits every record. Unless the bytes are `whole`, it stops before one that they may hold only a part of.
pub fn walk<V: Visitor>(bytes: &[u8], dialect: Dialect, is_whole: bool, visitor: &mut V) {
    let quote = dialect.quote.unwrap_or(b'\n');
    let mut marks = Marks::new(bytes, [b'\n', quote, if V::CELLS { dialect.separator } else { quote }]);
    let (mut start, mut cell, mut lines, mut quoting) = (0, 0, 1, Quoting::None);
    let end_cell = |visitor: &mut V, cell: usize, end: usize, quoting| match quoting {
        Quoting::None => visitor.cell(cell, end, quoting),
        _ => visitor.cell(cell + 1, end - 1, quoting),
    };
    let before_return = |start: usize, end: usize| if end > start && bytes[end - 1] == b'\r' { end - 1 } else { end };
    loop {
        let at = marks.next().unwrap_or(bytes.len());
        match bytes.get(at) {
            Some(&byte) if V::CELLS && byte == dialect.separator => {
                end_cell(visitor, cell, at, quoting);
                (cell, quoting) = (at + 1, Quoting::None);
            }
            None if !is_whole || start >= at => return,
            None | Some(b'\n') => {
                let end = before_return(start, at);
                end_cell(visitor, cell, end, quoting);
                if !visitor.record(Extent { start, end, next: bytes.len().min(at + 1), lines }) {
                    return;
                }
                (start, cell, lines, quoting) = (at + 1, at + 1, 1, Quoting::None);
            }
            Some(_) if at > start && bytes[at - 1] != dialect.separator => {}
            Some(_) => match close(&mut marks, dialect.separator, quote, is_whole, &mut lines) {
                Ok(found) => quoting = found,
                Err(horizon) => {
                    let line_end = memchr::memchr(b'\n', &bytes[start..]).map(|len| start + len);
                    let (Some(horizon), Some(line_end)) = (horizon, line_end.or(is_whole.then_some(bytes.len())))
                    else {
                        return;
                    };
                    let next = bytes.len().min(line_end + 1);
                    visitor.broken(Extent { start, end: before_return(start, line_end), next, lines: 1 }, at, horizon);
                    marks.restart(next);
                    (start, cell, lines, quoting) = (next, next, 1, Quoting::None);
                }
            },
        }
    }
}

/// Moves past the quote that closes a cell. Fails with where that went wrong, or with nothing if more bytes are needed.
#[inline]
fn close(
    marks: &mut Marks,
    separator: u8,
    quote: u8,
    is_whole: bool,
    lines: &mut u32,
) -> Result<Quoting, Option<usize>> {
    let (bytes, mut quoting) = (marks.bytes, Quoting::Plain);
    while let Some(at) = marks.next() {
        *lines += u32::from(bytes[at] == b'\n');
        match bytes[at + 1..] {
            _ if bytes[at] != quote => {}
            [next, ..] if next == quote => {
                quoting = Quoting::Escaped;
                marks.next();
            }
            [next, ..] if next == separator => return Ok(quoting),
            [b'\n', ..] | [b'\r', b'\n', ..] => return Ok(quoting),
            [] | [b'\r'] => return if is_whole { Ok(quoting) } else { Err(None) },
            _ => return Err(Some(at + 1)),
        }
    }
    Err(is_whole.then_some(bytes.len()))
}

/// The positions of up to three bytes, found 64 at a time.
struct Marks<'a> {
    bytes: &'a [u8],
    wanted: [u8; 3],
    block: usize,
    found: u64,
}

impl<'a> Marks<'a> {
    fn new(bytes: &'a [u8], wanted: [u8; 3]) -> Self {
        let mut marks = Self { bytes, wanted, block: 0, found: 0 };
        marks.restart(0);
        marks
    }

    #[inline(always)]
    fn restart(&mut self, at: usize) {
        let [a, b, c] = self.wanted.map(u8x16::splat);
        self.block = at;
        [self.found] = masks(self.bytes, at, |lane| [lane.simd_eq(a) | lane.simd_eq(b) | lane.simd_eq(c)]);
    }

    #[inline(always)]
    fn next(&mut self) -> Option<usize> {
        while self.found == 0 {
            if self.block + 64 >= self.bytes.len() {
                return None;
            }
            self.restart(self.block + 64);
        }
        let at = self.block + self.found.trailing_zeros() as usize;
        self.found &= self.found - 1;
        Some(at)
    }
}

/// The end of the last whole record. It never parts a broken record from the bytes that showed it to be broken,
/// nor, with `keeps_blanks`, blank lines from the record after them.
pub fn cut(bytes: &[u8], dialect: Dialect, keeps_blanks: bool) -> Option<usize> {
    struct Cutter {
        end: Option<usize>,
        horizon: usize,
        keeps_blanks: bool,
    }

    impl Visitor for Cutter {
        const CELLS: bool = false;

        #[inline]
        fn record(&mut self, extent: Extent) -> bool {
            if extent.next > self.horizon && (extent.start < extent.end || !self.keeps_blanks) {
                self.end = Some(extent.next);
            }
            true
        }

        fn broken(&mut self, extent: Extent, _: usize, horizon: usize) {
            self.horizon = self.horizon.max(horizon);
            self.record(extent);
        }
    }

    if !keeps_blanks && dialect.quote.is_none_or(|quote| memchr::memchr(quote, bytes).is_none()) {
        return crate::format::lines::cut(bytes);
    } else if !keeps_blanks && let Some(end) = super::regular::cut(bytes, dialect) {
        return (end > 0).then_some(end);
    }
    let mut cutter = Cutter { end: None, horizon: 0, keeps_blanks };
    walk(bytes, dialect, false, &mut cutter);
    cutter.end
}

/// A record's cells as owned text. For headers and samples; the rows of a run never take this form.
pub struct Row {
    pub cells: Vec<String>,
    pub extent: Extent,
    pub is_broken: bool,
}

impl Row {
    pub fn filled(&self) -> usize {
        self.cells.iter().filter(|cell| !cell.trim().is_empty()).count()
    }
}

/// The first records, up to `limit` that have anything in them.
pub fn rows(bytes: &[u8], dialect: Dialect, is_whole: bool, limit: usize) -> Vec<Row> {
    struct Collector<'a> {
        bytes: &'a [u8],
        quote: String,
        cells: Vec<String>,
        rows: Vec<Row>,
        limit: usize,
    }

    impl Visitor for Collector<'_> {
        const CELLS: bool = true;

        fn cell(&mut self, start: usize, end: usize, quoting: Quoting) {
            let text = String::from_utf8_lossy(&self.bytes[start..end]);
            self.cells.push(if quoting == Quoting::Escaped {
                text.replace(&self.quote.repeat(2), &self.quote)
            } else {
                text.into_owned()
            });
        }

        fn record(&mut self, extent: Extent) -> bool {
            let row = Row { cells: std::mem::take(&mut self.cells), extent, is_broken: false };
            self.rows.extend((row.filled() > 0).then_some(row));
            self.rows.len() < self.limit
        }

        fn broken(&mut self, extent: Extent, _: usize, _: usize) {
            self.cells.clear();
            self.rows.push(Row {
                cells: vec![String::from_utf8_lossy(&self.bytes[extent.start..extent.end]).into()],
                extent,
                is_broken: true,
            });
        }
    }

    let quote = dialect.quote.map(char::from).into_iter().collect();
    let mut collector = Collector { bytes, quote, cells: Vec::new(), rows: Vec::new(), limit };
    walk(bytes, dialect, is_whole, &mut collector);
    collector.rows
}
