use std::borrow::Cow;

use arrow_array::ArrayRef;
use regex::Regex;

use super::{Arguments, Function};
use crate::{
    error::{Failure, Result, words::quoted},
    expr::{
        call::{Call, Outcome},
        coerce::coerce,
        pattern::compile_regex,
        tree::Tree,
        type_error,
    },
    tuple::{
        Type::{Bool, Int, Text},
        Value,
    },
};

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "regexp_matches(text, pattern[, options])",
        "Whether the pattern occurs in it. Options: `i` for any case, `s` for `.` to match a line break, `l` for a literal",
        ["regexp_matches('GET /a', '^GET')", "true"],
        |args| matching(args, "", ""),
    ),
    Function::new(
        "regexp_full_match(text, pattern[, options])",
        "Whether the pattern matches all of it",
        ["regexp_full_match('ab1', '[a-z]+')", "false"],
        |args| matching(args, r"\A(?:", r")\z"),
    ),
    Function::new(
        "regexp_extract(text, pattern[, group[, options]])",
        "The first match, or that group of it; empty if there is none",
        [r"regexp_extract('id=42;', 'id=(\d+)', 1)", "42"],
        |args| {
            let mut args = args.or(2, Value::Int(0));
            let options = Options::take(&mut args, 3)?;
            let Value::Int(group @ 0..) = args.constant(2, Int)? else { return Err(args.misused()) };
            let pattern = Pattern::new(&args.trees, move |pattern| options.compile(pattern, "", ""))?;
            if pattern.fixed.as_ref().is_some_and(|regex| regex.captures_len() as i64 <= group) {
                return Err(type_error(format!("in regexp_extract, the pattern has no group {group}")));
            }
            args.call(&[Text; 2], Text, move |call| {
                let mut places = pattern.fixed.as_ref().map(Regex::capture_locations);
                pattern.map(call, |regex, text, _| match &mut places {
                    _ if group == 0 => regex.find(text).map_or("", |found| found.as_str()),
                    Some(places) => {
                        let span = regex.captures_read(places, text).and_then(|_| places.get(group as usize));
                        span.map_or("", |(start, end)| &text[start..end])
                    }
                    None => {
                        regex.captures(text).and_then(|found| found.get(group as usize)).map_or("", |it| it.as_str())
                    }
                })
            })
        },
    ),
    Function::new(
        "regexp_replace(text, pattern, new[, options])",
        r"With the first match replaced, or with option `g` all of them. `\1` is a group",
        [r"regexp_replace('a1b22', '\d+', '#', 'g')", "a#b#"],
        |mut args| {
            let options = Options::take(&mut args, 3)?;
            let pattern = Pattern::new(&args.trees, move |pattern| options.compile(pattern, "", ""))?;
            args.call(&[Text; 3], Text, move |call| {
                let new = call.all::<&str>().remove(2);
                let limit = usize::from(!options.global);
                pattern.map(call, |regex, text, row| new(row).map(|new| regex.replacen(text, limit, &*template(new))))
            })
        },
    ),
    Function::new(
        "regexp_escape(text)",
        "A pattern that matches just this text",
        ["regexp_escape('a.b')", r"a\.b"],
        |args| args.call(&[Text], Text, |call| call.map(regex::escape)),
    ),
];

/// `text LIKE pattern`.
pub fn like(text: Tree, pattern: Tree, escape: Option<Tree>, any_case: bool) -> Result<Tree> {
    let escape = match escape.map(|escape| escape.constant()) {
        None => None,
        Some(Some(Value::Text(text))) if text.chars().count() == 1 => text.chars().next(),
        Some(_) => return Err(type_error("ESCAPE needs one character in quotes")),
    };
    let trees = vec![coerce(text, Text)?, coerce(pattern, Text)?];
    if let (Some(Value::Text(pattern)), None, false) = (trees[1].constant(), escape, any_case) {
        let part = pattern.trim_matches('%').to_owned();
        if !part.contains(['%', '_']) {
            let open = (pattern.starts_with('%'), pattern.ends_with('%'));
            let finder = memchr::memmem::Finder::new(&part).into_owned();
            return Ok(Tree::call(Bool, trees, move |call| {
                call.map(|text: &str| match open {
                    (true, true) => finder.find(text.as_bytes()).is_some(),
                    (true, false) => text.ends_with(&part),
                    (false, true) => text.starts_with(&part),
                    (false, false) => text == part,
                })
            }));
        }
    }
    let pattern = Pattern::new(&trees, move |pattern| {
        let mut regex = String::from(if any_case { r"(?si)\A" } else { r"(?s)\A" });
        let mut chars = pattern.chars();
        while let Some(c) = chars.next() {
            match c {
                _ if Some(c) == escape => regex += &regex::escape(&chars.next().unwrap_or(c).to_string()),
                '%' => regex += ".*",
                '_' => regex += ".",
                _ => regex += &regex::escape(&c.to_string()),
            }
        }
        compile_regex(&(regex + r"\z"))
    })?;
    Ok(Tree::call(Bool, trees, move |call| pattern.map(call, |regex, text, _| regex.is_match(text))))
}

