use std::{io, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    format::{
        Destination,
        parquet::write::{ParquetWriter, stored},
    },
    node::{Build, Category, Info, Inputs, Node, Output, Shape, Sink, SinkWriter, settings::OutPath},
    tuple::{Batch, Faults, Schema},
};

#[derive(Deserialize, JsonSchema)]
pub struct WriteParquet {
    /// The file to write.
    path: OutPath,
}

impl Node for WriteParquet {
    const INFO: Info = Info {
        name: "write_parquet",
        label: "Write Parquet",
        category: Category::Write,
        inputs: Inputs::One,
        about: "Writes Parquet, compressed with Snappy. `json` and `interval` fields are written as text.",
        example: r#"{"path": "out/orders.parquet"}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.target(&self.path);
        Some(Shape::Sink(Arc::new(ParquetSink(build.input().clone()))))
    }
}

struct ParquetSink(Schema);

impl Sink for ParquetSink {
    fn prepare(&self, input: &Batch) -> Output {
        let columns =
            input.columns.iter().zip(self.0.iter()).map(|(column, field)| stored(column.array(), field.ty).into());
        Output::surviving(input.with_columns(columns.collect()), Faults::default())
    }

    fn open(&self, destination: Destination) -> io::Result<Box<dyn SinkWriter>> {
        Ok(Box::new(ParquetWriter::new(destination, &self.0)?))
    }
}

impl SinkWriter for ParquetWriter {
    fn write(&mut self, prepared: &Batch) -> io::Result<()> {
        ParquetWriter::write(self, prepared)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        ParquetWriter::finish(*self)
    }
}
