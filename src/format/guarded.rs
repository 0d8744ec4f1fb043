//! Noticing that a file was written over while it was read. One that has only grown is fine.

use std::{
    fmt,
    fs::File,
    io::{self, Read, Seek, SeekFrom},
};

use super::{InputFile, input::modified, read_at};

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

pub struct Guarded {
    file: File,
    /// Its size and time when the run started, unless it has no size.
    pinned: Option<(u64, i64)>,
    head: Vec<u8>,
    position: u64,
}

impl Guarded {
    pub fn open(input: &InputFile) -> io::Result<Self> {
        let pinned =
            input.fingerprint.as_ref().filter(|pinned| pinned.size > 0).map(|pinned| (pinned.size, pinned.modified));
        let mut guarded = Self { file: File::open(&input.path)?, pinned, head: Vec::new(), position: 0 };
        if let Some((size, _)) = pinned {
            (&guarded.file).take(size.min(HEAD_BYTES)).read_to_end(&mut guarded.head)?;
            guarded.seek_to(0)?;
        }
        Ok(guarded)
    }

    pub fn seek_to(&mut self, position: u64) -> io::Result<()> {
        self.file.seek(SeekFrom::Start(position)).map(|position| self.position = position)
    }

    fn is_intact(&self, (size, time): (u64, i64)) -> io::Result<bool> {
        let (now, mut head) = (self.file.metadata()?, self.head.clone());
        Ok(modified(&now) == time
            || (now.len() > size && read_at(&self.file, &mut head, 0).is_ok() && head == self.head))
    }
}

impl Read for Guarded {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let len = self.file.read(buffer)?;
        self.position += len as u64;
        match self.pinned.take_if(|(size, _)| self.position >= *size) {
            Some(pinned) if !self.is_intact(pinned)? => Err(io::Error::other(Changed)),
            _ => Ok(len),
        }
    }
}
