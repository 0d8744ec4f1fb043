//! Operations written a tuple at a time, for node kinds of your own.
//!
//! Implement [`super::Node`] for a settings struct, and in its `build` hand a [`Function`], [`Filter`], [`Aggregator`]
//! or [`Buffer`] to the [`Build`] method of that name. Traps, breakpoints and the window then work as they do for the
//! built-in kinds. An operation may be run more than once on a record, so it should not have effects of its own.
//! A returned [`Failure`] or a panic fails that record alone, and `?` turns any error into one.

mod collector;
mod grouping;
mod sink;
mod tuple;

pub use collector::Collector;
pub use sink::{SinkCollector, open_for_write};
pub use tuple::Tuple;

use super::{Build, Emitted, Output, Shape, settings::FieldRef};
use crate::{
    error::Failure,
    tuple::{Faults, Rows, Schema, Value},
};

/// Gives any number of rows for each row.
pub trait Function: Send + Sync + 'static {
    fn operate(&self, input: Tuple<'_>, output: &mut Collector) -> Result<(), Failure>;
}

/// Keeps or drops each row.
pub trait Filter: Send + Sync + 'static {
    fn keep(&self, input: Tuple<'_>) -> Result<bool, Failure>;
}

/// Folds each group's rows into a state, and then gives any number of rows for it.
pub trait Aggregator: Send + Sync + 'static {
    type State: Default + Send;

    /// What a row contributes. This runs on any worker, and is where a row can fail.
    fn arguments(&self, input: Tuple<'_>) -> Result<Vec<Value>, Failure>;

    /// Runs in input order.
    fn add(&self, state: &mut Self::State, arguments: Vec<Value>);

    fn complete(&self, state: Self::State, output: &mut Collector) -> Result<(), Failure>;
}

/// Sees a whole group at once, in input order, and gives any number of rows for it.
pub trait Buffer: Send + Sync + 'static {
    fn operate(&self, group: &[Tuple<'_>], output: &mut Collector) -> Result<(), Failure>;
}

impl Build<'_> {
    /// A node whose output has just the `declared` fields.
    pub fn function(&mut self, declared: Schema, function: impl Function) -> Option<Shape> {
        let schema = self.whole_tuples();
        self.output(declared.clone());
        Some(Shape::map(move |input, _| {
            let (mut collector, mut parents, mut faults) =
                (Collector::new(declared.clone()), Vec::new(), Faults::default());
            for row in 0..input.len() {
                collector.for_record(row, &mut faults, |collector| {
                    function.operate(Tuple::new(&schema, input, row), collector)
                });
                parents.resize(collector.len(), row as u32);
            }
            let parents = Rows::from(parents);
            Output {
                ports: vec![Emitted {
                    batch: input.pick(&parents).with_columns(collector.take()),
                    parents: Some(parents),
                }],
                faults,
            }
        }))
    }

    pub fn filter(&mut self, filter: impl Filter) -> Option<Shape> {
        let schema = self.whole_tuples();
        self.output(schema.clone());
        Some(Shape::map(move |input, _| {
            let mut faults = Faults::default();
            let keeps = |&row: &u32| {
                let kept = filter.keep(Tuple::new(&schema, input, row as usize));
                kept.map_err(|failure| faults.fail(row as usize, failure.from_foreign_code())).unwrap_or(false)
            };
            Output::keeping(input, (0..input.len() as u32).filter(keeps).collect(), faults)
        }))
    }

    /// A node whose output has the `by` fields and then the `declared` ones. `setting` is the one that `by` came from.
    pub fn aggregator(
        &mut self,
        setting: &str,
        by: &[FieldRef],
        declared: Schema,
        aggregator: impl Aggregator,
    ) -> Option<Shape> {
        grouping::shape(self, setting, by, declared, aggregator)
    }

    /// As [`Self::aggregator`]. Every row is held in memory until the input ends.
    pub fn buffer(&mut self, setting: &str, by: &[FieldRef], declared: Schema, buffer: impl Buffer) -> Option<Shape> {
        let schema = self.input().clone();
        self.aggregator(setting, by, declared, grouping::Buffering { buffer, schema })
    }

    /// The input's fields, all of which a trap keeps unless the node has said which it reads.
    fn whole_tuples(&mut self) -> Schema {
        if self.built.arguments.is_empty() {
            self.reads_fields(0..self.input().len());
        }
        self.input().clone()
    }
}
