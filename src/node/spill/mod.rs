//! What a node holds once that outgrows its share of memory. The files have no names, so nothing is ever left behind.

mod batch_file;
mod buckets;
mod key_file;
mod key_files;
mod merge;
mod sorter;
mod tiers;

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
};

pub use batch_file::{BatchFile, Block};
pub use key_file::KeyFile;
pub use key_files::{KeyFiles, SeenKeys};
pub use merge::Runs;
pub use sorter::{SortField, Sorter, order_of};

use crate::{
    error::{Error, Result},
    tuple::Batch,
};

pub type Batches = Box<dyn Iterator<Item = Result<Batch>> + Send>;

/// Batches whose making is put off until the first is asked for, which a worker does.
pub fn later(make: impl FnOnce() -> Result<Batches> + Send + 'static) -> Batches {
    Box::new(
        std::iter::once_with(make).flat_map(|made| made.unwrap_or_else(|error| Box::new([Err(error)].into_iter()))),
    )
}

/// `/tmp` is often held in memory, and `/var/tmp` is not.
fn folder() -> PathBuf {
    let on_disk = Path::new("/var/tmp");
    if std::env::var_os("TMPDIR").is_none() && on_disk.is_dir() { on_disk.into() } else { std::env::temp_dir() }
}

fn scratch() -> Result<File> {
    tempfile::tempfile_in(folder()).map_err(failed)
}

fn failed(error: io::Error) -> Error {
    let error = Error::writing(&folder(), &error);
    Error {
        message: format!(
            "{}; rows that do not fit in memory go there, unless TMPDIR names another folder",
            error.message
        ),
        ..error
    }
}
