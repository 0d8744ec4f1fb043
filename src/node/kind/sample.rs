use schemars::JsonSchema;
use serde::Deserialize;

use super::limit::ByNumber;
use crate::node::{Build, Category, Info, Inputs, Node, Shape};

#[derive(Deserialize, JsonSchema)]
pub struct Sample {
    /// The chance that a row is kept, from 0 to 1.
    fraction: f64,
    /// Another number gives another sample. The same one always gives the same.
    seed: Option<u64>,
}

impl Node for Sample {
    const INFO: Info = Info {
        name: "sample",
        label: "Sample",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Keeps a random share of the rows.",
        example: r#"{"fraction": 0.01}"#,
    };

    fn summary(&self) -> String {
        format!("{}% of rows", (self.fraction * 1e8).round() / 1e6)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        if !(0.0..=1.0).contains(&self.fraction) {
            build.refuse("fraction", "it must be from 0 to 1, such as 0.05 for 5%");
        }
        let (fraction, seed) = (self.fraction, self.seed.unwrap_or(0));
        let chance = move |number: u64| {
            (xxhash_rust::xxh3::xxh3_64_with_seed(&number.to_le_bytes(), seed) >> 11) as f64 / (1_u64 << 53) as f64
        };
        Some(Shape::ordered(ByNumber::new(move |number| chance(number) < fraction)))
    }
}
