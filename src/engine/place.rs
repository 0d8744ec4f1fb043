/// Which part of a node a row is at. The order is the order in which a transaction meets them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Side {
    Input,
    /// An input row, at the moment it fails.
    Failure,
    /// A row on this port.
    Output(u16),
    /// An input row that gave no row on this port.
    Nothing(u16),
}

/// A place within one pass. Spots sort in the order that running one transaction at a time would visit them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Spot {
    pub transaction: u32,
    pub step: u32,
    pub side: Side,
    /// The row's number among all of the pass's rows on that side.
    pub row: u32,
}

impl Spot {
    /// After everything in a pass.
    pub const END: Self = Self { transaction: u32::MAX, step: 0, side: Side::Input, row: 0 };
}

/// A place within a run. A re-run cuts the same passes, so places keep their meaning.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    pub pass: u64,
    pub spot: Spot,
}
