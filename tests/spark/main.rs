//! Runs on Spark against local runs. Most need Python or Spark, and so are ignored unless asked for.
#![allow(clippy::unwrap_used, reason = "a test should stop at the first surprise")]

#[path = "../common/mod.rs"]
mod common;
#[path = "../suite/random_flow.rs"]
mod random_flow;

mod cluster;
mod rounds;

use common::Folder;

/// An output's lines, from a file or from a folder's parts. Only the first part's header is kept.
fn lines(folder: &Folder, name: &str, has_header: bool) -> Vec<String> {
    let is_part =
        |file: &String| file == name || (file.starts_with(&format!("{name}/part-")) && !file.ends_with(".trapline"));
    let parts = folder.files().into_iter().filter(is_part).map(|file| folder.read(&file));
    let rows = |(index, part): (usize, String)| {
        part.lines().skip((has_header && index > 0).into()).map(String::from).collect::<Vec<_>>()
    };
    parts.enumerate().flat_map(rows).collect()
}

#[test]
fn a_flow_that_cannot_be_shared_out_is_refused_by_node_before_spark_is_looked_for() {
    let cases = [
        (r#""kind": "limit", "count": 1"#, "node `x` must see every row"),
        (r#""kind": "window", "key": "line""#, "node `x` must see every row"),
        (r#""kind": "aggregate", "running": true, "set": {"n": "count(*)"}"#, "node `x` must see every row"),
        (r#""kind": "write_json", "path": "-""#, "node `x` writes to standard output"),
    ];
    let folder = Folder::new();
    folder.write("a.log", "a\n");
    for (node, why) in cases {
        let nodes = format!(
            "{}\n{{\"id\": \"x\", \"from\": \"in\", {node}}}",
            r#"{"id": "in", "kind": "read_lines", "path": "a.log"}"#
        );
        folder.flow("", &nodes).run("--spark local").failed(24, why);
    }
    folder
        .flow("", r#"{"id": "in", "kind": "read_lines", "path": "-"}"#)
        .run("--spark local")
        .failed(24, "`in` reads standard input");
    folder
        .flow("", r#"{"id": "in", "kind": "read_lines", "path": "a.log", "follow": true}"#)
        .run("--spark local")
        .failed(24, "`in` follows");
}

#[test]
fn a_missing_spark_says_how_to_get_it() {
    let folder = Folder::new();
    folder.write("a.log", "a\n").flow("", r#"{"id": "in", "kind": "read_lines", "path": "a.log"}"#);
    let output =
        folder.command("run test.flow.json --spark local").env("PATH", "").env_remove("SPARK_HOME").output().unwrap();
    assert!(
        output.status.code() == Some(155) && String::from_utf8_lossy(&output.stderr).contains("pip install pyspark")
    );
}
