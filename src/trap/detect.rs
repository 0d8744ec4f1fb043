//! Working out a layout from a trap's first bytes, since nothing in the file says what it is.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::{
    Corrections, Layout, TrapProps, escape,
    layout::DIAGNOSTICS,
    splitter::{Splitter, is_element},
    stack::OUR_PACKAGE,
};

pub const SAMPLE_BYTES: usize = 64 << 10;
const DELIMITERS: [u8; 5] = [b'\t', b',', b';', b'|', 1];

/// What lies between two frames.
static BETWEEN_FRAMES: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?s-u)at [\w$./<>-]+\([^()]*\)(.{1,16}?)(?:\t|\\t)*(?:at [\w$./<>-]+\(|\.\.\. \d+ more)")
});
static BEFORE_FRAME: LazyLock<Regex> = LazyLock::new(|| pattern(r"(?-u)([^\w \t])\t*at [\w$./<>]+\("));
/// How Cascading's own messages start or end.
static KNOWN_MESSAGE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?-u)failed executing operation|^unable to (?:read from|sink into|parse input)|^could not (?:match pattern|evaluate)",
    )
});

fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("the pattern is fixed and tested")
}

/// Whether a file that starts so is a trap beyond reasonable doubt.
pub fn is_trap(sample: &[u8]) -> bool {
    let layout = detect(sample, "", &Corrections::default());
    let is_named = layout.names().iter().any(|name| DIAGNOSTICS.contains(&name.as_str()));
    // A log may hold Java's traces too, but as they are printed.
    is_named || layout.element_trace || (layout.stack_trace && !layout.line_delimiter.contains('\n'))
}

/// The layout that fits best, among those that agree with what the user said. `name` is the file's.
pub fn detect(sample: &[u8], name: &str, said: &Corrections) -> Layout {
    let sample = &sample[..memchr::memrchr(b'\n', sample).map_or(sample.len(), |end| end + 1)];
    let joint = [&BETWEEN_FRAMES, &BEFORE_FRAME].iter().find_map(|regex| Some(regex.captures(sample)?[1].to_vec()));
    let usual = if name.to_lowercase().contains(".csv") { b',' } else { b'\t' };
    let delimiters = said.delimiter.map_or_else(|| [&[usual][..], &DELIMITERS].concat(), |delimiter| vec![delimiter]);
    let guesses = delimiters.into_iter().map(|delimiter| with_delimiter(sample, delimiter, joint.as_deref(), said));
    // The earliest of the best.
    let best = guesses.rev().max_by_key(|(_, evidence)| *evidence);
    best.map_or_else(|| Layout::ours(&TrapProps::default()), |(layout, _)| layout)
}

/// The best layout with this delimiter, and how much speaks for it.
fn with_delimiter(sample: &[u8], delimiter: u8, joint: Option<&[u8]>, said: &Corrections) -> (Layout, usize) {
    let mut layout = said.applied_to(Layout {
        delimiter,
        quote: uses_quotes(sample, delimiter).then_some(b'"'),
        line_delimiter: joint.map_or("|".into(), |joint| String::from_utf8_lossy(joint).into()),
        escaped: false,
        ..Layout::ours(&TrapProps::default())
    });
    let plain = Splitter::new(Layout { element_trace: false, message: false, stack_trace: false, ..layout.clone() });
    let lines = sample.split_inclusive(|byte| *byte == b'\n').take(400);
    let mut rows: Vec<Vec<&[u8]>> = lines.map(|line| plain.cells(without_ending(line)).collect()).collect();
    let has_header = said.header.unwrap_or_else(|| starts_with_header(&rows));
    let mut body = sample;
    if has_header && !rows.is_empty() {
        let names = rows.remove(0).into_iter().map(|name| String::from_utf8_lossy(name).trim().to_owned());
        layout.header = Some(Some(names.collect::<Vec<_>>()).filter(|names| *names != [""]).unwrap_or_default());
        body = memchr::memchr(b'\n', sample).map_or(&[], |end| &sample[end + 1..]);
    }
    let named = DIAGNOSTICS.map(|wanted| layout.names().iter().any(|name| name == wanted));
    let elements = rows.iter().filter(|row| is_element(row[0])).count();
    let mut evidence = layout.names().len().saturating_sub(1);
    if named.contains(&true) {
        [layout.element_trace, layout.message, layout.stack_trace] = named;
        evidence += 1 << 20;
    } else {
        let with_stack = |message| {
            said.applied_to(Layout { element_trace: elements > 0, message, stack_trace: true, ..layout.clone() })
        };
        let stacked = [true, false].map(with_stack).into_iter().map(|layout| (stacks_found(body, &layout), layout));
        match stacked.into_iter().find(|(count, _)| *count > 0) {
            Some((count, stacked)) => (layout, evidence) = (stacked, evidence + (count << 10)),
            None => {
                layout.element_trace = elements > 0 && (is_element(rows[0][0]) || elements * 2 > rows.len());
                let second = |row: &Vec<&[u8]>| {
                    row.get(usize::from(layout.element_trace)).is_some_and(|it| KNOWN_MESSAGE.is_match(it))
                };
                layout.message = rows.iter().any(second);
                evidence += rows.iter().filter(|row| row.len() > 1 && (is_element(row[0]) || second(row))).count() << 4;
            }
        }
    }
    (settle_spelling(said.applied_to(layout), &rows, body, said), evidence)
}

