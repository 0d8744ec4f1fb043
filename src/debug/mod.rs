//! The debugger: a cursor over a run's recording, and the breakpoints that stop it.
//!
//! A plain run is the same thing with no breakpoints and no recording behind the cursor.

mod breakpoint;
mod breakpoints;
mod by_hand;
mod command;
mod cursor;
mod debugger;
mod evaluation;
mod lineage;
mod pause;
mod places;
mod reply;
mod rewind;
mod sample;
mod spread;
mod state;

pub use breakpoint::{BreakpointState, check_breakpoint};
pub use command::{Command, Motion, Sought, Which, count};
pub use debugger::{Debugger, State};
pub use lineage::{Finding, Inquiry, Lineage, Question, Subject, find_wire};
pub use pause::{Change, Fate, FieldView, Pause, Position, Reason, Watch};
pub use reply::Reply;
pub use sample::Sample;
pub use spread::{Shape, Spread};

use crate::error::{Code, Error};

fn refusal(message: impl Into<String>) -> Error {
    Error::frontend(Code::Usage, message)
}
