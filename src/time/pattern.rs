//! Java's `SimpleDateFormat` letters, compiled to a list of things to read.

use crate::error::{Code, Error, Result};

/// A part of a date that the text gives as a number or a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Year,
    Month,
    Day,
    DayOfYear,
    Weekday,
    Hour,
    Minute,
    Second,
    Micros,
    Afternoon,
}

pub const PARTS: usize = Part::Afternoon as usize + 1;

#[derive(Clone, Debug, PartialEq)]
pub enum Token {
    Literal(String),
    Number {
        letter: char,
        count: usize,
        /// Another number follows directly, so this one takes exactly `count` characters.
        abuts: bool,
    },
    /// `S` after a point or comma.
    Fraction {
        count: usize,
        abuts: bool,
    },
    MonthName,
    WeekdayName,
    HalfDay,
    Era,
    Zone,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub tokens: Vec<Token>,
    /// The pattern ends in a literal `'Z'`.
    pub is_utc: bool,
    /// The hour is on a twelve-hour clock.
    pub has_half_day_hour: bool,
}

impl Pattern {
    pub fn compile(pattern: &str) -> Result<Self> {
        let refuse = |why: &str| Error::frontend(Code::TimePattern, format!("time format `{pattern}`: {why}"));
        let pieces = split(pattern).ok_or_else(|| refuse("a quote is not closed"))?;
        let letters: String = pieces.iter().filter_map(Piece::letter).collect();
        if let Some(why) = likely_mistake(pattern, &letters) {
            return Err(refuse(why));
        }
        let mut tokens: Vec<Token> = Vec::new();
        for piece in pieces {
            let token = match piece {
                Piece::Literal(text) => Token::Literal(text),
                Piece::Letter('M' | 'L', 3..) => Token::MonthName,
                Piece::Letter('E', _) => Token::WeekdayName,
                Piece::Letter('a', _) => Token::HalfDay,
                Piece::Letter('G', _) => Token::Era,
                Piece::Letter('z' | 'Z' | 'X', _) => Token::Zone,
                Piece::Letter('S', count) if matches!(tokens.last(), Some(Token::Literal(it)) if it.ends_with(['.', ','])) => {
                    Token::Fraction { count, abuts: false }
                }
                Piece::Letter(letter, count) if "yMLdDuHkKhmsS".contains(letter) => {
                    if let Some(Token::Number { abuts, .. } | Token::Fraction { abuts, .. }) = tokens.last_mut() {
                        *abuts = true;
                    }
                    Token::Number { letter, count, abuts: false }
                }
                Piece::Letter('w' | 'W' | 'F', _) => return Err(refuse("week numbers are not supported")),
                Piece::Letter(letter, _) => {
                    return Err(refuse(&format!(
                        "`{letter}` means nothing; to match the letter itself, write '{letter}'"
                    )));
                }
            };
            tokens.push(token);
        }
        let is_utc = matches!(tokens.last(), Some(Token::Literal(text)) if text == "Z");
        Ok(Self { tokens, is_utc, has_half_day_hour: letters.contains(['h', 'K']) })
    }

    /// The text gives a date, but not its year.
    pub fn lacks_year(&self) -> bool {
        let has = |letters: &str| {
            self.tokens.iter().any(|token| matches!(token, Token::Number { letter, .. } if letters.contains(*letter)))
        };
        !has("y") && (has("MLD") || self.tokens.contains(&Token::MonthName))
    }
}

/// Patterns that Java accepts and then answers wrongly.
fn likely_mistake(pattern: &str, letters: &str) -> Option<&'static str> {
    let has_month = letters.contains(['M', 'L']);
    let has_hour = letters.contains(['H', 'h', 'k', 'K']);
    let minute_as_month = ["ym", "dm", "md", "my", "Dm", "mD"].iter().any(|pair| letters.contains(pair));
    Some(match () {
        () if pattern.contains('%') => "this looks like strftime; write Java's letters, such as yyyy-MM-dd HH:mm:ss",
        () if letters.is_empty() => "it has no date or time letters",
        () if letters.contains('Y') => "`YYYY` is the week-based year; use `yyyy`",
        () if letters.contains('D') && has_month => "`DD` is the day of the year; use `dd`",
        () if !has_month
            && minute_as_month
            && (!has_hour || letters.matches('m').count() > 1 || letters.contains("ymd")) =>
        {
            "`mm` is the minute; use `MM` for the month"
        }
        () if !letters.contains('m')
            && (letters.contains("HM") || letters.contains("hM"))
            && letters.matches('M').count() > 1
            || letters.contains("HMs") =>
        {
            "`MM` is the month; use `mm` for the minute"
        }
        () if letters.contains("mS") && !letters.contains('s') => "`SS` is the fraction; use `ss` for the second",
        () if letters.contains(['h', 'K']) && !letters.contains('a') => {
            "`hh` is the hour from 1 to 12; use `HH`, or add `a` for AM and PM"
        }
        () => return None,
    })
}

enum Piece {
    Letter(char, usize),
    Literal(String),
}

impl Piece {
    fn letter(&self) -> Option<char> {
        if let Self::Letter(letter, _) = self { Some(*letter) } else { None }
    }
}

fn split(pattern: &str) -> Option<Vec<Piece>> {
    let mut pieces = Vec::new();
    let mut quoted = false;
    let mut chars = pattern.chars().peekable();
    while let Some(c) = chars.next() {
        if c == '\'' && chars.next_if_eq(&'\'').is_none() {
            quoted = !quoted;
        } else if c.is_ascii_alphabetic() && !quoted {
            pieces.push(Piece::Letter(c, 1 + std::iter::from_fn(|| chars.next_if_eq(&c)).count()));
        } else if let Some(Piece::Literal(text)) = pieces.last_mut() {
            text.push(c);
        } else {
            pieces.push(Piece::Literal(c.into()));
        }
    }
    (!quoted).then_some(pieces)
}
