use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

use arrow_array::{Array, ArrayRef};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::sort::InOrder;
use crate::{
    error::{Code, Error, Result},
    expr::{Expression, cast::field_as, wider},
    node::{
        self, Build, Category, Changes, Context, Emission, Emitted, Info, Inputs, Lookup, MAIN_PORT, Node, Operation,
        Output, REJECTED_PORT, Shape,
        settings::{FieldRef, List},
    },
    tuple::{
        Batch, Column, Faults, Rows, Schema, Type,
        keys::{self, KeyTable},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Join {
    /// The fields that must be equal: `id`, or `customer = id` where the two inputs name it differently. Nulls never match.
    on: List<FieldRef>,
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
        about: "Adds the fields of a lookup, its second input, to the rows of a stream, its first. The lookup is held in memory. A name that both have gets `_2`.",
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
    /// One side's key fields, and their encoded form.
    fn keys_of(&self, side: usize, batch: &Batch, faults: &mut Faults) -> (Vec<ArrayRef>, [Column; 2]) {
        let values: Vec<ArrayRef> = self.keys.iter().map(|key| key.sides[side].evaluate(batch, faults)).collect();
        let parts: Vec<(&ArrayRef, Type)> =
            values.iter().zip(&self.keys).map(|(values, key)| (values, key.sides[side].ty())).collect();
        let encoded = keys::encode(&parts, batch.len());
        (values, encoded)
    }
}

struct Joiner(Arc<Recipe>);

impl node::Join for Joiner {
    /// The encoded key in two columns, then the added fields, and for a full join the key's fields.
    fn prepare(&self, lookup: &Batch) -> Output {
        let (recipe, mut faults) = (&self.0, Faults::default());
        let (keys, encoded) = recipe.keys_of(1, lookup, &mut faults);
        let added = recipe.added.iter().map(|&index| lookup.columns[index].clone());
        let columns = encoded
            .into_iter()
            .chain(added)
            .chain(keys.into_iter().filter(|_| recipe.how == How::Full).map(Column::from));
        Output::surviving(lookup.with_columns(columns.collect()).detached(), faults)
    }

    fn start(&self) -> Box<dyn Lookup> {
        Box::new(Gathered {
            recipe: self.0.clone(),
            keys: KeyTable::default(),
            owners: Vec::new(),
            pieces: Vec::new(),
            table: None,
        })
    }

    fn emits_leftovers(&self) -> bool {
        self.0.how == How::Full
    }
}

struct Gathered {
    recipe: Arc<Recipe>,
    keys: KeyTable,
    /// Each lookup row's key number.
    owners: Vec<u32>,
    pieces: Vec<Batch>,
    table: Option<Arc<Table>>,
}

impl Gathered {
    fn table(&mut self) -> Arc<Table> {
        let Self { recipe, keys, owners, pieces, table } = self;
        let build = || {
            // One more row, all null, is what a stream row without a match is given.
            let key_types = recipe.keys.iter().filter(|_| recipe.how == How::Full).map(|key| key.sides[1].ty());
            let types = recipe.schema[recipe.stream_width..].iter().map(|field| field.ty).chain(key_types);
            let blank = Batch::new(types.map(|ty| ty.nulls(1).into()).collect(), 1);
            pieces.push(blank.clone());
            let mut rows: Vec<u32> = (0..owners.len() as u32).collect();
            rows.sort_by_key(|&row| owners[row as usize]);
            let mut starts = vec![0; keys.len() + 1];
            owners.iter().for_each(|&key| starts[key as usize + 1] += 1);
            (1..starts.len()).for_each(|key| starts[key] += starts[key - 1]);
            let is_matched =
                (0..if recipe.how == How::Full { keys.len() } else { 0 }).map(|_| AtomicBool::new(false)).collect();
            let values = Batch::gathered(std::mem::take(pieces)).unwrap_or(blank);
            Arc::new(Table { recipe: recipe.clone(), keys: std::mem::take(keys), starts, rows, values, is_matched })
        };
        table.get_or_insert_with(build).clone()
    }
}

impl Lookup for Gathered {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        self.owners.extend(self.keys.add(&prepared.columns).0);
        self.pieces.push(Batch::new(prepared.columns[2..].to_vec(), prepared.len()));
        Ok(())
    }

    fn probe(&mut self) -> Arc<dyn Operation> {
        self.table()
    }

    fn partners(&mut self, stream: &Batch) -> Vec<Option<u32>> {
        let table = self.table();
        table.join(stream).1.iter().map(|&row| (row < table.rows.len() as u32).then_some(row)).collect()
    }

    fn leftover_rows(&mut self) -> Vec<u32> {
        let table = self.table();
        let is_left = |row: &u32| !table.is_matched[self.owners[*row as usize] as usize].load(Ordering::Relaxed);
        (0..self.owners.len() as u32).filter(is_left).collect()
    }

    fn leftovers(&mut self) -> Emission {
        let (table, rows, recipe) = (self.table(), self.leftover_rows().into(), &self.recipe);
        let (added, keys) = table.values.columns.split_at(recipe.added.len());
        let stream_field =
            |index: usize| match recipe.keys.iter().position(|key| key.fields[0] == index && key.is_shared) {
                Some(key) => keys[key].clone(),
                None => recipe.schema[index].ty.nulls(table.values.len()).into(),
            };
        let batch = Batch::new(
            (0..recipe.stream_width).map(stream_field).chain(added.iter().cloned()).collect(),
            table.values.len(),
        );
        Emission { feed: Box::new(InOrder { batch, rows, emitted: 0 }), dropped: 0 }
    }
}

struct Table {
    recipe: Arc<Recipe>,
    keys: KeyTable,
    /// Where each key's rows start in `rows`.
    starts: Vec<u32>,
    rows: Vec<u32>,
    values: Batch,
    is_matched: Vec<AtomicBool>,
}

impl Operation for Table {
    fn run(&self, stream: &Batch, _: &Context) -> Output {
        self.join(stream).0
    }
}

impl Table {
    /// The output, and each of its rows' place in the lookup.
    fn join(&self, stream: &Batch) -> (Output, Rows) {
        let (recipe, mut faults) = (&self.recipe, Faults::default());
        let (keys, encoded) = recipe.keys_of(0, stream, &mut faults);
        faults.settle();
        let nulls: Vec<_> = keys.iter().filter_map(|values| values.nulls()).collect();
        let (mut parents, mut partners, blank) =
            (Vec::with_capacity(stream.len()), Vec::with_capacity(stream.len()), [self.rows.len() as u32]);
        for (row, key) in self.keys.look_up(&encoded).enumerate() {
            let key = key.filter(|_| nulls.iter().all(|nulls| nulls.is_valid(row))).map(|key| key as usize);
            let found: &[u32] = match (key, recipe.how) {
                (Some(key), How::Inner | How::Left | How::Full) => {
                    &self.rows[self.starts[key] as usize..self.starts[key + 1] as usize]
                }
                (Some(_), How::Anti) | (None, How::Inner | How::Semi) => &[],
                _ if faults.failures.binary_search_by_key(&(row as u32), |(failed, _)| *failed).is_ok() => &[],
                _ => &blank,
            };
            if let Some(is_matched) = key.and_then(|key| self.is_matched.get(key)) {
                is_matched.store(true, Ordering::Relaxed);
            }
            for &partner in found {
                parents.push(row as u32);
                partners.push(partner);
            }
        }
        let mut widened = stream.clone();
        recipe
            .keys
            .iter()
            .zip(keys)
            .filter(|_| recipe.how == How::Full)
            .for_each(|(key, values)| widened.set(key.fields[0], values));
        let (mut joined, partners) = (Emitted::rows_of(&widened, parents.into()), Rows::from(partners));
        joined
            .batch
            .columns
            .extend(self.values.columns[..recipe.added.len()].iter().map(|column| column.pick(&partners)));
        let output = Output { ports: vec![joined], faults };
        (if recipe.how.rejects() { output.and_the_rest(stream) } else { output }, partners)
    }
}
