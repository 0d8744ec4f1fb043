use std::sync::Arc;

use arrow_array::{Array, StringViewArray, cast::AsArray};
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;

use super::otherwise::Otherwise;
use crate::{
    error::{Code, Error, Failure, Result, words::quoted},
    expr::{
        from_text,
        pattern::{Matcher, Searcher},
    },
    node::{
        Build, Category, Changes, Context, Info, Inputs, Node, Operation, Output, Shape,
        settings::{FieldRef, List, NewField, Pattern, TimePattern, ZoneName},
    },
    time::{DEFAULT_FORMAT, TimeFormat, TimeParser, Zone, properties},
    tuple::{
        Batch, Faults, MICROS_PER_DAY, Type,
        cell::Collected,
        render::civil,
        text::{NO_SPAN, Span},
    },
};

#[derive(Deserialize, JsonSchema)]
pub struct Timestamp {
    /// The text that holds the time.
    field: FieldRef,
    /// The field to put the time in.
    into: NewField,
    /// Java date patterns, `iso8601`, `epoch_s` or `epoch_ms`, tried in turn. By default `yyyy-MM-dd HH:mm:ss,SSS`.
    format: Option<List<TimePattern>>,
    /// Where the time is not at the start of the text: group 1 of this is the time.
    regex: Option<Pattern>,
    /// The zone of a time that does not give its own. By default UTC.
    zone: Option<ZoneName>,
    /// For times with no year: the date, as `2026-03-01`, that the log ends on. By default when its file last changed.
    until: Option<String>,
    /// Picks the flow's `TsProcessor.time.format.TYPE` and `TsProcessor.time.regex.TYPE` properties.
    data_type: Option<String>,
    /// The same, with each record's type taken from this field.
    data_type_field: Option<FieldRef>,
    /// What happens to a record whose time cannot be read.
    #[serde(default)]
    otherwise: Otherwise,
}

impl Node for Timestamp {
    const INFO: Info = Info {
        name: "timestamp",
        label: "Timestamp",
        category: Category::Parse,
        inputs: Inputs::One,
        about: "Finds the time in a text field.",
        example: r#"{"field": "time", "into": "ts", "format": "dd/MMM/yyyy:HH:mm:ss Z"}"#,
    };
    const TAKES: Changes = Changes::Raw;

    fn summary(&self) -> String {
        match (&self.format, &self.data_type, &self.data_type_field) {
            (Some(formats), ..) => formats.joined(),
            (_, _, Some(field)) => format!("format by {field}"),
            (_, Some(data_type), _) => format!("format for {data_type}"),
            _ => format!("{} to {}", self.field, self.into),
        }
    }

    fn ports(&self) -> Vec<String> {
        self.otherwise.ports()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let mut schema = build.input().clone();
        let target = schema.set(&self.into, Type::Timestamp);
        self.otherwise.declare(build, schema);
        let source = build.text_field("field", &self.field);
        let type_field = self.data_type_field.as_ref().and_then(|field| build.text_field("data_type_field", field));
        let zone = build.check("zone", self.zone.as_deref().map_or(Ok(Zone::UTC), Zone::parse))?;
        let until = self.until.as_deref().and_then(|date| build.check("until", end_of_day(date, &zone)));
        let usual = self.rule(self.data_type.as_deref(), build);
        let typed: Vec<&str> = properties::data_types(build.properties).filter(|_| type_field.is_some()).collect();
        let by_type =
            typed.into_iter().map(|name| Some((name.to_owned(), self.rule(Some(name), build)?))).collect::<Option<_>>();
        let extraction = Extraction {
            source: source?,
            name: build.input()[source?].name.clone(),
            target,
            usual: usual?,
            type_field,
            by_type: by_type?,
            zone,
            until,
            now: build.now,
            otherwise: self.otherwise,
        };
        if extraction.by_type.values().chain([&extraction.usual]).any(|rule| rule.format.lacks_year()) {
            build.built.notices.push(assumed_year(until, build));
        }
        Some(Shape::Map(vec![Arc::new(extraction)]))
    }
}

impl Timestamp {
    /// The node's own setting wins, then the data type's property, then the default property.
    fn rule(&self, data_type: Option<&str>, build: &mut Build) -> Option<Rule> {
        let property = |what| properties::look_up(build.properties, what, data_type);
        let (regex, format) =
            (self.regex.as_deref().or(property("regex")), property("format").unwrap_or(DEFAULT_FORMAT));
        let format = self.format.as_deref().map_or_else(|| TimeFormat::compile(&[format]), TimeFormat::compile);
        let finder = build.check("regex", regex.map(finder).transpose());
        Some(Rule { format: build.check("format", format)?, finder: finder? })
    }
}

