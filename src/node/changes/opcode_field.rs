//! Opcodes as a field in a file, both ways.

use std::{
    io,
    sync::{Arc, atomic::AtomicBool},
};

use super::Changes;
use crate::{
    error::{Code, Error, Failure, Result, words::quoted},
    format::{Destination, Records, tail::Bookmark},
    node::{
        Build, Feed, Output, Parcel, Shape, Sink, SinkWriter, Size, Source,
        settings::{FieldRef, NewField},
    },
    tuple::{Batch, Opcode, Type, Value, cell::collect},
};

const SETTING: &str = "opcode_field";

/// A source that takes the field out of its rows and makes it their opcode.
pub fn read(build: &mut Build, field: Option<&FieldRef>, shape: Shape) -> Option<Shape> {
    let (Some(field), Shape::Source(inner)) = (field, &shape) else { return Some(shape) };
    let schema = build.built.outputs.first()?.clone();
    let index = build.check(SETTING, schema.find(field))?;
    if schema[index].ty != Type::Text {
        return build.check(SETTING, Err(Error::frontend(Code::TypeMismatch, format!("`{field}` must be text"))));
    }
    let others = schema.iter().filter(|other| other.name != schema[index].name);
    build.built.outputs[0] = others.map(|other| (&other.name, other.ty)).collect();
    build.built.gives = Some(Changes::Raw);
    Some(Shape::Source(Arc::new(Reading { inner: inner.clone(), index })))
}

/// A sink that adds each row's opcode as a field. `shape` builds it for the input with that field.
pub fn write(build: &mut Build, field: Option<&NewField>, shape: impl FnOnce(&Build) -> Shape) -> Shape {
    let Some(field) = field else { return shape(build) };
    if build.input().position(field).is_some() {
        build.refuse(SETTING, format!("there already is a field `{field}`"));
    }
    build.inputs[0].set(field, Type::Text);
    build.built.takes = Changes::Raw;
    match shape(build) {
        Shape::Sink(inner) => Shape::Sink(Arc::new(Writing(inner))),
        other => other,
    }
}

struct Reading<T> {
    inner: T,
    index: usize,
}

impl Source for Reading<Arc<dyn Source>> {
    fn open(&self) -> Box<dyn Feed> {
        Box::new(Reading { inner: self.inner.open(), index: self.index })
    }

    fn follow(&self, resume: Option<Bookmark>, cancelled: Arc<AtomicBool>) -> Option<Box<dyn Feed>> {
        Some(Box::new(Reading { inner: self.inner.follow(resume, cancelled)?, index: self.index }))
    }

    fn never_found(&self) -> Vec<String> {
        self.inner.never_found()
    }
}

impl Feed for Reading<Box<dyn Feed>> {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        let index = self.index;
        let taking = |parcel: Parcel| -> Parcel { Box::new(move || Ok(take_opcodes(parcel()?, index))) };
        Ok(self.inner.next(size)?.map(taking))
    }
}

fn take_opcodes(mut records: Records, index: usize) -> Records {
    let Records { batch, faults, skipped, .. } = &mut records;
    if index >= batch.columns.len() {
        return records;
    }
    let texts = batch.columns.remove(index);
    let opcode = |row: usize| {
        let text = Value::at(texts.array(), Type::Text, row).to_text().unwrap_or_default();
        Opcode::parse(&text).unwrap_or_else(|| {
            if skipped.binary_search(&(row as u32)).is_err() {
                let message = format!("{} is no opcode; expected i, u, d, p or s, or their names", quoted(&text));
                faults.fail(row, Failure::new("BadOpcode", message));
            }
            Opcode::Insert
        })
    };
    *batch = batch.clone().with_opcodes((0..batch.len()).map(opcode));
    records
}

struct Writing(Arc<dyn Sink>);

impl Sink for Writing {
    fn prepare(&self, input: &Batch) -> Output {
        let names = collect((0..input.len()).map(|row| input.opcode(row).written().name()));
        self.0.prepare(&input.with_columns(input.columns.iter().cloned().chain([names.into()]).collect()))
    }

    fn open(&self, destination: Destination) -> io::Result<Box<dyn SinkWriter>> {
        self.0.open(destination)
    }

    fn resume(&self, destination: Destination) -> Option<Box<dyn SinkWriter>> {
        self.0.resume(destination)
    }
}
