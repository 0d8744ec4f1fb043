//! Entries on disk, in the order of their keys' hashes, found by one read each.

use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
};

use super::{failed, scratch};
use crate::{
    error::Result,
    format::read_at,
    tuple::{keys::stable_hash, processor::fetch_ahead},
};

const KEYS_IN_BUCKET: usize = 12;
const BUFFER_BYTES: usize = 64 << 10;
/// Sets these files' hash apart from the ones that dealt keys to this process.
const SEED: u64 = u64::MAX;

/// It keeps two bytes of memory for each entry.
pub struct KeyFile {
    file: File,
    len: usize,
    buckets: Vec<Bucket>,
}

#[derive(Clone, Copy, Default)]
struct Bucket {
    end: u64,
    /// A Bloom filter, which spares most absent keys their read.
    filter: [u64; 2],
}

/// A key with its hash.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    key: &'a [u8],
    hash: u64,
}

impl<'a> Wanted<'a> {
    pub fn new(key: &'a [u8]) -> Self {
        Self { key, hash: stable_hash(key, SEED) }
    }

    /// Entries are stored in this order, whatever the number of buckets.
    fn rank(self) -> u64 {
        self.hash >> 32
    }

    fn bucket(self, buckets: usize) -> usize {
        ((self.rank() * buckets as u64) >> 32) as usize
    }

    fn bits(self) -> [u64; 2] {
        let bit = |index: u32| 1 << (self.hash >> (6 * index) & 63);
        [bit(0) | bit(1) | bit(2), bit(3) | bit(4)]
    }
}

impl KeyFile {
    /// `value` appends an entry's value to some bytes.
    pub fn of<'a>(
        len: usize,
        key: impl Fn(usize) -> &'a [u8],
        mut value: impl FnMut(usize, &mut Vec<u8>),
    ) -> Result<Self> {
        let mut order: Vec<u64> = (0..len).map(|entry| Wanted::new(key(entry)).rank() << 32 | entry as u64).collect();
        order.sort_unstable();
        let (mut writer, mut bytes) = (Writer::new(len)?, Vec::new());
        for entry in order.into_iter().map(|entry| entry as u32 as usize) {
            bytes.clear();
            value(entry, &mut bytes);
            writer.add(Wanted::new(key(entry)), &bytes).map_err(failed)?;
        }
        writer.finish().map_err(failed)
    }

    /// Entries with one key stay in the order of their files.
    pub fn merged(files: &[&Self]) -> Result<Self> {
        let mut writer = Writer::new(files.iter().map(|file| file.len).sum())?;
        let mut merge = || {
            let mut heads = files.iter().map(|file| Head::new(file)).collect::<io::Result<Vec<_>>>()?;
            while let Some(head) = heads.iter_mut().min_by_key(|head| head.rank).filter(|head| head.rank != Head::ENDED)
            {
                writer.add(Wanted::new(&head.key), &head.value)?;
                head.advance()?;
            }
            Ok(())
        };
        merge().and_then(|()| writer.finish()).map_err(failed)
    }

    /// Visits each entry that has one of these keys, with the key's place among them. A key's entries come in the order given.
    pub fn find(&self, wanted: &[Wanted], mut visit: impl FnMut(usize, &[u8])) -> Result<()> {
        let (buckets, mut bytes) = (&self.buckets, Vec::new());
        fetch_ahead(buckets, wanted.iter().map(|wanted| wanted.bucket(buckets.len())));
        for (place, wanted) in wanted.iter().enumerate() {
            let (bucket, bits) = (wanted.bucket(buckets.len()), wanted.bits());
            let Bucket { end, filter } = buckets[bucket];
            if (bits[0] & !filter[0]) | (bits[1] & !filter[1]) != 0 {
                continue;
            }
            let start = bucket.checked_sub(1).map_or(0, |before| buckets[before].end);
            bytes.resize((end - start) as usize, 0);
            read_at(&self.file, &mut bytes, start).map_err(failed)?;
            let mut rest = bytes.as_slice();
            while !rest.is_empty() {
                let (key, value) = next_entry(&mut rest).ok_or_else(|| failed(io::ErrorKind::InvalidData.into()))?;
                if key == wanted.key {
                    visit(place, value);
                }
            }
        }
        Ok(())
    }
}

fn next_entry<'a>(bytes: &mut &'a [u8]) -> Option<(&'a [u8], &'a [u8])> {
    let mut part = || {
        let len = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
        bytes.split_off(..len as usize)
    };
    Some((part()?, part()?))
}

/// Takes entries by rank, and writes the key and the value each after its length.
struct Writer {
    out: BufWriter<File>,
    len: usize,
    end: u64,
    buckets: Vec<Bucket>,
}

impl Writer {
    fn new(len: usize) -> Result<Self> {
        let buckets = vec![Bucket::default(); len / KEYS_IN_BUCKET + 1];
        Ok(Self { out: BufWriter::with_capacity(BUFFER_BYTES, scratch()?), len, end: 0, buckets })
    }

    fn add(&mut self, key: Wanted, value: &[u8]) -> io::Result<()> {
        for part in [key.key, value] {
            self.out.write_all(&(part.len() as u32).to_le_bytes())?;
            self.out.write_all(part)?;
            self.end += 4 + part.len() as u64;
        }
        let (bits, bucket) = (key.bits(), key.bucket(self.buckets.len()));
        self.buckets[bucket] =
            Bucket { end: self.end, filter: [0, 1].map(|word| self.buckets[bucket].filter[word] | bits[word]) };
        Ok(())
    }

    fn finish(self) -> io::Result<KeyFile> {
        let Self { out, len, mut buckets, .. } = self;
        (1..buckets.len()).for_each(|bucket| buckets[bucket].end = buckets[bucket].end.max(buckets[bucket - 1].end));
        Ok(KeyFile { file: out.into_inner()?, len, buckets })
    }
}

/// A file's next entry.
struct Head<'a> {
    rest: BufReader<&'a File>,
    left: usize,
    rank: u64,
    key: Vec<u8>,
    value: Vec<u8>,
}

impl<'a> Head<'a> {
    const ENDED: u64 = u64::MAX;

    fn new(file: &'a KeyFile) -> io::Result<Self> {
        let mut rest = BufReader::with_capacity(BUFFER_BYTES, &file.file);
        rest.rewind()?;
        let mut head = Self { rest, left: file.len, rank: 0, key: Vec::new(), value: Vec::new() };
        head.advance().map(|()| head)
    }

    fn advance(&mut self) -> io::Result<()> {
        let Some(left) = self.left.checked_sub(1) else {
            self.rank = Self::ENDED;
            return Ok(());
        };
        for part in [&mut self.key, &mut self.value] {
            let mut len = [0; 4];
            self.rest.read_exact(&mut len)?;
            part.resize(u32::from_le_bytes(len) as usize, 0);
            self.rest.read_exact(part)?;
        }
        (self.left, self.rank) = (left, Wanted::new(&self.key).rank());
        Ok(())
    }
}
