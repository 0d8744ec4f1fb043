//! Our own parsers on mangled input. Each must give a value or an error, and never panic.

use proptest::{prelude::*, sample::Index};
use trapline::{
    debug::{Command, Debugger},
    engine::Options,
    error::Code,
    flow::{Document, Overrides, compile},
    node::{Registry, Size},
    session,
    time::{TimeFormat, Zone},
    trap::stack,
};

use crate::{common::Folder, seeded};

/// One of the samples, with some stretches cut out, repeated, or replaced by awkward text.
fn mangled(samples: &'static [&'static str]) -> impl Strategy<Value = String> {
    let awkward = "|[ -~]{1,2}|[\\]\\[{}()\"'\\\\,.:|\n\t\r\0é‹𝄞-]|-1|0|99999999999999999999|4294967296|null";
    let edits = prop::collection::vec((any::<Index>(), 0..9_usize, prop::option::weighted(0.8, awkward)), 1..4);
    (prop::sample::select(samples), edits).prop_map(|(sample, edits)| {
        edits.into_iter().fold(sample.to_owned(), |mut text, (at, len, other)| {
            let start = text.floor_char_boundary(at.index(text.len() + 1));
            let stretch = start..text.floor_char_boundary(start + len);
            text.replace_range(stretch.clone(), &other.unwrap_or_else(|| text[stretch].repeat(2)));
            text
        })
    })
}

