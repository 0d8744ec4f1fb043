//! The file beside a trap: JSON Lines, with a header and then one note for each trapped record.
//! Before the first note about an input file comes a line that describes it.

use std::{
    collections::BTreeSet,
    fs::File,
    io::{self, BufRead, BufReader, Seek, SeekFrom},
    ops::Range,
    path::Path,
    sync::Arc,
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::{Layout, escape};
use crate::{
    error::{Code, Error, Result},
    format::{COMPANION_SUFFIX, Fingerprint, InputFile, with_suffix},
};

pub const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Header {
    pub version: u32,
    pub layout: Layout,
    #[serde(flatten)]
    pub run: RunInfo,
}

/// What was run.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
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
    /// Each source's fields and their types, so that the flow can be checked once its inputs are gone.
    pub sources: IndexMap<String, IndexMap<String, String>>,
}

impl RunInfo {
    pub fn has_same_inputs(&self, other: &Self) -> bool {
        self.inputs == other.inputs && self.inputs.iter().all(Option::is_some)
    }
}

/// An input file, with what it takes to read its records without it.
#[derive(Serialize, Deserialize)]
pub struct InputLine {
    pub input: String,
    source: String,
    name: String,
    fingerprint: Option<Fingerprint>,
    /// Escaped as in a trap.
    head: Option<String>,
}

impl InputLine {
    pub fn of(source: &str, file: &InputFile) -> Self {
        Self {
            input: file.full_path().into(),
            source: source.to_owned(),
            name: file.name.clone(),
            fingerprint: file.fingerprint.clone(),
            head: file.head.get().map(|head| escape::escaped(head)),
        }
    }

    /// The file, by its source and path.
    fn into_entry(self) -> ((String, String), Arc<InputFile>) {
        let head = self.head.map(|head| escape::unescape(head.as_bytes()).into()).unwrap_or_default();
        let file = InputFile { fingerprint: self.fingerprint, head, ..InputFile::stream(&self.input, &self.name) };
        ((self.source, self.input), Arc::new(file))
    }
}

pub type Inputs = foldhash::HashMap<(String, String), Arc<InputFile>>;

/// How a note's line starts; the hash of the trap's line follows in hexadecimal.
pub const NOTE_PREFIX: &str = r#"{"hash":""#;

pub fn hash(trap_line: &[u8]) -> u64 {
    xxhash_rust::xxh3::xxh3_64(trap_line)
}

/// Finds each trap line's note, even if lines were removed or reordered since.
pub struct Companion {
    pub header: Header,
    /// Those met so far.
    pub inputs: Arc<Inputs>,
    file: BufReader<File>,
    /// Where the search for notes has got to.
    next: u64,
    /// The hash, start and end of each note that was passed over on the way to a later one.
    passed: BTreeSet<[u64; 3]>,
    line: Vec<u8>,
}

impl Companion {
    /// Nothing if the trap has none, or one that is damaged: a trap can be read without it.
    pub fn open(trap: &Path) -> Result<Option<Self>> {
        let path = with_suffix(trap, COMPANION_SUFFIX);
        let Ok(file) = File::open(&path) else { return Ok(None) };
        let (mut file, mut line) = (BufReader::with_capacity(64 << 10, file), Vec::new());
        let next = file.read_until(b'\n', &mut line).map_err(|error| Error::reading(&path, &error))? as u64;
        let header: serde_json::Value = serde_json::from_slice(&line).unwrap_or_default();
        if let Some(version) = header["version"].as_u64().filter(|version| *version > VERSION.into()) {
            let path = path.display();
            let message =
                format!("{path} has version {version}, and this Trapline reads up to version {VERSION}; upgrade it");
            return Err(Error::frontend(Code::FlowVersion, message));
        }
        let (inputs, passed) = Default::default();
        Ok(serde_json::from_value(header).ok().map(|header| Self { header, inputs, file, next, passed, line }))
    }

    /// Where the next unclaimed note for this line is.
    pub fn claim(&mut self, trap_line: &[u8]) -> io::Result<Option<Range<u64>>> {
        let wanted = hash(trap_line);
        if let Some(found) = self.passed.range([wanted, 0, 0]..=[wanted, u64::MAX, 0]).next().copied() {
            self.passed.remove(&found);
            return Ok(Some(found[1]..found[2]));
        }
        loop {
            self.line.clear();
            let start = self.next;
            match self.file.read_until(b'\n', &mut self.line)? {
                0 => return Ok(None),
                // The rest of it may be on its way.
                _ if !self.line.ends_with(b"\n") => return self.file.seek(SeekFrom::Start(start)).map(|_| None),
                len => self.next += len as u64,
            }
            let digits =
                self.line.strip_prefix(NOTE_PREFIX.as_bytes()).and_then(|rest| str::from_utf8(rest.get(..16)?).ok());
            match digits.and_then(|digits| u64::from_str_radix(digits, 16).ok()) {
                Some(found) if found == wanted => return Ok(Some(start..self.next)),
                Some(found) => drop(self.passed.insert([found, start, self.next])),
                None => Arc::make_mut(&mut self.inputs)
                    .extend(serde_json::from_slice(&self.line).map(InputLine::into_entry)),
            }
        }
    }
}

/// The header of a trap's companion, if it can be read.
pub fn header_of(trap: &Path) -> Option<Header> {
    let first_part = trap.is_dir().then(|| crate::format::parts::parts_in(trap).into_iter().next()).flatten();
    Some(Companion::open(first_part.as_deref().unwrap_or(trap)).ok()??.header)
}
