//! Guessing a table's layout. `suggest` proposes it, and a reader uses it to say which setting is wrong.

use super::{
    head::declared_separator,
    scan::{Dialect, Row, rows},
};

const SAMPLE_ROWS: usize = 300;
const MAX_TITLE_ROWS: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Guess {
    pub separator: u8,
    /// Lines above the table, not counting a `sep=` line.
    pub skip: u64,
    /// Where the table starts.
    pub start: usize,
    pub width: usize,
    /// The share of its rows that are that wide.
    pub evenness: f64,
    has_names: bool,
    cells: usize,
}

impl Guess {
    /// An even table wins, then the one that explains more cells. A title may hold any separator, so it has no say.
    fn rank(&self) -> (bool, bool, usize) {
        (self.evenness >= 0.9, self.has_names, self.cells)
    }
}

/// The likeliest layout with two columns or more.
pub fn sniff(sample: &[u8], is_whole: bool) -> Option<Guess> {
    if let Some(separator) = declared_separator(sample) {
        let line = memchr::memchr(b'\n', sample).map_or(sample.len(), |end| end + 1);
        return with_separator(&sample[line..], separator, is_whole)
            .map(|guess| Guess { start: guess.start + line, ..guess });
    }
    // Commas turn up inside numbers and sentences, so where two fit equally well the other one is meant.
    let guesses = b"\t;|,".iter().filter_map(|&separator| with_separator(sample, separator, is_whole));
    let mut guesses: Vec<Guess> = guesses.collect();
    let is_in_number =
        |[before, byte, after]: &[u8; 3]| *byte != b',' || before.is_ascii_digit() && after.is_ascii_digit();
    if guesses.iter().any(|guess| guess.separator != b',' && guess.evenness == 1.0 && guess.skip == 0)
        && sample.array_windows().all(is_in_number)
    {
        guesses.retain(|guess| guess.separator != b',');
    }
    guesses.into_iter().min_by(|a, b| b.rank().cmp(&a.rank()))
}

pub fn with_separator(sample: &[u8], separator: u8, is_whole: bool) -> Option<Guess> {
    let rows = rows(sample, Dialect { separator, quote: Some(b'"') }, is_whole, SAMPLE_ROWS);
    let count = |width: usize| rows.iter().filter(|row| row.cells.len() == width).count();
    let width =
        rows.iter().rev().map(|row| row.cells.len()).filter(|&width| width > 1).max_by_key(|&width| count(width))?;
    let first_full_width = rows.iter().take(MAX_TITLE_ROWS).position(|row| row.cells.len() == width)?;
    // A spreadsheet pads its title with separators, so a title can be as wide as the table, but it is mostly empty.
    let is_comment =
        |row: &Row| row.cells[0].starts_with("# ") && row.cells[1..].iter().all(|cell| cell.starts_with(' '));
    let is_filled = |row: &Row| row.cells.len() == width && row.filled() * 2 > width && !is_comment(row);
    let first_filled = rows.iter().take(MAX_TITLE_ROWS).position(is_filled);
    let first = first_filled.filter(|&index| looks_like_names(&rows[index])).unwrap_or(first_full_width);
    let table = &rows[first..];
    let evenness = table.iter().filter(|row| row.cells.len() == width).count() as f64 / table.len() as f64;
    let start = table[0].extent.start;
    let skip = if first == 0 { 0 } else { memchr::memchr_iter(b'\n', &sample[..start]).count() as u64 };
    let is_table =
        if first == 0 { evenness >= 0.5 } else { evenness >= 0.8 && table.len() > 1 && table.len() >= first };
    let (has_names, cells) = (looks_like_names(&table[0]), count(width) * width);
    let start = if first == 0 { 0 } else { start };
    is_table.then_some(Guess { separator, skip, start, width, evenness, has_names, cells })
}

pub fn looks_like_names(row: &Row) -> bool {
    let is_name = |cell: &String| {
        cell.trim().is_empty()
            || (cell.contains(char::is_alphabetic) && !cell.trim().starts_with(|c: char| c.is_ascii_digit()))
    };
    row.cells.iter().all(is_name)
}
