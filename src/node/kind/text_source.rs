//! What every reader of text files shares: going through the files, and the fields that say where a record was.

use std::sync::{Arc, atomic::AtomicU64};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Result,
    format::{Encoding, InputFile, Listing, Records, chunk::Chunker},
    node::{
        Build, Feed, Parcel, Shape, Size, Source,
        settings::{EncodingName, NewField},
    },
    tuple::{Schema, Type, cell::collect},
};

#[derive(Default, Deserialize, JsonSchema)]
pub struct TextSettings {
    /// The file's encoding, if it is not UTF-8 and has no byte-order mark.
    encoding: Option<EncodingName>,
    #[serde(flatten)]
    pub place: PlaceFields,
}

impl TextSettings {
    pub fn encoding(&self) -> Option<Encoding> {
        self.encoding.as_ref().and_then(EncodingName::encoding)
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

type Begin = dyn Fn(&Arc<InputFile>, &mut Chunker) -> Result<Box<dyn FileReader>> + Send + Sync;

#[derive(Clone)]
pub struct TextSource {
    files: Vec<Arc<InputFile>>,
    encoding: Option<Encoding>,
    place: PlaceFields,
    begin: Arc<Begin>,
}

impl TextSource {
    /// `begin` reads whatever comes before a file's first record.
    pub fn shape(
        listing: Listing,
        settings: &TextSettings,
        begin: impl Fn(&Arc<InputFile>, &mut Chunker) -> Result<Box<dyn FileReader>> + Send + Sync + 'static,
    ) -> Shape {
        let (encoding, place) = (settings.encoding(), settings.place.clone());
        Shape::Source(Arc::new(Self { files: listing.files, encoding, place, begin: Arc::new(begin) }))
    }
}

impl Source for TextSource {
    fn open(&self) -> Box<dyn Feed> {
        Box::new(TextFeed { source: self.clone(), next_file: 0, open: None, progress: Arc::default() })
    }
}

struct TextFeed {
    source: TextSource,
    next_file: usize,
    open: Option<(Chunker, Box<dyn FileReader>)>,
    progress: Arc<AtomicU64>,
}

impl Feed for TextFeed {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        loop {
            if let Some((chunker, reader)) = &mut self.open
                && let Some(parcel) = reader.next(chunker, size)?
            {
                return Ok(Some(self.source.place.fill(parcel)));
            }
            let Some(file) = self.source.files.get(self.next_file) else { return Ok(None) };
            self.next_file += 1;
            let mut chunker = Chunker::open(file, self.source.encoding, self.progress.clone())?;
            let reader = (self.source.begin)(file, &mut chunker)?;
            self.open = Some((chunker, reader));
        }
    }
}
