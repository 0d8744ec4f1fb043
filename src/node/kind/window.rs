use std::{collections::BTreeMap, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Code, Error, Failure, words::quoted},
    expr::{Binder, Expression, Scope, identifier},
    node::{
        Build, Category, ChangeTable, Changes, Info, Inputs, Node, Ordered, Output, Row, Shape,
        settings::{Amount, FieldRef, List},
    },
    tuple::{Batch, Column, Faults, Opcode, Schema, Type, Value, keys},
};

#[derive(Deserialize, JsonSchema)]
pub struct Window {
    /// The fields that tell one row from another.
    key: List<FieldRef>,
    /// `all`, which is the default; a number, for the rows inserted last; or an age such as `5 minutes`, counted back from the newest time seen.
    keep: Option<Amount>,
    /// The field that an age goes by. By default the only timestamp.
    time: Option<FieldRef>,
}

impl Node for Window {
    const INFO: Info = Info {
        name: "window",
        label: "Window",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Holds one row for each key, and passes on every change to them: inserts, updates with the old row, and deletes.",
        example: r#"{"key": ["order"], "keep": "5 minutes"}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        let keep = self.keep.as_ref().map(|keep| format!(", keep {}", keep.0)).unwrap_or_default();
        format!("by {}{keep}", self.key.joined())
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let schema = build.input().clone();
        build.output(schema.clone());
        build.built.gives = Some(Changes::Full);
        if self.key.is_empty() {
            build.refuse("key", "name at least one field");
        }
        let key = build.fields("key", &self.key).into_iter().map(|index| (index, schema[index].ty)).collect();
        build.reads_fields(0..schema.len());
        Some(Shape::ordered(Held {
            retention: self.retention(build)?,
            is_lenient: build.changes[0] == Changes::Full,
            table: ChangeTable::new(schema.clone()),
            schema,
            key,
            places: Default::default(),
            departures: BTreeMap::new(),
            inserted: 0,
            newest: i64::MIN,
        }))
    }
}

impl Window {
    fn retention(&self, build: &mut Build) -> Option<Retention> {
        let keep = self.keep.as_ref().map_or("all", |keep| keep.0.trim());
        match keep.parse::<i64>() {
            _ if keep.eq_ignore_ascii_case("all") => return Some(Retention::All),
            Ok(count @ 1..) => return Some(Retention::Last(count as usize)),
            _ => {}
        }
        let (schema, now) = (build.input().clone(), build.now);
        let bind = |text: &str| Binder::new(Scope::Row(&schema), now).expression(text);
        let age = format!("INTERVAL '{}'", keep.replace('\'', "''"));
        if keep.parse::<f64>().is_ok() || keep.contains('-') || bind(&age).is_err() {
            build.refuse("keep", "expected `all`, a number of rows from 1, or an age such as `5 minutes`");
            return None;
        }
        let mut times = (0..schema.len()).filter(|&index| schema[index].ty == Type::Timestamp);
        let field = match &self.time {
            Some(name) => Some(build.field("time", name)?).filter(|&index| schema[index].ty == Type::Timestamp),
            None => times.next().filter(|_| times.next().is_none()),
        };
        let missing = || Error::frontend(Code::Setting, "an age needs the name of a timestamp field");
        let field = build.check("time", field.ok_or_else(missing))?;
        let expiry = build.check("keep", bind(&format!("{} + {age}", identifier(&schema[field].name))))?;
        Some(Retention::Age { field, expiry })
    }
}

#[derive(Clone)]
enum Retention {
    All,
    Last(usize),
    Age { field: usize, expiry: Expression },
}

/// When a row is to leave, which is 0 unless it goes by age, and its number in the table.
type Place = (i64, u64);

#[derive(Clone)]
struct Held {
    schema: Schema,
    key: Vec<(usize, Type)>,
    retention: Retention,
    /// The input is another table's changes, so a missing key is only one that was evicted here.
    is_lenient: bool,
    table: ChangeTable,
    places: foldhash::HashMap<Arc<[u8]>, Place>,
    /// The same the other way round, and so in the order of leaving. Empty where all rows are kept.
    departures: BTreeMap<Place, Arc<[u8]>>,
    inserted: u64,
    newest: i64,
}

