//! What every reader of text files shares: going through the files, and the fields that say where a record was.

use std::{
    cmp::Ordering,
    sync::{
        Arc, Mutex,
        atomic::{AtomicBool, AtomicU64},
    },
};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Code, Error, Result},
    format::{Encoding, InputFile, Listing, Records, chunk::Chunker, tail::Bookmark},
    node::{
        Boundary, Build, Feed, Parcel, Shape, Size, Source, Split,
        settings::{EncodingName, NewField},
    },
    tuple::{Schema, Type, cell::collect},
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct TextSettings {
    /// The file's encoding, if it is not UTF-8 and has no byte-order mark.
    encoding: Option<EncodingName>,
    /// Keep reading as the file grows, through rotation, until stopped. Outputs are appended to, and the next run resumes.
    #[serde(default)]
    follow: bool,
    #[serde(flatten)]
    pub place: PlaceFields,
}

impl TextSettings {
    pub fn encoding(&self) -> Option<Encoding> {
        self.encoding.as_ref().and_then(EncodingName::encoding)
    }

    pub fn source(&self, build: &mut Build, listing: Listing, format: impl TextFormat) -> TextSource {
        build.built.follows = self.follow;
        if self.follow && listing.single_file().is_none() {
            build.check::<()>(
                "follow",
                Err(Error::frontend(Code::Follow, "it needs one file, not a folder, a glob or a pipe")),
            );
        }
        TextSource { encoding: self.encoding(), ..TextSource::new(listing, self.place.clone(), format) }
    }
}

#[derive(Clone, Default, Deserialize, JsonSchema)]
pub struct PlaceFields {
    /// A field to hold the name of each record's file.
    file_field: Option<NewField>,
    /// A field to hold the line that each record starts on.
    line_field: Option<NewField>,
}

impl PlaceFields {
    /// Declares the source's output: the fields that it reads, and then these.
    pub fn declare(&self, build: &mut Build, mut schema: Schema) {
        for (setting, name, ty) in
            [("file_field", &self.file_field, Type::Text), ("line_field", &self.line_field, Type::Int)]
        {
            match name {
                Some(name) if schema.position(name).is_some() => {
                    build.refuse(setting, format!("there already is a field `{name}`"))
                }
                Some(name) => drop(schema.set(name, ty)),
                None => {}
            }
        }
        build.output(schema);
    }

    pub fn fill(&self, parcel: Parcel) -> Parcel {
        let (wants_file, wants_line) = (self.file_field.is_some(), self.line_field.is_some());
        if !wants_file && !wants_line {
            return parcel;
        }
        Box::new(move || {
            let mut records = parcel()?;
            let Records { batch, provenance, .. } = &mut records;
            let rows = 0..batch.len() as u32;
            if wants_file {
                let name = collect([provenance.file.as_ref().map_or("", |file| &file.name)]);
                batch.columns.push(crate::tuple::Column::from(name).pick(&vec![0; rows.len()].into()));
            }
            if wants_line {
                batch.columns.push(collect(rows.map(|row| provenance.line(row) as i64)).into());
            }
            Ok(records)
        })
    }
}

/// One format's way through one open file.
pub trait FileReader: Send {
    fn next(&mut self, chunker: &mut Chunker, size: Size) -> Result<Option<Parcel>>;
}

pub type Opened = (Chunker, Box<dyn FileReader>);

/// What one format adds to reading text.
pub trait TextFormat: Send + Sync + 'static {
    /// Reads whatever comes before a file's first record.
    fn begin(&self, chunker: &mut Chunker) -> Result<Box<dyn FileReader>>;

    fn open(&self, file: &Arc<InputFile>, encoding: Option<Encoding>, progress: Arc<AtomicU64>) -> Result<Opened> {
        let mut chunker = Chunker::open(file, encoding, progress)?;
        self.begin(&mut chunker).map(|reader| (chunker, reader))
    }

    fn never_found(&self) -> Vec<String> {
        Vec::new()
    }
}

#[derive(Clone)]
pub struct TextSource {
    pub files: Vec<Arc<InputFile>>,
    pub encoding: Option<Encoding>,
    pub place: PlaceFields,
    pub format: Arc<dyn TextFormat>,
    /// A pipe that had to be looked into before the run, and cannot be opened again.
    pub peeked: Arc<Mutex<Option<Chunker>>>,
}

impl TextSource {
    pub fn new(listing: Listing, place: PlaceFields, format: impl TextFormat) -> Self {
        Self { files: listing.files, encoding: None, place, format: Arc::new(format), peeked: Arc::default() }
    }

    pub fn into_shape(self) -> Shape {
        Shape::Source(Arc::new(self))
    }
}

impl Source for TextSource {
    fn open(&self) -> Box<dyn Feed> {
        self.open_split(Split::WHOLE)
    }

    fn open_split(&self, split: Split) -> Box<dyn Feed> {
        Box::new(TextFeed {
            source: self.clone(),
            split,
            next_file: split.from.file,
            open: None,
            progress: Arc::default(),
        })
    }

    fn splits(&self, bytes: u64, size: Size) -> Result<Vec<Split>> {
        Split::of_files(self.files.iter().map(|file| file.size()), bytes, |file| {
            let (mut chunker, mut reader) = self.format.open(&self.files[file], self.encoding, Arc::default())?;
            let (mut boundaries, mut last) = (Vec::new(), chunker.offset());
            let can_jump = chunker.can_jump(self.encoding);
            // The parcels are dropped, so records are found but not parsed.
            while let here = (Boundary { file, offset: chunker.offset(), line: chunker.line() })
                && can_jump
                && reader.next(&mut chunker, size)?.is_some()
            {
                if here.offset - last >= bytes {
                    boundaries.push(here);
                    last = here.offset;
                }
            }
            Ok(boundaries)
        })
    }

    fn follow(&self, resume: Option<Bookmark>, cancelled: Arc<AtomicBool>) -> Option<Box<dyn Feed>> {
        Some(Box::new(super::following::Following::new(self.clone(), resume, cancelled)))
    }

    fn never_found(&self) -> Vec<String> {
        self.format.never_found()
    }
}

struct TextFeed {
    source: TextSource,
    split: Split,
    next_file: usize,
    open: Option<Opened>,
    progress: Arc<AtomicU64>,
}

impl Feed for TextFeed {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        let TextSource { files, encoding, place, format, peeked } = &self.source;
        let Split { from, to } = self.split;
        loop {
            if let Some((chunker, reader)) = &mut self.open {
                match (self.next_file - 1, chunker.offset()).cmp(&(to.file, to.offset)) {
                    Ordering::Less => {}
                    Ordering::Equal => return Ok(None),
                    Ordering::Greater => return Err(chunker.file().changed()),
                }
                if let Some(parcel) = reader.next(chunker, size)? {
                    return Ok(Some(place.fill(parcel)));
                }
            }
            let Some(file) = files.get(self.next_file).filter(|_| (self.next_file, 0) < (to.file, to.offset)) else {
                return Ok(None);
            };
            let is_this_file = |chunker: &mut Chunker| Arc::ptr_eq(chunker.file(), file);
            let (mut chunker, reader) = match peeked.lock().ok().and_then(|mut peeked| peeked.take_if(is_this_file)) {
                Some(mut chunker) => format.begin(&mut chunker).map(|reader| (chunker, reader))?,
                None => format.open(file, *encoding, self.progress.clone())?,
            };
            if self.next_file == from.file && from.offset > 0 {
                chunker.jump(from.offset, from.line)?;
            }
            (self.open, self.next_file) = (Some((chunker, reader)), self.next_file + 1);
        }
    }
}
