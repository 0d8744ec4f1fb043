//! Aggregate functions: one running value for each group.

mod choice;
mod exact_float;
mod ranking;
mod spread;
mod total;

use std::{borrow::Cow, sync::Arc};

use arrow_array::{Array, ArrayRef};

use dyn_clone::DynClone;

use super::{
    coerce::{advice, coerce, described},
    function::null::case,
    tree::Tree,
    type_error,
};
use crate::{
    error::Result,
    tuple::{Batch, Column, Faults, MAX_PRECISION, Type, Value, cell::Read, processor::fetch_ahead},
};

pub struct AggregateFunction {
    pub usage: &'static str,
    pub aliases: &'static [&'static str],
    pub summary: &'static str,
}

pub const FUNCTIONS: &[AggregateFunction] = &{
    const fn entry(usage: &'static str, aliases: &'static [&'static str], summary: &'static str) -> AggregateFunction {
        AggregateFunction { usage, aliases, summary }
    }
    [
        entry("count(value)", &[], "How many are not null; `count(*)` counts rows"),
        entry("count_if(condition)", &[], "How many rows meet the condition"),
        entry("sum(number)", &[], "The total"),
        entry("avg(number)", &["mean"], "The mean"),
        entry("min(value)", &["bool_and"], "The smallest"),
        entry("max(value)", &["bool_or"], "The largest"),
        entry("first(value)", &[], "The first row's value, even if null"),
        entry("last(value)", &[], "The last row's value, even if null"),
        entry("any_value(value)", &[], "The first value that is not null"),
        entry("median(number)", &[], "The middle value"),
        entry("quantile_cont(number, fraction)", &[], "The percentile, between values where needed; 0.95 is the 95th"),
        entry("quantile_disc(number, fraction)", &["quantile"], "The percentile, as one of the values"),
        entry("stddev(number)", &["stddev_samp"], "The sample standard deviation"),
        entry("string_agg(text[, separator])", &[], "The values joined in order, by commas unless told otherwise"),
    ]
};

impl AggregateFunction {
    pub fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or(self.usage)
    }
}

pub(super) fn names() -> impl Iterator<Item = &'static str> {
    FUNCTIONS.iter().map(AggregateFunction::name)
}

pub(super) fn find(name: &str) -> Option<&'static AggregateFunction> {
    FUNCTIONS.iter().find(|function| function.name() == name || function.aliases.contains(&name))
}

/// The running values of one aggregate call, by group number.
pub trait Accumulator: DynClone + Send + Sync {
    /// Makes room for this many groups.
    fn grow(&mut self, groups: usize);

    /// Takes in rows, where `groups[row]` owns `values[row]`.
    fn add(&mut self, groups: &[u32], values: &dyn Array);

    /// Takes out rows that were added. Only what [`Aggregate::start_retracting`] gave is asked to.
    fn retract(&mut self, _groups: &[u32], _values: &dyn Array) {
        unreachable!("this aggregate cannot take a value back")
    }

    /// Roughly the memory of the values that it keeps, if it keeps more than one for a group.
    fn weight(&self) -> usize {
        0
    }

    /// Hands over those values, a batch at a time, each with its group.
    fn unload(&mut self, _give: &mut dyn FnMut(Vec<i64>, ArrayRef)) {}

    /// Takes back what was unloaded, once nothing more is added or held. It comes by group, and within one as [`Aggregate::unloads`] says.
    fn reload(&mut self, groups: &[u32], values: &dyn Array) {
        self.add(groups, values);
    }

    /// Lets go of groups whose results have been given.
    fn forget(&mut self, _groups: &[u32]) {}

    /// The results for some groups. One that cannot be given is null and in `faults`.
    fn results(&mut self, groups: &[u32], faults: &mut Faults) -> ArrayRef;
}

dyn_clone::clone_trait_object!(Accumulator);

type Start = Arc<dyn Fn() -> Box<dyn Accumulator> + Send + Sync>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unloaded {
    AsGiven,
    Sorted,
}

/// How many values an accumulator hands over at a time.
const UNLOAD_ROWS: usize = 4096;

/// One checked call, such as `sum(bytes) FILTER (WHERE status = 200)`.
#[derive(Clone)]
pub struct Aggregate {
    pub ty: Type,
    /// Whether a group must be given each value only the first time.
    pub is_distinct: bool,
    /// How its accumulator wants unloaded values back, if it keeps any.
    pub unloads: Option<Unloaded>,
    /// Null for a row that the filter leaves out.
    argument: Tree,
    /// Only kept where a null argument counts, and so cannot stand for a row left out.
    filter: Option<Tree>,
    start: Start,
    retracting: Option<Start>,
}

