use std::{
    fs::File,
    io::{Read, Seek, Write},
};

use super::{Batches, failed, scratch};
use crate::{error::Result, tuple::Batch};

/// Small batches are joined up to about this size. A merge holds one for each of its files.
const BLOCK_BYTES: usize = 64 << 10;

/// Batches of one shape, read back once in the order that they were written.
#[derive(Default)]
pub struct BatchFile {
    file: Option<File>,
    lengths: Vec<usize>,
    pending: Vec<Batch>,
    pending_bytes: usize,
}

impl BatchFile {
    pub fn of(batches: Batches) -> Result<Self> {
        let mut file = Self::default();
        for batch in batches {
            let batch = batch?.detached();
            let rows = (batch.len() * BLOCK_BYTES / batch.weight().max(1)).max(1);
            (0..batch.len())
                .step_by(rows)
                .try_for_each(|start| file.write(&batch.slice(start..batch.len().min(start + rows))))?;
        }
        file.flush().map(|()| file)
    }

    pub fn write(&mut self, batch: &Batch) -> Result<()> {
        let batch = batch.restarted().detached();
        self.pending_bytes += batch.weight();
        self.pending.push(batch);
        if self.pending_bytes < BLOCK_BYTES { Ok(()) } else { self.flush() }
    }

    /// Takes a batch that already is bytes.
    pub fn write_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(scratch()?),
        };
        self.lengths.push(bytes.len());
        file.write_all(bytes).map_err(failed)
    }

    fn flush(&mut self) -> Result<()> {
        let pending = std::mem::take(&mut self.pending);
        self.pending_bytes = 0;
        if pending.is_empty() {
            Ok(())
        } else {
            self.write_bytes(&Batch::concat(&Vec::from_iter(&pending)).to_bytes()?)
        }
    }

    pub fn read(mut self) -> Result<Batches> {
        self.flush()?;
        let Some(mut file) = self.file else { return Ok(Box::new(std::iter::empty())) };
        file.rewind().map_err(failed)?;
        Ok(Box::new(self.lengths.into_iter().map(move |len| {
            let mut bytes = vec![0; len];
            file.read_exact(&mut bytes).map_err(failed)?;
            Batch::from_bytes(&bytes)
        })))
    }
}
