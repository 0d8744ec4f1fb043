use serde::Serialize;

/// Who has to act on an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Source {
    UserInput,
    Bug,
    UserEnvironment,
    RemoteEnvironment,
}

macro_rules! codes {
    ($($name:ident = $number:literal, $meaning:literal;)*) => {
        /// An error's stable number. The range decides its source and whether a retry can help.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub enum Code {
            $(#[doc = $meaning] $name = $number,)*
        }

        impl Code {
            pub const ALL: &[Self] = &[$(Self::$name,)*];

            pub fn meaning(self) -> &'static str {
                match self {
                    $(Self::$name => $meaning,)*
                }
            }
        }
    };
}

codes! {
    Bug = 1, "Something unexpected happened inside Trapline";
    Usage = 2, "The command line is wrong";
    FlowSyntax = 3, "The flow file is not JSON, or not shaped like a flow";
    FlowVersion = 4, "The flow or trap was written by a newer Trapline";
    Setting = 5, "A key or setting is unknown, missing or of the wrong form";
    UnknownKind = 6, "A node's kind does not exist";
    Wiring = 7, "A wire is missing, names no node or port, or forms a loop";
    UnknownField = 8, "A field does not exist at that point in the flow";
    ExpressionSyntax = 9, "An expression does not parse, or calls an unknown function";
    TypeMismatch = 10, "A value's type does not fit where it is used";
    Regex = 11, "A regular expression is not valid";
    TimePattern = 12, "A time format or zone is not valid";
    Parameter = 13, "A parameter or property is unknown, or has no usable value";
    PathClash = 14, "The flow would write over an input, its own file or another output";
    Layout = 15, "A file is not laid out as its reader's settings say";
    Script = 16, "A script does not compile";
    Follow = 17, "The flow cannot follow a growing file";
    Changes = 18, "A node cannot take the updates and deletes that its input has";
    Replay = 19, "A trap's records cannot be replayed";
    RecordFailed = 20, "A record failed and no trap covers its node";
    TooManyTrapped = 21, "More records were trapped than the trap's limit allows";
    EmptyResult = 22, "No record got through, so an earlier output was not replaced";
    FieldNeverFound = 23, "A declared JSON field is in no record";
    NotDistributable = 24, "The flow cannot be shared out over a cluster";
    InputMissing = 150, "A path matches no file";
    InputUnreadable = 151, "A file cannot be read";
    OutputUnwritable = 152, "An output, trap or report cannot be written";
    NoDisplay = 153, "The window cannot be opened";
    PipeClosed = 154, "The program reading our output closed the pipe";
    SparkMissing = 155, "Spark is not installed here";
    DiskFull = 156, "The disk or quota is full";
    InputChanged = 157, "An input changed while it was being read";
    OutputBusy = 158, "Another run is following into the same output";
    ClusterUnreachable = 201, "The Spark cluster cannot be reached";
    ClusterFailed = 202, "Spark gave up on the job, as it does when it keeps losing executors";
    ClusterSetup = 207, "Spark refused the job, or its executors cannot run the program or see the files";
}

impl Code {
    pub fn number(self) -> u8 {
        self as u8
    }

    pub fn source(self) -> Source {
        match self.number() {
            1 => Source::Bug,
            ..150 => Source::UserInput,
            150..=200 => Source::UserEnvironment,
            _ => Source::RemoteEnvironment,
        }
    }

    pub fn is_retriable(self) -> bool {
        (156..=206).contains(&self.number())
    }

    /// The process's exit status as a shell sees it: the code, negated modulo 256 if retriable.
    pub fn exit_status(self) -> u8 {
        match self {
            // What a shell reports for SIGPIPE, so that `| head` looks as it does with other tools.
            Self::PipeClosed => 141,
            _ if self.is_retriable() => self.number().wrapping_neg(),
            _ => self.number(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn e3_statuses_from_50_to_100_mean_retry_and_nothing_else() {
        for code in Code::ALL {
            assert_eq!((50..=100).contains(&code.exit_status()), code.is_retriable(), "{code:?}");
            assert!(code.source() != Source::UserInput || code.number() < 50, "{code:?}");
        }
    }
}
