//! The nodes that a column's or a cell's menu can add.

use serde_json::{Map, Value as Json, json};

use crate::{
    debug::Sample,
    expr::{identifier, literal},
    suggest::time_settings,
    tuple::{Field, Schema, Type, Value},
};

const PERIODS: [(&str, &str); 4] =
    [("minute", "1 MINUTE"), ("five minutes", "5 MINUTE"), ("hour", "1 HOUR"), ("day", "1 DAY")];

#[derive(Clone, Copy, PartialEq)]
pub enum Offer {
    Filter,
    Convert(Type),
    ParseTime,
    Split,
    Extract,
    Rename,
    Drop,
    Sort,
    Count,
    CountSimilar,
    /// A place in [`PERIODS`].
    CountPer(usize),
}

/// Nodes to add one after another.
pub struct Extension {
    /// Each with the stem of its id, its kind and its settings.
    pub nodes: Vec<(&'static str, &'static str, Json)>,
    /// They start a branch of their own, rather than going into the wire.
    pub branches: bool,
    pub is_charted: bool,
}

impl Extension {
    pub fn filter(condition: String) -> Self {
        Self { nodes: vec![("filter", "filter", json!({"where": condition}))], branches: false, is_charted: false }
    }
}

impl Offer {
    /// In groups.
    pub fn all_for(ty: Type) -> [Vec<Self>; 3] {
        let convert =
            |types: &[Type]| types.iter().filter(|to| **to != ty).map(|to| Self::Convert(*to)).collect::<Vec<_>>();
        let (parsing, counting) = match ty {
            Type::Text => {
                let parsing = [Self::ParseTime, Self::Split, Self::Extract];
                ([convert(&[Type::Int, Type::Float]), parsing.into()].concat(), vec![Self::Count, Self::CountSimilar])
            }
            Type::Timestamp => (convert(&[Type::Date]), (0..PERIODS.len()).map(Self::CountPer).collect()),
            Type::Date => (Vec::new(), vec![Self::CountPer(PERIODS.len() - 1)]),
            _ if ty.is_number() => (convert(&[Type::Int, Type::Float, Type::Text]), vec![Self::Count]),
            _ => (convert(&[Type::Text]), vec![Self::Count]),
        };
        [vec![Self::Filter, Self::Sort, Self::Rename, Self::Drop], parsing, counting]
    }

    pub fn label(self) -> String {
        match self {
            Self::Filter => "Filter by it".into(),
            Self::Convert(ty) => format!("Convert to {ty}"),
            Self::ParseTime => "Parse time".into(),
            Self::Split => "Split".into(),
            Self::Extract => "Extract by regex".into(),
            Self::Rename => "Rename".into(),
            Self::Drop => "Drop".into(),
            Self::Sort => "Sort by it".into(),
            Self::Count => "Group and count".into(),
            Self::CountSimilar => "Group similar".into(),
            Self::CountPer(period) => format!("Count per {}", PERIODS[period].0),
        }
    }

    /// The settings are guessed from the sample's values.
    pub fn extension(self, sample: &Sample, column: usize) -> Extension {
        let (Field { name, .. }, schema) = (&sample.schema[column], &sample.schema);
        let values = || sample.rows.iter().map(|row| &row[column]).filter(|value| **value != Value::Null);
        let texts: Vec<&str> = values()
            .filter_map(|value| if let Value::Text(text) = value { Some(text.as_str()) } else { None })
            .take(100)
            .collect();
        let (field, free) = (identifier(name), |stem: &str| free_name(schema, stem));
        let count = |by: &str| {
            (
                "counts",
                "aggregate",
                json!({"by": [by], "set": {if by == "count" { "rows" } else { "count" }: "count(*)"}}),
            )
        };
        let ranked = |by: &str| {
            [count(by), ("ranked", "sort", json!({"by": [if by == "count" { "rows desc" } else { "count desc" }]}))]
        };
        let nodes = match self {
            Self::Filter => {
                return Extension::filter(
                    values().next().map_or(format!("{field} IS NOT NULL"), |value| is_equal(name, value)),
                );
            }
            Self::Convert(ty) => vec![("convert", "convert", json!({"types": {name: ty.to_string()}}))],
            Self::ParseTime => {
                let mut settings = Map::from_iter([("field".into(), json!(name)), ("into".into(), json!(free("ts")))]);
                settings.extend(time_settings(&texts));
                vec![("when", "timestamp", settings.into())]
            }
            Self::Split => vec![("split", "split", split_settings(name, &texts, schema))],
            Self::Extract => {
                vec![("extract", "regex", json!({"field": name, "pattern": format!(r"(?<{}>\S+)", free("part"))}))]
            }
            Self::Rename => vec![("rename", "select", json!({"rename": {name: name}}))],
            Self::Drop => vec![("drop", "select", json!({"drop": [name]}))],
            Self::Sort => vec![("sort", "sort", json!({"by": [name]}))],
            Self::Count => ranked(name).into(),
            Self::CountSimilar => {
                let pattern =
                    ("similar", "compute", json!({"set": {free("pattern"): format!("message_pattern({field})")}}));
                [pattern].into_iter().chain(ranked(&free("pattern"))).collect()
            }
            Self::CountPer(period) => {
                let bucket = format!("time_bucket(INTERVAL {}, {field})", PERIODS[period].1);
                vec![("period", "compute", json!({"set": {free("period"): bucket}})), count(&free("period"))]
            }
        };
        let is_charted = matches!(self, Self::CountPer(_));
        Extension { nodes, branches: is_charted || matches!(self, Self::Count | Self::CountSimilar), is_charted }
    }
}

pub fn is_equal(field: &str, value: &Value) -> String {
    if *value == Value::Null {
        format!("{} IS NULL", identifier(field))
    } else {
        format!("{} = {}", identifier(field), literal(value))
    }
}

/// Unlike `<>`, this holds for a null.
pub fn is_other(field: &str, value: &Value) -> String {
    if *value == Value::Null {
        format!("{} IS NOT NULL", identifier(field))
    } else {
        format!("{} IS DISTINCT FROM {}", identifier(field), literal(value))
    }
}

fn free_name(schema: &Schema, stem: &str) -> String {
    let mut names = [stem.to_owned()].into_iter().chain((2..).map(|number| format!("{stem}_{number}")));
    names.find(|name| schema.position(name).is_none()).unwrap_or_default()
}

/// By the first separator that every value has, into as many pieces as they all have.
fn split_settings(name: &str, texts: &[&str], schema: &Schema) -> Json {
    let fewest = |separator: &str| texts.iter().map(|text| text.matches(separator).count()).min().unwrap_or(0);
    let separator =
        ["\t", "|", ";", ",", " ", "@", "/", ":", "-", "."].into_iter().find(|it| fewest(it) > 0).unwrap_or(" ");
    let into: Vec<String> =
        (1..=fewest(separator).clamp(1, 7) + 1).map(|piece| free_name(schema, &format!("{name}_{piece}"))).collect();
    json!({"field": name, "separator": separator, "into": into})
}
