use serde::{Deserialize, Serialize};

/// What warnings are counted by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum WarningKind {
    NullCondition,
    FailedCast,
    LinesReread,
    /// From a script or a library operation.
    Udf,
}

impl WarningKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::NullCondition => "NULL_CONDITION",
            Self::FailedCast => "FAILED_CAST",
            Self::LinesReread => "LINES_REREAD",
            Self::Udf => "UDF_WARNING",
        }
    }

    pub fn meaning(self) -> &'static str {
        match self {
            Self::NullCondition => "a condition was null, which counts as false",
            Self::FailedCast => "a value could not be converted, and became null",
            Self::LinesReread => "lines after a broken quote were read again as records",
            Self::Udf => "a script or library operation warned",
        }
    }

    /// Whether its messages come from someone else's code, and so may hold a record's values.
    pub fn is_foreign(self) -> bool {
        self == Self::Udf
    }
}

/// Something odd about a record that did not fail it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub message: std::sync::Arc<str>,
}
