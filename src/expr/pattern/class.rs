use regex_syntax::hir;
use wide::u8x16;

/// How many ranges of ASCII are tested at once. `\w` needs four.
const LANES: usize = 4;

/// A set of characters, arranged for finding where a run of them ends.
#[derive(Clone)]
pub struct Class {
    /// Only ever true for ASCII bytes.
    ascii: [bool; 256],
    /// The first ranges of ASCII, as start and width. A byte outside them is checked on its own.
    lanes: [(u8x16, u8x16); LANES],
    has_lanes: bool,
    ranges: Vec<(char, char)>,
}

impl Class {
    pub fn new(class: &hir::Class) -> Option<Self> {
        let class = match class {
            hir::Class::Unicode(class) => class.clone(),
            hir::Class::Bytes(class) => class.to_unicode_class()?,
        };
        Some(Self::of_ranges(class.ranges().iter().map(|range| (range.start(), range.end())).collect()))
    }

    fn of_ranges(ranges: Vec<(char, char)>) -> Self {
        let mut ascii = [false; 256];
        let mut spans: Vec<(u8, u8)> = Vec::new();
        for &(start, end) in ranges.iter().filter(|(start, _)| start.is_ascii()) {
            let (start, end) = (start as u8, end.min('\x7f') as u8);
            ascii[usize::from(start)..=usize::from(end)].fill(true);
            spans.push((start, end - start));
        }
        spans.sort_by_key(|&(_, width)| std::cmp::Reverse(width));
        let lane = |index: usize| spans.get(index).or(spans.first()).copied().unwrap_or_default();
        let lanes = std::array::from_fn(lane).map(|(start, width)| (u8x16::splat(start), u8x16::splat(width)));
        Self { ascii, lanes, has_lanes: !spans.is_empty(), ranges }
    }

    /// Whether a character that starts with this byte could be in the class.
    pub fn may_start_with(&self, byte: u8) -> bool {
        !byte.is_ascii() || self.ascii[usize::from(byte)]
    }

    /// The position after the character at `at`, if it is in the class.
    #[inline(always)]
    pub fn step(&self, text: &str, at: usize) -> Option<usize> {
        match *text.as_bytes().get(at)? {
            byte if self.ascii[usize::from(byte)] => Some(at + 1),
            byte if byte.is_ascii() => None,
            _ => self.step_wide(text, at),
        }
    }

    #[cold]
    fn step_wide(&self, text: &str, at: usize) -> Option<usize> {
        let c = text.get(at..)?.chars().next()?;
        let &(start, _) = self.ranges.get(self.ranges.partition_point(|&(_, end)| end < c))?;
        (start <= c).then(|| at + c.len_utf8())
    }

    /// Where the run that starts at `at` ends.
    #[inline(always)]
    pub fn run_end(&self, text: &str, mut at: usize) -> usize {
        loop {
            at = self.skim(text, at);
            match self.step(text, at) {
                Some(next) => at = next,
                None => return at,
            }
        }
    }

    /// Moves along the run for as long as that can be done sixteen bytes at a time.
    #[inline(always)]
    pub fn skim(&self, text: &str, mut at: usize) -> usize {
        while let Some(block) = text.as_bytes()[at..].first_chunk::<16>().filter(|_| self.has_lanes) {
            let (block, [a, b, c, d]) = (u8x16::from_array(*block), self.lanes);
            let inside = |(start, width): (u8x16, u8x16)| (block - start).saturating_sub(width);
            let members = inside(a).min(inside(b)).min(inside(c).min(inside(d))).simd_eq(u8x16::splat(0)).to_bitmask();
            if members != 0xFFFF {
                return at + members.trailing_ones() as usize;
            }
            at += 16;
        }
        at
    }
}
