//! What goes to the tasks, and what comes back.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::rounds::Schedule;
use crate::{
    engine::Evidence,
    error::{Code, Error, Phase, Result},
    flow::{Overrides, Plan, as_run, compile},
    node::{Registry, Size},
    trap::RunInfo,
};

#[derive(Serialize, Deserialize)]
pub struct Job {
    pub run: RunInfo,
    pub now: i64,
    /// Where each node stands in the user's own flow file.
    pub declared: Vec<String>,
    pub schedule: Schedule,
    /// The folder for each sink's parts, and for each trap's.
    pub outputs: Vec<(usize, PathBuf)>,
    pub traps: Vec<PathBuf>,
    pub batch: Size,
    pub memory: usize,
    pub aggregate_warnings: bool,
}

impl Job {
    /// The plan that was submitted, if this machine sees the same files.
    pub fn plan(&self, registry: &Registry) -> Result<Plan> {
        let unseen = |what: String| {
            Error::backend(
                Code::ClusterSetup,
                format!("on an executor, {what}; all executors must see the inputs and outputs at the same paths"),
            )
        };
        if let Some(folder) =
            self.outputs.iter().map(|(_, folder)| folder).chain(&self.traps).find(|folder| !folder.is_dir())
        {
            return Err(unseen(format!("{} is missing", folder.display())));
        }
        let (document, overrides) = as_run(&self.run)?;
        if document.path.is_none() {
            std::env::set_current_dir(&self.run.working_folder)
                .map_err(|error| unseen(format!("{}: {error}", self.run.working_folder)))?;
        }
        let overrides = Overrides { clock: jiff::Timestamp::from_microsecond(self.now).ok(), ..overrides };
        let mut plan = compile(&document, &overrides, registry)
            .runnable()
            .map_err(|problems| unseen(problems[0].to_error().message))?;
        if plan.run.inputs != self.run.inputs {
            return Err(Error::backend(Code::InputChanged, "the inputs have changed since the job was submitted"));
        }
        plan.nodes.iter_mut().zip(&self.declared).for_each(|(node, declared)| node.declared.clone_from(declared));
        plan.run = self.run.clone().into();
        Ok(plan)
    }
}

#[derive(Default, Serialize, Deserialize)]
pub struct Report {
    pub evidence: Option<Evidence>,
    pub log: String,
    pub error: Option<SentError>,
}

#[derive(Serialize, Deserialize)]
pub struct SentError(u8, Phase, String, Vec<String>);

impl From<Error> for SentError {
    fn from(error: Error) -> Self {
        Self(error.code.number(), error.phase, error.message, error.details)
    }
}

impl From<SentError> for Error {
    fn from(SentError(number, phase, message, details): SentError) -> Self {
        let code = Code::ALL.iter().copied().find(|code| code.number() == number).unwrap_or(Code::Bug);
        Self { code, phase, message, details }
    }
}
