//! Working out what a file is. This reads it, so it runs as a job.

use std::{fs::File, io::Read, path::PathBuf};

use crate::{
    error::{Error, Result},
    flow::Document,
    format::{COMPANION_SUFFIX, identity, with_suffix},
    suggest::{Answers, suggest},
    trap::Layout,
};

const SAMPLE_BYTES: u64 = 64 << 10;

pub enum Opened {
    /// With what was assumed in proposing it, if it was made for a data file.
    Flow(Box<Document>, Vec<String>),
    Trap(PathBuf),
}

pub fn open(path: PathBuf) -> Result<Opened> {
    let path = identity(&path);
    let mut sample = Vec::new();
    if !path.is_dir() {
        File::open(&path)
            .and_then(|file| file.take(SAMPLE_BYTES).read_to_end(&mut sample))
            .map_err(|error| Error::reading(&path, &error))?;
    }
    let (name, text) = (path.to_string_lossy(), String::from_utf8_lossy(&sample));
    if name.ends_with(".flow.json")
        || (name.ends_with(".json") && text.contains("\"nodes\"") && text.contains("\"kind\""))
    {
        return Document::load(&path).map(|document| Opened::Flow(Box::new(document), Vec::new()));
    }
    if name.ends_with(".trap") || with_suffix(&path, COMPANION_SUFFIX).exists() || Layout::detect(&sample).stack_trace {
        return Ok(Opened::Trap(path));
    }
    let mut suggestion = suggest(&path, Answers::default())?;
    suggestion.document.trap = Document::untitled().trap;
    Ok(Opened::Flow(Box::new(suggestion.document), suggestion.remarks))
}
