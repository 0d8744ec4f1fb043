//! Reading traps as Cascading writes them, and `trapline traps`.

use std::{fs, io::Write};

use proptest::prelude::*;
use serde_json::{Value, json};
use trapline::trap::{Selection, TrapBook};

use crate::{common::Folder, seeded, traps::records};

const ELEMENT: &str = "a.Job.build(Job.java:17)";

fn java_line(cause: &str, value: &str) -> String {
    let stack =
        format!("a.Failed: op failed|at a.B.c(B.java:1)|Caused by: a.Root: {cause}|at a.P.run(P.java:9)|... 1 more");
    format!("{ELEMENT}\top failed\t{stack}\t{value}\n")
}

fn printed(folder: &Folder, arguments: &str) -> Vec<Value> {
    let stdout = folder.trapline(&format!("traps {arguments} --json"), b"").succeeded().stdout;
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn column(objects: &[Value], key: &str) -> Value {
    objects.iter().map(|object| object[key].clone()).collect()
}

#[test]
fn groups_mask_what_varies_and_keep_their_numbers_under_a_search() {
    let folder = Folder::new();
    let causes = [
        "bad input: \"x1\"",
        "no rate for CHF",
        "bad input: \"y\"",
        "no rate for NOK",
        "bad input: \"z\"",
        "out of stock",
    ];
    folder.write("t", causes.iter().zip(1..).map(|(cause, n)| java_line(cause, &format!("v{n}"))).collect::<String>());
    let groups = printed(&folder, "t --groups");
    assert_eq!(column(&groups, "pattern"), json!(["bad input: ‹text›", "no rate for ‹text›", "out of stock"]));
    assert_eq!((column(&groups, "count"), &groups[0]["last"]["line"]), (json!([3, 2, 1]), &json!(5)));
    assert_eq!(column(&printed(&folder, "t --group 2"), "arguments"), json!([["v2"], ["v4"]]));
    assert_eq!(column(&printed(&folder, "t --groups --grep ^v[46]$"), "group"), json!([2, 3]));
    folder.trapline("traps t --group 4", b"").failed(2, "the trap has 3 groups");
    folder.trapline("traps t --grep (", b"").failed(11, "ERROR 11");
    folder.trapline("traps missing", b"").failed(150, "missing does not exist");
    assert!(
        folder
            .trapline("traps - --groups", folder.read("t").as_bytes())
            .succeeded()
            .stdout
            .contains("2  no rate for ‹text›")
    );
}

#[test]
fn what_cannot_be_split_is_shown_raw_and_what_was_joined_is_marked() {
    let folder = Folder::new();
    let whole = java_line("x", "1");
    let (start, end) = whole.split_at(30);
    folder.write("t", format!("A title\n\n{whole}{start}\n{whole}{end}{}\n", java_line("x", "two\nlines")));
    let found = printed(&folder, "t");
    assert_eq!(column(&found, "raw"), json!([true, null, true, null, true, null]));
    assert_eq!(
        column(&found, "arguments"),
        json!([["A title"], ["1"], [start], ["1"], [end.trim_end()], ["two\nlines"]])
    );
    assert_eq!((column(&found, "line"), &found[5]["joined_lines"]), (json!([1, 3, 4, 5, 6, 7]), &json!(true)));
    assert!(folder.trapline("traps t", b"").stderr.contains("for not fitting the layout: 3 records"));
}

#[test]
fn options_override_the_guess() {
    let folder = Folder::new();
    folder.write("t", "why;what\nbad day;'a;b'\n");
    assert_eq!(column(&printed(&folder, "t"), "arguments"), json!([["why;what"], ["bad day;'a;b'"]]));
    let found = printed(&folder, "t --delimiter ; --quote ' --header -D cascading.trap.throwable.message.record=true");
    assert_eq!((column(&found, "message"), column(&found, "arguments")), (json!(["bad day"]), json!([["a;b"]])));
}

#[test]
fn a_header_may_put_the_diagnostics_anywhere() {
    let folder = Folder::new();
    folder.write("t", "id,throwable-message,qty\n1,two\nlines,5\n2,\"a,b\",6\n");
    let found = printed(&folder, "t");
    assert_eq!(
        (column(&found, "message"), column(&found, "arguments")),
        (json!(["two\nlines", "a,b"]), json!([["1", "5"], ["2", "6"]]))
    );
}

#[test]
fn an_export_holds_the_selection_and_a_flow_can_read_the_trap() {
    let folder = Folder::new();
    folder.write("t", [java_line("first", "=1+1\t007"), java_line("second", "b")].concat());
    for name in ["e.csv", "e.jsonl", "e.xlsx"] {
        folder.trapline(&format!("traps t --grep first --export {name}"), b"").succeeded();
    }
    assert_eq!(folder.json("e.jsonl")["root_cause"], json!({"class": "a.Root", "message": "first"}));
    folder.trapline("traps t --export e.txt", b"").failed(2, ".xlsx");
    folder.trapline("traps e.csv --export e.csv", b"").failed(14, "belongs to the flow or its trap");
    for (source, rows) in [
        (r#""read_excel", "path": "e.xlsx""#, 1),
        (r#""read_csv", "path": "e.csv""#, 1),
        (r#""read_trap", "path": "t""#, 2),
    ] {
        let nodes = r#"{"id": "in", "kind": SOURCE}
            {"id": "s", "kind": "select", "from": "in", "keep": ["element", "cause_message", "argument_1", "argument_2"]}
            {"id": "out", "kind": "write_csv", "from": "s", "path": "-"}"#;
        let stdout = folder.flow("", &nodes.replace("SOURCE", source)).run("").succeeded().stdout;
        let expected = [format!("{ELEMENT},first,=1+1,007"), format!("{ELEMENT},second,b,")];
        assert_eq!(stdout.lines().skip(1).collect::<Vec<_>>(), expected[..rows]);
    }
}

#[test]
fn a_trap_that_is_still_being_written_is_taken_up_where_it_was_left() {
    let folder = Folder::new();
    let text: String = (0..6000).map(|n| java_line("x", &format!("{n}\nmore"))).collect();
    let (mut written, path) = (100_000, folder.path("t"));
    folder.write("t", &text[..written]);
    let mut book = TrapBook::read(std::slice::from_ref(&path), &Default::default()).unwrap();
    while written < text.len() {
        let end = text.len().min(written + 123_457);
        fs::File::options().append(true).open(&path).unwrap().write_all(&text.as_bytes()[written..end]).unwrap();
        written = end;
        book.look_again().unwrap();
        while !book.is_complete() {
            book.index_more().unwrap();
        }
    }
    let all = Selection::default().in_book(&mut book).unwrap();
    let found = book.records(&all);
    let found: Vec<_> = found.unwrap().into_iter().map(|record| (record.trap_line, record.arguments)).collect();
    assert!(found.into_iter().eq((0..6000).map(|n| (2 * n + 1, vec![Some(format!("{n}\nmore").into_bytes())]))));
    folder.write("t", "shorter");
    assert_eq!(book.look_again(), None);
}

/// One cell as Cascading writes it.
fn cell(text: &str, is_csv: bool) -> String {
    match text.replace('"', if is_csv { "\"\"" } else { "\"" }) {
        text if is_csv && text.contains(',') => format!("\"{text}\""),
        text => text,
    }
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn a_java_trap_with_a_stack_reads_back_with_no_options_whatever_its_messages_hold(
        [has_element, is_csv, trims, is_packed, is_large] in any::<[bool; 5]>(),
        joint in prop::sample::select(vec!["|", " ## ", ";"]),
        failures in prop::collection::vec(("[ab][ab|,\"\t\n ]{0,10}", prop::collection::vec("[xy\"|]{1,4}", 0..3)), 1..6),
    ) {
        let failures: Vec<_> = failures.iter().cycle().take(failures.len() * if is_large && trims && is_packed { 900 } else { 1 }).collect();
        let stack = |message: &str| -> Vec<String> {
            let printed = format!("a.b.Oops: {message}\n\tat a.B.c(B.java:1)\n\tat a.B.d(B.java:2)\nCaused by: a.Root: \"r\"\n\t... 2 more");
            printed.split('\n').map(|line| if trims { line.trim() } else { line }.to_owned()).collect()
        };
        let line = |(message, arguments): &&(String, Vec<String>)| {
            let cells = has_element.then(|| ELEMENT.to_owned()).into_iter().chain([message.clone(), stack(message).join(joint)]).chain(arguments.clone());
            cells.map(|text| cell(&text, is_csv)).collect::<Vec<_>>().join(if is_csv { "," } else { "\t" }) + "\n"
        };
        let (folder, text) = (Folder::new(), failures.iter().map(line).collect::<String>());
        folder.write("t", if is_packed { zstd::encode_all(text.as_bytes(), 1).unwrap() } else { text.into_bytes() });
        let found = records(&folder.path("t"));
        prop_assert_eq!(found.len(), failures.len());
        for (found, (message, arguments)) in found.into_iter().zip(failures) {
            prop_assert_eq!(found.message.as_ref(), Some(message));
            prop_assert_eq!(found.stack_lines, Some(stack(message)));
            prop_assert_eq!(found.root_cause.unwrap().message.unwrap(), "\"r\"");
            prop_assert_eq!(found.arguments, arguments.iter().map(|text| Some(text.clone().into_bytes())).collect::<Vec<_>>());
        }
    }

    #[test]
    fn no_bytes_make_the_reader_panic_or_lose_a_line(
        pieces in prop::collection::vec(prop::sample::select(vec![
            ELEMENT, "\t", "\t", ",", "\n", "\n", "\r", "\"", "|", "a.Oops", "trapline.E", ": ", "m", "at a.B.c(B.java:1)", "Caused by: ",
            "... 1 more", "null", "\\", "element-trace", "throwable-stacktrace", "é", " ", "(", ")", "§",
        ]), 0..60),
        said in any::<[Option<bool>; 5]>(),
    ) {
        let (folder, text) = (Folder::new(), pieces.concat());
        folder.write("t", &text);
        let [element_trace, message, stack_trace, header, quote] = said;
        let quote = quote.map(|is_on| is_on.then_some(b'"'));
        let said = trapline::trap::Corrections { element_trace, message, stack_trace, header, quote, ..Default::default() };
        let book = TrapBook::read(&[folder.path("t")], &said).unwrap();
        let shown: String = book.records(&(0..book.count()).collect::<Vec<_>>()).unwrap().iter().map(|record| record.to_json().to_string()).collect();
        let body = if book.layout().header.is_some() { text.split_once('\n').map_or("", |(_, body)| body) } else { &text };
        prop_assert!(shown.matches('§').count() >= body.matches('§').count(), "{shown}");
    }
}
