//! What becomes of an earlier run's trap.

use std::{fs, io, path::Path};

use super::{RunInfo, companion::Companion};
use crate::{
    error::{Error, Result},
    format::{COMPANION_SUFFIX, HISTORY_SUFFIX, with_suffix},
};

/// Frees `path`. A trap made from this run's inputs is outdated and goes; any other file moves to `trap`'s history.
pub fn clear(path: &Path, trap: &Path, run: &RunInfo) -> Result<()> {
    try_clear(path, &with_suffix(trap, HISTORY_SUFFIX), run).map_err(|error| Error::writing(path, &error))
}

fn try_clear(path: &Path, history: &Path, run: &RunInfo) -> io::Result<()> {
    if !path.is_file() {
        return Ok(());
    }
    let companion = with_suffix(path, COMPANION_SUFFIX);
    if Companion::open(path).is_some_and(|earlier| earlier.header.run.has_same_inputs(run)) {
        return fs::remove_file(path).and_then(|()| fs::remove_file(companion));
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
