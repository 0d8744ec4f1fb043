//! Taking update blocks through an operation that knows nothing of them.

use crate::{
    node::{Emitted, Output},
    tuple::{Batch, Opcode, Rows},
};

/// Runs a pure operation on the new rows and on those they replace. Where only one of the two gives a row, the
/// update becomes an insert or a delete. That holds for a failure too, so no row below outlives its source.
pub fn both_versions<E>(input: &Batch, operation: impl Fn(&Batch) -> Result<Output, E>) -> Result<Output, E> {
    let Some(replaced) = input.replaced() else { return operation(input) };
    let (new, old) = (operation(&input.with_columns(input.columns.clone()))?, operation(&replaced)?);
    let ports = new.ports.iter().zip(&old.ports).map(|(new, old)| paired(input, new, old)).collect();
    Ok(Output { ports, faults: new.faults })
}

fn paired(input: &Batch, new: &Emitted, old: &Emitted) -> Emitted {
    let (mut parents, mut opcodes, mut afters, mut befores) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
    for row in 0..input.len() as u32 {
        let opcode = input.opcode(row as usize);
        let is_block = opcode == Opcode::UpdateBlock;
        let mut news = new.children(row..row + 1);
        let mut olds = old.children(row..row + u32::from(is_block)).map(|child| child + new.batch.len() as u32);
        loop {
            let (opcode, after, before) = match (news.next(), olds.next()) {
                (Some(after), Some(before)) => (opcode, after, before),
                (Some(after), None) => (if is_block { Opcode::Insert } else { opcode }, after, after),
                (None, Some(before)) => (Opcode::Delete, before, before),
                (None, None) => break,
            };
            parents.push(row);
            opcodes.push(opcode);
            afters.push(after);
            befores.push(before);
        }
    }
    let (both, parents) = (Batch::concat(&[&new.batch, &old.batch]), Rows::from(parents));
    let batch = both.pick(&afters.into()).with_opcodes(opcodes).replacing(both.pick(&befores.into()).columns);
    Emitted { batch, parents: Some(parents) }
}
