//! How a trap file's records are spelled.

use serde::{Deserialize, Serialize};

use super::TrapProps;
use crate::error::Result;

/// What Cascading calls the diagnostics in a header, in their usual order.
pub const DIAGNOSTICS: [&str; 3] = ["element-trace", "throwable-message", "throwable-stacktrace"];

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Layout {
    pub element_trace: bool,
    pub message: bool,
    pub stack_trace: bool,
    pub line_delimiter: String,
    /// Cells are backslash-escaped, as only ours are.
    pub escaped: bool,
    // Ours never vary in the rest, so a companion leaves it out.
    #[serde(skip, default = "tab")]
    pub delimiter: u8,
    #[serde(skip)]
    pub quote: Option<u8>,
    /// The names on each file's first line, if that is a header. A blank one has none.
    #[serde(skip)]
    pub header: Option<Vec<String>>,
    /// A null is the word `null`, rather than an empty cell.
    #[serde(skip)]
    pub spells_null: bool,
}

fn tab() -> u8 {
    b'\t'
}

/// What the user says of a layout. The rest is detected.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Corrections {
    pub element_trace: Option<bool>,
    pub message: Option<bool>,
    pub stack_trace: Option<bool>,
    pub line_delimiter: Option<String>,
    pub delimiter: Option<u8>,
    pub quote: Option<Option<u8>>,
    pub header: Option<bool>,
}

impl Layout {
    pub fn ours(props: &TrapProps) -> Self {
        Self {
            element_trace: props.element_trace,
            message: props.message,
            stack_trace: props.stack_trace,
            line_delimiter: props.line_delimiter.clone(),
            escaped: true,
            delimiter: tab(),
            quote: None,
            header: None,
            spells_null: false,
        }
    }

    pub fn diagnostics(&self) -> [bool; 3] {
        [self.element_trace, self.message, self.stack_trace]
    }

    pub fn names(&self) -> &[String] {
        self.header.as_deref().unwrap_or_default()
    }

    /// What the header calls the arguments.
    pub fn argument_names(&self) -> impl Iterator<Item = &String> {
        self.names().iter().filter(|name| !DIAGNOSTICS.contains(&name.as_str()))
    }

    /// Whether the header puts a diagnostic anywhere but in its usual place.
    pub(super) fn is_shuffled(&self) -> bool {
        let named = || self.names().iter().filter(|name| DIAGNOSTICS.contains(&name.as_str()));
        let rank = |name: &String| DIAGNOSTICS.iter().position(|known| known == name);
        !named().is_sorted_by_key(rank) || !named().eq(self.names().iter().take(named().count()))
    }

    /// `element, message and stack trace; separated by tabs; lines joined by "|"`.
    pub fn describe(&self) -> String {
        let names = ["element trace", "message", "stack trace"].into_iter().zip(self.diagnostics());
        let present: Vec<&str> = names.filter(|(_, is_present)| *is_present).map(|(name, _)| name).collect();
        let parts = [
            Some(if present.is_empty() { "no diagnostics".into() } else { present.join(", ") }),
            Some(match self.delimiter {
                b'\t' => "cells separated by tabs".into(),
                other => format!("cells separated by {:?}", char::from(other)),
            }),
            self.stack_trace.then(|| format!("frames joined by {:?}", self.line_delimiter)),
            self.quote.map(|quote| format!("quoted with {}", char::from(quote).escape_default().last().unwrap_or('"'))),
            self.header.as_ref().map(|_| "a header".into()),
        ];
        parts.into_iter().flatten().collect::<Vec<String>>().join("; ")
    }
}

impl Corrections {
    /// Takes a `cascading.trap.*` property. Those that leave no mark on the layout are only checked.
    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let mut props = TrapProps::default();
        props.set(key, value)?;
        match TrapProps::KEYS.iter().position(|(known, _)| *known == key) {
            Some(0) => self.element_trace = Some(props.element_trace),
            Some(1) => self.message = Some(props.message),
            Some(2) => self.stack_trace = Some(props.stack_trace),
            Some(5) => self.line_delimiter = Some(props.line_delimiter),
            _ => {}
        }
        Ok(())
    }

    /// The layout with what was said of its diagnostics and delimiters.
    pub(super) fn applied_to(&self, layout: Layout) -> Layout {
        Layout {
            element_trace: self.element_trace.unwrap_or(layout.element_trace),
            message: self.message.unwrap_or(layout.message),
            stack_trace: self.stack_trace.unwrap_or(layout.stack_trace),
            line_delimiter: self.line_delimiter.clone().filter(|it| !it.is_empty()).unwrap_or(layout.line_delimiter),
            delimiter: self.delimiter.unwrap_or(layout.delimiter),
            quote: self.quote.unwrap_or(layout.quote),
            ..layout
        }
    }
}
