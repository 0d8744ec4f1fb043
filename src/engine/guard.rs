//! Turning a panic into the failure of one record.

use crate::{
    error::{Panic, catch},
    node::Output,
    tuple::Batch,
};

/// Runs an operation. If it panics, it is run again on smaller and smaller slices until the rows to blame stand alone.
pub fn narrowed(input: &Batch, operation: &dyn Fn(&Batch) -> Output) -> Result<Output, Panic> {
    let panic = match catch(|| operation(input)) {
        Ok(output) => return Ok(output),
        Err(panic) if input.is_empty() || !panic.is_accident() => return Err(panic),
        Err(panic) => panic,
    };
    if input.len() == 1 {
        let mut output = catch(|| operation(&input.slice(0..0)))?;
        output.ports.iter_mut().for_each(|port| port.parents = Some(Vec::new().into()));
        output.faults.fail(0, panic.into_failure());
        return Ok(output);
    }
    let half = |rows: std::ops::Range<usize>| Ok((rows.start as u32, narrowed(&input.slice(rows), operation)?));
    let middle = input.len() / 2;
    Ok(Output::concat(vec![half(0..middle)?, half(middle..input.len())?]))
}
