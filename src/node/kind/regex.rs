use std::sync::Arc;

use arrow_array::{Array, cast::AsArray};
use schemars::JsonSchema;
use serde::Deserialize;

use super::otherwise::Otherwise;
use crate::{
    error::{
        Failure,
        words::{column_of, counted},
    },
    expr::pattern::Matcher,
    node::{
        Build, Category, Context, Info, Inputs, Node, Operation, Output, Shape,
        settings::{FieldRef, Pattern},
    },
    tuple::{
        Batch, Column, Faults, Type,
        text::{NO_SPAN, Spans, Within},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Regex {
    /// The text to take apart.
    field: FieldRef,
    /// Each named group, `(?<name>…)`, becomes a field.
    pattern: Pattern,
    /// What happens to a record that does not match.
    #[serde(default)]
    otherwise: Otherwise,
}

impl Node for Regex {
    const INFO: Info = Info {
        name: "regex",
        label: "Regex",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Takes text apart into fields with a regular expression.",
        example: r#"{"field": "line", "pattern": "^(?<level>\\w+) (?<message>.*)"}"#,
    };

    fn summary(&self) -> String {
        let names = self.pattern.matches("(?<").count() + self.pattern.matches("(?P<").count();
        format!("{} from {}", counted(names as u64, "group"), self.field)
    }

    fn ports(&self) -> Vec<String> {
        self.otherwise.ports()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let source = build.text_field("field", &self.field);
        let matcher = build.check("pattern", Matcher::new(&self.pattern))?;
        let mut schema = build.input().clone();
        let targets = matcher.named_groups().map(|(group, name)| (group, schema.set(name, Type::Text))).collect();
        self.otherwise.declare(build, schema);
        let name = build.input()[source?].name.clone();
        Some(Shape::Map(vec![Arc::new(Extraction {
            matcher,
            source: source?,
            name,
            targets,
            otherwise: self.otherwise,
        })]))
    }
}

struct Extraction {
    matcher: Matcher,
    source: usize,
    name: String,
    /// Each named group, and the field that it fills.
    targets: Vec<(usize, usize)>,
    otherwise: Otherwise,
}

impl Operation for Extraction {
    fn run(&self, input: &Batch, _: &Context) -> Output {
        let texts = input.columns[self.source].array().as_string_view();
        let stride = self.matcher.groups();
        let mut table = vec![NO_SPAN; input.len() * stride];
        let (mut searcher, mut faults) = (self.matcher.searcher(), Faults::default());
        for (row, spans) in table.chunks_exact_mut(stride).enumerate() {
            if texts.is_valid(row) && !searcher.captures(texts.value(row), spans) {
                spans.fill(NO_SPAN);
                faults.fail(row, self.miss(texts.value(row)));
            }
        }
        let (mut result, table) = (input.clone(), Arc::new(table));
        for &(first, target) in &self.targets {
            result.set(
                target,
                Column::deferred(Spans { within: Within::Values(texts.clone()), table: table.clone(), first, stride }),
            );
        }
        self.otherwise.apply(input, result, faults)
    }
}

impl Extraction {
    fn miss(&self, text: &str) -> Failure {
        if self.otherwise != Otherwise::Fail {
            return Failure::new("NoMatch", String::new());
        }
        let failure = match self.matcher.stops_at(text) {
            _ if text.is_empty() => Failure::new("NoMatch", "The text is empty"),
            Some(at) => {
                let ending = if at == text.len() { ", where it ends" } else { "" };
                let message = format!("The text stops matching at column {}{ending}", column_of(text, at));
                Failure::new("NoMatch", message).at(at..text.len())
            }
            None => Failure::new("NoMatch", "No part of the text matches"),
        };
        failure.in_field(&self.name).within("RegexError", format_args!("`{}` does not match the pattern", self.name))
    }
}
