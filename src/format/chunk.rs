//! Cutting a file's text into pieces that hold whole records.
//!
//! This is the only part of reading that goes in order. Parsing a chunk can happen on any worker.

use std::{
    io::{self, Read},
    ops::Range,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};

use arrow_buffer::Buffer;

use super::{Encoding, InputFile, Provenance, RawText, Records, tail::Bookmark};
use crate::{
    error::{Failure, Result, words::grouped},
    tuple::{
        Batch, Column, Faults,
        text::{SharedText, Span},
    },
};

pub const MAX_RECORD_BYTES: usize = 64 << 20;
/// How much of a record over the limit its trap keeps.
const OVERSIZE_SAMPLE: usize = 4096;
const REUSED_BYTES: Range<usize> = 64 << 10..2 << 20;

pub struct Chunk {
    pub file: Arc<InputFile>,
    pub bytes: Buffer,
    pub offset: u64,
    pub first_line: u64,
    pub progress: u64,
    /// The chunk is the first line, or the start of it, of a record over the size limit.
    pub is_oversize: bool,
}

/// One open file.
pub struct Chunker {
    file: Arc<InputFile>,
    text: Box<dyn Read + Send>,
    progress: Arc<AtomicU64>,
    /// Read, but not yet handed out. It starts at the start of a record.
    pending: Vec<u8>,
    at_end: bool,
    /// Lines end in a bare carriage return, as some spreadsheets still save them.
    has_bare_returns: bool,
    offset: u64,
    line: u64,
    last_chunk: Option<Bookmark>,
    /// What has been skipped, while that is the file's head.
    head: Option<Vec<u8>>,
    /// Chunks that were handed out. One that nobody holds any more is filled again, which saves clearing a new one.
    lent: Vec<Buffer>,
}

impl Chunker {
    pub fn open(file: &Arc<InputFile>, encoding: Option<Encoding>, progress: Arc<AtomicU64>) -> Result<Self> {
        let text = file.open_text(encoding, progress.clone()).map_err(|error| file.error(&error))?;
        let mut chunker = Self::over(file.clone(), text, progress);
        if file.fingerprint.is_some() {
            let start = chunker.peek(16 << 10)?;
            // Such a file may still have line feeds inside its cells.
            let is_bare = |pair: &[u8; 2]| pair[0] == b'\r' && pair[1] != b'\n';
            let (first, feeds) = (
                start.array_windows().find(|pair| b"\r\n".contains(&pair[0])),
                memchr::memchr_iter(b'\n', start).count(),
            );
            chunker.has_bare_returns =
                first.is_some_and(is_bare) && start.array_windows().filter(|pair| is_bare(pair)).count() > feeds;
            chunker.mend_line_ends(0);
        }
        Ok(chunker)
    }

    pub fn over(file: Arc<InputFile>, text: Box<dyn Read + Send>, progress: Arc<AtomicU64>) -> Self {
        Self {
            file,
            text,
            progress,
            pending: Vec::new(),
            at_end: false,
            has_bare_returns: false,
            offset: 0,
            line: 1,
            last_chunk: None,
            head: None,
            lent: Vec::new(),
        }
    }

    /// What comes next, without taking it: at least `len` bytes, unless the file ends or a pipe has no more yet.
    pub fn peek(&mut self, len: usize) -> Result<&[u8]> {
        self.fill(len)?;
        Ok(&self.pending)
    }

    /// The same, reading on until `is_enough` is content, the file ends or there are `limit` bytes.
    pub fn peek_until(&mut self, limit: usize, is_enough: impl Fn(&[u8]) -> bool) -> Result<&[u8]> {
        while !self.at_end && self.pending.len() < limit && !is_enough(&self.pending) {
            self.fill((self.pending.len() * 2).max(4096))?;
        }
        Ok(&self.pending)
    }

    pub fn file(&self) -> &Arc<InputFile> {
        &self.file
    }

    fn mend_line_ends(&mut self, from: usize) {
        if self.has_bare_returns {
            self.pending[from..].iter_mut().filter(|byte| **byte == b'\r').for_each(|byte| *byte = b'\n');
        }
    }

    pub fn is_at_end(&self) -> bool {
        self.at_end
    }

    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn line(&self) -> u64 {
        self.line
    }

