//! Cutting a trap's files into blocks. This goes in order, and reads only around each cut where the layout allows.

use std::{
    collections::VecDeque,
    fs::{self, File},
    io::{self, Read, Seek},
    path::{Path, PathBuf},
    sync::Arc,
};

use tempfile::NamedTempFile;

use super::{
    Block, Corrections, Layout, Part,
    block::NoteRun,
    companion::{Companion, header_of},
    detect::{SAMPLE_BYTES, detect, is_trap},
    part::Store,
    splitter::Splitter,
};
use crate::{
    error::{Error, Phase, Result},
    format::{COMPANION_SUFFIX, InputFile, Listing, chunk::MAX_RECORD_BYTES, tail, with_suffix},
};

const BLOCK_BYTES: u64 = 256 << 10;
/// How far past a block's nominal end to look for a record's start, at first.
const SLACK_BYTES: u64 = 4 << 10;
const OPEN_FILES: usize = 32;

pub struct Blocks {
    waiting: VecDeque<Arc<InputFile>>,
    corrections: Corrections,
    /// For the files that have no companion to say otherwise.
    splitter: Arc<Splitter>,
    keeps_files_open: bool,
    current: Option<Reading>,
    /// Where packed files are unpacked, one after another.
    unpacked: Option<Arc<File>>,
    _piped: Vec<NamedTempFile>,
    window: Vec<u8>,
    size: u64,
    bytes_before: u64,
}

struct Reading {
    file: Arc<InputFile>,
    part: Arc<Part>,
    companion: Option<Companion>,
    /// What is still to be unpacked, and where to.
    unpacking: Option<(Box<dyn Read + Send>, Arc<File>)>,
    is_plain: bool,
    offset: u64,
    len: u64,
}

impl Blocks {
    /// Each path is a file, a folder or a glob.
    pub fn open(paths: &[PathBuf], corrections: &Corrections) -> Result<Self> {
        let listings = paths.iter().map(|path| Listing::of(path)).collect::<Result<Vec<_>>>()?;
        let files = listings.iter().flat_map(data_files).collect();
        Self::of_files(files, corrections).map_err(|error| error.in_phase(Phase::Frontend))
    }

    pub fn over(listing: &Listing, corrections: &Corrections) -> Result<Self> {
        Self::of_files(data_files(listing), corrections)
    }

    fn of_files(mut files: VecDeque<Arc<InputFile>>, corrections: &Corrections) -> Result<Self> {
        let mut piped = Vec::new();
        for file in files.iter_mut().filter(|file| file.fingerprint.is_none()) {
            let mut copy = NamedTempFile::new().map_err(|error| Error::writing(&std::env::temp_dir(), &error))?;
            file.open_text(None, Arc::default())
                .and_then(|mut text| io::copy(&mut text, &mut copy))
                .map_err(|error| file.error(&error))?;
            *file = Arc::new(InputFile::pin(copy.path(), file.name.clone())?);
            piped.push(copy);
        }
        let layout = match files.front().and_then(|file| header_of(&file.path)) {
            Some(header) => corrections.applied_to(header.layout),
            None => detect(&sample_of(&files)?, files.front().map_or("", |file| &file.name), corrections),
        };
        Ok(Self {
            keeps_files_open: files.len() <= OPEN_FILES,
            size: files.iter().map(|file| file.size()).sum(),
            waiting: files,
            corrections: corrections.clone(),
            splitter: Arc::new(Splitter::new(layout)),
            current: None,
            unpacked: None,
            _piped: piped,
            window: Vec::new(),
            bytes_before: 0,
        })
    }

    pub fn layout(&self) -> &Layout {
        &self.splitter.layout
    }

    /// About how many of the files' bytes have been cut, and how many there are.
    pub fn progress(&self) -> (u64, u64) {
        let within = self.current.as_ref().map_or(0, |reading| reading.offset.min(reading.file.size()));
        (self.bytes_before + within, self.size)
    }

