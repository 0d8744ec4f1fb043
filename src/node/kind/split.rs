use std::sync::Arc;

use arrow_array::cast::AsArray;
use schemars::JsonSchema;
use serde::Deserialize;

use super::otherwise::Otherwise;
use crate::{
    error::{Failure, words::counted},
    node::{
        Build, Category, Changes, Info, Inputs, Node, Shape,
        settings::{FieldRef, List, NewField},
    },
    tuple::{
        Column, Faults, Type,
        text::{NO_SPAN, Span, Spans, Within},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Split {
    /// The text to cut.
    field: FieldRef,
    /// The text between pieces. By default any run of white space.
    separator: Option<String>,
    /// A field for each piece. The last takes all that is left.
    into: List<NewField>,
    /// What happens to a record with too few pieces. With `null`, those that it has are kept.
    #[serde(default)]
    otherwise: Otherwise,
}

impl Node for Split {
    const INFO: Info = Info {
        name: "split",
        label: "Split",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Cuts text into a fixed number of fields.",
        example: r#"{"field": "request", "separator": " ", "into": ["method", "path", "protocol"]}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        format!("{} into {}", self.field, self.into.joined())
    }

    fn ports(&self) -> Vec<String> {
        self.otherwise.ports()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let mut schema = build.input().clone();
        let targets: Vec<usize> = self.into.iter().map(|name| schema.set(name, Type::Text)).collect();
        self.otherwise.declare(build, schema);
        if targets.is_empty() {
            build.refuse("into", "name at least one field");
        }
        let source = build.text_field("field", &self.field)?;
        let (name, stride, separator) = (
            build.input()[source].name.clone(),
            targets.len(),
            self.separator.filter(|separator| !separator.is_empty()),
        );
        Some(Shape::map(move |input, _| {
            let (texts, mut faults, mut result) =
                (input.columns[source].array().as_string_view(), Faults::default(), input.clone());
            let mut table = vec![NO_SPAN; input.len() * stride];
            for (row, (text, spans)) in texts.iter().zip(table.chunks_exact_mut(stride)).enumerate() {
                if let Some(found) =
                    text.map(|text| cut(text, separator.as_deref(), spans)).filter(|&found| found < stride)
                {
                    let message = format!("The text has {}, and {stride} are needed", counted(found as u64, "piece"));
                    faults.fail(
                        row,
                        Failure::new("TooFewPieces", message)
                            .in_field(&name)
                            .within("SplitError", format_args!("Cannot split `{name}`")),
                    );
                }
            }
            let table = Arc::new(table);
            for (first, &target) in targets.iter().enumerate() {
                result.set(
                    target,
                    Column::deferred(Spans {
                        within: Within::Values(texts.clone()),
                        table: table.clone(),
                        first,
                        stride,
                    }),
                );
            }
            self.otherwise.apply(input, result, faults)
        }))
    }
}

/// Fills as many spans as there are pieces, and gives that number.
fn cut(text: &str, separator: Option<&str>, spans: &mut [Span]) -> usize {
    let mut rest = if separator.is_some() { text } else { text.trim() };
    let wanted = spans.len();
    for (index, span) in spans.iter_mut().enumerate() {
        let parts = match separator.map(|separator| (separator, separator.as_bytes())) {
            _ if index + 1 == wanted => None,
            Some((_, &[byte])) => rest.split_once(char::from(byte)),
            Some((separator, _)) => rest.split_once(separator),
            None => rest.split_once(char::is_whitespace).map(|(piece, after)| (piece, after.trim_start())),
        };
        let start = (rest.as_ptr().addr() - text.as_ptr().addr()) as u32;
        *span = [start, start + parts.map_or(rest.len(), |(piece, _)| piece.len()) as u32];
        let Some((_, after)) = parts else { return index + 1 };
        rest = after;
    }
    wanted
}
