use super::{
    Zone, iso,
    pattern::Pattern,
    reading::{Reading, Unread},
    shortcut::Shortcut,
};
use crate::{
    error::{Code, Error, Failure, Result},
    tuple::{MICROS_PER_DAY, MICROS_PER_SECOND},
};

pub const DEFAULT_FORMAT: &str = "yyyy-MM-dd HH:mm:ss,SSS";

#[derive(Clone, Debug)]
enum Spelling {
    Pattern(Pattern),
    Iso8601,
    /// Microseconds in one unit.
    Epoch(i64),
}

/// One or more ways that a time may be written, tried in turn.
#[derive(Clone, Debug)]
pub struct TimeFormat(Vec<Spelling>);

impl TimeFormat {
    pub fn compile<S: AsRef<str>>(formats: &[S]) -> Result<Self> {
        if formats.is_empty() {
            return Err(Error::frontend(Code::TimePattern, "the list of time formats is empty"));
        }
        let spelling = |format: &S| match format.as_ref() {
            "iso8601" => Ok(Spelling::Iso8601),
            "epoch_s" => Ok(Spelling::Epoch(MICROS_PER_SECOND)),
            "epoch_ms" => Ok(Spelling::Epoch(1000)),
            pattern => Pattern::compile(pattern).map(Spelling::Pattern),
        };
        formats.iter().map(spelling).collect::<Result<_>>().map(Self)
    }

    pub fn lacks_year(&self) -> bool {
        self.0.iter().any(|spelling| matches!(spelling, Spelling::Pattern(pattern) if pattern.lacks_year()))
    }

    /// A parser for texts in `zone`. One with no year is placed no more than a day after the instant `until`.
    pub fn parser<'a>(&'a self, zone: &'a Zone, until: i64) -> TimeParser<'a> {
        let latest = self.lacks_year().then(|| zone.to_local(until) + MICROS_PER_DAY);
        TimeParser { spellings: &self.0, zone, latest, shortcut: None }
    }
}

/// Reads the time at the start of one text after another.
pub struct TimeParser<'a> {
    spellings: &'a [Spelling],
    zone: &'a Zone,
    latest: Option<i64>,
    shortcut: Option<Shortcut>,
}

impl TimeParser<'_> {
    /// Microseconds since 1970. Where every spelling fails, the one that got furthest says why.
    #[inline]
    pub fn parse(&mut self, text: &str) -> Result<i64, Failure> {
        if let Some(shortcut) = &self.shortcut
            && let Some(local) = shortcut.local(text.as_bytes())
            && shortcut.unread.check(text, shortcut.end).is_ok()
            && let Ok(instant) = self.instant(local, shortcut.offset)
        {
            return Ok(instant);
        }
        self.parse_in_full(text)
    }

    /// The same for a part of a text. A failure gives its place in the whole.
    pub fn parse_part(&mut self, text: &str, part: std::ops::Range<usize>) -> Result<i64, Failure> {
        let columns_before = || text[..part.start].chars().count();
        self.parse(&text[part.clone()]).map_err(|failure| super::moved(failure, part.start, columns_before()))
    }

    fn parse_in_full(&mut self, text: &str) -> Result<i64, Failure> {
        let reach = |failure: &Failure| match &*failure.root().class {
            "UnexpectedText" => failure.span.as_ref().map_or(0, |span| span.start),
            _ => usize::MAX,
        };
        let mut outcome = self.parse_as(0, text);
        for index in 1..self.spellings.len() {
            let Err(best) = &outcome else { break };
            match self.parse_as(index, text) {
                Err(failure) if reach(&failure) <= reach(best) => {}
                better => outcome = better,
            }
        }
        outcome
    }

    fn parse_as(&mut self, index: usize, text: &str) -> Result<i64, Failure> {
        let pattern = match &self.spellings[index] {
            Spelling::Iso8601 => return iso::read(text, self.zone).map(|(instant, _)| instant),
            Spelling::Epoch(unit) => return iso::read_epoch(text, *unit),
            Spelling::Pattern(pattern) => pattern,
        };
        let reading = Reading::by_pattern(text, pattern, self.zone)?;
        let local = reading.local(self.latest.filter(|_| pattern.lacks_year()))?;
        Unread::after(pattern, &reading).check(text, reading.end)?;
        // Within a day of where the assumed year changes, the minute can decide the year.
        let settled =
            self.latest.is_none_or(|latest| (MICROS_PER_DAY / 24..364 * MICROS_PER_DAY).contains(&(latest - local)));
        if index == 0 && settled {
            self.shortcut = Shortcut::new(pattern, &reading, local);
        }
        self.instant(local, reading.offset).map_err(|failure| failure.at(0..reading.end))
    }

    #[inline]
    fn instant(&self, local: i64, offset: Option<i32>) -> Result<i64, Failure> {
        match offset {
            Some(seconds) => Ok(local - i64::from(seconds) * MICROS_PER_SECOND),
            None => self.zone.to_instant(local),
        }
    }
}
