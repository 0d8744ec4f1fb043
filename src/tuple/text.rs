//! Text columns that point into bytes we already hold.

use std::{hint::select_unpredictable, sync::Arc};

use arrow_array::{Array, ArrayRef, StringViewArray, builder::make_view};
use arrow_buffer::{Buffer, NullBuffer};
use wide::u8x16;

use super::{
    Rows, Unbuilt,
    bytes::{wide_word, within_range},
    processor::tabulate,
};

/// The start and end of some text, in bytes.
pub type Span = [u32; 2];

/// The span of a null.
pub const NO_SPAN: Span = [u32::MAX; 2];

/// A text this short lies in its view.
pub const INLINE_BYTES: usize = 12;

/// Bytes that are known to be UTF-8.
#[derive(Clone)]
pub struct SharedText(Buffer);

impl SharedText {
    pub fn new(bytes: Buffer) -> Option<Self> {
        simdutf8::basic::from_utf8(&bytes).is_ok().then_some(Self(bytes))
    }

    pub fn as_str(&self) -> &str {
        // SAFETY: both constructors only take UTF-8, and a `Buffer` never changes.
        unsafe { std::str::from_utf8_unchecked(&self.0) }
    }
}

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        Self(Buffer::from_vec(text.into_bytes()))
    }
}

/// What spans are measured in.
#[derive(Clone)]
pub enum Within {
    /// One text for all rows.
    Text(SharedText),
    /// The same, where spans past the end of the first text lie in the second.
    Either(SharedText, SharedText),
    /// Each row's own value in this array.
    Values(StringViewArray),
}

impl Within {
    /// What a row's spans are measured in, or the first part of it.
    #[inline(always)]
    pub fn text(&self, row: usize) -> &str {
        match self {
            Self::Text(text) | Self::Either(text, _) => text.as_str(),
            Self::Values(values) => values.value(row),
        }
    }
}

/// One text field, kept as every `stride`th entry of a table of spans that starts at `first`.
pub struct Spans {
    pub within: Within,
    pub table: Arc<Vec<Span>>,
    pub first: usize,
    pub stride: usize,
}

impl Unbuilt for Spans {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        match rows.map(|rows| &rows[..]) {
            Some(rows) => self.build_rows(rows.len(), move |index| rows[index] as usize),
            None => self.build_rows(self.table.len() / self.stride, |row| row),
        }
    }
}

impl Spans {
    fn build_rows(&self, len: usize, row_at: impl Fn(usize) -> usize + Copy) -> ArrayRef {
        let (table, stride, mut has_nulls) = (self.table.get(self.first..).unwrap_or_default(), self.stride, false);
        macro_rules! views {
            (|$row:pat_param, $span:ident| $view:expr) => {{
                let has_nulls = &mut has_nulls;
                tabulate(
                    len,
                    #[inline(always)]
                    move |index| match (row_at(index), table[row_at(index) * stride]) {
                        (_, NO_SPAN) => {
                            *has_nulls = true;
                            0
                        }
                        ($row, $span) => $view,
                    },
                )
            }};
        }
        let (views, buffers): (Vec<u128>, Arc<[Buffer]>) = match &self.within {
            Within::Text(whole) => {
                let text = whole.as_str();
                (views!(|_, span| view_of(text, span, 0, 0)), Arc::new([whole.0.clone()]))
            }
            Within::Either(first, second) => {
                let (texts, len) = ([first.as_str(), second.as_str()], first.0.len() as u32);
                let views = views!(|_, span| {
                    let buffer = u32::from(span[1] > len);
                    view_of(texts[buffer as usize], [span[0] - buffer * len, span[1] - buffer * len], buffer, 0)
                });
                (views, Arc::new([first.0.clone(), second.0.clone()]))
            }
            Within::Values(values) => {
                // A part of an inline value is inline too, so the buffer and offset only matter when they are real.
                let wholes: &[u128] = values.views();
                let views = views!(|row, span| view_of(
                    values.value(row),
                    span,
                    (wholes[row] >> 64) as u32,
                    (wholes[row] >> 96) as u32
                ));
                (views, values.data_buffers().clone())
            }
        };
        let nulls =
            has_nulls.then(|| (0..len).map(|index| table[row_at(index) * stride] != NO_SPAN).collect::<NullBuffer>());
        // SAFETY: `view_of` checks its span against a `str` that lies in these buffers, so each view is in bounds and UTF-8.
        Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) })
    }
}

/// Arrow's view of `text[span]`, where `text` starts `base` bytes into the given buffer.
#[inline(always)]
fn view_of(text: &str, [start, end]: Span, buffer: u32, base: u32) -> u128 {
    /// For each length, the bytes that hold text among a view's first four and its last eight.
    const TEXT_BYTES: [[u64; 2]; INLINE_BYTES + 2] = {
        let (mut masks, mut len) = ([[0xFFFF_FFFF, 0]; INLINE_BYTES + 2], 0);
        while len <= INLINE_BYTES {
            let mask = (1_u128 << (8 * len)) - 1;
            masks[len] = [mask as u32 as u64, (mask >> 32) as u64];
            len += 1;
        }
        masks
    };
    let (from, to) = (start as usize, end as usize);
    let window = text.as_bytes().get(from..from + INLINE_BYTES).and_then(<[u8]>::first_chunk::<INLINE_BYTES>);
    let (Some(&[a, b, c, d, rest @ ..]), Some(&after)) = (window, text.as_bytes().get(to)) else {
        let part = &text[from..to];
        return make_view(part.as_bytes(), buffer, base.wrapping_add(start));
    };
    assert!(from <= to && (a as i8).min(after as i8) >= -0x40, "a span lies between characters");
    // Two loads and their masks, in place of a copy whose length the processor cannot predict.
    let (len, place) = (to - from, u64::from(buffer) | u64::from(base.wrapping_add(start)) << 32);
    let [head, tail] = TEXT_BYTES[len.min(INLINE_BYTES + 1)];
    let low = (u64::from(u32::from_le_bytes([a, b, c, d])) & head) << 32 | len as u64;
    let high = select_unpredictable(len > INLINE_BYTES, place, u64::from_le_bytes(rest) & tail);
    u128::from(high) << 64 | u128::from(low)
}

