use std::{
    fs::File,
    io::{self, Write},
};

use tempfile::TempDir;

use crate::{
    error::{Error, Result},
    format::{COMPANION_SUFFIX, with_suffix},
    trap::{RunInfo, TrapEncoder, TrapProps},
};

/// A private trap that a window can browse while the run goes on. It is deleted when the last user lets go.
pub struct LiveTraps(TempDir);

impl LiveTraps {
    pub fn new() -> Result<Self> {
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        builder.prefix("trapline-").tempdir().map(Self).map_err(|error| Error::writing(&std::env::temp_dir(), &error))
    }

    pub fn path(&self) -> std::path::PathBuf {
        self.0.path().join("live.trap")
    }

    /// Starts it afresh, with every diagnostic.
    pub fn open(&self, run: &RunInfo) -> Result<TrapEncoder> {
        self.try_open(run).map_err(|error| Error::writing(&self.path(), &error))
    }

    fn try_open(&self, run: &RunInfo) -> io::Result<TrapEncoder> {
        let files: [Box<dyn Write + Send>; 2] = [
            Box::new(File::create(self.path())?),
            Box::new(File::create(with_suffix(&self.path(), COMPANION_SUFFIX))?),
        ];
        let mut encoder = TrapEncoder::new(TrapProps::default().record_all_diagnostics(), Some(run), files)?;
        encoder.flush().map(|()| encoder)
    }
}
