//! Keeps a run from writing over what it reads, or twice to one file.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use super::Plan;
use crate::{
    error::{Code, Error, Result},
    format::{COMPANION_SUFFIX, Destination, PARTIAL_SUFFIX, STANDARD_STREAM, identity, with_suffix},
};

/// Something that a run writes.
#[derive(Clone, Copy, PartialEq)]
pub enum Writer {
    Sink(usize),
    Trap(usize),
}

impl Plan {
    /// Each sink and trap that may not write where it means to, with the reason.
    pub(super) fn clashes(&self) -> Vec<(Writer, Error)> {
        let written = self.written();
        let clash = |(index, (writer, path, _)): (usize, &(Writer, PathBuf, bool))| {
            let is_side_file = written[index].2;
            let outcome =
                self.check_not_written(path, &written[..index]).and_then(|()| self.check_not_read(path, is_side_file));
            outcome.err().map(|error| (*writer, error))
        };
        let mut clashes: Vec<_> = written.iter().enumerate().filter_map(clash).collect();
        clashes.dedup_by_key(|(writer, _)| *writer);
        clashes
    }

    /// Checks a further file that is to be written, such as a report.
    pub fn check_extra_output(&self, path: &Path) -> Result<()> {
        self.check_not_written(path, &self.written()).and_then(|()| self.check_not_read(path, false))
    }

    /// The flow's own file, and all that it reads and writes.
    pub fn files(&self) -> Vec<PathBuf> {
        let read = self
            .nodes
            .iter()
            .flat_map(|node| &node.reads)
            .flat_map(|listing| &listing.files)
            .map(|file| file.path.clone());
        self.written()
            .into_iter()
            .map(|(_, path, _)| path)
            .chain(read)
            .chain(self.run.flow_path.iter().map(Into::into))
            .collect()
    }

    /// Whether a sink writes to a stream, from which rows cannot be taken back.
    pub(crate) fn is_piped(&self) -> bool {
        self.nodes.iter().filter_map(|node| node.writes.as_deref()).any(Destination::is_stream)
    }

    /// The folders that it writes files in.
    pub fn folders(&self) -> BTreeSet<PathBuf> {
        let files =
            self.written().into_iter().filter(|(_, path, is_side_file)| !is_side_file && !Destination::is_stream(path));
        files.filter_map(|(_, path, _)| Some(identity(&path).parent()?.to_owned())).collect()
    }

    /// Every path written, and whether it is a side file, which folders and globs skip.
    fn written(&self) -> Vec<(Writer, PathBuf, bool)> {
        let sinks = self
            .nodes
            .iter()
            .enumerate()
            .filter_map(|(index, node)| Some((Writer::Sink(index), node.writes.clone()?, false)));
        let traps = self.traps.iter().enumerate().flat_map(|(index, trap)| {
            let partial = with_suffix(&trap.path, PARTIAL_SUFFIX);
            let sides = [with_suffix(&trap.path, COMPANION_SUFFIX), with_suffix(&partial, COMPANION_SUFFIX), partial];
            let sides = sides.into_iter().filter(|_| !Destination::is_stream(&trap.path)).map(|path| (path, true));
            [(trap.path.clone(), false)]
                .into_iter()
                .chain(sides)
                .map(move |(path, is_side)| (Writer::Trap(index), path, is_side))
        });
        sinks.chain(traps).collect()
    }

    fn check_not_written(&self, path: &Path, written: &[(Writer, PathBuf, bool)]) -> Result<()> {
        let Some((writer, ..)) = written.iter().find(|(_, other, _)| is_same(path, other)) else { return Ok(()) };
        let name = match writer {
            Writer::Sink(node) => format!("`{}`", self.nodes[*node].id),
            Writer::Trap(_) => "a trap".into(),
        };
        Err(clash(path, &format!("is also written by {name}")))
    }

    fn check_not_read(&self, path: &Path, is_side_file: bool) -> Result<()> {
        if Destination::is_stream(path) {
            return Ok(());
        }
        if self.run.flow_path.as_ref().is_some_and(|flow| is_same(path, Path::new(flow))) {
            return Err(clash(path, "is the flow file itself"));
        }
        let reads = |listing: &crate::format::Listing| match is_side_file {
            true => listing.has(path),
            // A folder of parts is replaced whole.
            false
                if let Some(folder) = path.is_dir().then(|| identity(path))
                    && listing.files.iter().any(|file| identity(&file.path).starts_with(&folder)) =>
            {
                true
            }
            false => listing.includes(path),
        };
        match self.nodes.iter().find(|node| node.reads.as_ref().is_some_and(reads)) {
            Some(node) => Err(clash(path, &format!("is among the inputs of `{}`; write it somewhere else", node.id))),
            None => Ok(()),
        }
    }
}

pub(super) fn is_same(a: &Path, b: &Path) -> bool {
    if Destination::is_stream(a) || Destination::is_stream(b) {
        return a == b && a == Path::new(STANDARD_STREAM);
    }
    identity(a) == identity(b) || same_file::is_same_file(a, b).unwrap_or(false)
}

fn clash(path: &Path, why: &str) -> Error {
    Error::frontend(Code::PathClash, format!("{} {why}", path.display()))
}
