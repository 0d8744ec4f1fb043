use std::sync::Arc;

use arrow_array::{Array, cast::AsArray};
use schemars::JsonSchema;
use serde::Deserialize;

use super::otherwise::Otherwise;
use crate::{
    error::{
        Code, Error, Failure,
        words::{column_of, counted},
    },
    expr::pattern::Matcher,
    node::{
        Build, Category, Changes, Context, Info, Inputs, Node, Operation, Output, Preset, Shape,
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
    /// Each named group, `(?<name>…)`, becomes a field. `name__2` fills the same field where `name` takes no part.
    pattern: Option<Pattern>,
    /// Or a ready-made pattern for a common log.
    preset: Option<Preset>,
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
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        let pattern = self.pattern.as_deref().unwrap_or_default();
        let groups = counted((pattern.matches("(?<").count() + pattern.matches("(?P<").count()) as u64, "group");
        format!("{} from {}", self.preset.map_or(groups, Preset::name), self.field)
    }

    fn ports(&self) -> Vec<String> {
        self.otherwise.ports()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let source = build.text_field("field", &self.field);
        let pattern = match (&self.pattern, self.preset) {
            (Some(pattern), None) => Ok(&**pattern),
            (None, Some(preset)) => Ok(preset.pattern()),
            (None, None) => Err(Error::frontend(Code::Setting, "a pattern or a preset is needed")),
            _ => Err(Error::frontend(Code::Setting, "give either a pattern or a preset, not both")),
        };
        let matcher = build.check("pattern", pattern.and_then(Matcher::new))?;
        let mut schema = build.input().clone();
        let (mut targets, mut fallbacks) = (Vec::new(), Vec::new());
        for (group, name) in matcher.named_groups() {
            // A name cannot be used twice in a pattern, so `name__2` stands in where `name` takes no part.
            match name.strip_suffix("__2").and_then(|stem| matcher.named_groups().find(|(_, other)| *other == stem)) {
                Some((first, _)) => fallbacks.push((first, group)),
                None => targets.push((group, schema.set(name, Type::Text))),
            }
        }
        self.otherwise.declare(build, schema);
        let name = build.input()[source?].name.clone();
        Some(Shape::Map(vec![Arc::new(Extraction {
            matcher,
            source: source?,
            name,
            targets,
            fallbacks,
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
    /// A group, and the one to use where it has no text.
    fallbacks: Vec<(usize, usize)>,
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
            for &(group, fallback) in &self.fallbacks {
                spans[group] = if spans[group] == NO_SPAN { spans[fallback] } else { spans[group] };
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
