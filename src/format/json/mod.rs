//! JSON Lines and JSON arrays.

mod locate;
pub mod read;
pub mod split;
pub mod write;
