use std::{io::Write, sync::Arc};

use super::{
    Failed, TrapProps,
    companion::{self, NOTE_PREFIX},
    escape,
};
use crate::format::InputFile;

/// A failure as its line in a trap and its line in the companion. Workers spell them, so that the commit only copies.
pub struct Spelled {
    bytes: Vec<u8>,
    line_len: usize,
    /// The source and the file that the note is about.
    pub(super) input: Option<(String, Arc<InputFile>)>,
}

impl Spelled {
    pub fn of(failed: &Failed, props: &TrapProps) -> Self {
        let Failed { note, stack, .. } = failed;
        let mut bytes = Vec::with_capacity(1024);
        spell_line(failed, props, &mut bytes);
        let (hash, line_len) = (companion::hash(&bytes), bytes.len() + 1);
        // Writing to memory cannot fail.
        let _ = write!(bytes, "\n{NOTE_PREFIX}{hash:016x}\"");
        let brace = bytes.len();
        let _ = serde_json::to_writer(&mut bytes, note);
        bytes[brace] = b',';
        bytes.pop();
        if !props.stack_trace {
            bytes.extend_from_slice(b",\"stack\":");
            crate::tuple::json::write_string(stack, &mut bytes);
        }
        bytes.extend_from_slice(b"}\n");
        Self { bytes, line_len, input: note.input.clone().map(|input| (note.source.clone(), input)) }
    }

    pub(super) fn line(&self) -> &[u8] {
        &self.bytes[..self.line_len]
    }

    pub(super) fn note(&self) -> &[u8] {
        &self.bytes[self.line_len..]
    }
}

fn spell_line(failed: &Failed, props: &TrapProps, line: &mut Vec<u8>) {
    for (recorded, text) in [(props.element_trace, &failed.element_trace), (props.message, &failed.message)] {
        if recorded {
            escape::escape(text.as_bytes(), line);
            line.push(b'\t');
        }
    }
    if props.stack_trace {
        let lines = failed.stack.split('\n').map(|text| if props.trim_lines { text.trim() } else { text });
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
    line.pop();
}
