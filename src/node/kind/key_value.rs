use std::borrow::Cow;

use arrow_array::cast::AsArray;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{otherwise::Otherwise, typing::Spellings};
use crate::{
    error::Failure,
    node::{
        Build, Category, Changes, Info, Inputs, Node, Shape,
        settings::{FieldRef, Mark, NewField, Pairs, TypeName},
    },
    tuple::{Faults, json},
};

#[derive(Deserialize, JsonSchema)]
pub struct KeyValue {
    /// The text that holds the pairs. A value may be in double quotes, with `\` before a quote inside it.
    field: FieldRef,
    /// The keys to take, with their types. A missing one is null, and of a repeated one the last counts.
    types: Pairs<NewField, TypeName>,
    /// What goes between pairs. By default white space.
    between: Option<Mark>,
    /// What goes between a key and its value. By default `=`.
    assign: Option<Mark>,
    /// What happens to a record with an open quote, or with a value that cannot be read.
    #[serde(default)]
    otherwise: Otherwise,
    #[serde(flatten)]
    spellings: Spellings,
}

impl Node for KeyValue {
    const INFO: Info = Info {
        name: "key_value",
        label: "Key=value",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Takes fields out of `key=value` pairs, as in logfmt or a query string. Other words are passed over.",
        example: r#"{"field": "message", "types": {"user": "text", "ms": "int"}}"#,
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
        let (columns, source) = (self.spellings.columns(build, &self.types), build.text_field("field", &self.field)?);
        let syntax = Syntax { between: self.between.map(Mark::byte), assign: self.assign.map_or(b'=', Mark::byte) };
        let name = build.input()[source].name.clone();
        Some(Shape::map(move |input, _| {
            let (width, mut faults, mut result) = (columns.len(), Faults::default(), input.clone());
            let mut table: Vec<Option<Cow<str>>> = vec![None; input.len() * width];
            for (row, text) in input.columns[source].array().as_string_view().iter().enumerate() {
                let keep = |key: &str, value| {
                    if let Some(column) = columns.iter().position(|column| column.field.name == key) {
                        table[row * width + column] = Some(value);
                    }
                };
                if let Err(failure) = syntax.read(text.unwrap_or_default(), keep) {
                    faults.fail(
                        row,
                        failure
                            .in_field(&name)
                            .within("KeyValueError", format_args!("Cannot read the pairs in `{name}`")),
                    );
                }
            }
            for (index, (column, &target)) in columns.iter().zip(&targets).enumerate() {
                let mut found = Faults::default();
                let texts: Vec<_> = (0..input.len()).map(|row| table[row * width + index].as_deref()).collect();
                result.set(target, column.read(&texts, &mut found));
                faults.absorb(found.map_failures(|_, failure| failure.without_span()), |row| row);
            }
            self.otherwise.apply(input, result, faults)
        }))
    }
}

struct Syntax {
    between: Option<u8>,
    assign: u8,
}

impl Syntax {
    fn read<'a>(&self, text: &'a str, mut visit: impl FnMut(&str, Cow<'a, str>)) -> Result<(), Failure> {
        let bytes = text.as_bytes();
        let is_between = |byte: u8| self.between.map_or(byte.is_ascii_whitespace(), |between| byte == between);
        let until = |from: usize, stops: &dyn Fn(u8) -> bool| {
            bytes[from..].iter().position(|&byte| stops(byte)).map_or(bytes.len(), |len| from + len)
        };
        let mut at = 0;
        while at < bytes.len() {
            let key_end = until(at, &|byte| byte == self.assign || is_between(byte));
            let (key, mut start) = (text[at..key_end].trim(), key_end + 1);
            at = start;
            if bytes.get(key_end) != Some(&self.assign) {
                continue;
            }
            start = until(start, &|byte| byte != b' ' || is_between(byte));
            if bytes.get(start) != Some(&b'"') {
                at = until(start, &is_between);
                visit(key, Cow::Borrowed(text[start..at].trim_end()));
                continue;
            }
            let unclosed =
                || Failure::new("BrokenQuote", "A quote that opens a value is never closed").at(start..text.len());
            at = json::string_end(bytes, start).ok_or_else(unclosed)? + 1;
            // Escapes are JSON's where they are valid as such, and otherwise the backslashes are text, as in a Windows path.
            let inside = Cow::Borrowed(&text[start + 1..at - 1]);
            visit(key, json::unquoted(&text[start..at]).ok().flatten().unwrap_or(inside));
        }
        Ok(())
    }
}