fn assumed_year(until: Option<i64>, build: &Build) -> String {
    let changed = build
        .newest_file
        .as_ref()
        .and_then(|file| Some((file.fingerprint.as_ref()?.modified, format!("{} was last changed", file.name))));
    let (limit, why) =
        until.map(|until| (until, "`until` is".to_owned())).or(changed).unwrap_or((build.now, "the run is".to_owned()));
    let (day, latest) = (civil(limit).date(), civil(limit + MICROS_PER_DAY));
    let (year, last_day) = (latest.year(), latest.strftime("%-d %B"));
    let others = if until.is_none() && build.newest_file.is_some() {
        "; each file goes by its own date, unless `until` is set"
    } else {
        ""
    };
    format!(
        "the times have no year, so those up to {last_day} are put in {year} and later ones in {}, because {why} on {day}{others}",
        year - 1
    )
}

fn finder(regex: &str) -> Result<Matcher> {
    let needs_group = || Error::frontend(Code::Regex, format!("`{regex}` needs a group, in brackets, around the time"));
    Some(Matcher::new(regex)?).filter(|matcher| matcher.groups() > 1).ok_or_else(needs_group)
}

fn end_of_day(date: &str, zone: &Zone) -> Result<i64> {
    let end = from_text::date(date).map(|day| (day + 1) * MICROS_PER_DAY - 1);
    end.map(|end| zone.to_instant(end).unwrap_or(end))
        .map_err(|failure| Error::frontend(Code::Setting, failure.to_string()))
}

struct Rule {
    format: TimeFormat,
    finder: Option<Matcher>,
}

/// One batch's use of a rule.
struct Reader<'a> {
    parser: TimeParser<'a>,
    finder: Option<(Searcher<'a>, Vec<Span>)>,
}

impl Reader<'_> {
    #[inline]
    fn read(&mut self, text: &str) -> Result<i64, Failure> {
        let Some((searcher, spans)) = &mut self.finder else { return self.parser.parse(text) };
        if !searcher.captures(text, spans) || spans[1] == NO_SPAN {
            return Err(Failure::new("NoMatch", "The regex finds no time in the text"));
        }
        let [start, end] = spans[1].map(|at| at as usize);
        self.parser.parse_part(text, start..end)
    }
}

struct Extraction {
    source: usize,
    name: String,
    target: usize,
    usual: Rule,
    type_field: Option<usize>,
    by_type: IndexMap<String, Rule>,
    zone: Zone,
    until: Option<i64>,
    now: i64,
    otherwise: Otherwise,
}

impl Operation for Extraction {
    fn run(&self, input: &Batch, context: &Context) -> Output {
        let modified = context.file.and_then(|file| Some(file.fingerprint.as_ref()?.modified));
        let until = self.until.or(modified).unwrap_or(self.now);
        let mut readers: Vec<Reader> = (self.by_type.values().chain([&self.usual]))
            .map(|rule| Reader {
                parser: rule.format.parser(&self.zone, until),
                finder: rule.finder.as_ref().map(|finder| (finder.searcher(), vec![NO_SPAN; finder.groups()])),
            })
            .collect();
        let texts = input.columns[self.source].array().as_string_view();
        let types: Option<&StringViewArray> =
            self.type_field.map(|field| input.columns[field].array().as_string_view());
        let (mut times, mut faults) = (Collected::with_capacity(input.len()), Faults::default());
        for (row, text) in texts.iter().enumerate() {
            let rule =
                types.filter(|types| types.is_valid(row)).and_then(|types| self.by_type.get_index_of(types.value(row)));
            let reader = &mut readers[rule.unwrap_or(self.by_type.len())];
            times.push(text.and_then(|text| {
                let explain = |failure: Failure| {
                    failure
                        .in_field(&self.name)
                        .within("TimestampError", format_args!("{} is not a time", quoted(text)))
                };
                reader.read(text).map_err(|failure| faults.fail(row, explain(failure))).ok()
            }));
        }
        let mut result = input.clone();
        result.set(self.target, times.finish());
        self.otherwise.apply(input, result, faults)
    }
}
