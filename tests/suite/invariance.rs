//! Threads, batches and the debugger must not show.

use std::sync::Arc;

use proptest::prelude::*;
use trapline::{
    debug::{Command, Debugger, Reply, State},
    engine::{Counts, Options},
    node::{Registry, Size},
};

use crate::{
    common::Folder,
    random_flow::{RandomFlow, flows},
    seeded,
};

const COMMANDS: [&str; 25] = [
    "back run",
    "ex c0",
    "ex c1",
    "ex m0",
    "ex m1",
    "set n 3",
    "skip",
    "where",
    "why",
    "step",
    "step",
    "step",
    "back",
    "back",
    "run",
    "step record",
    "back record",
    "goto 3",
    "goto 17",
    "catch on",
    "bp add m out n > 4",
    "bp add parse out isnull(currow)",
    "bp add m0 any",
    "bp every 3 all",
    "bp list",
];

/// One record at a time on one thread: what a flow means.
fn one_by_one() -> Options {
    Options { threads: 1, batch: Size { bytes: 1, rows: 1 }, history: 1000, ..Options::default() }
}

fn any_options() -> impl Strategy<Value = (usize, usize, u64)> {
    (1..5_usize, prop_oneof![1..60_usize, Just(1 << 16)], prop_oneof![1..6_u64, Just(1000)])
}

fn options((threads, size, history): (usize, usize, u64)) -> Options {
    Options { threads, batch: Size { bytes: size, rows: size.div_ceil(5) }, history, ..Options::default() }
}

struct Session {
    folder: Folder,
    debugger: Debugger,
}

impl Session {
    fn new(flow: &RandomFlow, options: Options) -> Self {
        let folder = flow.folder();
        Self { debugger: Debugger::new(Arc::new(folder.plan(&Registry::default())), options), folder }
    }

    /// All that can be seen after a command.
    fn ask(&mut self, command: &str) -> (String, Counts, String) {
        let reply = self.debugger.ask(Command::parse(command).unwrap());
        let seen = if let Reply::State(State::Paused(pause)) = &reply {
            format!("{pause:?}")
        } else {
            reply.to_json().to_string()
        };
        (seen, self.debugger.progress().0, format!("{:?}", self.debugger.breakpoints()))
    }

    fn is_over(&self) -> bool {
        matches!(self.debugger.state(), State::Ended(_))
    }

