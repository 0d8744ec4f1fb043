//! What has been typed at the console and what came back.

use std::collections::VecDeque;

use crate::{debug::Command, tuple::Schema};

const LINES: usize = 1000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Voice {
    Typed,
    Answer,
    Refusal,
}

#[derive(Default)]
pub struct Console {
    pub lines: VecDeque<(Voice, String)>,
    pub input: String,
    history: Vec<String>,
    /// How far back in the history the input is.
    recalled: usize,
}

impl Console {
    pub fn say(&mut self, voice: Voice, text: &str) {
        let lines: Vec<&str> = text.lines().collect();
        let shown = lines.len().min(LINES / 2);
        self.lines.extend(lines[..shown].iter().map(|line| (voice, (*line).to_owned())));
        self.lines.extend((shown < lines.len()).then(|| (voice, format!("  and {} more lines", lines.len() - shown))));
        self.lines.drain(..self.lines.len().saturating_sub(LINES));
    }

    /// Takes the input, and gives its command if it has one to carry out.
    pub fn enter(&mut self) -> Option<Command> {
        let line = Some(std::mem::take(&mut self.input).trim().to_owned()).filter(|line| !line.is_empty())?;
        self.say(Voice::Typed, &format!("> {line}"));
        self.history.retain(|earlier| *earlier != line);
        self.history.push(line.clone());
        self.recalled = 0;
        if line == "help" {
            self.say(Voice::Answer, &Command::help());
            return None;
        }
        Command::parse(&line).map_err(|why| self.say(Voice::Refusal, &why)).ok()
    }

    /// Puts an older or newer line of the history in the input.
    pub fn recall(&mut self, older: bool) {
        self.recalled =
            if older { (self.recalled + 1).min(self.history.len()) } else { self.recalled.saturating_sub(1) };
        self.input = self.history.get(self.history.len() - self.recalled).cloned().unwrap_or_default();
    }

    /// The words that the input's last could be the start of: a command's own, or else nodes and fields.
    pub fn completions<'a>(&self, nodes: impl Iterator<Item = &'a str>, fields: Option<&'a Schema>) -> Vec<String> {
        let (before, start) = self.input.split_at(self.word_start());
        let before: Vec<&str> = before.split_whitespace().collect();
        let next_word = |(form, _): &(&'static str, &str)| {
            let words: Vec<&str> = form.split(' ').collect();
            let fits = |(known, typed): (&&str, &&str)| known == typed || known.contains(|c: char| !c.is_lowercase());
            words
                .iter()
                .zip(&before)
                .all(fits)
                .then(|| words.get(before.len()).or(words.last().filter(|_| words.len() > 2)).copied())?
        };
        let expected: Vec<&str> = Command::HELP.iter().filter_map(next_word).flat_map(|word| word.split('|')).collect();
        let wants = |names: &[&str]| expected.iter().any(|word| names.iter().any(|name| word.contains(name)));
        let mut words: Vec<&str> =
            expected.iter().copied().filter(|word| word.chars().all(char::is_lowercase)).collect();
        words.extend(nodes.filter(|_| wants(&["NODE", "SOURCE", "INPUT"])));
        let is_expression =
            wants(&["FIELD", "CONDITION"]) || matches!(before.first(), Some(&("eval" | "watch" | "set")));
        words.extend(fields.filter(|_| is_expression).into_iter().flat_map(Schema::names));
        let words: indexmap::IndexSet<&str> = words.into_iter().filter(|word| word.starts_with(start)).collect();
        words.into_iter().map(str::to_owned).collect()
    }

    pub fn complete(&mut self, word: &str) {
        self.input.replace_range(self.word_start().., &format!("{word} "));
    }

    fn word_start(&self) -> usize {
        self.input.trim_end_matches(|c: char| c.is_alphanumeric() || c == '_').len()
    }
}
