use std::{
    borrow::Cow,
    fs::{self, File},
    io::{self, BufRead, BufReader, Read},
    path::{Path, PathBuf},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU64, Ordering},
    },
};

use serde::{Deserialize, Serialize};

use super::{
    Excerpt, STANDARD_STREAM,
    guarded::{self, Changed, Guarded},
};
use crate::error::{Code, Error, Phase, Result};

pub type Encoding = &'static encoding_rs::Encoding;

/// Enough to tell whether a file is still the one that a run read.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fingerprint {
    pub path: String,
    pub size: u64,
    /// Microseconds since 1970.
    pub modified: i64,
}

/// One input, as it was when the flow was compiled. A run reads it up to that size.
#[derive(Clone, Debug, Default)]
pub struct InputFile {
    pub path: PathBuf,
    /// What messages call it.
    pub name: String,
    /// Absent for a pipe, which has no size and can be read only once.
    pub fingerprint: Option<Fingerprint>,
    /// What stays the same when the file is renamed.
    pub inode: Option<u64>,
    /// Tells a file that has grown from one that was written over.
    pub start_hash: u64,
    /// What a table has before its first record. It is known once the file has been opened.
    pub head: OnceLock<Vec<u8>>,
    /// What is read in place of the file.
    pub excerpt: Option<Arc<Excerpt>>,
}

impl InputFile {
    /// Text that is not a file on a disk.
    pub fn stream(path: &str, name: &str) -> Self {
        Self { path: path.into(), name: name.into(), ..Self::default() }
    }

    pub fn pin(path: &Path, name: String) -> Result<Self> {
        let unreadable = |error| Error::reading(path, &error).in_phase(Phase::Frontend);
        let metadata = fs::metadata(path).map_err(unreadable)?;
        let (mut fingerprint, mut start_hash) = (None, 0);
        if metadata.is_file() {
            let file = File::open(path).map_err(unreadable)?;
            if metadata.len() > 0 {
                start_hash = guarded::start_hash(&file, metadata.len()).map_err(unreadable)?;
            }

            fingerprint = Some(Fingerprint {
                path: super::identity(path).to_string_lossy().into_owned(),
                size: metadata.len(),
                modified: modified(&metadata),
            });
        }
        Ok(Self {
            path: path.to_owned(),
            name,
            fingerprint,
            start_hash,
            inode: super::tail::inode(&metadata),
            ..Self::default()
        })
    }

    /// From the root, if it is a file on a disk.
    pub fn full_path(&self) -> Cow<'_, str> {
        self.fingerprint.as_ref().map_or_else(|| self.path.to_string_lossy(), |it| it.path.as_str().into())
    }

    pub fn size(&self) -> u64 {
        let whole = || self.fingerprint.as_ref().map_or(0, |fingerprint| fingerprint.size);
        self.excerpt.as_ref().map_or_else(whole, |excerpt| excerpt.bytes.len() as u64)
    }

    pub fn is_unchanged(&self) -> bool {
        let is_same = |now: Self| now.fingerprint == self.fingerprint;
        self.excerpt.is_some()
            || (self.fingerprint.is_some() && Self::pin(&self.path, String::new()).is_ok_and(is_same))
    }

    /// The file's text. `progress` counts the bytes taken from the disk.
    pub fn open_text(&self, encoding: Option<Encoding>, progress: Arc<AtomicU64>) -> io::Result<Box<dyn Read + Send>> {
        let bytes: Box<dyn Read + Send> = if let Some(excerpt) = &self.excerpt {
            Box::new(io::Cursor::new(excerpt.bytes.clone()))
        } else if self.path == Path::new(STANDARD_STREAM) {
            Box::new(io::stdin())
        } else {
            Box::new(Guarded::open(self)?)
        };
        // Some system files claim to be empty and are not.
        decoded(bytes, Some(self.size()).filter(|&size| size > 0), encoding, progress)
    }

    /// Where its text starts, if that is stored as it is: not packed, not UTF-16 and not a workbook.
    pub fn text_start(&self) -> Option<u64> {
        let mut start = [0; 4];
        File::open(&self.path).and_then(|mut file| file.read_exact(&mut start)).ok()?;
        match start {
            [0xEF, 0xBB, 0xBF, _] => Some(3),
            [0x1F, 0x8B, ..] | [0x28, 0xB5, 0x2F, 0xFD] | [0xFE | 0xFF, ..] | [b'P', b'K', 3, 4] | [0xD0, 0xCF, ..] => {
                None
            }
            _ => Some(0),
        }
    }

    /// Such text from an offset on.
    pub fn open_from(&self, offset: u64, progress: Arc<AtomicU64>) -> io::Result<Box<dyn Read + Send>> {
        let (mut file, start) = (Guarded::open(self)?, offset + self.text_start().unwrap_or_default());
        file.seek_to(start)?;
        Ok(Box::new(Pinned { bytes: Box::new(file), remaining: Some(self.size().saturating_sub(start)), progress }))
    }

    pub fn changed(&self) -> Error {
        Error::backend(Code::InputChanged, format!("{} {Changed}", self.path.display()))
    }

    pub fn error(&self, error: &io::Error) -> Error {
        if error.get_ref().is_some_and(|inner| inner.is::<Changed>()) {
            self.changed()
        } else {
            Error::reading(&self.path, error)
        }
    }
}

pub(super) fn modified(file: &fs::Metadata) -> i64 {
    file.modified().ok().and_then(|time| jiff::Timestamp::try_from(time).ok()).unwrap_or_default().as_microsecond()
}

/// Bytes as UTF-8 text, unpacked if they are gzip or zstd. With `remaining`, exactly that many are read.
pub fn decoded(
    bytes: Box<dyn Read + Send>,
    remaining: Option<u64>,
    encoding: Option<Encoding>,
    progress: Arc<AtomicU64>,
) -> io::Result<Box<dyn Read + Send>> {
    let mut bytes = BufReader::new(Pinned { bytes, remaining, progress });
    let unpacked: Box<dyn Read + Send> = match bytes.fill_buf()? {
        [0x1f, 0x8b, ..] => Box::new(flate2::bufread::MultiGzDecoder::new(bytes)),
        [0x28, 0xb5, 0x2f, 0xfd, ..] => Box::new(zstd::Decoder::with_buffer(bytes)?),
        _ => Box::new(bytes),
    };
    let mut decoder = encoding_rs_io::DecodeReaderBytesBuilder::new();
    // UTF-8 passes through unchecked, so that a bad byte reaches the trap as it is.
    decoder.encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8)).utf8_passthru(true);
    Ok(Box::new(decoder.strip_bom(true).bom_override(true).build(unpacked)))
}

/// Reads exactly as many bytes as the file had.
struct Pinned {
    bytes: Box<dyn Read + Send>,
    remaining: Option<u64>,
    progress: Arc<AtomicU64>,
}

impl Read for Pinned {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let wanted = self.remaining.map_or(buffer.len(), |remaining| remaining.min(buffer.len() as u64) as usize);
        let len = if wanted == 0 { 0 } else { self.bytes.read(&mut buffer[..wanted])? };
        if let Some(remaining) = &mut self.remaining {
            if len == 0 && wanted > 0 {
                return Err(io::Error::other(Changed));
            }
            *remaining -= len as u64;
        }
        self.progress.fetch_add(len as u64, Ordering::Relaxed);
        Ok(len)
    }
}
