use serde_json::json;

use crate::{common::Folder, debugger::Console};

fn orders(how: &str) -> Console {
    let nodes = r#"
        {"id": "orders", "kind": "read_csv", "path": "orders.csv", "types": {"n": "int"}}
        {"id": "people", "kind": "read_csv", "path": "people.csv"}
        {"id": "paid", "kind": "filter", "from": "orders", "where": "n > 0"}
        {"id": "join", "kind": "join", "from": ["paid", "people"], "on": "who", "how": "HOW"}
        {"id": "sum", "kind": "aggregate", "from": "join", "by": "town", "set": {"n": "sum(n)"}}
        {"id": "top", "kind": "sort", "from": "sum", "by": "n desc", "limit": 2}
        {"id": "out", "kind": "write_csv", "from": "top", "path": "out.csv"}"#;
    let folder = Folder::new();
    folder.flow(r#""trap": {"path": "t"},"#, &nodes.replace("HOW", how));
    folder.write("orders.csv", "who,n\nann,1\nbob,5\ncy,0\nann,x\ndi,7\ncy,4\nzed,2\nbob,2\n");
    folder.write("people.csv", "who,town\nann,Ely\nbob,Rye\ncy,Rye\ndi,Hull\neve,Bath\n");
    Console::on(folder)
}

fn told(console: &mut Console, question: &str) -> String {
    let answer = console.ask(question);
    let findings = answer["findings"].as_array().unwrap_or_else(|| panic!("{answer}")).iter();
    let words = findings.map(|it| format!("{} {} {}", it["event"], it["node"], it["number"]).replace('"', ""));
    words.collect::<Vec<_>>().join(", ")
}

#[test]
fn a_row_leads_back_through_a_sort_an_aggregate_and_a_join() {
    let mut console = orders("inner");
    assert_eq!(
        told(&mut console, "why out 1"),
        "read people 2, read people 3, read orders 2, read orders 6, read orders 8"
    );
    let line = &console.ask("why out 2")["findings"][1];
    assert_eq!((&line["text"], line["position"].as_str().unwrap().ends_with("orders.csv:6")), (&json!("di,7"), true));
    assert_eq!(told(&mut console, "why paid.rejected 1"), "read orders 3");
    assert!(console.ask("why out 3")["error"].is_string());
    assert_eq!(told(&mut orders("full"), "why sum 5"), "read people 5");
}

#[test]
fn a_record_leads_to_where_it_was_written_dropped_or_trapped() {
    let mut console = orders("inner");
    for (question, expected) in [
        ("where 5", "written out 2"),
        ("where 3", "dropped paid 1"),
        ("where 4", "trapped orders 4"),
        ("where 7", "dropped join 1"),
        ("where 1", "dropped top 1"),
        ("where people 3", "written out 1"),
        ("where people 5", "unmatched join 5"),
        ("goto 2; where", "written out 1"),
    ] {
        assert_eq!(told(&mut console, question), expected, "{question}");
    }
    assert!(!console.folder.path("out.csv").exists());
}

#[test]
fn a_join_shows_its_matches_and_an_aggregate_its_totals_so_far() {
    let mut console = orders("inner");
    assert_eq!(console.ask("goto 6; ex join")["rows"], json!([{"who": "cy", "n": 4, "town": "Rye"}]));
    assert_eq!(console.ask("ex sum")["rows"][1], json!({"town": "Rye", "n": 5}));
    assert_eq!(console.ask("bp add sum out; run; ex sum")["rows"][1], json!({"town": "Rye", "n": 11}));
}
