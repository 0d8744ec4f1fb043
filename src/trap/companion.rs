//! The file beside a trap: JSON Lines, with a header and then one note for each trapped record.

use std::{
    collections::VecDeque,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    path::Path,
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::Layout;
use crate::format::{COMPANION_SUFFIX, Fingerprint, with_suffix};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub layout: Layout,
    #[serde(flatten)]
    pub run: RunInfo,
}

/// What was run.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct RunInfo {
    pub started: String,
    pub flow_path: Option<String>,
    /// The flow file's text.
    pub flow: String,
    /// What `-p` and `-D` gave, and the folder that they were given in.
    pub parameters: IndexMap<String, String>,
    pub properties: IndexMap<String, String>,
    pub working_folder: String,
    /// Absent for a pipe.
    pub inputs: Vec<Option<Fingerprint>>,
}

impl RunInfo {
    pub fn has_same_inputs(&self, other: &Self) -> bool {
        self.inputs == other.inputs && self.inputs.iter().all(Option::is_some)
    }
}

/// What is known about one failure beyond its line in the trap.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Note {
    /// The node that failed.
    pub node: String,
    /// The node where the record entered the flow: a source, or the blocking node that emitted it.
    pub source: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    pub line: u64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub offset: Option<u64>,
    /// The names of the trap's arguments.
    pub fields: Vec<String>,
    /// The field with the bad value, and the bad bytes in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub span: Option<[usize; 2]>,
    /// The source record's bytes, escaped as in a trap.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub raw: Option<String>,
    /// The record as it entered the flow, where it has no bytes of its own.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tuple: Option<IndexMap<String, Option<String>>>,
    /// The stack trace, where the trap does not record it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stack: Option<String>,
}

impl Note {
    pub fn set_raw(&mut self, bytes: &[u8]) {
        self.raw = Some(super::escape::escaped(bytes));
    }

    pub fn raw_bytes(&self) -> Option<Vec<u8>> {
        self.raw.as_ref().map(|raw| super::escape::unescape(raw.as_bytes()))
    }
}

/// How a note's line starts; the hash of the trap's line follows in hexadecimal.
pub const NOTE_PREFIX: &str = r#"{"hash":""#;

pub fn hash(trap_line: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(trap_line)
}

/// Finds each trap line's note, even if lines were removed or reordered since.
pub struct Companion {
    pub header: Header,
    file: BufReader<File>,
    /// Where the search for notes has got to.
    next: u64,
    /// Notes passed over on the way to a later one.
    passed: foldhash::HashMap<u64, VecDeque<u64>>,
    position: u64,
}

impl Companion {
    pub fn open(trap: &Path) -> Option<Self> {
        let mut file = BufReader::new(File::open(with_suffix(trap, COMPANION_SUFFIX)).ok()?);
        let mut line = Vec::new();
        let next = file.read_until(b'\n', &mut line).ok()? as u64;
        let header: Header = serde_json::from_slice(&line).ok()?;
        (header.version <= VERSION).then(|| Self { header, file, next, passed: Default::default(), position: next })
    }

    /// The next unclaimed note for this line, and its offset.
    pub fn claim(&mut self, trap_line: &[u8]) -> Option<(u64, Note)> {
        let wanted = hash(trap_line);
        if let Some(offset) = self.passed.get_mut(&wanted).and_then(VecDeque::pop_front) {
            return Some((offset, self.note_at(offset)?));
        }
        loop {
            let offset = self.next;
            let line = self.line_at(offset).ok().filter(|line| line.ends_with(b"\n"))?;
            self.next += line.len() as u64;
            let digits =
                line.strip_prefix(NOTE_PREFIX.as_bytes()).and_then(|rest| str::from_utf8(rest.get(..16)?).ok());
            match digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
                Some(found) if found == wanted => return Some((offset, serde_json::from_slice(&line).ok()?)),
                Some(found) => self.passed.entry(found).or_default().push_back(offset),
                None => {}
            }
        }
    }

    pub fn note_at(&mut self, offset: u64) -> Option<Note> {
        serde_json::from_slice(&self.line_at(offset).ok()?).ok()
    }

    fn line_at(&mut self, offset: u64) -> io::Result<Vec<u8>> {
        if offset != self.position {
            self.position = self.file.seek(SeekFrom::Start(offset))?;
        }
        let mut line = Vec::new();
        self.position += self.file.read_until(b'\n', &mut line)? as u64;
        Ok(line)
    }
}
