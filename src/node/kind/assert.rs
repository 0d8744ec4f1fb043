use arrow_array::Array;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::Failure,
    node::{Build, Category, Changes, Info, Inputs, Node, Output, Shape, settings::Condition},
    tuple::Faults,
};

#[derive(Deserialize, JsonSchema)]
pub struct Assert {
    /// What must be true of every row. One where it is false or null fails.
    that: Condition,
    /// What the failure should say.
    message: Option<String>,
}

impl Node for Assert {
    const INFO: Info = Info {
        name: "assert",
        label: "Assert",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Fails the rows that break a rule, so that they are trapped or end the run.",
        example: r#"{"that": "quantity > 0", "message": "An order needs a quantity"}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        self.that.to_string()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        let condition = build.condition("that", &self.that)?;
        let failures = ["false", "null"].map(|value| {
            let message = self.message.clone().unwrap_or_else(|| format!("`{}` is {value}", self.that));
            Failure::new("AssertionFailed", message).in_frame(format!("`{}`", self.that), None)
        });
        Some(Shape::map(move |input, _| {
            let mut faults = Faults::default();
            let truths = condition.test(input, &mut faults);
            (0..input.len())
                .filter(|&row| truths.is_null(row) || !truths.value(row))
                .for_each(|row| faults.fail(row, failures[usize::from(truths.is_null(row))].clone()));
            Output::surviving(input.clone(), faults)
        }))
    }
}
