//! Turning a panic into the failure of one record.

use std::{
    cell::{Cell, RefCell},
    panic::{self, AssertUnwindSafe},
    sync::Once,
};

use crate::{
    error::{Error, Failure},
    node::Output,
    tuple::Batch,
};

thread_local! {
    static CATCHING: Cell<bool> = const { Cell::new(false) };
    static LOCATION: RefCell<String> = const { RefCell::new(String::new()) };
}

pub struct Panic {
    message: String,
    location: String,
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

/// Runs an operation. If it panics, it is run again on smaller and smaller slices until the rows to blame stand alone.
pub fn narrowed(input: &Batch, operation: &dyn Fn(&Batch) -> Output) -> Result<Output, Panic> {
    let panic = match catch(|| operation(input)) {
        Ok(output) => return Ok(output),
        Err(panic) if input.is_empty() => return Err(panic),
        Err(panic) => panic,
    };
    if input.len() == 1 {
        let mut output = catch(|| operation(&input.slice(0..0)))?;
        output.ports.iter_mut().for_each(|port| port.parents = Some(Vec::new().into()));
        output
            .faults
            .fail(0, Failure::new("Panic", panic.message).in_frame("panic", Some(panic.location)).from_foreign_code());
        return Ok(output);
    }
    let half = |rows: std::ops::Range<usize>| Ok((rows.start as u32, narrowed(&input.slice(rows), operation)?));
    let middle = input.len() / 2;
    Ok(Output::concat(vec![half(0..middle)?, half(middle..input.len())?]))
}
