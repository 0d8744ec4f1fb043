//! Making sense of a Java-style stack trace.

use memchr::memmem;
use wide::u8x16;

use crate::tuple::bytes::{wide_word, within_range};

/// The prefix of our own exception classes, by which a trap without its companion is known to be ours.
pub const OUR_PACKAGE: &str = "trapline.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Line<'a> {
    /// The first line, or one that starts with `Caused by:` or `Suppressed:`.
    Thrown {
        relation: Relation,
        class: &'a str,
        message: Option<&'a str>,
    },
    Frame {
        name: &'a str,
        location: &'a str,
    },
    /// `... 16 more`.
    Elided(&'a str),
    /// A further line of a message.
    Text(&'a str),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    Outermost,
    Cause,
    Suppressed,
}

pub fn parse<'a>(lines: &[&'a str]) -> Vec<Line<'a>> {
    lines.iter().enumerate().map(|(index, line)| classify(line, index == 0)).collect()
}

pub fn classify(line: &str, is_first: bool) -> Line<'_> {
    let thrown = |relation, text| {
        let (class, message) =
            str::split_once(text, ": ").map_or((text, None), |(class, message)| (class, Some(message)));
        Line::Thrown { relation, class: class.trim_end_matches(':'), message }
    };
    let text = line.trim_start();
    if is_first {
        thrown(Relation::Outermost, text)
    } else if let Some(rest) = text.strip_prefix("Caused by: ") {
        thrown(Relation::Cause, rest)
    } else if let Some(rest) = text.strip_prefix("Suppressed: ") {
        thrown(Relation::Suppressed, rest)
    } else if let Some((name, location)) = text.strip_prefix("at ").and_then(frame) {
        Line::Frame { name, location }
    } else if text.starts_with("... ") && text.ends_with(" more") {
        Line::Elided(text)
    } else {
        Line::Text(line)
    }
}

/// `name(location)` in its two parts. A name in backticks may hold brackets of its own, and so may a location.
pub fn frame(text: &str) -> Option<(&str, &str)> {
    let inside = text.strip_suffix(')')?;
    let open = if inside.starts_with('`') { inside.rfind("`(")? + 1 } else { inside.find('(')? };
    Some((&inside[..open], &inside[open + 1..]))
}

/// The length of the class name that `bytes` start with.
pub(super) fn class_len(bytes: &[u8]) -> Option<usize> {
    let (mut len, mut name_start) = (0, 0);
    for lane in bytes.chunks(16).map(|lane| u8x16::from_array(wide_word(lane).to_le_bytes())) {
        let is = |byte: u8| lane.simd_eq(u8x16::splat(byte));
        let in_name = within_range(lane | u8x16::splat(0x20), b'a'..=b'z')
            | within_range(lane, b'0'..=b'9')
            | is(b'.')
            | is(b'_')
            | is(b'$');
        let run = in_name.to_bitmask().trailing_ones();
        name_start =
            (is(b'.').to_bitmask() & ((1 << run) - 1)).checked_ilog2().map_or(name_start, |dot| len + dot as usize + 1);
        len += run as usize;
        if run < 16 {
            break;
        }
    }
    let (class, name) = (&bytes[..len], &bytes[name_start..len]);
    let is_packaged = name.len() < len && class[0].is_ascii_alphabetic() && name.iter().any(u8::is_ascii_lowercase);
    let is_class = is_packaged || name.ends_with(b"Exception") || name.ends_with(b"Error");
    (is_class && name.first()?.is_ascii_uppercase()).then_some(len)
}

/// Finds its way in a trace whose lines are still joined, which is much quicker than splitting them all.
pub struct StackSyntax {
    joint: memmem::Finder<'static>,
    last_joint: memmem::FinderRev<'static>,
    is_escaped: bool,
}

impl StackSyntax {
    pub fn new(line_delimiter: &str, is_escaped: bool) -> Self {
        let joint = if is_escaped { super::escape::escaped(line_delimiter.as_bytes()) } else { line_delimiter.into() };
        Self {
            joint: memmem::Finder::new(&joint).into_owned(),
            last_joint: memmem::FinderRev::new(&joint).into_owned(),

            is_escaped,
        }
    }

    /// As the file spells it.
    pub fn delimiter(&self) -> &[u8] {
        self.joint.needle()
    }

