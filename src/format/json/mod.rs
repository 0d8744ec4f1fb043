//! JSON Lines and JSON arrays.

pub mod read;
pub mod split;
pub mod write;