const STACKS: &[&str] = &[
    "a.b.Outer: failed\n\tat a.b.C.run(C.java:12)\n\tSuppressed: x.Y: no\n\t\tat m/x.Y.<init>(Native Method)\nCaused by: z.E: é\n\t... 3 more",
    "ReadError: Cannot read `n`\nat parse(a.flow.json:3)\nat name() @ a.B.c(B.java:1)\n[CIRCULAR REFERENCE: x]",
];
const PATTERNS: &[&str] = &[
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "EEE, d MMM yy hh:mm a z",
    "yyyyDDDHHmmss",
    "epoch_ms",
    "epoch_s",
    "iso8601",
    "MMM d HH:mm:ss",
];
const TIMES: &[&str] = &[
    "9999-12-31T23:59:59.999-18:00",
    "Mon, 1 Jan 24 12:00 AM GMT+05:30",
    "2024366235959",
    "-253402300799999.5",
    "Feb 29 00:00:00",
];
const COMMANDS: &[&str] = &[
    "bp add {in} out {currow.n > 1 AND oldrow.k IS NULL}",
    "bp every 1000 all",
    "goto in 2",
    "step record",
    "back run",
    "ex sum",
    "catch on",
    "eval substr(k, n, 2) || lpad(k, 3, 'x') || strftime(to_timestamp(n), '%Y')",
    "set n n * 9223372036854775807 % 3",
    "why sum 1",
    "watch round(n / 7, 2)",
];
const FLOWS: &[&str] = &[
    r#"{"version": 1, "parameters": {"p": "x"}, "properties": {"TsProcessor.default.time.format": "yyyy"}, "nodes": [
{"id": "in", "kind": "read_rows", "rows": "n,k\n1,a b\n2,2024", "types": {"n": "decimal(5,2)"}},
{"id": "re", "kind": "regex", "from": "in", "field": "k", "pattern": "(?<w>\\w+)", "otherwise": "reject"},
{"id": "t", "kind": "timestamp", "from": "re", "field": "w", "into": "ts", "otherwise": "null"},
{"id": "sum", "kind": "aggregate", "from": "t", "by": ["k"], "set": {"s": "quantile_cont(n, 0.5) + count(*)"}},
{"id": "j", "kind": "join", "from": ["sum", "re.rejected"], "on": "k = k", "how": "full"},
{"id": "top", "kind": "sort", "from": "j", "by": "s desc", "limit": 10}],
"positions": {"in": [0, 1.5]}, "breakpoints": [{"node": "re", "on": "out"}]}"#,
];
const RECORDS: &[&str] = &[
    "[{\"a\": 1, \"b\": {\"c\": \"]\\\"\"}},\n{\"a\": \"2\"}, 3]",
    "{\"a\": 1}\n{\"a\": 22}\n\n{\"a\": 3, \"b\": {\"c\": []}}\r\n",
    "{\n\"a\": 1\n}\n{\n\"a\": 2}",
    "a,b\n1,\"x\ny\"\n\n2,\"\"\"\"\r\n,\n",
];

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn stack_traces(text in mangled(STACKS)) {
        let lines: Vec<&str> = text.split('\n').collect();
        prop_assert_eq!(stack::parse(&lines).len(), lines.len());
    }

    #[test]
    fn date_patterns(pattern in prop_oneof![mangled(PATTERNS), prop::sample::select(PATTERNS).prop_map(String::from)], texts in prop::collection::vec(mangled(TIMES), 20)) {
        let Ok(format) = TimeFormat::compile(&[pattern]) else { return Ok(()) };
        let zone = Zone::parse("America/Chicago").unwrap();
        let mut parser = format.parser(&zone, 0);
        for text in texts {
            prop_assert!(
                parser
                    .parse(&text)
                    .err()
                    .and_then(|failure| failure.span.clone())
                    .is_none_or(|span| span.start <= text.len())
            );
        }
    }

    #[test]
    fn commands(lines in prop::collection::vec(prop_oneof![mangled(COMMANDS), Just("step".to_owned())], 12)) {
        let plan = compile(&Document::parse(FLOWS[0]).unwrap(), &Overrides::default(), &Registry::default())
            .runnable()
            .unwrap();
        let mut debugger = Debugger::new(plan.into(), Options::default().for_debugging());
        for command in lines.iter().filter_map(|line| Command::parse(line).ok()) {
            let answer = debugger.ask(command).to_string();
            prop_assert!(!answer.contains("possible bug") && !answer.contains("panic"), "{}", answer);
        }
    }

    #[test]
    fn flow_files(text in mangled(FLOWS)) {
        let Ok(document) = Document::parse(&text) else { return Ok(()) };
        prop_assert_eq!(Document::parse(&document.to_text()).unwrap().to_text(), document.to_text());
        let plan = compile(&document, &Overrides::default(), &Registry::default()).plan;
        let outcome =
            (!plan.stages.is_empty()).then(|| session::run(plan, Options { dry_run: true, ..Options::default() }));
        prop_assert!(
            outcome.iter().flat_map(|outcome| outcome.error()).all(|error| error.code != Code::Bug),
            "{:?}",
            outcome
        );
    }

    #[test]
    fn record_splitting(text in mangled(RECORDS), kind in 0..3_usize, size in 1..30_usize) {
        let reader = [
            r#""read_json", "types": {"a": "int", "b.c": "text"}"#,
            r#""read_csv", "types": {"a": "int"}"#,
            r#""read_lines", "start": "^\\W""#,
        ][kind];
        let result = |bytes| {
            let folder = Folder::new();
            let nodes = format!(
                "{{\"id\": \"in\", \"path\": \"a\", \"kind\": {reader}}}\n{}",
                r#"{"id": "w", "kind": "write_json", "from": "in", "path": "out"}"#
            );
            folder.write("a", &text).flow(r#""trap": {"path": "t"},"#, &nodes);
            let plan = compile(
                &Document::load(&folder.path(crate::common::FLOW)).unwrap(),
                &Overrides::default(),
                &Registry::default(),
            )
            .runnable()
            .ok()?;
            let outcome = session::run(plan, Options { batch: Size { bytes, rows: 1 }, ..Options::default() });
            assert!(outcome.error().is_none_or(|error| error.code != Code::Bug), "{outcome:?}");
            outcome.error().is_none().then(|| (outcome.report(), folder.read("out")))
        };
        prop_assert_eq!(result(size), result(1 << 16));
    }
}
