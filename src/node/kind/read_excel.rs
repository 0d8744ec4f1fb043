use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use schemars::JsonSchema;
use serde::Deserialize;

use super::{
    table::{Sample, TableFormat, TableSettings},
    text_source::{FileReader, Opened, PlaceFields, TextFormat, TextSource},
};
use crate::{
    error::Result,
    format::{
        Encoding, InputFile,
        chunk::Chunker,
        excel::{PROBED_ROWS, Sheet},
    },
    node::{Build, Category, Info, Inputs, Node, Parcel, Shape, Size, settings::InPath},
};

#[derive(Deserialize, JsonSchema)]
pub struct ReadExcel {
    /// An `.xlsx`, `.xls`, `.xlsb` or `.ods` file, or a folder or glob of them.
    path: InPath,
    /// The sheet's name. By default the first that is not hidden.
    sheet: Option<String>,
    #[serde(flatten)]
    table: TableSettings,
    #[serde(flatten)]
    place: PlaceFields,
}

impl Node for ReadExcel {
    const INFO: Info = Info {
        name: "read_excel",
        label: "Read Excel",
        category: Category::Read,
        inputs: Inputs::None,
        about: "Reads one sheet as a table, with the same rules as CSV. Formulas give their last saved values.",
        example: r#"{"path": "orders.xlsx", "sheet": "March", "skip": 2, "types": {"placed": "date"}}"#,
    };

    fn summary(&self) -> String {
        super::file_name(&self.path)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let (listing, head) = (build.files(&self.path)?, self.table.head(Some(b','), Some(b'"')));
        let limit = PROBED_ROWS.saturating_add(head.skip.try_into().unwrap_or(u32::MAX / 2));
        let sample = |file: &Arc<InputFile>| {
            Sheet::read(file, self.sheet.as_deref(), Some(limit)).map(|sheet| Sample {
                file: file.clone(),
                bytes: sheet.csv,
                is_whole: true,
            })
        };
        let table = self.table.format(build, head, listing.files.iter().map(sample))?;
        self.place.declare(build, table.schema());
        Some(TextSource::new(listing, self.place, Workbooks { table, sheet: self.sheet }).into_shape())
    }
}

struct Workbooks {
    table: TableFormat,
    sheet: Option<String>,
}

impl TextFormat for Workbooks {
    fn begin(&self, chunker: &mut Chunker) -> Result<Box<dyn FileReader>> {
        self.table.begin(chunker)
    }

    fn open(&self, file: &Arc<InputFile>, _: Option<Encoding>, progress: Arc<AtomicU64>) -> Result<Opened> {
        let sheet = Sheet::read(file, self.sheet.as_deref(), None);
        if file.path.is_file() && !file.is_unchanged() {
            return Err(file.changed());
        }
        let sheet = sheet?;
        let (len, before) = (sheet.csv.len() as u64, progress.fetch_add(file.size(), Ordering::Relaxed));
        let (mut chunker, rows) = sheet.into_chunker(file);
        let reader = ByRow {
            table: self.begin(&mut chunker)?,
            rows: Arc::new(rows),
            before,
            scale: file.size() as f64 / len.max(1) as f64,
        };
        Ok((chunker, Box::new(reader)))
    }
}

/// Restates positions in the CSV as rows of the sheet, and as progress through its file.
struct ByRow {
    table: Box<dyn FileReader>,
    rows: Arc<Vec<u32>>,
    before: u64,
    scale: f64,
}

impl FileReader for ByRow {
    fn next(&mut self, chunker: &mut Chunker, size: Size) -> Result<Option<Parcel>> {
        let Some(parcel) = self.table.next(chunker, size)? else { return Ok(None) };
        let (rows, progress) = (self.rows.clone(), self.before + (chunker.offset() as f64 * self.scale).round() as u64);
        Ok(Some(Box::new(move || {
            let mut records = parcel()?;
            let first = std::mem::take(&mut records.provenance.first_line) as usize - 1;
            let lines = records.provenance.text.iter_mut().flat_map(|text| text.lines.iter_mut().flatten());
            lines.for_each(|line| *line = rows[first + *line as usize]);
            records.provenance.progress = progress;
            Ok(records)
        })))
    }
}
