//! B7, B8 and B13: changes under the debugger, and that they add up to the final table.

use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::json;
use trapline::{
    engine::Options,
    node::{Registry, Size},
    session,
};

use crate::{common::Folder, debugger::Console, seeded};

const BOOK: &str = r#"
    {"id": "in", "kind": "read_csv", "path": "a.csv", "opcode_field": "op", "types": {"n": "int"}}
    {"id": "book", "kind": "window", "from": "in", "key": "k"}"#;
const STEPS: [&str; 5] = [
    r#""kind": "filter", "where": "n % 3 <> 0""#,
    r#""kind": "compute", "set": {"n": "12 // (n - 2)"}"#,
    r#""kind": "script", "code": "for i in 0..row.n % 3 { emit(row); }""#,
    r#""kind": "aggregate", "by": "n", "running": true, "set": {"k": "min(k) || count(*)"}"#,
    r#""kind": "aggregate", "by": "k", "running": true, "set": {"n": "sum(n) + max(n)"}"#,
];

fn book() -> Console {
    let folder = Folder::new();
    let nodes = format!(r#"{BOOK}{}{{"id": "any", "kind": "filter", "from": "book", "where": "true"}}"#, "\n");
    folder.flow("", &nodes).write("a.csv", "op,k,n\ni,a,1\np,b,2\nu,a,3\nd,b,\ns,a,\n");
    Console::on(folder)
}

#[test]
fn b8_oldrow_is_null_the_replaced_row_or_the_same_row() {
    for (node, expected) in [
        ("book", json!([["insert", null], ["upsert", null], ["update", null], ["delete", "b"], ["safedelete", "a"]])),
        (
            "any",
            json!([["insert", null], ["insert", null], ["update_block", "a1"], ["delete", "b2"], ["delete", "a3"]]),
        ),
    ] {
        let mut console = book();
        console.ask(&format!("bp add {node} any"));
        let stop = |_| {
            [
                console.ask("run")["opcode"].clone(),
                console.ask("eval concat(oldrow.k, oldrow.n) || nullif(isnull(oldrow), true)")["value"].clone(),
            ]
        };
        assert_eq!(json!((0..5).map(stop).collect::<Vec<_>>()).to_string().replace("false", ""), expected.to_string());
    }
    assert!(book().ask("bp add book out oldrow.n > 1")["error"].as_str().unwrap().contains("only at a node's input"));
}

#[test]
fn b7_a_condition_sees_the_opcode_and_both_rows() {
    let mut console = book();
    let stop = console.ask("bp add any book getOpcode(currow) = update AND oldrow.n < currow.n; run");
    assert_eq!([&stop["currow"], &stop["oldrow"]], [&json!({"k": "a", "n": 3}), &json!({"k": "a", "n": 1})]);
    assert_eq!(console.stop("bp add book in getOpcode(currow) = safedelete; run"), "breakpoint [2] book input 5");
}

#[test]
fn a_window_shows_its_rows_as_they_were_at_the_cursor() {
    let mut console = book();
    assert_eq!(console.ask("goto 5; ex book")["rows"], json!([{"k": "a", "n": 3}]));
    assert_eq!(console.ask("goto 3; ex book")["rows"], json!([{"k": "a", "n": 1}, {"k": "b", "n": 2}]));
}

/// The sorted lines that come out of some steps.
fn result(steps: &[&str], input: &str, size: usize) -> Vec<String> {
    let (folder, mut nodes, mut last) = (Folder::new(), vec![BOOK.to_owned()], "book".to_owned());
    for (index, settings) in steps.iter().chain(&[r#""kind": "write_json", "path": "out""#]).enumerate() {
        nodes.push(format!(r#"{{"id": "s{index}", "from": "{last}", {settings}}}"#));
        last = format!("s{index}");
    }
    folder.flow(r#""trap": {"path": "t"},"#, &nodes.join("\n")).write("a.csv", format!("op,k,n\n{input}"));
    let options = Options { batch: Size { bytes: size, rows: size }, ..Options::default() };
    assert_eq!(session::run(folder.plan(&Registry::default()), options).error(), None);
    let mut lines: Vec<String> = folder.read("out").lines().map(str::to_owned).collect();
    lines.sort();
    lines
}

proptest! {
    #![proptest_config(seeded(120))]

    #[test]
    fn b13_changes_leave_what_the_final_table_alone_would(
        changes in prop::collection::vec(("[ppps]", "[a-e]", 0..7_i64), 0..40),
        steps in prop::collection::vec(prop::sample::select(&STEPS[..]), 0..4),
        size in 1..80_usize,
    ) {
        let mut table = BTreeMap::new();
        for (opcode, key, number) in &changes {
            let _ = if opcode == "p" { table.insert(key, number) } else { table.remove(key) };
        }
        let changes: String = changes.iter().map(|(opcode, key, number)| format!("{opcode},{key},{number}\n")).collect();
        let inserts: String = table.iter().map(|(key, number)| format!("i,{key},{number}\n")).collect();
        let at_the_end: Vec<String> = steps.iter().map(|step| step.replace(r#""running": true,"#, "")).collect();
        let at_the_end: Vec<&str> = at_the_end.iter().map(String::as_str).collect();
        prop_assert_eq!(result(&steps, &changes, size), result(&at_the_end, &inserts, 1000));
    }
}
