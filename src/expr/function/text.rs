use arrow_array::ArrayRef;
use memchr::memmem::Finder;

use super::{Arguments, Function};
use crate::{
    error::{Failure, Result, message_pattern, words::quoted},
    expr::{call::Call, cast::cast, tree::Tree},
    tuple::{
        Type::{Bool, Int, Text},
        Value,
        cell::Collected,
    },
};

/// The longest text that `repeat` and padding will build.
const MAX_BUILT_BYTES: usize = 64 << 20;

pub const FUNCTIONS: &[Function] = &[
    Function::new("upper(text)", "In capitals", ["upper('café')", "CAFÉ"], |args| {
        args.call(&[Text], Text, |call| recased(call, b'a', char::to_uppercase))
    })
    .also(&["ucase"]),
    Function::new("lower(text)", "In small letters", ["lower('GET')", "get"], |args| {
        args.call(&[Text], Text, |call| recased(call, b'A', char::to_lowercase))
    })
    .also(&["lcase"]),
    Function::new("length(text)", "The number of characters", ["length('café')", "4"], |args| {
        args.call(&[Text], Int, |call| call.map(|text: &str| char_count(text)))
    })
    .also(&["len", "char_length"]),
    Function::new("strlen(text)", "The number of bytes in UTF-8", ["strlen('café')", "5"], |args| {
        args.call(&[Text], Int, |call| call.map(|text: &str| text.len() as i64))
    }),
    Function::new(
        "trim(text[, characters])",
        "Without spaces, or those characters, at either end",
        ["trim('  a ')", "a"],
        |args| trimmed(args, true, true),
    ),
    Function::new("ltrim(text[, characters])", "Trimmed at the start", ["ltrim('007', '0')", "7"], |args| {
        trimmed(args, true, false)
    }),
    Function::new("rtrim(text[, characters])", "Trimmed at the end", ["rtrim('a//', '/')", "a"], |args| {
        trimmed(args, false, true)
    }),
    Function::new(
        "substring(text, start[, length])",
        "A part, counted from 1; a negative start counts from the end",
        ["substring('trapline', 2, 3)", "rap"],
        |args| {
            args.or(2, Value::Int(u32::MAX.into())).call(&[Text, Int, Int], Text, |call| {
                call.map(|(text, start, length): (&str, i64, i64)| {
                    let first = if start < 0 { char_count(text).saturating_add(start) } else { start - 1 };
                    let other = first.saturating_add(length);
                    chars_between(text, first.min(other), first.max(other))
                })
            })
        },
    )
    .also(&["substr"]),
    Function::new(
        "left(text, count)",
        "The first characters; if negative, all but the last",
        ["left('trapline', 4)", "trap"],
        |args| {
            args.call(&[Text, Int], Text, |call| {
                call.map(|(text, count): (&str, i64)| {
                    chars_between(text, 0, if count < 0 { char_count(text) + count } else { count })
                })
            })
        },
    ),
    Function::new(
        "right(text, count)",
        "The last characters; if negative, all but the first",
        ["right('trapline', 4)", "line"],
        |args| {
            args.call(&[Text, Int], Text, |call| {
                call.map(|(text, count): (&str, i64)| {
                    chars_between(
                        text,
                        if count < 0 { count.saturating_neg() } else { char_count(text) - count },
                        i64::MAX,
                    )
                })
            })
        },
    ),
    Function::new(
        "replace(text, old, new)",
        "With every `old` replaced",
        ["replace('a-b-c', '-', '+')", "a+b+c"],
        |args| {
            args.call(&[Text; 3], Text, |call| {
                let (parts, mut finder) = (call.all::<&str>(), Finder::new(""));
                written(call.len, |row, out| {
                    let (text, old, new, mut copied) = (parts[0](row)?, parts[1](row)?, parts[2](row)?, 0);
                    if finder.needle() != old.as_bytes() {
                        finder = Finder::new(old);
                    }
                    for start in finder.find_iter(text.as_bytes()).take_while(|_| !old.is_empty()) {
                        out.extend([&text[copied..start], new]);
                        copied = start + old.len();
                    }
                    out.push_str(&text[copied..]);
                    Some(())
                })
            })
        },
    ),
    Function::new(
        "translate(text, from, to)",
        "Each character of `from` replaced by its twin in `to`, or removed",
        ["translate('1.234,5', ',.', '.')", "1234.5"],
        |args| {
            args.call(&[Text; 3], Text, |call| {
                call.map(|(text, from, to): (&str, &str, &str)| {
                    let swap = |c| from.chars().position(|old| old == c).map_or(Some(c), |index| to.chars().nth(index));
                    text.chars().filter_map(swap).collect::<String>()
                })
            })
        },
    ),
    Function::new(
        "concat(value, …)",
        "The values joined, leaving out nulls",
        ["concat('a', NULL, 1)", "a1"],
        |mut args| {
            args.trees.insert(0, Tree::literal(&Value::Text(String::new())));
            separated(args)
        },
    ),
    Function::new(
        "concat_ws(separator, value, …)",
        "Joined with a separator, leaving out nulls",
        ["concat_ws('-', 'a', NULL, 'b')", "a-b"],
        separated,
    ),
    Function::new(
        "contains(text, part)",
        "Whether `part` occurs in it",
        ["contains('/api/v2', 'api')", "true"],
        |args| args.call(&[Text; 2], Bool, |call| call.map(|(text, part): (&str, &str)| text.contains(part))),
    ),
    Function::new("starts_with(text, prefix)", "Whether it starts so", ["starts_with('/api', '/a')", "true"], |args| {
        args.call(&[Text; 2], Bool, |call| call.map(|(text, prefix): (&str, &str)| text.starts_with(prefix)))
    })
    .also(&["prefix"]),
    Function::new("ends_with(text, suffix)", "Whether it ends so", ["ends_with('a.png', '.js')", "false"], |args| {
        args.call(&[Text; 2], Bool, |call| call.map(|(text, suffix): (&str, &str)| text.ends_with(suffix)))
    })
    .also(&["suffix"]),
    Function::new(
        "strpos(text, part)",
        "Where `part` first occurs, from 1, or 0",
        ["strpos('a=b', '=')", "2"],
        |args| {
            args.call(&[Text; 2], Int, |call| {
                call.map(|(text, part): (&str, &str)| text.find(part).map_or(0, |at| char_count(&text[..at]) + 1))
            })
        },
    )
    .also(&["instr"]),
    Function::new(
        "split_part(text, separator, index)",
        "One piece, counted from 1 or from the end; empty if there is none",
        ["split_part('/cart/item', '/', 2)", "cart"],
        |args| {
            args.call(&[Text, Text, Int], Text, |call| {
                call.map(|(text, separator, index)| piece(text, separator, index))
            })
        },
    ),
    Function::new(
        "lpad(text, length, fill)",
        "Filled on the left, or cut, to a length",
        ["lpad('7', 3, '0')", "007"],
        |args| {
            args.call(&[Text, Int, Text], Text, |call| {
                call.map(|(text, length, fill)| padding(text, length, fill).map(|(kept, filler)| filler + kept))
            })
        },
    ),
    Function::new(
        "rpad(text, length, fill)",
        "Filled on the right, or cut, to a length",
        ["rpad('ab', 4, '.')", "ab.."],
        |args| {
            args.call(&[Text, Int, Text], Text, |call| {
                call.map(|(text, length, fill)| {
                    padding(text, length, fill).map(|(kept, filler)| kept.to_owned() + filler.as_str())
                })
            })
        },
    ),
    Function::new("repeat(text, count)", "The text several times over", ["repeat('ab', 2)", "abab"], |args| {
        args.call(&[Text, Int], Text, |call| {
            call.map(|(text, count): (&str, i64)| buildable(count, text.len()).map(|count| text.repeat(count)))
        })
    }),
    Function::new("reverse(text)", "The characters in reverse order", ["reverse('trap')", "part"], |args| {
        args.call(&[Text], Text, |call| call.map(|text: &str| text.chars().rev().collect::<String>()))
    }),
    Function::new("ascii(text)", "The first character's code point, or 0", ["ascii('A')", "65"], |args| {
        args.call(&[Text], Int, |call| {
            call.map(|text: &str| text.chars().next().map_or(0, |c| i64::from(u32::from(c))))
        })
    }),
    Function::new("chr(code)", "The character with that code point", ["chr(65)", "A"], |args| {
        args.call(&[Int], Text, |call| {
            call.map(|code: i64| {
                let c = u32::try_from(code).ok().and_then(char::from_u32);
                c.map(String::from)
                    .ok_or_else(|| Failure::new("InvalidValue", format!("No character has the code {code}")))
            })
        })
    }),
    Function::new(
        "url_decode(text)",
        "With `%20` and the like decoded",
        ["url_decode('caf%C3%A9%20x')", "café x"],
        |args| {
            args.call(&[Text], Text, |call| {
                call.map(|text: &str| {
                    let decoded = percent_encoding::percent_decode_str(text).decode_utf8();
                    decoded
                        .map_err(|_| Failure::new("InvalidValue", format!("{} does not decode to UTF-8", quoted(text))))
                })
            })
        },
    ),
    Function::new(
        "message_pattern(text)",
        "With numbers, ids and quoted text masked, as traps are grouped",
        ["message_pattern('timeout after 30 s')", "timeout after ‹n› s"],
        |args| args.call(&[Text], Text, |call| call.map(message_pattern)),
    ),
];

