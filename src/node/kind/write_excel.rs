use std::{io, sync::Arc};

use arrow_array::cast::AsArray;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Code, Error},
    format::{Destination, excel::ExcelWriter},
    node::{Build, Category, Info, Inputs, Node, Output, Shape, Sink, SinkWriter, settings::OutPath},
    tuple::{Batch, Faults, Schema},
};

#[derive(Deserialize, JsonSchema)]
pub struct WriteExcel {
    /// The `.xlsx` file to write.
    path: OutPath,
    /// The sheet's name. By default `Sheet1`.
    sheet: Option<String>,
}

impl Node for WriteExcel {
    const INFO: Info = Info {
        name: "write_excel",
        label: "Write Excel",
        category: Category::Write,
        inputs: Inputs::One,
        about: "Writes one sheet. Text never becomes a formula, and a number or time that Excel would round is written as text.",
        example: r#"{"path": "out/totals.xlsx", "sheet": "Totals"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.target(&self.path);
        let sheet = self.sheet.unwrap_or_else(|| "Sheet1".into());
        build.check(
            "sheet",
            rust_xlsxwriter::utility::check_sheet_name(&sheet)
                .map_err(|error| Error::frontend(Code::Setting, error.to_string())),
        )?;
        Some(Shape::Sink(Arc::new(ExcelSink { schema: build.input().clone(), sheet })))
    }
}

struct ExcelSink {
    schema: Schema,
    sheet: String,
}

impl Sink for ExcelSink {
    fn prepare(&self, input: &Batch) -> Output {
        let mut faults = Faults::default();
        for (column, field) in input.columns.iter().zip(self.schema.iter()) {
            for (row, text) in column.array().as_string_view_opt().into_iter().flatten().enumerate() {
                if let Some(Err(failure)) = text.map(ExcelWriter::check) {
                    faults.fail(
                        row,
                        failure
                            .in_field(&field.name)
                            .within("WriteError", format_args!("Cannot write `{}`", field.name)),
                    );
                }
            }
        }
        Output::surviving(input.clone(), faults)
    }

    fn open(&self, destination: Destination) -> io::Result<Box<dyn SinkWriter>> {
        Ok(Box::new(OpenBook {
            writer: ExcelWriter::new(&self.sheet, self.schema.names())?,
            schema: self.schema.clone(),
            destination,
        }))
    }
}

struct OpenBook {
    writer: ExcelWriter,
    schema: Schema,
    destination: Destination,
}

impl SinkWriter for OpenBook {
    fn write(&mut self, prepared: &Batch) -> io::Result<()> {
        self.writer.write(prepared, &self.schema)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        self.writer.finish(self.destination)
    }
}
