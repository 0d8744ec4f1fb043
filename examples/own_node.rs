//! Trapline with one more kind of node: `cargo run --release --example own_node`.
//!
//! "Mask address" appears in the palette under Shape, with a form, traps and breakpoints like any other kind.

use std::{net::IpAddr, process::ExitCode};

use schemars::JsonSchema;
use serde::Deserialize;
use trapline::{
    error::Failure,
    node::{
        Build, Category, Info, Inputs, Node, Registry, Shape,
        custom::{Collector, Function, Tuple},
        settings::FieldRef,
    },
    tuple::{Type, Value},
};

#[derive(Deserialize, JsonSchema)]
struct MaskAddress {
    /// The field that holds an IP address.
    field: FieldRef,
}

impl Function for MaskAddress {
    fn operate(&self, input: Tuple, output: &mut Collector) -> Result<(), Failure> {
        // An address that does not parse fails this record alone.
        let network = match input.text(&self.field)?.unwrap_or_default().parse()? {
            IpAddr::V4(address) => IpAddr::V4((address.to_bits() & !0xFF).into()),
            IpAddr::V6(address) => IpAddr::V6((address.to_bits() & (u128::MAX << 80)).into()),
        };
        output.add([Value::Text(network.to_string())]);
        Ok(())
    }
}

impl Node for MaskAddress {
    const INFO: Info = Info {
        name: "mask_address",
        label: "Mask address",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Keeps only the network of an IP address.",
        example: r#"{"field": "ip"}"#,
    };

    fn summary(&self) -> String {
        format!("network of {}", &*self.field)
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.text_field("field", &self.field);
        build.function([("network", Type::Text)].into_iter().collect(), self)
    }
}

fn main() -> ExitCode {
    trapline::main(Registry::default().with::<MaskAddress>())
}