    /// Moves past bytes that [`Self::peek`] showed.
    pub fn skip(&mut self, len: usize) {
        let skipped = self.take(len, false);
        self.head.iter_mut().for_each(|head| head.extend_from_slice(&skipped.bytes));
    }

    /// Notes what `read` skips as the file's head, without which its records could not be read again.
    pub fn read_head<T>(&mut self, read: impl FnOnce(&mut Self) -> T) -> T {
        self.head = Some(Vec::new());
        let (found, head) = (read(self), self.head.take());
        self.file.head.get_or_init(|| head.unwrap_or_default());
        found
    }

    /// Moves on to an offset, or to the end if that comes first.
    pub fn skip_to(&mut self, offset: u64) -> Result<()> {
        while let wanted @ 1.. = offset.saturating_sub(self.offset).min(1 << 20) as usize {
            match self.peek(wanted)?.len().min(wanted) {
                0 => break,
                len => self.skip(len),
            }
        }
        Ok(())
    }

    /// Whether its offsets are those of a file on a disk, rather than of unpacked or decoded text.
    pub fn can_jump(&self, encoding: Option<Encoding>) -> bool {
        encoding.is_none_or(|encoding| encoding == encoding_rs::UTF_8) && self.file.text_start().is_some()
    }

    /// Goes to an offset without reading what lies before it.
    pub fn jump(&mut self, offset: u64, line: u64) -> Result<()> {
        self.text = self.file.open_from(offset, self.progress.clone()).map_err(|error| self.file.error(&error))?;
        (self.pending, self.at_end, self.offset, self.line) = (Vec::new(), false, offset, line);
        Ok(())
    }

    /// Just after what was last taken.
    pub fn bookmark(&self) -> Option<Bookmark> {
        self.last_chunk.clone()
    }

    /// The next chunk of about `size` bytes. `cut` gives the end of the last whole record in some bytes.
    pub fn next(&mut self, size: usize, cut: &mut dyn FnMut(&[u8]) -> Option<usize>) -> Result<Option<Chunk>> {
        let mut wanted = size.max(1);
        // What a pipe has already given must not wait for what it gives next.
        let mut may_wait = self.file.fingerprint.is_some();
        loop {
            if std::mem::replace(&mut may_wait, true) {
                self.fill(wanted)?;
            }
            let seen = self.pending.len().min(wanted);
            if self.at_end && seen == self.pending.len() {
                return Ok((seen > 0).then(|| self.take(seen, false)));
            }
            if let Some(end) = cut(&self.pending[..seen]).filter(|&end| end > 0) {
                return Ok(Some(self.take(end, false)));
            }
            if seen > MAX_RECORD_BYTES {
                return self.oversize().map(Some);
            }
            if seen == wanted {
                wanted = (wanted * 2).min(MAX_RECORD_BYTES + 1);
            }
        }
    }

