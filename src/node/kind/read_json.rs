use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    text_source::{FileReader, TextFormat, TextSettings},
    typing::Spellings,
};
use crate::{
    error::Result,
    format::{
        chunk::Chunker,
        json::{
            read::Fields,
            split::{self, Splitter},
        },
    },
    node::{
        Build, Category, Info, Inputs, Node, Parcel, Shape, Size,
        changes::opcode_field,
        settings::{FieldRef, InPath, NewField, Pairs, TypeName},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct ReadJson {
    /// A file, a folder or a glob.
    path: InPath,
    /// The fields to read, with their types. `a.b` reaches inside an object. Letter case is ignored unless a key fits exactly. A missing one is null, and of a repeated one the last counts.
    types: Pairs<NewField, TypeName>,
    /// Where the file is one object: the key of its array of records.
    records: Option<String>,
    #[serde(flatten)]
    spellings: Spellings,
    /// A field that says what each row does: `i`, `u`, `d`, `p` or `s`, or insert, update, delete, upsert or safedelete. It is taken out of the row.
    opcode_field: Option<FieldRef>,
    #[serde(flatten)]
    text: TextSettings,
}

impl Node for ReadJson {
    const INFO: Info = Info {
        name: "read_json",
        label: "Read JSON",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Reads objects from JSON Lines, from one array, or written one after another.",
        example: r#"{"path": "events.jsonl", "types": {"user": "text", "ms": "int", "page.path": "text", "tags": "json"}}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        if self.types.is_empty() {
            build.refuse("types", "name at least one field to read");
        }
        self.text.place.declare(build, self.types.iter().map(|(name, ty)| (&**name, ty.0)).collect());
        let fields = Arc::new(Fields::new(self.spellings.columns(build, &self.types)));
        let listing = build.files(&self.path)?;
        let source = self.text.source(build, listing, JsonFormat { fields, records: self.records });
        opcode_field::read(build, self.opcode_field.as_ref(), source.into_shape())
    }
}

struct JsonFormat {
    fields: Arc<Fields>,
    records: Option<String>,
}

impl TextFormat for JsonFormat {
    fn begin(&self, chunker: &mut Chunker) -> Result<Box<dyn FileReader>> {
        Ok(Box::new((Splitter::begin(chunker, self.records.as_deref())?, self.fields.clone())))
    }

    fn never_found(&self) -> Vec<String> {
        self.fields.never_found().map(Into::into).collect()
    }
}

impl FileReader for (Splitter, Arc<Fields>) {
    fn next(&mut self, chunker: &mut Chunker, size: Size) -> Result<Option<Parcel>> {
        let (next, fields) = (self.0.next(chunker, size.bytes)?, self.1.clone());
        Ok(next.map(|(chunk, spans)| -> Parcel { Box::new(move || Ok(split::read(chunk, spans, &fields))) }))
    }
}
