use std::sync::{Arc, Mutex};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    table::{Sample, TableSettings},
    text_source::TextSettings,
};
use crate::{
    error::{Code, Error, Result},
    format::{
        InputFile,
        chunk::Chunker,
        csv::{
            head::{HeadSettings, declared_separator},
            scan::{self, Dialect},
        },
    },
    node::{
        Build, Category, Info, Inputs, Node, Shape,
        changes::opcode_field,
        settings::{FieldRef, InPath, Mark},
    },
};

const SAMPLE_BYTES: usize = 32 << 10;
const MAX_SAMPLE_BYTES: usize = 4 << 20;

#[derive(Deserialize, JsonSchema)]
pub struct ReadCsv {
    /// A file, a folder or a glob. Columns are matched by name from file to file.
    path: InPath,
    /// What goes between cells. By default what a `sep=` line says, a tab in a `.tsv` file, or a comma.
    separator: Option<Mark>,
    #[serde(flatten)]
    table: TableSettings,
    /// What wraps a cell that holds a separator or a line break. By default `"`.
    quote: Option<Mark>,
    /// No cell is wrapped, so a quote is always text.
    #[serde(default)]
    unquoted: bool,
    /// A field that says what each row does: `i`, `u`, `d`, `p` or `s`, or insert, update, delete, upsert or safedelete. It is taken out of the row.
    opcode_field: Option<FieldRef>,
    #[serde(flatten)]
    text: TextSettings,
}

impl Node for ReadCsv {
    const INFO: Info = Info {
        name: "read_csv",
        label: "Read CSV",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Reads CSV or TSV. A column is text unless `types` says otherwise; an empty cell is null in a typed column. With one column, a blank line between rows is an empty cell.",
        example: r#"{"path": "orders.csv", "separator": ";", "types": {"id": "int", "price": "decimal(10,2)"}, "decimal_mark": ","}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let listing = build.files(&self.path)?;
        let head = self
            .table
            .head(self.separator.map(Mark::byte), (!self.unquoted).then(|| self.quote.map_or(b'"', Mark::byte)));
        if head.quote == Some(head.separator.unwrap_or(b',')) {
            return build.check("quote", Err(Error::frontend(Code::Setting, "the quote cannot also be the separator")));
        }
        let (mut peeked, may_use_pipes) = (None, !build.forbids_standard_input);
        let samples = listing.files.iter().map(|file| self.sample(file, &head, may_use_pipes, &mut peeked));
        let format = self.table.format(build, head.clone(), samples)?;
        self.text.place.declare(build, format.schema());
        let mut source = self.text.source(build, listing, format);
        source.peeked = Arc::new(Mutex::new(peeked));
        opcode_field::read(build, self.opcode_field.as_ref(), source.into_shape())
    }
}

impl ReadCsv {
    /// A pipe is left in `peeked` with nothing taken from it, for the run to read.
    fn sample(
        &self,
        file: &Arc<InputFile>,
        head: &HeadSettings,
        may_use_pipes: bool,
        peeked: &mut Option<Chunker>,
    ) -> Result<Sample> {
        let is_pipe = file.fingerprint.is_none();
        if is_pipe && !may_use_pipes {
            return Err(Error::frontend(
                Code::Usage,
                "only `trapline run` can take a table's header from a pipe; give it a file",
            ));
        }
        let mut chunker = Chunker::open(file, self.text.encoding(), Arc::default())?;
        let has_header = |bytes: &[u8]| {
            let lines = head.skip.saturating_add(declared_separator(bytes).is_some().into()) as usize;
            let rest = bytes.splitn(lines.saturating_add(1), |&byte| byte == b'\n').nth(lines).unwrap_or_default();
            let dialect = Dialect { separator: head.separator.unwrap_or(b','), quote: head.quote };
            (is_pipe || bytes.len() >= SAMPLE_BYTES) && !scan::rows(rest, dialect, false, 1).is_empty()
        };
        let bytes = chunker.peek_until(MAX_SAMPLE_BYTES, has_header)?.to_vec();
        let sample = Sample { file: file.clone(), bytes, is_whole: chunker.is_at_end() };
        *peeked = is_pipe.then_some(chunker);
        Ok(sample)
    }
}
