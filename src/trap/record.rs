use super::Note;

/// A failure on its way into a trap, with every diagnostic whether or not the trap records it.
#[derive(Clone, Debug)]
pub struct Failed {
    pub element_trace: String,
    pub message: String,
    /// As Java would print it: one frame on each line, indented with a tab.
    pub stack: String,
    pub arguments: Vec<Option<Vec<u8>>>,
    pub note: Note,
}

/// A record read from a trap file. A diagnostic that was not recorded is absent.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrapRecord {
    pub element_trace: Option<String>,
    pub message: Option<String>,
    pub stack_lines: Option<Vec<String>>,
    pub arguments: Vec<Option<Vec<u8>>>,
    /// What the companion file adds.
    pub note: Option<Note>,
    /// The line did not fit the file's layout, so its one argument is the whole of it.
    pub is_raw: bool,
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
}
