//! The rounds and tasks, under a stand-in for Spark.

use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};

use crate::{
    common::{Folder, Ran},
    lines,
    random_flow::flows,
};

fn distributed(folder: &Folder, options: &str) -> Ran {
    let mut command = folder.command(&format!("run test.flow.json --spark local {options}"));
    command.env("SPARK_HOME", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/spark/stand_in")).output().unwrap().into()
}

/// After a blocking node, a row is named by its number in its own task.
fn trap(folder: &Folder, name: &str) -> Vec<String> {
    let row_number = regex::Regex::new(r"row \d+ of").unwrap();
    lines(folder, name, false).iter().map(|line| row_number.replace_all(line, "row of").into()).collect()
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 40, max_global_rejects: 9000, ..Config::default() })]

    #[test]
    #[ignore = "needs Python"]
    fn the_parts_in_order_are_the_local_result(mut flow in flows(), split in 30..200, memory in "1B|1G") {
        for (ordered, instead) in
            [("limit", "distinct"), ("sample", "distinct"), ("sequence", "union"), ("window", "distinct")]
        {
            let kind = format!(r#""kind": "{ordered}""#);
            for node in flow.nodes.iter_mut().filter(|node| node.contains(&kind) || node.contains("running\"")) {
                let settings = if instead == "distinct" {
                    r#""kind": "distinct", "by": "k"}"#
                } else {
                    r#""kind": "sort", "by": "n desc"}"#
                };
                *node = node.split(r#""kind""#).next().unwrap().to_owned() + settings;
            }
        }
        flow.has_trap = true;
        let [local, remote] = [flow.folder(), flow.folder()];
        let status = local.run("--report r.json").status;
        let ran = distributed(&remote, &format!("--report r.json --batch 12 --split-size {split}B --memory {memory}"));
        prop_assert_eq!((ran.status, remote.json("r.json")), (status, local.json("r.json")), "{}", ran.stderr);
        for output in 0..9 {
            let name = format!("out/{output}");
            prop_assert_eq!(lines(&remote, &name, output % 2 == 0), lines(&local, &name, output % 2 == 0));
        }
        prop_assert_eq!(trap(&remote, "out/t.trap"), trap(&local, "out/t.trap"));
    }
}

#[test]
#[ignore = "needs Python"]
fn splits_keep_quoted_lines_multi_line_records_and_line_numbers() {
    let inputs = [
        (r#""kind": "read_csv""#, "\u{feff}a,b\r\n", "1,\"two\r\n,\"\"lines\"\r\n\"broken\"x,2\r\n3,4\r\n", ""),
        (r#""kind": "read_lines", "start": "^[0-9]""#, "", "1 first\n  more\n  and more\n2 second\n", ""),
        (
            r#""kind": "read_json", "types": {"a": "int", "z": "int"}"#,
            "[",
            "{\"a\":\n1},{\"a\":\"},\"},{\"a\":2},\n",
            "{\"z\":1}]",
        ),
    ];
    for (reader, head, records, tail) in inputs {
        let nodes = format!(
            r#"{{"id": "in", {reader}, "path": "data", "line_field": "at", "file_field": "of"}}
{{"id": "out", "kind": "write_json", "from": "in", "path": "out.jsonl"}}"#
        );
        let folder = Folder::new();
        folder.flow(
            r#""trap": {"path": "t"}, "properties": {"cascading.trap.throwable.stacktrace.record": "true"},"#,
            &nodes,
        );
        for (name, times) in [("data/a", 30), ("data/b", 1), ("data/c", 1), ("data/d", 9)] {
            folder.write(name, [head, &records.repeat(times), tail].concat());
        }
        let result = || (lines(&folder, "out.jsonl", false), lines(&folder, "t", false));
        folder.run("").succeeded();
        let local = result();
        distributed(&folder, "--batch 50 --split-size 200B").succeeded();
        assert!(folder.files().contains(&"out.jsonl/part-00004.jsonl".into()));
        assert_eq!(result(), local);
        folder.run("").succeeded();
        assert!(folder.path("out.jsonl").is_file() && result() == local && !folder.path("t.history").exists());
    }
}

const NUMBERS: &str = r#"{"id": "in", "kind": "read_csv", "path": "a.csv", "types": {"n": "int"}}
{"id": "out", "kind": "write_csv", "from": "in", "path": "out.csv"}"#;

#[test]
#[ignore = "needs Python"]
fn t9_is_judged_on_the_sums_before_anything_is_published() {
    let folder = Folder::new();
    folder
        .flow(r#""trap": {"path": "t"},"#, NUMBERS)
        .write("a.csv", format!("n\n{}{}", "x\n".repeat(150), "1\n".repeat(200)));
    distributed(&folder, "--batch 50 --split-size 250B").succeeded();
    folder.write("a.csv", format!("n\n{}", "x\nx\n1\n".repeat(60)));
    distributed(&folder, "--batch 20 --split-size 60B").failed(21, "120 of 180 records");
    assert_eq!(
        [
            lines(&folder, "out.csv", true).len(),
            lines(&folder, "t", false).len(),
            lines(&folder, "t.partial", false).len()
        ],
        [201, 150, 120]
    );
    assert!(folder.files().iter().all(|name| !name.contains(".trapline-")));
}

#[test]
#[ignore = "needs Python"]
fn a_trap_folder_is_read_and_replayed_locally() {
    let folder = Folder::new();
    folder.flow(r#""trap": {"path": "t"},"#, NUMBERS).write("a.csv", format!("n\n{}", "1\n2\n3.5\n".repeat(20)));
    distributed(&folder, "--batch 20 --split-size 40B").succeeded();
    assert!(folder.trapline("traps t --groups --json", b"").succeeded().stdout.contains("\"count\":20"));
    std::fs::remove_file(folder.path("a.csv")).unwrap();
    folder.flow(r#""trap": {"path": "t"},"#, &NUMBERS.replace("int", "float"));
    folder.trapline("replay test.flow.json --report r.json", b"").succeeded();
    assert_eq!(folder.json("r.json")["fixed"], 20);
}

#[test]
#[ignore = "needs Python"]
fn a_failure_with_no_trap_names_its_line_and_other_folders_are_never_replaced() {
    let folder = Folder::new();
    folder.flow("", NUMBERS).write("a.csv", format!("n\n{}x\n{}y\n", "1\n".repeat(70), "1\n".repeat(70)));
    distributed(&folder, "--batch 20 --split-size 60B").failed(20, "a.csv:72");
    assert!(!folder.path("out.csv").exists());
    folder.write("out.csv/part-00000", "someone else's").write("a.csv", "n\n1\n");
    distributed(&folder, "").failed(152, "it is a folder");
}
