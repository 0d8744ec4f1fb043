//! O4: a growing file, through rotation, truncation and restarts.
#![cfg(unix)]

use std::{
    fs,
    io::Write,
    process::{Child, Command},
};

use crate::common::{FLOW, Folder, eventually};

const NODES: &str = r#"
    {"id": "in", "kind": "read_csv", "path": "app.log", "follow": true, "types": {"n": "int"}}
    {"id": "out", "kind": "write_csv", "from": "in", "path": "out/all.csv"}"#;

struct Follower<'a>(&'a Folder, Child);

impl<'a> Follower<'a> {
    fn start(folder: &'a Folder) -> Self {
        Self(
            folder,
            folder.flow(r#""trap": {"path": "out/t.trap"},"#, NODES).command(&format!("run {FLOW}")).spawn().unwrap(),
        )
    }

    #[track_caller]
    fn has_written(&self, numbers: &str) {
        let expected = format!("n\n{}\n", numbers.replace(' ', "\n"));
        let written = || fs::read_to_string(self.0.path("out/all.csv")).unwrap_or_default();
        eventually(|| written().len() >= expected.len());
        assert_eq!(written(), expected);
    }

    fn end(mut self, signal: &str) {
        assert!(Command::new("kill").args([signal, &self.1.id().to_string()]).status().unwrap().success());
        self.1.wait().unwrap();
    }
}

impl Drop for Follower<'_> {
    fn drop(&mut self) {
        let _ = self.1.kill();
    }
}

fn append(folder: &Folder, name: &str, text: &str) {
    fs::File::options().append(true).open(folder.path(name)).unwrap().write_all(text.as_bytes()).unwrap();
}

#[test]
fn it_waits_for_a_line_to_end_drains_a_rotated_file_and_notices_truncation() {
    let folder = Folder::new();
    let follower = Follower::start(folder.write("app.log", "n\n1\nbad\n2"));
    follower.has_written("1");
    append(&folder, "app.log", "2\n");
    follower.has_written("1 22");
    folder.run("").failed(98, "another run");

    fs::rename(folder.path("app.log"), folder.path("app.log.1")).unwrap();
    append(&folder, "app.log.1", "3");
    folder.write("app.log", "n\n4\n");
    follower.has_written("1 22 3 4");

    folder.write("app.log", "n\n5\n6\n7\n");
    follower.has_written("1 22 3 4 5 6 7");
    assert_eq!(folder.read("out/t.trap"), "bad\n");
}

#[test]
fn it_resumes_after_a_stop_or_a_crash_with_nothing_lost_or_repeated() {
    let folder = Folder::new();
    let follower = Follower::start(folder.write("app.log", "n\r\n1\r\nx\r\n2\r\n"));
    follower.has_written("1 2");
    follower.end("-TERM");

    // While it is down, the log is rotated twice, and the older file is packed.
    folder
        .write("app.log.2.gz", crate::outputs::gzip("n\r\n1\r\nx\r\n2\r\n3\r\n"))
        .write("app.log.1", "n\ny\n4\n")
        .write("app.log", "n\n5\n");
    fs::File::open(folder.path("app.log.2.gz")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let follower = Follower::start(&folder);
    follower.has_written("1 2 3 4 5");
    follower.end("-KILL");

    // The crash came in the middle of a write.
    append(&folder, "out/all.csv", "6");
    append(&folder, "app.log", "66\n");
    Follower::start(&folder).has_written("1 2 3 4 5 66");
    assert_eq!(
        crate::traps::records(&folder.path("out/t.trap"))
            .iter()
            .map(|record| record.note.as_ref().unwrap().line)
            .collect::<Vec<_>>(),
        [3, 2]
    );
}

#[test]
fn stop_is_its_normal_end_and_the_debugger_writes_whole_records_only() {
    let folder = Folder::new();
    folder.write("app.log", "n\n1\n2\n3\n").flow("", NODES);
    let ran = folder.trapline(&format!("debug {FLOW} --json"), b"goto 2\nstep\nstep\nback record\nstop\n").succeeded();
    assert_eq!(
        (ran.stdout.lines().last(), folder.read("out/all.csv").as_str()),
        (Some(r#"{"state":"finished"}"#), "n\n1\n")
    );
    Follower::start(&folder).has_written("1 2 3");
}
