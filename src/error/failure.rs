use std::{
    borrow::Cow,
    fmt::{self, Write},
    ops::{Deref, Range},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

/// One link in a failure's chain of causes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    pub class: Cow<'static, str>,
    pub message: String,
}

/// Why one record failed. It is shared so that a kernel's `Result` stays small.
///
/// Messages put a record's text through [`super::words::quoted`], which lets a trap mask it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Failure(Arc<Details>);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Details {
    /// The root cause first, then each error that wraps it.
    pub chain: Vec<Cause>,
    /// What was running inside the node, innermost first, with its location where it has its own.
    pub frames: Vec<(String, Option<String>)>,
    /// The field that holds the bad value.
    pub field: Option<String>,
    /// The bad bytes within that field's text.
    pub span: Option<Range<usize>>,
    /// The message comes from someone else's code, so values in it cannot be told from words.
    pub foreign: bool,
}

impl Failure {
    #[cold]
    pub fn new(class: impl Into<Cow<'static, str>>, message: impl Into<String>) -> Self {
        // Nearly every failure is then wrapped in one more.
        let mut chain = Vec::with_capacity(2);
        chain.push(Cause { class: class.into(), message: message.into() });
        Self(Arc::new(Details { chain, frames: Vec::new(), field: None, span: None, foreign: false }))
    }

    /// Wraps this failure in a wider one, whose message ends with this one's.
    pub fn within(mut self, class: &'static str, context: impl fmt::Display) -> Self {
        let mut message = String::with_capacity(self.outer().message.len() + 64);
        let _ = write!(message, "{context}: {}", self.outer().message);
        self.edit().chain.push(Cause { class: class.into(), message });
        self
    }

    pub fn in_frame(mut self, name: impl Into<String>, location: Option<String>) -> Self {
        self.edit().frames.push((name.into(), location));
        self
    }

    pub fn in_field(mut self, field: &str) -> Self {
        self.edit().field = Some(field.to_owned());
        self
    }

    pub fn at(mut self, span: Range<usize>) -> Self {
        self.edit().span = Some(span);
        self
    }

    /// Moves the span, for a failure found in a part of the field that starts at `offset`.
    pub fn shifted(mut self, offset: usize) -> Self {
        self.edit().span = self.span.clone().map(|span| span.start + offset..span.end + offset);
        self
    }

    pub fn without_span(mut self) -> Self {
        self.edit().span = None;
        self
    }

    pub fn from_foreign_code(mut self) -> Self {
        self.edit().foreign = true;
        self
    }

    fn edit(&mut self) -> &mut Details {
        Arc::make_mut(&mut self.0)
    }

    pub fn outer(&self) -> &Cause {
        &self.chain[self.chain.len() - 1]
    }

    pub fn root(&self) -> &Cause {
        &self.chain[0]
    }
}

impl Deref for Failure {
    type Target = Details;

    fn deref(&self) -> &Details {
        &self.0
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.outer().message)
    }
}

/// Lets an operation use `?` on any error. Its sources become the `Caused by` chain.
impl<E: std::error::Error> From<E> for Failure {
    fn from(error: E) -> Self {
        let class =
            std::any::type_name::<E>().split('<').next().and_then(|path| path.rsplit("::").next()).unwrap_or("Error");
        let mut failure = Self::new(class, error.to_string()).from_foreign_code();
        for source in std::iter::successors(error.source(), |source| source.source()) {
            failure.edit().chain.insert(0, Cause { class: "Error".into(), message: source.to_string() });
        }
        failure
    }
}
