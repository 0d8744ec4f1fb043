//! Each fast path against the plain way of getting the same answer.

use proptest::prelude::*;
use trapline::{
    expr::{from_text, pattern::Matcher},
    format::{csv::write::CsvWriter, text_rows},
    time::{TimeFormat, Zone},
    tuple::{
        Batch, Column, KeyTable, Rows, Schema, Type, Value,
        cell::collect_nullable,
        digits::{Digits, floats, ints},
        json, keys, render,
        text::NO_SPAN,
    },
};

use crate::seeded;

fn patterns() -> impl Strategy<Value = String> {
    let atoms = [
        "a",
        "b",
        "ab",
        " ",
        "é",
        "1",
        r"\d",
        r"\w",
        r"\S",
        r"\s",
        ".",
        "[^b]",
        "[a-c1 é#%]",
        "(?i:k)",
        r"\b",
        "^",
        "$",
        "",
    ];
    let repeats = || prop::sample::select(vec!["", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,3}", "{2,}", "{0}"]);
    let atom =
        (prop::sample::select(atoms.to_vec()), repeats()).prop_map(|(atom, repeat)| format!("(?:{atom}){repeat}"));
    atom.prop_recursive(3, 20, 4, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 2..5).prop_map(|parts| parts.concat()),
            prop::collection::vec(inner.clone(), 2..4).prop_map(|parts| format!("(?:{})", parts.join("|"))),
            (inner, repeats()).prop_map(|(part, repeat)| format!("({part}){repeat}")),
        ]
    })
}

const FORMATS: [(&str, &str); 6] = [
    ("dd/MMM/yyyy:HH:mm:ss Z", "(01|31)/(Mar|Feb)/2026:02:[056]9:[056][0x] (\\+0000|\\+05|\\+05:30|GMT|GMT\\+01|ESTX)"),
    ("yyyy-MM-dd HH:mm:ss,SSS", "2024-(03-31|10-27) 0[12]:[05]9:[06]1,[0-9]{1,4}(| x|Z| PM|\\+01:00)"),
    ("yyyyMMddHHmmssSSS", "2024033102[06]9[05]1[0-9 ]{2,4}"),
    ("MMM d HH:mm:ss", "(Jan  [23]|Dec 31) (00|12):[02-4]0:[0-6]0[0-9 ]?"),
    ("mm:ss.S yyyy-MM-dd hh a", "[05]9:[06]1\\.[0-9]{1,2} 2024-01-01 (12|01) [AP]M"),
    ("HH:mm:ss d MMM yyyy EEE", "10:0[0-9]:0[0-9] 1 Jan 2024 (Mon|Monday|Mond|Tue)"),
];

fn times() -> impl Strategy<Value = (&'static str, Vec<String>)> {
    prop::sample::select(FORMATS.to_vec())
        .prop_flat_map(|(format, texts)| (Just(format), prop::collection::vec(texts, 60)))
}