    pub fn next_block(&mut self) -> Result<Option<Block>> {
        loop {
            if let Some(reading) = &mut self.current
                && let Some(block) = reading.next(&mut self.window)?
            {
                return Ok(Some(block));
            }
            let Some(file) = self.waiting.pop_front() else { return Ok(None) };
            self.bytes_before += self.current.as_ref().map_or(0, |reading| reading.file.size());
            self.current = Some(self.begin(file)?);
        }
    }

    /// Takes in what has been added to the last file. Gives whether there is any, or nothing if the file was replaced.
    pub fn look_again(&mut self) -> Option<bool> {
        let Some(reading) = self.current.as_mut().filter(|_| self.waiting.is_empty()) else { return Some(false) };
        let now = fs::metadata(&reading.file.path).ok().filter(|now| tail::inode(now) == reading.file.inode)?;
        let known = if reading.is_plain { reading.len } else { reading.file.size() };
        let more = now.len().checked_sub(known)?;
        // A layout that was guessed from very little is worth guessing again.
        if more > 0 && (!reading.is_plain || (reading.companion.is_none() && known < SAMPLE_BYTES as u64)) {
            return None;
        }
        (reading.len, self.size) = (reading.len + more, self.size + more);
        Some(more > 0)
    }

    /// Makes the block the next to be cut, if it is of the file being read. It must be the last one given.
    pub fn take_back(&mut self, block: &Block) -> bool {
        let reading = self.current.as_mut().filter(|reading| Arc::ptr_eq(&reading.part, &block.part));
        reading.map(|reading| reading.offset = block.range.start).is_some()
    }

    fn begin(&mut self, file: Arc<InputFile>) -> Result<Reading> {
        let (path, companion) = (&file.path, Companion::open(&file.path)?);
        let (start, mut raw_start) = (start_of(&file, 64)?, Vec::new());
        File::open(path)
            .and_then(|raw| raw.take(start.len() as u64).read_to_end(&mut raw_start))
            .map_err(|error| file.error(&error))?;
        let is_plain = start == raw_start && (start.len() as u64) >= file.size().min(64);
        let (text, unpacking) = match is_plain {
            true => (Store::open(path, self.keeps_files_open), None),
            false => {
                let (into, base) =
                    self.unpacked_end().map_err(|error| Error::writing(&std::env::temp_dir(), &error))?;
                let text = file.open_text(None, Arc::default()).map_err(|error| file.error(&error))?;
                (Store::within(path, into.clone(), base), Some((text, into)))
            }
        };
        let header = companion.as_ref().map(|companion| Arc::new(companion.header.clone()));
        let own = header.as_ref().map(|header| self.corrections.applied_to(header.layout.clone()));
        let splitter = own
            .filter(|own| own != self.layout())
            .map_or_else(|| self.splitter.clone(), |own| Arc::new(Splitter::new(own)));
        let notes = Store::open(&with_suffix(path, COMPANION_SUFFIX), self.keeps_files_open && header.is_some());
        let part = Arc::new(Part { path: path.clone(), header, splitter, text, notes });
        Ok(Reading {
            len: if is_plain { file.size() } else { 0 },
            file,
            part,
            companion,
            unpacking,
            is_plain,
            offset: 0,
        })
    }

    fn unpacked_end(&mut self) -> io::Result<(Arc<File>, u64)> {
        let file = self.unpacked.clone().map_or_else(|| tempfile::tempfile().map(Arc::new), Ok)?;
        self.unpacked = Some(file.clone());
        file.metadata().map(|metadata| (file.clone(), metadata.len()))
    }
}

