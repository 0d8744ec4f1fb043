//! Rows reduced to words, so that grouping, joining and removing duplicates share one hash table.
//!
//! A key whose parts fit in fifteen bytes is its own word. A longer one keeps its bytes too, and its word is their hash.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, LargeBinaryArray, StringViewArray, cast::AsArray};
use arrow_buffer::{NullBuffer, OffsetBuffer, ToByteSlice};

use super::{
    Batch, Column, Interval, Type,
    bytes::append_text,
    cell::{Read, Store},
    interval_micros,
    processor::tuned,
    text,
};

const SHORT_BYTES: usize = 15;
/// No text holds this byte. It ends a short key's word, starts a long key of several parts, and follows each text in one.
const MARK: u8 = u8::MAX;

/// A value whose bytes are equal exactly when the values are.
trait KeyPart<'a>: Read<'a> {
    /// For each row, its bytes without padding, after a zero byte, and how many they are, or more than fit.
    fn short(values: Self::Values) -> impl Fn(usize) -> (u128, usize);
    fn long(self, out: &mut Vec<u8>);
}

macro_rules! numeric {
    ($($native:ty: |$value:ident| $number:expr),*) => {$(
        impl<'a> KeyPart<'a> for $native {
            #[inline(always)]
            fn short(values: Self::Values) -> impl Fn(usize) -> (u128, usize) {
                #[inline(always)]
                move |row| {
                    let $value = <Self as Read>::get(values, row);
                    let number = i128::from($number);
                    // The sign goes last, so that small negative numbers are short too.
                    let folded = (number << 1 ^ number >> 127) as u128;
                    (folded << 8, (135 - folded.leading_zeros() as usize) / 8)
                }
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
    fn short(values: Self::Values) -> impl Fn(usize) -> (u128, usize) {
        let views = &values.views()[..];
        // The top byte of a short text's length is zero.
        #[inline(always)]
        move |row| (views[row] >> 24, text::inline(views[row]).map_or(SHORT_BYTES, |(_, len)| len))
    }

    fn long(self, out: &mut Vec<u8>) {
        append_text(self.as_bytes(), out);
        out.push(MARK);
    }
}

/// Each row's key as two columns, which a worker can prepare and pass on in a batch: the long keys' bytes, and the words.
pub fn encode(parts: &[(Column, Type)], len: usize) -> [Column; 2] {
    let [(column, Type::Text | Type::Json)] = parts else { return of_parts(parts, len) };
    match column.as_repeats().as_ref().and_then(Column::picked) {
        Some((few, places)) => of_text(few.array()).map(|keys| keys.pick(places)),
        None => of_text(column.array()),
    }
}

/// A long text is its own bytes.
fn of_text(array: &ArrayRef) -> [Column; 2] {
    let ((mut words, long_rows), texts) = (short_words(&[(array, Type::Text)], array.len()), array.as_string_view());
    long_rows.into_iter().for_each(|row| words[row] = long_word(texts.value(row).as_bytes()));
    [array.clone().into(), i128::finish(words, None).into()]
}

fn of_parts(parts: &[(Column, Type)], len: usize) -> [Column; 2] {
    let parts: Vec<_> = parts.iter().map(|(column, ty)| (column.array(), *ty)).collect();
    let (mut words, long_rows) = short_words(&parts, len);
    let encoders: Vec<Encoder> =
        parts.iter().map(|(array, ty)| crate::for_storage!(*ty, encoder(array.as_ref()))).collect();
    let (mut bytes, mut ends) =
        (Vec::with_capacity(long_rows.len() * (parts.len() * 24 + 1)), Vec::with_capacity(len + 1));
    for row in long_rows {
        let start = bytes.len();
        ends.resize(row + 1, start as i64);
        bytes.push(MARK);
        encoders.iter().for_each(|encode| encode(row, &mut bytes));
        words[row] = long_word(&bytes[start..]);
    }
    ends.resize(len + 1, bytes.len() as i64);
    let long: ArrayRef = Arc::new(LargeBinaryArray::new(OffsetBuffer::new(ends.into()), bytes.into(), None));
    [long.into(), i128::finish(words, None).into()]
}

/// Each row's word, and the rows whose key is too long to be one.
fn short_words(parts: &[(&ArrayRef, Type)], len: usize) -> (Vec<i128>, Vec<usize>) {
    let (mut words, mut lengths) = (vec![i128::from(MARK) << 120; len], vec![0; len]);
    parts.iter().for_each(|(array, ty)| crate::for_storage!(*ty, add_part(array.as_ref(), &mut words, &mut lengths)));
    let is_long = |length: u8| usize::from(length) > SHORT_BYTES;
    let searched = if lengths.iter().copied().max().is_some_and(is_long) { len } else { 0 };
    (words, (0..searched).filter(|&row| is_long(lengths[row])).collect())
}

fn long_word(bytes: &[u8]) -> i128 {
    stable_hash(bytes, 0).into()
}

/// Appends a length, which is 0 for null, and the value.
fn add_part<'a, T: KeyPart<'a>>(array: &'a dyn Array, words: &mut [i128], lengths: &mut [u8]) {
    #[inline(always)]
    fn part(short: &impl Fn(usize) -> (u128, usize), nulls: Option<&NullBuffer>, row: usize) -> (u128, u8) {
        let (bytes, len) = short(row);
        if nulls.is_some_and(|nulls| nulls.is_null(row)) { (0, 1) } else { (bytes | (len + 1) as u128, len as u8 + 1) }
    }
    let (short, is_first) = (T::short(T::values(array)), lengths.first() == Some(&0));
    let (nulls, rows) =
        (array.nulls().filter(|nulls| nulls.null_count() > 0), words.iter_mut().zip(lengths).enumerate());
    tuned(
        #[inline(always)]
        move || {
            if is_first {
                for (row, (word, length)) in rows {
                    let (part, len) = part(&short, nulls, row);
                    (*word, *length) = (part as i128 | i128::from(MARK) << 120, len);
                }
            } else {
                for (row, (word, length)) in rows {
                    let (part, len) = part(&short, nulls, row);
                    *word |= part.wrapping_shl(8 * u32::from(*length)) as i128;
                    *length = length.saturating_add(len);
                }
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
    encode(&fields.iter().map(|&(index, ty)| (batch.columns[index].clone(), ty)).collect::<Vec<_>>(), batch.len())
}

/// The keys of columns that start with what [`encode`] gave.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    pub(super) words: &'a [i128],
    long: Long<'a>,
}

#[derive(Clone, Copy)]
enum Long<'a> {
    Texts(&'a StringViewArray),
    Parts(&'a LargeBinaryArray),
}

impl<'a> Keys<'a> {
    pub fn of(columns: &'a [Column]) -> Self {
        let long = columns[0].array();
        Self {
            words: i128::values(columns[1].array()),
            long: long.as_string_view_opt().map_or_else(|| Long::Parts(long.as_binary()), Long::Texts),
        }
    }

    /// One row's whole key.
    #[inline(always)]
    pub fn bytes(&self, row: usize) -> &'a [u8] {
        match (&self.words[row], self.long) {
            (word, _) if !is_long(*word) => word.to_byte_slice(),
            (_, Long::Texts(texts)) => texts.value(row).as_bytes(),
            (_, Long::Parts(parts)) => parts.value(row),
        }
    }
}

#[inline(always)]
pub(super) fn is_long(word: i128) -> bool {
    word >= 0
}

/// One row's whole key.
pub fn bytes(keys: &[Column], row: usize) -> &[u8] {
    Keys::of(keys).bytes(row)
}

/// A hash of a key's [`bytes`] that is the same in every process.
pub fn stable_hash(key: &[u8], seed: u64) -> u64 {
    xxhash_rust::xxh3::xxh3_64_with_seed(key, seed)
}
