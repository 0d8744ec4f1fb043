mod lookup;
mod table;

use std::sync::Arc;

use arrow_array::ArrayRef;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    error::{Code, Error, Result},
    expr::{Expression, cast::field_as, wider},
    node::{
        self, Build, Category, Changes, Info, Inputs, Lookup, MAIN_PORT, Node, Output, REJECTED_PORT, Shape,
        settings::{JoinKey, List},
    },
    tuple::{Batch, Column, Faults, Schema, Type, keys},
};

#[derive(Deserialize, JsonSchema)]
pub struct Join {
    /// The fields that must be equal: `id`, or `customer = id` where the two inputs name it differently. Nulls never match.
    on: List<JoinKey>,
    /// `inner` keeps rows that match, `left` also stream rows that do not, and `full` those of both inputs. `semi` and `anti` only filter the stream.
    #[serde(default)]
    how: How,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum How {
    #[default]
    Inner,
    Left,
    Full,
    Semi,
    Anti,
}

impl Node for Join {
    const INFO: Info = Info {
        name: "join",
        label: "Join",
        category: Category::Shape,
        inputs: Inputs::Two,
        about: "Adds the fields of a lookup, its second input, to the rows of a stream, its first. A name that both have gets `_2`.",
        example: r#"{"on": ["customer"], "how": "left"}"#,
    };
    const TAKES: Changes = Changes::Full;

    fn summary(&self) -> String {
        format!("{:?} on {}", self.how, self.on.joined()).to_lowercase()
    }

    fn ports(&self) -> Vec<String> {
        [MAIN_PORT].into_iter().chain(self.how.rejects().then_some(REJECTED_PORT)).map(str::to_owned).collect()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let (stream, lookup) = (build.inputs[0].clone(), build.inputs[1].clone());
        if self.how == How::Full {
            build.built.takes = Changes::None;
        }
        if self.on.is_empty() {
            build.refuse("on", "name at least one field");
        }
        let keys: Vec<Key> =
            self.on.iter().filter_map(|written| build.check("on", Key::new(written, &stream, &lookup))).collect();
        build.reads_fields(keys.iter().map(|key| key.fields[0]));
        let mut schema = stream.clone();
        // A row that only the lookup has shows its key in the stream's field, which must be able to hold it.
        for key in keys.iter().filter(|_| self.how == How::Full) {
            schema.set(&stream[key.fields[0]].name, key.sides[0].ty());
        }
        let is_shared = |index: &usize| keys.iter().any(|key| key.fields[1] == *index && key.is_shared);
        let added: Vec<usize> =
            (0..lookup.len()).filter(|index| !is_shared(index) && !matches!(self.how, How::Semi | How::Anti)).collect();
        for field in added.iter().map(|&index| &lookup[index]) {
            let mut names =
                [field.name.clone()].into_iter().chain((2..).map(|number| format!("{}_{number}", field.name)));
            let name = names.find(|name| {
                schema.position(name).is_none() && (*name == field.name || lookup.position(name).is_none())
            })?;
            schema.set(&name, field.ty);
        }
        build.output(schema.clone());
        build.output(stream.clone());
        Some(Shape::Join(Arc::new(Joiner(Arc::new(Recipe {
            how: self.how,
            keys,
            added,
            stream_width: stream.len(),
            schema,
        })))))
    }
}

impl How {
    fn rejects(self) -> bool {
        !matches!(self, Self::Left | Self::Full)
    }
}

/// One pair of fields that must be equal: the stream's and the lookup's.
struct Key {
    fields: [usize; 2],
    /// Both as one type.
    sides: [Expression; 2],
    /// They have one name, so the output has the field once.
    is_shared: bool,
}

impl Key {
    fn new(written: &str, stream: &Schema, lookup: &Schema) -> Result<Self> {
        let pair = written.split_once('=').filter(|_| stream.position(written).is_none());
        let (left, right) = pair.map_or((written, written), |(left, right)| (left.trim(), right.trim()));
        let find = |schema: &Schema, name, side| {
            schema.find(name).map_err(|error| Error { message: format!("in the {side}, {}", error.message), ..error })
        };
        let fields = [find(stream, left, "stream")?, find(lookup, right, "lookup")?];
        let (a, b) = (&stream[fields[0]], &lookup[fields[1]]);
        let mismatch = || {
            format!("`{left}` is {} in the stream and `{right}` is {} in the lookup; give both one type", a.ty, b.ty)
        };
        let ty = wider(a.ty, b.ty).ok_or_else(|| Error::frontend(Code::TypeMismatch, mismatch()))?;
        Ok(Self { fields, sides: [field_as(fields[0], a, ty)?, field_as(fields[1], b, ty)?], is_shared: left == right })
    }
}

struct Recipe {
    how: How,
    keys: Vec<Key>,
    /// The lookup's fields that the output has.
    added: Vec<usize>,
    stream_width: usize,
    schema: Schema,
}

impl Recipe {
    /// One side's key fields.
    fn keys_of(&self, side: usize, batch: &Batch, faults: &mut Faults) -> Vec<ArrayRef> {
        self.keys.iter().map(|key| key.sides[side].evaluate(batch, faults)).collect()
    }

    fn encode(&self, values: &[ArrayRef]) -> [Column; 2] {
        let parts: Vec<_> =
            values.iter().zip(&self.keys).map(|(values, key)| (values.clone().into(), key.sides[0].ty())).collect();
        keys::encode(&parts, values[0].len())
    }

    fn has_int_key(&self) -> bool {
        matches!(&self.keys[..], [key] if matches!(key.sides[0].ty(), Type::Int | Type::Date))
    }

    /// The keys whose fields are kept with each lookup row.
    fn kept_keys(&self) -> &[Key] {
        if self.how == How::Full || self.has_int_key() { &self.keys } else { &[] }
    }

    /// What is kept of each lookup row: the added fields, and then those of the kept keys.
    fn kept(&self) -> Schema {
        let added = self.schema[self.stream_width..].iter().map(|field| field.ty);
        let types = added.chain(self.kept_keys().iter().map(|key| key.sides[1].ty()));
        types.enumerate().map(|(index, ty)| (index.to_string(), ty)).collect()
    }
}

struct Joiner(Arc<Recipe>);

impl node::Join for Joiner {
    /// The encoded key in two columns, unless it is an int, and then what is kept.
    fn prepare(&self, lookup: &Batch) -> Output {
        let (recipe, mut faults) = (&self.0, Faults::default());
        let keys = recipe.keys_of(1, lookup, &mut faults);
        let added = recipe.added.iter().map(|&index| lookup.columns[index].clone());
        let columns = (!recipe.has_int_key()).then(|| recipe.encode(&keys)).into_iter().flatten().chain(added);
        let columns = columns.chain(keys.into_iter().take(recipe.kept_keys().len()).map(Column::from));
        Output::surviving(lookup.with_columns(columns.collect()).detached(), faults)
    }

    fn start(&self, memory: usize) -> Box<dyn Lookup> {
        Box::new(lookup::Gathered::new(self.0.clone(), memory))
    }

    fn emits_leftovers(&self) -> bool {
        self.0.how == How::Full
    }
}