impl Reading {
    fn next(&mut self, window: &mut Vec<u8>) -> Result<Option<Block>> {
        let (start, end) = (self.offset, self.find_cut(window)?);
        if start == end {
            return Ok(None);
        }
        let mut block = Block::new(self.part.clone(), start..end, end == self.len);
        if let Some(companion) = &mut self.companion {
            let len = self.part.text.read(start..end, window, 0)?;
            // A last line that may be unfinished goes in a block of its own, which can be read again.
            let whole = memchr::memrchr(b'\n', &window[..len]).map(|end| end + 1);
            let text = &window[..whole.unwrap_or(len)];
            (block.range.end, block.may_grow) = (start + text.len() as u64, whole.is_none());
            for (record, number) in self.part.splitter.records(text).0.into_iter().zip(0..) {
                let found = companion.claim(&text[record.bytes]).map_err(|error| self.file.error(&error))?;
                found.into_iter().for_each(|bytes| NoteRun::add(&mut block.notes, number, bytes));
            }
            block.inputs = companion.inputs.clone();
        }
        self.offset = block.range.end;
        Ok(Some(block))
    }

    fn find_cut(&mut self, window: &mut Vec<u8>) -> Result<u64> {
        let (part, nominal) = (self.part.clone(), self.offset + BLOCK_BYTES);
        let (from, mut slack) =
            if part.splitter.cuts_anywhere() { (nominal, SLACK_BYTES) } else { (self.offset, BLOCK_BYTES) };
        loop {
            self.unpack_to(nominal + slack + 1)?;
            if nominal + slack >= self.len {
                return Ok(self.len);
            }
            let len = part.text.read(from..nominal + slack, window, 0)?;
            if let Some(cut) = part.splitter.cut(&window[..len], (nominal - from) as usize) {
                return Ok(from + cut as u64);
            }
            if slack >= MAX_RECORD_BYTES as u64 {
                return Ok(from + memchr::memrchr(b'\n', &window[..len]).map_or(len, |end| end + 1) as u64);
            }
            slack *= 4;
        }
    }

    fn unpack_to(&mut self, wanted: u64) -> Result<()> {
        let Some((text, into)) = self.unpacking.as_mut().filter(|_| self.len < wanted) else { return Ok(()) };
        let mut into = io::BufWriter::with_capacity(64 << 10, &**into);
        let copied =
            into.seek(io::SeekFrom::End(0)).and_then(|_| io::copy(&mut text.take(wanted - self.len), &mut into));
        let flushed = copied.and_then(|len| io::Write::flush(&mut into).map(|()| len));
        self.len += flushed.map_err(|error| self.file.error(&error))?;
        Ok(())
    }
}

fn start_of(file: &InputFile, len: usize) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let read = file.open_text(None, Arc::default()).and_then(|text| text.take(len as u64).read_to_end(&mut start));
    read.map(|_| start).map_err(|error| file.error(&error))
}

/// The start of the first files, with a header that each repeats only once.
fn sample_of(files: &VecDeque<Arc<InputFile>>) -> Result<Vec<u8>> {
    let first_line = |text: &[u8]| memchr::memchr(b'\n', text).map_or(text.len(), |end| end + 1);
    let mut sample = Vec::new();
    for file in files.iter().filter(|file| file.size() > 0).take(OPEN_FILES) {
        let start = start_of(file, SAMPLE_BYTES.saturating_sub(sample.len()))?;
        let repeats = !sample.is_empty() && start[..first_line(&start)] == sample[..first_line(&sample)];
        sample.extend_from_slice(&start[if repeats { first_line(&start) } else { 0 }..]);
    }
    Ok(sample)
}

/// Whether the path is a trap file, or a folder of them.
pub fn is_trap_at(path: &Path) -> bool {
    let files = Listing::of(path).map(|listing| data_files(&listing)).unwrap_or_default();
    let is_marked =
        |file: &Arc<InputFile>| file.name.ends_with(".trap") || with_suffix(&file.path, COMPANION_SUFFIX).exists();
    (!files.is_empty() && files.iter().all(is_marked)) || sample_of(&files).is_ok_and(|sample| is_trap(&sample))
}

/// Hadoop marks its own files in a folder with an underscore.
fn data_files(listing: &Listing) -> VecDeque<Arc<InputFile>> {
    listing
        .files
        .iter()
        .filter(|file| listing.single_file().is_some() || !file.name.starts_with('_'))
        .cloned()
        .collect()
}
