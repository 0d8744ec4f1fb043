use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Code, Error, Result},
    format::{InputFile, Listing, Records},
    node::{
        Build, Category, Feed, Info, Inputs, Node, Parcel, Shape, Size, Source,
        settings::{InPath, List, Mark, NewField},
    },
    trap::{Blocks, Columns, Corrections},
    tuple::{Batch, Faults, Schema},
};

/// How many blocks are looked into for the arguments' names.
const SAMPLED_BLOCKS: usize = 4;

#[derive(Deserialize, JsonSchema)]
pub struct ReadTrap {
    /// A trap file, or a folder or glob of them. It may be Trapline's or Cascading's.
    path: InPath,
    /// The arguments that get a field each: their own names, or `argument_1` and so on. By default those of the first records.
    #[serde(default)]
    arguments: List<NewField>,
    /// What the trap records, where that is not detected rightly.
    diagnostics: Option<Diagnostics>,
    /// What goes between cells.
    delimiter: Option<Mark>,
    /// What joins a stack trace's lines.
    line_delimiter: Option<String>,
    /// What wraps a cell that holds the delimiter.
    quote: Option<Mark>,
    /// No cell is wrapped.
    #[serde(default)]
    unquoted: bool,
    /// Whether each file starts with a header.
    header: Option<Presence>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Diagnostics {
    // Each one's number has a bit for the element, the message and the stack.
    None,
    Element,
    Message,
    ElementMessage,
    Stack,
    ElementStack,
    MessageStack,
    ElementMessageStack,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Presence {
    Present,
    Absent,
}

impl Node for ReadTrap {
    const INFO: Info = Info {
        name: "read_trap",
        label: "Read trap",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Reads failed records, with their diagnostics, root cause and arguments as fields. The layout is detected.",
        example: r#"{"path": "out/orders.trap"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let has = |bit: u8| self.diagnostics.map(|diagnostics| diagnostics as u8 & bit != 0);
        let corrections = Corrections {
            element_trace: has(1),
            message: has(2),
            stack_trace: has(4),
            line_delimiter: self.line_delimiter.clone(),
            delimiter: self.delimiter.map(Mark::byte),
            quote: if self.unquoted { Some(None) } else { self.quote.map(|quote| Some(quote.byte())) },
            header: self.header.map(|header| header == Presence::Present),
        };
        let listing = build.files(&self.path)?;
        let columns = match &*self.arguments {
            [] => build.check("path", sample_columns(&listing, &corrections))?,
            names => Columns::named(names.iter().map(ToString::to_string)),
        };
        build.output(columns.schema());
        Some(Shape::Source(Arc::new(TrapSource { listing, corrections, shape: Arc::new((columns.schema(), columns)) })))
    }
}

fn sample_columns(listing: &Listing, corrections: &Corrections) -> Result<Columns> {
    if listing.files.iter().any(|file| file.fingerprint.is_none()) {
        return Err(Error::frontend(Code::Setting, "a trap that comes down a pipe needs `arguments`"));
    }
    let (mut blocks, mut columns) = (Blocks::over(listing, corrections)?, Columns::default());
    for block in std::iter::from_fn(|| blocks.next_block().transpose()).take(SAMPLED_BLOCKS) {
        let loaded = block?.load(Vec::new())?;
        (0..loaded.len()).for_each(|index| columns.admit(&loaded.record(index, 1)));
    }
    Ok(columns)
}

#[derive(Clone)]
struct TrapSource {
    listing: Listing,
    corrections: Corrections,
    shape: Arc<(Schema, Columns)>,
}

impl Source for TrapSource {
    fn open(&self) -> Box<dyn Feed> {
        Box::new(TrapFeed { source: self.clone(), blocks: None, file: None, line: 1, record: 1 })
    }
}

struct TrapFeed {
    source: TrapSource,
    blocks: Option<Blocks>,
    /// The file being read, and the line and record that its next block starts with.
    file: Option<Arc<InputFile>>,
    line: u64,
    record: u64,
}

impl Feed for TrapFeed {
    fn next(&mut self, _: Size) -> Result<Option<Parcel>> {
        let TrapSource { listing, corrections, shape } = &self.source;
        let blocks = match &mut self.blocks {
            Some(blocks) => blocks,
            None => self.blocks.insert(Blocks::over(listing, corrections)?),
        };
        let Some(block) = blocks.next_block()? else { return Ok(None) };
        if block.starts_file() {
            (self.line, self.record) = (1, 1);
            self.file = listing.files.iter().find(|file| file.path == block.part.path).cloned();
        }
        let (loaded, shape, file, progress) =
            (block.load(Vec::new())?, shape.clone(), self.file.clone(), blocks.progress().0);
        let (line, record) = (self.line, self.record);
        (self.line, self.record) = (line + u64::from(loaded.lines), record + loaded.len() as u64);
        Ok(Some(Box::new(move || {
            let rows: Vec<_> = (0..loaded.len()).map(|index| shape.1.row(&loaded.record(index, line))).collect();
            let batch = Batch::of_rows(&shape.0, &rows.iter().map(Vec::as_slice).collect::<Vec<_>>());
            let mut records = Records::numbered(batch, Faults::default(), record);
            (records.provenance.file, records.provenance.progress) = (file, progress);
            Ok(records)
        })))
    }
}
