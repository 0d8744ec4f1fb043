//! Finding a time in text that nobody has described.
//!
//! Logs differ endlessly, but their times are all one of a few dates, then a separator, a clock and some trimmings.
//! Each part that is found adds its piece to a regex and to a Java pattern.

use std::{ops::Range, sync::LazyLock};

use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use crate::{
    error::words::quoted,
    time::{TimeFormat, Zone},
};

const MONTH: &str = "(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-zA-Z]{0,6}";
const ZONE: &str = r"Z|[+-]\d\d:?\d\d|[+-]\d\d|(?:UTC|GMT)(?:[+-]\d\d?(?::?\d\d)?)?|[ECMP][SD]T|AK[SD]T|HST|[CE]ES?T|JST|AE[SD]T|NZ[SD]T";
const SEARCHED_BYTES: usize = 600;

/// A way of writing a date, with a pattern for each order that its numbers could be in, the likeliest first.
struct Shape {
    regex: String,
    orders: Vec<String>,
    /// On its own it could be any number, so it only counts with a clock after it.
    needs_clock: bool,
}

static SHAPES: LazyLock<Vec<Shape>> = LazyLock::new(|| {
    let mut shapes = Vec::new();
    // In both lists, `_` stands for each separator in turn.
    let mut add = |separators: &[&str], regex: &str, orders: &[&str], needs_clock| {
        for separator in separators {
            let regex = regex.replace('_', &separator.replace('.', r"\.")).replace("MMM", MONTH);
            shapes.push(Shape {
                regex,
                orders: orders.iter().map(|order| order.replace('_', separator)).collect(),
                needs_clock,
            });
        }
    };
    add(&["-", "/", "."], r"\d{4}_\d\d?_\d\d?", &["yyyy_MM_dd"], false);
    add(&["-", "/"], r"\d\d?_\d\d?_\d{4}", &["dd_MM_yyyy", "MM_dd_yyyy"], false);
    add(&["."], r"\d\d?_\d\d?_\d{4}", &["dd_MM_yyyy"], false);
    add(&["-", "/", " ", ""], r"\d\d?_MMM_\d{4}", &["dd_MMM_yyyy"], false);
    add(&["-", "/", " "], r"\d{4}_MMM_ ?\d\d?", &["yyyy_MMM_dd"], false);
    add(&["-", "/", " "], r"MMM_ ?\d\d?_\d{4}", &["MMM_dd_yyyy"], false);
    add(&[" "], r"MMM +\d\d?, \d{4}", &["MMM d, yyyy"], false);
    add(&["-", "/"], r"\d\d?_MMM_\d\d", &["dd_MMM_yy"], false);
    add(&["-", "/"], r"\d\d?_\d\d?_\d\d", &["yy_MM_dd", "dd_MM_yy", "MM_dd_yy"], false);
    add(&["."], r"\d\d_\d\d_\d\d", &["dd_MM_yy", "yy_MM_dd"], true);
    add(&[""], r"(?:19|20)\d{6}", &["yyyyMMdd"], true);
    add(&[""], r"\d{6}", &["yyMMdd"], true);
    add(&[" "], r"MMM +\d\d?", &["MMM d"], true);
    add(&[" ", "-", "/"], r"\d\d?_MMM", &["dd_MMM"], true);
    add(&["-", "/", "."], r"\d\d_\d\d", &["MM_dd", "dd_MM"], true);
    add(&[""], r"[01]\d[0-3]\d", &["MMdd"], true);
    shapes
});

/// Clocks, the longest first.
const CLOCKS: [(&str, &str); 5] = [
    (r"\d\d?:\d\d?:\d\d?", "HH:mm:ss"),
    (r"\d\d\.\d\d\.\d\d", "HH.mm.ss"),
    (r"\d\d-\d\d-\d\d", "HH-mm-ss"),
    (r"[0-2]\d[0-5]\d[0-5]\d", "HHmmss"),
    (r"\d\d?:\d\d", "HH:mm"),
];

struct Finders {
    /// Each anchored, and in the order of [`SHAPES`].
    dates: regex::RegexSet,
    each_date: Vec<std::sync::OnceLock<Regex>>,
    clock: Regex,
    clock_before: Regex,
    weekday: Regex,
}

fn ascii(pattern: &str) -> Regex {
    RegexBuilder::new(pattern).unicode(false).build().expect("the pattern is fixed and tested")
}

