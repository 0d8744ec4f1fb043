mod groups;
mod overflow;
mod running;
mod totals;

use std::sync::Arc;

use overflow::Overflow;
use schemars::JsonSchema;
use serde::Deserialize;

use super::compute::{Assignment, blamed_on};
use crate::{
    error::{Code, Error},
    expr::{Binder, Scope, aggregate},
    node::{
        Blocking, Build, Category, Changes, Gathering, Info, Inputs, Node, Output, Shape, Spread, Tracker,
        settings::{Aggregation, FieldRef, List, NewField, Pairs},
    },
    tuple::{Batch, Column, Faults, KeyTable, Schema, Type, keys},
};

#[derive(Deserialize, JsonSchema)]
pub struct Aggregate {
    /// Rows with the same values in these fields form a group. With none, all rows are one group.
    #[serde(default)]
    by: List<FieldRef>,
    /// Fields to compute for each group, with aggregates such as `count(*)`, `sum(bytes)` or `max(ts)`.
    #[serde(default)]
    set: Pairs<NewField, Aggregation>,
    /// Give a group's row as an insert, update or delete after every row that changes it, rather than once at the end.
    #[serde(default)]
    running: bool,
}

impl Node for Aggregate {
    const INFO: Info = Info {
        name: "aggregate",
        label: "Aggregate",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Gives one row for each group, in the order that the groups were first seen.",
        example: r#"{"by": ["status"], "set": {"hits": "count(*)", "mean_kb": "avg(bytes) / 1024"}}"#,
    };

    fn summary(&self) -> String {
        if self.by.is_empty() {
            format!("{} of all rows", self.set.joined_keys())
        } else {
            format!("by {}", self.by.joined())
        }
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        if self.by.is_empty() && self.set.is_empty() {
            build.refuse("set", "give fields to group by, fields to compute, or both");
        }
        let input = build.input().clone();
        let (mut fields, mut keys) = (Schema::default(), Vec::new());
        for name in self.by.iter() {
            let index = build.field("by", name);
            let ty = index.map_or(Type::Null, |index| input[index].ty);
            if fields.position(name).is_none() {
                fields.set(name, ty);
                keys.extend(index.map(|index| (index, ty)));
            }
        }
        let mut visible: Vec<usize> = (0..fields.len()).collect();
        let (mut calls, mut assignments) = (Vec::new(), Vec::new());
        for (name, text) in self.set.0 {
            if fields.position(&name).is_some() {
                build.refuse("set", format!("`{name}` is already a field in `by`"));
                continue;
            }
            let scope = Scope::Group { input: &input, fields: &mut fields, aggregates: &mut calls };
            let expression = Assignment::checked(build, &name, Binder::new(scope, build.now).expression(&text));
            let target = fields.set(&name, expression.ty());
            visible.push(target);
            assignments.push(Assignment { name: name.0, target, expression });
        }
        build.reads_fields(calls.iter().flat_map(|(_, call)| call.fields()));
        let schema: Schema = visible.iter().map(|&index| (&fields[index].name, fields[index].ty)).collect();
        build.output(schema.clone());
        let recipe = Arc::new(Recipe { keys, calls, assignments, visible });
        if !self.running {
            return Some(Shape::Blocking(Arc::new(Grouping(recipe))));
        }
        (build.built.takes, build.built.gives) = (Changes::Full, Some(Changes::Full));
        let retracts = build.changes[0] != Changes::None;
        for (place, _) in recipe.calls.iter().filter(|(_, call)| retracts && call.start_retracting().is_none()) {
            let name = recipe.owner(*place);
            let why = "only count, sum, avg, min and max, without DISTINCT, can take an updated or deleted row back";
            build.check::<()>("set", Err(Error::frontend(Code::Changes, format!("for `{name}`, {why}"))));
        }
        Some(Shape::Ordered(Arc::new(move || {
            Box::new(running::Running::new(recipe.clone(), schema.clone(), retracts))
        })))
    }
}

/// A group's working row is its keys and then, for each assignment, the aggregates it uses and its result.
struct Recipe {
    keys: Vec<(usize, Type)>,
    /// Each with its place in the working row.
    calls: Vec<(usize, aggregate::Aggregate)>,
    assignments: Vec<Assignment>,
    /// The places in the working row that are emitted.
    visible: Vec<usize>,
}

impl Recipe {
    /// The encoded key in two columns, then the key's fields, then two columns for each aggregate.
    fn prepare(&self, input: &Batch) -> Output {
        let mut columns = Vec::from(keys::of_fields(input, &self.keys));
        columns.extend(self.keys.iter().map(|&(index, _)| input.columns[index].clone()));
        let mut faults = Faults::default();
        for (place, call) in &self.calls {
            let mut found = Faults::default();
            columns.extend(call.prepare(input, &mut found).map(Column::from));
            faults.absorb(blamed_on(self.owner(*place), found), |row| row);
        }
        Output::surviving(input.with_columns(columns), faults)
    }

    /// The rows to emit for groups with these keys. `result` gives the values of the aggregate call with that number.
    fn complete(
        &self,
        mut batch: Batch,
        faults: &mut Faults,
        mut result: impl FnMut(usize, &mut Faults) -> Column,
    ) -> Batch {
        let mut calls = self.calls.iter().enumerate().peekable();
        for assignment in &self.assignments {
            while let Some((call, (place, _))) = calls.next_if(|(_, (place, _))| *place < assignment.target) {
                let mut found = Faults::default();
                batch.set(*place, result(call, &mut found));
                faults.absorb(blamed_on(&assignment.name, found), |row| row);
            }
            assignment.run(&mut batch, faults);
        }
        faults.settle();
        batch.with_columns(self.visible.iter().map(|&place| batch.columns[place].clone()).collect())
    }

    /// The field that the aggregate at this place helps to compute.
    fn owner(&self, place: usize) -> &str {
        self.assignments.iter().find(|assignment| assignment.target > place).map_or("", |assignment| &assignment.name)
    }
}

struct Grouping(Arc<Recipe>);

impl Blocking for Grouping {
    fn prepare(&self, input: &Batch) -> Output {
        self.0.prepare(input)
    }

    fn tracker(&self) -> Option<Box<dyn Tracker>> {
        Some(Box::new((KeyTable::default(), Vec::new())))
    }

    fn start(&self, memory: usize) -> Box<dyn Gathering> {
        Box::new(Overflow::new(self.0.clone(), memory, false))
    }

    fn spread(&self) -> Option<Spread> {
        let recipe = self.0.clone();
        Some(Spread::ByKey(Box::new(move |memory| Box::new(Overflow::new(recipe.clone(), memory, true)))))
    }
}

impl Tracker for (KeyTable, Vec<Option<u32>>) {
    fn consume(&mut self, prepared: &Batch) {
        self.1.extend(self.0.add(&prepared.columns).0.into_iter().map(Some));
    }

    fn finish(self: Box<Self>) -> Vec<Option<u32>> {
        self.1
    }
}
