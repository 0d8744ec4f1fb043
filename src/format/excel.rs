//! Workbooks. A sheet is read by spelling it as CSV, so that headers, types and traps work exactly as they do there.

use std::{
    io::{self, Cursor},
    sync::Arc,
};

use calamine::{Data, Reader, Sheets};
use rust_xlsxwriter::{ExcelDateTime, Format, Workbook, Worksheet, XlsxError};

use super::{Destination, InputFile, chunk::Chunker, csv::write::CsvWriter};
use crate::{
    error::{Code, Error, Failure, Result, words::suggestion},
    tuple::{Batch, MICROS_PER_DAY, Schema, Value, render::civil},
};

pub const MAX_CELL_CHARS: usize = 32_767;
/// Excel keeps this many digits of a number.
const DIGITS: usize = 15;
const MAX_SHEET_BYTES: usize = 2 << 30;

pub struct Sheet {
    pub csv: Vec<u8>,
    /// The row that each line of the CSV belongs to, from 1.
    pub rows: Vec<u32>,
    /// The workbook's sheets, with this one first.
    pub names: Vec<String>,
}

impl Sheet {
    /// The named sheet, or the first that is not hidden. With a `limit`, only about that many rows.
    pub fn read(file: &InputFile, name: Option<&str>, limit: Option<u32>) -> Result<Self> {
        let unreadable = |error: calamine::Error| {
            Error::backend(Code::InputUnreadable, format!("cannot read {} as a workbook: {error}", file.path.display()))
        };
        let mut book = calamine::open_workbook_auto(&file.path).map_err(unreadable)?;
        let mut names = book.sheet_names();
        let is_wanted = |sheet: &calamine::Sheet| {
            name.map_or(sheet.visible == calamine::SheetVisible::Visible, |name| {
                sheet.name.trim().eq_ignore_ascii_case(name.trim())
            })
        };
        let Some(index) = book.sheets_metadata().iter().position(is_wanted) else {
            let name = name.unwrap_or_default();
            return Err(Error::backend(
                Code::Layout,
                format!("{} has no sheet `{name}`{}", file.name, suggestion(name, names.iter().map(String::as_str))),
            ));
        };
        names[..=index].rotate_right(1);
        let mut cells = Vec::new();
        if let Sheets::Xlsx(book) = &mut book {
            // Cell by cell, because a whole range is allocated out to its furthest corner.
            let mut reader = book.worksheet_cells_reader(&names[0]).map_err(|error| unreadable(error.into()))?;
            while let Some(cell) = reader.next_cell().map_err(|error| unreadable(error.into()))? {
                let (row, column) = cell.get_position();
                if limit.is_some_and(|limit| cells.first().is_some_and(|(first, _, _)| row > first + limit)) {
                    break;
                }
                cells.extend(spelled(&cell.get_value().clone().into()).map(|text| (row, column, text)));
            }
        } else {
            let range = book.worksheet_range(&names[0]).map_err(unreadable)?;
            let (top, left) = range.start().unwrap_or_default();
            cells.extend(
                range
                    .used_cells()
                    .filter_map(|(row, column, data)| Some((top + row as u32, left + column as u32, spelled(data)?))),
            );
        }
        cells.sort_by_key(|&(row, column, _)| (row, column));
        Self::spell(&cells, names).ok_or_else(|| {
            Error::backend(
                Code::Layout,
                format!("{}: the sheet is over {} GB as text", file.name, MAX_SHEET_BYTES >> 30),
            )
        })
    }

    /// Rows are padded to the widest in the first few hundred, so that a stray cell further down fails only its own row.
    fn spell(cells: &[(u32, u32, String)], names: Vec<String>) -> Option<Self> {
        let early =
            || cells.iter().take_while(|(row, ..)| *row <= cells[0].0 + PROBED_ROWS).map(|(_, column, _)| *column);
        let (left, right) = (early().min().unwrap_or(0), early().max().unwrap_or(0));
        let (writer, mut sheet, mut next) =
            (CsvWriter::new(b','), Self { csv: Vec::new(), rows: Vec::new(), names }, 0);
        for row in cells.chunk_by(|a, b| a.0 == b.0) {
            let (number, first, last) = (row[0].0, row[0].1.min(left), row[row.len() - 1].1.max(right));
            sheet.csv.extend((next..number).map(|_| b'\n'));
            sheet.rows.extend(next + 1..=number);
            let mut present = row.iter().peekable();
            let line = writer.line(
                (first..=last).map(|column| present.next_if(|cell| cell.1 == column).map(|cell| cell.2.as_str())),
            );
            sheet.rows.extend(memchr::memchr_iter(b'\n', &line).map(|_| number + 1));
            sheet.csv.extend(line);
            next = number + 1;
            if sheet.csv.len() > MAX_SHEET_BYTES {
                return None;
            }
        }
        Some(sheet)
    }

    pub fn into_chunker(self, file: &Arc<InputFile>) -> (Chunker, Vec<u32>) {
        (Chunker::over(file.clone(), Box::new(Cursor::new(self.csv)), Arc::default()), self.rows)
    }
}

/// How many rows are read to learn a sheet's columns.
pub const PROBED_ROWS: u32 = 300;

