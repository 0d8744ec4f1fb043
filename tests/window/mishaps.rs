//! The window stays up, whatever is clicked and whatever goes wrong behind it.

use std::sync::Arc;

use eframe::egui::{Event, Key, accesskit::Role};
use egui_kittest::kittest::NodeT;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use trapline::{
    engine::Options,
    node::{Blocking, Build, Category, Emission, Gathering, Info, Inputs, Node, Output, Registry, Shape},
    tuple::{Batch, Faults},
};

use crate::{common::FLOW, user::User};

/// These would end the test, or start another program.
const LEFT_ALONE: [&str; 3] = ["Quit", "Open log", "On Spark"];
const EXAMPLES: [&str; 4] = ["Web log", "Messy orders", "Application logs", "Order book"];

proptest! {
    #![proptest_config(Config {
        cases: 4 * std::env::var("TRAPLINE_CASES").map_or(1, |times| times.parse().unwrap()),
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        max_shrink_iters: 0,
        ..Config::default()
    })]

    #[test]
    fn random_clicks_and_typing_find_no_bug(
        example in prop::sample::select(&EXAMPLES[..]),
        moves in prop::collection::vec((any::<[prop::sample::Index; 2]>(), 0..14, "[a-z0-9(*'é -]{1,4}"), 70),
    ) {
        let mut user = User::new();
        user.click(example);
        for ([which, other], kind, text) in moves {
            let is_control = |node: &egui_kittest::Node| {
                let node = node.accesskit_node();
                let is_named = node.label().is_some_and(|name| !LEFT_ALONE.contains(&name.as_str()));
                // Most controls only add a node, so few of those are kept.
                let is_dull = node.label().is_some_and(|name| name.starts_with("Add ") && kind != 13);
                is_named
                    && !is_dull
                    && !node.is_disabled()
                    && !matches!(node.role(), Role::Label | Role::TextRun)
                    && node.bounding_box().is_some()
            };
            let places: Vec<_> =
                user.harness.root().children_recursive().filter(is_control).map(|node| node.rect().center()).collect();
            let (place, other) = (*which.get(&places), *other.get(&places));
            match kind {
                0 => user.drag_between(place, other),
                1 => user.event(Event::Text(text)),
                2 => {
                    user.key(*which.get(&[Key::F5, Key::F10, Key::F11, Key::F9, Key::Delete, Key::Enter, Key::Escape]))
                }
                3 => user.command_key(*which.get(&[Key::Z, Key::R, Key::D, Key::K])),
                _ => user.drag_between(place, place),
            };
            prop_assert!(!user.shows("possible bug"), "{:?}", user.texts());
        }
    }
}

#[derive(Clone, serde::Deserialize, schemars::JsonSchema)]
struct Fragile {}

impl Node for Fragile {
    const INFO: Info = Info {
        name: "fragile",
        label: "Fragile",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Panics.",
        example: "{}",
    };

    fn summary(&self) -> String {
        String::new()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        Some(Shape::Blocking(Arc::new(self)))
    }
}

impl Blocking for Fragile {
    fn prepare(&self, input: &Batch) -> Output {
        Output::surviving(input.clone(), Faults::default())
    }

    fn start(&self, _: usize) -> Box<dyn Gathering> {
        Box::new(self.clone())
    }
}

impl Gathering for Fragile {
    fn consume(&mut self, _: &Batch) -> trapline::error::Result<()> {
        panic!("on the session's thread")
    }

    fn emit(self: Box<Self>) -> trapline::error::Result<Emission> {
        Ok(Emission::of(Box::new(std::iter::empty())))
    }
}

#[test]
fn e1_a_panic_on_the_session_thread_fails_the_run_and_nothing_else() {
    let mut user = User::with(Registry::default().with::<Fragile>(), Options::default());
    let nodes = r#"{"id": "in", "kind": "read_lines", "path": "a.log"}
{"id": "f", "kind": "fragile", "from": "in"}
{"id": "out", "kind": "write_csv", "from": "in", "path": "out.csv"}"#;
    user.folder.write("a.log", "x\n").flow("", nodes);
    user.open_flow().click("Run").sees("ERROR 1: possible bug").sees("on the session's thread");
    assert_eq!(
        user.folder.files().into_iter().filter(|name| !name.starts_with("logs/")).collect::<Vec<_>>(),
        ["a.log", FLOW]
    );
    user.click("Node f").menu("Edit", "Delete node").click("Run").sees("Finished");
}

#[test]
fn a_50_mb_cell_is_never_laid_out_whole() {
    let mut user = User::new();
    user.folder
        .write("a.log", "word ".repeat(10 << 20))
        .flow("", r#"{"id": "in", "kind": "read_lines", "path": "a.log"}"#);
    user.open_flow().click("Node in").click_like("Row 1").click("Step").click("Step").click("Source");
    assert!(user.shows("word word") && user.texts().iter().all(|text| text.len() < 100_000));
}

#[test]
fn a_flow_that_cannot_go_to_spark_says_why_and_still_steps_here() {
    let mut user = User::new();
    user.click("Order book").click("Where to run").click("On Spark").fill("Spark master", "local[1]").key(Key::Escape);
    user.click("Run").sees("so it cannot run on Spark").click("Step").sees("Paused");
}
