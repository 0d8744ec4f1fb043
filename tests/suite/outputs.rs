//! Files in and out: packing, limits, links and replacing.

use std::{fs, io::Write};

use crate::common::{FLOW, Folder};

fn copying(from: &str, to: &str) -> String {
    format!(
        r#"{{"id": "in", "kind": "read_lines", "path": "{from}"}}
           {{"id": "out", "kind": "write_csv", "from": "in", "path": "{to}"}}"#
    )
}

pub fn gzip(text: &str) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn every_gzip_member_is_read_and_packed_outputs_read_back() {
    let folder = Folder::new();
    folder
        .write("a.gz", [gzip("a\n"), gzip("b\n")].concat())
        .flow("", &copying("a.gz", "b.csv.zst"))
        .run("")
        .succeeded();
    folder.flow("", &copying("b.csv.zst", "c.csv.gz")).run("").succeeded();
    assert_eq!(folder.flow("", &copying("c.csv.gz", "-")).run("").succeeded().stdout, "line\nline\nline\na\nb\n");
}

#[test]
fn t8_o1_a_truncated_gzip_fails_the_run_and_leaves_every_output_alone() {
    let (folder, packed) = (Folder::new(), gzip(&(0..50_000).map(|n| format!("{n}\n")).collect::<String>()));
    folder.write("a.gz", &packed[..packed.len() / 2]).write("out.csv", "old");
    folder
        .flow(r#""trap": {"path": "t.trap"},"#, &copying("a.gz", "out.csv"))
        .run("-l logs")
        .failed(151, "cannot read a.gz");
    assert_eq!(folder.read("out.csv"), "old");
    assert_eq!(
        folder.files().into_iter().filter(|name| !name.starts_with("logs/")).collect::<Vec<_>>(),
        ["a.gz", "out.csv", FLOW]
    );
}

#[test]
fn o1_no_output_is_replaced_unless_all_can_be() {
    let folder = Folder::new();
    let nodes =
        copying("a.log", "out.csv") + "\n" + r#"{"id": "more", "kind": "write_csv", "from": "in", "path": "taken"}"#;
    folder
        .write("a.log", "a")
        .write("out.csv", "old")
        .write("taken/x", "")
        .flow("", &nodes)
        .run("")
        .failed(152, "it is a folder");
    assert_eq!(folder.read("out.csv"), "old");
}

#[test]
fn a_line_over_the_size_limit_is_trapped_and_the_rest_are_read() {
    let folder = Folder::new();
    folder
        .write("a.log", ["first\n", &"x".repeat(trapline::format::chunk::MAX_RECORD_BYTES + 10), "\nlast\n"].concat());
    let ran = folder
        .flow(r#""trap": {"path": "t.trap"},"#, &copying("a.log", "-"))
        .run("-D cascading.trap.throwable.stacktrace.record=true");
    assert_eq!(ran.succeeded().stdout, "line\nfirst\nlast\n");
    let trap = folder.read("t.trap");
    assert!(trap.contains("byte offset 6") && trap.contains("a.log:2") && trap.len() < 10_000, "{trap}");
}

#[test]
fn o2_a_report_may_not_replace_an_input_even_when_the_flow_is_broken() {
    let folder = Folder::new();
    folder.write("a.log", "a").flow("", &copying("a.log", "-")).run("--report a.log").failed(14, "among the inputs");
    folder.flow("\"oops\": 1,", &copying("a.log", "-")).run("--report a.log").failed(5, "oops");
    assert_eq!(folder.read("a.log"), "a");
}

#[cfg(unix)]
#[test]
fn o2_links_to_an_input_are_seen_through() {
    let folder = Folder::new();
    folder.write("data/a.log", "a");
    fs::hard_link(folder.path("data/a.log"), folder.path("hard")).unwrap();
    std::os::unix::fs::symlink("data/a.log", folder.path("soft")).unwrap();
    std::os::unix::fs::symlink("data", folder.path("folder")).unwrap();
    std::os::unix::fs::symlink("data/new.log", folder.path("dangling")).unwrap();
    for output in ["hard", "soft", "folder/b.log", "dangling"] {
        folder.flow("", &copying("data", output)).run("").failed(14, "among the inputs");
    }
}

#[cfg(unix)]
#[test]
fn replacing_a_file_keeps_its_permissions_and_any_link_to_it() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let folder = Folder::new();
    folder.write("a.log", "a").write("real.csv", "old");
    fs::set_permissions(folder.path("real.csv"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.csv", folder.path("link.csv")).unwrap();
    folder.flow("", &copying("a.log", "link.csv")).run("").succeeded();
    assert_eq!((folder.read("real.csv").as_str(), folder.path("link.csv").is_symlink()), ("line\na\n", true));
    assert_eq!(fs::metadata(folder.path("real.csv")).unwrap().permissions().mode() & 0o777, 0o640);
}
