use arrow_array::{Array, cast::AsArray};
use schemars::JsonSchema;
use serde::Deserialize;

use super::{otherwise::Otherwise, typing::Spellings};
use crate::{
    format::json::read::Fields,
    node::{
        Build, Category, Changes, Info, Inputs, Node, Shape,
        settings::{FieldRef, NewField, Pairs, TypeName},
    },
    tuple::{Faults, text::Within},
};

#[derive(Deserialize, JsonSchema)]
pub struct ParseJson {
    /// The text that holds a JSON object.
    field: FieldRef,
    /// The fields to take from it, with their types. `a.b` reaches inside. A missing one is null.
    types: Pairs<NewField, TypeName>,
    /// What happens to a record whose JSON or values cannot be read.
    #[serde(default)]
    otherwise: Otherwise,
    #[serde(flatten)]
    spellings: Spellings,
}

impl Node for ParseJson {
    const INFO: Info = Info {
        name: "parse_json",
        label: "JSON in a field",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Takes fields out of a JSON object that is held in a field.",
        example: r#"{"field": "message", "types": {"user.id": "int", "action": "text"}}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        format!("{} from {}", self.types.joined_keys(), self.field)
    }

    fn ports(&self) -> Vec<String> {
        self.otherwise.ports()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let mut schema = build.input().clone();
        let targets: Vec<usize> = self.types.iter().map(|(name, ty)| schema.set(name, ty.0)).collect();
        self.otherwise.declare(build, schema);
        let fields = Fields::new(self.spellings.columns(build, &self.types));
        let source = build.text_field("field", &self.field)?;
        let name = build.input()[source].name.clone();
        Some(Shape::map(move |input, _| {
            let (texts, mut faults, mut result) =
                (input.columns[source].array().as_string_view(), Faults::default(), input.clone());
            let whole = |row| texts.is_valid(row).then(|| [0, texts.value(row).len() as u32]);
            let columns = fields.read(Within::Values(texts.clone()), input.len(), whole, &mut faults);
            targets.iter().zip(columns).for_each(|(&target, column)| result.set(target, column));
            self.otherwise.apply(input, result, faults.map_failures(|_, failure| failure.in_field(&name)))
        }))
    }
}
