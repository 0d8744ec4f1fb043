//! Neighbouring records nearly always share their date and hour, so those need reading only once.

use super::{
    pattern::{Part, Pattern, Token},
    reading::{Reading, Unread, fraction_micros},
};
use crate::tuple::MICROS_PER_SECOND;

const WIDTH: usize = 48;
/// A zone's meaning can depend on this many bytes after it: `GMT` on `+05:30` and the byte after that.
const ZONE_LOOKAHEAD: usize = 7;
const MICROS_PER_HOUR: i64 = 3600 * MICROS_PER_SECOND;

/// The last text that was read in full. Another that differs from it only in the digits of its minute,
/// second and fraction reads the same way.
pub struct Shortcut {
    bytes: [u8; WIDTH],
    /// All ones where a byte must be the same.
    fixed: [u8; WIDTH],
    /// How many bytes decided the reading, and whether the text ended with them.
    decided: usize,
    ended: bool,
    minute: usize,
    second: usize,
    fraction: std::ops::Range<usize>,
    hour_start: i64,
    pub end: usize,
    pub offset: Option<i32>,
    pub unread: Unread,
}

impl Shortcut {
    pub fn new(pattern: &Pattern, reading: &Reading, local: i64) -> Option<Self> {
        let text = reading.text.as_bytes();
        let lookahead = match pattern.tokens.last()? {
            Token::Zone | Token::MonthName | Token::WeekdayName => ZONE_LOOKAHEAD,
            _ => 1,
        };
        let decided = text.len().min(reading.end + lookahead);
        let [minute, second, fraction] = [Part::Minute, Part::Second, Part::Micros].map(|part| reading.span(part));
        let whole_millis = pattern.tokens.iter().any(|token| matches!(token, Token::Number { letter: 'S', .. }));
        if decided > WIDTH || minute.len() != 2 || second.len() != 2 || (whole_millis && fraction.len() != 3) {
            return None;
        }
        let (mut bytes, mut fixed) = ([0; WIDTH], [0; WIDTH]);
        bytes[..decided].copy_from_slice(&text[..decided]);
        fixed[..decided].fill(u8::MAX);
        for span in [&minute, &second, &fraction] {
            fixed[span.clone()].fill(0);
        }
        Some(Self {
            bytes,
            fixed,
            decided,
            ended: decided < reading.end + lookahead,
            minute: minute.start,
            second: second.start,
            fraction,
            hour_start: local - local.rem_euclid(MICROS_PER_HOUR),
            end: reading.end,
            offset: reading.offset,
            unread: Unread::after(pattern, reading),
        })
    }

    /// The local time, if the text has the remembered shape.
    #[inline]
    pub fn local(&self, text: &[u8]) -> Option<i64> {
        if text.len() < self.decided || (self.ended && text.len() > self.decided) || !self.agrees(&text[..self.decided])
        {
            return None;
        }
        let below_sixty = |at: usize| match (text[at].wrapping_sub(b'0'), text[at + 1].wrapping_sub(b'0')) {
            (tens @ ..6, ones @ ..10) => Some(i64::from(tens * 10 + ones)),
            _ => None,
        };
        let mut micros = (below_sixty(self.minute)? * 60 + below_sixty(self.second)?) * MICROS_PER_SECOND;
        if !self.fraction.is_empty() {
            let mut digits = text[self.fraction.clone()].iter();
            let value =
                digits.try_fold(0, |sum, digit| digit.is_ascii_digit().then(|| sum * 10 + i32::from(digit - b'0')));
            micros += i64::from(fraction_micros(value?, self.fraction.len()));
        }
        Some(self.hour_start + micros)
    }

    #[inline]
    fn agrees(&self, text: &[u8]) -> bool {
        let word = |bytes: &[u8], at: usize| bytes[at..].first_chunk().map(|word| u64::from_ne_bytes(*word));
        let same = |at| match (word(text, at), word(&self.bytes, at), word(&self.fixed, at)) {
            (Some(new), Some(old), Some(fixed)) => (new ^ old) & fixed == 0,
            _ => false,
        };
        // The last word overlaps the one before it, so no byte is left over.
        text.len() >= 8 && (0..text.len() / 8).all(|index| same(index * 8)) && same(text.len() - 8)
    }
}