fn without_ending(line: &[u8]) -> &[u8] {
    let line = line.strip_suffix(b"\n").unwrap_or(line);
    line.strip_suffix(b"\r").unwrap_or(line)
}

/// How many records have a stack trace where the layout expects it, beyond doubt.
fn stacks_found(body: &[u8], layout: &Layout) -> usize {
    let splitter = Splitter::new(layout.clone());
    let is_sure = |record: &&super::framing::Extent| {
        splitter.split(&body[record.bytes.clone()]).is_some_and(|cells| {
            let stack = cells.stack.unwrap_or_default();
            // Our escapes can differ between a message and its copy.
            let is_ours = stack.starts_with(OUR_PACKAGE.as_bytes());
            let has_frames = splitter.syntax.next_structure(stack).is_some();
            is_ours
                || if layout.message {
                    cells.copy_len.is_some() && (has_frames || layout.element_trace)
                } else {
                    has_frames
                }
        })
    };
    splitter.records(body).0.iter().filter(|record| !record.is_stray).filter(is_sure).count()
}

/// Whether cells are escaped, and how a null is written.
fn settle_spelling(mut layout: Layout, rows: &[Vec<&[u8]>], body: &[u8], said: &Corrections) -> Layout {
    let stack_at = usize::from(layout.element_trace) + usize::from(layout.message);
    let is_ours = |row: &Vec<&[u8]>| match layout.stack_trace {
        true => row.get(stack_at).is_some_and(|stack| stack.starts_with(OUR_PACKAGE.as_bytes())),
        false => {
            layout.element_trace
                && [".json:", ".rs:"].iter().any(|end| memchr::memmem::find(row[0], end.as_bytes()).is_some())
        }
    };
    if layout.delimiter == b'\t' && rows.iter().any(is_ours) {
        let line_delimiter = String::from_utf8_lossy(&escape::unescape(layout.line_delimiter.as_bytes())).into();
        return said.applied_to(Layout { escaped: true, quote: None, line_delimiter, ..layout });
    }
    let splitter = Splitter::new(layout.clone());
    let (mut has_word, mut has_empty, mut is_proven) = (false, false, false);
    for cells in splitter.records(body).0.iter().filter_map(|record| splitter.split(&body[record.bytes.clone()])) {
        is_proven |= cells.message == Some(b"null") && cells.copy_len.is_some() && splitter.message(&cells).is_none();
        for cell in cells.arguments.into_iter().flat_map(|arguments| splitter.cells(arguments)).chain(cells.message) {
            (has_word, has_empty) = (has_word || cell == b"null", has_empty || cell.is_empty());
        }
    }
    let may_be_text_line = layout.delimiter == b'\t' && layout.quote.is_none() && layout.header.is_none();
    layout.spells_null = may_be_text_line && (is_proven || (has_word && !has_empty));
    layout
}

/// With quoting on, every quote is doubled or wraps a cell.
fn uses_quotes(sample: &[u8], delimiter: u8) -> bool {
    let is_edge = |byte: Option<&u8>| byte.is_none_or(|byte| [delimiter, b'\r', b'\n'].contains(byte));
    let (mut at, mut doubled_around_text, mut wraps_delimiter, mut opened) = (0, false, false, None);
    while let Some(start) = memchr::memchr(b'"', &sample[at..]).map(|found| at + found) {
        let end = start + sample[start..].iter().take_while(|byte| **byte == b'"').count();
        match ((end - start) % 2 == 1, opened) {
            (false, _) => doubled_around_text |= sample.get(end).is_some_and(u8::is_ascii_alphanumeric),
            (true, None) if is_edge(sample[..start].last()) => opened = Some(end),
            (true, Some(open)) if is_edge(sample.get(end)) => {
                (wraps_delimiter, opened) = (wraps_delimiter || sample[open..start].contains(&delimiter), None)
            }
            (true, _) => return false,
        }
        at = end;
    }
    delimiter != b'\t' || doubled_around_text || wraps_delimiter
}

fn starts_with_header(rows: &[Vec<&[u8]>]) -> bool {
    let Some((first, rest)) = rows.split_first() else { return false };
    let is_name = |cell: &[u8]| {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || !byte.is_ascii() || b"_- .".contains(byte);
        cell.first().is_some_and(|first| !first.is_ascii_digit()) && cell.iter().all(is_plain)
    };
    let is_number_column = |index: usize| {
        let numbers =
            rest.iter().filter(|row| row.get(index).and_then(|cell| cell.first()).is_some_and(u8::is_ascii_digit));
        numbers.count() * 10 >= rest.len() * 9
    };
    let is_alike = |row: &Vec<&[u8]>| row.len() == first.len();
    let tops_a_table = first.len() > 1 && rest.first().is_some_and(is_alike) && (0..first.len()).any(is_number_column);
    *first == [b""]
        || first.iter().any(|cell| DIAGNOSTICS.iter().any(|name| name.as_bytes() == *cell))
        || (first.iter().all(|cell| is_name(cell)) && tops_a_table)
}
