//! Parquet, through the `parquet` crate.

mod convert;
mod dictionary;
mod file;
pub mod read;
pub mod write;

pub use file::{ParquetFile, Stripe};
