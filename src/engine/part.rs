use std::sync::Arc;

use super::Pass;
use crate::{
    error::Result,
    node::{Emission, Operation, Ordered},
};

/// Makes a run one task of a larger job. It goes through one stage, and rows that wait are held elsewhere.
pub trait Part: Send + Sync {
    fn stage(&self) -> usize;

    /// The rows that the stage starts with.
    fn emission(&self) -> Result<Emission>;

    /// A join's operation, with its whole lookup.
    fn probe(&self, node: usize) -> Result<Arc<dyn Operation>>;

    /// Brings an ordered node to where the tasks before this one left it.
    fn prime(&self, node: usize, state: &mut dyn Ordered) -> Result<()>;

    /// Takes what a pass gave to nodes that hold rows.
    fn commit(&self, pass: &Pass) -> Result<()>;
}
