//! Writing a file from your own code, with any sink's format.

use std::{borrow::Borrow, path::Path, sync::Arc};

use indexmap::IndexMap;
use serde_json::Value as Json;

use super::Collector;
use crate::{
    error::{Code, Error, Result},
    format::{Destination, Staged},
    node::{Build, Built, Paths, Registry, Shape, Sink, SinkWriter, Size, settings},
    tuple::{Batch, Faults, Schema, Value},
};

/// A collector on a sink. It is the only kind that is closed, and its file appears whole when it is.
pub struct SinkCollector {
    collector: Collector,
    sink: Arc<dyn Sink>,
    writer: Box<dyn SinkWriter>,
    file: Staged,
}

/// Opens a sink such as `write_csv` with its settings, for rows of the `declared` fields.
pub fn open_for_write(registry: &Registry, kind: &str, settings: &Json, declared: Schema) -> Result<SinkCollector> {
    let (kind, settings, nothing) =
        (registry.find(kind)?, settings.as_object().cloned().unwrap_or_default(), IndexMap::new());
    let paths = Paths { folder: Path::new(""), defaults: &nothing, overrides: &nothing, working_folder: Path::new("") };
    let inputs = vec![declared.clone()];
    let mut build = Build {
        changes: vec![Default::default()],
        inputs,
        paths: &paths,
        properties: &nothing,
        now: 0,
        forbids_standard_input: true,
        stand_in: None,
        newest_file: None,
        built: Built::default(),
    };
    kind.build(&settings, &mut build);
    let problems = settings::check(kind.settings(), &settings)
        .into_iter()
        .map(|(_, error)| error)
        .chain(build.built.problems.into_iter().map(|(_, error)| error));
    match (problems.into_iter().next(), build.built.shape, build.built.writes) {
        (Some(error), ..) => Err(error),
        (_, Some(Shape::Sink(sink)), Some(path)) if !Destination::is_stream(&path) => {
            let file = Staged::create(&path)?;
            let writer = Destination::new(&path, Box::new(file.file()?)).and_then(|destination| sink.open(destination));
            Ok(SinkCollector {
                collector: Collector::new(declared),
                writer: writer.map_err(|error| Error::writing(&path, &error))?,
                sink,
                file,
            })
        }
        _ => {
            Err(Error::frontend(Code::Usage, format!("`{}` with these settings does not write a file", kind.info.name)))
        }
    }
}

impl SinkCollector {
    /// As [`Collector::add`]. With no trap to take it, a row that does not fit is an error.
    pub fn add(&mut self, values: impl IntoIterator<Item = impl Borrow<Value>>) -> Result<()> {
        self.collect(|collector| collector.add(values))
    }

    pub fn add_entry<'a>(&mut self, entries: impl IntoIterator<Item = (&'a str, Value)>) -> Result<()> {
        self.collect(|collector| collector.add_entry(entries))
    }

    pub fn close(mut self) -> Result<()> {
        self.write()?;
        self.writer.finish().map_err(|error| Error::writing(self.file.target(), &error))?;
        self.file.publish()
    }

    fn collect(&mut self, add: impl FnOnce(&mut Collector)) -> Result<()> {
        let mut faults = Faults::default();
        self.collector.for_record(0, &mut faults, |collector| {
            add(collector);
            Ok(())
        });
        refuse(&faults)?;
        if self.collector.len() >= Size::default().rows { self.write() } else { Ok(()) }
    }

    fn write(&mut self) -> Result<()> {
        let len = self.collector.len();
        let prepared = self.sink.prepare(&Batch::new(self.collector.take(), len));
        self.writer.write(&prepared.ports[0].batch).map_err(|error| Error::writing(self.file.target(), &error))?;
        refuse(&prepared.faults)
    }
}

fn refuse(faults: &Faults) -> Result<()> {
    faults.failures.first().map_or(Ok(()), |(_, failure)| Err(Error::backend(Code::RecordFailed, failure.to_string())))
}
