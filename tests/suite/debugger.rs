//! The breakpoint rules, one test each.

use std::sync::Arc;

use serde_json::{Value, json};
use trapline::{
    debug::{Command, Debugger},
    engine::Options,
    node::{Registry, Size},
};

use crate::common::Folder;

const NODES: &str = r#"
    {"id": "log", "kind": "read_lines", "path": "a.log"}
    {"id": "num", "kind": "convert", "from": "log", "types": {"line": "int"}, "null": "-"}
    {"id": "even", "kind": "filter", "from": "num", "where": "line % 2 = 0"}
    {"id": "sum", "kind": "aggregate", "from": "even", "set": {"total": "sum(line)"}}
    {"id": "out", "kind": "write_csv", "from": "sum", "path": "out.csv"}"#;

pub struct Console {
    pub folder: Folder,
    pub debugger: Debugger,
}

impl Console {
    /// With small batches and a short recording, so that going back soon has to run again.
    pub fn on(folder: Folder) -> Self {
        let options = Options { batch: Size { bytes: 16, rows: 3 }, history: 8, ..Options::default() };
        Self { debugger: Debugger::new(Arc::new(folder.plan(&Registry::default())), options), folder }
    }

    fn new(top: &str, lines: &str) -> Self {
        let folder = Folder::new();
        folder.flow(top, NODES).write("a.log", lines.replace(' ', "\n"));
        Self::on(folder)
    }

    fn counting() -> Self {
        Self::new("", &(1..=100).map(|number| format!("{number} ")).collect::<String>())
    }

    /// Runs commands that are apart by `;`, and gives the last answer.
    pub fn ask(&mut self, commands: &str) -> Value {
        let answers = commands.split(';').map(|command| self.debugger.ask(Command::parse(command).unwrap()).to_json());
        answers.reduce(|_, last| last).unwrap()
    }

    /// The same, as `reason hits node side record`.
    pub fn stop(&mut self, commands: &str) -> String {
        let answer = self.ask(commands);
        assert_eq!(answer["state"], "paused", "{answer}");
        ["reason", "hits", "node", "side", "record"].map(|key| answer[key].to_string().replace('"', "")).join(" ")
    }

    fn left(&mut self) -> Value {
        self.ask("bp list")["breakpoints"][0]["leftToTrigger"].clone()
    }
}

#[test]
fn b1_a_run_pauses_when_asked_and_takes_breakpoints_on_the_way() {
    let mut console = Console::counting();
    assert_eq!(console.debugger.command(Command::parse("run").unwrap()), None);
    while console.debugger.progress().0.nodes[0].input < 20 {
        assert_eq!(console.debugger.advance(), None);
    }
    assert_eq!(console.ask("bp add num out line = 90"), json!({"id": 1}));
    let paused = console.ask("pause");
    assert_eq!(
        (&paused["reason"], &paused["record"]),
        (&json!("pause"), &json!(console.debugger.progress().0.nodes[0].input))
    );
    assert_eq!(console.stop("run"), "breakpoint [1] num output 90");
}

#[test]
fn b2_breakpoints_sit_on_outputs_named_inputs_any_input_and_sources() {
    let mut console = Console::counting();
    console
        .ask("bp add log log line = '2'; bp add num log line = '2'; bp add even.rejected out line > 2; bp add out any");
    assert_eq!(console.stop("run"), "breakpoint [1] log input 2");
    assert_eq!(console.stop("run"), "breakpoint [2] num input 2");
    assert_eq!(console.stop("run"), "breakpoint [3] even output 3");
    assert_eq!(console.stop("bp del 3; run"), "breakpoint [4] out input 1");
    for refused in ["bp add gone out", "bp add even log", "bp add out out", "bp add num out gone > 1"] {
        assert!(console.ask(refused)["error"].is_string(), "{refused}");
    }
}

#[test]
fn b3_ids_are_never_reused_and_those_that_fire_together_are_reported_together() {
    let mut console = Console::counting();
    assert_eq!(
        console.ask("bp add num out; bp del 1; bp add num out line > 4; bp add num out line % 5 = 0"),
        json!({"id": 3})
    );
    assert_eq!(console.stop("run"), "breakpoint [2,3] num output 5");
    assert_eq!(console.stop("run"), "breakpoint [2] num output 6");
}

#[test]
fn b5_every_nth_counts_down_resets_and_rewinds() {
    let mut console = Console::counting();
    assert_eq!(console.stop("bp add num out; bp every 30 1; run"), "breakpoint [1] num output 30");
    assert_eq!(console.left(), 30);
    console.ask("back");
    assert_eq!(console.left(), 1);
    assert_eq!(console.stop("run; run"), "breakpoint [1] num output 60");
    console.ask("goto 11");
    assert_eq!(console.left(), 20);
    assert_eq!(console.stop("bp on 1; run"), "breakpoint [1] num output 11");
    assert_eq!(console.ask("bp every 0 1")["breakpoints"][0]["enabledEvery"], 0);
    assert_eq!(console.ask("bp on all; bp off all; run"), json!({"state": "finished"}));
    assert_eq!(console.folder.read("out.csv"), "total\n2550\n");
}

