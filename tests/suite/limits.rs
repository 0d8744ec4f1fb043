//! Input past each stated limit, with 3 GB of address space and 20 seconds of processor time.
#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::common::{FLOW, Folder, Ran};

/// Runs a reader of `data`, and then one more node.
fn capped(data: &str, reader: Value, node: Value) -> Ran {
    let (folder, mut nodes) = (Folder::new(), [reader, node]);
    (nodes[0]["id"], nodes[0]["path"], nodes[1]["id"], nodes[1]["from"]) =
        (json!("in"), json!("data"), json!("x"), json!("in"));
    folder.write("data", data).write(FLOW, json!({"version": 1, "nodes": nodes}).to_string());
    within_caps(&folder)
}

fn within_caps(folder: &Folder) -> Ran {
    let ran = folder.run_within("ulimit -v 3000000 && ulimit -t 20", "--threads 2");
    assert!(ran.stderr.len() < 4000, "the message is {} bytes long", ran.stderr.len());
    ran
}

fn after_lines(node: Value) -> Ran {
    capped("a\n", json!({"kind": "read_lines"}), node)
}

#[test]
fn expressions_regexes_and_scripts() {
    let computing = |text: String| after_lines(json!({"kind": "compute", "set": {"n": text}}));
    computing(format!("{}1{}", "(".repeat(50_000), ")".repeat(50_000))).failed(9, "");
    computing("1+".repeat(50_000) + "1").failed(9, "");
    computing("repeat(repeat(line, 1000000), 1000000)".into()).failed(20, "64 MB");
    after_lines(json!({"kind": "regex", "field": "line", "pattern": "(?<a>((a{1000}){1000}){1000})"}))
        .failed(11, "limit");
    after_lines(json!({"kind": "regex", "field": "line", "pattern": "(".repeat(9000) + ")".repeat(9000).as_str()}))
        .failed(11, "nested");
    for code in ["loop {}", "let s = `a`; loop { s += s; }", "fn f(n) { f(n + 1) } f(0)", "loop { emit(row); }"] {
        after_lines(json!({"kind": "script", "code": code})).failed(20, "");
    }
}

#[test]
fn columns_and_nested_json() {
    let write = json!({"kind": "write_json", "path": "out"});
    let header: Vec<String> = (0..200_000).map(|column| format!("c{column}")).collect();
    capped(&header.join(","), json!({"kind": "read_csv"}), write.clone()).failed(15, "the limit is 20000");
    let deep = format!("{{\"a\": {}1{}}}\n", "[".repeat(500_000), "]".repeat(500_000));
    let reader = json!({"kind": "read_json", "types": {"a": "json"}});
    capped(&deep, reader.clone(), write).succeeded();
    capped(&deep, reader, json!({"kind": "compute", "set": {"n": "json_array_length(a)", "b": "a->'$[0][0]'"}}))
        .succeeded();
}

#[test]
fn flows() {
    let folder = Folder::new();
    let nodes: Vec<Value> =
        (0..50_000).map(|id| json!({"id": id.to_string(), "kind": "distinct", "from": "0"})).collect();
    within_caps(folder.write(FLOW, json!({"version": 1, "nodes": nodes}).to_string())).failed(5, "1000 nodes");
    within_caps(folder.write(FLOW, " ".repeat(17 << 20))).failed(3, "16 MB");
    within_caps(folder.write(FLOW, format!("{{\"version\": 1, \"nodes\": {}", "[".repeat(500_000)))).failed(3, "");
}

#[test]
fn control_characters_in_data_never_reach_the_screen_or_the_log() {
    let folder = Folder::new();
    let nodes = r#"{"id": "in", "kind": "read_csv", "path": "a\u001b[2J.csv", "types": {"n": "int"}}"#;
    folder.write("a\x1b[2J.csv", "n,\x1b]0;m\x07\n\"\x1b[31m\nERROR 1: forged\u{9b}\",\x1b[0m\n1,\x1b[1m\n");
    let untrapped = folder.flow("", nodes).run("-v").failed(20, "forged").stderr;
    let trapped = folder.flow(r#""trap": {"path": "t"},"#, nodes).run("-v").succeeded().stderr;
    let asked = [
        ("traps t", ""),
        ("traps t --groups", ""),
        ("replay test.flow.json", ""),
        ("debug test.flow.json", "step\nstep\nstep\nstep\n"),
    ];
    let answers = asked
        .map(|(command, input)| folder.trapline(command, input.as_bytes()))
        .map(|ran| ran.stdout + ran.stderr.as_str());
    for text in [untrapped, trapped, folder.logs()].iter().chain(&answers) {
        assert!(!text.contains(['\x1b', '\x07', '\u{9b}']) && !text.contains("\nERROR 1:"), "{text:?}");
    }
}
