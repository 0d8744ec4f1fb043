use std::hash::BuildHasher;

use arrow_buffer::ToByteSlice;
use wide::u32x8;

use super::{
    Column,
    column::picked,
    keys::{Keys, is_long},
    processor::{fetch_ahead, tabulate},
};

/// How many rows' memory is asked for at a time.
const BLOCK_ROWS: usize = 256;
/// How many of a bucket's eight slots are taken, on average, when the table doubles.
const MAX_LOAD: usize = 5;

/// Distinct keys, numbered in the order they were first seen. Its methods take columns that start with an encoded key.
#[derive(Clone)]
pub struct KeyTable {
    hasher: foldhash::fast::RandomState,
    buckets: Vec<Bucket>,
    /// For a long key, its length in the high half and its start in `long` in the low one.
    words: Vec<i128>,
    long: Vec<u8>,
}

/// One line of the cache. It fills from the front, and what does not fit goes to the next. No hash is zero.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Bucket {
    hashes: [u32; 8],
    numbers: [u32; 8],
}

impl Bucket {
    /// A bit for each slot with this hash.
    #[inline(always)]
    fn slots(&self, hash: u32) -> u32 {
        u32x8::from(self.hashes).simd_eq(u32x8::splat(hash)).to_bitmask()
    }

    fn is_full(&self) -> bool {
        self.hashes[7] != 0
    }

    /// The likeliest number for a hash. It is only [`KeyTable::MISSING`] if that is certain.
    #[inline(always)]
    fn guess(&self, hash: u32) -> u32 {
        let slots = self.slots(hash);
        let number = self.numbers[slots.trailing_zeros() as usize % 8];
        std::hint::select_unpredictable(slots | self.hashes[7] == 0, KeyTable::MISSING, number)
    }
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { hasher: Default::default(), buckets: vec![Bucket::default(); 4], words: Vec::new(), long: Vec::new() }
    }
}

impl KeyTable {
    /// The number of a key that is not in the table.
    pub const MISSING: u32 = u32::MAX;

