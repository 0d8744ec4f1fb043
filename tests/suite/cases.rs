//! Runs the flows in `tests/cases`, each as it is and again with tiny batches on several threads.
//!
//! A case starts with `## its name`, and has sections that start with `-- `:
//!
//! | Section | Holds |
//! |---|---|
//! | `top`, `nodes` | The flow's further members, and its nodes, one on each line from line 3 |
//! | `file NAME`, `stdin` | An input. With `bytes NAME` in place of `file`, `\n` and `\xFF` are escapes |
//! | `command ARGUMENTS` | What to run in place of `run test.flow.json` |
//! | `expect NAME` | A file's whole text. `stdout`, `stderr` and `log` are names too |
//! | `contains NAME`, `lacks NAME` | Lines that must, or must not, be part of it |
//! | `absent NAME` | A file that must not exist |
//! | `counts` | Lines of `node in out dropped trapped` |
//! | `status N` | The exit status, if it is not 0 |

use crate::common::{FLOW, Folder};

#[test]
fn every_case_holds() {
    let mut failed = Vec::new();
    for entry in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases")).unwrap() {
        let text = format!("\n{}", std::fs::read_to_string(entry.unwrap().path()).unwrap());
        for (name, body) in text.split("\n## ").skip(1).filter_map(|case| case.split_once('\n')) {
            for options in ["", "--batch 1 --threads 3", "--batch 23 --threads 1"] {
                if std::panic::catch_unwind(|| check(body, options)).is_err() {
                    eprintln!("^^^ {name} {options}\n");
                    failed.push(name.to_owned());
                    break;
                }
            }
        }
    }
    assert!(failed.is_empty(), "{failed:#?}");
}

fn sections(case: &str) -> Vec<(&str, &str, String)> {
    let mut sections: Vec<(&str, &str, String)> = Vec::new();
    for line in case.trim_end().lines() {
        match line.strip_prefix("-- ").map(|header| header.split_once(' ').unwrap_or((header, ""))) {
            Some((kind, name)) => sections.push((kind, name, String::new())),
            None => sections.last_mut().unwrap().2 += &format!("{line}\n"),
        }
    }
    sections
}

fn unescape(text: &str) -> Vec<u8> {
    let mut pieces = text.trim_end().split('\\');
    let mut bytes = pieces.next().unwrap().as_bytes().to_vec();
    for piece in pieces {
        let (byte, len) = match &piece[..1] {
            "x" => (u8::from_str_radix(&piece[1..3], 16).unwrap(), 3),
            letter => (b"\n\r\t"["nrt".find(letter).unwrap()], 1),
        };
        bytes.push(byte);
        bytes.extend(piece[len..].bytes());
    }
    bytes
}

fn check(case: &str, options: &str) {
    let (folder, sections) = (Folder::new(), sections(case));
    let find = |wanted: &str| sections.iter().find(|(kind, ..)| *kind == wanted);
    let body = |wanted: &str| find(wanted).map_or("", |(.., body)| body);
    folder.flow(body("top"), body("nodes"));
    for (kind, name, body) in &sections {
        match *kind {
            "file" => folder.write(name, body),
            "bytes" => folder.write(name, unescape(body)),
            _ => &folder,
        };
    }
    let mut command = find("command").map_or(format!("run {FLOW}"), |(_, arguments, _)| (*arguments).to_owned());
    if command.starts_with("run") || command.starts_with("debug") {
        command += &format!(" --report report.json {options}");
    }
    let ran = folder.trapline(&command, body("stdin").as_bytes());
    assert_eq!(ran.status.to_string(), find("status").map_or("0", |(_, status, _)| status), "{}", ran.stderr);
    let text_of = |name: &str| match name {
        "stdout" => ran.stdout.clone(),
        "stderr" => ran.stderr.clone(),
        "log" => folder.logs(),
        _ => folder.read(name),
    };
    for (kind, name, body) in &sections {
        match *kind {
            "expect" => assert!(text_of(name) == *body, "{name} is\n{}{}", text_of(name), ran.stderr),
            "contains" | "lacks" => {
                let text = text_of(name);
                body.lines().for_each(|part| {
                    assert!(text.contains(part) == (*kind == "contains"), "{kind} {part}: {name} is\n{text}")
                });
            }
            "absent" => assert!(!folder.path(name).exists(), "{name} exists"),
            "counts" => {
                for (line, node) in body.lines().map(|line| (line, line.split(' ').next().unwrap())) {
                    let counts = &folder.json("report.json")["nodes"][node];
                    assert_eq!(
                        format!(
                            "{node} {} {} {} {}",
                            counts["in"], counts["out"], counts["dropped"], counts["trapped"]
                        ),
                        line
                    );
                }
            }
            _ => assert!(
                ["top", "nodes", "file", "bytes", "stdin", "command", "status"].contains(kind),
                "unknown section {kind}"
            ),
        }
    }
    assert!(folder.files().iter().all(|name| !name.ends_with(".tmp")), "{:?}", folder.files());
}
