use regex::bytes::Regex;
use schemars::JsonSchema;
use serde::Deserialize;

use super::text_source::{FileReader, TextFormat, TextSettings};
use crate::{
    error::Result,
    format::{chunk::Chunker, lines},
    node::{
        Build, Category, Info, Inputs, Node, Parcel, Shape, Size,
        settings::{InPath, Pattern},
    },
    tuple::Type,
};

#[derive(Deserialize, JsonSchema)]
pub struct ReadLines {
    /// A file, a folder or a glob. Files packed with gzip or zstd are unpacked.
    path: InPath,
    /// For records of several lines: a line that does not match this continues the record before it.
    start: Option<Pattern>,
    /// Drop lines that hold nothing but white space.
    #[serde(default)]
    skip_blank: bool,
    #[serde(flatten)]
    text: TextSettings,
}

impl Node for ReadLines {
    const INFO: Info = Info {
        name: "read_lines",
        label: "Read lines",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Reads text, with each line as a record in the field `line`.",
        example: r#"{"path": "logs/*.log", "start": "^\\d{4}-"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        self.text.place.declare(build, [("line", Type::Text)].into_iter().collect());
        let listing = build.files(&self.path)?;
        let start = self.start.and_then(|start| Regex::new(&start).ok());
        let reader = LineReader { start, skip_blank: self.skip_blank };
        Some(self.text.source(build, listing, reader).into_shape())
    }
}

#[derive(Clone)]
struct LineReader {
    start: Option<Regex>,
    skip_blank: bool,
}

impl TextFormat for LineReader {
    fn begin(&self, _: &mut Chunker) -> Result<Box<dyn FileReader>> {
        Ok(Box::new(self.clone()))
    }
}

impl FileReader for LineReader {
    fn next(&mut self, chunker: &mut Chunker, size: Size) -> Result<Option<Parcel>> {
        let mut cut = |bytes: &[u8]| {
            self.start.as_ref().map_or_else(|| lines::cut(bytes), |start| lines::cut_before_start(bytes, start))
        };
        let Some(chunk) = chunker.next(size.bytes, &mut cut)? else { return Ok(None) };
        let Self { start, skip_blank } = self.clone();
        Ok(Some(Box::new(move || {
            let mut records = lines::read(chunk, start.as_ref(), skip_blank);
            if skip_blank {
                records.skip_blank();
            }
            Ok(records)
        })))
    }
}
