//! Which cells a trap's lines hold.

use std::sync::LazyLock;

use regex::bytes::Regex;
use serde::{Deserialize, Serialize};

use super::{TrapProps, TrapRecord, escape, stack::OUR_PACKAGE};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub element_trace: bool,
    pub message: bool,
    pub stack_trace: bool,
    pub line_delimiter: String,
    /// Cells are backslash-escaped, as only ours are.
    pub escaped: bool,
}

static ELEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"^[^\t]{1,300}\([^\t]+:\d+\)$"));
static OUR_ELEMENT: LazyLock<Regex> = LazyLock::new(|| pattern(r"\.(json|rs):\d+\)$"));
/// An exception's class, and later the first frame with the delimiter before it.
static STACK: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"^[\w$]+(?:\.[\w$]+)+.*?(\||\\[nt]|[^\w\s\\`]+?|\s)(?:\\t)?at \S[^|]*?\([^()]*\)"));

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed and tested")
}

impl Layout {
    pub fn ours(props: &TrapProps) -> Self {
        let TrapProps { element_trace, message, stack_trace, .. } = *props;
        Self { element_trace, message, stack_trace, line_delimiter: props.line_delimiter.clone(), escaped: true }
    }

    /// A guess from a file's first lines. The stack trace is the landmark: diagnostics can only come before it.
    pub fn detect(sample: &[u8]) -> Self {
        let lines = || {
            sample
                .split(|&byte| byte == b'\n')
                .take(200)
                .map(|line| line.split(|&byte| byte == b'\t').collect::<Vec<_>>())
        };
        for cells in lines() {
            let Some((index, found)) =
                cells.iter().take(3).enumerate().find_map(|(index, cell)| Some((index, STACK.captures(cell)?)))
            else {
                continue;
            };
            let escaped = cells[index].starts_with(OUR_PACKAGE.as_bytes());
            let element_trace = index == 2 || (index == 1 && ELEMENT.is_match(cells[0]));
            let delimiter = if escaped { escape::unescape(&found[1]) } else { found[1].to_vec() };
            let line_delimiter = String::from_utf8_lossy(&delimiter).into_owned();
            return Self {
                element_trace,
                message: index > usize::from(element_trace),
                stack_trace: true,
                line_delimiter,
                escaped,
            };
        }
        let first = lines().next().unwrap_or_default();
        let element_trace = first.first().is_some_and(|cell| ELEMENT.is_match(cell));
        let escaped = element_trace && OUR_ELEMENT.is_match(first[0]);
        Self { element_trace, message: false, stack_trace: false, line_delimiter: "|".into(), escaped }
    }

    pub fn read(&self, line: &[u8]) -> TrapRecord {
        self.split(line).unwrap_or_else(|| TrapRecord {
            arguments: vec![Some(line.to_vec())],
            is_raw: true,
            ..TrapRecord::default()
        })
    }

    fn split(&self, line: &[u8]) -> Option<TrapRecord> {
        let bytes = |cell: &[u8]| if self.escaped { escape::unescape(cell) } else { cell.to_vec() };
        let text = |cell: &[u8]| String::from_utf8_lossy(&bytes(cell)).into_owned();
        let mut cells = line.split(|&byte| byte == b'\t');
        let mut next_if = |present: bool| if present { cells.next().map(Some) } else { Some(None) };
        let element_trace = next_if(self.element_trace)?.map(text);
        let message = next_if(self.message)?.map(text);
        let stack_lines = next_if(self.stack_trace)?.map(|cell| match self.escaped {
            true => escape::split(cell, &self.line_delimiter),
            false => text(cell).split(&self.line_delimiter).map(str::to_owned).collect(),
        });
        let arguments = cells.map(|cell| (!self.escaped || cell != escape::NULL).then(|| bytes(cell))).collect();
        Some(TrapRecord { element_trace, message, stack_lines, arguments, note: None, is_raw: false })
    }
}
