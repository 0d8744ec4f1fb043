//! Parquet, through the `parquet` crate.

pub mod read;
pub mod write;
