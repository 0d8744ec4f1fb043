use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use trapline::{
    engine::Options,
    node::{Build, Category, Info, Inputs, Node, Output, Registry, Shape, Size},
    tuple::Faults,
};

use crate::{common::eventually, user::User};

/// Slows a run down, so that there is time to look at it.
#[derive(Deserialize, JsonSchema)]
struct Dawdle {}

impl Node for Dawdle {
    const INFO: Info = Info {
        name: "dawdle",
        label: "Dawdle",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "",
        example: "{}",
    };

    fn summary(&self) -> String {
        String::new()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        Some(Shape::map(|input, _| {
            std::thread::sleep(Duration::from_millis(20));
            Output::surviving(input.clone(), Faults::default())
        }))
    }
}

fn wire_count(user: &User) -> u64 {
    user.texts().iter().find_map(|text| text.strip_prefix("in to slow: ")?.replace(',', "").parse().ok()).unwrap_or(0)
}

#[test]
fn the_example_runs_with_counts_on_its_wires_and_rows_for_the_selected_node() {
    let mut user = User::on_example();
    user.sees("Preview: 6,000 rows from log")
        .click("Run")
        .sees("Finished")
        .sees("log to parse: 6,000")
        .sees("when: 29 trapped");
    user.click("Node totals").sees("74 rows from totals").sees("Row 74: 2026-03-01T23:00:00Z");
    user.click("Node errors").click("Choose an output").click("rejected").sees("4,805 rows from errors.rejected");
    assert_eq!(user.folder.read("examples/weblog/out/weblog.csv").lines().count(), 75);
}

#[test]
fn a_long_run_shows_its_progress_and_can_be_paused_continued_and_stopped() {
    let options = Options { batch: Size { bytes: 20, rows: 10 }, ..Options::default() };
    let mut user = User::with(Registry::default().with::<Dawdle>(), options);
    user.folder.write("a.log", "x\n".repeat(500_000)).write("out.csv", "old").flow(
        "",
        r#"{"id": "in", "kind": "read_lines", "path": "a.log"}
           {"id": "slow", "kind": "dawdle", "from": "in"}
           {"id": "out", "kind": "write_csv", "from": "slow", "path": "out.csv"}"#,
    );
    let passes = |user: &mut User, count| {
        eventually(|| {
            user.harness.step();
            wire_count(user) > count
        });
    };
    user.open_flow().click("Run").press("Replace").waits_for("Running").waits_for(": x").sees("of 1,000 kB");
    passes(&mut user, 30);
    user.click("Pause").sees("Paused");
    let paused_at = wire_count(&user);
    std::thread::sleep(Duration::from_millis(100));
    assert_eq!(wire_count(user.settle()), paused_at);
    user.press("Continue");
    passes(&mut user, paused_at);
    user.click("slow output").sees("Paused: breakpoint 1 at the output of slow");
    user.click("Stop").sees("Stopped").sees("no output was replaced");
    assert_eq!(
        (user.folder.files(), user.folder.read("out.csv").as_str()),
        (["a.log", "out.csv", "test.flow.json"].map(String::from).to_vec(), "old")
    );
}

#[test]
fn a_failure_with_no_trap_pauses_and_then_shows_its_coded_error() {
    let mut user = User::on_example();
    user.menu("Edit", "Flow settings")
        .click("Trap failed records and go on")
        .click("Run")
        .sees("With no trap, going on ends the run");
    user.click("Continue").sees("ERROR 20: node `").sees("Open log");
    assert!(user.folder.logs().contains("at log(access.log:"));
}
