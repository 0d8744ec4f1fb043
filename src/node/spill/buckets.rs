//! Sorting rows in memory.
//!
//! Fetching sorted rows from all over a large table waits for memory at every value. So rows are first dealt into buckets
//! by ranges of their first key, and each bucket is small enough to be sorted in a core's cache.

use arrow_array::Array;
use arrow_select::interleave::interleave;

use super::{SortField, order_of};
use crate::tuple::{Batch, Column, parallel, processor::tabulate};

const BUCKET_ROWS: usize = 16 << 10;
/// A power of two.
const MAX_BUCKETS: usize = 256;
const SAMPLES_PER_BUCKET: usize = 16;
/// Smaller pieces are joined before they are dealt.
const PIECE_ROWS: usize = 2048;

/// The pieces' rows in a stable order. The pieces must hold their own strings.
pub fn sorted(pieces: Vec<Batch>, keys: Vec<SortField>) -> Box<dyn Iterator<Item = Batch> + Send> {
    let (bounds, first) = (keys.first().map(|&key| bounds(&pieces, key)).unwrap_or_default(), keys.first().copied());
    let sort = move |batch: Batch| batch.pick(&order_of(&batch, &keys).into());
    let Some(key) = first.filter(|_| !bounds.is_empty()) else {
        return Box::new(Batch::gathered(pieces).map(sort).into_iter());
    };
    let dealt =
        parallel::map(rounds(pieces), |round| Batch::gathered(round).map(|piece| Dealt::new(&piece, key, &bounds)));
    let (dealt, buckets, wave) =
        (Vec::from_iter(dealt.into_iter().flatten()), bounds.len() + 1, parallel::threads() * 4);
    Box::new((0..buckets).step_by(wave).flat_map(move |start| {
        parallel::map((start..buckets.min(start + wave)).collect(), |number| sort(bucket(&dealt, number)))
    }))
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

/// One bucket's rows, in the order that they came.
fn bucket(dealt: &[Dealt], number: usize) -> Batch {
    let mut places = Vec::with_capacity(BUCKET_ROWS * 2);
    for (index, Dealt { starts, .. }) in dealt.iter().enumerate() {
        places.extend((starts[number] as usize..starts[number + 1] as usize).map(|row| (index, row)));
    }
    let column = |index: usize| -> Column {
        let arrays: Vec<&dyn Array> = dealt.iter().map(|piece| piece.rows.columns[index].array().as_ref()).collect();
        interleave(&arrays, &places).expect("pieces of one field share a type").into()
    };
    Batch::new((0..dealt[0].rows.columns.len()).map(column).collect(), places.len())
}
