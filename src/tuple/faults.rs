use super::Rows;
use crate::error::{Error, Failure, Warning};

/// What went wrong with a batch's rows, each entry with its row.
#[derive(Clone, Debug, Default)]
pub struct Faults {
    pub failures: Vec<(u32, Failure)>,
    pub warnings: Vec<(u32, Warning)>,
    /// What no row is to blame for, such as a full disk. It ends the run.
    pub error: Option<Error>,
}

impl Faults {
    pub fn fail(&mut self, row: usize, failure: Failure) {
        self.failures.push((row as u32, failure));
    }

    /// Takes over faults found in other rows, which `row_of` maps to ours.
    pub fn absorb(&mut self, other: Self, row_of: impl Fn(u32) -> u32) {
        self.failures.extend(other.failures.into_iter().map(|(row, failure)| (row_of(row), failure)));
        self.warnings.extend(other.warnings.into_iter().map(|(row, warning)| (row_of(row), warning)));
        self.error = self.error.take().or(other.error);
    }

    pub fn map_failures(mut self, change: impl Fn(u32, Failure) -> Failure) -> Self {
        self.failures = self.failures.into_iter().map(|(row, failure)| (row, change(row, failure))).collect();
        self
    }

    /// Puts entries in row order. A row keeps only its first failure, and a failed row no warnings.
    pub fn settle(&mut self) {
        self.failures.sort_by_key(|(row, _)| *row);
        self.failures.dedup_by_key(|(row, _)| *row);
        self.warnings.sort_by_key(|(row, _)| *row);
        let failures = &self.failures;
        self.warnings.retain(|(row, _)| failures.binary_search_by_key(row, |(failed, _)| *failed).is_err());
    }

    /// Of `len` rows, those that did not fail; or nothing if none did. The faults must be settled.
    pub fn survivors(&self, len: usize) -> Option<Rows> {
        if self.failures.is_empty() {
            return None;
        }
        let mut rows = Vec::with_capacity(len);
        let mut next = 0;
        for &(failed, _) in &self.failures {
            rows.extend(next..failed);
            next = failed + 1;
        }
        rows.extend(next..len as u32);
        Some(rows.into())
    }
}
