use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    sync::{Mutex, MutexGuard, Once, PoisonError},
};

use super::{Error, Failure};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct Panic {
    message: String,
    location: String,
    /// What [`abandon`] was given.
    error: Option<Box<Error>>,
}

impl Panic {
    /// Whether a record may be to blame.
    pub fn is_accident(&self) -> bool {
        self.error.is_none()
    }

    pub fn into_failure(self) -> Failure {
        Failure::new("Panic", self.message).in_frame("panic", Some(self.location)).from_foreign_code()
    }
}

impl From<Panic> for Error {
    fn from(panic: Panic) -> Self {
        let accident = || Self::internal(format_args!("panic at {}: {}", panic.location, panic.message));
        panic.error.map_or_else(accident, |error| *error)
    }
}

/// Leaves for the nearest [`catch`], from where an error cannot be returned.
pub fn abandon(error: Error) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// A panic is reported where it happens, so a poisoned lock has nothing to add.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
        let message = message.unwrap_or("no message").to_owned();
        Panic { message, location: LOCATION.take(), error: payload.downcast().ok() }
    })
}
