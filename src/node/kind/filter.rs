use arrow_array::Array;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Warning, WarningKind},
    expr::{Expression, true_rows},
    node::{
        Build, Category, Changes, Info, Inputs, MAIN_PORT, Node, Output, REJECTED_PORT, Shape, settings::Condition,
    },
    tuple::{Batch, Faults},
};

#[derive(Deserialize, JsonSchema)]
pub struct Filter {
    /// Rows for which this is true go on. The others leave by the `rejected` port.
    r#where: Condition,
}

impl Node for Filter {
    const INFO: Info = Info {
        name: "filter",
        label: "Filter",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Keeps the rows that meet a condition.",
        example: r#"{"where": "status >= 400 AND path LIKE '/api/%'"}"#,
    };
    const TAKES: Changes = Changes::Full;

    fn summary(&self) -> String {
        self.r#where.to_string()
    }

    fn ports(&self) -> Vec<String> {
        vec![MAIN_PORT.into(), REJECTED_PORT.into()]
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        let condition = build.condition("where", &self.r#where)?;
        Some(Shape::map(move |input, _| {
            let mut faults = Faults::default();
            let kept = rows_meeting(&condition, input, &mut faults);
            Output::keeping(input, kept, faults).and_the_rest(input)
        }))
    }
}

/// The rows where a condition is true. Each row where it is null gets a warning.
pub fn rows_meeting(condition: &Expression, input: &Batch, faults: &mut Faults) -> Vec<u32> {
    let mut found = Faults::default();
    let truths = condition.test(input, &mut found);
    if let Some(valid) = truths.nulls() {
        let warning = Warning {
            kind: WarningKind::NullCondition,
            message: "the condition is null, which counts as false".into(),
        };
        found.warnings.extend((!valid.inner()).set_indices_u32().map(|row| (row, warning.clone())));
    }
    faults.absorb(
        found.map_failures(|_, failure| failure.within("ExpressionError", "Cannot test the condition")),
        |row| row,
    );
    true_rows(&truths)
}
