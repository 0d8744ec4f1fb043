//! How far a following run has got, so that the next one neither loses nor repeats a record.
//!
//! Outputs are written before the ledger is. After a crash they may therefore be ahead of it, and are cut back.

use std::{
    fs::{self, File},
    io::Write,
    path::{Path, PathBuf},
};

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Code, Error, Result},
    flow::Plan,
    format::{COMPANION_SUFFIX, Destination, Staged, identity, tail::Bookmark, with_suffix},
};

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Entry {
    version: u32,
    input: PathBuf,
    bookmark: Option<Bookmark>,
    /// The size of each output and trap at the bookmark. Empty once the run has ended in good order.
    sizes: IndexMap<PathBuf, u64>,
}

pub struct Ledger {
    path: PathBuf,
    entry: Entry,
    files: Vec<PathBuf>,
    /// Held so that a second run cannot append to the same files.
    _lock: File,
}

impl Ledger {
    /// It is kept beside the flow's first output file, or else its trap, or else the flow. With none, there is none.
    pub fn open(plan: &Plan, source: usize) -> Result<Option<Self>> {
        let traps = plan.traps.iter().map(|trap| &trap.path);
        let is_file = |path: &&PathBuf| !Destination::is_stream(path);
        let mut files: Vec<PathBuf> = plan
            .nodes
            .iter()
            .filter_map(|node| node.writes.as_ref())
            .chain(traps.clone())
            .filter(is_file)
            .map(|path| identity(path))
            .collect();
        let Some(beside) = files.first().cloned().or(plan.run.flow_path.clone().map(PathBuf::from)) else {
            return Ok(None);
        };
        files.extend(traps.filter(is_file).map(|trap| with_suffix(&identity(trap), COMPANION_SUFFIX)));
        let path = with_suffix(&beside, &format!(".follow{COMPANION_SUFFIX}"));
        let lock = lock(&with_suffix(&beside, &format!(".lock{COMPANION_SUFFIX}")))?;
        let input = plan.nodes[source]
            .reads
            .iter()
            .map(|listing| std::path::absolute(&listing.files[0].path).unwrap_or_default())
            .collect();
        let mut entry = Entry { version: VERSION, input, bookmark: None, sizes: IndexMap::new() };
        if path.exists() {
            let earlier = fs::read(&path)
                .and_then(|bytes| Ok(serde_json::from_slice::<Entry>(&bytes)?))
                .map_err(|error| Error::reading(&path, &error))?;
            for (file, &size) in
                earlier.sizes.iter().filter(|(file, size)| files.contains(file) && size_of(file) > **size)
            {
                File::options()
                    .write(true)
                    .open(file)
                    .and_then(|open| open.set_len(size))
                    .map_err(|error| Error::writing(file, &error))?;
            }
            let folder =
                |path: &Path| (identity(path.parent().unwrap_or(path)), path.file_name().map(ToOwned::to_owned));
            entry.bookmark = earlier.bookmark.filter(|_| folder(&earlier.input) == folder(&entry.input));
        }
        Ok(Some(Self { path, entry, files, _lock: lock }))
    }

    pub fn bookmark(&self) -> Option<Bookmark> {
        self.entry.bookmark.clone()
    }

    /// Notes that everything up to the bookmark is in the files.
    pub fn record(&mut self, bookmark: Option<Bookmark>) -> Result<()> {
        self.entry.bookmark = bookmark.or(self.entry.bookmark.take());
        self.entry.sizes = self.files.iter().map(|file| (file.clone(), size_of(file))).collect();
        self.save()
    }

    /// From here on the files are the user's again, and whatever is added to them stays.
    pub fn close(mut self) -> Result<()> {
        self.entry.sizes.retain(|file, size| size_of(file) > *size);
        self.save()
    }

    fn save(&self) -> Result<()> {
        let staged = Staged::create(&self.path)?;
        let mut file = staged.file()?;
        serde_json::to_vec(&self.entry)
            .map_err(Into::into)
            .and_then(|bytes| file.write_all(&bytes))
            .map_err(|error| Error::writing(&self.path, &error))?;
        staged.publish()
    }
}

fn size_of(file: &Path) -> u64 {
    fs::metadata(file).map_or(0, |file| file.len())
}

fn lock(path: &Path) -> Result<File> {
    let file = crate::format::open_for_append(path).map_err(|error| Error::writing(path, &error))?;
    match file.try_lock() {
        Err(fs::TryLockError::WouldBlock) => Err(Error::backend(
            Code::OutputBusy,
            format!("another run is appending to the same output, and holds {}", path.display()),
        )),
        _ => Ok(file),
    }
}
