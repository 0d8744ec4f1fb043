//! Rows reduced to words, so that grouping, joining and removing duplicates share one hash table.
//!
//! A key whose parts fit in fifteen bytes is its own word. A longer one keeps its bytes too, and its word is their hash.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, LargeBinaryArray, cast::AsArray};
use arrow_buffer::{OffsetBuffer, ToByteSlice};

use super::{
    Batch, Column, Interval, Type,
    bytes::append_text,
    cell::{Read, Store},
    interval_micros,
    processor::tuned,
    text,
};

const SHORT_BYTES: usize = 15;
/// The top byte of a long key's word, and the first of its bytes. No text holds it, so it also marks where one ends.
const LONG: u8 = u8::MAX;

/// A value whose bytes are equal exactly when the values are.
trait KeyPart<'a>: Read<'a> {
    /// Its bytes without padding and how many they are, or more than fit.
    fn short(values: Self::Values, row: usize) -> (u128, usize);
    fn long(self, out: &mut Vec<u8>);
}

macro_rules! numeric {
    ($($native:ty: |$value:ident| $number:expr),*) => {$(
        impl<'a> KeyPart<'a> for $native {
            #[inline(always)]
            fn short(values: Self::Values, row: usize) -> (u128, usize) {
                let $value = <Self as Read>::get(values, row);
                let number = i128::from($number);
                // The sign goes last, so that small negative numbers are short too.
                let folded = (number << 1 ^ number >> 127) as u128;
                (folded, (135 - folded.leading_zeros() as usize) / 8)
            }

            fn long(self, out: &mut Vec<u8>) {
                let $value = self;
                out.extend_from_slice(&$number.to_le_bytes());
            }
        }
    )*};
}

numeric! {
    i64: |number| number,
    i128: |digits| digits,
    bool: |truth| u8::from(truth),
    Interval: |interval| interval_micros(interval),
    // Adding zero turns -0 into 0. Round numbers end in zeros, which the swap makes padding.
    f64: |number| (if number.is_nan() { f64::NAN } else { number + 0.0 }).to_bits().swap_bytes()
}

impl<'a> KeyPart<'a> for &'a str {
    #[inline(always)]
    fn short(values: Self::Values, row: usize) -> (u128, usize) {
        text::inline(values.views()[row]).unwrap_or((0, SHORT_BYTES))
    }

    fn long(self, out: &mut Vec<u8>) {
        append_text(self.as_bytes(), out);
        out.push(LONG);
    }
}

/// Each row's key as two columns, which a worker can prepare and pass on in a batch: the long keys' bytes, and the words.
pub fn encode(parts: &[(&ArrayRef, Type)], len: usize) -> [Column; 2] {
    let (mut words, mut lengths) = (vec![0; len], vec![0; len]);
    parts.iter().for_each(|(array, ty)| crate::for_storage!(*ty, add_part(array.as_ref(), &mut words, &mut lengths)));
    let (mut bytes, mut ends) = (Vec::new(), vec![0]);
    if lengths.iter().max().is_some_and(|&length| usize::from(length) > SHORT_BYTES) {
        let encoders: Vec<Encoder> =
            parts.iter().map(|(array, ty)| crate::for_storage!(*ty, encoder(array.as_ref()))).collect();
        bytes.reserve(len * (parts.len() * 16 + 1));
        for row in 0..len {
            if usize::from(lengths[row]) > SHORT_BYTES {
                bytes.push(LONG);
                encoders.iter().for_each(|encode| encode(row, &mut bytes));
                words[row] =
                    xxhash_rust::xxh3::xxh3_128(&bytes[ends[row] as usize..]) as i128 | i128::from(LONG) << 120;
            }
            ends.push(bytes.len() as i64);
        }
    }
    let ends = if bytes.is_empty() { OffsetBuffer::new_zeroed(len) } else { OffsetBuffer::new(ends.into()) };
    let long: ArrayRef = Arc::new(LargeBinaryArray::new(ends, bytes.into(), None));
    [long.into(), i128::finish(words, None).into()]
}

/// Appends a length, which is 0 for null, and the value.
fn add_part<'a, T: KeyPart<'a>>(array: &'a dyn Array, words: &mut [i128], lengths: &mut [u8]) {
    let (values, nulls, is_first) = (T::values(array), array.nulls(), lengths.first() == Some(&0));
    tuned(
        #[inline(always)]
        || {
            for (row, (word, length)) in words.iter_mut().zip(lengths).enumerate() {
                let (value, len) = T::short(values, row);
                let (part, len) = if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                    (value << 8 | (len + 1) as u128, len + 1)
                } else {
                    (0, 1)
                };
                *word |= if is_first { part } else { part.wrapping_shl(8 * u32::from(*length)) } as i128;
                *length = length.saturating_add(len as u8);
            }
        },
    );
}

type Encoder<'a> = Box<dyn Fn(usize, &mut Vec<u8>) + 'a>;

fn encoder<'a, T: KeyPart<'a> + 'a>(array: &'a dyn Array) -> Encoder<'a> {
    let (values, nulls) = (T::values(array), array.nulls());
    Box::new(move |row, out| {
        let is_valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
        out.push(u8::from(is_valid));
        if is_valid {
            T::get(values, row).long(out);
        }
    })
}

/// The same for fields of a batch.
pub fn of_fields(batch: &Batch, fields: &[(usize, Type)]) -> [Column; 2] {
    encode(&fields.iter().map(|&(index, ty)| (batch.columns[index].array(), ty)).collect::<Vec<_>>(), batch.len())
}

/// Each row's word, from columns that start with what [`encode`] gave.
pub fn words(keys: &[Column]) -> &[i128] {
    i128::values(keys[1].array())
}

#[inline(always)]
pub(super) fn is_long(word: i128) -> bool {
    word < 0
}

/// One row's whole key.
pub fn bytes(keys: &[Column], row: usize) -> &[u8] {
    let word = &words(keys)[row];
    if is_long(*word) { keys[0].array().as_binary::<i64>().value(row) } else { word.to_byte_slice() }
}

/// A hash of a key's [`bytes`] that is the same in every process.
pub fn stable_hash(key: &[u8], seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(key, seed)
}
