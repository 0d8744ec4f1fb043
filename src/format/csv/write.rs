//! RFC 4180 with Unix line ends. A null is an empty cell, and empty text is `""`.

use wide::u8x16;

use crate::{
    format::text_rows::{Cells, spell},
    tuple::{
        Batch, Column, Faults, Schema,
        bytes::{append, wide_word},
        render::Renderer,
        text::inline,
    },
};

pub struct CsvWriter {
    separator: u8,
    /// The bytes that make a cell need quotes.
    special: [u8x16; 4],
}

impl CsvWriter {
    pub fn new(separator: u8) -> Self {
        Self { separator, special: [separator, b'"', b'\n', b'\r'].map(u8x16::splat) }
    }

    pub fn line<'a>(&self, cells: impl IntoIterator<Item = Option<&'a str>>) -> Vec<u8> {
        let mut out = Vec::new();
        for cell in cells {
            cell.into_iter().for_each(|text| self.text(text.as_bytes(), &mut out));
            out.push(self.separator);
        }
        end_line(0, &mut out);
        out
    }

    pub fn rows(&self, batch: &Batch, schema: &Schema) -> Column {
        let columns = Cells::of(batch, schema);
        let plain_values_are_safe = !self.separator.is_ascii_alphanumeric() && !b" .:-+".contains(&self.separator);
        spell(
            batch.len(),
            &mut Faults::default(),
            #[inline(always)]
            |row, out| {
                let line_start = out.len();
                for cells in &columns {
                    match cells.values {
                        _ if cells.is_null(row) => {}
                        Renderer::Text(texts) => match inline(texts.views()[row]) {
                            Some((text, len @ 1..)) if !self.has_special(text.to_le_bytes()) => {
                                append(text.to_le_bytes(), len, out)
                            }
                            _ => self.text(texts.value(row).as_bytes(), out),
                        },
                        values if plain_values_are_safe => values.write(row, out),
                        values => {
                            let mut spelled = Vec::new();
                            values.write(row, &mut spelled);
                            self.text(&spelled, out);
                        }
                    }
                    out.push(self.separator);
                }
                end_line(line_start, out);
                Ok(())
            },
        )
    }

    #[inline(always)]
    fn has_special(&self, bytes: [u8; 16]) -> bool {
        let ([a, b, c, d], bytes) = (self.special, u8x16::from_array(bytes));
        (bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c) | bytes.simd_eq(d)).any()
    }

    #[inline]
    fn text(&self, text: &[u8], out: &mut Vec<u8>) {
        let needs_quotes = match text.last_chunk() {
            Some(&last) => self.has_special(last) | text.as_chunks().0.iter().any(|&lane| self.has_special(lane)),
            None => text.is_empty() || self.has_special(wide_word(text).to_le_bytes()),
        };
        if !needs_quotes {
            return out.extend_from_slice(text);
        }
        out.push(b'"');
        let mut copied = 0;
        for quote in memchr::memchr_iter(b'"', text) {
            out.extend_from_slice(&text[copied..=quote]);
            copied = quote;
        }
        out.extend_from_slice(&text[copied..]);
        out.push(b'"');
    }
}

/// Swaps the last separator for a line end. A lone null is quoted, since readers skip blank lines.
fn end_line(line_start: usize, out: &mut Vec<u8>) {
    out.truncate(out.len().saturating_sub(1).max(line_start));
    if out.len() == line_start {
        out.extend_from_slice(b"\"\"");
    }
    out.push(b'\n');
}
