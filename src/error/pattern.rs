//! Masking the parts of a message that vary from record to record.

use super::words::MONTHS;

/// The message with quoted text as `‹text›`, numbers and ids as `‹n›`, and month names as `‹month›`.
/// Names in backticks come from the flow rather than the record, so they stay.
pub fn message_pattern(message: &str) -> String {
    let mut pattern = String::with_capacity(message.len());
    push_pattern(message, &mut pattern);
    pattern
}

pub fn push_pattern(message: &str, pattern: &mut String) {
    // What lies between `copied` and `rest` stays as it is.
    let (mut rest, mut copied) = (message, 0);
    while let Some(first) = rest.chars().next() {
        let at = message.len() - rest.len();
        let after_word = || message[copied..at].ends_with(char::is_alphanumeric);
        let (len, mask) = match first {
            '"' | '\'' if !(first == '\'' && after_word()) => match quotation(rest) {
                Some(len) => (len, Some("‹text›")),
                None => (1, None),
            },
            '`' => (rest[1..].find('`').map_or(1, |close| close + 2), None),
            '-' if !after_word() && rest[1..].starts_with(|c: char| c.is_ascii_digit()) => {
                (1 + number(&rest[1..]), Some("‹n›"))
            }
            _ if first.is_alphanumeric() => match &rest[..word(rest)] {
                word if word.bytes().any(|byte| byte.is_ascii_digit()) => (number(rest), Some("‹n›")),
                word => (word.len(), (first.is_ascii_uppercase() && MONTHS.contains(&word)).then_some("‹month›")),
            },
            _ => (first.len_utf8(), None),
        };
        if let Some(mask) = mask {
            pattern.extend([&message[copied..at], mask]);
            copied = at + len;
        }
        rest = &rest[len..];
    }
    pattern.push_str(&message[copied..]);
}

/// The length of the quotation that `text` starts with, if it is closed.
fn quotation(text: &str) -> Option<usize> {
    let bytes = text.as_bytes();
    let mut at = 1;
    while *bytes.get(at)? != bytes[0] {
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    Some(at + 1)
}

fn word(text: &str) -> usize {
    let ascii = text.bytes().take_while(u8::is_ascii_alphanumeric).count();
    match text.as_bytes().get(ascii) {
        Some(128..) => text.find(|c: char| !c.is_alphanumeric()).unwrap_or(text.len()),
        _ => ascii,
    }
}

/// The length of a run of words with digits in them, such as `42`, `10.0.0.1` or `3f2a-91c0`.
fn number(text: &str) -> usize {
    let (mut end, mut next) = (0, 0);
    loop {
        let word = &text[next..next + word(&text[next..])];
        let hex_part = next > 0 && word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
        if !hex_part && !word.bytes().any(|byte| byte.is_ascii_digit()) {
            return end;
        }
        end = next + word.len();
        if !text[end..].starts_with(['.', ',', ':', '-', '/']) {
            return end;
        }
        next = end + 1;
    }
}

#[cfg(test)]
mod tests {
    use super::message_pattern;

    #[test]
    fn what_varies_is_masked() {
        for (message, pattern) in [
            ("February 2026 has no day 31", "‹month› ‹n› has no day ‹n›"),
            (r#"For input string: "a \" b""#, "For input string: ‹text›"),
            ("can't reach 10.0.0.1:80, sorry", "can't reach ‹n›, sorry"),
            ("`col2` got -4.5 from 'x'", "`col2` got ‹n› from ‹text›"),
            ("id 3f2a91c0-abcd-11aa is 5\" long", "id ‹n› is ‹n›\" long"),
        ] {
            assert_eq!(message_pattern(message), pattern);
        }
    }
}