/// A cell as a person would type it.
fn spelled(data: &Data) -> Option<String> {
    Some(match data {
        Data::Empty => return None,
        Data::String(text) if text.is_empty() => return None,
        // Digits past those that Excel shows are noise from binary arithmetic.
        Data::Float(number) if number.fract() != 0.0 => {
            format!("{number:.*e}", DIGITS - 1).parse().unwrap_or(*number).to_string()
        }
        Data::DateTime(time) if time.is_duration() || time.as_f64() < 1.0 => {
            let seconds = (time.as_f64() * 86_400.0).round() as i64;
            format!(
                "{}{:02}:{:02}:{:02}",
                if seconds < 0 { "-" } else { "" },
                seconds.abs() / 3600,
                seconds.abs() / 60 % 60,
                seconds.abs() % 60
            )
        }
        Data::DateTime(time) => match time.to_ymd_hms_milli() {
            (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
            (year, month, day, hour, minute, second, 0) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}")
            }
            (year, month, day, hour, minute, second, milli) => {
                format!("{year:04}-{month:02}-{day:02} {hour:02}:{minute:02}:{second:02}.{milli:03}")
            }
        },
        other => other.to_string(),
    })
}

/// One sheet, which stays on disk until it is finished. Text is always written as text, never as a formula.
pub struct ExcelWriter {
    book: Workbook,
    row: u32,
    formats: [Format; 2],
}

impl ExcelWriter {
    pub fn new<'a>(sheet: &str, header: impl Iterator<Item = &'a str>) -> io::Result<Self> {
        let mut book = Workbook::new();
        let start =
            || {
                let sheet = book.add_worksheet_with_constant_memory()?.set_name(sheet)?.set_freeze_panes(1, 0)?;
                for (column, name) in (0..).zip(header) {
                    sheet
                        .set_column_width(column, name.chars().count().clamp(18, 60) as u32)?
                        .write_string_with_format(0, column, name, &Format::new().set_bold())?;
                }
                Ok::<_, XlsxError>(())
            };
        start().map_err(io::Error::other)?;
        Ok(Self {
            book,
            row: 1,
            formats: ["yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss"].map(|format| Format::new().set_num_format(format)),
        })
    }

    pub fn check(text: &str) -> Result<(), Failure> {
        if text.len() > MAX_CELL_CHARS && text.encode_utf16().count() > MAX_CELL_CHARS {
            return Err(Failure::new(
                "InvalidValue",
                format!("An Excel cell holds at most {MAX_CELL_CHARS} characters"),
            ));
        }
        Ok(())
    }

    pub fn write(&mut self, batch: &Batch, schema: &Schema) -> io::Result<()> {
        let cell = |row, column: usize| Value::at(batch.columns[column].array(), schema[column].ty, row);
        (0..batch.len()).try_for_each(|row| self.write_row((0..schema.len()).map(|column| cell(row, column))))
    }

    pub fn write_row(&mut self, values: impl Iterator<Item = Value>) -> io::Result<()> {
        let sheet = self.book.worksheet_from_index(0).map_err(io::Error::other)?;
        (0..)
            .zip(values)
            .try_for_each(|(column, value)| write_cell(sheet, (self.row, column), &value, &self.formats))
            .map_err(|error| match error {
                XlsxError::RowColumnLimitError => {
                    io::Error::other("an Excel sheet holds at most 1,048,575 rows under its header")
                }
                error => io::Error::other(error),
            })?;
        self.row += 1;
        Ok(())
    }

    pub fn finish(mut self, mut destination: Destination) -> io::Result<()> {
        self.book
            .save_to_writer(&mut destination)
            .map_err(|error| if let XlsxError::IoError(error) = error { error } else { io::Error::other(error) })?;
        destination.finish()
    }
}

fn write_cell(
    sheet: &mut Worksheet,
    (row, column): (u32, u16),
    value: &Value,
    [date, time]: &[Format; 2],
) -> Result<(), XlsxError> {
    let moment = |micros: i64| {
        let at = civil(micros);
        let day = ExcelDateTime::from_ymd(at.year() as u16, at.month() as u8, at.day() as u8).ok()?;
        day.and_hms_milli(at.hour() as u16, at.minute() as u8, at.second() as u8, at.millisecond() as u16).ok()
    };
    let fits = |digits: i128| digits.unsigned_abs() < 10_u128.pow(DIGITS as u32);
    // What Excel would round or cannot place goes in as text, whole.
    match *value {
        Value::Null => return Ok(()),
        Value::Bool(truth) => sheet.write_boolean(row, column, truth),
        Value::Int(number) if fits(number.into()) => sheet.write_number(row, column, number as f64),
        Value::Decimal(digits, scale) if fits(digits) => {
            sheet.write_number(row, column, digits as f64 / 10_f64.powi(scale.into()))
        }
        Value::Float(number) if number.is_finite() => sheet.write_number(row, column, number),
        Value::Date(days) if let Some(day) = moment(days * MICROS_PER_DAY) => {
            sheet.write_datetime_with_format(row, column, &day, date)
        }
        Value::Timestamp(micros) if let Some(at) = moment(micros).filter(|_| micros % 1000 == 0) => {
            sheet.write_datetime_with_format(row, column, &at, time)
        }
        _ => sheet.write_string(row, column, value.to_string()),
    }
    .map(drop)
}
