//! Simple conditions as lists of tests, so that menus can edit them. The SQL stays the one thing that is stored.

use std::sync::LazyLock;

use regex::Regex;

use crate::{
    expr::{identifier, literal},
    tuple::{Schema, Type, Value},
};

/// Each test's words, and its SQL with `{f}` for the field and `{v}` for the value.
pub const TESTS: [(&str, &str); 13] = [
    ("is", "{f} = {v}"),
    ("is not", "{f} IS DISTINCT FROM {v}"),
    ("is over", "{f} > {v}"),
    ("is at least", "{f} >= {v}"),
    ("is under", "{f} < {v}"),
    ("is at most", "{f} <= {v}"),
    ("contains", "contains({f}, {v})"),
    ("lacks", "NOT contains({f}, {v})"),
    ("starts with", "starts_with({f}, {v})"),
    ("ends with", "ends_with({f}, {v})"),
    ("matches", "regexp_matches({f}, {v})"),
    ("is null", "{f} IS NULL"),
    ("is not null", "{f} IS NOT NULL"),
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let pattern = |sql: &str| {
        let field = r#"(?<f>[^\s"'(),=<>]+|"(?:[^"]|"")+")"#;
        let value = r"(?<v>(?:(?:TIMESTAMP|DATE|INTERVAL) )?'(?:[^']|'')*'|-?[0-9][0-9.]*|true|false)";
        let body = regex::escape(sql).replace(r"\{f\}", field).replace(r"\{v\}", value);
        Regex::new(&format!("^{body}(?: (?<joint>AND|OR) |$)")).expect("the patterns are fixed and tested")
    };
    TESTS.iter().map(|(_, sql)| pattern(sql)).collect()
});

#[derive(Clone, Debug, PartialEq)]
pub struct Clause {
    pub field: String,
    /// A place in [`TESTS`].
    pub test: usize,
    /// As the user types it, without quotes.
    pub value: String,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Clauses {
    pub all: Vec<Clause>,
    /// One of them is enough.
    pub is_any: bool,
}

impl Clause {
    pub fn has_value(&self) -> bool {
        TESTS[self.test].1.contains("{v}")
    }

    fn to_sql(&self, fields: &Schema) -> String {
        let (ty, quoted) = (
            fields.find(&self.field).map_or(Type::Text, |index| fields[index].ty),
            literal(&Value::from(&*self.value)),
        );
        let is_number = self.value.parse::<f64>().is_ok()
            && self.value.trim_start_matches('-').starts_with(|c: char| c.is_ascii_digit());
        let value = match ty {
            Type::Timestamp | Type::Date | Type::Interval => format!("{} {quoted}", ty.to_string().to_uppercase()),
            Type::Bool if matches!(&*self.value, "true" | "false") => self.value.clone(),
            _ if ty.is_number() && is_number && !self.value.contains(['e', 'E']) => self.value.clone(),
            _ => quoted,
        };
        // The value goes in last, since it may itself hold `{f}`.
        let (before, after) = TESTS[self.test].1.split_once("{v}").unwrap_or((TESTS[self.test].1, ""));
        [before.replace("{f}", &identifier(&self.field)).as_str(), if self.has_value() { &value } else { "" }, after]
            .concat()
    }
}

impl Clauses {
    /// Nothing if the condition is more than a list of simple tests.
    pub fn parse(mut text: &str) -> Option<Self> {
        let (mut clauses, mut joints) = (Self::default(), Vec::new());
        while !text.is_empty() {
            let (test, found) =
                PATTERNS.iter().enumerate().find_map(|(test, pattern)| Some((test, pattern.captures(text)?)))?;
            let unquoted = |text: &str, quote: &str| match text.split_once(quote) {
                Some((_, rest)) => rest[..rest.len() - 1].replace(&quote.repeat(2), quote),
                None => text.to_owned(),
            };
            let (field, value) =
                (unquoted(&found["f"], "\""), unquoted(found.name("v").map_or("", |value| value.as_str()), "'"));
            // Anything but a plain name, such as `a+b`, would come back in quotes as if it were one.
            (found["f"].starts_with('"') || identifier(&field) == field).then_some(())?;
            clauses.all.push(Clause { field, test, value });
            joints.extend(found.name("joint").map(|joint| joint.as_str() == "OR"));
            text = &text[found[0].len()..];
        }
        clauses.is_any = joints.contains(&true);
        (joints.len() < clauses.all.len().max(1) && joints.iter().all(|is_or| *is_or == clauses.is_any))
            .then_some(clauses)
    }

    pub fn to_sql(&self, fields: &Schema) -> String {
        self.all.iter().map(|clause| clause.to_sql(fields)).collect::<Vec<_>>().join(if self.is_any {
            " OR "
        } else {
            " AND "
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_test_reads_back_and_anything_more_is_left_to_sql() {
        let fields: Schema =
            [("it's \"a\"", Type::Text), ("n", Type::Int), ("ts", Type::Timestamp)].into_iter().collect();
        for (field, value) in [("it's \"a\"", "x' AND {f} = 'y"), ("n", "-4."), ("n", "four"), ("ts", "2026-03-01")] {
            let clause = |test| Clause {
                field: field.into(),
                test,
                value: if TESTS[test].1.contains("{v}") { value } else { "" }.into(),
            };
            let clauses = Clauses { all: (0..TESTS.len()).map(clause).collect(), is_any: true };
            assert_eq!(Clauses::parse(&clauses.to_sql(&fields)), Some(clauses));
        }
        for text in ["n+1 = 2", "n = 1 AND n = 2 OR n = 3", "n = ts", "n = 1 AND ", "(n = 1)"] {
            assert_eq!(Clauses::parse(text), None, "{text}");
        }
    }
}
