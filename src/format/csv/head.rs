//! What comes before a table's first record.

use super::scan::{Dialect, rows};
use crate::{
    error::{Code, Error, Result},
    format::chunk::Chunker,
};

const MAX_HEADER_BYTES: usize = 4 << 20;
pub const MAX_COLUMNS: usize = 20_000;

#[derive(Clone)]
pub struct HeadSettings {
    /// Absent to go by a `sep=` line, or else by the file's name.
    pub separator: Option<u8>,
    pub quote: Option<u8>,
    pub skip: u64,
    pub has_header: bool,
}

pub struct Head {
    pub dialect: Dialect,
    /// The first row's cells. Empty if the file has no row at all.
    pub cells: Vec<String>,
}

impl HeadSettings {
    /// Moves the chunker to the first record.
    pub fn read(&self, chunker: &mut Chunker) -> Result<Head> {
        let declared = declared_separator(chunker.peek_until(16, has_line)?);
        let separator = self.separator.or(declared).unwrap_or_else(|| super::usual_separator(&chunker.file().path));
        for _ in 0..self.skip + u64::from(declared.is_some()) {
            let bytes = chunker.peek_until(MAX_HEADER_BYTES, has_line)?;
            match memchr::memchr(b'\n', bytes).map_or(bytes.len(), |end| end + 1) {
                0 => break,
                len => chunker.skip(len),
            }
        }
        let dialect = Dialect { separator, quote: self.quote };
        chunker.peek_until(MAX_HEADER_BYTES, |bytes| !rows(bytes, dialect, false, 1).is_empty())?;
        let (is_whole, name) = (chunker.is_at_end(), chunker.file().name.clone());
        let bytes = chunker.peek(0)?;
        let refuse = |why: String| Err(Error::backend(Code::Layout, format!("{name}: {why}")));
        let Some(row) = rows(bytes, dialect, is_whole, 1).into_iter().next() else {
            if !is_whole && bytes.len() >= MAX_HEADER_BYTES {
                return refuse(format!("the first row does not end within {} MB", MAX_HEADER_BYTES >> 20));
            }
            return Ok(Head { dialect, cells: Vec::new() });
        };
        let written = &bytes[row.extent.start..row.extent.end];
        if row.cells.len() > MAX_COLUMNS {
            return refuse(format!("the first row has {} cells, and the limit is {MAX_COLUMNS}", row.cells.len()));
        } else if written.contains(&0) || (self.has_header && str::from_utf8(written).is_err()) {
            return refuse("the first row is not UTF-8 text; set `encoding` to the file's own".into());
        } else if self.has_header && has_bare_return(written, self.quote) {
            return refuse("the header ends in a bare carriage return; save the file with one kind of line end".into());
        } else if row.is_broken && self.has_header {
            return refuse(
                "a quote in the header is not closed where its cell ends; check `separator` and `quote`".into(),
            );
        }
        chunker.skip(if self.has_header { row.extent.next } else { 0 });
        Ok(Head { dialect, cells: row.cells })
    }
}

/// Outside quotes, where it would otherwise make records a part of the header.
pub fn has_bare_return(row: &[u8], quote: Option<u8>) -> bool {
    row.trim_ascii_end().split(|&byte| Some(byte) == quote).step_by(2).any(|outside| outside.contains(&b'\r'))
}

fn has_line(bytes: &[u8]) -> bool {
    bytes.contains(&b'\n')
}

/// The separator that a first line such as `sep=;` names, as spreadsheets write it.
pub fn declared_separator(bytes: &[u8]) -> Option<u8> {
    let quoted = bytes.strip_prefix(b"\"").filter(|rest| rest.get(5) == Some(&b'"'));
    let (prefix, rest) = quoted.unwrap_or(bytes).split_at_checked(4)?;
    let is_line = matches!(rest.get(1 + usize::from(quoted.is_some())), Some(b'\r' | b'\n'));
    rest.first().copied().filter(|mark| prefix.eq_ignore_ascii_case(b"sep=") && is_line && mark.is_ascii())
}

/// Field names from a header: trimmed, with `column_3` for an empty one and `name_2` for a repeat.
pub fn names(header: &[String]) -> Vec<String> {
    let written: Vec<&str> = header.iter().map(|cell| cell.trim()).collect();
    let (all, mut taken) = (written.iter().copied().collect::<foldhash::HashSet<_>>(), foldhash::HashMap::default());
    let distinct = |(index, name): (usize, &&str)| {
        let stem = if name.is_empty() { format!("column_{}", index + 1) } else { (*name).to_owned() };
        let uses: &mut usize = taken.entry(stem.clone()).or_default();
        loop {
            *uses += 1;
            let candidate = if *uses == 1 { stem.clone() } else { format!("{stem}_{uses}") };
            if candidate == *name || !all.contains(candidate.as_str()) {
                return candidate;
            }
        }
    };
    written.iter().enumerate().map(distinct).collect()
}