/// A view's text, padded with zeros, and its length, if it lies in the view.
#[inline(always)]
pub fn inline(view: u128) -> Option<(u128, usize)> {
    Some((view >> 32, view as u32 as usize)).filter(|&(_, len)| len <= INLINE_BYTES)
}

/// For each row, the bytes from the start of its text to the end of whatever holds it. Finding them takes no branch.
#[inline(always)]
pub fn onwards<'a>(texts: &'a StringViewArray) -> impl Fn(usize) -> &'a [u8] {
    let (views, inside, buffers) = (&texts.views()[..], texts.views().inner().as_slice(), &texts.data_buffers()[..]);
    #[inline(always)]
    move |row| {
        let is_long = views[row] as u32 as usize > INLINE_BYTES;
        let place = select_unpredictable(is_long, (views[row] >> 64) as u64, 0);
        let outside = buffers.get(place as u32 as usize).map_or(inside, Buffer::as_slice);
        &select_unpredictable(is_long, outside, inside)
            [select_unpredictable(is_long, (place >> 32) as usize, row * 16 + 4)..]
    }
}

/// Builds a text column by copying. Arrow's own builder branches on the length of every text.
pub struct TextBuilder {
    views: Vec<u128>,
    full: Vec<Buffer>,
    open: Vec<u8>,
}

impl TextBuilder {
    const BUFFER_BYTES: usize = 1 << 20;

    pub fn with_capacity(len: usize) -> Self {
        Self { views: Vec::with_capacity(len), full: Vec::new(), open: Vec::new() }
    }

    #[inline(always)]
    pub fn push(&mut self, text: &str) {
        match text.len() {
            len @ ..=INLINE_BYTES => self.views.push(wide_word(text.as_bytes()) << 32 | len as u128),
            _ => self.push_long(text),
        }
    }

    fn push_long(&mut self, text: &str) {
        assert!(u32::try_from(text.len()).is_ok(), "a text is longer than 4 GB");
        if self.open.len() + text.len() > self.open.capacity() {
            let rest = (self.views.capacity() - self.views.len()).max(self.views.len()).saturating_mul(text.len() + 4);
            let next = Vec::with_capacity(rest.min(Self::BUFFER_BYTES).max(text.len()));
            let filled = std::mem::replace(&mut self.open, next);
            self.full.extend((!filled.is_empty()).then(|| Buffer::from_vec(filled)));
        }
        self.views.push(make_view(text.as_bytes(), self.full.len() as u32, self.open.len() as u32));
        self.open.extend_from_slice(text.as_bytes());
    }

    pub fn finish(mut self, nulls: Option<NullBuffer>) -> ArrayRef {
        self.open.shrink_to_fit();
        self.full.extend((!self.open.is_empty()).then(|| Buffer::from_vec(self.open)));
        // SAFETY: each view was made from a whole `str`, which lies in the view or where the view says.
        Arc::new(unsafe { StringViewArray::new_unchecked(self.views.into(), self.full.into(), nulls) })
    }
}

/// The array with its own copy of its strings, for whatever outlives a batch: one view pins its whole buffer.
pub fn detached(array: &ArrayRef) -> ArrayRef {
    match array.as_any().downcast_ref::<StringViewArray>() {
        Some(text) => Arc::new(text.gc()),
        None => array.clone(),
    }
}

/// Texts with the case of the 26 letters from `first` on changed, if they are all ASCII. Short ones never leave their views.
pub fn recase_ascii(array: &ArrayRef, first: u8) -> Option<ArrayRef> {
    assert!(matches!(first, b'a' | b'A'));
    let texts: &StringViewArray = array.as_any().downcast_ref()?;
    let (mut changed, mut buffer) = (TextBuilder::with_capacity(texts.len()), Vec::new());
    for (row, &view) in texts.views().iter().enumerate() {
        if inline(view).is_some() {
            // Its length and padding are no letters.
            let bytes = Some(u8x16::from_array(view.to_le_bytes())).filter(|bytes| bytes.to_bitmask() == 0)?;
            let is_letter = within_range(bytes, first..=first + 25);
            changed.views.push(u128::from_le_bytes((bytes ^ (is_letter & u8x16::splat(0x20))).to_array()));
        } else {
            let letter = |byte: u8| if byte.wrapping_sub(first) < 26 { byte ^ 0x20 } else { byte };
            buffer.clear();
            buffer.extend(Some(texts.value(row)).filter(|text| text.is_ascii())?.bytes().map(letter));
            changed.push(str::from_utf8(&buffer).ok()?);
        }
    }
    Some(changed.finish(texts.nulls().cloned()))
}
