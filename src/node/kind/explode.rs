use std::borrow::Cow;

use arrow_array::cast::AsArray;
use schemars::JsonSchema;
use serde::Deserialize;

use crate::{
    error::{Failure, words::quoted},
    node::{
        Build, Category, Changes, Emitted, Info, Inputs, Node, Output, Shape,
        settings::{FieldRef, NewField},
    },
    tuple::{Faults, Rows, Type, cell::collect_nullable, json},
};

#[derive(Deserialize, JsonSchema)]
pub struct Explode {
    /// A JSON array, or text to cut at `separator`. A row where it is null or empty is dropped.
    field: FieldRef,
    /// The text between pieces. Without it, the field must hold a JSON array.
    separator: Option<String>,
    /// The field for each piece, as text. By default it replaces `field`.
    into: Option<NewField>,
}

impl Node for Explode {
    const INFO: Info = Info {
        name: "explode",
        label: "Explode",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Gives one row for each piece of a field.",
        example: r#"{"field": "tags", "separator": ",", "into": "tag"}"#,
    };
    const TAKES: Changes = Changes::Full;

    fn summary(&self) -> String {
        format!("each of {}", self.field)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let (source, mut schema) = (build.text_field("field", &self.field), build.input().clone());
        let name = source.map_or(self.field.0, |source| schema[source].name.clone());
        let target = schema.set(self.into.as_deref().unwrap_or(&name), Type::Text);
        build.output(schema);
        let (source, separator) = (source?, self.separator.filter(|separator| !separator.is_empty()));
        Some(Shape::map(move |input, _| {
            let (mut pieces, mut parents, mut faults) = (Vec::new(), Vec::new(), Faults::default());
            for (row, text) in input.columns[source].array().as_string_view().iter().enumerate() {
                match (text.filter(|text| !text.is_empty()), &separator) {
                    (None, _) => {}
                    (Some(text), Some(separator)) => {
                        pieces.extend(text.split(separator).map(|piece| Some(Cow::Borrowed(piece))))
                    }
                    (Some(text), None) => match elements(text) {
                        Ok(elements) => pieces.extend(elements),
                        Err(failure) => faults.fail(
                            row,
                            failure.in_field(&name).within("ExplodeError", format_args!("Cannot explode `{name}`")),
                        ),
                    },
                }
                parents.resize(pieces.len(), row as u32);
            }
            let parents = Rows::from(parents);
            let mut batch = input.pick(&parents);
            batch.set(target, collect_nullable(pieces));
            Output { ports: vec![Emitted { batch, parents: Some(parents) }], faults }
        }))
    }
}

fn elements(text: &str) -> Result<Vec<Option<Cow<'_, str>>>, Failure> {
    let no_array =
        || Failure::new("InvalidValue", format!("{} is not a JSON array, and no `separator` is set", quoted(text)));
    json::elements(text).ok_or_else(no_array)?.into_iter().map(json::unquoted).collect()
}
