//! RFC 4180 with Unix line ends. A null is an empty cell, and empty text is `""`.

use wide::u8x16;

use crate::{
    format::text_rows::{Cells, spell},
    tuple::{
        Batch, Column, Faults, Schema,
        bytes::{append, append_text, has_any, wide_word},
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
                            Some((text, len @ 1..))
                                if !self.are_special(u8x16::from_array(text.to_le_bytes())).any() =>
                            {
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
    fn are_special(&self, bytes: u8x16) -> u8x16 {
        let [a, b, c, d] = self.special;
        bytes.simd_eq(a) | bytes.simd_eq(b) | bytes.simd_eq(c) | bytes.simd_eq(d)
    }

    #[inline(always)]
    fn text(&self, text: &[u8], out: &mut Vec<u8>) {
        if text.is_empty() || has_any(text, |lane| self.are_special(lane)) {
            quote(text, out)
        } else {
            append_text(text, out)
        }
    }
}

fn quote(text: &[u8], out: &mut Vec<u8>) {
    out.push(b'"');
    let mut copied = 0;
    for (start, lane) in (0..).step_by(16).zip(text.chunks(16)) {
        let mut quotes = u8x16::from_array(wide_word(lane).to_le_bytes()).simd_eq(u8x16::splat(b'"')).to_bitmask();
        while quotes != 0 {
            let quote = start + quotes.trailing_zeros() as usize;
            append_text(&text[copied..=quote], out);
            (copied, quotes) = (quote, quotes & (quotes - 1));
        }
    }
    append_text(&text[copied..], out);
    out.push(b'"');
}

/// Swaps the last separator for a line end. A lone null is quoted, since readers skip blank lines.
fn end_line(line_start: usize, out: &mut Vec<u8>) {
    out.truncate(out.len().saturating_sub(1).max(line_start));
    if out.len() == line_start {
        out.extend_from_slice(b"\"\"");
    }
    out.push(b'\n');
}
