use crate::error::{Code, Error, Result, words::suggestion};

/// What a trap records. The setters chain, and [`Self::properties`] gives the keys for a flow or `-D`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TrapProps {
    pub element_trace: bool,
    pub message: bool,
    pub stack_trace: bool,
    pub log_stack_trace: bool,
    pub trim_lines: bool,
    pub line_delimiter: String,
}

impl Default for TrapProps {
    fn default() -> Self {
        Self {
            element_trace: false,
            message: false,
            stack_trace: false,
            log_stack_trace: true,
            trim_lines: true,
            line_delimiter: "|".into(),
        }
    }
}

impl TrapProps {
    pub const PREFIX: &str = "cascading.trap.";

    /// Each property's key, and what a form calls it.
    pub const KEYS: [(&str, &str); 6] = [
        ("cascading.trap.elementtrace.record", "Record where the node was declared"),
        ("cascading.trap.throwable.message.record", "Record the message"),
        ("cascading.trap.throwable.stacktrace.record", "Record the stack trace"),
        ("cascading.trap.throwable.stacktrace.log", "Also log the stack trace"),
        ("cascading.trap.throwable.stacktrace.line.trim", "Trim its lines"),
        ("cascading.trap.throwable.stacktrace.line.delimiter", "Join its lines with"),
    ];

    pub fn record_all_diagnostics(self) -> Self {
        self.record_element_trace(true).record_throwable_message(true).record_throwable_stack_trace(true)
    }

    pub fn record_element_trace(self, element_trace: bool) -> Self {
        Self { element_trace, ..self }
    }

    pub fn record_throwable_message(self, message: bool) -> Self {
        Self { message, ..self }
    }

    pub fn record_throwable_stack_trace(self, stack_trace: bool) -> Self {
        Self { stack_trace, ..self }
    }

    pub fn log_throwable_stack_trace(self, log_stack_trace: bool) -> Self {
        Self { log_stack_trace, ..self }
    }

    pub fn stack_trace_trim_line(self, trim_lines: bool) -> Self {
        Self { trim_lines, ..self }
    }

    pub fn stack_trace_line_delimiter(self, delimiter: &str) -> Self {
        Self { line_delimiter: delimiter.to_owned(), ..self }
    }

    /// Every property with its value, in the order of [`Self::KEYS`].
    pub fn properties(&self) -> Vec<(String, String)> {
        let flags = [self.element_trace, self.message, self.stack_trace, self.log_stack_trace, self.trim_lines];
        let values = flags.iter().map(bool::to_string).chain([self.line_delimiter.clone()]);
        Self::KEYS.iter().map(|(key, _)| (*key).to_owned()).zip(values).collect()
    }

    pub fn set(&mut self, key: &str, value: &str) -> Result<()> {
        let refuse = |message: String| Err(Error::frontend(Code::Parameter, message));
        let Some(index) = Self::KEYS.iter().position(|(known, _)| *known == key) else {
            return refuse(format!("there is no property `{key}`{}", suggestion(key, Self::KEYS.map(|(key, _)| key))));
        };
        let flags = [
            &mut self.element_trace,
            &mut self.message,
            &mut self.stack_trace,
            &mut self.log_stack_trace,
            &mut self.trim_lines,
        ];
        match (flags.into_iter().nth(index), value.to_lowercase().parse()) {
            (Some(flag), Ok(truth)) => *flag = truth,
            (Some(_), Err(_)) => return refuse(format!("property `{key}` must be true or false, not `{value}`")),
            (None, _) if value.is_empty() => return refuse(format!("property `{key}` cannot be empty")),
            (None, _) => value.clone_into(&mut self.line_delimiter),
        }
        Ok(())
    }
}
