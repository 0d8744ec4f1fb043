use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Result,
    node::{
        Build, Category, Info, Inputs, MAIN_PORT, Node, Ordered, Output, REJECTED_PORT, Shape,
        settings::{FieldRef, List},
        spill::SeenKeys,
    },
    tuple::{Batch, Column, Faults, Type},
};

#[derive(Deserialize, JsonSchema)]
pub struct Distinct {
    /// The fields that make two rows the same. By default all.
    #[serde(default)]
    by: List<FieldRef>,
}

impl Node for Distinct {
    const INFO: Info = Info {
        name: "distinct",
        label: "Distinct",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Keeps the first of the rows that are the same. The repeats leave by the `rejected` port.",
        example: r#"{"by": ["id"]}"#,
    };

    fn summary(&self) -> String {
        if self.by.is_empty() { "whole rows".into() } else { format!("by {}", self.by.joined()) }
    }

    fn ports(&self) -> Vec<String> {
        vec![MAIN_PORT.into(), REJECTED_PORT.into()]
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        let fields = if self.by.is_empty() { (0..build.input().len()).collect() } else { build.fields("by", &self.by) };
        let key: Vec<_> = fields.into_iter().map(|index| (index, build.input()[index].ty)).collect();
        Some(Shape::Ordered(Arc::new(move || {
            Box::new(Seen { key: key.clone(), keys: SeenKeys::default(), memory: usize::MAX })
        })))
    }
}

struct Seen {
    key: Vec<(usize, Type)>,
    keys: SeenKeys,
    memory: usize,
}

impl Seen {
    fn first_rows(&mut self, keys: &[Column]) -> Result<Vec<u32>> {
        let first_rows = self.keys.add(keys)?;
        if self.keys.weight() > self.memory / 2 {
            self.keys.spill()?;
        }
        Ok(first_rows)
    }
}

impl Ordered for Seen {
    fn key(&self) -> Option<&[(usize, Type)]> {
        Some(&self.key)
    }

    fn run(&mut self, input: &Batch, keys: &[Column]) -> Output {
        let mut faults = Faults::default();
        let first_rows = self.first_rows(keys).map_err(|error| faults.error = Some(error)).unwrap_or_default();
        Output::keeping(input, first_rows, faults).and_the_rest(input)
    }

    fn set_memory(&mut self, memory: usize) {
        self.memory = memory;
    }

    fn is_distinct(&self) -> bool {
        true
    }
}
