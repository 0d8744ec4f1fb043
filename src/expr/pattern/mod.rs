//! Regular expressions with capture groups, at the speed that log lines need.
//!
//! The `regex` crate decides what a pattern means. Most log patterns are literals between runs of one
//! character class, and running them as just that is several times faster than its capture engines.
//! Whatever that program cannot do, or cannot do in linear time, goes to the crate.

mod class;
mod machine;
mod miss;
mod program;

use machine::{Machine, Verdict};
use miss::MissFinder;
use program::Program;
use regex::{CaptureLocations, Regex};

use crate::{
    error::{Code, Error, Result, words::column_of},
    tuple::text::{NO_SPAN, Span},
};

pub fn compile_regex(pattern: &str) -> Result<Regex> {
    Regex::new(pattern).map_err(|error| {
        let at = |kind: &dyn ToString, span: &regex_syntax::ast::Span| {
            format!("{} at column {}", kind.to_string(), column_of(pattern, span.start.offset))
        };
        let why = match regex_syntax::parse(pattern) {
            Err(regex_syntax::Error::Parse(error)) => at(error.kind(), error.span()),
            Err(regex_syntax::Error::Translate(error)) => at(error.kind(), error.span()),
            _ => error.to_string(),
        };
        Error::frontend(Code::Regex, format!("the pattern is not valid: {why}"))
    })
}

pub struct Matcher {
    regex: Regex,
    program: Option<Program>,
    misses: MissFinder,
}

impl Matcher {
    pub fn new(pattern: &str) -> Result<Self> {
        let regex = compile_regex(pattern)?;
        let program = regex_syntax::parse(pattern).ok().and_then(|hir| Program::compile(&hir));
        Ok(Self { regex, program, misses: MissFinder::new(pattern) })
    }

    /// The number of groups, counting the whole match as group 0.
    pub fn groups(&self) -> usize {
        self.regex.captures_len()
    }

    /// Each named group's number and name.
    pub fn named_groups(&self) -> impl Iterator<Item = (usize, &str)> {
        self.regex.capture_names().enumerate().filter_map(|(group, name)| Some((group, name?)))
    }

    pub fn searcher(&self) -> Searcher<'_> {
        Searcher { matcher: self, machine: Machine::default(), places: None }
    }

    /// The offset at which a text stops fitting a pattern that starts with `^`.
    pub fn stops_at(&self, text: &str) -> Option<usize> {
        self.misses.stops_at(text)
    }
}

/// One thread's working space for a [`Matcher`].
pub struct Searcher<'a> {
    matcher: &'a Matcher,
    machine: Machine,
    places: Option<CaptureLocations>,
}

impl Searcher<'_> {
    /// Whether the pattern matches. If so, `spans` gets one span for each group.
    #[inline]
    pub fn captures(&mut self, text: &str, spans: &mut [Span]) -> bool {
        let Matcher { regex, program, .. } = self.matcher;
        let mut start = 0;
        if let Some(program) = program {
            let mut verdict = self.machine.run(program, text, 0, spans);
            if verdict == Verdict::NoMatch && !program.is_anchored {
                let Some(found) = regex.find(text) else { return false };
                start = found.start();
                verdict = self.machine.run(program, text, start, spans);
            }
            if verdict != Verdict::GaveUp {
                return verdict == Verdict::Match;
            }
        }
        let places = self.places.get_or_insert_with(|| regex.capture_locations());
        let found = regex.captures_read_at(places, text, start).is_some();
        for (group, span) in spans.iter_mut().enumerate() {
            *span = places.get(group).map_or(NO_SPAN, |(start, end)| [start as u32, end as u32]);
        }
        found
    }
}
