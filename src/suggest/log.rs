//! A flow for a log: its records, its time, and its fields if it is of a well-known kind.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;
use serde_json::{Value, json};

use super::{
    Settings, Suggestion,
    times::{self, Found},
};
use crate::node::Preset;

const SAMPLE_LINES: usize = 1500;
const DAY_SECONDS: f64 = 86_400.0;

/// A sample from all through the text, since one day's lines may not tell day from month.
fn sample(text: &str) -> Vec<&str> {
    let lines: Vec<&str> = text.lines().filter(|line| !line.trim().is_empty()).collect();
    let (first, rest) = lines.split_at(lines.len().min(SAMPLE_LINES / 3));
    first.iter().chain(rest.iter().step_by(rest.len().div_ceil(SAMPLE_LINES * 2 / 3).max(1))).copied().collect()
}

pub fn has_times(text: &str) -> bool {
    let lines: Vec<&str> = text.lines().take(20).collect();
    find_time(&lines).is_some() || find_epoch(&lines).is_some()
}

pub fn describe(text: &str, mut settings: Settings, suggestion: &mut Suggestion) {
    let lines = sample(text);
    let mut time = time_of(&lines, suggestion);
    let timed = time.as_ref().map_or(lines.len(), |time| time.lines);
    let fits = |preset: &Preset| {
        Regex::new(preset.pattern()).is_ok_and(|regex| {
            lines.iter().filter(|line| regex.is_match(line)).count() * 100
                >= timed * if *preset == Preset::Apache { 70 } else { 100 }
        })
    };
    let preset = Preset::DISTINCT.into_iter().find(fits);
    settings.insert("skip_blank".into(), json!(true));
    if let Some(time) = time.as_ref().filter(|time| time.lines < lines.len() && preset != Some(Preset::Apache)) {
        suggestion.remarks.push("Some lines have no time, so each is read as a part of the record before it.".into());
        settings.insert("start".into(), json!(time.regex));
    }
    suggestion.then("log", "read_lines", settings.into());
    if let Some(preset) = preset {
        suggestion.then("parse", "regex", json!({"field": "line", "preset": preset.name()}));
        time.iter_mut().for_each(|time| time.is_at_start = true);
    }
    if let Some(time) = time {
        let field = [("field", if preset.is_some() { "time" } else { "line" }), ("into", "ts")];
        let settings = field.into_iter().map(|(key, value)| (key.to_owned(), json!(value))).chain(time.settings());
        suggestion.then("when", "timestamp", settings.collect());
    }
    if preset == Some(Preset::Apache) {
        suggestion.then("numbers", "convert", json!({"types": {"status": "int", "bytes": "int"}, "null": ["-"]}));
    }
}

pub fn time_of(lines: &[&str], suggestion: &mut Suggestion) -> Option<Time> {
    let written = find_time(lines);
    // A count since 1970 says its year and zone, which a written time may not.
    let epoch = find_epoch(lines).filter(|(_, _, count)| {
        written.as_ref().is_none_or(|found| found.len() * 2 < *count || (!found[0].1.has_year && found.len() <= *count))
    });
    match (epoch, written) {
        (Some((regex, format, count)), _) => {
            Some(Time { regex: regex.into(), format: json!(format), lines: count, is_at_start: false })
        }
        (None, Some(found)) => describe_time(&found, suggestion),
        (None, None) => {
            suggestion.remarks.push("No time was found in the lines.".into());
            None
        }
    }
}

pub struct Time {
    /// With the time as group 1.
    regex: String,
    format: Value,
    /// How many of the sampled lines have it.
    lines: usize,
    is_at_start: bool,
}

impl Time {
    pub fn settings(self) -> Settings {
        let regex = (!self.is_at_start).then(|| ("regex".to_owned(), json!(self.regex)));
        [("format".to_owned(), self.format)].into_iter().chain(regex).collect()
    }
}