    fn unindented<'a>(&self, mut line: &'a [u8]) -> &'a [u8] {
        while let Some(rest) = line.strip_prefix(if self.is_escaped { &b"\\t"[..] } else { b"\t" }) {
            line = rest;
        }
        line
    }

    /// Whether the line that starts here is the trace's own, rather than part of a message.
    pub fn starts_structure(&self, line: &[u8]) -> bool {
        match self.unindented(line) {
            [b'a', b't', b' ', b'`', ..] => true,
            [b'a', b't', b' ', frame @ ..] => match memchr::memchr3(b'(', b' ', b'\n', frame).map(|at| frame[at]) {
                Some(b' ') if self.is_escaped => frame.contains(&b'('),
                next => next == Some(b'('),
            },
            [b'.', b'.', b'.', b' ', digit, ..] => digit.is_ascii_digit(),
            other => other.starts_with(b"Caused by: ") || other.starts_with(b"Suppressed: "),
        }
    }

    /// Where the delimiter before the next such line is.
    pub fn next_structure(&self, bytes: &[u8]) -> Option<usize> {
        let is_real =
            |at: &usize| self.starts_structure(&bytes[at + self.delimiter().len()..]) && self.is_joint(bytes, *at);
        self.joint.find_iter(bytes).find(is_real)
    }

    fn is_joint(&self, bytes: &[u8], at: usize) -> bool {
        !self.is_escaped || bytes[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 0
    }

    pub fn ends_with_frame(&self, stack: &[u8]) -> bool {
        let stack = stack.strip_suffix(self.delimiter()).unwrap_or(stack);
        let last = self.last_joint.rfind(stack).map(|at| self.unindented(&stack[at + self.delimiter().len()..]));
        matches!(last, Some([b'a', b't', b' ', .., b')'] | [b'.', b'.', b'.', .., b'm', b'o', b'r', b'e']))
    }

    /// The innermost cause's class and message, if the trace has a cause. Its first `skip` bytes are known to be a message.
    /// A suppressed exception's causes are indented, and so are passed over unless the lines were trimmed.
    pub fn last_cause<'a>(&self, stack: &'a [u8], skip: usize) -> Option<Thrown<'a>> {
        let stack = &stack[skip..];
        // Searching back for one rare letter is several times quicker than for the words.
        let is_cause = |end: &usize| {
            let line = stack.get(..*end).and_then(|before| before.strip_suffix(b"Caused by: "));
            line.and_then(|line| line.strip_suffix(self.delimiter()))
                .is_some_and(|before| self.is_joint(stack, before.len()))
        };
        let end = memchr::memrchr_iter(b'y', stack).map(|at| at + "y: ".len()).find(is_cause)?;
        Some(self.thrown(&stack[end..]))
    }

    /// The class and message that a trace starts with.
    pub fn thrown<'a>(&self, stack: &'a [u8]) -> Thrown<'a> {
        let whole = stack.strip_suffix(self.delimiter()).unwrap_or(stack);
        let text = self.next_structure(stack).map_or(whole, |end| &stack[..end]);
        match memchr::memchr(b':', text) {
            Some(colon) => (&text[..colon], Some(text[colon + 1..].strip_prefix(b" ").unwrap_or(&text[colon + 1..]))),
            None => (text, None),
        }
    }
}

/// A class and its message.
pub type Thrown<'a> = (&'a [u8], Option<&'a [u8]>);

/// Whether a frame is of Java itself or of a framework, and so is rarely where the fault lies.
pub fn is_framework(frame_name: &str) -> bool {
    const PACKAGES: [&str; 8] =
        ["java.", "javax.", "jdk.", "sun.", "scala.", "cascading.", "org.apache.", "org.codehaus."];
    PACKAGES.iter().any(|package| frame_name.starts_with(package))
}

/// The trace as Java prints it, with each frame indented on a line of its own.
pub fn multi_line(lines: &[&str]) -> String {
    let indented = |(line, kind): (&&str, Line)| match kind {
        Line::Frame { .. } | Line::Elided(_) | Line::Thrown { relation: Relation::Suppressed, .. }
            if !line.starts_with('\t') =>
        {
            format!("\t{line}\n")
        }
        _ => format!("{line}\n"),
    };
    lines.iter().zip(parse(lines)).map(indented).collect()
}

/// `java.lang.NumberFormatException` as `NumberFormatException`.
pub fn short_class(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}
