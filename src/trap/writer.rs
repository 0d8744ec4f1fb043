use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use super::{
    Failed, Header, Layout, RunInfo, Spelled, Spellings, TrapProps,
    companion::{self, InputLine, header_of},
    shelf,
};
use crate::{
    error::{Error, Result},
    format::{
        COMPANION_SUFFIX, Destination, InputFile, PARTIAL_SUFFIX, STANDARD_STREAM, Staged, identity, open_for_append,
        with_suffix,
    },
};

/// Spells failures into a trap and its companion.
pub struct TrapEncoder {
    props: TrapProps,
    trap: BufWriter<Box<dyn Write + Send>>,
    companion: BufWriter<Box<dyn Write + Send>>,

    /// The input that the companion last described.
    input: Option<Arc<InputFile>>,
}

impl TrapEncoder {
    /// Without `run`, the companion already has its header.
    pub fn new(
        props: TrapProps,
        run: Option<&RunInfo>,
        [trap, companion]: [Box<dyn Write + Send>; 2],
    ) -> io::Result<Self> {
        let buffered = |file| BufWriter::with_capacity(64 << 10, file);
        let mut companion = buffered(companion);
        if let Some(run) = run {
            serde_json::to_writer(
                &mut companion,
                &Header { version: companion::VERSION, layout: Layout::ours(&props), run: run.clone() },
            )?;
            companion.write_all(b"\n")?;
        }
        Ok(Self { props, trap: buffered(trap), companion, input: None })
    }

    pub fn write(&mut self, failed: &Failed) -> io::Result<()> {
        let (spellings, spelled) = Spellings::of(failed, &self.props);
        self.copy(&spellings, spelled)
    }

    /// It must have been spelled with this trap's properties.
    fn copy(&mut self, spellings: &Spellings, spelled: Spelled) -> io::Result<()> {
        if let Some((source, input)) = spellings.input(spelled)
            && self.input.as_ref().is_none_or(|old| !Arc::ptr_eq(old, input))
        {
            serde_json::to_writer(&mut self.companion, &InputLine::of(source, input))?;
            self.companion.write_all(b"\n")?;
            self.input = Some(input.clone());
        }
        self.companion.write_all(spellings.note(spelled))?;
        if self.trap.buffer().len() + spellings.line(spelled).len() >= self.trap.capacity() {
            self.flush()?;
        }
        self.trap.write_all(spellings.line(spelled))
    }

    /// The companion goes first, so that whoever sees a trap line can find its note.
    pub fn flush(&mut self) -> io::Result<()> {
        self.companion.flush().and_then(|()| self.trap.flush())
    }
}

/// One trap for the length of a run. Nothing is created until the first failure.
pub struct TrapWriter {
    path: PathBuf,
    props: TrapProps,
    run: Arc<RunInfo>,
    encoder: Option<TrapEncoder>,
    /// The trap and its companion, unless the trap is a pipe or a device.
    staged: Option<[Staged; 2]>,
    /// Records go straight onto the end of the trap that is there.
    appends: bool,
}

impl TrapWriter {
    pub fn new(path: &Path, props: TrapProps, run: Arc<RunInfo>) -> Self {
        let path = if Destination::is_stream(path) { path.to_owned() } else { identity(path) };
        Self { path, props, run, encoder: None, staged: None, appends: false }
    }

    /// A writer that goes on with an earlier trap if that is laid out alike, and otherwise shelves it.
    pub fn appending(path: &Path, props: TrapProps, run: Arc<RunInfo>) -> Result<Self> {
        let writer = Self { appends: !Destination::is_stream(path), ..Self::new(path, props, run) };
        if writer.appends && header_of(&writer.path).is_none_or(|earlier| earlier.layout != Layout::ours(&writer.props))
        {
            shelf::clear(&writer.path, &writer.path, &writer.run)?;
        }
        Ok(writer)
    }

