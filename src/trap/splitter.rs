//! One record's cells.
//!
//! Cascading escapes nothing, so a message may hold the delimiter. But the stack trace starts with a copy of the
//! message, which shows where that ends, and a trace ends with a frame.

use std::borrow::Cow;

use memchr::{memchr, memmem};

use super::{Layout, escape, layout::DIAGNOSTICS, stack::StackSyntax};

/// A record's cells as the file spells them, less any quotes around them.
#[derive(Clone, Copy, Default)]
pub struct Cells<'a> {
    pub element: Option<&'a [u8]>,
    pub message: Option<&'a [u8]>,
    pub stack: Option<&'a [u8]>,
    /// How much of the stack is the outermost class and its copy of the message, if they agree.
    pub copy_len: Option<usize>,
    /// All of them, not yet split.
    pub arguments: Option<&'a [u8]>,
}

pub struct Splitter {
    pub layout: Layout,
    pub syntax: StackSyntax,
    /// Where the header puts each diagnostic, if that is unusual.
    places: Option<[Option<usize>; 3]>,
}

impl Splitter {
    pub fn new(layout: Layout) -> Self {
        let place = |wanted: &str| layout.names().iter().position(|name| name == wanted);
        Self {
            syntax: StackSyntax::new(&layout.line_delimiter, layout.escaped),
            places: layout.is_shuffled().then(|| DIAGNOSTICS.map(place)),
            layout,
        }
    }

    /// Whether a record's first line can be told by its looks.
    pub fn has_landmarks(&self) -> bool {
        !self.layout.escaped && self.places.is_none() && (self.layout.element_trace || self.layout.stack_trace)
    }

