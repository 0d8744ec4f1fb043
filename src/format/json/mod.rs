//! JSON Lines and JSON arrays.

pub mod write;
