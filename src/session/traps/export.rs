use std::{io::Write, path::Path};

use serde_json::json;

use crate::{
    error::{Code, Error, Result},
    flow::Spared,
    format::{Destination, Staged},
    node::{Registry, custom::open_for_write},
    trap::{Columns, TrapBook, TrapRecord},
    tuple::{Type, Value},
};

/// Writes records as Excel, CSV or JSON Lines, by the file's name. In a table every cell is text.
pub fn export_records(book: &TrapBook, records: &[u32], path: &Path) -> Result<()> {
    Spared::of_trap(book).check(path, "export to another file")?;
    let name = path.to_string_lossy().to_lowercase();
    let each = |visit: &mut dyn FnMut(TrapRecord) -> Result<()>| {
        book.visit(records.iter().copied(), |_, record| visit(record))
    };
    let kind = match name.trim_end_matches(".gz").trim_end_matches(".zst").rsplit('.').next() {
        Some("xlsx") => "write_excel",
        Some("csv" | "tsv") => "write_csv",
        Some("jsonl" | "ndjson" | "json") => {
            let (staged, unwritable) = (Staged::create(path)?, |error| Error::writing(path, &error));
            let mut out = Destination::new(path, Box::new(staged.file()?)).map_err(unwritable)?;
            each(&mut |record| writeln!(out, "{}", record.to_json()).map_err(unwritable))?;
            return out.finish().map_err(unwritable).and_then(|()| staged.publish());
        }
        _ => {
            return Err(Error::frontend(
                Code::Usage,
                format!("{} must end in .xlsx, .csv, .tsv or .jsonl", path.display()),
            ));
        }
    };
    let mut columns = Columns::default();
    each(&mut |record| {
        columns.admit(&record);
        Ok(())
    })?;
    let schema = columns.schema().names().map(|name| (name, Type::Text)).collect();
    let settings = json!({"path": path.to_string_lossy()});
    let mut table = open_for_write(&Registry::default(), kind, &settings, schema)?;
    each(&mut |record| table.add(columns.row(&record).iter().map(|value| Value::from(value.to_text()))))?;
    table.close()
}
