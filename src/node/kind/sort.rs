use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    node::{
        Blocking, Build, Category, Gathering, Info, Inputs, Node, Output, Shape, Spread, Tracker,
        settings::{FieldRef, List, SortKey},
        spill::{SortField, Sorter, order_of},
    },
    tuple::{Batch, Faults},
};

#[derive(Deserialize, JsonSchema)]
pub struct Sort {
    /// The fields to sort by. Rows that tie stay in their order, nulls come last, and text goes by code point.
    by: List<SortKey>,
    /// Keep only the first this many rows.
    limit: Option<u64>,
}

impl Node for Sort {
    const INFO: Info = Info {
        name: "sort",
        label: "Sort",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Puts rows in order, and can keep just the top ones.",
        example: r#"{"by": ["price desc", "id"], "limit": 100}"#,
    };

    fn summary(&self) -> String {
        format!("{}by {}", self.limit.map(|limit| format!("top {limit} ")).unwrap_or_default(), self.by.joined())
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        if self.by.is_empty() {
            build.refuse("by", "name at least one field");
        }
        let key = |written: &SortKey| {
            let split = written.rsplit_once(' ').filter(|_| build.input().position(written).is_none());
            let order = split.and_then(|(name, word)| {
                Some((name.trim_end(), ["asc", "desc"].iter().position(|it| it.eq_ignore_ascii_case(word))? == 1))
            });
            let (name, descending) = order.unwrap_or((written, false));
            build.field("by", &FieldRef(name.to_owned())).map(|index| SortField {
                index,
                ty: build.input()[index].ty,
                descending,
            })
        };
        let keys = self.by.iter().filter_map(key).collect();
        Some(Shape::Blocking(Arc::new(Sorting { keys, limit: self.limit.map(|limit| limit as usize) })))
    }
}

#[derive(Clone)]
struct Sorting {
    keys: Vec<SortField>,
    limit: Option<usize>,
}

impl Blocking for Sorting {
    fn prepare(&self, input: &Batch) -> Output {
        let rows = if self.limit.is_some_and(Sorter::is_choosy) { input.clone() } else { input.detached() };
        Output::surviving(rows, Faults::default())
    }

    fn start(&self, memory: usize) -> Box<dyn Gathering> {
        Box::new(Sorter::new(self.keys.clone(), self.limit, memory))
    }

    fn spread(&self) -> Option<Spread> {
        Some(Spread::Sorted(if self.limit.is_some() { Vec::new() } else { self.keys.clone() }))
    }

    fn tracker(&self) -> Option<Box<dyn Tracker>> {
        Some(Box::new((self.clone(), Vec::new())))
    }
}

/// It holds only the keys, and lets no row go early, so that each keeps its number.
impl Tracker for (Sorting, Vec<Batch>) {
    fn consume(&mut self, prepared: &Batch) {
        let keys = self.0.keys.iter().map(|key| prepared.columns[key.index].clone());
        self.1.push(Batch::new(keys.collect(), prepared.len()).detached());
    }

    fn finish(self: Box<Self>) -> Vec<Option<u32>> {
        let (Sorting { mut keys, limit }, pieces) = *self;
        let Some(batch) = Batch::gathered(pieces) else { return Vec::new() };
        keys.iter_mut().enumerate().for_each(|(index, key)| key.index = index);
        let (mut places, rows) = (vec![None; batch.len()], order_of(&batch, &keys));
        rows.iter()
            .take(limit.unwrap_or(usize::MAX))
            .zip(0..)
            .for_each(|(&row, place)| places[row as usize] = Some(place));
        places
    }
}
