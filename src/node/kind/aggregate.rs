use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::compute::{Assignment, blamed_on};
use crate::{
    error::Result,
    expr::{
        Binder, Scope,
        aggregate::{self, Accumulator},
    },
    format::Records,
    node::{
        Blocking, Build, Category, Emission, Feed, Gathering, Info, Inputs, Node, Output, Parcel, Shape, Size,
        settings::{Expr, FieldRef, List, NewField, Pairs},
    },
    tuple::{
        Batch, Column, Faults, Schema, Type,
        keys::{self, KeyTable},
        text::detached,
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Aggregate {
    /// Rows with the same values in these fields form a group. With none, all rows are one group.
    #[serde(default)]
    by: List<FieldRef>,
    /// Fields to compute for each group, with aggregates such as `count(*)`, `sum(bytes)` or `max(ts)`.
    #[serde(default)]
    set: Pairs<NewField, Expr>,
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
        build.output(visible.iter().map(|&index| (&fields[index].name, fields[index].ty)).collect());
        Some(Shape::Blocking(Arc::new(Grouping(Arc::new(Recipe { keys, calls, assignments, visible })))))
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
    /// The field that the aggregate at this place helps to compute.
    fn owner(&self, place: usize) -> &str {
        self.assignments.iter().find(|assignment| assignment.target > place).map_or("", |assignment| &assignment.name)
    }
}

struct Grouping(Arc<Recipe>);

impl Blocking for Grouping {
    /// The encoded key in two columns, then the key's fields, then two columns for each aggregate.
    fn prepare(&self, input: &Batch) -> Output {
        let recipe = &self.0;
        let mut columns = Vec::from(keys::of_fields(input, &recipe.keys));
        columns.extend(recipe.keys.iter().map(|&(index, _)| input.columns[index].clone()));
        let mut faults = Faults::default();
        for (place, call) in &recipe.calls {
            let mut found = Faults::default();
            columns.extend(call.prepare(input, &mut found).map(Column::from));
            faults.absorb(blamed_on(recipe.owner(*place), found), |row| row);
        }
        Output::surviving(input.with_columns(columns), faults)
    }

    fn start(&self) -> Box<dyn Gathering> {
        let recipe = self.0.clone();
        let accumulators = recipe.calls.iter().map(|(_, call)| call.start()).collect();
        let keys = recipe.keys.iter().map(|(_, ty)| vec![ty.nulls(0).into()]).collect();
        Box::new(Groups { recipe, table: KeyTable::default(), keys, accumulators, emitted: 0 })
    }
}

struct Groups {
    recipe: Arc<Recipe>,
    table: KeyTable,
    /// For each key field, its values in group order, in pieces.
    keys: Vec<Vec<Column>>,
    accumulators: Vec<Box<dyn Accumulator>>,
    emitted: usize,
}

impl Groups {
    /// As in SQL, all rows are one group even if there are none.
    fn len(&self) -> usize {
        if self.keys.is_empty() { 1 } else { self.table.len() }
    }

    fn rows(&mut self, groups: Vec<u32>) -> (Batch, Faults) {
        let (recipe, len, groups) = (self.recipe.clone(), self.len(), groups.into());
        let key = |pieces: &mut Vec<Column>| {
            if pieces.len() > 1 {
                *pieces = vec![Column::concat(&*pieces)];
            }
            pieces[0].pick(&groups)
        };
        let mut batch = Batch::new(self.keys.iter_mut().map(key).collect(), groups.len());
        let mut faults = Faults::default();
        let mut calls = recipe.calls.iter().zip(&mut self.accumulators).peekable();
        for assignment in &recipe.assignments {
            while let Some(((place, _), accumulator)) = calls.next_if(|((place, _), _)| *place < assignment.target) {
                let mut found = Faults::default();
                accumulator.grow(len);
                batch.set(*place, accumulator.results(&groups, &mut found));
                faults.absorb(blamed_on(&assignment.name, found), |row| row);
            }
            assignment.run(&mut batch, &mut faults);
        }
        faults.settle();
        (batch.with_columns(recipe.visible.iter().map(|&place| batch.columns[place].clone()).collect()), faults)
    }
}

impl Gathering for Groups {
    fn consume(&mut self, prepared: &Batch) -> Result<()> {
        let (groups, new_rows) = self.table.add(&prepared.columns);
        let (keys, arguments) = prepared.columns[2..].split_at(self.keys.len());
        if !new_rows.is_empty() {
            let new_rows = new_rows.into();
            self.keys
                .iter_mut()
                .zip(keys)
                .for_each(|(pieces, key)| pieces.push(detached(&key.gather(&new_rows)).into()));
        }
        let len = self.len();
        for (((_, call), accumulator), arguments) in
            self.recipe.calls.iter().zip(&mut self.accumulators).zip(arguments.chunks(2))
        {
            accumulator.grow(len);
            call.accumulate(accumulator.as_mut(), &groups, arguments);
        }
        Ok(())
    }

    fn emit(self: Box<Self>) -> Result<Emission> {
        Ok(Emission { dropped: 0, feed: self })
    }
}

impl Feed for Groups {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        let groups = self.emitted..self.len().min(self.emitted + size.rows);
        if groups.is_empty() {
            return Ok(None);
        }
        self.emitted = groups.end;
        let (batch, faults) = self.rows(groups.clone().map(|group| group as u32).collect());
        Ok(Some(Box::new(move || Ok(Records::numbered(batch, faults, groups.start as u64 + 1)))))
    }
}
