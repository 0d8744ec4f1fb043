use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    node::{
        Build, Category, Info, Inputs, MAIN_PORT, Node, Ordered, Output, REJECTED_PORT, Shape,
        settings::{FieldRef, List},
    },
    tuple::{
        Batch, Faults, Type,
        keys::{self, KeyTable},
    },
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
        let key = fields.into_iter().map(|index| (index, build.input()[index].ty)).collect();
        Some(Shape::ordered(Seen { key, keys: KeyTable::default() }))
    }
}

#[derive(Clone)]
struct Seen {
    key: Vec<(usize, Type)>,
    keys: KeyTable,
}

impl Ordered for Seen {
    fn run(&mut self, input: &Batch) -> Output {
        let (_, first_rows) = self.keys.add(&keys::of_fields(input, &self.key));
        Output::keeping(input, first_rows, Faults::default()).and_the_rest(input)
    }
}
