//! One file of a trap, readable at any offset from any thread.

use std::{
    fs::File,
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{Header, Layout, splitter::Splitter};
use crate::error::{Error, Result};

pub struct Part {
    pub path: PathBuf,
    /// What its companion says of the run.
    pub header: Option<Arc<Header>>,
    pub(super) splitter: Arc<Splitter>,
    pub(super) text: Store,
    pub(super) notes: Store,
}

impl Part {
    pub fn layout(&self) -> &Layout {
        &self.splitter.layout
    }
}

pub(super) struct Store {
    path: PathBuf,
    /// Absent where a trap has too many files to keep them all open.
    file: Option<Arc<File>>,
    /// Where the text starts in the file.
    base: u64,
}

impl Store {
    pub fn open(path: &Path, stays_open: bool) -> Self {
        let file = stays_open.then(|| File::open(path).ok().map(Arc::new)).flatten();
        Self { path: path.to_owned(), file, base: 0 }
    }

    /// For a file whose text is unpacked into another.
    pub fn within(path: &Path, file: Arc<File>, base: u64) -> Self {
        Self { path: path.to_owned(), file: Some(file), base }
    }

    /// Puts the bytes in `buffer` from `at` on, and gives where they end. What lies after them is left as it was.
    pub fn read(&self, range: Range<u64>, buffer: &mut Vec<u8>, at: usize) -> Result<usize> {
        let end = at + (range.end - range.start) as usize;
        buffer.resize(buffer.len().max(end), 0);
        let mut read = |file: &File| crate::format::read_at(file, &mut buffer[at..end], self.base + range.start);
        let outcome = match &self.file {
            Some(file) => read(file),
            None => File::open(&self.path).and_then(|file| read(&file)),
        };
        outcome.map(|()| end).map_err(|error| Error::reading(&self.path, &error))
    }
}
