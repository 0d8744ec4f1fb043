//! The ways a node can run. The engine knows these and nothing about any one kind.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use super::{ChangeTable, Emission, Output, Split, spill::SortField};
use crate::{
    error::Result,
    format::{Destination, InputFile, Records, tail::Bookmark},
    tuple::{Batch, Column, Type, keys},
};

#[derive(Clone)]
pub enum Shape {
    Source(Arc<dyn Source>),
    /// Pure, so it runs on any worker. One operation for each input.
    Map(Vec<Arc<dyn Operation>>),
    /// Has state, so it sees batch after batch. The function makes that state for a run.
    Ordered(Arc<dyn Fn() -> Box<dyn Ordered> + Send + Sync>),
    /// Takes all of its input, and then emits as the start of a later stage.
    Blocking(Arc<dyn Blocking>),
    /// Blocking on its second input, and a map on its first.
    Join(Arc<dyn Join>),
    Sink(Arc<dyn Sink>),
}

impl Shape {
    pub fn map(operation: impl Fn(&Batch, &Context) -> Output + Send + Sync + 'static) -> Self {
        Self::Map(vec![Arc::new(operation)])
    }

    /// A source of records that are already made.
    pub fn batches(batches: Vec<Records>) -> Self {
        Self::Source(Arc::new(batches))
    }

    /// Each run starts from a copy of this state.
    pub fn ordered(state: impl Ordered + Clone + Sync + 'static) -> Self {
        Self::Ordered(Arc::new(move || Box::new(state.clone())))
    }
}

/// What an operation may know about a batch beyond its rows.
pub struct Context<'a> {
    /// The file that the rows came from.
    pub file: Option<&'a InputFile>,
}

/// Must give the same answer however its input is cut into batches, and may be run twice on a row.
pub trait Operation: Send + Sync {
    fn run(&self, input: &Batch, context: &Context) -> Output;
}

impl<F: Fn(&Batch, &Context) -> Output + Send + Sync> Operation for F {
    fn run(&self, input: &Batch, context: &Context) -> Output {
        self(input, context)
    }
}

pub trait Ordered: Send {
    /// `keys` has the rows' encoded [`Self::key`], if there is one.
    fn run(&mut self, input: &Batch, keys: &[Column]) -> Output;

    /// The fields that it tells rows apart by. A worker encodes them before it waits for its turn.
    fn key(&self) -> Option<&[(usize, Type)]> {
        None
    }

    /// The same as [`Self::run`], where no worker has prepared the rows.
    fn take(&mut self, input: &Batch) -> Output {
        let keys = keys::of_fields(input, self.key().unwrap_or_default());
        self.run(input, &keys)
    }

    /// How many bytes it may hold before it uses the disk.
    fn set_memory(&mut self, _memory: usize) {}

    /// Whether all that it does is to pass each key's first row and reject the others.
    fn is_distinct(&self) -> bool {
        false
    }

    /// The table that its output describes, if it keeps one.
    fn table(&mut self) -> Option<&mut ChangeTable> {
        None
    }
}

pub trait Source: Send + Sync {
    fn open(&self) -> Box<dyn Feed>;

    /// A feed that waits for more until it is cancelled, starting after a bookmark if there is one.
    fn follow(&self, _resume: Option<Bookmark>, _cancelled: Arc<AtomicBool>) -> Option<Box<dyn Feed>> {
        None
    }

    /// The declared fields that no record has had so far.
    fn never_found(&self) -> Vec<String> {
        Vec::new()
    }

    /// Cuts its input between records, into pieces of about `bytes`. They must be read in batches of the same size.
    fn splits(&self, _bytes: u64, _size: Size) -> Result<Vec<Split>> {
        Ok(vec![Split::WHOLE])
    }

    fn open_split(&self, _split: Split) -> Box<dyn Feed> {
        self.open()
    }
}

/// The start of a stage. It is asked for one parcel at a time, in order.
pub trait Feed: Send {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>>;

    /// Whether the next parcel can be had without waiting, and shares so much with the last that one worker had best take both.
    fn continues(&self) -> bool {
        false
    }
}

impl Source for Vec<Records> {
    fn open(&self) -> Box<dyn Feed> {
        Box::new(self.clone().into_iter())
    }
}

