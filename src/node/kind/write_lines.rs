use schemars::JsonSchema;
use serde::Deserialize;

use super::text_sink::TextSink;
use crate::{
    format::text_rows::{Cells, spell},
    node::{
        Build, Category, Info, Inputs, Node, Shape,
        settings::{FieldRef, OutPath},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct WriteLines {
    /// The file to write. A name that ends in `.gz` or `.zst` is packed.
    path: OutPath,
    /// The field to write. By default the only one, or else `line`.
    field: Option<FieldRef>,
}

impl Node for WriteLines {
    const INFO: Info = Info {
        name: "write_lines",
        label: "Write lines",
        category: Category::Write,
        inputs: Inputs::One,
        about: "Writes one field of each row as it is, and then a line break. A null is an empty line.",
        example: r#"{"path": "out/errors.log", "field": "line"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.target(&self.path);
        let usual = if let [only] = &**build.input() { only.name.clone() } else { "line".into() };
        let index = build.field("field", &self.field.unwrap_or(FieldRef(usual)))?;
        let ty = build.input()[index].ty;
        Some(TextSink::shape(Vec::new(), move |input, faults| {
            let cells = Cells::new(input.columns[index].array(), ty);
            spell(input.len(), faults, |row, out| {
                if !cells.is_null(row) {
                    cells.values.write(row, out);
                }
                out.push(b'\n');
                Ok(())
            })
        }))
    }
}
