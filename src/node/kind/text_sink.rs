use std::{
    io::{self, Write},
    sync::Arc,
};

use crate::{
    format::{Destination, text_rows},
    node::{Output, Shape, Sink, SinkWriter},
    tuple::{Batch, Column, Faults},
};

/// A sink that writes a header and then each row's bytes, as [`text_rows::spell`] gives them.
pub struct TextSink<F> {
    header: Vec<u8>,
    spell: F,
}

impl<F: Fn(&Batch, &mut Faults) -> Column + Send + Sync + 'static> TextSink<F> {
    pub fn shape(header: Vec<u8>, spell: F) -> Shape {
        Shape::Sink(Arc::new(Self { header, spell }))
    }
}

impl<F: Fn(&Batch, &mut Faults) -> Column + Send + Sync> Sink for TextSink<F> {
    fn prepare(&self, input: &Batch) -> Output {
        let mut faults = Faults::default();
        let rows = (self.spell)(input, &mut faults);
        Output::surviving(input.with_columns(vec![rows]), faults)
    }

    fn open(&self, mut destination: Destination) -> io::Result<Box<dyn SinkWriter>> {
        destination.write_all(&self.header)?;
        Ok(Box::new(destination))
    }

    fn resume(&self, destination: Destination) -> Option<Box<dyn SinkWriter>> {
        Some(Box::new(destination))
    }
}

impl SinkWriter for Destination {
    fn write(&mut self, prepared: &Batch) -> io::Result<()> {
        self.write_all(text_rows::bytes(&prepared.columns[0]))
    }

    fn flush(&mut self) -> io::Result<()> {
        Write::flush(self)
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        Destination::finish(*self)
    }
}