    /// Runs to the end, and gives the report and every output and trap.
    fn finish(mut self) -> Vec<String> {
        self.ask("bp del all");
        while !self.is_over() {
            self.ask("run");
        }
        self.ask("keep");
        let State::Ended(outcome) = self.debugger.state() else { unreachable!() };
        let files =
            self.folder.files().into_iter().filter(|name| name.starts_with("out/") && !name.ends_with(".trapline"));
        files.map(|name| format!("{name}: {}", self.folder.read(&name))).chain([outcome.report().to_string()]).collect()
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn threads_and_batch_size_do_not_change_results(flow in flows(), chosen in any_options()) {
        prop_assert_eq!(Session::new(&flow, options(chosen)).finish(), Session::new(&flow, one_by_one()).finish());
    }

    #[test]
    fn debugging_stops_as_one_transaction_at_a_time_would_and_changes_no_result(
        flow in flows(),
        chosen in any_options(),
        commands in prop::collection::vec(prop::sample::select(&COMMANDS[..]), 0..30),
    ) {
        let (mut batched, mut single) = (Session::new(&flow, options(chosen)), Session::new(&flow, one_by_one()));
        for command in commands {
            prop_assert_eq!(batched.ask(command), single.ask(command), "after `{}`", command);
        }
        let is_changed = !single.debugger.inquiry().journal.0.is_empty();
        let plain = if is_changed { single } else { Session::new(&flow, Options::default()) };
        prop_assert_eq!(batched.finish(), plain.finish());
    }

    #[test]
    fn spilling_to_disk_does_not_change_results(flow in flows(), chosen in any_options(), memory in prop_oneof![Just(1), 1..20_000_usize]) {
        prop_assert_eq!(Session::new(&flow, Options { memory, ..options(chosen) }).finish(), Session::new(&flow, one_by_one()).finish());
    }

    #[test]
    fn n_steps_forward_then_n_back_is_the_identity(flow in flows(), chosen in any_options(), steps in 1..80_usize) {
        let mut session = Session::new(&flow, options(chosen));
        for command in ["catch on", "bp add m out n > 2", "bp add parse out isnull(currow)", "bp every 2 all"] {
            session.ask(command);
        }
        let place = |session: &mut Session| {
            let State::Paused(pause) = session.debugger.state() else { return None };
            Some((pause.at.clone(), session.debugger.progress().0, session.debugger.breakpoints(), session.debugger.examine("c0", 99).ok()))
        };
        let mut visited = Vec::new();
        for _ in 0..steps {
            visited.push(place(&mut session));
            session.ask("step");
        }
        while let Some(earlier) = visited.pop().filter(|_| !session.is_over()) {
            session.ask("back");
            prop_assert_eq!(place(&mut session), earlier);
        }
    }

    #[test]
    fn no_record_vanishes(flow in flows(), chosen in any_options()) {
        let folder = RandomFlow { has_trap: true, ..flow.clone() }.folder();
        let outcome = trapline::session::run(folder.plan(&Registry::default()), options(chosen));
        let is_one_to_one = |id: &str| !flow.nodes.iter().any(|node| node.contains(&format!("\"id\": \"{id}\"")) && ["aggregate", "join", "explode", "script", "window"].iter().any(|kind| node.contains(kind)));
        for (id, counts) in outcome.nodes.iter().filter(|(id, _)| is_one_to_one(id)) {
            prop_assert_eq!(counts.input, counts.output + counts.dropped + counts.trapped, "in {}", id);
        }
        // So many can be trapped that the run fails, and its trap is then a partial one.
        let trapped = outcome.traps.first().map_or(0, |trap| std::fs::read_to_string(trap).unwrap().lines().count() as u64);
        prop_assert_eq!(outcome.trapped(), trapped);
    }
}

#[test]
fn many_spilled_files_merge_to_the_same_rows() {
    let nodes = [
        r#"{"id": "in", "kind": "read_csv", "path": "a.log", "types": {"n": "int", "i": "int"}}"#,
        r#"{"id": "sorted", "kind": "sort", "from": "in", "by": ["k desc"]}"#,
        r#"{"id": "groups", "kind": "aggregate", "from": "in", "by": "n", "set": {"x": "max(i) // (count(*) - 4)", "k": "last(k)"}}"#,
        r#"{"id": "firsts", "kind": "distinct", "from": "sorted", "by": ["k", "n"]}"#,
        r#"{"id": "joined", "kind": "join", "from": ["firsts", "groups"], "on": ["n", "k"], "how": "full"}"#,
        r#"{"id": "out", "kind": "write_csv", "from": "joined", "path": "out/rows"}"#,
    ];
    let row = |i: u64| format!("{i},{},a key that is long {}", i * i % 4001, i * 7919 % 331);
    let lines = ["i,n,k".to_owned()].into_iter().chain((0..5000).map(row)).collect();
    let flow = RandomFlow { nodes: nodes.map(String::from).into(), lines, has_trap: true };
    let spilled = Session::new(&flow, Options { memory: 40_000, ..options((2, 2000, 0)) }).finish();
    assert!(spilled[0].lines().count() > 4000 && spilled == Session::new(&flow, Options::default()).finish());
}

#[test]
fn the_values_that_groups_keep_give_the_same_results_from_disk() {
    let set = r#"{"mid": "median(i * i % 977)", "high": "quantile_disc(i, 0.9) FILTER (WHERE n % 5 = 0)", "kinds": "count(DISTINCT k)",
        "once": "median(DISTINCT n)", "all": "string_agg(repeat(k, 20), ';')", "each": "string_agg(DISTINCT k)", "sum": "sum(DISTINCT n / 7)",
        "zero": "quantile_disc((n % 3 - 1) / 2 * 0, 0.5)"}"#;
    let row = |i: u64| format!("{i},{},{},a key that is long {}", i % 7 * (i % 3), i * i % 4001, i * 7919 % 331);
    for by in ["[]", r#"["g"]"#, r#"["k"]"#] {
        let nodes = [
            r#"{"id": "in", "kind": "read_csv", "path": "a.log", "types": {"n": "int", "i": "int"}}"#,
            &format!(r#"{{"id": "groups", "kind": "aggregate", "from": "in", "by": {by}, "set": {set}}}"#)
                .replace('\n', ""),
            r#"{"id": "out", "kind": "write_csv", "from": "groups", "path": "out/rows"}"#,
        ];
        let lines = ["i,g,n,k".to_owned()].into_iter().chain((0..5000).map(row)).collect();
        let flow = RandomFlow { nodes: nodes.map(String::from).into(), lines, has_trap: true };
        let spilled = Session::new(&flow, Options { memory: 200_000, ..options((2, 4000, 0)) }).finish();
        assert!(spilled[0].len() > 2_000_000 && spilled == Session::new(&flow, Options::default()).finish(), "by {by}");
    }
}
