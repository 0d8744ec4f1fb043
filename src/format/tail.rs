//! Reading a file that is still being written, and finding one's place in it again.

use std::{
    fs::{self, File, Metadata},
    io::{self, Read, Seek, SeekFrom},
    path::{Path, PathBuf},
    sync::{
        Arc, LazyLock,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, SystemTime},
};

use serde::{Deserialize, Serialize};

const POLL: Duration = Duration::from_millis(50);
const REMEMBERED_BYTES: usize = 256;

/// A place just after some text, which can be recognised even if the file has been renamed, copied or packed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Bookmark {
    pub inode: Option<u64>,
    pub start: u64,
    pub len: usize,
    pub hash: u64,
    /// Whether the text includes its line ending.
    pub ends_line: bool,
}

impl Bookmark {
    /// After `bytes`, which start at `offset`.
    pub fn after(inode: Option<u64>, offset: u64, bytes: &[u8]) -> Self {
        let (before, last) = bytes.split_at(bytes.len().saturating_sub(REMEMBERED_BYTES));
        Self {
            inode,
            start: offset + before.len() as u64,
            len: last.len(),
            hash: xxhash_rust::xxh3::xxh3_64(last),
            ends_line: last.ends_with(b"\n"),
        }
    }

    /// Whether these bytes, from [`Self::start`] on, begin with the remembered text.
    pub fn fits(&self, bytes: &[u8]) -> bool {
        bytes.get(..self.len).is_some_and(|bytes| xxhash_rust::xxh3::xxh3_64(bytes) == self.hash)
    }
}

pub fn inode(metadata: &Metadata) -> Option<u64> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::ino(metadata));
    #[cfg(not(unix))]
    return metadata
        .created()
        .ok()
        .and_then(|made| Some(made.duration_since(SystemTime::UNIX_EPOCH).ok()?.as_nanos() as u64));
}

/// A log's rotated files, such as `app.log.1`, `app.log-20260301.gz` and `app.2026-03-01.log`, oldest first.
pub fn rotated(live: &Path) -> Vec<(SystemTime, Option<u64>, PathBuf)> {
    static COUNTER: LazyLock<regex::Regex> =
        LazyLock::new(|| regex::Regex::new(r"^[._-](old|\d[\d._T-]*)$").expect("the pattern is fixed"));
    let name = live.file_name().unwrap_or_default().to_string_lossy();
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let is_rotated = |other: &str| {
        let other = other.trim_end_matches(".gz").trim_end_matches(".zst");
        let middles =
            [other.strip_prefix(&*name), other.strip_prefix(stem).and_then(|rest| rest.strip_suffix(extension))];
        middles.into_iter().flatten().any(|middle| COUNTER.is_match(middle))
    };
    let entries = fs::read_dir(super::identity(live.parent().unwrap_or(live))).into_iter().flatten().flatten();
    let describe = |entry: fs::DirEntry| {
        entry.metadata().ok().and_then(|file| Some((file.modified().ok()?, inode(&file), entry.path())))
    };
    let mut files: Vec<_> =
        entries.filter(|entry| is_rotated(&entry.file_name().to_string_lossy())).filter_map(describe).collect();
    files.sort_by(|a, b| a.0.cmp(&b.0).then(b.2.cmp(&a.2)));
    files
}

/// Reads a file and waits for more. It ends once the path names another file with something in it, and this one is drained.
pub struct Tail {
    path: PathBuf,
    file: File,
    pub inode: Option<u64>,
    position: u64,
    last: Vec<u8>,
    cancelled: Arc<AtomicBool>,
    /// Set when the file no longer holds what was read from it.
    pub was_rewritten: Arc<AtomicBool>,
}

impl Tail {
    /// Waits for the file if it is not there, as between a rename and the next write.
    pub fn open(path: &Path, cancelled: Arc<AtomicBool>) -> io::Result<Self> {
        let file = loop {
            match File::open(path) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => wait(&cancelled)?,
                opened => break opened?,
            }
        };
        let inode = inode(&file.metadata()?);
        Ok(Self {
            path: path.to_owned(),
            file,
            inode,
            position: 0,
            last: Vec::new(),
            cancelled,
            was_rewritten: Arc::default(),
        })
    }

    /// Checking the size is not enough: a truncated file may have grown past our place again.
    fn is_intact(&mut self, position: u64) -> io::Result<bool> {
        let mut found = Vec::new();
        self.file.seek(SeekFrom::Start(position - self.last.len() as u64))?;
        (&self.file).take(self.last.len() as u64).read_to_end(&mut found)?;
        Ok(found == self.last)
    }
}

impl Read for Tail {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let mut is_replaced = false;
        loop {
            self.file.seek(SeekFrom::Start(self.position))?;
            let len = self.file.read(buffer)?;
            if !self.is_intact(self.position)? {
                self.was_rewritten.store(true, Ordering::Relaxed);
                return Err(io::Error::other("it was truncated"));
            }
            if len > 0 || is_replaced || buffer.is_empty() {
                self.position += len as u64;
                self.last.extend_from_slice(&buffer[len.saturating_sub(REMEMBERED_BYTES)..len]);
                self.last.drain(..self.last.len().saturating_sub(REMEMBERED_BYTES));
                return Ok(len);
            }
            is_replaced = fs::metadata(&self.path).is_ok_and(|now| inode(&now) != self.inode && now.len() > 0);
            wait(&self.cancelled)?;
        }
    }
}

fn wait(cancelled: &AtomicBool) -> io::Result<()> {
    std::thread::sleep(POLL);
    if cancelled.load(Ordering::Relaxed) { Err(io::Error::other("the run has ended")) } else { Ok(()) }
}
