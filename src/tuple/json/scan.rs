//! Checks everyday JSON and finds an object's members. Whatever it does not accept goes to `serde_json`, which has the last word.

use crate::tuple::{
    bytes::{masks, wide_word},
    digits::Digits,
};

const MAX_DEPTH: u32 = 32;

/// Nothing if it gave up, which may be after it has visited some members.
#[inline(always)]
pub fn members<'a>(json: &'a str, mut visit: impl FnMut(&'a str, &'a str)) -> Option<()> {
    let mut scanner = Scanner::new(json);
    let (b'{', start) = scanner.token(0)? else { return None };
    let end = scanner.object(start, 0, |key, value| {
        visit(json.get(key.0..key.1)?, json.get(value.0..value.1)?);
        Some(())
    })?;
    json.as_bytes()[end..].iter().all(|&byte| is_space(byte)).then_some(())
}

/// False if it gave up.
pub fn is_valid(json: &str) -> bool {
    let mut scanner = Scanner::new(json);
    let end = scanner.token(0).and_then(|first| scanner.value(first, 0));
    end.is_some_and(|end| scanner.token(end).is_none())
}

pub fn elements(json: &str) -> Option<Vec<&str>> {
    let (mut scanner, mut elements) = (Scanner::new(json), Vec::new());
    let (b'[', start) = scanner.token(0)? else { return None };
    let end = scanner.array(start, 0, |start, end| elements.push(&json[start..end]))?;
    scanner.token(end).is_none().then_some(elements)
}

/// The text around an object's values. Records that one program wrote mostly share it, and comparing it beats parsing it.
pub struct Template {
    /// Before each value, and after the last.
    gaps: Vec<Gap>,
}

struct Gap {
    text: Box<[u8]>,
    /// Its first sixteen bytes, and a mask of those that it has.
    word: [u128; 2],
}

impl Template {
    /// `values` are the slices of a valid object that hold values, in order. Every member's value is one, or is made of some.
    pub fn new<'a>(json: &'a str, values: impl Iterator<Item = &'a str>) -> Self {
        let mut from = 0;
        let gap = |value: &str| {
            let start = value.as_ptr().addr() - json.as_ptr().addr();
            let text = &json.as_bytes()[std::mem::replace(&mut from, start + value.len())..start];
            let head = &text[..text.len().min(16)];
            Gap { text: text.into(), word: [wide_word(head), wide_word(&[u8::MAX; 16][..head.len()])] }
        };
        Self { gaps: values.chain([&json[json.len()..]]).map(gap).collect() }
    }

    /// Visits each value's number, start and end. Nothing if the object is any different, which may show only after some visits.
    #[inline(always)]
    pub fn values(&self, json: &str, mut visit: impl FnMut(usize, usize, usize)) -> Option<()> {
        let ((last, gaps), mut scanner, mut at) = (self.gaps.split_last()?, Scanner::new(json), 0);
        let bytes = json.as_bytes();
        for (index, Gap { text, word: [word, mask] }) in gaps.iter().enumerate() {
            let is_here = match (bytes.get(at..at + 16).and_then(<[u8]>::first_chunk), bytes.last_chunk()) {
                (Some(&here), _) if text.len() <= 16 => u128::from_le_bytes(here) & mask == *word,
                // No gap holds a zero byte, so the padding matches none.
                (None, Some(&last)) => {
                    let here = u128::from_le_bytes(last).unbounded_shr(8 * (at + 16 - bytes.len()) as u32);
                    text.len() < 16 && here & mask == *word
                }
                _ => bytes[at..].starts_with(text),
            };
            let start = is_here.then_some(at + text.len())?;
            at = scanner.value((*bytes.get(start)?, start), 0)?;
            visit(index, start, at);
        }
        (bytes.len() - at == last.text.len() && bytes[at..].iter().zip(&last.text).all(|(a, b)| a == b)).then_some(())
    }
}

/// Methods take the position of a value's first byte, and give the one after its last.
struct Scanner<'a> {
    bytes: &'a [u8],
    /// The quotes, backslashes and control characters among the 64 bytes from `block` on.
    special: u64,
    block: usize,
}

impl<'a> Scanner<'a> {
    #[inline(always)]
    fn new(json: &'a str) -> Self {
        let mut scanner = Self { bytes: json.as_bytes(), special: 0, block: 0 };
        scanner.load(0);
        scanner
    }

    fn load(&mut self, at: usize) {
        [self.special] = masks(self.bytes, at, |lane| [super::special_bytes(lane)]);
        self.block = at;
    }

