//! The benchmark flows on a real Spark with two executors. `TRAPLINE_EXECUTOR` may name the binary that they run.

use std::process::{Child, Command};

use crate::{
    common::{Folder, Ran, eventually},
    lines,
};

const BENCHES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches");

fn with_data() -> Folder {
    let folder = Folder::new();
    let generated =
        Command::new("python3").arg(format!("{BENCHES}/generate.py")).arg(folder.path("data")).arg("30000").status();
    assert!(generated.unwrap().success());
    folder
}

fn arguments(job: &str, out: &str) -> String {
    format!("run {BENCHES}/flows/{job}.flow.json -p data=data -p out={out} --report {out}.json")
}

fn submit(folder: &Folder, job: &str, master: &str, options: &str) -> Child {
    let executor = std::env::var("TRAPLINE_EXECUTOR").unwrap_or(env!("CARGO_BIN_EXE_trapline").into());
    let executor =
        if options.contains("--executor-binary") { String::new() } else { format!("--executor-binary {executor}") };
    let loopback =
        "--conf spark.driver.host=127.0.0.1 --conf spark.ui.enabled=false --conf spark.master.rest.enabled=false";
    let mut command =
        folder.command(&format!("{} --spark {master} {executor} {options} -- {loopback}", arguments(job, "spark")));
    command
        .envs([("SPARK_LOCAL_IP", "127.0.0.1"), ("SPARK_LOCAL_HOSTNAME", "localhost"), ("SPARK_SCALA_VERSION", "2.13")])
        .spawn()
        .unwrap()
}

fn ended(child: Child) -> Ran {
    child.wait_with_output().unwrap().into()
}

fn assert_same_as_local(folder: &Folder, job: &str) {
    folder.trapline(&arguments(job, "local"), b"").succeeded();
    assert_eq!(folder.json("spark.json"), folder.json("local.json"));
    for (name, has_header) in [(format!("{job}.csv"), true), (format!("{job}.trap"), false)] {
        let [remote, local] = ["spark", "local"].map(|out| lines(folder, &format!("{out}/{name}"), has_header));
        assert!(remote == local && local.len() > 10, "{name} differs");
    }
}

#[test]
#[ignore = "needs Spark"]
fn the_benchmark_flows_give_the_local_rows_traps_and_counts() {
    let folder = with_data();
    for job in ["weblog", "clean", "events", "join", "sort"] {
        ended(submit(&folder, job, "local-cluster[2,1,1024]", "--split-size 1M")).succeeded();
        assert_same_as_local(&folder, job);
    }
}

/// The executors among a process's descendants, so that no other Spark is touched.
fn executors_under(process: &str) -> Vec<String> {
    let read = |path: std::path::PathBuf| std::fs::read_to_string(path).unwrap_or_default();
    if read(format!("/proc/{process}/cmdline").into()).contains("CoarseGrainedExecutorBackend") {
        return vec![process.into()];
    }
    let threads = std::fs::read_dir(format!("/proc/{process}/task")).into_iter().flatten().flatten();
    let children: String = threads.map(|thread| read(thread.path().join("children"))).collect();
    children.split_whitespace().flat_map(executors_under).collect()
}

#[test]
#[ignore = "needs Spark"]
fn killing_an_executor_loses_and_repeats_nothing() {
    let folder = with_data();
    let mut run = submit(&folder, "weblog", "local-cluster[2,1,1024]", "--split-size 256K --batch 65536");
    let parts = || {
        std::fs::read_dir(folder.path("spark"))
            .into_iter()
            .flatten()
            .flatten()
            .flat_map(|staged| staged.path().read_dir())
            .flatten()
            .count()
    };
    eventually(|| parts() > 12);
    let executor = executors_under(&run.id().to_string()).remove(0);
    assert!(Command::new("kill").args(["-9", &executor]).status().unwrap().success());
    assert!(run.try_wait().unwrap().is_none());
    ended(run).succeeded();
    assert_same_as_local(&folder, "weblog");
}

#[test]
#[ignore = "needs Spark"]
fn cluster_failures_are_remote_errors_and_a_stopped_job_leaves_nothing() {
    let folder = with_data();
    ended(submit(&folder, "clean", "nonsense", "")).failed(207, "Master must");
    ended(submit(&folder, "clean", "local", "--executor-binary data/orders.csv")).failed(207, "cannot run Trapline");
    assert_eq!(folder.json("spark.json")["error"]["source"], "remote_environment");

    folder.write("dies", "#!/bin/sh\nkill -9 $$\n");
    ended(submit(&folder, "clean", "local", "--executor-binary dies")).failed(256 - 202, "a task was killed");
    assert_eq!(folder.json("spark.json")["error"]["retriable"], true);

    let run = submit(&folder, "clean", "local", "--split-size 16K --batch 4096");
    eventually(|| {
        std::fs::read_dir(folder.path("spark"))
            .unwrap()
            .flatten()
            .any(|staged| staged.path().join("part-00001.csv").exists())
    });
    assert!(Command::new("kill").arg(run.id().to_string()).status().unwrap().success());
    assert_eq!(ended(run).status, 143);
    assert!(
        folder.files().iter().all(|name| !name.starts_with("spark/") || name.starts_with("spark/clean.trap.partial/"))
    );
}
