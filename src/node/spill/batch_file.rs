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
    pending: Block,
}

/// Small batches on their way to becoming bytes together.
#[derive(Default)]
pub struct Block {
    batches: Vec<Batch>,
    weight: usize,
}

impl Block {
    /// Gives the bytes once there are enough.
    pub fn add(&mut self, batch: &Batch) -> Result<Option<Vec<u8>>> {
        let batch = batch.restarted().detached();
        self.weight += batch.weight();
        self.batches.push(batch);
        if self.weight < BLOCK_BYTES { Ok(None) } else { self.take() }
    }

    pub fn take(&mut self) -> Result<Option<Vec<u8>>> {
        let Self { batches, .. } = std::mem::take(self);
        (!batches.is_empty()).then(|| Batch::concat(&Vec::from_iter(&batches)).to_bytes()).transpose()
    }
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
        self.pending.add(batch)?.map_or(Ok(()), |bytes| self.write_bytes(&bytes))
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
        self.pending.take()?.map_or(Ok(()), |bytes| self.write_bytes(&bytes))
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
