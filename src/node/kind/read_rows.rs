use std::{
    io::Cursor,
    sync::{Arc, atomic::AtomicU64},
};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    table::{Sample, TableFormat, TableSettings},
    text_source::{FileReader, Opened, PlaceFields, TextFormat, TextSource},
};
use crate::{
    error::{Result, words::counted},
    format::{Encoding, InputFile, chunk::Chunker, csv::sniff},
    node::{Build, Category, Info, Inputs, Node, Shape, settings::Lines},
};

#[derive(Deserialize, JsonSchema)]
pub struct ReadRows {
    /// The rows, under a header, with commas between cells. Tabs work too, so cells can be pasted from a spreadsheet.
    rows: Lines,
    #[serde(flatten)]
    table: TableSettings,
}

impl Node for ReadRows {
    const INFO: Info = Info {
        name: "read_rows",
        label: "Typed-in rows",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Gives rows that are written in the flow itself, for a small lookup or a trial.",
        example: r#"{"rows": "status,meaning\n404,missing\n500,broken", "types": {"status": "int"}}"#,
    };

    fn summary(&self) -> String {
        counted(self.rows.lines().count() as u64, "line")
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let bytes = self.rows.0.into_bytes();
        let file = Arc::new(InputFile::stream("typed-in rows", "typed-in rows"));
        let separator = sniff::with_separator(&bytes, b'\t', true).map_or(b',', |guess| guess.separator);
        let sample = Sample { file: file.clone(), bytes: bytes.clone(), is_whole: true };
        let table = self.table.format(build, self.table.head(Some(separator), Some(b'"')), [Ok(sample)].into_iter())?;
        build.output(table.schema());
        let format = Arc::new(TypedIn { table, bytes });
        Some(
            TextSource {
                files: vec![file],
                encoding: None,
                place: PlaceFields::default(),
                format,
                peeked: Arc::default(),
            }
            .into_shape(),
        )
    }
}

struct TypedIn {
    table: TableFormat,
    bytes: Vec<u8>,
}

impl TextFormat for TypedIn {
    fn begin(&self, chunker: &mut Chunker) -> Result<Box<dyn FileReader>> {
        self.table.begin(chunker)
    }

    fn open(&self, file: &Arc<InputFile>, _: Option<Encoding>, progress: Arc<AtomicU64>) -> Result<Opened> {
        let mut chunker = Chunker::over(file.clone(), Box::new(Cursor::new(self.bytes.clone())), progress);
        self.begin(&mut chunker).map(|reader| (chunker, reader))
    }
}
