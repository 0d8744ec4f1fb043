use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use super::{Error, Failure};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct Panic {
    message: String,
    location: String,
}

impl Panic {
    pub fn into_failure(self) -> Failure {
        Failure::new("Panic", self.message).in_frame("panic", Some(self.location)).from_foreign_code()
    }
}

impl From<Panic> for Error {
    fn from(panic: Panic) -> Self {
        Self::internal(format_args!("panic at {}: {}", panic.location, panic.message))
    }
}

/// Runs `work`, and catches a panic in it without printing anything.
pub fn catch<T>(work: impl FnOnce() -> T) -> Result<T, Panic> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| match (CATCHING.get(), info.location()) {
            (true, Some(location)) => LOCATION.set(format!("{}:{}", location.file(), location.line())),
            _ => usual(info),
        }));
    });
    let was_catching = CATCHING.replace(true);
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    CATCHING.set(was_catching);
    result.map_err(|payload| {
        let message = payload.downcast_ref::<&str>().copied().or(payload.downcast_ref::<String>().map(String::as_str));
        Panic { message: message.unwrap_or("no message").to_owned(), location: LOCATION.take() }
    })
}