/// `left || right`, which is null if either is.
pub fn join(left: Tree, right: Tree) -> Result<Tree> {
    Ok(Tree::call(Text, vec![cast(left, Text)?, cast(right, Text)?], |call| {
        let sides = call.all::<&str>();
        written(call.len, |row, out| {
            out.extend([sides[0](row)?, sides[1](row)?]);
            Some(())
        })
    }))
}

/// A text for each row, built in one reused buffer. `write` gives nothing for a null.
pub(super) fn written(len: usize, mut write: impl FnMut(usize, &mut String) -> Option<()>) -> ArrayRef {
    let mut texts = Collected::<String>::with_capacity(len);
    let mut buffer = String::new();
    for row in 0..len {
        buffer.clear();
        texts.push_text(write(row, &mut buffer).map(|()| buffer.as_str()));
    }
    texts.finish()
}

fn separated(args: Arguments) -> Result<Tree> {
    if args.trees.len() < 2 {
        return Err(args.misused());
    }
    let texts = args.trees.into_iter().map(|tree| cast(tree, Text)).collect::<Result<_>>()?;
    Ok(Tree::call(Text, texts, |call| {
        let texts = call.all::<&str>();
        written(call.len, |row, out| {
            let separator = texts[0](row)?;
            for (index, text) in texts[1..].iter().filter_map(|text| text(row)).enumerate() {
                out.extend([if index == 0 { "" } else { separator }, text]);
            }
            Some(())
        })
    }))
}

