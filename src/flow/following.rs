//! What a flow must be like to follow a growing file.

use std::io;

use super::Plan;
use crate::{
    error::{Code, Error},
    format::Destination,
    node::{Changes, Shape},
};

impl Plan {
    /// The source that follows its file, if one does.
    pub fn follower(&self) -> Option<usize> {
        self.nodes.iter().position(|node| node.follows)
    }

    /// Each node that would never get to do its work, or could not do it by appending.
    pub(super) fn follow_problems(&self) -> Vec<(usize, Error)> {
        let Some(stage) = self.stages.iter().position(|stage| self.nodes[stage.steps[0].node].follows) else {
            return Vec::new();
        };
        let source = &self.root(stage).id;
        let in_stage = |node: usize, stage: usize| {
            self.stages[stage].steps.iter().any(|step| step.node == node && step.inlet.is_some())
        };
        let objection = |index: usize| {
            let node = &self.nodes[index];
            let waits = self.stages[stage].steps.iter().any(|step| step.node == index && node.absorbs(step.inlet));
            let can_append = |sink: &dyn crate::node::Sink, path| match Destination::new(path, Box::new(io::sink())) {
                Ok(plain @ Destination::Plain(_)) => sink.resume(plain).is_some(),
                _ => false,
            };
            Some(match (&node.shape, &node.writes) {
                (Shape::Sink(_), _) if (0..stage).any(|earlier| in_stage(index, earlier)) => {
                    format!("it would be given the same rows again each time that `{source}` resumes")
                }
                (Shape::Sink(sink), Some(path))
                    if !can_append(sink.as_ref(), path) && self.nodes[node.inputs[0].node].changes != Changes::None =>
                {
                    format!(
                        "`{source}` follows its file, so there is no final table; write plain CSV or JSON with `opcode_field`"
                    )
                }
                (Shape::Sink(sink), Some(path)) if !can_append(sink.as_ref(), path) => {
                    format!(
                        "`{source}` follows its file, and only CSV, JSON and lines that are not packed can be appended to"
                    )
                }
                (Shape::Sink(_), _) => return None,
                (Shape::Join(join), _) if join.emits_leftovers() && in_stage(index, stage) => never_ends(source),
                _ if waits => never_ends(source),
                (Shape::Source(_), _)
                    if (stage + 1..self.stages.len()).any(|later| self.stages[later].steps[0].node == index) =>
                {
                    format!("it would be read after `{source}`, which follows its file and never ends")
                }
                _ => return None,
            })
        };
        (0..self.nodes.len()).filter_map(|node| Some((node, Error::frontend(Code::Follow, objection(node)?)))).collect()
    }
}

fn never_ends(source: &str) -> String {
    format!("it waits for the end of its input, and `{source}` follows its file and never ends")
}
