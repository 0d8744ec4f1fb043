use std::{collections::VecDeque, sync::Arc};

use schemars::JsonSchema;
use serde::Deserialize;

use super::text_source::PlaceFields;
use crate::{
    error::{Code, Error, Result},
    format::{
        InputFile, Records,
        parquet::{
            ParquetFile, Stripe,
            read::{Reader, StoredBatch, StoredColumn},
        },
    },
    node::{
        Build, Category, Feed, Info, Inputs, Node, Parcel, Shape, Size, Source, Split,
        settings::{FieldRef, InPath, List},
    },
    tuple::{Faults, Field, Schema, parallel},
};

#[derive(Deserialize, JsonSchema)]
pub struct ReadParquet {
    /// A file, a folder or a glob. Columns are matched by name from file to file.
    path: InPath,
    /// The columns to read. By default all. One that the flow never uses costs nothing, though a time outside the years 0 to 9999 in it still fails its row.
    columns: Option<List<FieldRef>>,
    #[serde(flatten)]
    place: PlaceFields,
}

impl Node for ReadParquet {
    const INFO: Info = Info {
        name: "read_parquet",
        label: "Read Parquet",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Reads Parquet with its own types. Lists, structs and maps become `json`, and bytes that are not text become `\\x` and hexadecimal.",
        example: r#"{"path": "orders/", "columns": ["id", "price"]}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        // Jobs leave an empty `_SUCCESS` beside their parts.
        let mut files = build.files(&self.path)?.files;
        files.retain(|file| file.fingerprint.is_none() || file.size() > 0);
        let unusable = || {
            Error::frontend(
                Code::InputUnreadable,
                "Parquet is read from its end, so it needs a file that is not empty and not a pipe",
            )
        };
        let first = files.first().filter(|file| file.fingerprint.is_some()).ok_or_else(unusable);
        let all = build.check("path", first.and_then(ParquetFile::open))?.schema;
        let mut schema = if self.columns.is_some() { Schema::default() } else { all.clone() };
        for name in self.columns.iter().flat_map(|names| names.iter()) {
            schema.set(name, all[build.check("columns", all.find(name))?].ty);
        }
        self.place.declare(build, schema.clone());
        Some(Shape::Source(Arc::new(ParquetSource {
            files,
            schema,
            wants_all: self.columns.is_none(),
            place: self.place,
        })))
    }
}

#[derive(Clone)]
struct ParquetSource {
    files: Vec<Arc<InputFile>>,
    schema: Schema,
    wants_all: bool,
    place: PlaceFields,
}

impl Source for ParquetSource {
    fn open(&self) -> Box<dyn Feed> {
        self.open_split(Split::WHOLE)
    }

    fn splits(&self, bytes: u64, _: Size) -> Result<Vec<Split>> {
        Split::of_files(self.files.iter().map(|file| file.size()), bytes, |_| Ok(Vec::new()))
    }

    fn open_split(&self, Split { from, to }: Split) -> Box<dyn Feed> {
        let files = self.files[from.file..to.file.min(self.files.len())].to_vec();
        Box::new(ParquetFeed { source: Self { files, ..self.clone() }, next_file: 0, open: None })
    }
}

struct ParquetFeed {
    source: ParquetSource,
    next_file: usize,
    open: Option<OpenFile>,
}

struct OpenFile {
    file: Arc<ParquetFile>,
    columns: Arc<[StoredColumn]>,
    /// The stripe at hand, and a few more that idle workers can start on.
    readers: VecDeque<Arc<Reader>>,
    stripes: std::vec::IntoIter<Stripe>,
    next_batch: u64,
    bytes_before: u64,
}

impl OpenFile {
    fn next(&mut self, rows: usize) -> Option<Arc<StoredBatch>> {
        loop {
            for stripe in self.stripes.by_ref().take(parallel::threads() - self.readers.len()) {
                let reader = Reader::new(self.file.clone(), stripe, self.columns.clone(), rows);
                self.readers.back().map(|last| last.next.get_or_init(|| Arc::downgrade(&reader)));
                self.readers.push_back(reader);
            }
            if let Some(stored) = self.readers.front()?.batch(self.next_batch) {
                self.next_batch += 1;
                return Some(stored);
            }
            self.readers.pop_front();
            self.next_batch = 0;
        }
    }
}

impl ParquetSource {
    fn open_file(&self, index: usize, rows: usize) -> Result<OpenFile> {
        let (file, bytes_before) =
            (self.files[index].clone(), self.files[..index].iter().map(|file| file.size()).sum());
        let parquet = ParquetFile::open(&file)?;
        let misfit = |why: String| Error::backend(Code::Layout, format!("{} {why}", file.name));
        let column = |Field { name, ty }: &Field| match parquet
            .schema
            .find(name)
            .map(|column| (column, parquet.schema[column].ty))
        {
            Ok((column, found)) if found == *ty => Ok(column),
            Ok((_, found)) => Err(misfit(format!("has `{name}` as {found}, and the first file has it as {ty}"))),
            Err(_) => Err(misfit(format!("has no column `{name}`, which the first file has"))),
        };
        let columns: Vec<usize> = self.schema.iter().map(column).collect::<Result<_>>()?;
        if self.wants_all && parquet.schema.len() > columns.len() {
            return Err(misfit("has more columns than the first file; name those to read in `columns`".into()));
        }
        // Otherwise a recording of many small files would keep them all open.
        let (is_small, row_bytes) = (parquet.rows() <= rows as u64, parquet.row_bytes());
        let stored = |place| StoredColumn::new(place, is_small || parquet.may_fail(place), row_bytes[place]);
        let columns = columns.into_iter().map(stored).collect();
        let (stripes, readers) = (parquet.stripes().into_iter(), VecDeque::new());
        Ok(OpenFile { file: parquet.into(), columns, readers, stripes, next_batch: 0, bytes_before })
    }
}

impl Feed for ParquetFeed {
    fn next(&mut self, size: Size) -> Result<Option<Parcel>> {
        // Narrow rows decode so quickly that handing over short batches would take a large share of the time.
        let batch_rows = size.rows * (8 / self.source.schema.len().max(1)).clamp(1, 4);
        loop {
            if let Some(open) = &mut self.open
                && let Some(stored) = open.next(batch_rows)
            {
                let (file, rows, bytes_before) = (open.file.input.clone(), open.file.rows(), open.bytes_before);
                return Ok(Some(self.source.place.fill(Box::new(move || {
                    let mut faults = Faults::default();
                    let (batch, first) = (stored.read(&mut faults)?, stored.first_row());
                    let share = (first + batch.len() as u64) as f64 / rows as f64;
                    let mut records = Records::numbered(batch, faults, first + 1);
                    records.provenance.progress = bytes_before + (file.size() as f64 * share) as u64;
                    records.provenance.file = Some(file);
                    Ok(records)
                }))));
            }
            if self.next_file == self.source.files.len() {
                return Ok(None);
            }
            self.open = Some(self.source.open_file(self.next_file, size.rows)?);
            self.next_file += 1;
        }
    }

    fn continues(&self) -> bool {
        self.open.as_ref().is_some_and(|open| open.readers.front().is_some_and(|it| it.continues(open.next_batch)))
    }
}