/// Mostly objects, some with one character changed.
fn json_texts() -> impl Strategy<Value = String> {
    let string = r#""([a-c é]{1,30}|\\["\\nx]|\\u00e9|\\u1|\t){0,2}""#;
    let scalar = prop_oneof![
        string,
        "-?(0|01|7|120)(\\.5|\\.)?([eE][-+]?[0-9]?)?",
        "true|false|null",
        "[1-9][0-9]{0,9}",
        "\"[a-z]{0,70}\""
    ];
    let object = |value: BoxedStrategy<String>| {
        let member = ("\"([a-c]{0,9}|\\\\n)\" ?: ?", value).prop_map(|(key, value)| key + value.as_str());
        prop::collection::vec(member, 0..4).prop_map(|members| format!("{{{}}}", members.join(",\n")))
    };
    let value = scalar.prop_recursive(3, 12, 3, move |inner| {
        prop_oneof![
            object(inner.clone()),
            prop::collection::vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(", ")))
        ]
    });
    (object(value.boxed()), 0..400_usize, "[\\]\\[{}\",: 1]?").prop_map(|(mut text, at, other)| {
        if text.is_char_boundary(at) && text.is_char_boundary(at + 1) {
            text.replace_range(at..=at, &other);
        }
        text
    })
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_pattern_program_agrees_with_the_regex_crate(
        pattern in patterns(),
        texts in prop::collection::vec("([ab]{1,20}|[ab1 éK\u{212a}\n#]){0,8}", 12),
    ) {
        let (regex, matcher) = (regex::Regex::new(&pattern).unwrap(), Matcher::new(&pattern).unwrap());
        let (mut searcher, mut spans) = (matcher.searcher(), vec![[7, 7]; matcher.groups()]);
        for text in texts {
            let span =
                |group: Option<regex::Match>| group.map_or(NO_SPAN, |group| [group.start() as u32, group.end() as u32]);
            let expected = regex.captures(&text).map(|groups| groups.iter().map(span).collect::<Vec<_>>());
            prop_assert_eq!(searcher.captures(&text, &mut spans).then(|| spans.clone()), expected, "on {:?}", text);
        }
    }

    #[test]
    fn the_json_scanner_agrees_with_serde(texts in prop::collection::vec(json_texts(), 8)) {
        for text in texts {
            let (mut ours, mut theirs) = (Vec::new(), Vec::new());
            let verdict = json::for_each_member(&text, |key, value| ours.push((key, value)));
            prop_assert_eq!(
                json::validate(&text).is_ok(),
                serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok(),
                "on {}",
                text
            );
            prop_assert!(
                verdict.is_err() || json::elements(&["[", &text, " ,1]"].concat()) == Some(vec![text.trim(), "1"])
            );
            let verdict_is_ok = verdict.is_ok();
            prop_assert_eq!(
                verdict,
                json::parse_members(&text, &mut |key, value| theirs.push((key, value))),
                "on {}",
                text
            );
            let template = verdict_is_ok.then(|| json::Template::new(&text, ours.iter().map(|(_, value)| *value)));
            for (template, (at, c)) in template.iter().flat_map(|it| text.char_indices().map(move |at| (it, at))) {
                let changed = [&text[..at], ["1", "\"", ""][at % 3], &text[at + c.len_utf8()..]].concat();
                let (mut spans, mut parsed) = (vec![[0; 2]; ours.len()], Vec::new());
let followed = changed.clone() + ["", "1}", "\"}", " "][at % 4].repeat(40).as_str();
if template.values(followed.as_bytes(), [0, changed.len() as u32], &mut spans).is_some() {
let guessed: Vec<&str> = spans.iter().map(|&[start, end]| &changed[start as usize..end as usize]).collect();
let verdict = json::parse_members(&changed, &mut |_, value| parsed.push(value));
                    prop_assert!(verdict.is_ok() && guessed == parsed, "on {}", changed);
                }
            }
            prop_assert!(ours.starts_with(&theirs) && ours.len() <= theirs.len() + 1, "on {}", text);
        }
    }

    #[test]
    fn short_numbers_read_as_the_standard_library_reads_them(texts in prop::collection::vec("[0-9]{0,5}[.:/é-]?[0-9]{0,5}\\.?", 50)) {
        let column = || texts.iter().map(|text| Digits::of(text.as_bytes())).collect();
        for ((text, int), float) in texts.iter().zip(ints(column())).zip(floats(column())) {
            prop_assert!(int < 0 || text.parse() == Ok(int), "on {}", text);
            prop_assert!(float < 0.0 || text.parse() == Ok(float), "on {}", text);
        }
        for text in texts {
            prop_assert_eq!(from_text::float(&text).ok(), text.parse().ok(), "on {}", text);
            prop_assert!(text.contains('.') || from_text::int(&text).ok() == text.parse().ok(), "on {}", text);
        }
    }

    #[test]
    fn short_numbers_are_written_as_the_standard_library_writes_them(
        numbers in prop::collection::vec((-9..10_000_000_000_000_i64, 0..13_u32, 0..5_i32), 50),
    ) {
        for (number, cut, decimals) in numbers {
            let (int, mut written) = (number / 10_i64.pow(cut), Vec::new());
            let float = int as f64 / 10_f64.powi(decimals);
            render::int(int, &mut written);
            render::float(float, &mut written);
            prop_assert_eq!(String::from_utf8(written).unwrap(), format!("{int}{float:?}"));
        }
    }

    #[test]
    fn keys_are_equal_exactly_when_their_values_are(
        rows in prop::collection::vec((
            prop::option::of("(|a|\0|aaaaaaaaaaa)(|a|\0|\u{1})"),
            prop::option::of(prop::sample::select(vec![0, -1, 1, 255, 256, i64::MIN, i64::MAX])),
            prop::option::of("|a|aaaaaaaaaaaaa"),
        ), 0..120),
    ) {
        let first = collect_nullable(rows.iter().map(|row| row.0.clone()));
        let second = collect_nullable(rows.iter().map(|row| row.1));
        let third = collect_nullable(rows.iter().map(|row| row.2.clone()));
        let encoded = keys::encode(&[(first.into(), Type::Text), (second.into(), Type::Int), (third.into(), Type::Text)], rows.len());
        let (mut table, mut plain) = (KeyTable::default(), indexmap::IndexSet::new());
        let expected: Vec<u32> = rows.iter().map(|row| plain.insert_full(row).0 as u32).collect();
        prop_assert_eq!(&table.add(&encoded).0, &expected);
        prop_assert_eq!(table.look_up(&encoded), expected);
    }

    #[test]
    fn a_text_is_one_key_whether_or_not_its_batch_repeats_it(
        texts in prop::collection::vec(prop::option::of("(|aaaaaaaaaaa|aaaaaaaaaaaaaa)[a-d\u{1}\0]{0,3}"), 1..200),
        picks in prop::collection::vec((0..200_usize, prop::sample::select(vec![9, 600])), 1..4),
    ) {
        let (all, mut table, mut plain) = (Column::from(collect_nullable(texts.clone())), KeyTable::default(), indexmap::IndexSet::new());
        for (kinds, len) in picks {
            let rows: Rows = (0..len).map(|row| (row * 7 % (kinds + 1) % texts.len()) as u32).collect();
            let encoded = keys::encode(&[(all.gather(&rows).into(), Type::Text)], len);
            let places = rows.iter().map(|&row| plain.insert_full(&texts[row as usize]));
            let (numbers, are_new): (Vec<u32>, Vec<bool>) = places.map(|(number, is_new)| (number as u32, is_new)).unzip();
            prop_assert_eq!(table.add(&encoded), (numbers.clone(), (0..len as u32).filter(|&row| are_new[row as usize]).collect()));
            // As from a dictionary, with and without a filter after it.
            for picked in [all.pick(&rows), all.pick(&rows).pick(&(0..len as u32).collect())] {
                prop_assert_eq!(&table.look_up(&keys::encode(&[(picked, Type::Text)], len)), &numbers);
            }
        }
    }

    #[test]
    fn a_json_string_is_written_as_serde_writes_it(text in "([a-zé\u{7f}]{0,40}[\0-\x1F\"\\\\/]?){0,4}") {
        let mut written = Vec::new();
        json::write_string(&text, &mut written);
        prop_assert_eq!(written, serde_json::to_vec(&text).unwrap());
    }

    #[test]
    fn csv_rows_are_written_as_their_cells_would_be_one_by_one(
        rows in prop::collection::vec(
            (prop::option::of("[a-zé]{0,34}[;\"\n\r]?[a-z]?"), prop::option::of("[a;]{0,12}"), any::<Option<i64>>(), any::<Option<f64>>(), 0..99_999_i64),
            0..80,
        ),
    ) {
        let rows: Vec<[Value; 6]> = (rows.into_iter())
            .map(|(long, short, int, float, small)| [long.into(), short.into(), int.into(), float.into(), small.into(), (small as f64 / 100.0).into()])
            .collect();
        let schema: Schema = "abcdef".chars().map(String::from).zip([Type::Text, Type::Text, Type::Int, Type::Float, Type::Int, Type::Float]).collect();
        let cell = |value: &Value| match value.to_text() {
            Some(text) if text.is_empty() || text.contains([';', '"', '\n', '\r']) => format!("\"{}\"", text.replace('"', "\"\"")),
            text => text.unwrap_or_default(),
        };
        let expected: String = rows.iter().map(|row| row.each_ref().map(cell).join(";") + "\n").collect();
        let written = CsvWriter::new(b';').rows(&Batch::of_rows(&schema, &Vec::from_iter(rows.iter().map(|row| &row[..]))), &schema);
        prop_assert_eq!(String::from_utf8_lossy(text_rows::bytes(&written)), expected);
    }

    #[test]
    fn the_usual_iso_spelling_reads_as_another_does(
        texts in prop::collection::vec("(0000|1900|2024|9999)-(00|02|11|12|13)-(00|01|29|30|31)([T ](00|23|24):[056]9:[06]0(\\.[0-9]{0,7})?Z?)?", 40),
    ) {
        for text in texts {
            prop_assert_eq!(
                from_text::timestamp(&text).ok(),
                from_text::timestamp(&text.replace('-', "/")).ok(),
                "on {}",
                text
            );
        }
    }

    #[test]
    fn a_time_reads_the_same_whatever_was_read_before_it((format, texts) in times(), zone in "UTC|Europe/Madrid") {
        const NOON_ON_2_JANUARY_2024: i64 = 1_704_198_600_000_000;
        let (format, zone) = (TimeFormat::compile(&[format]).unwrap(), Zone::parse(&zone).unwrap());
        let mut parser = format.parser(&zone, NOON_ON_2_JANUARY_2024);
        for text in texts {
            prop_assert_eq!(
                parser.parse(&text),
                format.parser(&zone, NOON_ON_2_JANUARY_2024).parse(&text),
                "on {:?}",
                text
            );
        }
    }
}

#[test]
fn a_pattern_that_backtracks_for_ever_is_handed_to_the_regex_crate() {
    let matcher = Matcher::new("^(a+)+(a|aa)*b").unwrap();
    assert!(!matcher.searcher().captures(&"a".repeat(20_000), &mut [NO_SPAN; 3]));
}

#[test]
fn a_table_that_outgrows_the_cache_finds_every_key_and_no_other() {
    let keys = |range: std::ops::Range<i64>| {
        let texts = collect_nullable(
            range.clone().map(|number| Some(format!("{number:0width$}", width = number as usize % 24))),
        );
        keys::encode(&[(texts.into(), Type::Text)], range.count())
    };
    let mut table = KeyTable::default();
    assert!(table.add(&keys(0..60_000)).0.into_iter().eq(0..60_000));
    assert!(table.look_up(&keys(0..90_000)).into_iter().eq((0..60_000).chain([KeyTable::MISSING; 30_000])));
}
