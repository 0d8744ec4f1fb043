//! Runs that are hit at random moments. Afterwards each file is the old one or the new one, whole.
#![cfg(target_os = "linux")]

use std::{
    fs,
    io::Read,
    process::{Child, Command},
    time::{Duration, Instant, SystemTime},
};

use proptest::prelude::*;
use trapline::{engine::Options, error::Code, node::Registry, session};

use crate::{
    common::{FLOW, Folder, Ran},
    seeded,
};

const NODES: &str = r#"{"id": "in", "kind": "read_csv", "path": "${from}", "types": {"n": "int"}}
{"id": "rows", "kind": "write_csv", "from": "in", "path": "out/rows.csv"}
{"id": "sorted", "kind": "sort", "from": "in", "by": "n desc"}
{"id": "late", "kind": "write_json", "from": "sorted", "path": "out/sorted.jsonl"}"#;
const FILES: [&str; 3] = ["out/rows.csv", "out/sorted.jsonl", "out/t.trap"];
const OPTIONS: &str = "--batch 2048 --memory 64K -D cascading.trap.throwable.stacktrace.log=false -l logs";

fn input(tag: &str) -> String {
    let row = |n| if n % 50 == 0 { format!("{tag}{n},bad\n") } else { format!("{n},{tag}\n") };
    ["n,tag\n".into()].into_iter().chain((0..6000).map(row)).collect()
}

/// A folder that holds the results for `old.csv`, and what those for `new.csv` would be.
struct Scene {
    folder: Folder,
    old: [String; 3],
    new: [String; 3],
    duration: Duration,
}

