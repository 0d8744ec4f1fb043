use egui_kittest::kittest::Queryable;

use crate::user::User;

const CAUSE: &str = "‹text› is not a whole number, 6 in numbers";

fn line_of_second_bad_number(user: &User) -> usize {
    let log = user.folder.read("examples/weblog/access.log");
    1 + log.lines().enumerate().filter(|(_, line)| line.contains("n/a")).nth(1).unwrap().0
}

fn reads_the_second_bad_number(user: &mut User) {
    let line = line_of_second_bad_number(user);
    user.sees("3 causes").click(CAUSE).click(&format!("Line {},{:03}", line / 1000, line % 1000));
    user.sees("Wrapped in ConversionError: Cannot convert `bytes` to `int`")
        .sees("  at numbers weblog.flow.json:13")
        .sees("  at parse weblog.flow.json:11");
    user.sees(&format!("  at log access.log:{line}")).sees("InvalidValue: \"n/a\" is not a whole number");
}

#[test]
fn failed_records_arrive_by_cause_and_their_stack_reads_as_frames_live_and_from_disk() {
    let mut user = User::on_example();
    user.click("Traps").sees("No trapped records yet").click("Run");
    reads_the_second_bad_number(&mut user);
    user.click("  at parse weblog.flow.json:11").sees("Pattern");
    user.will_pick("examples/weblog/out/weblog.trap").menu("File", "Open trap file…");
    reads_the_second_bad_number(&mut user);
}

#[test]
fn only_failures_before_the_cursor_are_listed() {
    let mut user = User::on_example();
    user.click("Traps").click("Pause on trap").click("Run").click("Continue").sees("2 trapped").sees(", 2 in parse");
    user.click("Back").sees("1 trapped").sees(", 1 in parse");
}

#[test]
fn a_java_trap_opens_with_no_flow() {
    let mut user = User::new();
    let stack = "a.OperatorException: failed|at a.Stage.receive(Stage.java:40)|Caused by: java.io.EOFException: at byte 7|... 1 more";
    user.folder.write("part-00000", format!("a.Job.build(Job.java:17)\tfailed\t{stack}\tx1\n"));
    user.will_pick("part-00000")
        .click("Open…")
        .sees("at byte ‹n›, 1 in")
        .sees("  at a.Stage.receive Stage.java:40")
        .sees("... 1 more");
}

#[test]
fn the_examples_failures_are_debugged_fixed_and_replayed_until_no_trap_is_left() {
    let mut user = User::on_example();
    user.click("Run").click("Traps");
    let (line, trap) = (line_of_second_bad_number(&user), user.folder.read("examples/weblog/out/weblog.trap"));
    reads_the_second_bad_number(&mut user);
    user.click("Debug this record")
        .sees("It fails here")
        .sees(&format!("access.log:{line}"))
        .sees("nothing is written");

    user.click("Settings").click("Add to null").fill("Null 2", "n/a").click("Re-run to this record");
    assert!(!user.shows("It fails here"));
    user.click("Stop").click("Replay all").sees("6 of 48 now pass; none of 1,000 sampled good records changed.");
    user.click("Show what still fails").sees("2 causes").click("Back to the trap").sees("3 causes");
    assert_eq!(user.folder.read("examples/weblog/out/weblog.trap"), trap);

    for node in ["parse", "when"] {
        user.click(&format!("Node {node}")).scroll_to("Otherwise").click("Otherwise").click("Use reject");
    }
    user.sees("The flow has changed since this replay").click("Replay all").sees("48 of 48 now pass");
    user.click("Run the whole flow").sees("0 trapped").sees("No record has been trapped");
    assert!(!user.folder.path("examples/weblog/out/weblog.trap").exists());
}

#[test]
fn traps_are_searched_filtered_sorted_exported_and_mined() {
    let mut user = User::on_example();
    user.click("Run").click("Traps").fill("Search traps", "N/A").sees("1 cause").sees(CAUSE);
    user.click("Search by regex").sees("No record matches").fill("Search traps", "^n/a$|:00Z|9Z").sees("2 causes");
    user.click("Filter by node").click("Only numbers").sees("1 cause");
    let lines = |user: &User| {
        user.texts().into_iter().filter(|text| text.starts_with("Line ") && text.contains(',')).collect::<Vec<_>>()
    };
    let ascending = lines(&user);
    user.click("Line column").click("Line column");
    assert_eq!((6, lines(&user)), (ascending.len(), ascending.into_iter().rev().collect()));

    user.will_pick("some.jsonl").click("Export…").sees("Wrote 6 records");
    assert_eq!(user.folder.read("some.jsonl").lines().count(), 6);
    user.click("Start a flow from these records").click("Run").click("Node cause").sees("6 rows from cause");
}

#[test]
fn a_trap_brings_its_flow_its_parameters_and_its_earlier_runs_and_says_what_became_of_the_input() {
    let mut user = User::new();
    let nodes = r#"{"id": "in", "kind": "read_lines", "path": "${day}.log"}
        {"id": "c", "kind": "convert", "from": "in", "types": {"line": "int"}}
        {"id": "out", "kind": "write_csv", "from": "c", "path": "out.csv"}"#;
    user.folder
        .flow(r#""trap": {"path": "t.trap"},"#, nodes)
        .write("mon.log", "1\nold\n")
        .write("tue.log", "11\nnew\n33\n");
    for day in ["mon", "tue"] {
        user.folder.run(&format!("-p day={day}")).succeeded();
    }
    std::fs::remove_file(user.folder.path("mon.log")).unwrap();
    user.will_pick("t.trap").click("Open…").sees("test.flow.json").sees("Ready").sees("\"new\" is not").sees("333");
    user.click("Choose a run");
    let older = user.harness.get_all_by_label_contains("Run of").last().unwrap();
    older.click();
    user.settle().sees("\"old\" is not").sees("mon.log is gone");
    user.click("Node c")
        .scroll_to("Otherwise")
        .click("Otherwise")
        .click("Use null")
        .click("Replay all")
        .sees("1 of 1 now pass");
    user.will_pick("again").click("Export recovered rows…").sees("Wrote out.csv");
    assert_eq!(user.folder.read("again/out.csv").lines().count(), 2);
}

#[test]
fn a_guessed_layout_can_be_corrected_and_a_growing_file_is_followed() {
    let mut user = User::new();
    user.folder.write("t.trap", "bad day;x\n");
    user.will_pick("t.trap").click("Open…").sees("No cause was recorded");
    user.click("Layout of the trap file").click("Has a message").fill("Between cells", ";").sees("bad day, 1 in");
    user.folder.write("t.trap", "bad day;x\nbad day;y\n");
    user.waits_for("bad day, 2 in");
}
