//! A run of whole records in one of a trap's files, which any thread can read.

use std::{
    borrow::Cow,
    ops::Range,
    sync::{Arc, LazyLock},
};

use regex::bytes::Regex;
use serde::Deserialize;

use super::{
    Note, Part, RootCause, TrapRecord,
    companion::Inputs,
    framing::Extent,
    readable,
    splitter::Cells,
    stack::{StackSyntax, Thrown},
};
use crate::error::Result;

/// For the traces that a companion holds.
static PRINTED: LazyLock<StackSyntax> = LazyLock::new(|| StackSyntax::new("\n", false));

#[derive(Clone)]
pub struct Block {
    pub part: Arc<Part>,
    pub(super) range: Range<u64>,
    /// Its last record may be unfinished, if the file is still being written.
    pub(super) may_grow: bool,
    pub(super) notes: Vec<NoteRun>,
    pub(super) inputs: Arc<Inputs>,
}

/// Notes that lie side by side in the companion, as their records do in the block.
#[derive(Clone)]
pub(super) struct NoteRun {
    records: Range<u32>,
    bytes: Range<u64>,
}

impl NoteRun {
    pub fn add(runs: &mut Vec<Self>, record: u32, bytes: Range<u64>) {
        match runs.last_mut().filter(|run| run.records.end == record && run.bytes.end == bytes.start) {
            Some(run) => (run.records.end, run.bytes.end) = (record + 1, bytes.end),
            None => runs.push(Self { records: record..record + 1, bytes }),
        }
    }
}

/// A block in memory, with its records found.
pub struct Loaded {
    pub block: Block,
    buffer: Vec<u8>,
    records: Vec<Extent>,
    /// Where each record's note is in the buffer. Empty if the trap has no companion.
    notes: Vec<Range<usize>>,
    pub lines: u32,
}

/// What decides a record's group.
#[derive(Default)]
pub struct Gist<'a> {
    /// The node, or failing that the element trace.
    pub element: Cow<'a, [u8]>,
    pub class: Cow<'a, [u8]>,
    pub message: Option<Cow<'a, [u8]>>,
    pub is_raw: bool,
}

#[derive(Deserialize)]
struct Brief<'a> {
    #[serde(borrow)]
    node: Cow<'a, str>,
    stack: Option<String>,
}

impl Block {
    pub(super) fn new(part: Arc<Part>, range: Range<u64>, may_grow: bool) -> Self {
        Self { part, range, may_grow, notes: Vec::new(), inputs: Arc::default() }
    }

    pub fn starts_file(&self) -> bool {
        self.range.start == 0
    }

    /// `buffer` is one that an earlier block is done with, if there is one.
    pub fn load(&self, mut buffer: Vec<u8>) -> Result<Loaded> {
        let mut end = self.part.text.read(self.range.clone(), &mut buffer, 0)?;
        let has_header = self.starts_file() && self.part.layout().header.is_some();
        let skipped = if has_header { memchr::memchr(b'\n', &buffer[..end]).map_or(end, |at| at + 1) } else { 0 };
        let (mut records, lines) = self.part.splitter.records(&buffer[skipped..end]);
        for record in records.iter_mut().filter(|_| has_header) {
            (record.bytes, record.first_line) =
                (record.bytes.start + skipped..record.bytes.end + skipped, record.first_line + 1);
        }
        let mut notes = vec![0..0; if self.notes.is_empty() { 0 } else { records.len() }];
        for run in &self.notes {
            let base = end;
            end = self.part.notes.read(run.bytes.clone(), &mut buffer, base)?;
            let mut start = base;
            let ends = memchr::memchr_iter(b'\n', &buffer[base..end]).map(|at| base + at);
            for (note, end) in notes.iter_mut().skip(run.records.start as usize).zip(ends) {
                (*note, start) = (start..end, end + 1);
            }
        }
        Ok(Loaded { block: self.clone(), buffer, records, notes, lines: lines + u32::from(has_header) })
    }
}

impl Loaded {
    pub fn len(&self) -> usize {
        self.records.len()
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
    }

    pub fn into_buffer(self) -> Vec<u8> {
        self.buffer
    }

    fn bytes(&self, index: usize) -> &[u8] {
        &self.buffer[self.records[index].bytes.clone()]
    }

