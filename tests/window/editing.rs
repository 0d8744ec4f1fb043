//! The canvas as a drawing tool, the command palette, and the flow's own forms.

use eframe::egui::{Event, Key, pos2, vec2};

use crate::user::User;

fn saved(user: &mut User) -> String {
    user.menu("File", "Save").folder.read("examples/weblog/weblog.flow.json")
}

#[test]
fn a_wire_let_go_on_empty_canvas_asks_for_a_node_and_a_dropped_node_goes_into_a_wire() {
    let mut user = User::on_example();
    user.drag_to("errors rejected", pos2(900.0, 470.0)).event(Event::Text("limit".into())).key(Key::Enter);
    let wire = user.find("totals output").rect().center() + vec2(50.0, 0.0);
    user.fill("Add a node", "sort").drag_to("Add Sort", wire);
    user.fill("Add a node", "sample").drag_to("Add Sample", pos2(400.0, 490.0));
    let wire = user.find("log output").rect().center() + vec2(50.0, 0.0);
    let flow = saved(user.drag_to("Node sample", wire));
    for wire in [
        r#""limit", "from": "errors.rejected""#,
        r#""sort", "from": "totals""#,
        r#""write_csv", "from": "sort""#,
        r#""regex", "from": "sample""#,
    ] {
        assert!(flow.contains(wire), "{wire} in {flow}");
    }
}

#[test]
fn boxed_nodes_are_copied_as_text_pasted_and_deleted_together() {
    let mut user = User::on_example();
    let (first, second) = (user.find("Node log").rect(), user.find("Node parse").rect());
    let text = user.drag_between(first.min - vec2(20.0, 25.0), second.center()).copied();
    assert_eq!(text.matches("\"kind\"").count(), 2, "{text}");
    user.event(Event::Paste(text)).sees("log_2 to parse_2: 6,000").key(Key::Delete);
    assert!(!user.shows("Node log_2") && !user.shows("Node parse_2"));
    user.click("Run").menu("File", "Save").command_key(Key::Z).sees("Node parse_2").sees("edited");
}

#[test]
fn the_command_palette_reaches_actions_nodes_and_panels() {
    let mut user = User::on_example();
    for (typed, result) in [
        ("go to totals", "rows from totals"),
        ("add node sort", "Node sort"),
        ("undo", "saved"),
        ("run", "Finished"),
        ("show prof", "% of the time"),
    ] {
        user.command_key(Key::K).event(Event::Text(typed.into())).key(Key::Enter).sees(result);
    }
}

#[test]
fn time_formats_by_type_and_warning_counts_have_forms() {
    let mut user = User::on_example();
    user.menu("Edit", "Flow settings").scroll_to("Count warnings only").click("Count warnings only");
    user.click("Add to time rule")
        .scroll_to("Time rule 1 regex")
        .fill("Time rule 1 data type", "web")
        .fill("Time rule 1 format", "iso8601");
    assert!(saved(&mut user).contains(r#""TsProcessor.time.format.web": "iso8601""#));
    user.click("Node errors").fill("Where", "bytes > NULL").click("Run").sees("Finished");
    assert_eq!(user.folder.logs().matches("WARNING").count(), 1);
}

#[test]
fn a_join_on_fields_with_different_names_is_set_from_menus() {
    let mut user = User::new();
    user.folder.write("a.csv", "cust\n7\n").write("b.csv", "id,name\n7,Ada\n").flow(
        "",
        r#"{"id": "a", "kind": "read_csv", "path": "a.csv"}
        {"id": "b", "kind": "read_csv", "path": "b.csv"}
        {"id": "both", "kind": "join", "from": ["a", "b"], "on": ["cust"]}"#,
    );
    user.open_flow().click("Node both").click("Choose on 1 in the lookup").click("Use id").sees("name: Ada");
}
