//! The feed for `follow`: one log, through its rotations, for as long as the run lasts.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicU64, Ordering},
    },
    time::SystemTime,
};

use super::text_source::{Opened, TextSource};
use crate::{
    error::{Error, Result},
    format::{
        InputFile,
        chunk::Chunker,
        decoded,
        tail::{self, Bookmark, Tail},
    },
    node::{Feed, Parcel, Size},
};

pub struct Following {
    source: TextSource,
    cancelled: Arc<AtomicBool>,
    progress: Arc<AtomicU64>,
    /// Just after what was last read.
    bookmark: Option<Bookmark>,
    /// Rotated files that are newer than the one being read, newest first.
    queue: Vec<PathBuf>,
    open: Option<Opened>,
    was_rewritten: Arc<AtomicBool>,
    is_live: bool,
}

impl Following {
    pub fn new(source: TextSource, bookmark: Option<Bookmark>, cancelled: Arc<AtomicBool>) -> Self {
        let (progress, queue, was_rewritten) = Default::default();
        Self { source, cancelled, progress, bookmark, queue, open: None, was_rewritten, is_live: false }
    }

    fn live(&self) -> &Path {
        &self.source.files[0].path
    }

    /// Opens whichever file holds the bookmark, just after it, and queues the files that came later.
    fn resume(&mut self) -> Result<Opened> {
        let mut files = tail::rotated(self.live());
        files
            .extend(self.live().metadata().map(|live| (SystemTime::now(), tail::inode(&live), self.live().to_owned())));
        let Some(bookmark) = self.bookmark.clone() else { return self.open(None) };
        let mut candidates: Vec<usize> = (0..files.len()).rev().collect();
        candidates.sort_by_key(|&index| files[index].1 != bookmark.inode);
        let Some(found) = candidates.into_iter().find(|&index| self.holds(&files[index].2, &bookmark).unwrap_or(false))
        else {
            return self.open(None);
        };
        let later =
            files[found + 1..].iter().filter(|(modified, _, path)| *modified > files[found].0 && path != self.live());
        // While a file is being packed, it and its packed twin are both there.
        let twin_of = |path: &Path| {
            path.extension().is_some_and(|it| it == "gz" || it == "zst") && path.with_extension("").exists()
        };
        self.queue = later.map(|(.., path)| path.clone()).filter(|path| !twin_of(path)).rev().collect();
        let (mut chunker, reader) = self.open(Some(files.swap_remove(found).2).filter(|path| path != self.live()))?;
        chunker.skip_to(bookmark.start + bookmark.len as u64)?;
        if !bookmark.ends_line {
            let rest = chunker.peek_until(2, |rest| !matches!(rest, [] | [b'\r']))?;
            let ending =
                [&b"\r\n"[..], b"\n"].into_iter().find(|ending| rest.starts_with(ending)).map_or(0, <[u8]>::len);
            chunker.skip(ending);
        }
        Ok((chunker, reader))
    }

    fn holds(&self, path: &Path, bookmark: &Bookmark) -> Result<bool> {
        let mut chunker =
            Chunker::open(&Arc::new(InputFile::pin(path, String::new())?), self.source.encoding, Arc::default())?;
        chunker.skip_to(bookmark.start)?;
        Ok(chunker.offset() == bookmark.start && bookmark.fits(chunker.peek(bookmark.len)?))
    }

    /// Opens a rotated file, or with none the live one.
    fn open(&mut self, rotated: Option<PathBuf>) -> Result<Opened> {
        self.is_live = rotated.is_none();
        if let Some(path) = rotated {
            let file = InputFile::pin(&path, path.file_name().unwrap_or_default().to_string_lossy().into_owned())?;
            return self.source.format.open(&Arc::new(file), self.source.encoding, self.progress.clone());
        }
        let tail =
            Tail::open(self.live(), self.cancelled.clone()).map_err(|error| Error::reading(self.live(), &error))?;
        self.was_rewritten = tail.was_rewritten.clone();
        // With no fingerprint it counts as a pipe: lines go on as they come, and the run cannot be rewound.
        let file = Arc::new(InputFile { fingerprint: None, inode: tail.inode, ..(*self.source.files[0]).clone() });
        let text = decoded(Box::new(tail), None, self.source.encoding, self.progress.clone())
            .map_err(|error| file.error(&error))?;
        let mut chunker = Chunker::over(file, text, self.progress.clone());
        self.source.format.begin(&mut chunker).map(|reader| (chunker, reader))
    }

    /// The next parcel, or nothing if another file had to be opened first.
    fn step(&mut self, size: Size) -> Result<Option<Parcel>> {
        let Some((chunker, reader)) = &mut self.open else {
            self.open = Some(self.resume()?);
            return Ok(None);
        };
        if let Some(parcel) = reader.next(chunker, size)? {
            self.bookmark = chunker.bookmark();
            return Ok(Some(self.source.place.fill(parcel)));
        }
        // The live file has been rotated, perhaps more than once since we last looked.
        let next = self.queue.pop();
        self.open = if self.is_live { None } else { Some(self.open(next)?) };
        Ok(None)
    }
}

impl Feed for Following {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        loop {
            match self.step(size) {
                Ok(None) => {}
                Err(_) if self.was_rewritten.swap(false, Ordering::Relaxed) => self.open = None,
                done => return done,
            }
        }
    }
}
