//! Sharing a folder with other runs. Each locks what it stages, so what is not locked was left by one that was killed.

use std::{
    fs::{self, File},
    path::Path,
    time::Duration,
};

use super::parts::MARKER;

pub(super) const PREFIX: &str = ".trapline-";
pub(super) const SUFFIX: &str = ".tmp";
/// A file is made before it is locked, and stays empty until then.
const MOMENT: Duration = Duration::from_secs(2);

/// Removes what killed runs left. Whatever cannot be removed is harmless, and stays.
pub fn sweep(folder: &Path) {
    for path in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        if name.starts_with(PREFIX) && name.ends_with(SUFFIX) && !path.is_symlink() {
            let _ = match path.is_dir() {
                true if is_abandoned(&path.join(MARKER)) => fs::remove_dir_all(&path),
                false if is_abandoned(&path) => fs::remove_file(&path),
                _ => Ok(()),
            };
        }
    }
}

fn is_abandoned(path: &Path) -> bool {
    let is_old = |file: &fs::Metadata| file.modified().is_ok_and(|time| time.elapsed().is_ok_and(|age| age > MOMENT));
    path.metadata().is_ok_and(|file| file.is_file() && (file.len() > 0 || is_old(&file)))
        && File::open(path).is_ok_and(|file| file.try_lock().is_ok())
}

/// Until it is dropped, other runs wait to rename their files in this folder, where the system can lock one.
pub fn take_turn(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.lock().is_ok())
}