impl Feed for std::vec::IntoIter<Records> {
    fn next(&mut self, _: Size) -> Result<Option<Parcel>> {
        Ok(Iterator::next(self).map(|records| -> Parcel { Box::new(|| Ok(records)) }))
    }
}

/// The rest of the work of making one batch, which any worker can do.
pub type Parcel = Box<dyn FnOnce() -> Result<Records> + Send>;

/// How large a batch should be: in bytes where it is cut from text, and otherwise in rows.
#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
pub struct Size {
    pub bytes: usize,
    pub rows: usize,
}

impl Default for Size {
    /// Small enough to stay in one core's cache, and large enough that handing it over costs little.
    fn default() -> Self {
        Self { bytes: 352 << 10, rows: 4096 }
    }
}

pub trait Blocking: Send + Sync {
    /// The pure part of taking in a batch. The output's one port is what [`Gathering::consume`] gets.
    fn prepare(&self, input: &Batch) -> Output;
    /// `memory` is how many bytes it may hold before it uses the disk.
    fn start(&self, memory: usize) -> Box<dyn Gathering>;

    /// How several machines can share its work, if they can.
    fn spread(&self) -> Option<Spread> {
        None
    }

    fn tracker(&self) -> Option<Box<dyn Tracker>> {
        None
    }
}

pub enum Spread {
    /// It gives its rows back as they came.
    InOrder,
    /// It sorts by these. With none, one machine must see every row.
    Sorted(Vec<SortField>),
    /// It gives a row for each key, and its prepared rows start with that key. The gathering takes them with an ascending
    /// number as one more column, and gives each row its faults and then the number of its key's first row.
    ByKey(Box<dyn Fn(usize) -> Box<dyn Gathering>>),
}

/// Works out where each row that a blocking node takes in comes out. Only a question about lineage pays for it.
pub trait Tracker {
    fn consume(&mut self, prepared: &Batch);
    /// For each row consumed, the emitted row that it is part of, counted from 0. Nothing where it was left out.
    fn finish(self: Box<Self>) -> Vec<Option<u32>>;
}

pub trait Gathering: Send {
    fn consume(&mut self, prepared: &Batch) -> Result<()>;
    fn emit(self: Box<Self>) -> Result<Emission>;

    /// A copy, from which the debugger learns what the node would emit so far.
    fn duplicate(&self) -> Option<Box<dyn Gathering>> {
        None
    }

    /// Whether it is small enough for the debugger to keep a copy once it has started to emit.
    fn is_summary(&self) -> bool {
        false
    }
}

pub trait Join: Send + Sync {
    /// The pure part of taking in a batch of the lookup.
    fn prepare(&self, lookup: &Batch) -> Output;
    fn start(&self, memory: usize) -> Box<dyn Lookup>;
    /// Whether lookup rows that matched nothing are emitted after the stream has ended.
    fn emits_leftovers(&self) -> bool;
}

pub trait Lookup: Send {
    fn consume(&mut self, prepared: &Batch) -> Result<()>;
    /// The operation for the stream. No more is consumed after this.
    fn probe(&mut self) -> Arc<dyn Operation>;
    fn leftovers(&mut self) -> Emission;
    /// For each row that the stream gives, the lookup row that it is paired with, counted from 0.
    fn partners(&mut self, stream: &Batch) -> Vec<Option<u32>>;
    /// The same for the leftovers.
    fn leftover_rows(&mut self) -> Vec<u32>;

    /// Takes every other row as matched, by a stream that it has not seen.
    fn keep_leftovers(&mut self, rows: &[u32]);
}

pub trait Sink: Send + Sync {
    /// The pure part of writing a batch. The output's one port is what [`SinkWriter::write`] gets.
    fn prepare(&self, input: &Batch) -> Output;
    fn open(&self, destination: Destination) -> io::Result<Box<dyn SinkWriter>>;

    /// A writer that adds rows to what an earlier run wrote, where the format allows that.
    fn resume(&self, _destination: Destination) -> Option<Box<dyn SinkWriter>> {
        None
    }
}

pub trait SinkWriter: Send {
    fn write(&mut self, prepared: &Batch) -> io::Result<()>;
    /// Hands on what was written, where the format allows.
    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()>;
}