    fn fill(&mut self, wanted: usize) -> Result<()> {
        let is_pipe = self.file.fingerprint.is_none();
        let (before, mut filled) = (self.pending.len(), self.pending.len());
        if let Some(mut free) = self.reclaim(before..wanted) {
            free[..before].copy_from_slice(&self.pending);
            self.pending = free;
        }
        while filled < wanted && !self.at_end {
            if filled == self.pending.len() {
                // Growing by steps spares a small file, or a slow pipe, the cost of a large buffer.
                let step = if is_pipe { 64 << 10 } else { (self.file.size() as usize).saturating_add(1).max(filled) };
                self.pending.resize(wanted.min(filled.saturating_add(step)), 0);
            }
            match self.text.read(&mut self.pending[filled..]) {
                Ok(0) => self.at_end = true,
                Ok(len) => {
                    filled += len;
                    // Whoever feeds a pipe line by line is waiting to see those lines come out.
                    if is_pipe && self.pending[filled - len..filled].contains(&b'\n') {
                        break;
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(self.file.error(&error)),
            }
        }
        self.pending.truncate(filled);
        self.mend_line_ends(before);
        Ok(())
    }

    /// A buffer whose length lies in this range.
    fn reclaim(&mut self, lengths: Range<usize>) -> Option<Vec<u8>> {
        let free = self
            .lent
            .iter()
            .position(|buffer| buffer.strong_count() == 1)
            .filter(|_| !self.at_end && !lengths.is_empty())?;
        self.lent.swap_remove(free).into_vec().ok().filter(|buffer| lengths.contains(&buffer.len().saturating_sub(1)))
    }

    fn take(&mut self, len: usize, is_oversize: bool) -> Chunk {
        let bytes = if len * 2 < self.pending.len() {
            self.pending.drain(..len).collect()
        } else {
            let rest = self.pending.split_off(len);
            std::mem::replace(&mut self.pending, rest)
        };
        let (offset, first_line) = (self.offset, self.line);
        self.last_chunk = Some(Bookmark::after(self.file.inode, offset, &bytes));
        self.offset += len as u64;
        self.line += memchr::memchr_iter(b'\n', &bytes).count() as u64;
        let progress = self.progress.load(Ordering::Relaxed);
        let bytes = Buffer::from_vec(bytes);
        self.lent.extend((REUSED_BYTES.contains(&len) && self.file.fingerprint.is_some()).then(|| bytes.clone()));
        Chunk { file: self.file.clone(), bytes, offset, first_line, progress, is_oversize }
    }

    /// Gives up on the pending record's first line, and goes on from the line after it.
    fn oversize(&mut self) -> Result<Chunk> {
        if let Some(end) = memchr::memchr(b'\n', &self.pending) {
            return Ok(self.take(end + 1, true));
        }
        let sample = self.take(OVERSIZE_SAMPLE, true);
        while !self.pending.is_empty() {
            let line_end = memchr::memchr(b'\n', &self.pending);
            self.skip(line_end.map_or(self.pending.len(), |end| end + 1));
            if line_end.is_some() {
                break;
            }
            self.fill(1 << 20)?;
        }
        Ok(sample)
    }
}

impl Chunk {
    /// The chunk as text, and the offsets of bytes that are not UTF-8. Those read as `?`, so spans still fit.
    pub fn text(&self) -> (SharedText, Vec<u32>) {
        if let Some(text) = SharedText::new(self.bytes.clone()) {
            return (text, Vec::new());
        }
        let (mut text, mut bad) = (String::with_capacity(self.bytes.len()), Vec::new());
        for piece in self.bytes.utf8_chunks() {
            text.push_str(piece.valid());
            bad.extend(piece.invalid().first().map(|_| text.len() as u32));
            text.extend(piece.invalid().iter().map(|_| '?'));
        }
        (text.into(), bad)
    }

    /// The chunk's records. One that is too large, or holds one of the `bad_bytes`, fails for that before anything else.
    pub fn into_records(self, columns: Vec<Column>, found: Found, bad_bytes: &[u32], later: Faults) -> Records {
        let mut faults = Faults::default();
        if self.is_oversize {
            let (limit, offset) = (MAX_RECORD_BYTES >> 20, grouped(self.offset));
            let message =
                format!("The record at byte offset {offset} does not end within the size limit of {limit} MB");
            faults.fail(0, Failure::new("RecordTooLarge", message).within("ReadError", "Cannot read the record"));
        }
        for &at in bad_bytes {
            let row = found.spans.partition_point(|span| span[1] <= at);
            let is_new = faults.failures.last().is_none_or(|(last, _)| *last as usize != row);
            if let Some(&[start, _]) = found.spans.get(row).filter(|span| is_new && span[0] <= at) {
                let (byte, at) = (self.bytes[at as usize], (at - start) as usize);
                let message =
                    format!("Byte 0x{byte:02X} at column {} is not `UTF-8`; set `encoding` to the file's own", at + 1);
                faults.fail(
                    row,
                    Failure::new("InvalidEncoding", message)
                        .at(at..at + 1)
                        .within("ReadError", "Cannot read the record"),
                );
            }
        }
        faults.absorb(later, |row| row);
        // These warnings are about the reading rather than the row, so they stand even if the row fails.
        let warnings = std::mem::take(&mut faults.warnings);
        faults.settle();
        faults.warnings =
            warnings.into_iter().map(|(row, warning)| (row.min(found.spans.len() as u32 - 1), warning)).collect();
        let batch = Batch::new(columns, found.spans.len());
        let text = RawText { bytes: self.bytes, offset: self.offset, spans: found.spans, lines: found.lines };
        let provenance = Provenance {
            file: Some(self.file),
            first_line: self.first_line,
            progress: self.progress,
            text: Some(text),
        };
        Records { batch, faults, skipped: Vec::new(), provenance }
    }
}

/// Where a chunk's records are.
pub struct Found {
    pub spans: Arc<Vec<Span>>,
    pub lines: Option<Vec<u32>>,
}
