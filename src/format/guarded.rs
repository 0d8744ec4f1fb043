//! Noticing that a file was written over while it was read. One that has only grown is fine.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use super::{InputFile, input::modified};

/// How much of a file's start must be the same for it to count as grown.
const HEAD_BYTES: u64 = 1024;

#[derive(Debug)]
pub struct Changed;

impl fmt::Display for Changed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("was changed while it was being read")
    }
}

impl std::error::Error for Changed {}

/// A hash of the start of a file that is, or was, this large.
pub fn start_hash(mut file: &File, size: u64) -> io::Result<u64> {
    let mut start = Vec::with_capacity(HEAD_BYTES as usize);
    file.rewind()?;
    file.take(size.min(HEAD_BYTES)).read_to_end(&mut start).map(|_| xxhash_rust::xxh3::xxh3_64(&start))
}

pub struct Guarded {
    file: File,
    /// Its size, time and start when the run started, until that much has been read.
    pinned: Option<(u64, i64, u64)>,
    position: u64,
}

impl Guarded {
    pub fn open(input: &InputFile) -> io::Result<Self> {
        let pinned = input
            .fingerprint
            .as_ref()
            .filter(|pinned| pinned.size > 0)
            .map(|pinned| (pinned.size, pinned.modified, input.start_hash));
        Ok(Self { file: File::open(&input.path)?, pinned, position: 0 })
    }

    pub fn seek_to(&mut self, position: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(position)).map(|position| self.position = position)
    }

    fn is_intact(&self, (size, time, start): (u64, i64, u64)) -> io::Result<bool> {
        let now = self.file.metadata()?;
        Ok(modified(&now) == time || (now.len() > size && start_hash(&self.file, size)? == start))
    }
}

impl Read for Guarded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        self.position += len as u64;
        match self.pinned.take_if(|(size, ..)| self.position >= *size) {
            Some(pinned) if !self.is_intact(pinned)? => Err(io::Error::other(Changed)),
            _ => Ok(len),
        }
    }
}
