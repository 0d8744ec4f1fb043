use std::sync::Arc;

use arrow_buffer::Buffer;

use super::{InputFile, Original, tail::Bookmark};
use crate::tuple::{Batch, Faults, text::Span};

/// A batch of records as a source met them, good and bad.
#[derive(Clone)]
pub struct Records {
    /// One row for each record. What could not be read is null.
    pub batch: Batch,
    pub faults: Faults,
    /// Rows that the source leaves out on purpose, in order.
    pub skipped: Vec<u32>,
    pub provenance: Provenance,
}

impl Records {
    /// Rows that come from no file, the first of which is number `first`, counted from 1.
    pub fn numbered(batch: Batch, faults: Faults, first: u64) -> Self {
        Self {
            batch,
            faults,
            skipped: Vec::new(),
            provenance: Provenance { first_line: first, ..Provenance::default() },
        }
    }

    /// Leaves out the records whose bytes are all white space.
    pub fn skip_blank(&mut self) {
        let is_blank = |row: &u32| self.provenance.raw(*row).is_some_and(|raw| raw.trim_ascii().is_empty());
        self.skipped = (0..self.batch.len() as u32).filter(is_blank).collect();
    }
}

/// Where a batch of records came from.
#[derive(Clone, Default)]
pub struct Provenance {
    pub file: Option<Arc<InputFile>>,
    /// The line that the batch starts on; in a format without lines, the row.
    pub first_line: u64,
    /// How many of the source's bytes had been read by the end of the batch.
    pub progress: u64,
    pub text: Option<RawText>,
}

/// The records' own bytes.
#[derive(Clone)]
pub struct RawText {
    pub bytes: Buffer,
    /// Where `bytes` start in the file's text, after unpacking and decoding.
    pub offset: u64,
    pub spans: Arc<Vec<Span>>,
    /// Each record's line, counted from the batch's first. Absent where every line is a record.
    pub lines: Option<Vec<u32>>,
}

impl Provenance {
    /// Where a record really was, if it is read from an excerpt.
    pub fn original(&self, record: u32) -> Option<&Original> {
        let excerpt = self.file.as_ref()?.excerpt.as_ref()?;
        excerpt.original(self.own_offset(record).unwrap_or(self.first_line + u64::from(record)))
    }

    pub fn line(&self, record: u32) -> u64 {
        if let Some(original) = self.original(record) {
            return original.line;
        }
        let lines = self.text.as_ref().and_then(|text| text.lines.as_ref());
        self.first_line + u64::from(lines.map_or(record, |lines| lines[record as usize]))
    }

    pub fn offset(&self, record: u32) -> Option<u64> {
        self.original(record).map_or(self.own_offset(record), |original| original.offset)
    }

    fn own_offset(&self, record: u32) -> Option<u64> {
        self.text.as_ref().map(|text| text.offset + u64::from(text.spans[record as usize][0]))
    }

    /// The line and the start of the text of those of these records that have one.
    pub fn lines(&self, records: std::ops::Range<u32>) -> Vec<(u64, String)> {
        const SHOWN_BYTES: usize = 2000;
        let len = self.text.as_ref().map_or(0, |text| text.spans.len() as u32);
        let start = |raw: &[u8]| String::from_utf8_lossy(&raw[..raw.len().min(SHOWN_BYTES)]).into_owned();
        records
            .take_while(|record| *record < len)
            .filter_map(|record| Some((self.line(record), start(self.raw(record)?))))
            .collect()
    }

    pub fn bookmark(&self, record: u32) -> Option<Bookmark> {
        Some(Bookmark::after(self.file.as_ref()?.inode, self.offset(record)?, self.raw(record)?))
    }

    pub fn raw(&self, record: u32) -> Option<&[u8]> {
        let text = self.text.as_ref()?;
        let [start, end] = text.spans[record as usize];
        Some(&text.bytes[start as usize..end as usize])
    }
}
