//! What becomes of an earlier run's trap.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use super::{RunInfo, companion::header_of};
use crate::{
    error::{Error, Result},
    format::{
        COMPANION_SUFFIX, HISTORY_SUFFIX, PARTIAL_SUFFIX,
        parts::{self, StagedFolder},
        with_suffix,
    },
};

/// One run's trap.
#[derive(Clone, Debug, PartialEq)]
pub struct Shelved {
    pub path: PathBuf,
    pub written: jiff::Timestamp,
    /// Its run failed or was stopped.
    pub is_partial: bool,
}

/// All that runs have left of a trap, newest first. `path` is the trap, or any one of those.
pub fn runs_of(path: &Path) -> Vec<Shelved> {
    let without = |path: &Path, suffix| path.to_str()?.strip_suffix(suffix).map(PathBuf::from);
    let shelved_from = path.parent().and_then(|folder| without(folder, HISTORY_SUFFIX));
    let trap = shelved_from.or_else(|| without(path, PARTIAL_SUFFIX)).unwrap_or_else(|| path.to_owned());
    let history = fs::read_dir(with_suffix(&trap, HISTORY_SUFFIX)).into_iter().flatten().flatten();
    let describe = |path: PathBuf| {
        let file = fs::metadata(&path)
            .ok()
            .filter(|file| (file.is_file() || parts::is_ours(&path)) && without(&path, COMPANION_SUFFIX).is_none())?;
        let is_partial = without(&path, PARTIAL_SUFFIX).is_some();
        Some(Shelved { written: file.modified().ok()?.try_into().ok()?, is_partial, path })
    };
    let paths = [with_suffix(&trap, PARTIAL_SUFFIX), trap].into_iter().chain(history.map(|entry| entry.path()));
    let mut runs: Vec<Shelved> = paths.filter_map(describe).collect();
    runs.sort_by_key(|run| std::cmp::Reverse(run.written));
    runs
}

/// Frees `path`. A trap made from this run's inputs is outdated and goes; any other file moves to `trap`'s history.
pub fn clear(path: &Path, trap: &Path, run: &RunInfo) -> Result<()> {
    try_clear(path, &with_suffix(trap, HISTORY_SUFFIX), run).map_err(|error| Error::writing(path, &error))
}

/// The same as [`super::TrapWriter::publish`] and `publish_partial`, for a trap that tasks wrote in parts.
pub fn publish_parts(folder: StagedFolder, run: &RunInfo, is_finished: bool) -> Result<Option<PathBuf>> {
    let (trap, written) = (folder.target().to_owned(), parts::parts_in(folder.path()));
    // Tasks that failed keep their own traps as partial, and here the whole folder says that.
    for part in &written {
        let name = part.file_name().unwrap_or_default().to_string_lossy();
        let renamed = name
            .rsplit_once(PARTIAL_SUFFIX)
            .map(|(before, after)| fs::rename(part, part.with_file_name([before, after].concat())));
        renamed.transpose().map_err(|error| Error::writing(part, &error))?;
    }
    let partial = with_suffix(&trap, PARTIAL_SUFFIX);
    if is_finished || !written.is_empty() {
        clear(&partial, &trap, run)?;
    }
    is_finished.then(|| clear(&trap, &trap, run)).transpose()?;
    let path = if is_finished { trap } else { partial };
    (!written.is_empty()).then(|| folder.publish_as(&path, is_finished).map(|()| path)).transpose()
}

fn try_clear(path: &Path, history: &Path, run: &RunInfo) -> io::Result<()> {
    if !path.is_file() && !parts::is_ours(path) {
        return Ok(());
    }
    let companion = with_suffix(path, COMPANION_SUFFIX);
    if header_of(path).is_some_and(|earlier| earlier.run.has_same_inputs(run)) {
        return if path.is_dir() {
            fs::remove_dir_all(path)
        } else {
            fs::remove_file(path).and_then(|()| fs::remove_file(companion))
        };
    }
    fs::create_dir_all(history)?;
    let written =
        jiff::Timestamp::try_from(fs::metadata(path)?.modified()?).unwrap_or_default().strftime("%Y-%m-%dT%H-%M-%SZ");
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let (mut shelved, mut attempt) = (history.join(format!("{written}-{name}")), 1);
    while shelved.exists() {
        attempt += 1;
        shelved = history.join(format!("{written}-{attempt}-{name}"));
    }
    fs::rename(path, &shelved)?;
    if companion.exists() {
        fs::rename(companion, with_suffix(&shelved, COMPANION_SUFFIX))?;
    }
    Ok(())
}
