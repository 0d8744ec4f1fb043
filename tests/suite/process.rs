//! Signals, pipes and the log.
#![cfg(unix)]

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::PermissionsExt,
    process::Command,
};

use trapline::error::Log;

use crate::common::{FLOW, Folder};

const NODES: &str = r#"
    {"id": "in", "kind": "read_lines", "path": "-"}
    {"id": "c", "kind": "convert", "from": "in", "types": {"line": "int"}}
    {"id": "file", "kind": "write_csv", "from": "c", "path": "out.csv"}
    {"id": "pipe", "kind": "write_json", "from": "c", "path": "-"}"#;

#[test]
fn e3_o1_a_signal_cleans_up_and_keeps_the_traps_so_far() {
    for (signal, status) in [("-INT", 130), ("-TERM", 143)] {
        let folder = Folder::new();
        folder.flow(r#""trap": {"path": "t.trap"},"#, NODES).write("out.csv", "old");
        let mut child =
            folder.command(&format!("run {FLOW} -D cascading.trap.throwable.stacktrace.log=false")).spawn().unwrap();
        let (mut stdin, mut stdout) =
            (child.stdin.take().unwrap(), BufReader::new(child.stdout.take().unwrap()).lines());
        stdin.write_all(b"bad\n1\n").unwrap();
        assert_eq!(stdout.next().unwrap().unwrap(), r#"{"line":1}"#);
        assert!(Command::new("kill").args([signal, &child.id().to_string()]).status().unwrap().success());
        assert_eq!(child.wait().unwrap().code(), Some(status));
        assert_eq!(folder.files(), ["out.csv", "t.trap.partial", "t.trap.partial.trapline", FLOW]);
        assert_eq!((folder.read("out.csv").as_str(), folder.read("t.trap.partial").as_str()), ("old", "bad\n"));
    }
}

#[test]
fn e3_a_closed_pipe_ends_the_run_quietly() {
    let folder = Folder::new();
    let mut child = folder.flow("", NODES).command(&format!("run {FLOW}")).spawn().unwrap();
    drop(child.stdout.take());
    child.stdin.take().unwrap().write_all(b"1\n").unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!(
        (output.status.code(), output.stderr.as_slice(), folder.files()),
        (Some(141), &b""[..], vec![FLOW.to_owned()])
    );
}

#[cfg(target_os = "linux")]
#[test]
fn e2_e3_a_full_disk_is_retriable_and_exits_with_its_code_negated() {
    let folder = Folder::new();
    folder
        .flow("", &NODES.replace("out.csv", "/dev/full"))
        .trapline(&format!("run {FLOW} --report r.json"), b"1\n")
        .failed(100, "ERROR 156");
    assert_eq!(folder.json("r.json")["error"]["retriable"], true);
}

#[test]
fn e4_the_log_is_private_never_replaces_a_file_and_cannot_be_forged() {
    let folder = Folder::new();
    let name = format!("trapline_{}.log", std::process::id());
    folder.write(&name, "earlier");
    let mut log = Log::new(Some(folder.path("")), false);
    assert!(log.flush().is_none());
    log.entry("a\nERROR 1: forged", &[]);
    let path = log.flush().unwrap().unwrap();
    assert_eq!(
        (folder.read(&name).as_str(), fs::read_to_string(&path).unwrap().as_str()),
        ("earlier", "a\\nERROR 1: forged\n")
    );
    assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o777, 0o600);
}

#[cfg(target_os = "linux")]
#[test]
fn with_no_display_the_error_points_to_the_terminal_commands() {
    let output = Folder::new()
        .command("")
        .current_dir("/")
        .env_remove("DISPLAY")
        .env_remove("WAYLAND_DISPLAY")
        .output()
        .unwrap();
    let stderr = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.code() == Some(153) && stderr.contains("trapline run"), "{stderr}");
}