impl Held {
    fn check(&self, opcode: Opcode, key: &[u8], row: &[Value]) -> Result<(), Failure> {
        let (class, why) = match (opcode, self.places.contains_key(key)) {
            (Opcode::Insert, true) => ("DuplicateKey", "already has a row"),
            (Opcode::Update | Opcode::Delete, false) if !self.is_lenient => ("MissingKey", "has no row"),
            _ => return Ok(()),
        };
        let part = |&(index, _): &(usize, Type)| {
            format!("`{}` {}", self.schema[index].name, row[index].to_text().map_or("null".into(), |it| quoted(&it)))
        };
        let key = self.key.iter().map(part).collect::<Vec<_>>().join(", ");
        let failure = Failure::new(class, format!("Cannot {}: the window {why} with {key}", opcode.name()));
        Err(failure.in_field(&self.schema[self.key[0].0].name))
    }

    fn remove(&mut self, parent: u32, key: &[u8]) {
        if let Some(place) = self.places.remove(key) {
            self.departures.remove(&place);
            self.table.put(parent, place.1, None);
        }
    }

    fn upsert(&mut self, parent: u32, key: &[u8], row: Row, expiry: i64) {
        self.inserted += 1;
        let known = self.places.get_key_value(key).map(|(key, place)| (key.clone(), *place));
        let (key, old) = known.unwrap_or_else(|| (key.into(), (expiry, self.inserted)));
        if !matches!(self.retention, Retention::All) {
            self.departures.remove(&old);
            self.departures.insert((expiry, old.1), key.clone());
        }
        self.places.insert(key, (expiry, old.1));
        self.table.put(parent, old.1, Some(row));
    }

    fn evict(&mut self, parent: u32) {
        while let Some((&(expiry, _), key)) = self.departures.first_key_value() {
            match self.retention {
                Retention::Last(count) if self.places.len() > count => {}
                Retention::Age { .. } if expiry < self.newest => {}
                _ => return,
            }
            self.remove(parent, &key.clone());
        }
    }
}

impl Ordered for Held {
    fn key(&self) -> Option<&[(usize, Type)]> {
        Some(&self.key)
    }

    fn run(&mut self, input: &Batch, keys: &[Column]) -> Output {
        let (mut faults, schema) = (Faults::default(), self.schema.clone());
        let old_keys = input.replaced().map(|replaced| keys::of_fields(&replaced, &self.key));
        let ages = match &self.retention {
            Retention::Age { field, expiry } => Some((*field, expiry.evaluate(input, &mut Faults::default()))),
            _ => None,
        };
        for (row, values) in input.rows(&schema).enumerate() {
            let (parent, opcode, key) = (row as u32, input.opcode(row), keys::bytes(keys, row));
            let (time, expiry) = match &ages {
                None => (i64::MIN, 0),
                Some((field, expiries)) => match (&values[*field], Value::at(expiries, Type::Timestamp, row)) {
                    (Value::Timestamp(time), Value::Timestamp(expiry)) => (*time, expiry),
                    _ if opcode.is_delete() => (i64::MIN, 0),
                    _ => {
                        let name = &schema[*field].name;
                        let failure = Failure::new("MissingTime", format!("Cannot tell the row's age from `{name}`"));
                        faults.fail(row, failure.in_field(name));
                        continue;
                    }
                },
            };
            if let Err(failure) = self.check(opcode, key, &values) {
                faults.fail(row, failure);
                continue;
            }
            if let Some(old) = old_keys.as_ref().map(|old| keys::bytes(old, row)).filter(|old| *old != key) {
                self.remove(parent, old);
            }
            if opcode.is_delete() {
                self.remove(parent, key)
            } else {
                self.upsert(parent, key, values.into(), expiry)
            }
            self.newest = self.newest.max(time);
            self.evict(parent);
        }
        Output { ports: vec![self.table.emit(input)], faults }
    }

    fn table(&mut self) -> Option<&mut ChangeTable> {
        Some(&mut self.table)
    }
}
