use serde_json::{Value, json};

use super::{EncodingName, Mark};
use crate::{
    error::{Code, Error, Result, words::suggestion},
    expr::{check_syntax, pattern::compile_regex},
    time::{TimeFormat, Zone},
    tuple::Type,
};

/// How a setting is edited and checked.
#[derive(Clone, Debug, PartialEq)]
pub enum Control {
    Text,
    Field,
    NewField,
    Expr,
    Condition,
    Aggregation,
    Regex,
    TimeFormat,
    Zone,
    InPath,
    OutPath,
    Encoding,
    Lines,
    SortKey,
    JoinKey,
    Type,
    Mark,
    Flag,
    /// A whole number that is not negative.
    Count,
    Integer,
    Number,
    Amount,
    Choice(Vec<String>),
    List(Box<Control>),
    Pairs(Box<Control>, Box<Control>),
}

impl Control {
    pub(super) fn of(schema: &Value) -> Self {
        let inner = |key: &str| Box::new(Self::of(&schema[key]));
        let variants = ["oneOf", "anyOf", "enum"].iter().filter_map(|key| schema[*key].as_array()).flatten();
        let variants: Vec<&Value> =
            variants.filter(|variant| !variant.is_null() && variant["type"] != "null").collect();
        let is = |ty: &str| schema["type"] == ty || schema["type"][0] == ty;
        match (schema["control"].as_str(), variants.as_slice()) {
            (Some("FieldRef"), _) => Self::Field,
            (Some("NewField"), _) => Self::NewField,
            (Some("Expr"), _) => Self::Expr,
            (Some("Condition"), _) => Self::Condition,
            (Some("Aggregation"), _) => Self::Aggregation,
            (Some("Pattern"), _) => Self::Regex,
            (Some("TimePattern"), _) => Self::TimeFormat,
            (Some("ZoneName"), _) => Self::Zone,
            (Some("InPath"), _) => Self::InPath,
            (Some("OutPath"), _) => Self::OutPath,
            (Some("EncodingName"), _) => Self::Encoding,
            (Some("Lines"), _) => Self::Lines,
            (Some("SortKey"), _) => Self::SortKey,
            (Some("JoinKey"), _) => Self::JoinKey,
            (Some("TypeName"), _) => Self::Type,
            (Some("Amount"), _) => Self::Amount,
            (Some("Mark"), _) => Self::Mark,
            (Some("List"), _) => Self::List(inner("items")),
            (Some("Pairs"), _) => Self::Pairs(inner("propertyNames"), inner("additionalProperties")),
            (_, [only]) if only.is_object() => Self::of(only),
            (_, [_, ..]) => Self::Choice(
                variants.iter().filter_map(|it| it.as_str().or(it["const"].as_str())).map(str::to_owned).collect(),
            ),
            _ if is("boolean") => Self::Flag,
            _ if is("integer") && schema["minimum"].is_u64() => Self::Count,
            _ if is("integer") => Self::Integer,
            _ if is("number") => Self::Number,
            _ => Self::Text,
        }
    }

    /// The value of a control that nobody has filled in.
    pub fn blank(&self) -> Value {
        match self {
            Self::Type => json!("text"),
            Self::Mark => json!(","),
            Self::Aggregation => json!("count(*)"),
            Self::Flag => json!(false),
            Self::Count | Self::Integer | Self::Number => json!(0),
            Self::Choice(choices) => json!(choices.first()),
            Self::List(_) => json!([]),
            Self::Pairs(..) => json!({}),
            _ => json!(""),
        }
    }

    pub fn is_expression(&self) -> bool {
        matches!(self, Self::Expr | Self::Condition | Self::Aggregation)
    }

    /// What the control holds, in words.
    pub fn expects(&self) -> String {
        match self {
            Self::Text | Self::Lines => "text".into(),
            Self::SortKey => "a field, with `desc` after it to reverse the order".into(),
            Self::Field | Self::JoinKey => "a field".into(),
            Self::NewField => "a name".into(),
            Self::Expr | Self::Aggregation => "an expression".into(),
            Self::Condition => "a condition".into(),
            Self::Regex => "a regex".into(),
            Self::TimeFormat => "a time format".into(),
            Self::Zone => "a time zone".into(),
            Self::InPath | Self::OutPath => "a path".into(),
            Self::Encoding => "an encoding".into(),
            Self::Type => "a type".into(),
            Self::Mark => "a character".into(),
            Self::Flag => "true or false".into(),
            Self::Count | Self::Integer => "a whole number".into(),
            Self::Number => "a number".into(),
            Self::Amount => "a number or text".into(),
            Self::Choice(choices) => format!("one of {}", choices.join(", ")),
            Self::List(item) => format!("{}, or a list of them", item.expects()),
            Self::Pairs(key, value) => format!("an object that maps {} to {}", key.expects(), value.expects()),
        }
    }

    pub fn check(&self, value: &Value) -> Result<()> {
        match (self, value) {
            (Self::List(item), Value::Array(values)) => values.iter().try_for_each(|value| item.check(value)),
            (Self::List(item), single) => item.check(single),
            (Self::Pairs(key, item), Value::Object(pairs)) => pairs.iter().try_for_each(|(name, value)| {
                key.check_text(name)?;
                item.check(value)
                    .map_err(|error| Error { message: format!("for `{name}`, {}", error.message), ..error })
            }),
            (Self::Flag, Value::Bool(_)) | (Self::Number | Self::Amount, Value::Number(_)) => Ok(()),
            (Self::Count, _) if value.is_u64() => Ok(()),
            (Self::Integer, _) if value.is_i64() => Ok(()),
            (_, Value::String(text))
                if !matches!(self, Self::Flag | Self::Count | Self::Integer | Self::Number | Self::Pairs(..)) =>
            {
                self.check_text(text)
            }
            _ => {
                let found: String = value.to_string().chars().take(60).collect();
                Err(Error::frontend(Code::Setting, format!("expected {}, found {found}", self.expects())))
            }
        }
    }

    fn check_text(&self, text: &str) -> Result<()> {
        let invalid = |message: String| Error::frontend(Code::Setting, message);
        match self {
            Self::Text => Ok(()),
            _ if text.is_empty() => Err(invalid(format!("{} is needed", self.expects()))),
            Self::Expr | Self::Condition | Self::Aggregation => check_syntax(text),
            Self::Regex => compile_regex(text).map(drop),
            Self::TimeFormat => TimeFormat::compile(&[text]).map(drop),
            Self::Zone => Zone::parse(text).map(drop),
            Self::Type => text.parse::<Type>().map(drop).map_err(invalid),
            Self::Mark => Mark::parse(text).map(drop).map_err(invalid),
            Self::Encoding if EncodingName(text.into()).encoding().is_none() => {
                Err(invalid(format!("there is no encoding `{text}`; try utf-8, windows-1252 or utf-16le")))
            }
            Self::Choice(choices) if !choices.iter().any(|choice| choice == text) => Err(invalid(format!(
                "there is no choice `{text}`{}",
                suggestion(text, choices.iter().map(String::as_str))
            ))),
            _ => Ok(()),
        }
    }
}
