use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    node::{
        Build, Category, Changes, Info, Inputs, Node, Shape,
        sandbox::Sandbox,
        settings::{Lines, NewField, Pairs, TypeName},
    },
    tuple::Schema,
};

#[derive(Deserialize, JsonSchema)]
pub struct Script {
    /// Rhai, run for each `row`. It calls `emit(#{…})` for each row to give, and may `warn(text)` or `throw`.
    code: Lines,
    /// The fields that it emits, with their types. By default the same as its input's.
    #[serde(default)]
    types: Pairs<NewField, TypeName>,
}

impl Node for Script {
    const INFO: Info = Info {
        name: "script",
        label: "Script",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Runs your own code on each row. It cannot reach files, the network or the clock.",
        example: r#"{"code": "for word in row.line.split() {\n  emit(#{word: word});\n}", "types": {"word": "text"}}"#,
    };
    const TAKES: Changes = Changes::Full;

    fn summary(&self) -> String {
        self.code.lines().map(str::trim).find(|line| !line.is_empty()).unwrap_or_default().to_owned()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let declared: Schema = if self.types.is_empty() {
            build.input().clone()
        } else {
            self.types.iter().map(|(name, ty)| (&**name, ty.0)).collect()
        };
        match build.check("code", Sandbox::compile(&self.code)) {
            Some(sandbox) => build.function(declared, sandbox),
            None => {
                build.output(declared);
                None
            }
        }
    }
}
