use serde_json::json;
use trapline::{
    flow::{Document, Overrides, SavedBreakpoint, compile},
    node::{Registry, settings},
};

use crate::common::Folder;

const EXAMPLE: &str = include_str!("../../assets/examples/weblog/weblog.flow.json");

#[test]
fn a_flow_saves_as_it_was_written_and_layout_stays_out_of_its_logic() {
    let mut document = Document::parse(EXAMPLE).unwrap();
    assert_eq!(document.to_text(), EXAMPLE);
    document.positions.insert("log".into(), [10.0, 20.0]);
    document
        .breakpoints
        .push(SavedBreakpoint { every: 5, ..SavedBreakpoint::new("parse", "out", Some("true".into())) });
    let lines = document.nodes.clone();
    document.renumber();
    assert_eq!(document.nodes, lines);
    assert!(document.to_text().starts_with(EXAMPLE.trim_end_matches("\n}\n")));
    assert_eq!(Document::parse(&document.to_text()).unwrap(), document);
}

#[test]
fn a_broken_flow_opens_keeps_what_it_does_not_know_and_plans_what_works() {
    let folder = Folder::new();
    folder.write("a.log", "a").flow(
        r#""later": [1],"#,
        r#"{"id": "in", "kind": "read_lines", "path": "a.log"}
           {"id": "f", "kind": "filter", "from": "gone", "where": "true", "colour": "red"}"#,
    );
    let document = Document::load(&folder.path(crate::common::FLOW)).unwrap();
    assert!(document.to_text().contains(r#""colour": "red""#) && document.to_text().contains(r#""later": [1]"#));
    let compiled = compile(&document, &Overrides::default(), &Registry::default());
    let places: Vec<_> = compiled
        .problems
        .iter()
        .map(|problem| (problem.node.as_deref(), problem.setting.as_deref().unwrap()))
        .collect();
    assert_eq!(places, [(None, "later"), (Some("f"), "colour"), (Some("f"), "from")]);
    assert_eq!(compiled.plan.nodes.len(), 1);
}

#[test]
fn renaming_and_removing_a_node_look_after_its_wires_and_breakpoints() {
    let mut document = Document::parse(EXAMPLE).unwrap();
    document.breakpoints =
        vec![SavedBreakpoint::new("errors.rejected", "out", None), SavedBreakpoint::new("hourly", "errors", None)];
    assert!(document.rename_node("errors", "log").is_err());
    document.rename_node("errors", "bad").unwrap();
    assert_eq!((document.breakpoints[0].node.as_str(), document.breakpoints[1].on.as_str()), ("bad.rejected", "bad"));
    assert_eq!(document.find("hourly").unwrap().from, ["bad"]);
    document.remove_node("bad");
    assert_eq!(document.find("hourly").unwrap().from, ["numbers"]);
    assert!(document.breakpoints.is_empty());
}

#[test]
fn a_flow_saved_elsewhere_still_reads_the_same_files() {
    let folder = Folder::new();
    let mut document = Document::untitled().node("a", "read_lines", &[], json!({"path": "a.log"})).node(
        "b",
        "read_lines",
        &[],
        json!({"path": "${dir}/b.log"}),
    );
    document.parameters.insert("dir".into(), "data".into());
    document.path = Some(folder.path("old/x.flow.json"));
    document.move_to(folder.path("new.flow.json"), &Registry::default());
    assert_eq!(
        (&document.nodes[0].settings["path"], document.parameters["dir"].as_str()),
        (&json!("old/a.log"), "old/data")
    );
    assert_eq!(document.trap, Some(json!({"path": "out/new.trap"})));
}

#[test]
fn every_kind_documents_its_settings_and_has_a_valid_example() {
    for kind in Registry::default().kinds() {
        let example = serde_json::from_str(kind.info.example).unwrap();
        assert_eq!(settings::check(kind.settings(), &example), [], "{}", kind.info.name);
        assert!(kind.outline(&example).0.is_some(), "{}", kind.info.name);
        assert!(kind.settings().iter().all(|setting| !setting.help.is_empty()), "{}", kind.info.name);
    }
}