    #[inline(always)]
    fn next_special(&mut self, mut at: usize) -> Option<usize> {
        loop {
            let offset = at - self.block;
            if offset < 64 && self.special >> offset != 0 {
                return Some(at + (self.special >> offset).trailing_zeros() as usize);
            }
            at = at.max(self.block + 64);
            self.load(Some(at).filter(|&at| at < self.bytes.len())?);
        }
    }

    /// The next byte that is not white space, and its position.
    #[inline(always)]
    fn token(&self, mut at: usize) -> Option<(u8, usize)> {
        loop {
            match *self.bytes.get(at)? {
                byte if byte > b' ' || !is_space(byte) => return Some((byte, at)),
                _ => at += 1,
            }
        }
    }

    #[inline(always)]
    fn object(
        &mut self,
        start: usize,
        depth: u32,
        mut visit: impl FnMut((usize, usize), (usize, usize)) -> Option<()>,
    ) -> Option<usize> {
        let mut next = self.token(start + 1)?;
        if next.0 == b'}' {
            return Some(next.1 + 1);
        }
        loop {
            let (b'"', key) = next else { return None };
            // A key with escapes would have to be decoded.
            let key_end = self.next_special(key + 1).filter(|&end| self.bytes[end] == b'"')?;
            let (b':', colon) = self.token(key_end + 1)? else { return None };
            let value = self.token(colon + 1)?;
            let end = self.value(value, depth)?;
            visit((key + 1, key_end), (value.1, end))?;
            next = match self.token(end)? {
                (b',', comma) => self.token(comma + 1)?,
                (last, at) => return (last == b'}').then_some(at + 1),
            };
        }
    }

    #[inline(always)]
    fn value(&mut self, (first, start): (u8, usize), depth: u32) -> Option<usize> {
        match first {
            b'"' => self.string(start),
            b'0'..=b'9' => self.number(start),
            _ => self.other(first, start, depth),
        }
    }

    fn other(&mut self, first: u8, start: usize, depth: u32) -> Option<usize> {
        let word = |word: &[u8]| self.bytes[start..].starts_with(word).then_some(start + word.len());
        match first {
            b'{' if depth < MAX_DEPTH => self.object(start, depth + 1, |_, _| Some(())),
            b'[' if depth < MAX_DEPTH => self.array(start, depth + 1, |_, _| ()),
            b'-' => self.number(start + 1),
            b't' => word(b"true"),
            b'f' => word(b"false"),
            b'n' => word(b"null"),
            _ => None,
        }
    }

    fn array(&mut self, start: usize, depth: u32, mut visit: impl FnMut(usize, usize)) -> Option<usize> {
        let mut next = self.token(start + 1)?;
        if next.0 == b']' {
            return Some(next.1 + 1);
        }
        loop {
            let end = self.value(next, depth)?;
            visit(next.1, end);
            next = match self.token(end)? {
                (b',', comma) => self.token(comma + 1)?,
                (last, at) => return (last == b']').then_some(at + 1),
            };
        }
    }

    #[inline(always)]
    fn string(&mut self, start: usize) -> Option<usize> {
        let mut at = self.next_special(start + 1)?;
        while self.bytes[at] != b'"' {
            let len = match &self.bytes[at..] {
                [b'\\', b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't', ..] => 2,
                [b'\\', b'u', rest @ ..] if rest.get(..4)?.iter().all(u8::is_ascii_hexdigit) => 6,
                _ => return None,
            };
            at = self.next_special(at + len)?;
        }
        Some(at + 1)
    }

    #[inline(always)]
    fn digits(&self, from: usize) -> Option<usize> {
        let rest = self.bytes.get(from..)?;
        let short = rest.first_chunk().map(|&word| Digits::leading(word)).filter(|&len| len < 8);
        let len = short.unwrap_or_else(|| rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        (len > 0).then_some(from + len)
    }

    #[inline(always)]
    fn number(&self, start: usize) -> Option<usize> {
        let mut end = self.digits(start).filter(|&end| end == start + 1 || self.bytes[start] != b'0')?;
        if self.bytes.get(end) == Some(&b'.') {
            end = self.digits(end + 1)?;
        }
        match self.bytes[end..] {
            [b'e' | b'E', b'+' | b'-', ..] => self.digits(end + 2),
            [b'e' | b'E', ..] => self.digits(end + 1),
            _ => Some(end),
        }
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}
