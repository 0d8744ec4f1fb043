//! The Data panel.

use eframe::egui::{Key, vec2};

use crate::user::User;

#[test]
fn a_preview_has_rows_behind_a_selective_filter_and_the_whole_output_can_be_scrolled_and_searched() {
    let mut user = User::new();
    let nodes = r#"{"id": "in", "kind": "read_lines", "path": "a.log"}
        {"id": "rare", "kind": "filter", "from": "in", "where": "line LIKE 'entry 99999 %'"}"#;
    user.folder
        .write("a.log", (1..=100_000).map(|n| format!("entry {n} {:40}\n", "")).collect::<String>())
        .flow("", nodes);
    user.open_flow().click("Node rare").sees("Row 1: entry 99999").click("Node in");
    if user.shows("A sample") {
        user.click("Show all rows");
    }
    user.sees("100,000 rows from in")
        .click_like("Row 1:")
        .key(Key::End)
        .sees("Row 100000: entry 100000")
        .key(Key::ArrowUp);
    assert!(user.copied().starts_with("entry 99999 "));
    user.fill("Search rows", "ENTRY 7777").sees("11 matching rows").sees("Row 77770: entry 77770");
    user.click("Run").fill("Search rows", "entry 5 ").sees("1 matching row").sees("Row 5: entry 5");
}

#[test]
fn a_cell_keeps_or_excludes_its_value_and_json_opens_as_a_tree() {
    let mut user = User::new();
    let nodes = r#"{"id": "in", "kind": "read_json", "path": "a.jsonl", "types": {"n": "int", "k": "text", "more": "json"}}
        {"id": "out", "kind": "write_json", "from": "in", "path": "out.jsonl"}"#;
    let rows = "{\"n\":1,\"k\":\"it's\"}\n{\"n\":2,\"more\":{\"a\":{\"deep\":1.50}}}\n{\"n\":3,\"k\":\"b\"}\n";
    user.folder.write("a.jsonl", rows).flow("", nodes);
    user.open_flow().click_like("Row 2:").click("a1 key").sees("deep1.50").click("Close the row");
    user.right_click("k: it's")
        .click("Exclude this value")
        .sees("Preview: 2 rows from filter")
        .sees("filter to out: 2");
    user.right_click("k: null").click("Keep this value").sees("k IS NULL").sees("Preview: 1 row");

    let (edge, before) = (user.find("Width of column 2").rect().center(), user.find("n column").rect().width());
    user.drag_between(edge, edge + vec2(80.0, 0.0));
    assert_eq!(user.find("n column").rect().width(), before + 80.0);
}

#[test]
fn a_columns_menu_parses_splits_renames_and_groups() {
    let mut user = User::new();
    let nodes = r#"{"id": "in", "kind": "read_csv", "path": "a.csv"}"#;
    user.folder
        .write("a.csv", "at,who,said\n25 Mar 2026 10:00:00,a@x,took 5 ms\n26 Mar 2026 10:00:00,b@y,took 71 ms\n")
        .flow("", nodes);
    user.open_flow().click("at column").click("Parse time").sees("ts: 2026-03-25T10:00:00Z");
    user.click("who column")
        .click("Split")
        .click("who_2 column")
        .click("Rename")
        .fill("Rename 1 value", "domain")
        .sees("domain: y");
    user.click("said column").click("Group similar").sees("Row 1: took ‹n› ms, 2");
}
