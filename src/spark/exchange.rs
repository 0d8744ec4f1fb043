//! The blocks that tasks send each other. Each is a channel, a task, a length and that many bytes, little-endian.

use std::{
    collections::BTreeMap,
    io::{self, BufRead, Write},
    path::Path,
    sync::Mutex,
};

use serde::{Deserialize, Serialize};

use crate::{
    error::{Error, Result, lock},
    node::spill::{BatchFile, Batches, Block},
    tuple::Batch,
};

/// The address of every task that reads a channel.
pub const EVERY_TASK: usize = u32::MAX as usize;
/// A row's number has its task above these bits, and its place in that task below.
pub const ROW_BITS: u32 = 40;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Channel(u32);

impl Channel {
    /// The driver keeps this one for the submitter.
    pub const REPORT: Self = Self(0);

    /// The rows that a node was given.
    pub fn held(node: usize) -> Self {
        Self::new(node, 1)
    }

    /// A sample of a sort's rows, or the lookup rows that each task of a full join left unmatched.
    pub fn notes(node: usize) -> Self {
        Self::new(node, 2)
    }

    /// Its rows, where the stage that starts with them needs them.
    pub fn ready(node: usize) -> Self {
        Self::new(node, 3)
    }

    pub fn repeats(node: usize, stage: usize) -> Self {
        Self::new(node, 4 + stage)
    }

    fn new(node: usize, kind: usize) -> Self {
        Self((kind << 16 | node) as u32)
    }
}

/// What a task was sent. Each channel's blocks come in the order of their rounds and tasks.
pub struct Inbox(Mutex<BTreeMap<Channel, BatchFile>>);

impl Inbox {
    pub fn read(path: &Path) -> Result<Self> {
        let unreadable = |error: io::Error| Error::reading(path, &error);
        let mut input = io::BufReader::new(std::fs::File::open(path).map_err(unreadable)?);
        let mut channels = BTreeMap::<Channel, BatchFile>::new();
        while !input.fill_buf().map_err(unreadable)?.is_empty() {
            let (channel, bytes) = read_block(&mut input).map_err(unreadable)?;
            channels.entry(channel).or_default().write_bytes(&bytes)?;
        }
        Ok(Self(Mutex::new(channels)))
    }

    pub fn take(&self, channel: Channel) -> Result<Batches> {
        lock(&self.0).remove(&channel).unwrap_or_default().read()
    }
}

fn read_block(input: &mut impl BufRead) -> io::Result<(Channel, Vec<u8>)> {
    let (mut address, mut len) = ([[0; 4]; 2], [0; 8]);
    input.read_exact(address.as_flattened_mut())?;
    input.read_exact(&mut len)?;
    let mut bytes = vec![0; u64::from_le_bytes(len) as usize];
    input.read_exact(&mut bytes).map(|()| (Channel(u32::from_le_bytes(address[0])), bytes))
}

/// Blocks on their way to standard output.
#[derive(Default)]
pub struct Outbox(Mutex<BTreeMap<(Channel, usize), Block>>);

impl Outbox {
    pub fn send(&self, channel: Channel, task: usize, rows: &Batch) -> Result<()> {
        let full = lock(&self.0).entry((channel, task)).or_default().add(rows)?;
        full.map_or(Ok(()), |bytes| write_block(channel, task, &bytes))
    }

    /// Sends each row to its own task.
    pub fn deal(&self, channel: Channel, tasks: usize, rows: &Batch, task_of: impl Fn(usize) -> usize) -> Result<()> {
        rows.dealt(tasks, task_of).try_for_each(|(task, rows)| self.send(channel, task, &rows))
    }

    pub fn flush(&self) -> Result<()> {
        let mut blocks = lock(&self.0);
        blocks.iter_mut().try_for_each(|(&(channel, task), block)| {
            block.take()?.map_or(Ok(()), |bytes| write_block(channel, task, &bytes))
        })
    }
}

pub fn write_block(channel: Channel, task: usize, bytes: &[u8]) -> Result<()> {
    let (mut out, address) = (io::stdout().lock(), [channel.0, task as u32].map(u32::to_le_bytes));
    let parts = [address.as_flattened(), &(bytes.len() as u64).to_le_bytes(), bytes];
    parts
        .iter()
        .try_for_each(|part| out.write_all(part))
        .and_then(|()| out.flush())
        .map_err(|error| Error::writing(Path::new("standard output"), &error))
}