static FINDERS: LazyLock<Finders> = LazyLock::new(|| {
    let clocks = CLOCKS.map(|(regex, _)| format!("({regex})")).join("|");
    let trimmings = format!(
        r"(?<fraction>\.\d{{1,9}}|,\d{{3}}(?:\d{{3}})?|:\d{{1,3}})?(?<half> ?[AaPp][Mm]\b)?(?<zone> ?(?:{ZONE})\b)?(?<year> (?:19|20)\d\d\b)?"
    );
    Finders {
        dates: regex::RegexSetBuilder::new(SHAPES.iter().map(|shape| format!("^(?:{})", shape.regex)))
            .unicode(false)
            .build()
            .expect("the patterns are fixed and tested"),
        each_date: SHAPES.iter().map(|_| Default::default()).collect(),
        clock: ascii(&format!(r"^(?<gap> - | at |, | +|[T:_|,;\t@.-]|)(?:{clocks}){trimmings}")),
        clock_before: ascii(r"\b\d\d:\d\d:\d\d(?<fraction>\.\d{1,9})? $"),
        weekday: ascii(r"^(?i:mon|tue|wed|thu|fri|sat|sun)[a-zA-Z]{0,6},? "),
    }
});

#[derive(Clone)]
pub struct Found {
    pub span: Range<usize>,
    /// Which way of writing a date it uses.
    pub shape: usize,
    pub regex: String,
    /// One pattern for each order of the date's numbers.
    orders: Vec<String>,
    pub has_year: bool,
    pub has_time: bool,
}

impl Found {
    fn append(&mut self, regex: &str, pattern: &str) {
        self.regex += regex;
        self.orders.iter_mut().for_each(|order| *order += pattern);
    }

    /// Adds the clock that follows the date, if one does.
    fn read_clock(&mut self, text: &str) {
        let Some(parts) = FINDERS.clock.captures(&text[self.span.end..]) else { return };
        let (gap, clock) = (&parts["gap"], (0..CLOCKS.len()).find(|clock| parts.get(clock + 2).is_some()).unwrap_or(0));
        let is_compact = |pattern: &str| !pattern.contains(['-', '/', '.', ':', ' ']);
        if (gap.is_empty() || is_compact(CLOCKS[clock].1)) && !(is_compact(CLOCKS[clock].1) && self.has_year) {
            return;
        }
        match gap.trim() {
            "" if gap.starts_with(' ') => self.append(" +", " "),
            "T" | "at" => self.append(gap, &format!("'{gap}'")),
            _ => self.append(&regex::escape(gap).replace(r"\-", "-"), gap),
        }
        let half = parts.name("half").map(|half| if half.len() > 2 { " " } else { "" });
        self.append(CLOCKS[clock].0, &CLOCKS[clock].1.replace("HH", if half.is_some() { "hh" } else { "HH" }));
        if let Some(mark) = parts.name("fraction").map(|fraction| &fraction.as_str()[..1]) {
            self.append(&format!(r"{}\d+", regex::escape(mark)), &format!("{mark}SSS"));
        }
        half.into_iter().for_each(|space| self.append(&format!("{space}[AaPp][Mm]"), &format!("{space}a")));
        if let Some(zone) = parts.name("zone").map(|zone| zone.as_str()) {
            let space = if zone.starts_with(' ') { " " } else { "" };
            self.append(&format!(r"{space}[A-Z+-][\w:+-]*"), &format!("{space}z"));
        }
        let year = parts.name("year").map_or(0, |year| year.len());
        self.span.end += parts[0].len() - if self.has_year { year } else { 0 };
        if year > 0 && !std::mem::replace(&mut self.has_year, true) {
            self.append(r" \d{4}", " yyyy");
        }
        self.has_time = true;
    }

    fn read_clock_before(&mut self, text: &str) {
        let Some(parts) = FINDERS.clock_before.captures(&text[..self.span.start]) else { return };
        let (regex, pattern) = if parts.name("fraction").is_some() { (r"\.\d+", ".SSS") } else { ("", "") };
        self.regex.insert_str(0, &format!(r"\d\d:\d\d:\d\d{regex} "));
        self.orders.iter_mut().for_each(|order| order.insert_str(0, &format!("HH:mm:ss{pattern} ")));
        (self.span.start, self.has_time) = (self.span.start - parts[0].len(), true);
    }
}

