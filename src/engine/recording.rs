use std::{collections::VecDeque, ops::Range};

use super::{Counts, Pass, Place, Spot};
use crate::flow::Plan;

const MAX_BYTES: usize = 48 << 20;

/// A pass with its place in the run.
pub struct Recorded {
    pub number: u64,
    /// How many of the stage's records came before it.
    pub records_before: u64,
    pub counts_before: Counts,
    /// Its share of all the run's input bytes.
    pub progress: Range<u64>,
    pub pass: Pass,
}

impl Recorded {
    pub fn place(&self, spot: Spot) -> Place {
        Place { pass: self.number, spot }
    }

    /// The number, from 1, of the stage's record at a spot.
    pub fn record(&self, spot: Spot) -> u64 {
        self.records_before + u64::from(spot.transaction.saturating_add(1).min(self.pass.transactions()))
    }

    pub fn counts(&self, plan: &Plan, spot: Spot) -> Counts {
        let mut counts = self.counts_before.clone();
        counts.add(plan, &self.pass, spot);
        counts
    }

    /// The number of the record at about this many input bytes, or of the pass's nearest.
    pub fn record_at(&self, bytes: u64) -> u64 {
        let (Range { start, end }, records) = (self.progress.clone(), u64::from(self.pass.transactions()));
        self.records_before + 1 + ((bytes.clamp(start, end) - start) * records / (end - start).max(1)).min(records - 1)
    }

    /// About how many input bytes lie before a spot.
    pub fn bytes_done(&self, spot: Spot) -> u64 {
        let Range { start, end } = self.progress;
        start + (end - start) * (self.record(spot) - self.records_before) / u64::from(self.pass.transactions())
    }
}

/// The latest passes of the current stage, none of which has been committed.
#[derive(Default)]
pub struct Recording {
    passes: VecDeque<Recorded>,
    bytes: usize,
}

impl Recording {
    pub fn get(&self, number: u64) -> Option<&Recorded> {
        self.passes.get(usize::try_from(number.checked_sub(self.passes.front()?.number)?).ok()?)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &Recorded> {
        self.passes.iter()
    }

    pub(super) fn push(&mut self, recorded: Recorded) {
        self.bytes += recorded.pass.weight();
        self.passes.push_back(recorded);
    }

    pub(super) fn pop(&mut self) -> Option<Recorded> {
        self.passes.pop_front().inspect(|recorded| self.bytes -= recorded.pass.weight())
    }

    /// Whether the oldest pass can go, with the cursor in the newest and `history` records wanted before it.
    pub(super) fn has_surplus(&self, history: u64) -> bool {
        let (Some(second), Some(newest)) = (self.passes.get(1), self.passes.back()) else { return false };
        newest.records_before - second.records_before >= history || self.bytes > MAX_BYTES
    }
}
