//! What the readers of tables share: a header, and columns that are matched to it by name.

use std::{io::Cursor, sync::Arc};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    text_source::{FileReader, TextFormat},
    typing::Spellings,
};
use crate::{
    error::{
        Code, Error, Result,
        words::{counted, suggestion},
    },
    format::{
        InputFile, TypedColumn,
        chunk::Chunker,
        csv::{
            head::{self, Head, HeadSettings},
            read::Table,
            scan, sniff,
        },
    },
    node::{
        Build, Parcel, Size,
        settings::{FieldRef, List, NewField, Pairs, TypeName},
    },
    tuple::{Schema, Type},
};

#[derive(Deserialize, JsonSchema)]
pub struct TableSettings {
    /// The type of each column that is not text.
    #[serde(default)]
    types: Pairs<FieldRef, TypeName>,
    /// The first row names the columns.
    #[serde(default)]
    header: Yes,
    /// Names for the columns, in order, in place of the header's or of `column_1`, `column_2`…
    #[serde(default)]
    columns: List<NewField>,
    /// How many lines lie above the table.
    skip: Option<u64>,
    /// Keep rows whose cells are all empty, rather than dropping them.
    #[serde(default)]
    keep_empty_rows: bool,
    #[serde(flatten)]
    spellings: Spellings,
}

/// A flag that is on unless it is switched off.
#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
struct Yes(bool);

impl Default for Yes {
    fn default() -> Self {
        Self(true)
    }
}

/// The start of a file, from which its columns are learnt.
pub struct Sample {
    pub file: Arc<InputFile>,
    pub bytes: Vec<u8>,
    pub is_whole: bool,
}

impl TableSettings {
    pub fn head(&self, separator: Option<u8>, quote: Option<u8>) -> HeadSettings {
        HeadSettings { separator, quote, skip: self.skip.unwrap_or(0), has_header: self.header.0 }
    }

    /// The format, with its columns taken from the first of the samples that has a row.
    pub fn format(
        &self,
        build: &mut Build,
        head: HeadSettings,
        samples: impl Iterator<Item = Result<Sample>>,
    ) -> Option<TableFormat> {
        let declared = self.spellings.columns(build, &self.types);
        let mut names: Vec<String> = self.columns.iter().map(|name| name.to_string()).collect();
        let mut first = None;
        for sample in samples {
            let sample = build.check("path", sample)?;
            let mut chunker =
                Chunker::over(sample.file.clone(), Box::new(Cursor::new(sample.bytes.clone())), Arc::default());
            let found = head
                .read(&mut chunker)
                .map_err(|error| self.misfit(&sample, &head, None).map_or(error, |(_, error)| error));
            if let Some(found) = Some(build.check("path", found)?).filter(|found| !found.cells.is_empty()) {
                first = Some((sample, found));
                break;
            }
        }
        match &first {
            _ if !names.is_empty() => {}
            Some((_, found)) if head.has_header => names = head::names(&found.cells),
            Some((_, found)) => names = head::names(&vec![String::new(); found.cells.len()]),
            None if declared.is_empty() => {
                return build.check(
                    "path",
                    Err(Error::frontend(Code::Layout, "the input is empty, so its columns are not known")),
                );
            }
            None => names = declared.iter().map(|column| column.field.name.clone()).collect(),
        }
        let columns = declare(head::names(&names), declared, first.as_ref().map_or(&[], |(_, found)| &found.cells));
        let is_suspect =
            |found: &Head| columns.is_err() || found.cells.iter().filter(|cell| !cell.trim().is_empty()).count() == 1;
        if let Some((sample, found)) = first.as_ref().filter(|(_, found)| is_suspect(found))
            && let Some((setting, error)) = self.misfit(sample, &head, columns.is_ok().then_some(found))
        {
            return build.check(setting, Err(error));
        }
        let by_position = !head.has_header || !self.columns.is_empty();
        Some(TableFormat {
            head,
            columns: build.check("types", columns)?,
            by_position,
            keeps_empty_rows: self.keep_empty_rows,
        })
    }

