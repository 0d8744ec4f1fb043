use arrow_array::ArrayRef;
use arrow_select::interleave::interleave;
use schemars::JsonSchema;
use serde::Deserialize;

use super::compute::{Assignment, blamed_on};
use crate::{
    expr::{Binder, Expression, Scope, running::RunningSum},
    node::{
        Build, Category, Info, Inputs, Node, Ordered, Output, Shape,
        settings::{Expr, FieldRef, List, NewField, Pairs},
    },
    tuple::{Batch, Column, Faults, KeyTable, Type, Value, cell::collect},
};

#[derive(Deserialize, JsonSchema)]
pub struct Sequence {
    /// Rows with the same values in these fields are counted together. With none, all rows are.
    #[serde(default)]
    by: List<FieldRef>,
    /// A field for the row's number within its key, from 1.
    row_number: Option<NewField>,
    /// Fields that get an expression's value on the key's previous row, or null on its first.
    #[serde(default)]
    lag: Pairs<NewField, Expr>,
    /// Fields that get an expression's total so far, including this row.
    #[serde(default)]
    running_sum: Pairs<NewField, Expr>,
}

impl Node for Sequence {
    const INFO: Info = Info {
        name: "sequence",
        label: "Sequence",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Adds a row number, previous values and running sums, by key and in the order that rows arrive.",
        example: r#"{"by": ["user"], "row_number": "visit", "lag": {"previous": "ts"}, "running_sum": {"spent": "price"}}"#,
    };

    fn summary(&self) -> String {
        let names =
            [self.row_number.clone().unwrap_or_default().0, self.lag.joined_keys(), self.running_sum.joined_keys()];
        let names = names.into_iter().filter(|names| !names.is_empty()).collect::<Vec<_>>().join(", ");
        if self.by.is_empty() { names } else { format!("{names} by {}", self.by.joined()) }
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let (input, mut schema) = (build.input().clone(), build.input().clone());
        let key = build.fields("by", &self.by).into_iter().map(|index| (index, input[index].ty)).collect();
        let number = self.row_number.map(|name| schema.set(&name, Type::Int));
        let compile = |build: &mut Build, setting, text: &Expr| {
            let expression = build
                .check(setting, Binder::new(Scope::Row(&input), build.now).expression(text))
                .unwrap_or_else(Expression::unknown);
            build.reads_fields(expression.fields());
            expression
        };
        let (mut lags, mut sums) = (Vec::new(), Vec::new());
        for (name, text) in self.lag.0 {
            let expression = compile(build, "lag", &text);
            lags.push((
                Assignment { target: schema.set(&name, expression.ty()), name: name.0, expression },
                Vec::new(),
            ));
        }
        for (name, text) in self.running_sum.0 {
            let expression = compile(build, "running_sum", &text);
            let sum = build.check("running_sum", RunningSum::new(expression.ty()));
            let target = schema.set(&name, sum.as_ref().map_or(Type::Null, RunningSum::ty));
            sums.extend(sum.map(|sum| (Assignment { target, name: name.0, expression }, sum)));
        }
        if number.is_none() && lags.is_empty() && sums.is_empty() && build.built.problems.is_empty() {
            build.refuse("row_number", "ask for a row number, a lag or a running sum");
        }
        build.output(schema);
        Some(Shape::ordered(Sequencer { key, keys: KeyTable::default(), number, counts: Vec::new(), lags, sums }))
    }
}

#[derive(Clone)]
struct Sequencer {
    key: Vec<(usize, Type)>,
    keys: KeyTable,
    number: Option<usize>,
    counts: Vec<i64>,
    /// Each with its last value for every key.
    lags: Vec<(Assignment, Vec<Value>)>,
    sums: Vec<(Assignment, RunningSum)>,
}

impl Ordered for Sequencer {
    fn key(&self) -> Option<&[(usize, Type)]> {
        Some(&self.key)
    }

    fn run(&mut self, input: &Batch, keys: &[Column]) -> Output {
        let mut faults = Faults::default();
        let mut evaluate = |assignment: &Assignment| {
            let mut found = Faults::default();
            let values = assignment.expression.evaluate(input, &mut found);
            faults.absorb(blamed_on(&assignment.name, found), |row| row);
            values
        };
        let lagged: Vec<ArrayRef> = self.lags.iter().map(|(assignment, _)| evaluate(assignment)).collect();
        let addends: Vec<ArrayRef> = self.sums.iter().map(|(assignment, _)| evaluate(assignment)).collect();
        let (groups, _) = self.keys.add(keys);
        // A row that fails must leave no trace in any total, so each is settled before the next is looked at.
        faults.settle();
        let mut rows =
            faults.survivors(input.len()).map_or_else(|| (0..input.len() as u32).collect(), |rows| rows.to_vec());
        let mut adders: Vec<_> = self
            .sums
            .iter_mut()
            .zip(&addends)
            .map(|((assignment, sum), values)| (&*assignment, sum.over(values, self.keys.len())))
            .collect();
        rows.retain(|&row| {
            let (row, group) = (row as usize, groups[row as usize] as usize);
            let failure =
                adders.iter().find_map(|(assignment, adder)| Some((&assignment.name, adder.check(row, group).err()?)));
            match failure {
                Some((name, failure)) => {
                    faults.fail(row, failure.within("ExpressionError", format_args!("Cannot compute `{name}`")))
                }
                None => {
                    adders.iter_mut().for_each(|(_, adder)| adder.add(row, group));
                    return true;
                }
            }
            false
        });
        let mut output = Output::keeping(input, rows.clone(), faults);
        let result = &mut output.ports[0].batch;
        if let Some(target) = self.number {
            self.counts.resize(self.keys.len(), 0);
            result.set(
                target,
                collect(rows.iter().map(|&row| {
                    self.counts[groups[row as usize] as usize] += 1;
                    self.counts[groups[row as usize] as usize]
                })),
            );
        }
        for ((assignment, last), values) in self.lags.iter_mut().zip(&lagged) {
            last.resize(self.keys.len(), Value::Null);
            result.set(assignment.target, lag(values, assignment.expression.ty(), &rows, &groups, last));
        }
        adders.into_iter().for_each(|(assignment, adder)| result.set(assignment.target, adder.finish()));
        output
    }
}

/// For each of `rows`, the value on its group's previous row: in this batch, or else from `last`, which is brought up to date.
fn lag(values: &ArrayRef, ty: Type, rows: &[u32], groups: &[u32], last: &mut [Value]) -> ArrayRef {
    let (mut latest, mut carried) = (foldhash::HashMap::default(), Vec::new());
    let place = |&row: &u32| {
        let group = groups[row as usize] as usize;
        latest.insert(group, row as usize).map(|previous| (0, previous)).unwrap_or_else(|| {
            carried.push(&last[group]);
            (1, carried.len() - 1)
        })
    };
    let places: Vec<(usize, usize)> = rows.iter().map(place).collect();
    let carried = Value::collect(ty, carried);
    latest.into_iter().for_each(|(group, row)| last[group] = Value::at(values, ty, row));
    interleave(&[values, &carried], &places).expect("both hold one type")
}
