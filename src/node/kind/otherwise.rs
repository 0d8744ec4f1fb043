use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    node::{Build, Changes, Emitted, MAIN_PORT, Output, REJECTED_PORT},
    tuple::{Batch, Faults, Schema},
};

#[derive(Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Otherwise {
    #[default]
    Fail,
    Null,
    Reject,
}

impl Otherwise {
    pub fn ports(self) -> Vec<String> {
        [MAIN_PORT].into_iter().chain((self == Self::Reject).then_some(REJECTED_PORT)).map(str::to_owned).collect()
    }

    /// Declares the node's output. Rejected rows leave as they came.
    pub fn declare(self, build: &mut Build, output: Schema) {
        build.output(output);
        if self == Self::Reject {
            build.built.takes = Changes::Full;
            build.output(build.input().clone());
        }
    }

    /// The output, given a result for every input row that is null where `faults` has a failure.
    pub fn apply(self, input: &Batch, result: Batch, faults: Faults) -> Output {
        if self == Self::Null {
            return Output { ports: vec![Emitted::all(result)], faults: Faults::default() };
        }
        let mut output = Output::surviving(result, faults);
        if self == Self::Reject {
            let rejected = output.faults.failures.drain(..).map(|(row, _)| row).collect();
            output.ports.push(Emitted::rows_of(input, rejected));
        }
        output
    }
}
