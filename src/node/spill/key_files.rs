use std::sync::Arc;

use super::key_file::{KeyFile, Wanted};
use crate::{
    error::Result,
    tuple::{Column, KeyTable, keys::Keys},
};

/// How many files of one size are merged into the next.
const FAN_IN: usize = 8;

/// Entries on disk. Every file is searched for every key, so they are merged to keep them few.
#[derive(Clone, Default)]
pub struct KeyFiles {
    /// Oldest first, each with how many merges made it.
    files: Vec<(u32, Arc<KeyFile>)>,
}

impl KeyFiles {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn add(&mut self, file: KeyFile) -> Result<()> {
        self.files.push((0, file.into()));
        while let Some(start) = self.files.len().checked_sub(FAN_IN)
            && let (level, _) = self.files[start]
            && self.files[start..].iter().all(|file| file.0 == level)
        {
            let merged = KeyFile::merged(&Vec::from_iter(self.files[start..].iter().map(|file| &*file.1)))?;
            self.files.splice(start.., [(level + 1, merged.into())]);
        }
        Ok(())
    }

    /// Visits each entry that has the key of one of these rows, with the row's place among them. A key's entries come in the order given.
    pub fn find(&self, keys: &[Column], rows: &[u32], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let keys = Keys::of(keys);
        let wanted: Vec<Wanted> = rows.iter().map(|&row| Wanted::new(keys.bytes(row as usize))).collect();
        self.files.iter().try_for_each(|(_, file)| file.find(&wanted, &mut visit))
    }
}

/// The keys that have been met: the latest in memory, and the others on disk.
#[derive(Clone, Default)]
pub struct SeenKeys {
    latest: KeyTable,
    earlier: KeyFiles,
}

impl SeenKeys {
    /// Gives the rows whose key is met for the first time.
    pub fn add(&mut self, keys: &[Column]) -> Result<Vec<u32>> {
        let (_, rows) = self.latest.add(keys);
        if self.earlier.is_empty() {
            return Ok(rows);
        }
        let mut is_new = vec![true; rows.len()];
        self.earlier.find(keys, &rows, |place, _| is_new[place] = false)?;
        Ok(rows.into_iter().zip(is_new).filter_map(|(row, is_new)| is_new.then_some(row)).collect())
    }

    /// Roughly its memory. That doubles when it grows.
    pub fn weight(&self) -> usize {
        self.latest.weight()
    }

    pub fn spill(&mut self) -> Result<()> {
        let full = std::mem::take(&mut self.latest);
        if full.is_empty() {
            Ok(())
        } else {
            self.earlier.add(KeyFile::of(full.len(), |number| full.key(number), |_, _| {})?)
        }
    }
}
