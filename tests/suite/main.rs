//! Everything but the window, in one binary so that it links once.
#![allow(clippy::unwrap_used, reason = "a test should stop at the first surprise")]

#[path = "../common/mod.rs"]
mod common;

mod cases;
mod changes;
mod corpus;
mod csv;
mod debugger;
mod documents;
mod expressions;
mod fast_paths;
mod faults;
mod follow;
mod formats;
mod fuzz;
mod handover;
mod invariance;
mod library;
mod limits;
mod lineage;
mod manual;
mod outputs;
mod process;
mod random_flow;
mod replay;
mod sorting;
mod stored;
mod suggest;
mod trap_reading;
mod traps;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run, and few enough to be quick.
fn seeded(cases: u32) -> Config {
    let scale = std::env::var("TRAPLINE_CASES").ok().and_then(|times| times.parse().ok()).unwrap_or(1);
    Config { cases: cases * scale, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