/// Each character maps to one character, as in DuckDB, so a text keeps its length. `first` is `a` or `A`, whichever changes.
fn recased<I: Iterator<Item = char>>(call: &mut Call, first: u8, any: impl Fn(char) -> I) -> ArrayRef {
    let texts = call.arguments[0].clone().spread(call.len);
    if let Some(recased) = crate::tuple::text::recase_ascii(&texts, first) {
        return recased;
    }
    let text = call.all::<&str>().remove(0);
    let single = |c: char| {
        let mut mapped = any(c);
        match (c, mapped.next(), mapped.next()) {
            (_, Some(mapped), None) | ('İ', Some(mapped), _) => mapped,
            ('ß', ..) => 'ẞ',
            _ => c,
        }
    };
    let ascii = |c: char| if first == b'a' { c.to_ascii_uppercase() } else { c.to_ascii_lowercase() };
    written(call.len, |row, out| {
        out.extend(text(row)?.chars().map(|c| if c.is_ascii() { ascii(c) } else { single(c) }));
        Some(())
    })
}

fn trimmed(args: Arguments, start: bool, end: bool) -> Result<Tree> {
    fn trim(text: &str, (start, end): (bool, bool), unwanted: impl Fn(char) -> bool + Copy) -> &str {
        let text = if start { text.trim_start_matches(unwanted) } else { text };
        if end { text.trim_end_matches(unwanted) } else { text }
    }
    if args.trees.len() == 1 {
        // SQL trims the kinds of space, but not tabs and line breaks.
        let is_space =
            |c: char| c == ' ' || (c.is_whitespace() && !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}'));
        return args.call(&[Text], Text, move |call| call.map(|text| trim(text, (start, end), is_space)));
    }
    args.call(&[Text; 2], Text, move |call| {
        call.map(|(text, set): (&str, &str)| trim(text, (start, end), |c| set.contains(c)))
    })
}

fn char_count(text: &str) -> i64 {
    (if text.is_ascii() { text.len() } else { text.chars().count() }) as i64
}

/// The characters from `start` up to `end`, counted from 0 and kept within the text.
fn chars_between(text: &str, start: i64, end: i64) -> &str {
    let ascii = text.is_ascii();
    let offset = |index: i64| match index.max(0) as usize {
        index if ascii => index.min(text.len()),
        index => text.char_indices().nth(index).map_or(text.len(), |(at, _)| at),
    };
    &text[offset(start.min(end))..offset(end)]
}

fn piece<'a>(text: &'a str, separator: &str, index: i64) -> &'a str {
    let nth = (index.unsigned_abs() as usize).wrapping_sub(1);
    let found = match (separator.as_bytes(), index) {
        (_, 0) => None,
        ([], 1..) => Some(chars_between(text, index - 1, index)),
        ([], _) => text.char_indices().nth_back(nth).map(|(at, c)| &text[at..at + c.len_utf8()]),
        (&[byte], 1..) => text.split(char::from(byte)).nth(nth),
        (_, 1..) => text.split(separator).nth(nth),
        _ => text.split(separator).count().checked_sub(nth + 1).and_then(|nth| text.split(separator).nth(nth)),
    };
    found.unwrap_or_default()
}

fn padding<'a>(text: &'a str, length: i64, fill: &str) -> Result<(&'a str, String), Failure> {
    let missing = buildable(length.saturating_sub(char_count(text)), 1)?;
    if missing > 0 && fill.is_empty() {
        return Err(Failure::new("InvalidValue", "The text to pad with is empty"));
    }
    Ok((chars_between(text, 0, length), fill.chars().cycle().take(missing).collect()))
}

fn buildable(count: i64, bytes_each: usize) -> Result<usize, Failure> {
    let count = usize::try_from(count).unwrap_or(0);
    if count.saturating_mul(bytes_each) > MAX_BUILT_BYTES {
        return Err(Failure::new("Overflow", format!("The text would be longer than {} MB", MAX_BUILT_BYTES >> 20)));
    }
    Ok(count)
}
