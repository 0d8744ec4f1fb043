//! A trap file, indexed for browsing. Records stay on disk until they are asked for.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    time::Instant,
};

use super::{Header, Layout, TrapRecord, companion::Companion, stack};
use crate::error::{Error, Result, message_pattern};

const SAMPLE_BYTES: u64 = 256 << 10;

/// Where one record is.
#[derive(Clone, Copy)]
pub struct Entry {
    offset: u64,
    /// The offset of its note in the companion, or 0.
    note: u64,
    /// Its line in the source if that is known, and otherwise in the trap.
    pub line: u64,
}

/// Records that failed in the same place for the same reason.
pub struct Group {
    pub element: String,
    pub class: String,
    /// The root cause's message with its varying parts masked.
    pub pattern: String,
    /// Record numbers, in file order.
    pub records: Vec<u32>,
}

pub struct TrapBook {
    path: PathBuf,
    file: BufReader<File>,
    companion: Option<Companion>,
    pub layout: Layout,
    pub entries: Vec<Entry>,
    pub groups: Vec<Group>,
    group_numbers: foldhash::HashMap<(String, String, String), usize>,
    indexed: u64,
}

impl TrapBook {
    pub fn open(path: &Path) -> Result<Self> {
        let unreadable = |error| Error::reading(path, &error);
        let file = File::open(path).map_err(unreadable)?;
        let mut sample = Vec::new();
        (&file).take(SAMPLE_BYTES).read_to_end(&mut sample).map_err(unreadable)?;
        let companion = Companion::open(path);
        let layout =
            companion.as_ref().map_or_else(|| Layout::detect(&sample), |companion| companion.header.layout.clone());
        Ok(Self {
            path: path.to_owned(),
            file: BufReader::with_capacity(64 << 10, file),
            companion,
            layout,
            entries: Vec::new(),
            groups: Vec::new(),
            group_numbers: Default::default(),
            indexed: 0,
        })
    }

    pub fn header(&self) -> Option<&Header> {
        self.companion.as_ref().map(|companion| &companion.header)
    }

    /// Indexes until `limit` records are known, the file ends or the deadline passes. True unless it was the deadline.
    pub fn index(&mut self, limit: usize, deadline: Instant) -> Result<bool> {
        self.try_index(limit, deadline).map_err(|error| Error::reading(&self.path, &error))
    }

    fn try_index(&mut self, limit: usize, deadline: Instant) -> io::Result<bool> {
        self.file.seek(SeekFrom::Start(self.indexed))?;
        let mut line = Vec::new();
        while self.entries.len() < limit {
            if self.entries.len() % 256 == 255 && Instant::now() > deadline {
                return Ok(false);
            }
            line.clear();
            if self.file.read_until(b'\n', &mut line)? == 0 {
                break;
            }
            self.add(without_ending(&line));
            self.indexed += line.len() as u64;
        }
        Ok(true)
    }

    fn add(&mut self, line: &[u8]) {
        let (note_offset, note) = self.companion.as_mut().and_then(|companion| companion.claim(line)).unzip();
        let record = TrapRecord { note, ..self.layout.read(line) };
        let number = self.entries.len();
        let line = record.note.as_ref().map_or(number as u64 + 1, |note| note.line);
        self.entries.push(Entry { offset: self.indexed, note: note_offset.unwrap_or(0), line });

        let (class, message) = stack::root_cause(&record.stack()).unwrap_or(("", record.message.as_deref()));
        let element = record.note.as_ref().map(|note| &note.node).or(record.element_trace.as_ref());
        let pattern = match message {
            _ if record.is_raw => "Lines that do not fit the layout".to_owned(),
            Some(message) => message_pattern(message),
            None if class.is_empty() => "No cause was recorded".to_owned(),
            None => stack::short_class(class).to_owned(),
        };
        let key = (element.cloned().unwrap_or_default(), class.to_owned(), pattern);
        let group = *self.group_numbers.entry(key).or_insert_with_key(|key| {
            let (element, class, pattern) = key.clone();
            self.groups.push(Group { element, class, pattern, records: Vec::new() });
            self.groups.len() - 1
        });
        self.groups[group].records.push(number as u32);
    }

    pub fn record(&mut self, number: usize) -> Result<TrapRecord> {
        let entry = self.entries[number];
        let mut line = Vec::new();
        let read = self.file.seek(SeekFrom::Start(entry.offset)).and_then(|_| self.file.read_until(b'\n', &mut line));
        read.map_err(|error| Error::reading(&self.path, &error))?;
        let note =
            self.companion.as_mut().filter(|_| entry.note > 0).and_then(|companion| companion.note_at(entry.note));
        Ok(TrapRecord { note, ..self.layout.read(without_ending(&line)) })
    }
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}