    /// The trap's path, if anything was written to it.
    pub fn written(&self) -> Option<&Path> {
        self.encoder.as_ref().map(|_| self.path.as_path())
    }

    pub fn write(&mut self, failed: &Failed) -> Result<()> {
        let (spellings, spelled) = Spellings::of(failed, &self.props);
        self.copy(&spellings, spelled)
    }

    /// It must have been spelled with this trap's properties.
    pub fn copy(&mut self, spellings: &Spellings, spelled: Spelled) -> Result<()> {
        let encoder = match &mut self.encoder {
            Some(encoder) => encoder,
            None => {
                let is_begun = self.appends && self.path.metadata().is_ok_and(|trap| trap.len() > 0);
                let files = self.open(is_begun)?;
                let encoder = TrapEncoder::new(self.props.clone(), Some(&*self.run).filter(|_| !is_begun), files);
                self.encoder.insert(encoder.map_err(|error| Error::writing(&self.path, &error))?)
            }
        };
        encoder.copy(spellings, spelled).map_err(|error| Error::writing(&self.path, &error))
    }

    fn open(&mut self, is_begun: bool) -> Result<[Box<dyn Write + Send>; 2]> {
        let unwritable = |error| Error::writing(&self.path, &error);
        if self.path == Path::new(STANDARD_STREAM) {
            return Ok([Box::new(io::stdout()), Box::new(io::sink())]);
        }
        if Destination::is_stream(&self.path) {
            return Ok([
                Box::new(File::options().append(true).open(&self.path).map_err(unwritable)?),
                Box::new(io::sink()),
            ]);
        }
        if self.appends {
            let [trap, companion] =
                [self.path.clone(), with_suffix(&self.path, COMPANION_SUFFIX)].map(|path| open_for_append(&path));
            let companion = companion.and_then(|file| if is_begun { Ok(file) } else { file.set_len(0).map(|()| file) });
            return Ok([Box::new(trap.map_err(unwritable)?), Box::new(companion.map_err(unwritable)?)]);
        }
        let (trap, companion) =
            (Staged::create(&self.path)?, Staged::create(&with_suffix(&self.path, COMPANION_SUFFIX))?);
        // The companion holds the same records, so it must be no easier to read.
        companion.take_permissions_of(&self.path).map_err(unwritable)?;
        let files: [Box<dyn Write + Send>; 2] = [Box::new(trap.file()?), Box::new(companion.file()?)];
        self.staged = Some([trap, companion]);
        Ok(files)
    }

    pub fn flush(&mut self) -> Result<()> {
        self.encoder.as_mut().map_or(Ok(()), TrapEncoder::flush).map_err(|error| Error::writing(&self.path, &error))
    }

    /// For a finished run: this run's trap, or none, takes the place of any earlier one. Gives its path if there is one.
    pub fn publish(self) -> Result<Option<PathBuf>> {
        if !Destination::is_stream(&self.path) {
            shelf::clear(&with_suffix(&self.path, PARTIAL_SUFFIX), &self.path, &self.run)?;
        }
        let path = self.path.clone();
        self.publish_as(path)
    }

    /// For a run that failed or was stopped: the last finished run's trap stays, and ours goes beside it.
    pub fn publish_partial(self) -> Result<Option<PathBuf>> {
        if self.encoder.is_none() {
            return Ok(None);
        }
        let path = with_suffix(&self.path, PARTIAL_SUFFIX);
        self.publish_as(path)
    }

    fn publish_as(mut self, path: PathBuf) -> Result<Option<PathBuf>> {
        self.flush()?;
        let wrote = self.encoder.take().is_some();
        if Destination::is_stream(&self.path) {
            return Ok(wrote.then_some(self.path));
        }
        shelf::clear(&path, &self.path, &self.run)?;
        let Some([trap, companion]) = self.staged else { return Ok(None) };
        companion.publish_as(&with_suffix(&path, COMPANION_SUFFIX))?;
        trap.publish_as(&path)?;
        Ok(Some(path))
    }
}
