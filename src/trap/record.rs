use std::{borrow::Cow, fmt::Write, sync::Arc};

use serde::Serialize;
use serde_json::{Value, json};

use super::{Note, Part, stack};

/// A failure on its way into a trap, with every diagnostic whether or not the trap records it.
#[derive(Clone, Debug, Default)]
pub struct Failed {
    pub element_trace: String,
    pub message: String,
    /// As Java would print it: one frame on each line, indented with a tab.
    pub stack: String,
    pub arguments: Vec<Option<Vec<u8>>>,
    pub note: Note,
}

impl Failed {
    /// Its root cause, with what varies masked.
    pub fn cause(&self) -> String {
        let caused_by =
            memchr::memmem::rfind(self.stack.as_bytes(), b"\nCaused by: ").map(|at| at + "\nCaused by: ".len());
        crate::error::message_pattern(caused_by.map_or(&self.message, |at| &self.stack[at..]))
    }
}

/// A record read from a trap file. A diagnostic that was not recorded is absent.
#[derive(Clone)]
pub struct TrapRecord {
    pub element_trace: Option<String>,
    pub message: Option<String>,
    pub stack_lines: Option<Vec<String>>,
    pub arguments: Vec<Option<Vec<u8>>>,
    /// The node, or failing that the element trace. Empty if neither is known.
    pub element: String,
    pub root_cause: Option<RootCause>,
    /// What the companion file adds.
    pub note: Option<Note>,
    /// It did not fit the file's layout, so its one argument is the whole of it.
    pub is_raw: bool,
    /// An argument holds a bare line break. What follows that could also be a stray line.
    pub has_joined_lines: bool,
    /// The file that it is in, and the line where it starts.
    pub part: Arc<Part>,
    pub trap_line: u64,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RootCause {
    pub class: String,
    pub message: Option<String>,
}

impl TrapRecord {
    /// The stack trace from the trap, or else from its companion.
    pub fn stack(&self) -> Vec<&str> {
        match (&self.stack_lines, self.note.as_ref().and_then(|note| note.stack.as_ref())) {
            (Some(lines), _) => lines.iter().map(String::as_str).collect(),
            (None, Some(stack)) => stack.lines().collect(),
            (None, None) => Vec::new(),
        }
    }

    /// Why it failed, in the fewest words that the trap has.
    pub fn cause(&self) -> Option<&str> {
        let root = self.root_cause.as_ref();
        root.map(|root| root.message.as_deref().unwrap_or(&root.class)).or(self.message.as_deref())
    }

    /// The source record's file and line, if they are known.
    pub fn source_position(&self) -> Option<(Option<&str>, u64)> {
        if let Some(note) = &self.note {
            return Some((note.file.as_deref(), note.line));
        }
        // Our traces end in it, before any cause.
        let lines =
            self.stack_lines.iter().flatten().filter(|_| self.part.layout().escaped).map(|line| line.trim_start());
        let last = lines.take_while(|line| !line.starts_with("Caused by: ")).last()?;
        let (file, line) = stack::frame(last.strip_prefix("at ")?)?.1.rsplit_once(':')?;
        Some((Some(file), line.parse().ok()?))
    }

    /// The same, or else its own place in the trap.
    pub fn position(&self) -> (Option<Cow<'_, str>>, u64) {
        match self.source_position() {
            Some((file, line)) => (file.map(Cow::from), line),
            None => (Some(self.part.path.to_string_lossy()), self.trap_line),
        }
    }

    /// What the companion or the header calls an argument.
    pub fn argument_name(&self, index: usize) -> Option<&String> {
        match &self.note {
            _ if self.is_raw => None,
            Some(note) => note.fields.get(index),
            None => self.part.layout().argument_names().nth(index),
        }
    }

    pub fn argument_texts(&self) -> impl Iterator<Item = Option<Cow<'_, str>>> {
        self.arguments.iter().map(|argument| argument.as_deref().map(readable))
    }

    /// What `trapline traps --json` prints.
    pub fn to_json(&self) -> Value {
        let (file, line) = self.position();
        let mut json = json!({
            "element_trace": self.element_trace,
            "message": self.message,
            "stack_lines": self.stack_lines,
            "arguments": self.argument_texts().collect::<Vec<_>>(),
            "root_cause": self.root_cause,
            "file": file,
            "line": line,
        });
        if let Some(note) = &self.note {
            (json["node"], json["fields"]) = (json!(note.node), json!(note.fields));
        }
        for (mark, _) in
            [("raw", self.is_raw), ("joined_lines", self.has_joined_lines)].iter().filter(|(_, is_set)| *is_set)
        {
            json[mark] = json!(true);
        }
        json
    }

    /// For writing it into another trap.
    pub fn into_failed(self) -> Failed {
        let stack = stack::multi_line(&self.stack()).trim_end().to_owned();
        let outermost = stack.lines().next().and_then(|line| Some(line.split_once(": ")?.1.to_owned()));
        Failed {
            element_trace: self.element_trace.unwrap_or(self.element),
            message: self.message.or(outermost).unwrap_or_default(),
            stack,
            arguments: self.arguments,
            note: Note { stack: None, ..self.note.unwrap_or_default() },
        }
    }
}

/// Bytes as text, with any that are not UTF-8 spelled as `\xFF`.
pub fn readable(bytes: &[u8]) -> Cow<'_, str> {
    if let Ok(text) = simdutf8::basic::from_utf8(bytes) {
        return text.into();
    }
    let mut text = String::new();
    for piece in bytes.utf8_chunks() {
        text.push_str(piece.valid());
        piece.invalid().iter().for_each(|byte| write!(text, "\\x{byte:02X}").unwrap_or_default());
    }
    text.into()
}
