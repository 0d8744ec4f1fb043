use schemars::JsonSchema;
use serde::Deserialize;

use super::text_sink::TextSink;
use crate::{
    format::json,
    node::{
        Build, Category, Info, Inputs, Node, Shape,
        changes::opcode_field,
        settings::{NewField, OutPath},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct WriteJson {
    /// The file to write. A name that ends in `.gz` or `.zst` is packed.
    path: OutPath,
    /// Write every change, with its opcode in this field. Without it, changes leave only their final table.
    opcode_field: Option<NewField>,
}

impl Node for WriteJson {
    const INFO: Info = Info {
        name: "write_json",
        label: "Write JSON",
        category: Category::Write,
        inputs: Inputs::One,
        about: "Writes JSON Lines: one object for each row. Times are RFC 3339 in UTC.",
        example: r#"{"path": "out/errors.jsonl"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.target(&self.path);
        Some(opcode_field::write(build, self.opcode_field.as_ref(), |build| {
            let schema = build.input().clone();
            TextSink::shape(Vec::new(), move |input, faults| json::write::rows(input, &schema, faults))
        }))
    }
}
