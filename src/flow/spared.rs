//! The files that exporting a trap or a replay must leave alone.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Document, Overrides, as_run, clash::is_same};
use crate::{
    error::{Code, Error, Result},
    format::{COMPANION_SUFFIX, Listing, with_suffix},
    trap::TrapBook,
};

#[derive(Default)]
pub struct Spared(pub Vec<PathBuf>);

impl Spared {
    /// A trap's own files, and those of the run that wrote it.
    pub fn of_trap(book: &TrapBook) -> Self {
        let mut spared = Self::default();
        book.paths().for_each(|part| spared.0.extend([part.clone(), with_suffix(part, COMPANION_SUFFIX)]));
        let first = book.records(&[0][..book.count().min(1) as usize]).unwrap_or_default();
        for run in first.iter().filter_map(|record| Some(&record.part.header.as_ref()?.run)) {
            spared.0.extend(run.inputs.iter().flatten().map(|input| PathBuf::from(&input.path)));
            as_run(run).into_iter().for_each(|(document, overrides)| spared.add_flow(&document, &overrides));
        }
        spared
    }

    /// This goes by what the flow says, since one whose input has changed may not compile as far as its sinks.
    pub fn add_flow(&mut self, document: &Document, overrides: &Overrides) {
        let paths = overrides.paths(document);
        let traps = document.nodes.iter().filter_map(|node| node.trap.as_ref()?.get("path"));
        let named = document.nodes.iter().filter_map(|node| node.settings.get("path")).chain(traps);
        let named = named.chain(document.trap.iter().filter_map(|trap| trap.get("path"))).filter_map(Value::as_str);
        for path in named.filter_map(|written| paths.resolve(written).ok()) {
            let listed = Listing::of(&path).map(|listing| listing.files).unwrap_or_default();
            self.0.extend(listed.iter().map(|file| file.path.clone()).chain([path]));
        }
        self.0.extend(document.path.clone());
    }

    pub fn check(&self, path: &Path, advice: &str) -> Result<()> {
        if self.0.iter().any(|spared| is_same(path, spared)) {
            let message = format!("{} belongs to the flow or its trap; {advice}", path.display());
            return Err(Error::frontend(Code::PathClash, message));
        }
        Ok(())
    }
}
