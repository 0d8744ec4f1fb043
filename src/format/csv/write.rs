//! RFC 4180 with Unix line ends. A null is an empty cell, and empty text is `""`.

use std::{hint::select_unpredictable, ops::Range};

use wide::u8x16;

use crate::{
    format::text_rows::{Cells, spell},
    tuple::{
        Batch, Column, Faults, Schema,
        bytes::{append, append_text, has, has_any, mask},
        digits::{Spelling, spell_float, spell_int},
        render::Renderer,
        text::{INLINE_BYTES, onwards},
    },
};

/// How many rows' short cells are spelled ahead.
const TILE_ROWS: usize = 64;

/// A short cell and its separator, with their length in the last byte.
#[derive(Clone, Copy)]
struct Piece([u8; 32]);

impl Piece {
    const NONE: Self = Self([0; 32]);
    const MAX_LEN: usize = 30;

    /// Gives the end of what it wrote.
    #[inline(always)]
    fn put(&mut self, at: usize, (digits, len): Spelling) -> usize {
        self.0[at..at + 8].copy_from_slice(&digits);
        at + len
    }

    fn put_number(&mut self, number: &str) -> usize {
        self.0[..number.len()].copy_from_slice(number.as_bytes());
        number.len()
    }

    /// Unless it `is_whole`, the cell is left to be spelled with its row.
    #[inline(always)]
    fn end(&mut self, len: usize, is_whole: bool, separator: u8) {
        self.0[len % 32] = separator;
        self.0[31] = select_unpredictable(is_whole, (len as u8).wrapping_add(1), 0);
    }
}

pub struct CsvWriter {
    separator: u8,
    /// No number, time or truth value can hold the separator.
    plain_values_are_safe: bool,
    /// The bytes that make a cell need quotes.
    special: [u8x16; 4],
}

impl CsvWriter {
    pub fn new(separator: u8) -> Self {
        let plain_values_are_safe = !separator.is_ascii_alphanumeric() && !b" .:-+".contains(&separator);
        Self { separator, plain_values_are_safe, special: [separator, b'"', b'\n', b'\r'].map(u8x16::splat) }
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
        let (width, mut tile) = (columns.len(), vec![Piece::NONE; columns.len() * TILE_ROWS.min(batch.len())]);
        spell(
            batch.len(),
            &mut Faults::default(),
            #[inline(always)]
            |row, out| {
                if row % TILE_ROWS == 0 {
                    for (place, cells) in columns.iter().enumerate() {
                        self.fill(
                            tile.chunks_exact_mut(width).map(|pieces| &mut pieces[place]),
                            cells,
                            row..batch.len().min(row + TILE_ROWS),
                        );
                    }
                }
                let line_start = out.len();
                for (Piece(piece), cells) in tile[row % TILE_ROWS * width..].iter().zip(&columns) {
                    match piece[31] {
                        0 => self.cell(cells.values, row, out),
                        len => append(piece, len.into(), out),
                    }
                }
                end_line(line_start, out);
                Ok(())
            },
        )
    }

    /// Spelling one column at a time spares each cell the choice of how.
    #[inline(always)]
    fn fill<'a>(&self, pieces: impl Iterator<Item = &'a mut Piece>, cells: &Cells, rows: Range<usize>) {
        let (separator, nulls) = (self.separator, cells.nulls.filter(|nulls| nulls.null_count() > 0));
        macro_rules! each {
            ($values:expr, |$value:pat_param, $piece:ident, $row:ident| $spell:expr) => {
                for (($piece, $row), $value) in pieces.zip(rows.clone()).zip(&$values[rows]) {
                    let (len, is_whole) =
                        if nulls.is_some_and(|nulls| nulls.is_null($row)) { (0, true) } else { $spell };
                    $piece.end(len, is_whole, separator);
                }
            };
        }
        match cells.values {
            Renderer::Int(ints) if self.plain_values_are_safe => each!(ints, |&int, piece, row| match spell_int(int) {
                Some(digits) => (piece.put(0, digits), true),
                None => (piece.put_number(itoa::Buffer::new().format(int)), true),
            }),
            Renderer::Float(floats) if self.plain_values_are_safe => {
                each!(floats, |&float, piece, row| match spell_float(float) {
                    Some([whole, rest]) => {
                        piece.put(0, whole);
                        (piece.put(whole.1, rest), true)
                    }
                    None => (piece.put_number(zmij::Buffer::new().format(float)), true),
                })
            }
            Renderer::Text(texts)
                if texts.views()[rows.clone()].iter().map(|&view| view as u32).max() <= Some(INLINE_BYTES as u32) =>
            {
                each!(texts.views(), |&view, piece, row| {
                    let (text, len) = ((view >> 32).to_le_bytes(), view as u32 as usize);
                    piece.0[..16].copy_from_slice(&text);
                    (
                        len,
                        len.wrapping_sub(1)
                            < self.are_special(u8x16::from_array(text)).to_bitmask().trailing_zeros() as usize,
                    )
                })
            }
            Renderer::Text(texts) => {
                let onwards = onwards(texts);
                each!(texts.views(), |&view, piece, row| match onwards(row).first_chunk() {
                    Some(window) => {
                        let (len, plain) =
                            (view as u32 as usize, mask(window, |lane| self.are_special(lane)).trailing_zeros());
                        piece.0 = *window;
                        (len, len.wrapping_sub(1) < Piece::MAX_LEN.min(plain as usize))
                    }
                    None => (0, false),
                })
            }
            _ => pieces.zip(rows).for_each(|(piece, row)| piece.end(0, cells.is_null(row), separator)),
        }
    }

    #[inline(always)]
    fn cell(&self, values: Renderer, row: usize, out: &mut Vec<u8>) {
        match values {
            Renderer::Text(texts) => self.text(texts.value(row).as_bytes(), out),
            _ if self.plain_values_are_safe => values.write(row, out),
            _ => {
                let mut spelled = Vec::new();
                values.write(row, &mut spelled);
                self.text(&spelled, out);
            }
        }
        out.push(self.separator);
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
    if has(b'"', text) {
        // Each byte is written twice, and the second stays if it is a quote. Where quotes come is too hard to predict for a branch.
        let (start, mut len) = (out.len(), 0);
        out.resize(start + text.len() * 2, 0);
        let doubled = &mut out[start..];
        for &byte in text {
            doubled[len..len + 2].copy_from_slice(&[byte; 2]);
            len += 1 + usize::from(byte == b'"');
        }
        out.truncate(start + len);
    } else {
        append_text(text, out);
    }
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