    pub fn len(&self) -> usize {
        self.words.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Roughly its memory.
    pub fn weight(&self) -> usize {
        size_of_val(&*self.buckets) + self.words.capacity() * 16 + self.long.capacity()
    }

    /// The same bytes as [`Keys::bytes`] gave for it.
    #[inline(always)]
    pub fn key(&self, number: usize) -> &[u8] {
        match &self.words[number] {
            &word if is_long(word) => &self.long[word as u64 as usize..][..(word >> 64) as usize],
            word => word.to_byte_slice(),
        }
    }

    /// The number of each row's key, and the rows whose key is new.
    pub fn add(&mut self, keys: &[Column]) -> (Vec<u32>, Vec<u32>) {
        if let Some(numbers) = self.look_up_repeated(keys).filter(|numbers| !numbers.contains(&Self::MISSING)) {
            return (numbers, Vec::new());
        }
        let keys = Keys::of(keys);
        let (mut numbers, mut new_rows) = (self.hashes(&keys), Vec::new());
        for (start, numbers) in (0..).step_by(BLOCK_ROWS).zip(numbers.chunks_mut(BLOCK_ROWS)) {
            self.resolve(&keys, start, numbers);
            if numbers.contains(&Self::MISSING) {
                for (row, number) in (start..).zip(numbers).filter(|(_, number)| **number == Self::MISSING) {
                    *number = self.find(&keys, row).unwrap_or_else(|| {
                        new_rows.push(row as u32);
                        self.insert(&keys, row)
                    });
                }
            }
        }
        (numbers, new_rows)
    }

    /// Each row's number.
    pub fn look_up(&self, keys: &[Column]) -> Vec<u32> {
        if let Some(numbers) = self.look_up_repeated(keys) {
            return numbers;
        }
        let keys = Keys::of(keys);
        let mut numbers = self.hashes(&keys);
        for (start, numbers) in (0..).step_by(BLOCK_ROWS).zip(numbers.chunks_mut(BLOCK_ROWS)) {
            self.resolve(&keys, start, numbers);
        }
        numbers
    }

    /// The same if the columns were picked from a few keys, which are then each looked up once.
    fn look_up_repeated(&self, keys: &[Column]) -> Option<Vec<u32>> {
        let ((long, _), (words, places)) = (keys[0].picked()?, keys[1].picked()?);
        (words.array().len() * 4 <= places.len()).then(|| picked(&self.look_up(&[long.clone(), words.clone()]), places))
    }

    fn hashes(&self, keys: &Keys) -> Vec<u32> {
        let (words, hasher) = (keys.words, self.hasher.clone());
        tabulate(
            words.len(),
            #[inline(always)]
            move |row| hash(&hasher, words[row]),
        )
    }

    /// Turns the hashes of the rows from `start` on into their numbers.
    /// Guessing and checking are separate short loops, so that many waits for memory overlap.
    fn resolve(&self, keys: &Keys, start: usize, numbers: &mut [u32]) {
        let (buckets, known) = (self.buckets.as_slice(), self.words.as_slice());
        fetch_ahead(buckets, numbers.iter().map(|&hash| home(hash, buckets)));
        numbers.iter_mut().for_each(|hash| *hash = buckets[home(*hash, buckets)].guess(*hash));
        fetch_ahead(known, numbers.iter().map(|&number| number as usize));
        let long = || numbers.iter().filter_map(|&number| known.get(number as usize)).filter(|&&word| is_long(word));
        fetch_ahead(&self.long, long().map(|&word| word as usize));
        fetch_ahead(&self.long, long().map(|&word| word as usize + (word >> 64) as usize - 1));
        for ((row, number), &word) in (start..).zip(numbers).zip(&keys.words[start..]) {
            let is_in_doubt = known.get(*number as usize).is_some_and(|&known| known != word || is_long(word));
            if is_in_doubt && !self.is_key(*number, keys, row) {
                *number = self.find(keys, row).unwrap_or(Self::MISSING);
            }
        }
    }

    #[inline(always)]
    fn is_key(&self, number: u32, keys: &Keys, row: usize) -> bool {
        let word = keys.words[row];
        if is_long(word) { self.key(number as usize) == keys.bytes(row) } else { self.words[number as usize] == word }
    }

    fn find(&self, keys: &Keys, row: usize) -> Option<u32> {
        let hash = hash(&self.hasher, keys.words[row]);
        let mut index = home(hash, &self.buckets);
        loop {
            let bucket = &self.buckets[index];
            let mut slots = bucket.slots(hash);
            while slots != 0 {
                let number = bucket.numbers[slots.trailing_zeros() as usize];
                if self.is_key(number, keys, row) {
                    return Some(number);
                }
                slots &= slots - 1;
            }
            if !bucket.is_full() {
                return None;
            }
            index = (index + 1) & (self.buckets.len() - 1);
        }
    }

    fn insert(&mut self, keys: &Keys, row: usize) -> u32 {
        if self.len() >= self.buckets.len() * MAX_LOAD {
            self.double();
        }
        let (number, mut word) = (self.len() as u32, keys.words[row]);
        self.place(hash(&self.hasher, word), number);
        if is_long(word) {
            word = (keys.bytes(row).len() as i128) << 64 | self.long.len() as i128;
            self.long.extend_from_slice(keys.bytes(row));
        }
        self.words.push(word);
        number
    }

    #[inline(always)]
    fn place(&mut self, hash: u32, number: u32) {
        let mut index = home(hash, &self.buckets);
        while self.buckets[index].is_full() {
            index = (index + 1) & (self.buckets.len() - 1);
        }
        let bucket = &mut self.buckets[index];
        let slot = bucket.slots(0).trailing_zeros() as usize % 8;
        (bucket.hashes[slot], bucket.numbers[slot]) = (hash, number);
    }

    #[cold]
    fn double(&mut self) {
        let larger = vec![Bucket::default(); self.buckets.len() * 2];
        let mut taken = vec![0_u8; larger.len()];
        for Bucket { hashes, numbers } in std::mem::replace(&mut self.buckets, larger) {
            for (hash, number) in hashes.into_iter().zip(numbers).take_while(|&(hash, _)| hash != 0) {
                // Counting apart spares reading back a bucket that was only just written.
                let mut index = home(hash, &self.buckets);
                while taken[index] == 8 {
                    index = (index + 1) & (taken.len() - 1);
                }
                let (bucket, slot) = (&mut self.buckets[index], usize::from(taken[index]));
                (bucket.hashes[slot], bucket.numbers[slot], taken[index]) = (hash, number, slot as u8 + 1);
            }
        }
    }
}

#[inline(always)]
fn hash(hasher: &impl BuildHasher, word: i128) -> u32 {
    let hash = hasher.hash_one(word);
    (hash ^ hash >> 32) as u32 | 1
}

/// It follows from the high bits, so doubling the table goes through memory in order.
#[inline(always)]
fn home(hash: u32, buckets: &[Bucket]) -> usize {
    ((u64::from(hash) * buckets.len() as u64) >> 32) as usize
}