    /// Nothing if the record does not fit the layout.
    pub fn split<'a>(&self, record: &'a [u8]) -> Option<Cells<'a>> {
        let Layout { element_trace, message, stack_trace, escaped, .. } = self.layout;
        if let Some(places) = self.places {
            let cells: Vec<&[u8]> = self.cells(record).collect();
            let [element, message, stack] = places.map(|place| cells.get(place?).copied());
            let found = Cells { element, message, stack, copy_len: None, arguments: Some(record) };
            return (cells.len() == self.layout.names().len()).then_some(found);
        }
        let mut found = Cells { arguments: Some(record), ..Cells::default() };
        let mut take = |is_present: bool| match is_present {
            true => {
                found.arguments.map(|rest| self.cell(rest)).map(|(cell, rest)| (Some(cell), found.arguments = rest).0)
            }
            false => Some(None),
        };
        let element = take(element_trace)?;
        if escaped || !stack_trace {
            (found.message, found.stack) = (take(message)?, take(stack_trace)?);
            let fits = escaped || element.is_none_or(is_element);
            return fits.then_some(Cells { element, ..found });
        }
        let rest = found.arguments?;
        let (text, start, copy_len) = if message { self.find_stack(rest, rest.len())? } else { (rest, 0, None) };
        let (stack, arguments) = self.stack_cell(&rest[start..], copy_len)?;
        Some(Cells { element, message: message.then_some(text), stack: Some(stack), copy_len, arguments })
    }

    /// The first cell, and what follows its delimiter.
    pub fn cell<'a>(&self, bytes: &'a [u8]) -> (&'a [u8], Option<&'a [u8]>) {
        if let Some(close) = self.closing_quote(bytes)
            && bytes.get(close + 1).is_none_or(|next| *next == self.layout.delimiter)
        {
            return (&bytes[1..close], bytes.get(close + 2..));
        }
        memchr(self.layout.delimiter, bytes).map_or((bytes, None), |end| (&bytes[..end], Some(&bytes[end + 1..])))
    }

    pub fn cells<'a>(&self, bytes: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
        std::iter::successors(Some(self.cell(bytes)), |(_, rest)| rest.map(|rest| self.cell(rest)))
            .map(|(cell, _)| cell)
    }

    /// Quotes are doubled in every cell, wrapped or not, so only an odd number of them opens one.
    pub fn closing_quote(&self, bytes: &[u8]) -> Option<usize> {
        let quote =
            self.layout.quote.filter(|quote| bytes.iter().take_while(|byte| *byte == quote).count() % 2 == 1)?;
        let mut at = 1;
        loop {
            at += memchr(quote, &bytes[at..])?;
            if bytes.get(at + 1) != Some(&quote) {
                return Some(at);
            }
            at += 2;
        }
    }

    fn without_opening_quote<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        if bytes.first() == self.layout.quote.as_ref() { bytes.get(1..).unwrap_or_default() } else { bytes }
    }

    /// The length of the class name, if a stack trace can start here.
    pub fn class_at(&self, bytes: &[u8]) -> Option<usize> {
        let stack = self.without_opening_quote(bytes);
        let len = super::stack::class_len(stack)?;
        (stack[len..].starts_with(b":") || self.may_follow_message(&stack[len..])).then_some(len)
    }

    fn may_follow_message(&self, rest: &[u8]) -> bool {
        let ends_cell = |rest: &[u8]| {
            rest.first().is_none_or(|&next| {
                [self.layout.delimiter, b'\r', b'\n'].contains(&next) || Some(next) == self.layout.quote
            })
        };
        match rest.strip_prefix(self.syntax.delimiter()) {
            Some(line) => {
                self.syntax.starts_structure(line) || (self.syntax.delimiter().ends_with(b"\n") && ends_cell(line))
            }
            None => ends_cell(rest),
        }
    }

    /// The message that `bytes` start with, where the stack trace after it starts, and the length of its copy.
    /// The trace must start within `limit`.
    pub fn find_stack<'a>(&self, bytes: &'a [u8], limit: usize) -> Option<(&'a [u8], usize, Option<usize>)> {
        let (mut message, mut rest) = self.cell(bytes);
        let mut unconfirmed = None;
        while let Some(stack) = rest.filter(|stack| bytes.len() - stack.len() <= limit) {
            let start = bytes.len() - stack.len();
            if let Some(class) = self.class_at(stack) {
                if let Some(len) = self.copy_len(message, self.without_opening_quote(stack), class, |_| {}) {
                    return Some((message, start, Some(len)));
                }
                // An exception may print itself in its own way.
                unconfirmed.get_or_insert((message, start, None));
            }
            rest = self.cell(stack).1;
            message = &bytes[..bytes.len() - rest.map_or(0, |rest| rest.len() + 1)];
        }
        unconfirmed
    }

    /// How much of `stack` is its class and then `message`. `on_break` hears where the message's own lines are joined.
    fn copy_len(&self, message: &[u8], stack: &[u8], class: usize, mut on_break: impl FnMut(usize)) -> Option<usize> {
        let Some(copy) = stack[class..].strip_prefix(b":") else {
            return matches!(message, b"" | b"null").then_some(class);
        };
        let mut rest = copy.strip_prefix(b" ").unwrap_or(copy);
        let mut unread = Some(message);
        while let Some(text) = unread {
            let end = memchr::memchr2(b'\r', b'\n', text).unwrap_or(text.len());
            // The lines of the copy may have been trimmed.
            let line = &text[..end];
            rest = [line, line.trim_ascii_end(), line.trim_ascii()].iter().find_map(|line| rest.strip_prefix(*line))?;
            unread = text.get(end + 1 + usize::from(text[end..].starts_with(b"\r\n"))..);
            if unread.is_some() {
                on_break(stack.len() - rest.len());
                rest = rest.strip_prefix(self.syntax.delimiter())?;
            }
        }
        self.may_follow_message(rest).then(|| stack.len() - rest.len())
    }

    fn stack_cell<'a>(&self, bytes: &'a [u8], copy_len: Option<usize>) -> Option<(&'a [u8], Option<&'a [u8]>)> {
        let mut at = copy_len.or_else(|| self.class_at(bytes))?;
        if self.layout.quote.is_some_and(|quote| bytes[0] == quote) {
            return Some(self.cell(bytes));
        }
        let (syntax, joint) = (&self.syntax, self.syntax.delimiter());
        loop {
            let Some(end) = memchr(self.layout.delimiter, &bytes[at..]).map(|found| at + found) else {
                return Some((bytes, None));
            };
            let (before, after) = bytes.split_at(end);
            let is_indent = before.ends_with(joint) && syntax.starts_structure(after);
            let is_joint = after.strip_prefix(joint).is_some_and(|line| syntax.starts_structure(line));
            let goes_on = match () {
                () if is_indent || is_joint => Some(1 + after[1..].iter().take_while(|byte| **byte == b'\t').count()),
                () if syntax.ends_with_frame(before) => None,
                // The delimiter is inside a cause's message, if more of the trace follows.
                () => syntax.next_structure(after).map(|len| len.max(1)),
            };
            match goes_on {
                Some(len) => at = end + len,
                None => return Some((before, Some(&after[1..]))),
            }
        }
    }

    /// The bytes that a cell stands for.
    pub fn decode<'a>(&self, cell: &'a [u8]) -> Cow<'a, [u8]> {
        match self.layout.quote {
            _ if self.layout.escaped && memchr(b'\\', cell).is_some() => escape::unescape(cell).into(),
            Some(quote) if memmem::find(cell, &[quote; 2]).is_some() => {
                let mut is_second = false;
                let is_kept = |byte: &u8| {
                    is_second = *byte == quote && !is_second;
                    is_second || *byte != quote
                };
                cell.iter().copied().filter(is_kept).collect()
            }
            _ => cell.into(),
        }
    }

    fn value<'a>(&self, cell: &'a [u8]) -> Option<Cow<'a, [u8]>> {
        let null: &[u8] = match self.layout {
            Layout { escaped: true, .. } => escape::NULL,
            Layout { spells_null: true, .. } => b"null",
            _ => b"",
        };
        (cell != null).then(|| self.decode(cell))
    }

    pub fn element<'a>(&self, cells: &Cells<'a>) -> Option<Cow<'a, [u8]>> {
        self.value(cells.element?)
    }

    pub fn message<'a>(&self, cells: &Cells<'a>) -> Option<Cow<'a, [u8]>> {
        match cells.stack.zip(cells.copy_len) {
            // The copy tells a null from a message that only looks like one.
            Some((stack, len)) => stack[..len].contains(&b':').then(|| self.decode(cells.message.unwrap_or_default())),
            None => self.value(cells.message?),
        }
    }

    pub fn arguments<'a>(&self, cells: &Cells<'a>) -> impl Iterator<Item = Option<Cow<'a, [u8]>>> {
        let is_argument = |(index, _): &(usize, _)| self.places.is_none_or(|places| !places.contains(&Some(*index)));
        let all = cells.arguments.into_iter().flat_map(|arguments| self.cells(arguments));
        all.enumerate().filter(is_argument).map(|(_, cell)| self.value(cell))
    }

    pub fn stack_lines(&self, cells: &Cells) -> Option<Vec<String>> {
        let (stack, joint) = (cells.stack?, self.syntax.delimiter());
        if self.layout.escaped {
            return Some(escape::split(stack, &self.layout.line_delimiter));
        }
        let (mut ends, copied) = (Vec::new(), cells.copy_len.unwrap_or(0));
        if let (Some(message), Some(class), 1..) = (cells.message, super::stack::class_len(stack), copied) {
            self.copy_len(message, stack, class, |end| ends.push(end));
        }
        ends.extend(memmem::find_iter(&stack[copied..], joint).map(|end| copied + end));
        // Java ends the last line too, which shows where the lines were left as they were.
        if ends.last().is_none_or(|last| last + joint.len() < stack.len()) {
            ends.push(stack.len());
        }
        let starts = [0].into_iter().chain(ends.iter().map(|end| end + joint.len()));
        Some(starts.zip(&ends).map(|(start, &end)| super::readable(&self.decode(&stack[start..end])).into()).collect())
    }
}

/// Whether it is one stack frame, such as `a.B.c(B.java:7)` or `parse() @ a.B.c(B.java:7)`.
pub fn is_element(cell: &[u8]) -> bool {
    let (Some(inside), Some(open)) = (cell.strip_suffix(b")"), memchr(b'(', cell)) else { return false };
    if let Some(frame) = cell[open..].strip_prefix(b"() @ ").filter(|_| cell.len() < 2000) {
        return is_element(frame);
    }
    let (name, location) = (&cell[..open], &inside[open + 1..]);
    let digits = location.iter().rev().take_while(|byte| byte.is_ascii_digit()).count();
    let is_place = (digits > 0 && location[..location.len() - digits].ends_with(b":"))
        || matches!(location, b"Unknown Source" | b"Native Method" | [.., b'.', b'j', b'a', b'v', b'a']);
    is_place && !name.is_empty() && memchr::memchr3(b' ', b'\t', b',', name).is_none()
}
