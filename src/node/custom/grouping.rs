//! Running an [`Aggregator`] or a [`Buffer`] as a blocking node.

use std::{collections::VecDeque, sync::Arc};

use super::{Aggregator, Buffer, Collector, Tuple};
use crate::{
    error::{Failure, Result, catch},
    format::Records,
    node::{Blocking, Build, Emission, Feed, Gathering, Output, Parcel, Shape, Size, settings::FieldRef},
    tuple::{Batch, Column, Faults, KeyTable, Schema, Type, Value, keys},
};

pub fn shape<A: Aggregator>(
    build: &mut Build,
    setting: &str,
    by: &[FieldRef],
    declared: Schema,
    aggregator: A,
) -> Option<Shape> {
    let input = build.whole_tuples();
    let key: Vec<(usize, Type)> = build.fields(setting, by).into_iter().map(|index| (index, input[index].ty)).collect();
    if let Some(name) = declared.names().find(|name| key.iter().any(|(index, _)| input[*index].name == *name)) {
        build.refuse(setting, format!("the node gives a field `{name}` of its own"));
    }
    build.output(
        key.iter()
            .map(|(index, _)| &input[*index])
            .chain(declared.iter())
            .map(|field| (&field.name, field.ty))
            .collect(),
    );
    Some(Shape::Blocking(Arc::new(Grouping(Arc::new(Recipe { aggregator, input, key, declared })))))
}

struct Recipe<A> {
    aggregator: A,
    input: Schema,
    key: Vec<(usize, Type)>,
    declared: Schema,
}

struct Grouping<A>(Arc<Recipe<A>>);

impl<A: Aggregator> Blocking for Grouping<A> {
    /// The encoded key in two columns, then the key's fields, then each row's arguments.
    fn prepare(&self, input: &Batch) -> Output {
        let (recipe, mut faults) = (&self.0, Faults::default());
        let arguments = (0..input.len()).map(|row| {
            let arguments = recipe.aggregator.arguments(Tuple::new(&recipe.input, input, row));
            arguments.map_err(|failure| faults.fail(row, failure.from_foreign_code())).unwrap_or_default()
        });
        let arguments = Value::pack(arguments);
        let columns = keys::of_fields(input, &recipe.key)
            .into_iter()
            .chain(recipe.key.iter().map(|(index, _)| input.columns[*index].clone()));
        Output::surviving(input.with_columns(columns.chain([arguments.into()]).collect()), faults)
    }

    fn start(&self, _: usize) -> Box<dyn Gathering> {
        Box::new(Groups { recipe: self.0.clone(), table: KeyTable::default(), groups: VecDeque::new(), emitted: 0 })
    }
}

/// A key and its state. A panic while adding to a group fails it when it is emitted.
type Group<State> = (Vec<Value>, Result<State, Failure>);

struct Groups<A: Aggregator> {
    recipe: Arc<Recipe<A>>,
    table: KeyTable,
    groups: VecDeque<Group<A::State>>,
    emitted: u64,
}

impl<A: Aggregator> Gathering for Groups<A> {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        let ((owners, new_rows), key) = (self.table.add(&prepared.columns), &self.recipe.key);
        let key_of = |row: u32| {
            key.iter()
                .zip(&prepared.columns[2..])
                .map(|((_, ty), column)| Value::at(column.array(), *ty, row as usize))
                .collect()
        };
        self.groups.extend(new_rows.into_iter().map(|row| (key_of(row), Ok(A::State::default()))));
        for (owner, arguments) in owners.into_iter().zip(Value::unpack(prepared.columns[2 + key.len()].array())) {
            let slot = &mut self.groups[owner as usize].1;
            if let Some(Err(panic)) =
                slot.as_mut().ok().map(|state| catch(|| self.recipe.aggregator.add(state, arguments)))
            {
                *slot = Err(panic.into_failure());
            }
        }
        Ok(())
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        Ok(Emission { feed: self, dropped: 0 })
    }
}

impl<A: Aggregator> Feed for Groups<A> {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        let Recipe { aggregator, key, declared, .. } = &*self.recipe;
        let (mut collector, mut faults, mut keys) = (Collector::new(declared.clone()), Faults::default(), Vec::new());
        while let Some((values, state)) = self.groups.pop_front_if(|_| collector.len() < size.rows) {
            let (row, failures) = (collector.len(), faults.failures.len());
            collector.for_record(row, &mut faults, |collector| {
                catch(|| aggregator.complete(state?, collector)).unwrap_or_else(|panic| Err(panic.into_failure()))
            });
            // A failure or a warning needs a row to stand on, which here is the group's key with nulls.
            if faults.failures.len() > failures {
                collector.add(vec![Value::Null; declared.len()]);
            }
            faults.warnings.retain(|(at, _)| (*at as usize) < collector.len());
            keys.resize(collector.len(), values);
        }
        let (first, len) = (self.emitted + 1, collector.len());
        self.emitted += len as u64;
        let key_column = |(index, (_, ty)): (usize, &(usize, Type))| {
            Column::from(Value::collect(*ty, keys.iter().map(|values| &values[index])))
        };
        let batch = Batch::new(key.iter().enumerate().map(key_column).chain(collector.take()).collect(), len);
        Ok((len > 0).then(|| -> Parcel { Box::new(move || Ok(Records::numbered(batch, faults, first))) }))
    }
}

/// A buffer is an aggregator whose state is all of its group's rows.
pub struct Buffering<B> {
    pub buffer: B,
    pub schema: Schema,
}

impl<B: Buffer> Aggregator for Buffering<B> {
    type State = Vec<Vec<Value>>;

    fn arguments(&self, input: Tuple<'_>) -> Result<Vec<Value>, Failure> {
        Ok(input.entries().map(|(_, value)| value).collect())
    }

    fn add(&self, rows: &mut Self::State, row: Vec<Value>) {
        rows.push(row);
    }

    fn complete(&self, rows: Self::State, output: &mut Collector) -> Result<(), Failure> {
        let columns = self
            .schema
            .iter()
            .enumerate()
            .map(|(index, field)| Value::collect(field.ty, rows.iter().map(|row| &row[index])).into());
        let batch = Batch::new(columns.collect(), rows.len());
        self.buffer
            .operate(&(0..rows.len()).map(|row| Tuple::new(&self.schema, &batch, row)).collect::<Vec<_>>(), output)
    }
}
