//! Reading one text by a pattern.

use std::ops::Range;

use super::{
    Zone,
    calendar::{MONTHS, WEEKDAYS, days_in_month, epoch_day, is_leap, weekday},
    impossible,
    pattern::{PARTS, Part, Pattern, Token},
    unexpected,
    zone::signed_offset,
};
use crate::{
    error::{Failure, words::quoted},
    tuple::{MICROS_PER_DAY, MICROS_PER_SECOND, render::civil},
};

/// The parts that a text gave, and where it gave them.
pub struct Reading<'a> {
    pub text: &'a str,
    /// How far the text has been read.
    pub end: usize,
    /// Seconds east of UTC, if the text says.
    pub offset: Option<i32>,
    values: [Option<i32>; PARTS],
    spans: [Range<u32>; PARTS],
    /// Held back until the rest has been read: a text in another format is better told so.
    out_of_range: Option<Failure>,
}

impl<'a> Reading<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, end: 0, offset: None, values: [None; PARTS], spans: Default::default(), out_of_range: None }
    }

    pub fn by_pattern(text: &'a str, pattern: &Pattern, zone: &Zone) -> Result<Self, Failure> {
        let mut reading = Self::new(text);
        reading.offset = pattern.is_utc.then_some(0);
        for token in &pattern.tokens {
            reading.read(token, zone)?;
        }
        if let Some(Token::Zone) = pattern.tokens.last()
            && text[..reading.end].ends_with(char::is_alphabetic)
            && reading.rest().first().is_some_and(u8::is_ascii_alphabetic)
        {
            let word = text[..reading.end].trim_end_matches(|c: char| c.is_ascii_alphabetic()).len();
            return Err(unexpected(text, word, "a time zone"));
        }
        if let (Some(hour), Some(afternoon)) = (reading.get(Part::Hour), reading.get(Part::Afternoon)) {
            if pattern.has_half_day_hour {
                reading.values[Part::Hour as usize] = Some(hour + 12 * afternoon);
            } else if hour / 12 != afternoon {
                let half = quoted(&text[reading.span(Part::Afternoon)]);
                return Err(impossible(format!("Hour {hour} does not fit {half}")).at(reading.span(Part::Hour)));
            }
        }
        Ok(reading)
    }

    pub fn get(&self, part: Part) -> Option<i32> {
        self.values[part as usize]
    }

    pub fn span(&self, part: Part) -> Range<usize> {
        let span = &self.spans[part as usize];
        span.start as usize..span.end as usize
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.end..]
    }

    /// The local time in microseconds. A missing year is the latest that is not after `latest`.
    pub fn local(&self, latest: Option<i64>) -> Result<i64, Failure> {
        if let Some(failure) = &self.out_of_range {
            return Err(failure.clone());
        }
        let part = |part| i64::from(self.get(part).unwrap_or(0));
        let clock = (part(Part::Hour) * 3600 + part(Part::Minute) * 60 + part(Part::Second)) * MICROS_PER_SECOND;
        let time = clock + part(Part::Micros);
        let day = match (self.get(Part::Year), latest) {
            (Some(year), _) => self.day_in(year)?,
            (None, None) => self.day_in(1970)?,
            (None, Some(latest)) => {
                let newest = i32::from(civil(latest).year());
                // Leap days can be eight years apart.
                let days = (newest - 8..=newest).rev().filter_map(|year| self.day_in(year).ok());
                let mut fitting = days.filter(|day| day * MICROS_PER_DAY + time <= latest);
                fitting.next().map_or_else(|| self.day_in(newest), Ok)?
            }
        };
        if let Some(stated) = self.get(Part::Weekday).filter(|&stated| stated as usize != weekday(day) + 1) {
            let (stated, real) = (quoted(WEEKDAYS[stated as usize - 1]), quoted(WEEKDAYS[weekday(day)]));
            return Err(impossible(format!("That date is a {real}, not a {stated}")).at(self.span(Part::Weekday)));
        }
        Ok(day * MICROS_PER_DAY + time)
    }

    fn day_in(&self, year: i32) -> Result<i64, Failure> {
        if let Some(day) = self.get(Part::DayOfYear) {
            if day > 365 + i32::from(is_leap(year)) {
                return Err(impossible(format!("{year} has no day {day}")).at(self.span(Part::DayOfYear)));
            }
            return Ok(epoch_day(year, 1, day));
        }
        let (month, day) = (self.get(Part::Month).unwrap_or(1), self.get(Part::Day).unwrap_or(1));
        if day > days_in_month(year, month) {
            let month = MONTHS[month as usize - 1];
            return Err(impossible(format!("{month} {year} has no day {day}")).at(self.span(Part::Day)));
        }
        Ok(epoch_day(year, month, day))
    }

    pub fn read(&mut self, token: &Token, zone: &Zone) -> Result<(), Failure> {
        match *token {
            Token::Literal(ref literal) if self.rest().starts_with(literal.as_bytes()) => self.end += literal.len(),
            Token::Literal(ref literal) => {
                let agreed = literal.bytes().zip(self.rest()).take_while(|(a, b)| a == *b).count();
                let wanted = &literal[literal.floor_char_boundary(agreed)..];
                let wanted = format!("`{wanted}`");
                return Err(unexpected(
                    self.text,
                    self.end + agreed,
                    if wanted == "` `" { "a space" } else { &wanted },
                ));
            }
            Token::Number { letter, count, abuts } => self.number(letter, count, abuts)?,
            Token::Fraction { count, abuts } => self.fraction(if abuts { count } else { usize::MAX })?,
            Token::MonthName => self.name(Part::Month, &MONTHS, 1, "a month name")?,
            Token::WeekdayName => self.name(Part::Weekday, &WEEKDAYS, 1, "a weekday name")?,
            Token::HalfDay => self.name(Part::Afternoon, &["AM", "PM"], 0, "AM or PM")?,
            Token::Era => {
                self.skip_spaces();
                self.take("AD").then_some(()).ok_or_else(|| unexpected(self.text, self.end, "`AD`"))?;
            }
            Token::Zone => {
                self.skip_spaces();
                let (seconds, end) = zone.read_offset(self.text, self.end)?;
                (self.offset, self.end) = (Some(seconds), end);
            }
        }
        Ok(())
    }

    /// Moves past `word`, in any case, if it comes next.
    pub fn take(&mut self, word: &str) -> bool {
        let found = self.rest().get(..word.len()).is_some_and(|next| next.eq_ignore_ascii_case(word.as_bytes()));
        self.end += if found { word.len() } else { 0 };
        found
    }

    pub fn number(&mut self, letter: char, count: usize, abuts: bool) -> Result<(), Failure> {
        let (part, noun, range) = match letter {
            'y' => (Part::Year, "year", 0..=9999),
            'M' | 'L' => (Part::Month, "month", 1..=12),
            'd' => (Part::Day, "day", 1..=31),
            'D' => (Part::DayOfYear, "day", 1..=366),
            'u' => (Part::Weekday, "weekday", 1..=7),
            'H' => (Part::Hour, "hour", 0..=23),
            'k' => (Part::Hour, "hour", 1..=24),
            'K' => (Part::Hour, "hour", 0..=11),
            'h' => (Part::Hour, "hour", 1..=12),
            'm' => (Part::Minute, "minute", 0..=59),
            's' => (Part::Second, "second", 0..=59),
            _ => (Part::Micros, "millisecond", 0..=999),
        };
        let limit = if abuts { self.end + count } else { usize::MAX };
        self.skip_spaces();
        let start = self.end;
        let (value, width) = self.digits(limit.saturating_sub(start));
        let value = match (letter, width) {
            (_, 0) => return Err(unexpected(self.text, start, &format!("the {noun}"))),
            ('y', 2) if count <= 2 => value + if value < 70 { 2000 } else { 1900 },
            ('y', ..=3 | 5..) => return Err(unexpected(self.text, start, "a year of four digits")),
            _ => value,
        };
        if !range.contains(&value) {
            let written = &self.text[start..self.end.min(start + 20)];
            self.out_of_range.get_or_insert(impossible(format!("There is no {noun} {written}")).at(start..self.end));
            return Ok(());
        }
        let value = match letter {
            'k' => value % 24,
            'h' => value % 12,
            'S' => value * 1000,
            _ => value,
        };
        self.set(part, value, start);
        Ok(())
    }

    pub fn fraction(&mut self, limit: usize) -> Result<(), Failure> {
        let start = self.end;
        match self.digits(limit) {
            (value, width @ 1..=9) => self.set(Part::Micros, fraction_micros(value, width), start),
            _ => return Err(unexpected(self.text, start, "a fraction of one to nine digits")),
        }
        Ok(())
    }

    fn name(&mut self, part: Part, names: &[&str], first: i32, expected: &str) -> Result<(), Failure> {
        self.skip_spaces();
        let start = self.end;
        let index = names.iter().position(|name| self.take(&name[..name.len().min(3)]));
        let index = index.ok_or_else(|| unexpected(self.text, start, expected))?;
        self.take(names[index].get(3..).unwrap_or_default());
        self.set(part, index as i32 + first, start);
        Ok(())
    }

    fn digits(&mut self, limit: usize) -> (i32, usize) {
        let digits = self.rest().iter().take(limit).take_while(|byte| byte.is_ascii_digit());
        let (value, width) = digits.fold((0_i32, 0), |(value, width), digit| {
            (value.saturating_mul(10).saturating_add(i32::from(digit - b'0')), width + 1)
        });
        self.end += width;
        (value, width)
    }

    fn skip_spaces(&mut self) {
        self.end += self.rest().iter().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
    }

    fn set(&mut self, part: Part, value: i32, start: usize) {
        self.values[part as usize] = Some(value);
        self.spans[part as usize] = start as u32..self.end as u32;
    }
}