    /// The setting that the file's own layout contradicts. With `readable`, the flow would run, so only what it left unsaid is doubted.
    fn misfit(&self, sample: &Sample, head: &HeadSettings, readable: Option<&Head>) -> Option<(&'static str, Error)> {
        let first_line = sample.bytes.split(|&byte| byte == b'\n').next()?;
        let guess =
            sniff::sniff(&sample.bytes, sample.is_whole).filter(|_| !head::has_bare_return(first_line, head.quote))?;
        let ours = head
            .separator
            .or(head::declared_separator(&sample.bytes))
            .unwrap_or_else(|| crate::format::csv::usual_separator(&sample.file.path));
        let doubts_separator = readable.is_none_or(|found| {
            head.separator.is_none() && found.cells.len() == 1 && (self.types.is_empty() || guess.skip == 0)
        });
        let doubts_skip = readable.is_none() || (self.skip.is_none() && self.types.is_empty() && head.has_header);
        let mut advice = Vec::new();
        if guess.separator != ours && doubts_separator {
            advice.push((
                "separator",
                format!(
                    "its cells look to be separated by `{0}`, so set `separator` to \"{0}\"",
                    guess.separator.escape_ascii()
                ),
            ));
        }
        if guess.skip != head.skip && doubts_skip && (guess.separator == ours || doubts_separator) {
            advice.push((
                "skip",
                format!("its header looks to be on line {}, so set `skip` to {}", guess.skip + 1, guess.skip),
            ));
        }
        let message = advice.iter().map(|(_, advice)| advice.as_str()).collect::<Vec<_>>().join("; ");
        advice.first().map(|(setting, _)| {
            (*setting, Error::frontend(Code::Layout, format!("{} does not fit: {message}", sample.file.name)))
        })
    }
}

/// One column for each name: as declared, or else text. A declared one keeps the flow's spelling.
fn declare(names: Vec<String>, declared: Vec<TypedColumn>, header: &[String]) -> Result<Vec<TypedColumn>> {
    let schema: Schema = names.iter().map(|name| (name, Type::Text)).collect();
    let mut columns: Vec<TypedColumn> = names.iter().map(|name| TypedColumn::plain(name, Type::Text)).collect();
    for column in declared {
        let name = column.field.name.clone();
        let refuse = |why: String| Error::frontend(Code::UnknownField, why);
        let index = schema
            .find(name.trim())
            .map_err(|_| refuse(format!("there is no column `{name}`{}", suggestion(&name, schema.names()))))?;
        if header.iter().filter(|cell| cell.trim() == names[index]).count() > 1 {
            return Err(refuse(format!("two columns are called `{name}`; tell them apart with `columns`")));
        }
        columns[index] = column;
    }
    Ok(columns)
}

pub struct TableFormat {
    head: HeadSettings,
    columns: Vec<TypedColumn>,
    by_position: bool,
    keeps_empty_rows: bool,
}

impl TableFormat {
    pub fn schema(&self) -> Schema {
        self.columns.iter().map(|column| (&column.field.name, column.field.ty)).collect()
    }

    /// Where each of our columns is in a file with this header.
    fn places(&self, header: &[String], file: &str) -> Result<Vec<usize>> {
        let refuse = |why: String| Error::backend(Code::Layout, format!("{file} {why}"));
        if header.is_empty() || (self.by_position && (!self.head.has_header || header.len() == self.columns.len())) {
            return Ok((0..self.columns.len()).collect());
        } else if self.by_position {
            return Err(refuse(format!(
                "has {}, and `columns` names {}",
                counted(header.len() as u64, "column"),
                self.columns.len()
            )));
        }
        let theirs: Schema = head::names(header).into_iter().map(|name| (name, Type::Text)).collect();
        let place = |(index, column): (usize, &TypedColumn)| match (theirs.get(index), column.field.name.trim()) {
            (Some(field), name) if field.name == name => Ok(index),
            (_, name) => {
                theirs.find(name).map_err(|_| refuse(format!("has no column `{name}`, which the first file has")))
            }
        };
        let places: Vec<usize> = self.columns.iter().enumerate().map(place).collect::<Result<_>>()?;
        let mut is_taken = vec![false; theirs.len()];
        places.iter().for_each(|&place| is_taken[place] = true);
        match is_taken.iter().position(|is_taken| !is_taken) {
            Some(extra) => Err(refuse(format!("has a column `{}`, which the first file has not", theirs[extra].name))),
            None => Ok(places),
        }
    }
}

impl TextFormat for TableFormat {
    fn begin(&self, chunker: &mut Chunker) -> Result<Box<dyn FileReader>> {
        let Head { dialect, cells } = chunker.read_head(|chunker| self.head.read(chunker))?;
        let columns =
            self.places(&cells, &chunker.file().name)?.into_iter().zip(self.columns.iter().cloned()).collect();
        Ok(Box::new(Arc::new(Table { dialect, columns, keeps_empty_rows: self.keeps_empty_rows })))
    }
}

impl FileReader for Arc<Table> {
    fn next(&mut self, chunker: &mut Chunker, size: Size) -> Result<Option<Parcel>> {
        let chunk = chunker.next(size.bytes, &mut |bytes| scan::cut(bytes, self.dialect, self.keeps_blank_lines()))?;
        let table = self.clone();
        Ok(chunk.map(|chunk| -> Parcel { Box::new(move || Ok(table.read(chunk))) }))
    }
}
