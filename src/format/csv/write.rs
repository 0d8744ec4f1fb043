//! RFC 4180 with Unix line ends. A null is an empty cell, and empty text is `""`.

use crate::{
    format::text_rows::{Cells, spell},
    tuple::{Batch, Column, Faults, Schema, render::Renderer},
};

pub struct CsvWriter {
    separator: u8,
    needs_quotes: [bool; 256],
}

impl CsvWriter {
    pub fn new(separator: u8) -> Self {
        let needs_quotes = std::array::from_fn(|byte| [separator, b'"', b'\n', b'\r'].contains(&(byte as u8)));
        Self { separator, needs_quotes }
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
        spell(batch.len(), &mut Faults::default(), |row, out| {
            let line_start = out.len();
            for cells in &columns {
                match cells.values {
                    _ if cells.is_null(row) => {}
                    Renderer::Text(texts) => self.text(texts.value(row).as_bytes(), out),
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
        })
    }

    #[inline]
    fn text(&self, text: &[u8], out: &mut Vec<u8>) {
        if !text.is_empty() && !text.iter().any(|&byte| self.needs_quotes[usize::from(byte)]) {
            return out.extend_from_slice(text);
        }
        out.push(b'"');
        for piece in text.split_inclusive(|&byte| byte == b'"') {
            out.extend_from_slice(piece);
            out.extend(piece.last().filter(|&&last| last == b'"'));
        }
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