impl Scene {
    fn new() -> Self {
        let folder = Folder::new();
        folder.flow(r#""trap": {"path": "out/t.trap"}, "parameters": {"from": "new.csv"},"#, NODES);
        folder.write("old.csv", input("old")).write("new.csv", input("new"));
        let began = Instant::now();
        folder.run(OPTIONS).succeeded();
        let (duration, new) = (began.elapsed(), FILES.map(|name| folder.read(name)));
        folder.run(&format!("{OPTIONS} -p from=old.csv")).succeeded();
        Self { old: FILES.map(|name| folder.read(name)), new, duration, folder }
    }

    /// Starts a run, and waits until about this share of it is done.
    fn start(&self, share: f64) -> Child {
        let child = self.folder.command(&format!("run {FLOW} {OPTIONS}")).spawn().unwrap();
        std::thread::sleep(self.duration.mul_f64(share));
        child
    }

    fn now(&self) -> [String; 3] {
        FILES.map(|name| fs::read_to_string(self.folder.path(name)).unwrap_or_default())
    }

    fn leftovers(&self) -> Vec<String> {
        self.folder.files().into_iter().filter(|name| name.contains(".trapline-")).collect()
    }

    #[track_caller]
    fn assert_all_or_nothing(&self, ran: &Ran, failures: &[i32]) {
        assert!(ran.status == 0 || failures.contains(&ran.status), "status {}: {}", ran.status, ran.stderr);
        assert!(self.now() == *if ran.status == 0 { &self.new } else { &self.old }, "{}", ran.stderr);
        assert_eq!(self.leftovers(), [""; 0]);
    }
}

fn ended(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

proptest! {
    #![proptest_config(ProptestConfig { max_shrink_iters: 0, ..seeded(8) })]

    #[test]
    fn o1_after_kill_9_no_file_is_half_written_and_the_next_run_cleans_up(share in 0.0..1.1) {
        let scene = Scene::new();
        let mut child = scene.start(share);
        child.kill().and_then(|()| child.wait()).unwrap();
        let now = scene.now();
        prop_assert!(
            (0..2).all(|file| now[file] == scene.old[file] || (now[file] == scene.new[file] && now[2] == scene.new[2]))
        );
        prop_assert!(
            scene.folder.files().iter().any(|name| scene.folder.read(name) == scene.old[2]),
            "the old trap is lost"
        );
        for name in scene.leftovers() {
            fs::File::open(scene.folder.path(&name))
                .unwrap()
                .set_modified(SystemTime::now() - Duration::from_secs(60))
                .unwrap();
        }
        scene.assert_all_or_nothing(&scene.folder.run(OPTIONS), &[]);
    }

    #[test]
    fn o1_ctrl_c_replaces_everything_or_nothing(share in 0.0..1.1) {
        let scene = Scene::new();
        let child = scene.start(share);
        Command::new("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
        // Before the program has started, the signal ends it outright.
        scene.assert_all_or_nothing(&ended(child), &[130, -1]);
    }

    #[test]
    fn t8_a_disk_that_fills_is_a_retriable_error(blocks in 1..330) {
        let scene = Scene::new();
        scene.assert_all_or_nothing(&scene.folder.run_within(&format!("ulimit -f {blocks}"), OPTIONS), &[100]);
    }

    #[test]
    fn an_input_that_is_cut_rewritten_or_removed_is_never_half_read(share in 0.0..0.7, change in 0..4_usize) {
        let scene = Scene::new();
        let (child, path) = (scene.start(share), scene.folder.path("new.csv"));
        match change {
            0 => fs::remove_file(path).unwrap(),
            1 => fs::write(path, "").unwrap(),
            _ => fs::write(path, input(["NEW", "newer"][change - 2])).unwrap(),
        }
        let ran = ended(child);
        // A run that started after the change has read the changed file, and only that.
        if ran.status != 0 || scene.now()[0].contains(",new\n") {
            scene.assert_all_or_nothing(&ran, &[15, 22, 8, 150, 256 - 157]);
        }
    }

    #[test]
    fn of_two_runs_on_one_output_one_wins_every_file(share in 0.0..0.3) {
        let scene = Scene::new();
        let (first, second) = (scene.start(share), scene.folder.run(&format!("{OPTIONS} -p from=old.csv")));
        prop_assert_eq!((ended(first).status, second.status, scene.leftovers().len()), (0, 0, 0));
        prop_assert!(scene.now() == scene.old || scene.now() == scene.new);
    }

    #[test]
    fn e3_a_pipe_that_closes_at_any_moment_replaces_nothing(bytes in 0..20_000_usize) {
        let scene = Scene::new();
        let piped = format!("{NODES}\n{}", r#"{"id": "pipe", "kind": "write_json", "from": "in", "path": "-"}"#);
        scene.folder.flow(r#""trap": {"path": "out/t.trap"}, "parameters": {"from": "new.csv"},"#, &piped);
        let mut child = scene.start(0.0);
        child.stdout.take().unwrap().read_exact(&mut vec![0; bytes]).unwrap();
        scene.assert_all_or_nothing(&ended(child), &[141]);
    }
}

#[test]
fn a_folder_that_cannot_be_written_is_found_before_any_work() {
    let scene = Scene::new();
    for folder in ["/proc/none", "old.csv"] {
        scene
            .folder
            .write(FLOW, scene.folder.read(FLOW).replace("out/sorted.jsonl", &format!("{folder}/sorted.jsonl")));
        scene.assert_all_or_nothing(&scene.folder.run(OPTIONS).failed(152, "cannot write"), &[152]);
    }
}

#[test]
fn a_spill_that_cannot_be_written_fails_the_run_and_names_the_folder() {
    let scene = Scene::new();
    let ran = scene.folder.run_within("export TMPDIR=/proc/none", OPTIONS).failed(152, "TMPDIR");
    scene.assert_all_or_nothing(&ran, &[152]);
}

#[test]
fn an_input_may_grow_during_a_run_but_not_be_written_over() {
    for (later, rows) in [("a\nb\nc\n", Some(2)), ("x\nb\nc\n", None), ("a\nx\n", None), ("a\n", None)] {
        let folder = Folder::new();
        folder.write("a.log", "a\nb\n").flow("", r#"{"id": "in", "kind": "read_lines", "path": "a.log"}"#);
        fs::File::open(folder.path("a.log")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
        let plan = folder.plan(&Registry::default());
        folder.write("a.log", later);
        let outcome = session::run(plan, Options::default());
        let ending = outcome.error().map_or(Ok(outcome.nodes["in"].output), |error| Err(error.code));
        assert_eq!(ending, rows.ok_or(Code::InputChanged));
    }
}
