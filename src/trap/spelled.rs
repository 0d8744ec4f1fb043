use std::sync::Arc;

use super::{
    Failed, TrapProps,
    companion::{self, NOTE_PREFIX},
    escape,
};
use crate::format::InputFile;

/// Failures of one batch as their lines in traps and companions. Workers spell them, so that the commit only copies.
#[derive(Default)]
pub struct Spellings {
    bytes: Vec<u8>,
    /// The source and the file that the notes are about.
    input: Option<(String, Arc<InputFile>)>,
}

/// Where one failure's lines are.
#[derive(Clone, Copy)]
pub struct Spelled {
    line: usize,
    note: usize,
    end: usize,
    has_input: bool,
}

impl Spellings {
    pub fn for_failures(count: usize) -> Self {
        Self { bytes: Vec::with_capacity(if count == 0 { 0 } else { count.next_power_of_two() * 1024 }), input: None }
    }

    /// Of one failure alone.
    pub(super) fn of(failed: &Failed, props: &TrapProps) -> (Self, Spelled) {
        let mut spellings = Self::for_failures(1);
        let spelled = spellings.add(failed, props);
        (spellings, spelled)
    }

    pub fn add(&mut self, failed: &Failed, props: &TrapProps) -> Spelled {
        let (Failed { note, stack, .. }, bytes) = (failed, &mut self.bytes);
        let line = bytes.len();
        spell_line(failed, props, bytes);
        let (hash, note_start) = (companion::hash(&bytes[line..]), bytes.len() + 1);
        bytes.push(b'\n');
        bytes.extend_from_slice(NOTE_PREFIX.as_bytes());
        bytes.extend((0..16).rev().map(|digit| b"0123456789abcdef"[(hash >> (4 * digit)) as usize % 16]));
        bytes.push(b'"');
        note.spell((!props.stack_trace).then_some(stack), bytes);
        bytes.extend_from_slice(b"}\n");
        if self.input.is_none() {
            self.input = note.input.clone().map(|input| (note.source.clone(), input));
        }
        Spelled { line, note: note_start, end: bytes.len(), has_input: note.input.is_some() }
    }

    pub(super) fn line(&self, spelled: Spelled) -> &[u8] {
        &self.bytes[spelled.line..spelled.note]
    }

    pub(super) fn note(&self, spelled: Spelled) -> &[u8] {
        &self.bytes[spelled.note..spelled.end]
    }

    pub(super) fn input(&self, spelled: Spelled) -> Option<&(String, Arc<InputFile>)> {
        self.input.as_ref().filter(|_| spelled.has_input)
    }
}

fn spell_line(failed: &Failed, props: &TrapProps, line: &mut Vec<u8>) {
    let start = line.len();
    for (recorded, text) in [(props.element_trace, &failed.element_trace), (props.message, &failed.message)] {
        if recorded {
            escape::escape(text.as_bytes(), line);
            line.push(b'\t');
        }
    }
    if props.stack_trace {
        let (stack, mut from) = (&failed.stack, 0);
        let ends = memchr::memchr_iter(b'\n', stack.as_bytes()).chain([stack.len()]);
        let lines = ends.map(|end| &stack[std::mem::replace(&mut from, end + 1)..end]);
        let lines = lines.map(|text| if props.trim_lines { text.trim() } else { text });
        escape::join(lines, &props.line_delimiter, line);
        line.push(b'\t');
    }
    for argument in &failed.arguments {
        match argument {
            Some(bytes) => escape::escape(bytes, line),
            None => line.extend_from_slice(escape::NULL),
        }
        line.push(b'\t');
    }
    line.truncate(line.len().saturating_sub(1).max(start));
}