/// The fullest date or time that starts exactly here.
fn starting_at(text: &str, start: usize) -> Option<Found> {
    let read = |index: usize| {
        let shape = &SHAPES[index];
        let date =
            FINDERS.each_date[index].get_or_init(|| ascii(&format!("^(?:{})", shape.regex))).find(&text[start..])?;
        let (regex, orders, has_year) = (shape.regex.clone(), shape.orders.clone(), shape.orders[0].contains('y'));
        let mut found =
            Found { span: start..start + date.end(), shape: index, regex, orders, has_year, has_time: false };
        found.read_clock(text);
        if !found.has_time && !shape.needs_clock {
            found.read_clock_before(text);
        }
        let runs_on = text[found.span.end..].starts_with(|c: char| c.is_ascii_digit());
        (!runs_on && (found.has_time || !shape.needs_clock)).then_some(found)
    };
    FINDERS.dates.matches(&text[start..]).into_iter().rev().filter_map(read).max_by_key(|found| found.span.len())
}

/// Every time in a line that has both a date and a clock.
pub fn in_line(line: &str) -> Vec<Found> {
    let (bytes, mut found, mut at) = (line.as_bytes(), Vec::new(), 0);
    while at < bytes.len().min(SEARCHED_BYTES) {
        // A digit may follow a letter, as in `I0301`, but nothing starts in the middle of a number or a word.
        let starts = bytes[at].is_ascii_alphanumeric()
            && (at == 0 || !bytes[at - 1].is_ascii_alphanumeric() || (at == 1 && bytes[0].is_ascii_uppercase()));
        let time = if starts { starting_at(line, at).filter(|time| time.has_time) } else { None };
        at = time.as_ref().map_or(at + 1, |time| time.span.end);
        found.extend(time);
    }
    found
}

/// The date or time that is all of the text.
pub fn whole(text: &str) -> Option<Found> {
    let weekday = FINDERS.weekday.find(text).map_or("", |weekday| weekday.as_str());
    let mut found = starting_at(text, weekday.len()).filter(|found| found.span.end == text.len())?;
    if !weekday.is_empty() {
        found
            .orders
            .iter_mut()
            .for_each(|order| order.insert_str(0, if weekday.contains(',') { "EEE, " } else { "EEE " }));
    }
    Some(found)
}

pub struct Choice {
    /// The fullest first, since a shorter one would take a fuller text and pass over its end.
    pub formats: Vec<String>,
    /// How many of the texts they read.
    pub parsed: usize,
    /// Another order of day, month and year reads as many, and differently.
    pub is_ambiguous: bool,
}

impl Choice {
    pub fn setting(&self) -> Value {
        if let [only] = self.formats.as_slice() { json!(only) } else { json!(self.formats) }
    }
}

/// The patterns that read the most of the texts. A log's times lie close together, which can tell day from month.
pub fn choose(found: &[Found], texts: &[&str], day_first: Option<bool>, is_log: bool) -> Option<Choice> {
    let now = jiff::Timestamp::now().as_microsecond();
    let attempt = |order: usize| {
        let mut formats: Vec<String> =
            found.iter().map(|found| found.orders[order.min(found.orders.len() - 1)].clone()).collect();
        formats.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
        formats.dedup();
        let compiled = TimeFormat::compile(&formats).ok()?;
        let mut parser = compiled.parser(&Zone::UTC, now);
        Some((texts.iter().filter_map(|text| parser.parse(text).ok()).collect::<Vec<i64>>(), formats))
    };
    let mut attempts: Vec<_> = (0..found.iter().map(|found| found.orders.len()).max()?).filter_map(attempt).collect();
    if let Some(day_first) = day_first.filter(|_| attempts.len() > 1) {
        attempts.retain(|(_, formats)| {
            formats.iter().any(|format| format.starts_with(if day_first { "dd" } else { "MM" }))
        });
    }
    let parsed = attempts.iter().map(|(times, _)| times.len()).max().filter(|&parsed| parsed > 0)?;
    attempts.retain(|(times, _)| times.len() == parsed);
    let spread = |times: &[i64]| times.iter().max().zip(times.iter().min()).map_or(0, |(last, first)| last - first);
    let tightest = attempts.iter().map(|(times, _)| spread(times)).min()?;
    attempts.retain(|(times, _)| !is_log || spread(times) <= tightest * 4);
    let is_ambiguous = attempts.iter().any(|(times, _)| *times != attempts[0].0);
    Some(Choice { formats: attempts.swap_remove(0).1, parsed, is_ambiguous })
}

pub fn question(example: &str) -> String {
    format!(
        "day and month are ambiguous: which comes first in {}? Run again with --day-first or --month-first",
        quoted(example)
    )
}
