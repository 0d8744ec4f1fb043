//! Making sense of a Java-style stack trace.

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

/// The class and message of the innermost cause.
pub fn root_cause<'a>(lines: &[&'a str]) -> Option<(&'a str, Option<&'a str>)> {
    lines.iter().enumerate().rev().find_map(|(index, line)| match classify(line, index == 0) {
        Line::Thrown { relation: Relation::Outermost | Relation::Cause, class, message } => Some((class, message)),
        _ => None,
    })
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