fn matching(mut args: Arguments, before: &'static str, after: &'static str) -> Result<Tree> {
    let options = Options::take(&mut args, 2)?;
    let pattern = Pattern::new(&args.trees, move |pattern| options.compile(pattern, before, after))?;
    args.call(&[Text; 2], Bool, move |call| pattern.map(call, |regex, text, _| regex.is_match(text)))
}

#[derive(Clone, Copy, Default)]
struct Options {
    any_case: bool,
    dot_matches_break: bool,
    literal: bool,
    global: bool,
}

impl Options {
    fn take(args: &mut Arguments, index: usize) -> Result<Self> {
        let mut options = Self::default();
        let letters = if args.trees.len() > index { args.constant_text(index)? } else { String::new() };
        for letter in letters.chars() {
            match letter {
                'i' | 'c' => options.any_case = letter == 'i',
                's' | 'm' | 'n' | 'p' => options.dot_matches_break = letter == 's',
                'l' => options.literal = true,
                'g' => options.global = true,
                _ => return Err(type_error(format!("there is no regex option `{letter}`; choose from c, g, i, l, s"))),
            }
        }
        Ok(options)
    }

    fn compile(self, pattern: &str, before: &str, after: &str) -> Result<Regex> {
        let pattern = if self.literal { regex::escape(pattern) } else { pattern.to_owned() };
        // Checked alone first, so that a message's column counts in the user's own text.
        let plain = compile_regex(&pattern)?;
        let flags = [(self.any_case, "(?i)"), (self.dot_matches_break, "(?s)")]
            .map(|(on, flag)| if on { flag } else { "" })
            .concat();
        if flags.is_empty() && before.is_empty() {
            Ok(plain)
        } else {
            compile_regex(&format!("{flags}{before}{pattern}{after}"))
        }
    }
}

/// A call's second argument as a regex: compiled once if it is a constant, and otherwise whenever it changes.
struct Pattern<F> {
    fixed: Option<Regex>,
    compile: F,
}

impl<F: Fn(&str) -> Result<Regex>> Pattern<F> {
    fn new(trees: &[Tree], compile: F) -> Result<Self> {
        let constant = trees.get(1).and_then(Tree::constant).and_then(|value| value.to_text());
        Ok(Self { fixed: constant.map(|pattern| compile(&pattern)).transpose()?, compile })
    }

    fn map<'a, R: Outcome>(&self, call: &mut Call<'a>, mut apply: impl FnMut(&Regex, &'a str, usize) -> R) -> ArrayRef {
        let texts = call.all::<&str>();
        let mut last: Option<(&str, Regex)> = None;
        call.each_row(|row| {
            let (Some(text), Some(pattern)) = (texts[0](row), texts[1](row)) else { return Ok(None) };
            let regex = match (&self.fixed, &last) {
                (Some(regex), _) => regex,
                (_, Some((known, regex))) if *known == pattern => regex,
                _ => {
                    let invalid =
                        |_| Failure::new("InvalidValue", format!("{} is not a valid pattern", quoted(pattern)));
                    &last.insert((pattern, (self.compile)(pattern).map_err(invalid)?)).1
                }
            };
            apply(regex, text, row).settle()
        })
    }
}

/// SQL's replacement text, with `\1`, in the `regex` crate's spelling, with `${1}`.
fn template(new: &str) -> Cow<'_, str> {
    if !new.contains(['\\', '$']) {
        return Cow::Borrowed(new);
    }
    let mut template = String::new();
    let mut chars = new.chars().peekable();
    while let Some(c) = chars.next() {
        match (c, chars.next_if(|next| c == '\\' && (next.is_ascii_digit() || *next == '\\'))) {
            (_, Some(group @ '0'..='9')) => template += &format!("${{{group}}}"),
            ('$', _) => template += "$$",
            _ => template.push(c),
        }
    }
    Cow::Owned(template)
}
