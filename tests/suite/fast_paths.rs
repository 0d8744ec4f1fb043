//! Each fast path against the plain way of getting the same answer.

use proptest::prelude::*;
use trapline::{
    expr::pattern::Matcher,
    time::{TimeFormat, Zone},
    tuple::text::NO_SPAN,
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
            let span = |group: Option<regex::Match>| group.map_or(NO_SPAN, |group| [group.start() as u32, group.end() as u32]);
            let expected = regex.captures(&text).map(|groups| groups.iter().map(span).collect::<Vec<_>>());
            prop_assert_eq!(searcher.captures(&text, &mut spans).then(|| spans.clone()), expected, "on {:?}", text);
        }
    }

    #[test]
    fn a_time_reads_the_same_whatever_was_read_before_it((format, texts) in times(), zone in "UTC|Europe/Madrid") {
        const NOON_ON_2_JANUARY_2024: i64 = 1_704_198_600_000_000;
        let (format, zone) = (TimeFormat::compile(&[format]).unwrap(), Zone::parse(&zone).unwrap());
        let mut parser = format.parser(&zone, NOON_ON_2_JANUARY_2024);
        for text in texts {
            prop_assert_eq!(parser.parse(&text), format.parser(&zone, NOON_ON_2_JANUARY_2024).parse(&text), "on {:?}", text);
        }
    }
}

#[test]
fn a_pattern_that_backtracks_for_ever_is_handed_to_the_regex_crate() {
    let matcher = Matcher::new("^(a+)+(a|aa)*b").unwrap();
    assert!(!matcher.searcher().captures(&"a".repeat(20_000), &mut [NO_SPAN; 3]));
}
