use schemars::JsonSchema;
use serde::Deserialize;

/// A ready-made pattern for a common log. Each has a `time` group.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Preset {
    Apache,
    Nginx,
    Syslog,
    Syslog5424,
    Log4j,
}

impl Preset {
    /// The different patterns, the most particular first.
    pub const DISTINCT: [Self; 4] = [Self::Apache, Self::Syslog5424, Self::Log4j, Self::Syslog];

    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn pattern(self) -> &'static str {
        match self {
            // Both servers write the common format or the combined one. A request that is not HTTP has no method.
            Self::Apache | Self::Nginx => concat!(
                r#"^(?<ip>\S+) \S+ (?<user>\S+) \[(?<time>[^\]]+)\] "#,
                r#""(?:(?<method>[A-Z]+) (?<path>\S+)(?: (?<protocol>[^\s"]+))?|(?:[^"\\]|\\.)*)" (?<status>\d{3}) (?<bytes>\d+|-)"#,
                r#"(?: "(?<referer>[^"\\]*(?:\\.[^"\\]*)*)" "(?<agent>[^"\\]*(?:\\.[^"\\]*)*)")?"#,
            ),
            Self::Syslog => concat!(
                r"(?s)^(?:<(?<priority>\d+)>)?(?<time>[A-Z][a-z]{2} +\d+ \d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT\S+) (?<host>\S+) +",
                r"(?:(?<program>[^\s\[:]+)(?:\[(?<pid>\d+)\])?: ?)?(?<message>.*)",
            ),
            Self::Syslog5424 => concat!(
                r"(?s)^<(?<priority>\d+)>\d+ (?<time>\S+) (?<host>\S+) (?<program>\S+) (?<pid>\S+) (?<id>\S+) ",
                r"(?<data>-|(?:\[(?:[^\]\\]|\\.)*\])+) ?(?<message>.*)",
            ),
            // The level comes before or after the thread, whose name may hold spaces and brackets of its own.
            Self::Log4j => concat!(
                r"(?s)^(?<time>\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?) +",
                r"(?:\[(?<thread>[^\n]*?)\] +)??(?<level>TRACE|DEBUG|INFO|WARN|WARNING|ERROR|FATAL) +",
                r"(?:\[(?<thread__2>[^\n]*?)\] +)?(?<logger>[\w.$]+(?::\d+)?)(?: +- | *: )(?<message>.*)",
            ),
        }
    }
}
