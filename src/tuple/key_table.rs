use std::hash::BuildHasher;

use arrow_array::cast::AsArray;
use arrow_buffer::ToByteSlice;
use hashbrown::HashTable;

use super::{
    Column,
    keys::{is_long, words},
};

/// Distinct keys, numbered in the order they were first seen. Its methods take columns that start with an encoded key.
#[derive(Clone, Default)]
pub struct KeyTable {
    hasher: foldhash::fast::RandomState,
    slots: HashTable<Slot>,
    words: Vec<i128>,
    long: Vec<u8>,
    /// Where each key's bytes start in `long`. It stops after the last long key.
    starts: Vec<usize>,
}

#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    number: u32,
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
        self.slots.allocation_size() + self.words.capacity() * 16 + self.long.capacity() + self.starts.capacity() * 8
    }

    /// The same bytes as [`super::keys::bytes`] gave for it.
    pub fn key(&self, number: usize) -> &[u8] {
        match &self.words[number] {
            word if is_long(*word) => &self.long[self.starts[number]..self.starts[number + 1]],
            word => word.to_byte_slice(),
        }
    }

    /// The number of each row's key, and the rows whose key is new.
    pub fn add(&mut self, keys: &[Column]) -> (Vec<u32>, Vec<u32>) {
        let (mut numbers, mut new_rows) = (self.look_up(keys), Vec::new());
        let (words, long) = (words(keys), keys[0].array().as_binary::<i64>());
        for (row, number) in numbers.iter_mut().enumerate().filter(|(_, number)| **number == Self::MISSING) {
            *number = self.find(words[row], long.value(row)).unwrap_or_else(|| {
                new_rows.push(row as u32);
                self.insert(words[row], long.value(row))
            });
        }
        (numbers, new_rows)
    }

    /// Each row's number. Guessing by hash and checking are separate short loops, so that many waits for memory overlap.
    pub fn look_up(&self, keys: &[Column]) -> Vec<u32> {
        let (words, long) = (words(keys), keys[0].array().as_binary::<i64>());
        let hashes: Vec<u32> = words.iter().map(|&word| self.hash(word)).collect();
        let guess = |&hash: &u32| {
            self.slots.find(spread(hash), |slot| slot.hash == hash).map_or(Self::MISSING, |slot| slot.number)
        };
        let mut numbers: Vec<u32> = hashes.iter().map(guess).collect();
        for (row, (number, &word)) in numbers.iter_mut().zip(words).enumerate() {
            let is_wrong =
                |known: &i128| *known != word || (is_long(word) && self.key(*number as usize) != long.value(row));
            if self.words.get(*number as usize).is_some_and(is_wrong) {
                *number = self.find(word, long.value(row)).unwrap_or(Self::MISSING);
            }
        }
        numbers
    }

    #[inline(always)]
    fn hash(&self, word: i128) -> u32 {
        let hash = self.hasher.hash_one(word);
        (hash ^ hash >> 32) as u32
    }

    fn find(&self, word: i128, long: &[u8]) -> Option<u32> {
        let hash = self.hash(word);
        let is_key = |number: usize| self.words[number] == word && (!is_long(word) || self.key(number) == long);
        self.slots.find(spread(hash), |slot| slot.hash == hash && is_key(slot.number as usize)).map(|slot| slot.number)
    }

    fn insert(&mut self, word: i128, long: &[u8]) -> u32 {
        let slot = Slot { hash: self.hash(word), number: self.len() as u32 };
        self.slots.insert_unique(spread(slot.hash), slot, |slot| spread(slot.hash));
        self.words.push(word);
        if is_long(word) {
            self.starts.resize(self.words.len(), self.long.len());
            self.long.extend_from_slice(long);
            self.starts.push(self.long.len());
        }
        slot.number
    }
}

/// The table takes its bucket from the low bits and its tag from the high ones.
#[inline(always)]
fn spread(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}
