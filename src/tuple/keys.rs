//! Rows reduced to bytes, so that grouping, joining and removing duplicates share one hash table.

use std::{hash::BuildHasher, sync::Arc, sync::LazyLock};

use arrow_array::{Array, ArrayRef, LargeBinaryArray, UInt64Array, cast::AsArray, types::UInt64Type};
use arrow_buffer::OffsetBuffer;
use hashbrown::HashTable;

use super::{Batch, Column, Interval, Type, cell::Read};

/// Seeded once for the process, so that every worker hashes alike and no file can be built to collide.
static HASHER: LazyLock<foldhash::fast::RandomState> = LazyLock::new(Default::default);

/// A value whose bytes are equal exactly when the values are.
pub trait KeyPart: Sized {
    fn encode(self, out: &mut Vec<u8>);
}

macro_rules! fixed_width {
    ($($native:ty: |$value:ident| $bytes:expr),*) => {$(
        impl KeyPart for $native {
            #[inline(always)]
            fn encode(self, out: &mut Vec<u8>) {
                let $value = self;
                out.extend_from_slice(&$bytes);
            }
        }
    )*};
}

fixed_width! {
    i64: |number| number.to_le_bytes(),
    i128: |digits| digits.to_le_bytes(),
    bool: |truth| [u8::from(truth)],
    Interval: |interval| super::types::interval_micros(interval).to_le_bytes(),
    // Adding zero turns -0 into 0.
    f64: |number| (if number.is_nan() { f64::NAN } else { number + 0.0 }).to_le_bytes()
}

impl KeyPart for &str {
    #[inline(always)]
    fn encode(self, out: &mut Vec<u8>) {
        out.extend_from_slice(self.as_bytes());
        // No UTF-8 text holds this byte, so it marks the end.
        out.push(u8::MAX);
    }
}

/// Each row's key and its hash, as two columns that a worker can prepare and pass on in a batch.
pub fn encode(parts: &[(&ArrayRef, Type)], len: usize) -> [Column; 2] {
    type Encoder<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;
    fn encoder<'a, T: Read<'a> + KeyPart + 'a>(array: &'a dyn Array) -> Encoder<'a> {
        let (values, nulls) = (T::values(array), array.nulls());
        Box::new(move |row, out| {
            let is_valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
            out.push(u8::from(is_valid));
            if is_valid {
                T::get(values, row).encode(out);
            }
        })
    }
    let encoders: Vec<Encoder> =
        parts.iter().map(|(array, ty)| crate::for_storage!(*ty, encoder(array.as_ref()))).collect();
    let mut bytes = Vec::with_capacity(len * parts.len() * 12);
    let mut ends = Vec::with_capacity(len + 1);
    ends.push(0);
    for row in 0..len {
        encoders.iter().for_each(|encode| encode(row, &mut bytes));
        ends.push(bytes.len() as i64);
    }
    let hasher = &*HASHER;
    let hashes = ends.windows(2).map(|key| hasher.hash_one(&bytes[key[0] as usize..key[1] as usize]));
    let hashes: ArrayRef = Arc::new(UInt64Array::from_iter_values(hashes));
    let keys: ArrayRef = Arc::new(LargeBinaryArray::new(OffsetBuffer::new(ends.into()), bytes.into(), None));
    [keys.into(), hashes.into()]
}

/// The same for fields of a batch.
pub fn of_fields(batch: &Batch, fields: &[(usize, Type)]) -> [Column; 2] {
    encode(&fields.iter().map(|&(index, ty)| (batch.columns[index].array(), ty)).collect::<Vec<_>>(), batch.len())
}

/// One row's key, from what [`encode`] gave.
pub fn bytes(keys: &[Column], row: usize) -> &[u8] {
    keys[0].array().as_binary::<i64>().value(row)
}

/// Distinct keys, numbered in the order they were first seen.
#[derive(Clone)]
pub struct KeyTable {
    numbers: HashTable<Slot>,
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

/// Enough of a key that growing never touches its bytes, nor does finding a short one.
#[derive(Clone)]
struct Slot {
    head: [u64; 2],
    number: u32,
    hash: u32,
}

const HEAD: usize = 16;

/// Words that are equal for equal keys, and differ for any two different keys shorter than [`HEAD`].
#[inline]
fn head(key: &[u8]) -> [u64; 2] {
    let length = (key.len().min(HEAD) as u64) << 56;
    match (key.first_chunk(), key.last_chunk()) {
        // With fewer than sixteen bytes the two words overlap, so the length displaces nothing.
        (Some(first), Some(last)) => [u64::from_le_bytes(*first), u64::from_le_bytes(*last) >> 8 | length],
        _ => [key.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), length],
    }
}

impl Default for KeyTable {
    fn default() -> Self {
        Self { numbers: HashTable::new(), bytes: Vec::new(), ends: vec![0] }
    }
}

impl KeyTable {
    pub fn len(&self) -> usize {
        self.ends.len() - 1
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of each row's key, and the rows whose key is new. `keys` starts with what [`encode`] gave.
    pub fn add(&mut self, keys: &[Column]) -> (Vec<u32>, Vec<u32>) {
        let mut new_rows = Vec::new();
        let numbers = rows(keys).enumerate().map(|(row, (key, hash))| {
            self.find(key, hash).unwrap_or_else(|| {
                let number = self.len() as u32;
                self.numbers
                    .insert_unique(spread(hash), Slot { head: head(key), number, hash }, |slot| spread(slot.hash));
                self.bytes.extend_from_slice(key);
                self.ends.push(self.bytes.len());
                new_rows.push(row as u32);
                number
            })
        });
        (numbers.collect(), new_rows)
    }

    pub fn look_up<'a>(&'a self, keys: &'a [Column]) -> impl Iterator<Item = Option<u32>> + 'a {
        rows(keys).map(|(key, hash)| self.find(key, hash))
    }

    #[inline]
    fn find(&self, key: &[u8], hash: u32) -> Option<u32> {
        let head = head(key);
        let is_key = |number: usize| key.len() < HEAD || &self.bytes[self.ends[number]..self.ends[number + 1]] == key;
        let found = self.numbers.find(spread(hash), |slot| slot.head == head && is_key(slot.number as usize));
        found.map(|slot| slot.number)
    }
}

fn rows(keys: &[Column]) -> impl Iterator<Item = (&[u8], u32)> {
    let bytes = keys[0].array().as_binary::<i64>();
    let hashes = keys[1].array().as_primitive::<UInt64Type>().values();
    hashes.iter().enumerate().map(|(row, &hash)| (bytes.value(row), (hash ^ hash >> 32) as u32))
}

/// The table takes its bucket from the low bits and its tag from the high ones.
#[inline]
fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}
