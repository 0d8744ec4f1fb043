//! The window, driven by clicks and typing alone.
#![allow(clippy::unwrap_used, reason = "a test should stop at the first surprise")]

#[path = "../common/mod.rs"]
mod common;

mod building;
mod debugging;
mod editing;
mod jobs;
mod keeping;
mod mishaps;
mod rows;
mod running;
mod traps;
mod user;
