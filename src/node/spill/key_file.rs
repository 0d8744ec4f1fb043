use std::{
    fs::File,
    io::{self, BufWriter, Write},
};

use super::{failed, scratch};
use crate::{error::Result, format::read_at, tuple::keys::stable_hash};

const KEYS_IN_BUCKET: usize = 12;
/// Sets these files' hash apart from the ones that dealt keys to this process.
const SEED: u64 = u64::MAX;

/// Keys with values, found by one read each. It keeps two bytes of memory for each entry.
pub struct KeyFile {
    file: File,
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    end: u64,
    /// A Bloom filter, which spares most absent keys their read.
    filter: [u64; 2],
}

impl KeyFile {
    /// `value` appends an entry's value to some bytes.
    pub fn of<'a>(
        len: usize,
        key: impl Fn(usize) -> &'a [u8],
        mut value: impl FnMut(usize, &mut Vec<u8>),
    ) -> Result<Self> {
        let (file, mut buckets) = (scratch()?, vec![Bucket::default(); len / KEYS_IN_BUCKET + 1]);
        let bucket_of = |entry: usize| {
            let (bucket, bits) = place(key(entry), buckets.len());
            buckets[bucket].filter = [0, 1].map(|word| buckets[bucket].filter[word] | bits[word]);
            (bucket as u32, entry as u32)
        };
        let mut entries: Vec<(u32, u32)> = (0..len).map(bucket_of).collect();
        entries.sort_unstable();
        let (mut out, mut bytes, mut end) = (BufWriter::with_capacity(64 << 10, &file), Vec::new(), 0);
        for (bucket, entry) in entries {
            let key = key(entry as usize);
            bytes.clear();
            value(entry as usize, &mut bytes);
            let lengths = [key.len(), bytes.len()].map(|len| (len as u32).to_le_bytes());
            [lengths.as_flattened(), key, &bytes].iter().try_for_each(|part| out.write_all(part)).map_err(failed)?;
            end += (8 + key.len() + bytes.len()) as u64;
            buckets[bucket as usize].end = end;
        }
        out.flush().map_err(failed)?;
        drop(out);
        (1..buckets.len()).for_each(|bucket| buckets[bucket].end = buckets[bucket].end.max(buckets[bucket - 1].end));
        Ok(Self { file, buckets })
    }

    /// Visits the value of each entry with this key, in the order that they were given.
    pub fn find(&self, wanted: &[u8], mut visit: impl FnMut(&[u8])) -> Result<()> {
        let (bucket, bits) = place(wanted, self.buckets.len());
        let Bucket { end, filter } = self.buckets[bucket];
        if (bits[0] & !filter[0]) | (bits[1] & !filter[1]) != 0 {
            return Ok(());
        }
        let start = bucket.checked_sub(1).map_or(0, |before| self.buckets[before].end);
        let mut bytes = vec![0; (end - start) as usize];
        read_at(&self.file, &mut bytes, start).map_err(failed)?;
        let mut rest = bytes.as_slice();
        while !rest.is_empty() {
            let (key, value) = next_entry(&mut rest).ok_or_else(|| failed(io::ErrorKind::InvalidData.into()))?;
            if key == wanted {
                visit(value);
            }
        }
        Ok(())
    }
}

fn next_entry<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let mut length = || Some(u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?) as usize);
    let (key, value) = (length()?, length()?);
    Some((bytes.split_off(..key)?, bytes.split_off(..value)?))
}

/// A key's bucket, and its bits in that bucket's filter.
fn place(key: &[u8], buckets: usize) -> (usize, [u64; 2]) {
    let hash = stable_hash(key, SEED);
    let bit = |index: u32| 1 << (hash >> (6 * index) & 63);
    ((((hash >> 32) * buckets as u64) >> 32) as usize, [bit(0) | bit(1) | bit(2), bit(3) | bit(4)])
}
