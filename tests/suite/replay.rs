//! O5: trapped records through the flow as it is now.

use std::fs;

use serde_json::{Value, json};

use crate::common::{FLOW, Folder};

const TRAP: &str = r#""trap": {"path": "t.trap"},"#;
const NUMBERS: &str = r#"{"id": "c", "kind": "convert", "from": "in", "types": {"n": "int"}}
    {"id": "out", "kind": "write_csv", "from": "c", "path": "out.csv"}"#;

/// Runs the flow, and then edits it.
fn trapped_then_edited(folder: &Folder, nodes: &str, from: &str, to: &str) {
    assert!(nodes.contains(from));
    folder.flow(TRAP, nodes).run("").succeeded();
    folder.flow(TRAP, &nodes.replace(from, to));
}

/// What it prints, and its report.
fn replay(folder: &Folder, options: &str) -> (String, Value) {
    let stdout = folder.trapline(&format!("replay {FLOW} --report r.json {options}"), b"").succeeded().stdout;
    (stdout, folder.json("r.json"))
}

fn tally(report: &Value) -> Value {
    json!([report["fixed"], report["failing"], report["unproven"]])
}

const ACCEPT_NA: [&str; 2] = [r#""int"}"#, r#""int"}, "null": "n/a""#];

#[test]
fn no_export_replaces_a_file_of_the_flow_even_once_its_input_has_changed() {
    let folder = Folder::new();
    folder.write("a.csv", "id,n\n1,5\n2,n/a\n");
    let nodes = format!("{{\"id\": \"in\", \"kind\": \"read_csv\", \"path\": \"a.csv\"}}\n{NUMBERS}");
    trapped_then_edited(&folder, &nodes, ACCEPT_NA[0], ACCEPT_NA[1]);
    let before = (folder.write("a.csv", "other\n1\n").read("a.csv"), folder.read("out.csv"));
    for command in [&format!("replay {FLOW} --out ."), "traps t.trap --export a.csv", "traps t.trap --export out.csv"] {
        folder.trapline(command, b"").failed(14, "belongs to the flow");
    }
    assert_eq!((folder.read("a.csv"), folder.read("out.csv")), before);
}

#[test]
fn it_needs_no_input_writes_nothing_and_exports_only_what_was_missed() {
    let folder = Folder::new();
    folder.write("in/a.csv", "id,n\n1,5\n2,n/a\n3,x\n").write("in/b.csv", "n,id\nn/a,\"4\n4\"\n6,5\n");
    let nodes = format!(
        "{{\"id\": \"in\", \"kind\": \"read_csv\", \"path\": \"in\", \"file_field\": \"f\", \"line_field\": \"l\"}}\n{NUMBERS}"
    );
    trapped_then_edited(&folder, &nodes, ACCEPT_NA[0], ACCEPT_NA[1]);
    assert!(replay(&folder, "").0.starts_with("2 of 3 now pass; none of 2 sampled good records changed."));
    fs::remove_dir_all(folder.path("in")).unwrap();
    let before = (folder.files(), folder.read("out.csv"), folder.read("t.trap"));
    let (stdout, report) = replay(&folder, "");
    assert!(stdout.contains("no good records could be sampled") && stdout.contains("a.csv:4"), "{stdout}");
    assert_eq!(
        (tally(&report), &report["nodes"]["c"]),
        (json!([2, 1, 0]), &json!({"in": 3, "out": 2, "dropped": 0, "trapped": 1}))
    );
    folder.trapline(&format!("replay {FLOW} --out ."), b"").failed(14, "choose another folder");
    assert_eq!(
        (
            folder.files().into_iter().filter(|name| before.0.contains(name) || !name.ends_with(".log")).collect(),
            folder.read("out.csv"),
            folder.read("t.trap")
        ),
        before
    );

    replay(&folder, "--out again");
    assert_eq!(folder.read("again/out.csv"), "id,n,f,l\n2,,a.csv,3\n\"4\n4\",,b.csv,2\n");
    folder.flow(TRAP, &nodes.replace(ACCEPT_NA[0], r#""int"}, "otherwise": "null""#));
    assert_eq!(tally(&replay(&folder, "--traps again/still-failing.trap --out last").1), json!([1, 0, 0]));
    assert_eq!(folder.read("last/out.csv"), "id,n,f,l\n3,,a.csv,4\n");
}

#[test]
fn every_source_can_be_replayed_without_its_file() {
    let sheet = |kind: &str, path: &str| {
        let folder = Folder::new();
        let rows = r#"{"id": "in", "kind": "read_rows", "rows": "id,n\na,1\nb,n/a"}"#;
        folder
            .flow("", &format!("{rows}\n{}", json!({"id": "w", "kind": kind, "from": "in", "path": path})))
            .run("")
            .succeeded();
        fs::read(folder.path(path)).unwrap()
    };
    let types = json!({"id": "text", "n": "text"});
    for (mut source, bytes) in [
        (
            json!({"kind": "read_json", "types": types, "records": "r"}),
            b"{\"r\": [{\"id\": \"a\", \"n\": 1},\n{\"id\": \"b\",\n\"n\": \"n/a\"}]}".to_vec(),
        ),
        (
            json!({"kind": "read_csv", "separator": ";", "skip": 1, "encoding": "latin1"}),
            b"Caf\xE9\nid;n\r\na;1\r\nb;n/a".to_vec(),
        ),
        (json!({"kind": "read_excel"}), sheet("write_excel", "s.xlsx")),
        (json!({"kind": "read_parquet"}), sheet("write_parquet", "s.parquet")),
        (json!({"kind": "read_rows", "rows": "id\tn\na\t1\nb\tn/a"}), Vec::new()),
    ] {
        let (folder, name) = (Folder::new(), if source["kind"] == "read_excel" { "data.xlsx" } else { "data" });
        source["id"] = json!("in");
        if !bytes.is_empty() {
            source["path"] = json!(name);
        }
        trapped_then_edited(folder.write(name, bytes), &format!("{source}\n{NUMBERS}"), ACCEPT_NA[0], ACCEPT_NA[1]);
        assert!(replay(&folder, "").0.starts_with("1 of 1 now pass; none of 1 sampled"), "{source}");
        fs::remove_file(folder.path(name)).unwrap();
        replay(&folder, "--out o");
        assert_eq!(folder.read("o/out.csv"), "id,n\nb,\n", "{source}");
    }
}

#[test]
fn a_fix_in_the_source_counts_and_a_broken_record_keeps_to_itself() {
    let folder = Folder::new();
    folder.write("a.csv", b"id,n\n1,1\ncaf\xE9,2\n\"open,3\n4,4\nth\xE9,5\n6,6\n");
    let nodes = format!("{{\"id\": \"in\", \"kind\": \"read_csv\", \"path\": \"a.csv\"}}\n{NUMBERS}");
    trapped_then_edited(&folder, &nodes, r#""a.csv""#, r#""a.csv", "encoding": "latin1""#);
    assert_eq!(tally(&replay(&folder, "--out o").1), json!([2, 1, 0]));
    assert_eq!(folder.read("o/out.csv"), "id,n\ncafé,2\nthé,5\n");
    assert_eq!(tally(&replay(&folder, "--group 2").1), json!([0, 1, 0]));
}

#[test]
fn rows_that_a_sink_already_has_are_not_recovered_and_a_lookup_is_read_in_full() {
    let folder = Folder::new();
    folder.write("a.csv", "id,n\n1,7\n2,8|n/a|9\n").write("names.csv", "id,name\n1,one\n2,two\n");
    let nodes = r#"{"id": "in", "kind": "read_csv", "path": "a.csv"}
        {"id": "copy", "kind": "write_csv", "from": "in", "path": "copy.csv"}
        {"id": "names", "kind": "read_csv", "path": "names.csv"}
        {"id": "each", "kind": "explode", "from": "in", "field": "n", "separator": "|"}
        {"id": "c", "kind": "convert", "from": "each", "types": {"n": "int"}}
        {"id": "j", "kind": "join", "from": ["c", "names"], "on": "id"}
        {"id": "out", "kind": "write_csv", "from": "j", "path": "out.csv"}"#;
    trapped_then_edited(&folder, nodes, ACCEPT_NA[0], ACCEPT_NA[1]);
    replay(&folder, "--out o");
    assert_eq!((folder.read("o/out.csv").as_str(), folder.path("o/copy.csv").exists()), ("id,n,name\n2,,two\n", false));
    fs::remove_file(folder.path("names.csv")).unwrap();
    folder.trapline(&format!("replay {FLOW}"), b"").failed(150, "a replay reads each lookup in full");
}

#[test]
fn behind_a_node_with_state_nothing_is_recovered_and_a_full_run_is_offered() {
    let source = r#"{"id": "src", "kind": "read_csv", "path": "a.csv"}"#;
    for (between, from) in
        [(r#""kind": "sort", "by": "id""#, "in"), (r#""kind": "distinct", "by": "id""#, "in.rejected")]
    {
        let folder = Folder::new();
        folder.write("a.csv", "id,n\n1,1\n1,n/a\n1,2\n");
        let nodes = format!(
            "{source}\n{{\"id\": \"in\", \"from\": \"src\", {between}}}\n{}",
            NUMBERS.replace("\"in\"", &format!("{from:?}"))
        );
        trapped_then_edited(&folder, &nodes, ACCEPT_NA[0], ACCEPT_NA[1]);
        fs::remove_file(folder.path("a.csv")).unwrap();
        let (stdout, report) = replay(&folder, "--out o");
        assert_eq!((tally(&report), &report["nodes"]["c"]["out"]), (json!([1, 0, 0]), &json!(1)));
        assert!(
            stdout.contains("Run the whole flow to take the fixed records past `in`")
                && !folder.path("o/out.csv").exists()
        );
    }
}

#[test]
fn a_record_that_does_not_meet_its_node_again_is_not_called_fixed() {
    let folder = Folder::new();
    folder.write("a.csv", "id,n\n1,1\n1,x\n");
    let nodes = r#"{"id": "in", "kind": "read_csv", "path": "a.csv"}
        {"id": "w", "kind": "window", "from": "in", "key": "id"}"#;
    trapped_then_edited(&folder, nodes, "id", "id");
    assert_eq!(tally(&replay(&folder, "").1), json!([0, 0, 1]));
    let nodes = format!("{}\n{NUMBERS}", nodes.lines().next().unwrap());
    let sorted = "{\"id\": \"s\", \"kind\": \"sort\", \"from\": \"in\", \"by\": \"id\"}\n{\"id\": \"c\", \"kind\": \"convert\", \"from\": \"s\"";
    trapped_then_edited(&folder, &nodes, r#"{"id": "c", "kind": "convert", "from": "in""#, sorted);
    let (stdout, report) = replay(&folder, "--out o");
    assert!(tally(&report) == json!([0, 0, 1]) && stdout.contains("Only a full run can judge 1 record"), "{stdout}");
    assert_eq!(folder.read("o/still-failing.trap").lines().count(), 1);
}

#[test]
fn a_fix_that_changes_good_records_is_noticed() {
    let folder = Folder::new();
    folder.write("a.csv", format!("n\nx\n{}", "1\n22\n".repeat(700)));
    let nodes = format!("{{\"id\": \"in\", \"kind\": \"read_csv\", \"path\": \"a.csv\"}}\n{NUMBERS}");
    trapped_then_edited(&folder, &nodes, ACCEPT_NA[0], r#""int"}, "null": ["x", "22"]"#);
    let (stdout, report) = replay(&folder, "");
    assert!(stdout.contains("Before: n=22. Now: n=null."), "{stdout}");
    assert!(report["sampled"] == 1000 && (400..600).contains(&report["changed"].as_u64().unwrap()), "{report}");
}

#[test]
fn a_trap_without_source_records_is_refused_and_no_trap_is_no_error() {
    let folder = Folder::new();
    let nodes = format!("{{\"id\": \"in\", \"kind\": \"read_csv\", \"path\": \"a.csv\"}}\n{NUMBERS}");
    folder.write("a.csv", "id,n\nsecret,x\n2,2\n").flow(r#""trap": {"path": "t.trap", "fields": ["n"]},"#, &nodes);
    assert_eq!(tally(&replay(&folder, "").1), json!([0, 0, 0]));
    folder.run("").succeeded();
    folder.trapline(&format!("replay {FLOW}"), b"").failed(19, "names its fields");
    fs::remove_file(folder.path("t.trap.trapline")).unwrap();
    folder.trapline(&format!("replay {FLOW}"), b"").failed(19, "no `.trapline` companion");
}