#[test]
fn b6_false_zero_and_null_do_not_count_and_a_failing_condition_pauses() {
    let mut console = Console::new("", "0 - 5 0 7 9");
    assert_eq!(console.stop("bp add num out line; bp every 2 1; run"), "breakpoint [1] num output 5");
    let answer = console.ask("bp add even num 1 // (line - 9) = 77; run");
    assert_eq!((&answer["hits"], &answer["record"]), (&json!([2]), &json!(6)));
    assert!(answer["message"].as_str().unwrap().contains("Division by zero"), "{answer}");
}

#[test]
fn b9_a_null_currow_stands_for_a_row_that_gave_no_output() {
    let mut console = Console::new("", "2 3 4");
    let answer = console.ask("bp add even out isnull(currow); run");
    assert_eq!((&answer["record"], &answer["side"], &answer["currow"]), (&json!(2), &json!("output"), &Value::Null));
    assert_eq!(console.stop("bp add sum out getOpcode(currow) = insert; run"), "breakpoint [2] sum output 1");
}

#[test]
fn b10_a_condition_is_refused_on_any_input() {
    assert!(Console::counting().ask("bp add even any line > 1")["error"].as_str().unwrap().contains("any input"));
}

#[test]
fn b11_a_failure_with_no_trap_pauses_before_the_run_fails() {
    let mut console = Console::new("", "1 x 3");
    assert_eq!(console.stop("run"), "exception [] num input 2");
    assert_eq!(console.stop("back record; run"), "exception [] num input 2");
    assert_eq!(console.ask("run")["state"], "failed");
    assert_eq!(console.folder.files(), ["a.log", "test.flow.json"]);
}

#[test]
fn b11_a_trapped_failure_pauses_only_under_catch() {
    let mut console = Console::new(r#""trap": {"path": "t.trap"},"#, "1 x 3 y 5");
    assert_eq!(console.stop("catch on; run"), "exception [] num input 2");
    assert_eq!(console.ask("back record; catch off; run"), json!({"state": "finished"}));
    assert_eq!(console.folder.read("t.trap"), "x\ny\n");
}

#[test]
fn steps_visit_each_input_and_output_across_stages_and_back() {
    let mut console = Console::new("", "1 2");
    let places: Vec<String> = (0..14).map(|_| console.stop("step").replace("step [] ", "")).collect();
    let record_1 = "log input 1, log output 1, num input 1, num output 1, even input 1";
    let record_2 = "log input 2, log output 2, num input 2, num output 2, even input 2, even output 2, sum input 2";
    assert_eq!(places.join(", "), format!("{record_1}, {record_2}, sum output 1, out input 1"));
    for place in places.iter().rev().skip(1) {
        assert_eq!(console.stop("back"), format!("step [] {place}"));
    }
    assert_eq!(console.ask("back")["record"], 0);
    assert!(console.ask("back")["error"].is_string());
}

#[test]
fn going_past_the_last_record_is_refused_and_publishes_nothing() {
    let mut console = Console::counting();
    assert!(console.ask("goto 500")["error"].as_str().unwrap().contains("only 100 records"));
    assert_eq!(console.stop("back record"), "step [] log input 99");
    assert!(!console.folder.path("out.csv").exists());
}

#[test]
fn a_changed_input_refuses_a_rewind_past_the_recording() {
    let mut console = Console::counting();
    console.ask("goto 90");
    console.folder.write("a.log", "other\n".repeat(100));
    assert!(console.ask("goto 1")["error"].as_str().unwrap().contains("a.log has changed"));
    assert_eq!(console.stop("back record"), "step [] log input 89");
}

#[test]
fn back_run_goes_to_each_earlier_hit_however_far_and_then_to_the_start() {
    let mut console = Console::counting();
    console.ask("bp add even out; bp every 20 1; run; run; goto 99");
    assert_eq!(console.stop("back run"), "breakpoint [1] even output 80");
    assert_eq!(console.stop("back run"), "breakpoint [1] even output 40");
    assert_eq!(console.stop("back run"), "step [] null null 0");
    assert_eq!(console.stop("run; bp del 1; bp add num out line = 7; back run"), "breakpoint [2] num output 7");
}

#[test]
fn o3_changes_by_hand_survive_going_back_and_are_written_only_when_kept() {
    let mut console =
        Console::new(r#""trap": {"path": "t"},"#, "2 x 4 6 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 8");
    assert_eq!(console.ask("catch on; run; set line '10'")["currow"], json!({"line": "10"}));
    assert_eq!(console.ask("catch off; bp add num out line = 4; run; set line line * 25")["currow"]["line"], 100);
    assert!(console.ask("set line 'x'")["error"].is_string());
    assert_eq!(console.stop("goto 4; step; step; skip"), "step [] num input 4");
    let end = console.ask("goto 27; goto 1; run");
    assert_eq!((&end["state"], end["changes"].as_array().unwrap().len()), (&json!("finished"), 3));
    assert!(!console.folder.path("out.csv").exists() && !console.folder.path("t").exists());
    assert_eq!(console.ask("keep")["kept"], true);
    assert_eq!((console.folder.read("out.csv"), console.folder.read("t")), ("total\n120\n".into(), "6\n".into()));
    assert!(console.ask("keep")["error"].is_string());
}

#[test]
fn a_watch_is_worked_out_at_every_pause() {
    let mut console = Console::counting();
    assert_eq!(console.ask("watch line || '!'; goto 7")["watches"][0]["value"], "7!");
    assert_eq!(console.ask("unwatch 1; step")["watches"], Value::Null);
}
