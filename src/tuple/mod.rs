//! The data that crosses wires: typed fields in Arrow column batches.

mod batch;
pub mod bytes;
pub mod cell;
mod column;
pub mod digits;
mod faults;
pub mod json;
mod key_table;
pub mod keys;
mod opcode;
pub mod order;
mod packed;
pub mod parallel;
pub mod processor;
pub mod render;
mod repeats;
mod schema;
pub mod text;
mod transit;
mod types;
mod value;

pub use batch::Batch;
pub use column::{Column, Rows, Unbuilt};
pub use faults::Faults;
pub use key_table::KeyTable;
pub use opcode::Opcode;
pub use schema::{Field, Schema};
pub use types::{Interval, MAX_PRECISION, MICROS_PER_DAY, MICROS_PER_SECOND, Type, interval_micros};
pub use value::Value;
