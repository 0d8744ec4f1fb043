use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::words::grouped,
    node::{Build, Category, Info, Inputs, Node, Ordered, Output, Shape},
    tuple::{Batch, Column, Faults},
};

#[derive(Deserialize, JsonSchema)]
pub struct Limit {
    /// How many rows to keep.
    count: u64,
    /// How many to drop first.
    skip: Option<u64>,
}

impl Node for Limit {
    const INFO: Info = Info {
        name: "limit",
        label: "Limit",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Keeps the first rows. The rest are still read, and counted as dropped.",
        example: r#"{"count": 100}"#,
    };

    fn summary(&self) -> String {
        self.skip.map_or_else(
            || format!("first {}", grouped(self.count)),
            |skip| format!("{} after {}", grouped(self.count), grouped(skip)),
        )
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        let (first, count) = (self.skip.unwrap_or(0), self.count);
        Some(Shape::ordered(ByNumber::new(move |number| number >= first && number - first < count)))
    }
}

/// Keeps rows by their number, counted from 0.
#[derive(Clone)]
pub struct ByNumber<F> {
    keeps: F,
    seen: u64,
}

impl<F> ByNumber<F> {
    pub fn new(keeps: F) -> Self {
        Self { keeps, seen: 0 }
    }
}

impl<F: Fn(u64) -> bool + Send> Ordered for ByNumber<F> {
    fn run(&mut self, input: &Batch, _: &[Column]) -> Output {
        let kept = (0..input.len() as u32).filter(|&row| (self.keeps)(self.seen + u64::from(row))).collect();
        self.seen += input.len() as u64;
        Output::keeping(input, kept, Faults::default())
    }
}
