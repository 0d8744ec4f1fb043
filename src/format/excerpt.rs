//! Some of an input's records, read as if they were the whole file.

use std::sync::Arc;

#[derive(Debug, Default)]
pub struct Excerpt {
    pub bytes: Arc<[u8]>,
    /// In order.
    pub originals: Vec<Original>,
}

/// Where one of an excerpt's records really was.
#[derive(Clone, Copy, Debug)]
pub struct Original {
    /// Its offset in the excerpt's text, or its row where there is no text.
    pub at: u64,
    pub line: u64,
    pub offset: Option<u64>,
    /// What whoever made the excerpt knows it by.
    pub number: usize,
}

impl Excerpt {
    /// The record that holds this offset or row.
    pub fn original(&self, at: u64) -> Option<&Original> {
        self.originals[..self.originals.partition_point(|original| original.at <= at)].last()
    }
}
