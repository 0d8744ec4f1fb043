use eframe::egui::{Key, pos2};

use crate::user::User;

#[test]
fn a_flow_is_built_from_an_empty_canvas_saved_reopened_and_run() {
    let mut user = User::new();
    user.folder.write(
        "app.log",
        "2026-03-01 10:00:00,000 ERROR 5\n2026-03-01 10:30:00,000 INFO 1\n2026-03-01 10:45:00,000 ERROR 7\n",
    );
    user.click("New flow").sees("An empty flow").click("Add Read lines").sees("lines: 1 problem");
    user.will_pick("app.log").click("Browse for path");

    user.drag_to("Add Regex", pos2(700.0, 130.0))
        .sees("Nothing is wired to its input")
        .drag("lines output", "regex input");
    user.click("Node regex").click("Choose field").click("Use line").fill("Pattern", r"(?<level>[A-Z]+) (?<ms>\d+)");
    user.click("Add Timestamp");
    user.click("Add Convert")
        .click("Add to types")
        .fill("Types 1 name", "ms")
        .click("Choose types 1 value")
        .click("Use int");
    user.click("Add Filter")
        .fill("Where", "levle = 'ERROR'")
        .sees("did you mean level?")
        .fill("Where", "level = 'ERROR'");
    user.click("Add Compute")
        .click("Add to set")
        .fill("Set 1 name", "hour")
        .fill("Set 1 value", "date_trunc('hour', ts)");
    user.click("Add Aggregate").click("Add to by").click("Choose by 1").click("Use hour");
    user.click("Add to set").fill("Set 1 name", "total").fill("Set 1 value", "sum(ms)");
    user.click("Add Select").click("Add to rename").fill("Rename 1 value", "from");
    user.click("Add Write CSV").fill("Name", "result").key(Key::Enter).sees("Node result").sees("not saved");

    user.will_pick("mine.flow.json").menu("File", "Save").sees("saved").menu("File", "Close").sees("Examples");
    assert!(user.folder.read("mine.flow.json").contains(r#"{"id": "lines", "kind": "read_lines", "path": "app.log"}"#));
    user.will_pick("mine.flow.json").click("Open…").click("Run").sees("Finished");
    assert_eq!(user.folder.read("out/result.csv"), "from,total\n2026-03-01T10:00:00Z,12\n");
}

#[test]
fn with_no_file_dialog_the_path_can_be_typed() {
    let mut user = User::new();
    let path = user.folder.write("a.log", "hello\n").path("a.log");
    user.click("Open…").fill("Path", path.to_str().unwrap()).click("Choose").click("Run").sees("Row 1: hello");
}

#[test]
fn edits_can_be_undone_and_closing_asks_about_them() {
    let mut user = User::on_example();
    user.drag_to("totals input", pos2(900.0, 520.0)).sees("totals: 1 problem").menu("Edit", "Undo").sees("Ready");
    user.click("Node hourly").click("Delete node").sees("totals: 1 problem");
    user.menu("File", "Close").sees("Save the changes").click("Cancel").sees("Node totals");
    user.menu("File", "Close").click("Save").sees("Examples");
    assert!(!user.folder.read("examples/weblog/weblog.flow.json").contains("hourly"));
}

#[test]
fn a_flow_with_a_missing_node_or_file_opens_shows_its_problems_and_does_not_run() {
    let mut user = User::new();
    user.folder.flow(
        "",
        r#"{"id": "in", "kind": "read_lines", "path": "gone.log"}
           {"id": "out", "kind": "write_csv", "from": "nowhere", "path": "out.csv"}"#,
    );
    user.open_flow().sees("out: 1 problem").click("Run").sees("ERROR 150").sees("there is no node `nowhere`");
    user.folder.write("bad.flow.json", "{");
    user.will_pick("bad.flow.json").menu("File", "Open…").sees("ERROR 3");
    assert_eq!(user.folder.files(), ["bad.flow.json", "test.flow.json"]);
}
