//! Text columns that point into bytes we already hold.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, StringViewArray, builder::make_view};
use arrow_buffer::{Buffer, NullBuffer};

use super::{Rows, Unbuilt};

/// The start and end of some text, in bytes.
pub type Span = [u32; 2];

/// The span of a null.
pub const NO_SPAN: Span = [u32::MAX; 2];

const INLINE_BYTES: usize = 12;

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

/// One text field, kept as every `stride`th entry of a table of spans that starts at `first`.
pub struct Spans {
    pub within: Within,
    pub table: Arc<Vec<Span>>,
    pub first: usize,
    pub stride: usize,
}

impl Unbuilt for Spans {
    fn build(&self, rows: Option<&Rows>) -> ArrayRef {
        match rows {
            Some(rows) => self.build_rows(rows.iter().map(|&row| row as usize)),
            None => self.build_rows(0..self.table.len() / self.stride),
        }
    }
}

impl Spans {
    fn build_rows(&self, rows: impl Iterator<Item = usize> + Clone) -> ArrayRef {
        let table = self.table.as_slice();
        let span_of = |row: usize| table[row * self.stride + self.first];
        let mut has_nulls = false;
        let mut view = |span, text: &str, buffer, base| match span {
            NO_SPAN => {
                has_nulls = true;
                0
            }
            span => view_of(text, span, buffer, base),
        };
        let (views, buffers): (Vec<u128>, Arc<[Buffer]>) = match &self.within {
            Within::Text(text) => {
                (rows.clone().map(|row| view(span_of(row), text.as_str(), 0, 0)).collect(), Arc::new([text.0.clone()]))
            }
            Within::Either(first, second) => {
                let len = first.0.len() as u32;
                let part = |row| match span_of(row) {
                    span if span[1] <= len || span == NO_SPAN => view(span, first.as_str(), 0, 0),
                    span => view(span.map(|at| at - len), second.as_str(), 1, 0),
                };
                (rows.clone().map(part).collect(), Arc::new([first.0.clone(), second.0.clone()]))
            }
            Within::Values(values) => {
                // A part of an inline value is inline too, so the buffer and offset only matter when they are real.
                let part = |row| {
                    let whole: u128 = values.views()[row];
                    view(span_of(row), values.value(row), (whole >> 64) as u32, (whole >> 96) as u32)
                };
                (rows.clone().map(part).collect(), values.data_buffers().clone())
            }
        };
        let nulls = has_nulls.then(|| rows.map(|row| span_of(row) != NO_SPAN).collect::<NullBuffer>());
        // SAFETY: `view_of` slices a `str` that lies in these buffers, so each view is in bounds and UTF-8.
        Arc::new(unsafe { StringViewArray::new_unchecked(views.into(), buffers, nulls) })
    }
}

/// Arrow's view of `text[span]`, where `text` starts `base` bytes into the given buffer.
#[inline(always)]
fn view_of(text: &str, [start, end]: Span, buffer: u32, base: u32) -> u128 {
    let part = &text[start as usize..end as usize];
    let Some(window) = text.as_bytes()[start as usize..].first_chunk::<16>() else {
        return make_view(part.as_bytes(), buffer, base.wrapping_add(start));
    };
    // One wide load and a mask, in place of a copy whose length the processor cannot predict.
    let bytes = u128::from_le_bytes(*window);
    let body = if part.len() <= INLINE_BYTES {
        bytes & ((1 << (8 * part.len())) - 1)
    } else {
        u128::from(bytes as u32) | u128::from(buffer) << 32 | u128::from(base + start) << 64
    };
    body << 32 | part.len() as u128
}

/// The array with its own copy of its strings, for whatever outlives a batch: one view pins its whole buffer.
pub fn detached(array: &ArrayRef) -> ArrayRef {
    match array.as_any().downcast_ref::<StringViewArray>() {
        Some(text) => Arc::new(text.gc()),
        None => array.clone(),
    }
}
