//! Rows that change a table, rather than only add to it.

pub mod opcode_field;
mod pairing;
mod settling;
mod table;

pub use pairing::both_versions;
pub use table::{ChangeTable, Row};

use super::{Build, Shape};
use crate::error::{Code, Error};

/// What the rows on a wire may do. A node that can take one of these can take those before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Changes {
    /// Every row is an insert.
    #[default]
    None,
    /// Inserts, update blocks and deletes, each with the whole of any row that it takes away.
    Full,
    /// Whatever opcodes a source read. An update does not say what it replaces.
    Raw,
}

/// The shape, made to suit the changes that come in, or else a problem.
pub(super) fn suited(build: &mut Build, shape: Shape) -> Option<Shape> {
    let has_changing_lookup = matches!(shape, Shape::Join(_)) && build.changes[1] != Changes::None;
    let incoming = build.changes.iter().copied().max().unwrap_or_default();
    let why = match (shape, incoming) {
        _ if has_changing_lookup => "a lookup cannot change; put a `window` and then a `sort` before it",
        (shape, _) if incoming <= build.built.takes => return Some(shape),
        (Shape::Sink(sink), Changes::Full) => return Some(settling::sink(sink, build.input().clone())),
        (Shape::Blocking(node), Changes::Full) => return Some(settling::blocking(node, build.input().clone())),
        (_, Changes::Raw) if build.built.takes == Changes::Full => {
            "its input has opcodes that do not say which rows they replace; put a `window` before it"
        }
        (Shape::Sink(_) | Shape::Blocking(_), _) => {
            "its input has opcodes, and it needs the table that they describe; put a `window` before it"
        }
        _ => "it cannot take updates and deletes; a `window` and then a `sort` give it the final table",
    };
    build.check("from", Err(Error::frontend(Code::Changes, why)))
}
