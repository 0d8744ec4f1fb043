//! What outlasts the window, and what it will not lose or overwrite.

use eframe::egui::Theme;

use crate::{common::FLOW, user::User};

const NODES: &str = r#"{"id": "in", "kind": "read_lines", "path": "a.log"}
    {"id": "out", "kind": "write_csv", "from": "in", "path": "out.csv"}"#;

#[test]
fn unsaved_work_the_theme_and_recent_files_survive_a_crash() {
    let mut user = User::on_example();
    user.menu("View", "Light or dark theme").click("Node errors").fill("Where", "status = 418");
    let mut user = user.restarted();
    user.sees("Recovered").sees("edited").click("Node errors").sees("status = 418");
    assert_eq!(user.harness.ctx.theme(), Theme::Light);
    user.menu("File", "Close").click("Don't save");
    let mut user = user.restarted();
    user.click("Reopen weblog.flow.json").click("Node errors").sees("status >= 400");
}

#[test]
fn a_flow_that_changes_on_disk_is_loaded_again_unless_it_has_edits() {
    let mut user = User::new();
    user.folder.write("a.log", "x\n").flow("", NODES);
    user.open_flow().folder.flow("", &NODES.replace("\"out\"", "\"second\""));
    user.waits_for("Node second").sees("saved").click("Node in").fill("Line field", "n");
    user.folder.flow("", &NODES.replace("\"out\"", "\"the_third\""));
    user.waits_for("there are edits here").sees("Node second").click("Load the file").sees("Node the_third");
    user.menu("Edit", "Undo").sees("Node second");
    assert!(user.folder.read(FLOW).contains("the_third"));
}

#[test]
fn run_asks_once_before_replacing_a_file_that_the_flow_did_not_write() {
    let mut user = User::new();
    user.folder.write("a.log", "x\n").write("out.csv", "precious").flow("", NODES);
    user.open_flow().click("Run").sees("Replace this file?").click("Cancel");
    assert_eq!(user.folder.read("out.csv"), "precious");
    user.click("Run").click("Replace").sees("Finished");
    let mut user = user.restarted();
    user.open_flow().click("Run").sees("Finished");
    assert_eq!(user.folder.read("out.csv"), "line\nx\n");
}
