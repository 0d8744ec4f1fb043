//! Sorting rows in memory.
//!
//! Fetching sorted rows from all over a large table waits for memory at every value. So rows are first dealt into buckets
//! by ranges of their first key, and each bucket is small enough to be sorted in a core's cache.

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering},
};

use arrow_array::{Array, ArrayRef};
use arrow_select::interleave::interleave;

use super::{SortField, order_of};
use crate::tuple::{Batch, Column, Rows, Unbuilt, parallel, processor::tabulate};

const BUCKET_ROWS: usize = 16 << 10;
/// A power of two.
const MAX_BUCKETS: usize = 256;
const SAMPLES_PER_BUCKET: usize = 16;
/// Smaller pieces are joined before they are dealt.
const PIECE_ROWS: usize = 2048;

/// The pieces' rows in a stable order. The pieces must hold their own strings.
pub fn sorted(pieces: Vec<Batch>, keys: Vec<SortField>) -> Box<dyn Iterator<Item = Batch> + Send> {
    let bounds = keys.first().map(|&key| bounds(&pieces, key)).unwrap_or_default();
    if bounds.is_empty() {
        return Box::new(Batch::gathered(pieces).map(|batch| in_order(&batch, &keys)).into_iter());
    }
    let deal = |round| Batch::gathered(round).map(|piece| Dealt::new(&piece, keys[0], &bounds));
    let table = Arc::new(Table { pieces: parallel::map(rounds(pieces), deal).into_iter().flatten().collect(), keys });
    let link = |next, number| {
        Some(Arc::new(Bucket { table: table.clone(), number, is_claimed: false.into(), rows: OnceLock::new(), next }))
    };
    let first = (0..=bounds.len()).rev().fold(None, link);
    Box::new(std::iter::successors(first, |bucket| bucket.next.clone()).map(Bucket::batch))
}

fn in_order(batch: &Batch, keys: &[SortField]) -> Batch {
    batch.pick(&order_of(batch, keys).into())
}

/// The least word of each bucket but the first. There are none if the rows are few, or their first words hardly differ.
fn bounds(pieces: &[Batch], key: SortField) -> Vec<u64> {
    let len: usize = pieces.iter().map(Batch::len).sum();
    let buckets = (len / BUCKET_ROWS).min(MAX_BUCKETS);
    if buckets < 4 {
        return Vec::new();
    }
    let (step, mut next, mut sample) = (len / buckets / SAMPLES_PER_BUCKET, 0, Vec::new());
    for piece in pieces {
        let rows = piece.pick(&(next as u32..piece.len() as u32).step_by(step).collect());
        next = next + rows.len() * step - piece.len();
        sample.extend(key.of(&rows).first_words());
    }
    sample.sort_unstable();
    let mut bounds: Vec<u64> = sample.into_iter().step_by(SAMPLES_PER_BUCKET).take(buckets).collect();
    bounds.dedup();
    bounds.split_off(1)
}

fn rounds(pieces: Vec<Batch>) -> Vec<Vec<Batch>> {
    let (mut rounds, mut open, mut rows) = (Vec::new(), Vec::new(), 0);
    for piece in pieces {
        rows += piece.len();
        open.push(piece);
        if rows >= PIECE_ROWS {
            rounds.push(std::mem::take(&mut open));
            rows = 0;
        }
    }
    rounds.push(open);
    rounds
}

/// A piece with each bucket's rows together. It is as large as the piece was, so it reuses the memory of the one before.
struct Dealt {
    rows: Batch,
    /// Where each bucket's rows start, and where the last one's end.
    starts: Vec<u32>,
}

impl Dealt {
    fn new(piece: &Batch, key: SortField, bounds: &[u64]) -> Self {
        let (words, mut least) = (key.of(piece).first_words(), [u64::MAX; MAX_BUCKETS]);
        least[1..=bounds.len()].copy_from_slice(bounds);
        let buckets = tabulate(
            words.len(),
            #[inline(always)]
            |row| {
                let steps = (0..MAX_BUCKETS.ilog2()).rev().map(|bit| 1 << bit);
                let step = |bucket: usize, step: usize| {
                    bucket + step * usize::from(least[(bucket + step) % MAX_BUCKETS] <= words[row])
                };
                steps.fold(0, step).min(bounds.len()) as u32
            },
        );
        let (order, starts) = Batch::order_by_part(&buckets, bounds.len() + 1);
        Self { rows: piece.pick(&order).restarted().detached(), starts }
    }
}

struct Table {
    pieces: Vec<Dealt>,
    keys: Vec<SortField>,
}

/// It is sorted by the first worker that needs its values.
struct Bucket {
    table: Arc<Table>,
    number: usize,
    is_claimed: AtomicBool,
    rows: OnceLock<Batch>,
    next: Option<Arc<Bucket>>,
}

impl Bucket {
    /// Its rows in each piece.
    fn shares(&self) -> impl Iterator<Item = std::ops::Range<usize>> {
        self.table.pieces.iter().map(|piece| piece.starts[self.number] as usize..piece.starts[self.number + 1] as usize)
    }

    fn width(&self) -> usize {
        self.table.pieces[0].rows.columns.len()
    }

    fn len(&self) -> usize {
        self.shares().map(|share| share.len()).sum()
    }

    fn batch(self: Arc<Self>) -> Batch {
        Batch::new((0..self.width()).map(|index| Column::deferred(Unsorted(self.clone(), index))).collect(), self.len())
    }

    /// While another worker sorts this one, it sorts the next.
    fn rows(&self) -> &Batch {
        let ahead = std::iter::successors(Some(self), |bucket| bucket.next.as_deref()).take(parallel::threads());
        for bucket in ahead.take_while(|_| self.rows.get().is_none()) {
            if !bucket.is_claimed.swap(true, Ordering::Relaxed) {
                bucket.rows.get_or_init(|| bucket.sort());
            }
        }
        self.rows.get_or_init(|| self.sort())
    }

    fn sort(&self) -> Batch {
        let mut places = Vec::with_capacity(self.len());
        self.shares().enumerate().for_each(|(piece, share)| places.extend(share.map(|row| (piece, row))));
        let column = |index: usize| -> Column {
            let arrays: Vec<&dyn Array> =
                self.table.pieces.iter().map(|piece| piece.rows.columns[index].array().as_ref()).collect();
            interleave(&arrays, &places).expect("pieces of one field share a type").into()
        };
        in_order(&Batch::new((0..self.width()).map(column).collect(), places.len()), &self.table.keys)
    }
}

/// One column of a bucket.
struct Unsorted(Arc<Bucket>, usize);

impl Unbuilt for Unsorted {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        let column = &self.0.rows().columns[self.1];
        rows.map_or_else(|| column.array().clone(), |rows| column.gather(rows))
    }
}
