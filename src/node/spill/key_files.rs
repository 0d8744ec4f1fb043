use std::sync::Arc;

use super::{
    key_file::{KeyFile, Wanted},
    tiers::Tiers,
};
use crate::{
    error::Result,
    tuple::{Column, KeyTable, keys::Keys},
};

/// How many files of one size are merged into the next.
const FAN_IN: usize = 8;

/// Entries on disk. Every file is searched for every key, so they are merged to keep them few.
#[derive(Clone, Default)]
pub struct KeyFiles {
    files: Tiers<Arc<KeyFile>, FAN_IN>,
}

impl KeyFiles {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    pub fn add(&mut self, file: KeyFile) -> Result<()> {
        self.files
            .add(file.into(), |files| KeyFile::merged(&Vec::from_iter(files.iter().map(|file| &**file))).map(Arc::new))
    }

    /// Visits each entry that has the key of one of these rows, with the row's place among them. A key's entries come in the order given.
    pub fn find(&self, keys: &[Column], rows: &[u32], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let keys = Keys::of(keys);
        let wanted: Vec<Wanted> = rows.iter().map(|&row| Wanted::new(keys.bytes(row as usize))).collect();
        self.files.iter().try_for_each(|file| file.find(&wanted, &mut visit))
    }
}

/// The keys that have been met: the latest in memory, and the others on disk.
#[derive(Clone, Default)]
pub struct SeenKeys {
    latest: KeyTable,
    /// For each of the latest, whether it is on disk already. Empty until something is.
    is_earlier: Vec<bool>,
    earlier: KeyFiles,
}

impl SeenKeys {
    /// Gives the rows whose key is met for the first time.
    pub fn add(&mut self, keys: &[Column]) -> Result<Vec<u32>> {
        let (_, rows) = self.latest.add(keys);
        if self.earlier.is_empty() {
            return Ok(rows);
        }
        let before = self.is_earlier.len();
        self.is_earlier.resize(self.latest.len(), false);
        let is_earlier = &mut self.is_earlier[before..];
        self.earlier.find(keys, &rows, |place, _| is_earlier[place] = true)?;
        Ok(rows.into_iter().zip(is_earlier).filter_map(|(row, is_earlier)| (!*is_earlier).then_some(row)).collect())
    }

    /// Roughly its memory. That doubles when it grows.
    pub fn weight(&self) -> usize {
        self.latest.weight()
    }

    pub fn spill(&mut self) -> Result<()> {
        let (full, is_earlier) = (std::mem::take(&mut self.latest), std::mem::take(&mut self.is_earlier));
        let new: Vec<u32> =
            (0..full.len() as u32).filter(|&number| is_earlier.get(number as usize) != Some(&true)).collect();
        if new.is_empty() {
            return Ok(());
        }
        self.earlier.add(KeyFile::of(new.len(), |entry| full.key(new[entry] as usize), |_, _| {})?)
    }
}
