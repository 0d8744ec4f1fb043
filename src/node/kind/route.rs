use schemars::JsonSchema;
use serde::Deserialize;

use super::filter::rows_meeting;
use crate::{
    node::{
        Build, Category, Changes, Emitted, Info, Inputs, Node, Output, REJECTED_PORT, Shape,
        settings::{Condition, NewField, Pairs},
    },
    tuple::{Faults, Rows},
};

#[derive(Deserialize, JsonSchema)]
pub struct Route {
    /// Each port's name and condition. A row takes the first that it meets, or else the `rejected` port.
    routes: Pairs<NewField, Condition>,
}

impl Node for Route {
    const INFO: Info = Info {
        name: "route",
        label: "Route",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Sends each row down one of several ports. Another node reads one as `id.port`.",
        example: r#"{"routes": {"server": "status >= 500", "client": "status >= 400"}}"#,
    };
    const TAKES: Changes = Changes::Full;

    fn summary(&self) -> String {
        self.routes.joined_keys()
    }

    fn ports(&self) -> Vec<String> {
        self.routes.iter().map(|(name, _)| name.0.clone()).chain([REJECTED_PORT.into()]).collect()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        if self.routes.is_empty() || self.routes.iter().any(|(name, _)| **name == *REJECTED_PORT) {
            build.refuse("routes", "name at least one route, and none of them `rejected`");
        }
        let conditions: Vec<_> =
            self.routes.iter().filter_map(|(_, condition)| build.condition("routes", condition)).collect();
        Some(Shape::map(move |input, _| {
            let (mut open, mut output): (Rows, _) =
                ((0..input.len() as u32).collect(), Output { ports: Vec::new(), faults: Faults::default() });
            for condition in &conditions {
                let (candidates, mut faults) = (input.pick(&open), Faults::default());
                let split = Output::keeping(&candidates, rows_meeting(condition, &candidates, &mut faults), faults)
                    .and_the_rest(&candidates);
                let [taken, left] = [0, 1].map(|port| &split.ports[port]).map(|port| {
                    (0..port.batch.len() as u32).map(|row| open[port.parent(row) as usize]).collect::<Rows>()
                });
                output.ports.push(Emitted::rows_of(input, taken));
                output.faults.absorb(split.faults, |row| open[row as usize]);
                open = left;
            }
            output.ports.push(Emitted::rows_of(input, open));
            output.faults.settle();
            output
        }))
    }
}
