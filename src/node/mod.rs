//! What a node is, and the kinds that come built in.
//!
//! A kind is a settings struct that implements [`Node`], and one line in [`Registry`]. The struct's fields and
//! their doc comments drive the flow file, the inspector's form and the reference page.

mod build;
mod changes;
pub mod custom;
mod emission;
mod kind;
mod output;
mod paths;
mod preset;
mod registry;
mod sandbox;
pub mod settings;
mod shape;
pub mod spill;
mod split;
mod spool;

pub use build::{Build, Built};
pub use changes::{ChangeTable, Changes, Row, both_versions};
pub use emission::Emission;
pub use output::{Emitted, Output};
pub use paths::Paths;
pub use preset::Preset;
pub use registry::{Kind, Registry};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
pub use shape::{
    Blocking, Context, Feed, Gathering, Join, Lookup, Operation, Ordered, Parcel, Shape, Sink, SinkWriter, Size,
    Source, Spread, Tracker,
};

pub use split::{Boundary, Split};
pub use spool::spool;

/// The port that a bare node id means in `from`.
pub const MAIN_PORT: &str = "out";
/// The port for rows that a node leaves out on purpose. They count as dropped.
pub const REJECTED_PORT: &str = "rejected";

pub trait Node: DeserializeOwned + JsonSchema {
    const INFO: Info;
    /// The changes that it passes on rightly. A map may say `Full` whatever it does, and `Raw` if it gives a row for each row.
    const TAKES: Changes = Changes::None;

    /// The settings in a few words, for the canvas.
    fn summary(&self) -> String;

    fn ports(&self) -> Vec<String> {
        Self::INFO.category.usual_ports()
    }

    /// Checks the settings against the input and declares the output, even where something is wrong,
    /// so that the nodes below can be checked in the same pass.
    fn build(self, build: &mut Build) -> Option<Shape>;
}

#[derive(Clone, Copy)]
pub struct Info {
    /// Its `kind` in a flow file.
    pub name: &'static str,
    pub label: &'static str,
    pub category: Category,
    pub inputs: Inputs,
    pub about: &'static str,
    /// Typical settings, as JSON.
    pub example: &'static str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    Read,
    Parse,
    Shape,
    Write,
}

impl Category {
    pub const ALL: [Self; 4] = [Self::Read, Self::Parse, Self::Shape, Self::Write];

    fn usual_ports(self) -> Vec<String> {
        if self == Self::Write { Vec::new() } else { vec![MAIN_PORT.into()] }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Inputs {
    None,
    One,
    /// A stream and then a lookup.
    Two,
    /// Two or more that are treated alike.
    Many,
}
