//! The debugger: a cursor over a run's recording, and the breakpoints that stop it.
//!
//! A plain run is the same thing with no breakpoints and no recording behind the cursor.

mod breakpoint;
mod breakpoints;
mod command;
mod cursor;
mod debugger;
mod pause;
mod places;
mod reply;
mod sample;

pub use breakpoint::{BreakpointState, check_breakpoint};
pub use command::{Command, Motion, Which, count};
pub use debugger::{Debugger, State};
pub use pause::{Change, Fate, FieldView, Pause, Position, Reason};
pub use reply::Reply;
pub use sample::Sample;