pub fn fraction_micros(digits: i32, width: usize) -> i32 {
    digits * 10_i32.pow(9 - width as u32) / 1000
}

/// What a pattern left unread that would change the answer.
#[derive(Clone, Copy)]
pub struct Unread {
    offset: bool,
    half_day: bool,
}

impl Unread {
    pub fn after(pattern: &Pattern, reading: &Reading) -> Self {
        let open = !matches!(pattern.tokens.last(), Some(Token::Literal(_)));
        let has_hour = reading.get(Part::Hour).is_some();
        Self {
            offset: open && reading.offset.is_none(),
            half_day: open && has_hour && reading.get(Part::Afternoon).is_none(),
        }
    }

    /// Fails if an offset, `Z`, AM or PM follows `end`, perhaps after a fraction that the pattern also left.
    #[inline]
    pub fn check(self, text: &str, end: usize) -> Result<(), Failure> {
        if end == text.len() || !(self.offset || self.half_day) { Ok(()) } else { self.look(text, end) }
    }

    fn look(self, text: &str, mut at: usize) -> Result<(), Failure> {
        let bytes = text.as_bytes();
        if let [b'.' | b',', b'0'..=b'9', ..] = bytes[at..] {
            at += 1 + bytes[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
        }
        let spaced = bytes.get(at) == Some(&b' ');
        at += usize::from(spaced);
        let (end, letter) = match bytes[at..] {
            [b'A' | b'a' | b'P' | b'p', b'M' | b'm', ..] if self.half_day => (at + 2, "a"),
            [b'Z', ..] if self.offset && !spaced => (at + 1, "X"),
            [b'+' | b'-', ..] if self.offset => match signed_offset(bytes, at, false) {
                // After a space, only a full offset that some place uses is more likely a zone than a number.
                Some((seconds, end))
                    if seconds % 900 == 0 && seconds.abs() <= 14 * 3600 && (!spaced || end > at + 3) =>
                {
                    (end, "X")
                }
                _ => return Ok(()),
            },
            _ => return Ok(()),
        };
        if bytes.get(end).is_some_and(u8::is_ascii_alphanumeric) {
            return Ok(());
        }
        let message = format!("The format does not read {}; add `{letter}` to it", quoted(&text[at..end]));
        Err(Failure::new("UnreadText", message).at(at..end))
    }
}
