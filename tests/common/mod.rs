//! A folder to run flows in.
#![allow(dead_code, reason = "each test binary uses its own part")]

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use serde_json::Value;
use tempfile::TempDir;
use trapline::{
    flow::{Document, Overrides, Plan, compile},
    node::Registry,
};

pub const FLOW: &str = "test.flow.json";

pub struct Folder(TempDir);

pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) -> &Self {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.path(name)).unwrap_or_else(|_| panic!("{name} is missing"))).into_owned()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Every file at any depth, in name order.
    pub fn files(&self) -> Vec<String> {
        fn walk(folder: &Path) -> Vec<PathBuf> {
            let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
            paths.flat_map(|path| if path.is_dir() { walk(&path) } else { vec![path] }).collect()
        }
        let name = |path: PathBuf| path.strip_prefix(self.0.path()).unwrap().to_string_lossy().into_owned();
        let mut names: Vec<String> = walk(self.0.path()).into_iter().map(name).collect();
        names.sort();
        names
    }

    /// The text of every log.
    pub fn logs(&self) -> String {
        self.files().iter().filter(|name| name.contains("trapline_")).map(|name| self.read(name)).collect()
    }

    /// Writes a flow whose nodes are on lines 3, 4 and so on. `top` is further members, each with its comma.
    pub fn flow(&self, top: &str, nodes: &str) -> &Self {
        let nodes: Vec<&str> = nodes.lines().map(str::trim).filter(|line| !line.is_empty()).collect();
        self.write(
            FLOW,
            format!("{{\"version\": 1, {}\n\"nodes\": [\n{}\n]}}\n", top.replace('\n', " "), nodes.join(",\n")),
        )
    }

    pub fn plan(&self, registry: &Registry) -> Plan {
        let compiled = compile(&Document::load(&self.path(FLOW)).unwrap(), &Overrides::default(), registry);
        compiled.runnable().unwrap_or_else(|problems| panic!("{problems:#?}"))
    }

    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_trapline"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn trapline(&self, arguments: &str, stdin: &[u8]) -> Ran {
        let mut child = self.command(arguments).spawn().unwrap();
        let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.to_vec());
        std::thread::spawn(move || pipe.write_all(&stdin));
        child.wait_with_output().unwrap().into()
    }

    /// The same after a shell command, such as a `ulimit`.
    pub fn run_within(&self, limits: &str, options: &str) -> Ran {
        let script = format!("{limits} && exec \"$0\" run {FLOW} {options}");
        Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_trapline")])
            .current_dir(self.0.path())
            .output()
            .unwrap()
            .into()
    }

    pub fn run(&self, options: &str) -> Ran {
        self.trapline(&format!("run {FLOW} {options}"), b"")
    }
}

impl From<std::process::Output> for Ran {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { status: output.status.code().unwrap_or(-1), stdout, stderr }
    }
}

impl Ran {
    #[track_caller]
    pub fn succeeded(self) -> Self {
        assert_eq!(self.status, 0, "{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn failed(self, status: i32, words: &str) -> Self {
        assert!(self.status == status && self.stderr.contains(words), "status {}: {}", self.status, self.stderr);
        self
    }
}

/// Waits for something that another thread or process is doing.
#[track_caller]
pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while !holds() {
        assert!(std::time::Instant::now() < deadline, "it never happened");
        std::thread::sleep(std::time::Duration::from_millis(2));
    }
}
