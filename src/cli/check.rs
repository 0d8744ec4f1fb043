use super::{Exit, args::FlowArgs, finish};
use crate::{
    error::{Error, words::counted},
    flow::{Document, Overrides, Plan, Problem, compile},
    node::Registry,
};

pub fn check(args: &FlowArgs, registry: &Registry) -> Exit {
    match prepare(args, registry, false) {
        Ok((document, plan)) => {
            finish::tell_notices(&plan);
            finish::print(&format!(
                "{}: no problems in {}",
                document.file_name(),
                counted(document.nodes.len() as u64, "node")
            ))
        }
        Err(errors) => finish::with_errors(&errors),
    }
}

/// The flow and its plan, or everything that is wrong with it.
pub fn prepare(
    args: &FlowArgs,
    registry: &Registry,
    forbids_standard_input: bool,
) -> Result<(Document, Plan), Vec<Error>> {
    let document = Document::load(&args.flow).map_err(|error| vec![error])?;
    match compile(&document, &Overrides { forbids_standard_input, ..args.overrides.resolve() }, registry).runnable() {
        Ok(plan) => Ok((document, plan)),
        Err(problems) => Err(problems.iter().map(Problem::to_error).collect()),
    }
}
