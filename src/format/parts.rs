//! Outputs that are folders of part files, as a cluster writes them.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
};

use tempfile::TempDir;

use super::{
    identity,
    leftovers::{PREFIX, SUFFIX},
};
use crate::error::{Error, Result};

/// The hidden file that shows a folder to be ours.
pub(super) const MARKER: &str = ".parts.trapline";
const FINISHED: &str = "_SUCCESS";
const PART: &str = "part-";

/// `part-00007.csv.gz`, with the whole's extensions.
pub fn part_name(whole: &Path, number: usize) -> String {
    let name = whole.file_name().unwrap_or_default().to_string_lossy();
    let extensions = name.trim_start_matches('.').find('.').map_or("", |dot| &name.trim_start_matches('.')[dot..]);
    format!("{PART}{number:05}{extensions}")
}

/// The parts in a folder, and their companions, in name order.
pub fn parts_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut parts: Vec<_> = entries
        .filter(|entry| entry.file_name().to_string_lossy().starts_with(PART))
        .map(|entry| entry.path())
        .collect();
    parts.sort();
    parts
}

/// Whether a run wrote this folder, and nobody has added to it.
pub fn is_ours(folder: &Path) -> bool {
    let is_ours = |entry: io::Result<fs::DirEntry>| {
        entry.is_ok_and(|entry| {
            entry.path().is_file()
                && [PART, MARKER, FINISHED, PREFIX]
                    .iter()
                    .any(|start| entry.file_name().to_string_lossy().starts_with(start))
        })
    };
    folder.join(MARKER).is_file() && fs::read_dir(folder).is_ok_and(|mut entries| entries.all(is_ours))
}

fn check_replaceable(target: &Path) -> io::Result<()> {
    if target.is_dir() && !is_ours(target) {
        Err(io::Error::other("it is a folder, and holds more than a run's parts"))
    } else {
        Ok(())
    }
}

/// Renames a file or folder over another of either kind. The old one is put back if that fails.
pub(super) fn swap_in(new: &Path, target: &Path) -> io::Result<()> {
    check_replaceable(target)?;
    if !target.exists() {
        return fs::rename(new, target);
    }
    let aside = tempfile::Builder::new().prefix(PREFIX).suffix(".old").tempdir_in(target.parent().unwrap_or(target))?;
    let old = aside.path().join("old");
    fs::rename(target, &old)?;
    fs::rename(new, target).or_else(|error| fs::rename(&old, target).and(Err(error)))
}

/// Where to stage what will replace `target`: the folder that holds it, made if need be.
pub(super) fn staging_folder(target: &Path) -> io::Result<&Path> {
    check_replaceable(target)?;
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder).map(|()| folder)
}

/// A folder being filled under a hidden name beside its target. Dropping it leaves the target as it was.
pub struct StagedFolder {
    target: PathBuf,
    temporary: TempDir,
    _lock: File,
}

impl StagedFolder {
    pub fn create(target: &Path) -> Result<Self> {
        Self::try_create(identity(target)).map_err(|error| Error::writing(target, &error))
    }

    fn try_create(target: PathBuf) -> io::Result<Self> {
        let folder = staging_folder(&target)?;
        let temporary = tempfile::Builder::new().prefix(PREFIX).suffix(SUFFIX).tempdir_in(folder)?;
        let lock = File::create(temporary.path().join(MARKER))?;
        let _ = lock.try_lock();
        #[cfg(unix)]
        if let Ok(old) = fs::metadata(&target) {
            use std::os::unix::fs::PermissionsExt;
            // Whoever could read the file may enter the folder, and nobody else.
            let mode = old.permissions().mode();
            fs::set_permissions(&temporary, fs::Permissions::from_mode(mode | (mode & 0o444) >> 2 | 0o700))?;
        }
        Ok(Self { target, temporary, _lock: lock })
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    pub fn path(&self) -> &Path {
        self.temporary.path()
    }

    /// Whether the target has content, and other content than ours.
    pub fn would_replace_content(&self) -> bool {
        let files = |path: &Path| if path.is_dir() { parts_in(path) } else { vec![path.to_owned()] };
        let sizes = |path: &Path| files(path).iter().map(|file| file.metadata().map_or(0, |file| file.len())).max();
        sizes(&self.target) > Some(0) && sizes(&self.target) != sizes(self.path())
    }

    pub fn publish_as(self, target: &Path, is_finished: bool) -> Result<()> {
        let publish = || {
            // A task that was killed leaves its unfinished files.
            for entry in fs::read_dir(self.path())?
                .flatten()
                .filter(|entry| entry.file_name().to_string_lossy().starts_with(PREFIX))
            {
                fs::remove_file(entry.path())?;
            }
            is_finished.then(|| File::create(self.path().join(FINISHED))).transpose()?;
            swap_in(self.path(), target)
        };
        publish().map_err(|error| Error::writing(target, &error))
    }
}