    fn cells(&self, index: usize) -> Option<Cells<'_>> {
        self.block.part.splitter.split(self.bytes(index)).filter(|_| !self.records[index].is_stray)
    }

    fn note<'a, T: Deserialize<'a>>(&'a self, index: usize) -> Option<T> {
        serde_json::from_slice(&self.buffer[self.notes.get(index)?.clone()]).ok()
    }

    pub fn gist(&self, index: usize) -> Gist<'_> {
        let Some(cells) = self.cells(index) else { return Gist { is_raw: true, ..Gist::default() } };
        let (splitter, brief) = (&self.block.part.splitter, self.note::<Brief>(index));
        let decoded = |(class, message)| (splitter.decode(class), Option::map(message, |it| splitter.decode(it)));
        let owned = |(class, message): Thrown| (class.to_vec().into(), message.map(|it| it.to_vec().into()));
        let (class, message) = match (cells.stack, brief.as_ref().and_then(|brief| brief.stack.as_ref())) {
            (Some(stack), _) => match splitter.syntax.last_cause(stack, cells.copy_len.unwrap_or(0)) {
                Some(cause) => decoded(cause),
                None if cells.copy_len.is_some() => {
                    (decoded(splitter.syntax.thrown(stack)).0, splitter.message(&cells))
                }
                None => decoded(splitter.syntax.thrown(stack)),
            },
            (None, Some(stack)) => {
                owned(PRINTED.last_cause(stack.as_bytes(), 0).unwrap_or_else(|| PRINTED.thrown(stack.as_bytes())))
            }
            (None, None) => (Cow::default(), splitter.message(&cells)),
        };
        let element = match (brief.map(|brief| brief.node), cells.element) {
            (Some(Cow::Borrowed(node)), _) => node.as_bytes().into(),
            (Some(Cow::Owned(node)), _) => node.into_bytes().into(),
            (None, Some(trace)) if splitter.layout.escaped => {
                trace.split(|byte| *byte == b'(').next().unwrap_or(trace).into()
            }
            (None, _) => splitter.element(&cells).unwrap_or_default(),
        };
        Gist { element, class, message, is_raw: false }
    }

    /// Whether a diagnostic, an argument or the source record matches.
    pub fn matches(&self, index: usize, wanted: &Regex) -> bool {
        let Some(cells) = self.cells(index) else { return wanted.is_match(self.bytes(index)) };
        let splitter = &self.block.part.splitter;
        let diagnostics =
            [cells.element, cells.message, cells.stack].into_iter().flatten().map(|cell| splitter.decode(cell));
        let in_note = |note: Note| {
            let stack = note.stack.as_deref().map(|stack| stack.as_bytes().to_vec());
            note.raw_bytes().into_iter().chain(stack).any(|text| wanted.is_match(&text))
        };
        splitter.arguments(&cells).flatten().chain(diagnostics).any(|text| wanted.is_match(&text))
            || self.note(index).is_some_and(in_note)
    }

    /// `first_line` is the block's, in its file.
    pub fn record(&self, index: usize, first_line: u64) -> TrapRecord {
        let (part, gist) = (self.block.part.clone(), self.gist(index));
        let text = |bytes: Cow<[u8]>| readable(&bytes).into_owned();
        let cells = self.cells(index);
        let mut note: Option<Note> = self.note(index);
        if let Some(note) = &mut note {
            note.input = self.block.inputs.get(&(note.source.clone(), note.file.clone().unwrap_or_default())).cloned();
        }
        let arguments = match &cells {
            // A record with no cells at all is spelled as one with an empty cell is.
            Some(_) if self.bytes(index).is_empty() && note.as_ref().is_some_and(|note| note.fields.is_empty()) => {
                Vec::new()
            }
            Some(cells) => part.splitter.arguments(cells).map(|argument| argument.map(Cow::into_owned)).collect(),
            None => vec![Some(self.bytes(index).to_vec())],
        };
        TrapRecord {
            element_trace: cells.and_then(|cells| part.splitter.element(&cells)).map(text),
            message: cells.and_then(|cells| part.splitter.message(&cells)).map(text),
            stack_lines: cells.and_then(|cells| part.splitter.stack_lines(&cells)),
            arguments,
            element: text(gist.element),
            root_cause: (!gist.class.is_empty())
                .then(|| RootCause { class: text(gist.class), message: gist.message.map(text) }),
            note,
            is_raw: gist.is_raw,
            has_joined_lines: self.has_joined_lines(index),
            trap_line: first_line + u64::from(self.records[index].first_line),
            part,
        }
    }

    /// Whether a line break in its arguments had no quotes around it, so that it could also be followed by a stray line.
    pub fn has_joined_lines(&self, index: usize) -> bool {
        let splitter = &self.block.part.splitter;
        let has_bare_break = |mut rest: &[u8]| loop {
            let (cell, next) = splitter.cell(rest);
            match next {
                _ if cell.as_ptr() == rest.as_ptr() && cell.contains(&b'\n') => return true,
                Some(next) => rest = next,
                None => return false,
            }
        };
        self.records[index].is_long && self.cells(index).and_then(|cells| cells.arguments).is_some_and(has_bare_break)
    }
}
