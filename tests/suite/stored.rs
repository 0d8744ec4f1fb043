//! Files as format version 1 stores them. Every later release must open them whole, so they are never regenerated.

use trapline::flow::Document;

use crate::common::Folder;

const FLOW: &str = include_str!("../stored/v1/orders.flow.json");

fn stored() -> Folder {
    let folder = Folder::new();
    folder.write("orders.flow.json", FLOW).write("orders.trap", include_bytes!("../stored/v1/orders.trap"));
    folder.write("orders.trap.trapline", include_bytes!("../stored/v1/orders.trap.trapline"));
    folder
}

#[test]
fn a_version_1_flow_keeps_everything_and_writes_the_same_trap() {
    let document = Document::parse(FLOW).unwrap();
    let json = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
    assert_eq!((json(&document.to_text()), document.breakpoints.len(), document.positions.len()), (json(FLOW), 1, 2));
    let folder = stored();
    folder
        .write("orders.csv", include_bytes!("../stored/v1/orders.csv"))
        .trapline("run orders.flow.json", b"")
        .succeeded();
    assert_eq!(folder.read("out.csv"), "id,note,each\n1,plain,5.0\n");
    assert_eq!(folder.read("orders.trap").lines().count(), 2);
}

#[test]
fn a_version_1_trap_reads_exactly_and_replays_without_its_input() {
    let folder = stored();
    let printed = folder.trapline("traps orders.trap --json", b"").succeeded().stdout;
    let records: Vec<serde_json::Value> = printed.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert_eq!(records[0]["arguments"][0], "2,x,\"a\ttab | a \\ and\na line\"");
    assert_eq!(
        (&records[1]["line"], &records[1]["root_cause"]["class"]),
        (&5.into(), &"trapline.DivisionByZero".into())
    );
    folder.write("orders.flow.json", FLOW.replace("10 / count", "10 / nullif(count, 0)"));
    folder.trapline("replay orders.flow.json --report r.json", b"");
    assert_eq!((&folder.json("r.json")["fixed"], &folder.json("r.json")["failing"]), (&1.into(), &1.into()));
}
