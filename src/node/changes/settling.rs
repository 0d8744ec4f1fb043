//! Giving a sink or a blocking node the final table, in place of the changes that led to it.

use std::{
    collections::{BTreeMap, BTreeSet},
    convert::Infallible,
    io,
    sync::Arc,
};

use super::both_versions;
use crate::{
    error::Result,
    format::Destination,
    node::{Blocking, Emission, Gathering, Output, Shape, Sink, SinkWriter, Size},
    tuple::{Batch, Opcode, Schema, Value, keys},
};

pub fn sink(inner: Arc<dyn Sink>, schema: Schema) -> Shape {
    Shape::Sink(Arc::new(Settling { inner, schema }))
}

pub fn blocking(inner: Arc<dyn Blocking>, schema: Schema) -> Shape {
    Shape::Blocking(Arc::new(Settling { inner, schema }))
}

struct Settling<T: ?Sized> {
    inner: Arc<T>,
    schema: Schema,
}

/// The changes as they are, less the rows that the node would fail on. So nothing fails once the table is final.
fn vetted(input: &Batch, prepare: impl Fn(&Batch) -> Output) -> Output {
    let Ok(output) =
        both_versions(input, |rows| Ok::<_, Infallible>(Output::surviving(rows.clone(), prepare(rows).faults)));
    output
}

impl Sink for Settling<dyn Sink> {
    fn prepare(&self, input: &Batch) -> Output {
        vetted(input, |rows| self.inner.prepare(rows))
    }

    fn open(&self, destination: Destination) -> io::Result<Box<dyn SinkWriter>> {
        Ok(Box::new((FinalTable::new(&self.schema), self.inner.clone(), self.inner.open(destination)?)))
    }
}

impl SinkWriter for (FinalTable, Arc<dyn Sink>, Box<dyn SinkWriter>) {
    fn write(&mut self, changes: &Batch) -> io::Result<()> {
        self.0.apply(changes);
        Ok(())
    }

    fn finish(self: Box<Self>) -> io::Result<()> {
        let (table, sink, mut writer) = *self;
        table.for_each_batch(|rows| writer.write(&sink.prepare(rows).ports[0].batch))?;
        writer.finish()
    }
}

impl Blocking for Settling<dyn Blocking> {
    fn prepare(&self, input: &Batch) -> Output {
        vetted(input, |rows| self.inner.prepare(rows))
    }

    fn start(&self, _: usize) -> Box<dyn Gathering> {
        Box::new((FinalTable::new(&self.schema), self.inner.clone()))
    }
}

impl Gathering for (FinalTable, Arc<dyn Blocking>) {
    fn consume(&mut self, changes: &Batch) -> Result<()> {
        self.0.apply(changes);
        Ok(())
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        // The table already has all of these rows in memory.
        let mut gathering = self.1.start(usize::MAX);
        self.0.for_each_batch(|rows| gathering.consume(&self.1.prepare(rows).ports[0].batch))?;
        gathering.emit()
    }

    fn duplicate(&self) -> Option<Box<dyn Gathering>> {
        Some(Box::new(self.clone()))
    }
}

/// A change names the row that it takes away by all of its values, so no key is needed. An updated row keeps its place.
#[derive(Clone)]
struct FinalTable {
    schema: Schema,
    rows: BTreeMap<u64, Vec<Value>>,
    places: foldhash::HashMap<Box<[u8]>, BTreeSet<u64>>,
    added: u64,
}

impl FinalTable {
    fn new(schema: &Schema) -> Self {
        Self { schema: schema.clone(), rows: BTreeMap::new(), places: Default::default(), added: 0 }
    }

    fn apply(&mut self, changes: &Batch) {
        let fields: Vec<_> = self.schema.iter().map(|field| field.ty).enumerate().collect();
        let new = keys::of_fields(changes, &fields);
        let old = changes.replaced().map_or_else(|| new.clone(), |replaced| keys::of_fields(&replaced, &fields));
        for (row, values) in changes.rows(&self.schema.clone()).enumerate() {
            let opcode = changes.opcode(row);
            let freed = (opcode != Opcode::Insert).then(|| self.remove(keys::bytes(&old, row))).flatten();
            if !opcode.is_delete() {
                self.added += 1;
                let place = freed.unwrap_or(self.added);
                self.rows.insert(place, values);
                self.places.entry(keys::bytes(&new, row).into()).or_default().insert(place);
            }
        }
    }

    fn remove(&mut self, key: &[u8]) -> Option<u64> {
        let places = self.places.get_mut(key)?;
        let place = places.pop_first()?;
        if places.is_empty() {
            self.places.remove(key);
        }
        self.rows.remove(&place).map(|_| place)
    }

    fn for_each_batch<E>(&self, mut take: impl FnMut(&Batch) -> Result<(), E>) -> Result<(), E> {
        let rows: Vec<&[Value]> = self.rows.values().map(Vec::as_slice).collect();
        rows.chunks(Size::default().rows).try_for_each(|rows| take(&Batch::of_rows(&self.schema, rows)))
    }
}
