use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
};

use tempfile::NamedTempFile;

use super::{
    identity,
    leftovers::{PREFIX, SUFFIX},
    parts,
};
use crate::error::{Error, Result};

/// A file being written under a hidden name beside its target. Dropping it leaves the target as it was.
pub struct Staged {
    /// Where a link leads, so that publishing replaces the file rather than the link.
    target: PathBuf,
    temporary: NamedTempFile,
}

impl Staged {
    pub fn create(target: &Path) -> Result<Self> {
        Self::try_create(identity(target)).map_err(|error| Error::writing(target, &error))
    }

    fn try_create(target: PathBuf) -> io::Result<Self> {
        let folder = parts::staging_folder(&target)?;
        let mut builder = tempfile::Builder::new();
        // Left to itself a temporary file is private, which an ordinary output is not.
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
        let temporary = builder.prefix(PREFIX).suffix(SUFFIX).tempfile_in(folder)?;
        // Where files cannot be locked, no other run will take this one for a leftover either.
        let _ = temporary.as_file().try_lock();
        let staged = Self { target, temporary };
        staged.take_permissions_of(&staged.target)?;
        Ok(staged)
    }

    /// Gives the file the permissions of another, if that exists.
    pub fn take_permissions_of(&self, other: &Path) -> io::Result<()> {
        let Ok(existing) = fs::metadata(other) else { return Ok(()) };
        let permissions = existing.permissions();
        #[cfg(unix)]
        let permissions = std::os::unix::fs::PermissionsExt::from_mode(
            std::os::unix::fs::PermissionsExt::mode(&permissions) & if existing.is_dir() { 0o666 } else { u32::MAX },
        );
        self.temporary.as_file().set_permissions(permissions)
    }

    pub fn target(&self) -> &Path {
        &self.target
    }

    /// A second handle to write through.
    pub fn file(&self) -> Result<File> {
        self.temporary.as_file().try_clone().map_err(|error| Error::writing(&self.target, &error))
    }

    /// Whether publishing would lose something: the target has content, and other content than ours.
    pub fn would_replace_content(&self) -> bool {
        let size = |path: &Path| fs::metadata(path).map_or(0, |metadata| metadata.len());
        let (old, new) = (&self.target, self.temporary.path());
        size(old) > 0 && (size(old) != size(new) || fs::read(old).ok() != fs::read(new).ok())
    }

    pub fn publish(self) -> Result<()> {
        let target = self.target.clone();
        self.publish_as(&target)
    }

    pub fn publish_as(self, target: &Path) -> Result<()> {
        if target.is_dir() {
            return parts::swap_in(self.temporary.path(), target).map_err(|error| Error::writing(target, &error));
        }
        self.temporary.persist(target).map(drop).map_err(|error| Error::writing(target, &error.error))
    }
}

/// Writes a small file so that it appears whole or not at all.
pub fn write_whole(path: &Path, bytes: &[u8]) -> Result<()> {
    if super::destination::is_device(path) {
        return fs::write(path, bytes).map_err(|error| Error::writing(path, &error));
    }
    let staged = Staged::create(path)?;
    let mut file = staged.file()?;
    file.write_all(bytes).and_then(|()| file.sync_all()).map_err(|error| Error::writing(path, &error))?;
    staged.publish()
}
