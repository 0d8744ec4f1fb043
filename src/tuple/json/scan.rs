//! Checks everyday JSON and finds an object's members. Whatever it does not accept goes to `serde_json`, which has the last word.

use wide::u8x16;

use crate::tuple::{
    bytes::{mask, masks, wide_word},
    digits::Digits,
    text::Span,
};

const MAX_DEPTH: u32 = 32;

/// Nothing if it gave up, which may be after it has visited some members.
#[inline(always)]
pub fn members<'a>(json: &'a str, mut visit: impl FnMut(&'a str, &'a str)) -> Option<()> {
    let mut scanner = Scanner::new(json.as_bytes(), 0);
    let (b'{', start) = scanner.token(0)? else { return None };
    let end = scanner.object(start, 0, |key, value| {
        visit(json.get(key.0..key.1)?, json.get(value.0..value.1)?);
        Some(())
    })?;
    json.as_bytes()[end..].iter().all(|&byte| is_space(byte)).then_some(())
}

/// False if it gave up.
pub fn is_valid(json: &str) -> bool {
    let mut scanner = Scanner::new(json.as_bytes(), 0);
    let end = scanner.token(0).and_then(|first| scanner.value(first, 0));
    end.is_some_and(|end| scanner.token(end).is_none())
}

pub fn elements(json: &str) -> Option<Vec<&str>> {
    let (mut scanner, mut elements) = (Scanner::new(json.as_bytes(), 0), Vec::new());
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
    /// Its first sixteen bytes, and a mask of those that it has. One that is longer has bytes that nothing matches.
    lane: [u8x16; 2],
}

impl Template {
    /// `values` are the slices of a valid object that hold values, in order. Every member's value is one, or is made of some.
    pub fn new<'a>(json: &'a str, values: impl Iterator<Item = &'a str>) -> Self {
        let mut from = 0;
        let gap = |value: &str| {
            let start = value.as_ptr().addr() - json.as_ptr().addr();
            let text = &json.as_bytes()[std::mem::replace(&mut from, start + value.len())..start];
            let lane =
                if text.len() <= 16 { [wide_word(text), wide_word(&[u8::MAX; 16][..text.len()])] } else { [1, 0] };
            Gap { text: text.into(), lane: lane.map(|word| u8x16::from_array(word.to_le_bytes())) }
        };
        Self { gaps: values.chain([&json[json.len()..]]).map(gap).collect() }
    }

    /// Fills in where each value is. Nothing if the object is any different.
    ///
    /// The object is `bytes[start..end]`. Having bytes after it spares the care that an end needs.
    #[inline(always)]
    pub fn values(&self, bytes: &[u8], [start, end]: Span, values: &mut [Span]) -> Option<()> {
        let (bytes, (last, gaps), mut at) =
            (&bytes[..bytes.len().min(end as usize + 64)], self.gaps.split_last()?, start as usize);
        for (gap, value) in gaps.iter().zip(values) {
            let start = at + gap.text.len();
            at = match gap.usual_end(bytes, at) {
                Some(end) => end,
                None => gap.any_end(bytes, at)?,
            };
            *value = [start as u32, at as u32];
        }
        (last.is_at(bytes, at) && at + last.text.len() == end as usize).then_some(())
    }
}

impl Gap {
    #[inline(always)]
    fn starts(&self, lane: &[u8; 16]) -> bool {
        (u8x16::from_array(*lane) & self.lane[1]).simd_eq(self.lane[0]).to_bitmask() == 0xFFFF
    }

    #[inline(always)]
    fn is_at(&self, bytes: &[u8], at: usize) -> bool {
        match bytes.get(at..at + 16).and_then(<[u8]>::first_chunk) {
            Some(lane) if self.text.len() <= 16 => self.starts(lane),
            _ => bytes[at..].starts_with(&self.text),
        }
    }

    /// The end of the value after it, if it is at this place and the value is a short plain string or a short whole number.
    #[inline(always)]
    fn usual_end(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let window: &[u8; 64] = bytes.get(at..at + 64)?.first_chunk()?;
        let start = self.starts(window.first_chunk()?).then_some(self.text.len() % 32)?;
        let (&first, rest) = window[start..].split_first()?;
        let len = if first == b'"' {
            let len = mask(rest.first_chunk()?, super::special_bytes).trailing_zeros() as usize;
            (rest.get(len) == Some(&b'"')).then_some(len + 2)?
        } else {
            let len = Digits::leading(*window[start..].first_chunk()?);
            let is_whole = matches!(window[start + len], b',' | b'}') && (len == 1 || (len > 1 && first != b'0'));
            is_whole.then_some(len)?
        };
        Some(at + start + len)
    }

    /// The same for any value.
    #[inline(never)]
    fn any_end(&self, bytes: &[u8], at: usize) -> Option<usize> {
        let start = at + self.text.len();
        Scanner::new(bytes, start).value((*bytes.get(start).filter(|_| self.is_at(bytes, at))?, start), 0)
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
    fn new(bytes: &'a [u8], at: usize) -> Self {
        let mut scanner = Self { bytes, special: 0, block: 0 };
        scanner.load(at);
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
