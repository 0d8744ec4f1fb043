//! The flow as a document that may be broken, and its compilation to a plan that is not.

mod clash;
mod compile;
mod document;
mod edit;
mod following;
mod load;
mod plan;
mod problem;
mod properties;
mod save;
mod spared;
mod stages;
mod trap_settings;
mod wiring;

pub use compile::{Compiled, Overrides, StandIn, compile};
pub use document::{Declared, Document, NodeEntry, SavedBreakpoint, VERSION};
pub use load::as_run;
pub use plan::{Plan, PlanNode, Port, Stage, Step, TrapPlan, Wire};
pub use problem::Problem;
pub use spared::Spared;
pub use trap_settings::Limit;
pub use wiring::{check_id, join_wire, split_wire};
