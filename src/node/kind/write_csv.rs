use schemars::JsonSchema;
use serde::Deserialize;

use super::text_sink::TextSink;
use crate::{
    format::csv::write::CsvWriter,
    node::{
        Build, Category, Info, Inputs, Node, Shape,
        changes::opcode_field,
        settings::{Mark, NewField, OutPath},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct WriteCsv {
    /// The file to write. A name that ends in `.gz` or `.zst` is packed.
    path: OutPath,
    /// What goes between cells. By default a comma, or a tab in a `.tsv` file.
    separator: Option<Mark>,
    /// Write every change, with its opcode in this field. Without it, changes leave only their final table.
    opcode_field: Option<NewField>,
}

impl Node for WriteCsv {
    const INFO: Info = Info {
        name: "write_csv",
        label: "Write CSV",
        category: Category::Write,
        inputs: Inputs::One,
        about: "Writes a header and then one line for each row. A null is an empty cell, and empty text is `\"\"`. With one column both are `\"\"`, since readers skip blank lines.",
        example: r#"{"path": "out/errors.csv"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.target(&self.path);
        let usual = crate::format::csv::usual_separator(build.built.writes.as_deref()?);
        let separator = self.separator.map_or(usual, Mark::byte);
        if separator == b'"' {
            build.refuse("separator", "the quote cannot also be the separator");
        }
        Some(opcode_field::write(build, self.opcode_field.as_ref(), |build| {
            let (writer, schema) = (CsvWriter::new(separator), build.input().clone());
            TextSink::shape(writer.line(schema.names().map(Some)), move |input, _| writer.rows(input, &schema))
        }))
    }
}
