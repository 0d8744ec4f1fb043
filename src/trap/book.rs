//! A trap, indexed for browsing. Records stay on disk, and each costs two bytes of memory.

use std::{
    ops::Range,
    path::PathBuf,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

use regex::bytes::Regex;

use super::{
    Block, Blocks, Corrections, Group, Layout, Loaded, Tally, TrapRecord,
    grouping::{Causes, Groups},
};
use crate::error::{Error, Result};

/// How many blocks each thread takes before the caller has a turn.
const ROUND: usize = 48;

pub struct TrapBook {
    cutter: Blocks,
    blocks: Vec<Indexed>,
    groups: Groups,
    /// Each record's group. Records are numbered from 0, in file order.
    group_of: Vec<u16>,
    is_complete: bool,
    /// One for each thread.
    buffers: Vec<Vec<u8>>,
}

struct Indexed {
    block: Block,
    first_record: u32,
    lines: Range<u64>,
    /// How many of its records [`Loaded::has_joined_lines`].
    joined: usize,
}

impl TrapBook {
    /// Each path is a file, a folder or a glob.
    pub fn open(paths: &[PathBuf], corrections: &Corrections) -> Result<Self> {
        let buffers = vec![Vec::new(); crate::tuple::parallel::threads()];
        let (blocks, groups, group_of) = Default::default();
        Ok(Self { cutter: Blocks::open(paths, corrections)?, blocks, groups, group_of, is_complete: false, buffers })
    }

    /// Opens the trap and indexes all of it.
    pub fn read(paths: &[PathBuf], corrections: &Corrections) -> Result<Self> {
        let mut book = Self::open(paths, corrections)?;
        while !book.is_complete {
            book.index(8 * ROUND * book.buffers.len())?;
        }
        Ok(book)
    }

    pub fn layout(&self) -> &Layout {
        self.cutter.layout()
    }

    /// The files indexed so far.
    pub fn paths(&self) -> impl Iterator<Item = &PathBuf> {
        self.blocks.iter().filter(|indexed| indexed.block.starts_file()).map(|indexed| &indexed.block.part.path)
    }

    /// How many records have been indexed.
    pub fn count(&self) -> u32 {
        self.group_of.len() as u32
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// About how many bytes have been indexed, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        self.cutter.progress()
    }

    pub fn groups(&self) -> &[Group] {
        &self.groups.all
    }

    pub fn group_of(&self, record: u32) -> u16 {
        self.group_of[record as usize]
    }

    /// How many records took in a line that could also be a stray one.
    pub fn joined(&self) -> usize {
        self.blocks.iter().map(|indexed| indexed.joined).sum()
    }

    /// Indexes for a few milliseconds.
    pub fn index_more(&mut self) -> Result<()> {
        // The first records are wanted at once.
        self.index((self.blocks.len() * 4).clamp(1, ROUND * self.buffers.len()))
    }

    /// Indexes this many more blocks.
    fn index(&mut self, wanted: usize) -> Result<()> {
        let blocks =
            std::iter::from_fn(|| self.cutter.next_block().transpose()).take(wanted).collect::<Result<Vec<_>>>()?;
        self.is_complete = blocks.len() < wanted;
        let found = in_parallel(&blocks.iter().collect::<Vec<_>>(), &mut self.buffers, |loaded| {
            (
                Causes::of(loaded),
                loaded.lines,
                (0..loaded.len()).filter(|&index| loaded.has_joined_lines(index)).count(),
            )
        })?;
        for (block, (causes, lines, joined)) in blocks.into_iter().zip(found) {
            let first_line = self.blocks.last().filter(|_| !block.starts_file()).map_or(1, |last| last.lines.end);
            let lines = first_line..first_line + u64::from(lines);
            self.blocks.push(Indexed { block, first_record: self.count(), lines, joined });
            self.group_of.extend(self.groups.number(causes));
        }
        Ok(())
    }

    /// Notices what has been written since. Gives how many records stand, or nothing if the trap must be opened again.
    pub fn look_again(&mut self) -> Option<u32> {
        if self.cutter.look_again()? {
            self.is_complete = false;
            if let Some(last) = self.blocks.pop_if(|last| last.block.may_grow && self.cutter.take_back(&last.block)) {
                self.group_of.truncate(last.first_record as usize);
            }
        }
        Some(self.count())
    }

    fn block_of(&self, record: u32) -> usize {
        self.blocks.partition_point(|indexed| indexed.first_record <= record) - 1
    }

    /// Searches for a few milliseconds, from a record that an earlier call gave or from 0. Gives where to go on from.
    pub fn search(&mut self, wanted: &Regex, from: u32, hits: &mut Vec<u32>) -> Result<u32> {
        if from >= self.count() {
            return Ok(from);
        }
        let (first, count) = (self.block_of(from), self.count());
        let blocks = &self.blocks[first..self.blocks.len().min(first + ROUND * self.buffers.len())];
        let found = in_parallel(
            &blocks.iter().map(|indexed| &indexed.block).collect::<Vec<_>>(),
            &mut self.buffers,
            |loaded| {
                // A regex that threads share makes them queue for its scratch space.
                let wanted = wanted.clone();
                (0..loaded.len() as u32).filter(|&index| loaded.matches(index as usize, &wanted)).collect::<Vec<_>>()
            },
        )?;
        for (indexed, found) in blocks.iter().zip(found) {
            hits.extend(found.into_iter().map(|index| indexed.first_record + index));
        }
        Ok(self.blocks.get(first + blocks.len()).map_or(count, |next| next.first_record))
    }

    /// The groups that these records fall in, largest first. The numbers must be in order.
    pub fn tally(&self, records: impl Iterator<Item = u32>) -> Vec<Tally> {
        let mut tallies: Vec<Tally> =
            (0..self.groups().len() as u16).map(|group| Tally { group, count: 0, first: 0, last: 0 }).collect();
        records.for_each(|record| {
            let tally = &mut tallies[usize::from(self.group_of(record))];
            tally.first = if tally.count == 0 { record } else { tally.first };
            (tally.count, tally.last) = (tally.count + 1, record);
        });
        tallies.retain(|tally| tally.count > 0);
        tallies.sort_by_key(|tally| std::cmp::Reverse(tally.count));
        tallies
    }

    /// Reads records one at a time. It is quickest when their numbers are in order.
    pub fn visit<E: From<Error>>(
        &self,
        records: impl IntoIterator<Item = u32>,
        mut visit: impl FnMut(u32, TrapRecord) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut current: Option<(usize, Loaded)> = None;
        for record in records {
            let number = self.block_of(record);
            let indexed = &self.blocks[number];
            let loaded = match current.take() {
                Some((held, loaded)) if held == number => loaded,
                other => indexed.block.load(other.map(|(_, loaded)| loaded.into_buffer()).unwrap_or_default())?,
            };
            let index = (record - indexed.first_record) as usize;
            if index >= loaded.len() {
                return Err(Error::reading(&indexed.block.part.path, &std::io::Error::other("it has changed")).into());
            }
            visit(record, loaded.record(index, indexed.lines.start))?;
            current = Some((number, loaded));
        }
        Ok(())
    }

    /// Reads a few records, given in any order.
    pub fn records(&self, numbers: &[u32]) -> Result<Vec<TrapRecord>> {
        let mut order: Vec<usize> = (0..numbers.len()).collect();
        order.sort_by_key(|&place| numbers[place]);
        let (mut records, mut places) = (vec![None; numbers.len()], order.iter());
        self.visit(order.iter().map(|&place| numbers[place]), |_, record| {
            places.next().into_iter().for_each(|&place| records[place] = Some(record.clone()));
            Ok::<(), Error>(())
        })?;
        Ok(records.into_iter().flatten().collect())
    }
}

/// What `work` makes of each block, in order, on as many threads as there are buffers.
fn in_parallel<T: Send>(
    blocks: &[&Block],
    buffers: &mut [Vec<u8>],
    work: impl Fn(&Loaded) -> T + Sync,
) -> Result<Vec<T>> {
    let next = AtomicUsize::new(0);
    let share = |buffer: &mut Vec<u8>| {
        let mut done = Vec::new();
        while let number = next.fetch_add(1, Ordering::Relaxed)
            && let Some(block) = blocks.get(number)
        {
            let loaded = block.load(std::mem::take(buffer))?;
            done.push((number, work(&loaded)));
            *buffer = loaded.into_buffer();
        }
        Ok(done)
    };
    let Some((own, others)) = buffers.split_first_mut() else { return Ok(Vec::new()) };
    let mut done = thread::scope(|scope| {
        let helpers: Vec<_> = others
            .iter_mut()
            .take(blocks.len().saturating_sub(1))
            .map(|buffer| scope.spawn(|| share(buffer)))
            .collect();
        let mut done = share(own)?;
        for helper in helpers {
            done.extend(helper.join().unwrap_or_else(|_| Err(Error::internal("reading a trap panicked")))?);
        }
        Ok::<_, Error>(done)
    })?;
    done.sort_unstable_by_key(|(number, _)| *number);
    Ok(done.into_iter().map(|(_, made)| made).collect())
}