impl Aggregate {
    pub(super) fn new(name: &str, mut arguments: Vec<Tree>, distinct: bool, mut filter: Option<Tree>) -> Result<Self> {
        let function = find(name).ok_or_else(|| type_error(format!("there is no aggregate `{name}`")))?;
        let misused = || type_error(format!("wrong arguments; write {}", function.usage));
        let name = function.name();
        if name == "count" && arguments.is_empty() {
            arguments.push(Tree::literal(&Value::Bool(true)));
        }
        let option = match (name, arguments.len()) {
            ("quantile_cont" | "quantile_disc", 2) => coerce(arguments.remove(1), Type::Float)?.constant(),
            ("string_agg", 2) => Some(arguments.remove(1).constant().ok_or_else(misused)?),
            _ => None,
        };
        let [mut argument] = arguments.try_into().map_err(|_| misused())?;
        if matches!(name, "sum" | "avg" | "median" | "quantile_cont" | "quantile_disc" | "stddev") {
            if argument.ty == Type::Bool {
                argument = super::cast::cast(argument, Type::Int)?;
            } else if !argument.ty.is_number() {
                return Err(type_error(format!(
                    "{name} needs numbers, but {}{}",
                    described(&argument),
                    advice(&[argument.clone()])
                )));
            }
        }
        let input = argument.ty;
        let (ty, start) = match (name, option) {
            ("count", _) => (Type::Int, total::count()),
            ("count_if", _) => {
                argument = case(vec![super::bind::as_condition(argument)?], vec![Tree::literal(&Value::Bool(true))])?;
                (Type::Int, total::count())
            }
            ("sum", _) => {
                let ty = if let Type::Decimal(_, scale) = input { Type::Decimal(MAX_PRECISION, scale) } else { input };
                (ty, total::total(input, false))
            }
            ("avg", _) => (Type::Float, total::total(input, true)),
            ("stddev", _) => {
                argument = coerce(argument, Type::Float)?;
                (Type::Float, spread::deviation())
            }
            ("median", _) => spread::quantile(input, 0.5, true),
            ("quantile_cont" | "quantile_disc", Some(Value::Float(fraction @ 0.0..=1.0))) => {
                spread::quantile(input, fraction, name == "quantile_cont")
            }
            ("quantile_cont" | "quantile_disc", _) => {
                return Err(type_error(format!("in {}, the fraction must be a constant from 0 to 1", function.usage)));
            }
            ("string_agg", separator) => {
                argument = super::cast::cast(argument, Type::Text)?;
                (Type::Text, choice::joined(separator.map_or_else(|| ",".into(), |separator| separator.to_string())))
            }
            _ => (input, choice::one_of(name, input, false)),
        };
        let retracting = match name {
            _ if distinct => None,
            "sum" | "avg" if input == Type::Float => Some(exact_float::total(name == "avg")),
            "count" | "count_if" | "sum" | "avg" => Some(start.clone()),
            "min" | "max" => Some(choice::one_of(name, input, true)),
            _ => None,
        };
        let unloads = match name {
            "median" | "quantile_cont" | "quantile_disc" => Some(Unloaded::Sorted),
            "string_agg" => Some(Unloaded::AsGiven),
            _ => None,
        };
        if let Some(condition) = &filter {
            argument = case(vec![condition.clone()], vec![argument])?;
            filter = filter.filter(|_| matches!(name, "first" | "last"));
        }
        Ok(Self { ty, is_distinct: distinct, unloads, argument, filter, start, retracting })
    }

    /// The input fields it reads.
    pub fn fields(&self) -> Vec<usize> {
        super::Expression(self.argument.clone()).fields()
    }

    /// The pure part of the work, which any worker can do: two columns for [`Self::taken`].
    pub fn prepare(&self, batch: &Batch, faults: &mut Faults) -> [ArrayRef; 2] {
        let values = self.argument.evaluate(batch, faults).spread(batch.len());
        let filter =
            self.filter.as_ref().map(|filter| filter.evaluate(batch, &mut Faults::default()).spread(batch.len()));
        [filter.unwrap_or_else(|| values.clone()), values]
    }

    pub fn start(&self) -> Box<dyn Accumulator> {
        (self.start)()
    }

    /// Running values that rows can also be taken out of, if this aggregate allows that.
    pub fn start_retracting(&self) -> Option<Box<dyn Accumulator>> {
        self.retracting.as_ref().map(|start| start())
    }

    pub fn argument_type(&self) -> Type {
        self.argument.ty
    }

    /// The groups and values of the prepared rows that the filter lets through.
    pub fn taken<'a>(&self, groups: &'a [u32], prepared: &[Column]) -> (Cow<'a, [u32]>, Column) {
        if self.filter.is_none() {
            return (groups.into(), prepared[1].clone());
        }
        let rows = super::true_rows(arrow_array::cast::AsArray::as_boolean(prepared[0].array()));
        (rows.iter().map(|&row| groups[row as usize]).collect(), prepared[1].pick(&rows.into()))
    }
}

/// Calls `visit` with the group, its state and the value of each row that is not null.
#[inline(always)]
fn for_each_state<'a, S, T: Read<'a>>(
    states: &mut [S],
    groups: &[u32],
    array: &'a dyn Array,
    mut visit: impl FnMut(usize, &mut S, T),
) {
    let values = T::values(array);
    for_each_row(
        states,
        groups,
        array,
        #[inline(always)]
        move |group, state, row| visit(group, state, T::get(values, row)),
    );
}

/// The same with the row in place of its value.
#[inline(always)]
fn for_each_row<S>(states: &mut [S], groups: &[u32], array: &dyn Array, mut visit: impl FnMut(usize, &mut S, usize)) {
    const BLOCK_ROWS: usize = 256;
    let nulls = array.nulls().filter(|nulls| nulls.null_count() > 0);
    for (block, groups) in groups.chunks(BLOCK_ROWS).enumerate() {
        fetch_ahead(states, groups.iter().map(|&group| group as usize));
        for (row, &group) in (block * BLOCK_ROWS..).zip(groups) {
            if nulls.is_none_or(|nulls| nulls.is_valid(row)) {
                visit(group as usize, &mut states[group as usize], row);
            }
        }
    }
}

/// What lists that double as they grow take, on average.
fn with_room_to_grow(bytes: usize) -> usize {
    bytes / 2 * 3
}
