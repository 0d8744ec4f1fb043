//! Working out what a file is. This reads it, so it runs as a job.

use std::{fs::File, io::Read, path::PathBuf};

use crate::{
    error::{Error, Result},
    flow::{Document, Overrides, as_run},
    format::{COMPANION_SUFFIX, identity},
    suggest::{Answers, suggest},
    trap::{Blocks, Corrections, is_trap_at},
};

const SAMPLE_BYTES: u64 = 64 << 10;

#[derive(Default)]
pub struct Opened {
    /// What the user opened.
    pub path: PathBuf,
    /// Absent for a trap that knows of no flow.
    pub flow: Option<Document>,
    pub overrides: Overrides,
    /// The flow is not what its file holds.
    pub is_unsaved: bool,
    pub trap: Option<PathBuf>,
    /// What was assumed in opening it.
    pub remarks: Vec<String>,
}

pub fn open(path: PathBuf, overrides: Overrides) -> Result<Opened> {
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
        return Document::load(&path).map(|flow| Opened { path, flow: Some(flow), overrides, ..Opened::default() });
    }
    if let Some(trap) =
        name.strip_suffix(COMPANION_SUFFIX).map(PathBuf::from).or_else(|| is_trap_at(&path).then(|| path.clone()))
    {
        return open_trap(trap, overrides);
    }
    let mut suggestion = suggest(&path, Answers::default())?;
    let untitled = Document::untitled();
    (suggestion.document.trap, suggestion.document.properties) = (untitled.trap, untitled.properties);
    Ok(Opened { path, flow: Some(suggestion.document), overrides, remarks: suggestion.remarks, ..Opened::default() })
}

/// One of ours brings its flow as that is now, with what the run was given and then what `given` adds.
pub fn open_trap(path: PathBuf, given: Overrides) -> Result<Opened> {
    let first = Blocks::open(std::slice::from_ref(&path), &Corrections::default())?.next_block()?;
    let mut opened = Opened { path: identity(&path), trap: Some(identity(&path)), ..Opened::default() };
    let Some((then, mut overrides)) = first.and_then(|block| as_run(&block.part.header.as_ref()?.run).ok()) else {
        return Ok(Opened { overrides: given, ..opened });
    };
    overrides.properties.extend(given.properties);
    if !given.parameters.is_empty() {
        (overrides.parameters, overrides.working_folder) = (given.parameters, given.working_folder);
    }
    let now = then.path.as_deref().map(Document::load);
    if let Some(Err(error)) = &now {
        opened.remarks.push(format!("This is the flow as it was run, from the trap's companion: {}", error.message));
    }
    let now = now.and_then(Result::ok);
    Ok(Opened { is_unsaved: now.is_none(), flow: now.or(Some(then)), overrides, ..opened })
}