/// The time that most lines have, in each line that has it. Of several, the one with a year wins, and then the first.
fn find_time<'a>(lines: &[&'a str]) -> Option<Vec<(&'a str, Found)>> {
    let mut by_shape: IndexMap<usize, Vec<(&str, Found)>> = IndexMap::new();
    for line in lines {
        for found in times::in_line(line) {
            let known = by_shape.entry(found.shape).or_default();
            if known.last().is_none_or(|(last, _)| !std::ptr::eq(*last, *line)) {
                known.push((line, found));
            }
        }
    }
    let best = by_shape
        .into_values()
        .max_by_key(|found| (found.len(), found[0].1.has_year, std::cmp::Reverse(found[0].1.span.start)))?;
    // Stack traces can outnumber records many times over, but then a record comes first.
    let comes_early = lines.iter().take(10).any(|line| std::ptr::eq(*line, best[0].0));
    (best.len() * 3 >= lines.len() || (comes_early && (best.len() > 1 || best[0].1.span.start < 4))).then_some(best)
}

fn describe_time(found: &[(&str, Found)], suggestion: &mut Suggestion) -> Option<Time> {
    // Where most lines start with their time, one further along is only quoted in a record that began before.
    let starts: Vec<usize> = found.iter().map(|(_, found)| found.span.start).collect();
    let usual =
        starts.iter().copied().take(50).max_by_key(|start| starts.iter().filter(|other| *other == start).count())?;
    let is_fixed = usual < 2 && starts.iter().filter(|start| **start == usual).count() * 4 >= starts.len() * 3;
    let found: Vec<&(&str, Found)> = found.iter().filter(|(_, found)| !is_fixed || found.span.start == usual).collect();
    let texts: Vec<&str> = found.iter().map(|(line, found)| &line[found.span.clone()]).collect();
    let found: Vec<Found> = found.iter().map(|(_, found)| found.clone()).collect();
    let choice = times::choose(&found, &texts, suggestion.answers.day_first, true)?;
    if choice.is_ambiguous && choice.formats[0].contains("yyyy") {
        suggestion
            .remarks
            .push(format!("In the lines' times, {}; until then they are not read.", times::question(texts[0])));
        return None;
    } else if choice.is_ambiguous {
        suggestion.remarks.push(format!(
            "The times are read as {}, but {}.",
            choice.formats[0],
            times::question(texts[0])
        ));
    }
    if !choice.formats.iter().all(|format| format.contains('z')) {
        suggestion
            .remarks
            .push("The times do not give their zone, so they are taken as UTC unless `zone` is set.".into());
    }
    let mut regexes: Vec<&str> = found.iter().map(|found| found.regex.as_str()).collect();
    regexes.sort_by(|a, b| b.len().cmp(&a.len()).then(a.cmp(b)));
    regexes.dedup();
    let before = match usual {
        0 if is_fixed => "^",
        1 if is_fixed => r"^\D",
        _ => r"(?:^|\D)",
    };
    Some(Time {
        regex: format!("{before}({})", regexes.join("|")),
        format: choice.setting(),
        lines: found.len(),
        is_at_start: before == "^",
    })
}

/// A number of seconds or milliseconds since 1970 that nearly every line has: its regex, format and count.
fn find_epoch(lines: &[&str]) -> Option<(&'static str, &'static str, usize)> {
    const EPOCHS: [(&str, &str, f64); 2] = [
        (r"(?-u:\b)([12]\d{9}(?:\.\d+)?)(?-u:\b)", "epoch_s", 1.0),
        (r"(?-u:\b)([12]\d{12})(?-u:\b)", "epoch_ms", 1000.0),
    ];
    static REGEXES: LazyLock<Vec<Regex>> =
        LazyLock::new(|| EPOCHS.iter().filter_map(|(regex, ..)| Regex::new(regex).ok()).collect());
    let now = jiff::Timestamp::now().as_second() as f64;
    EPOCHS.iter().zip(&*REGEXES).find_map(|(&(pattern, format, per_second), regex)| {
        let seconds: Vec<f64> = lines
            .iter()
            .filter_map(|line| regex.find(line)?.as_str().parse::<f64>().ok())
            .map(|count| count / per_second)
            .collect();
        let (first, last) = (seconds.iter().copied().reduce(f64::min)?, seconds.iter().copied().reduce(f64::max)?);
        // Ids have as many digits, but they scatter over decades.
        let is_plausible = last - first < 4.0 * 365.0 * DAY_SECONDS && last < now + 365.0 * DAY_SECONDS;
        (is_plausible && seconds.len() * 10 >= lines.len() * 8).then_some((pattern, format, seconds.len()))
    })
}
