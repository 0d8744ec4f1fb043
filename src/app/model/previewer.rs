//! Keeps a preview of the flow in step with its edits.

use super::Editor;
use crate::{
    app::services::Services,
    error::Error,
    flow::NodeEntry,
    node::{Preset, settings::Control},
    preview::{Interest, Preview, Tried},
    session::Task,
};

#[derive(Default)]
pub struct Previewer {
    /// It may be an edit or two behind.
    pub preview: Option<Preview>,
    pub error: Option<Error>,
    /// With whether it is the slow kind.
    task: Option<(Task<Preview>, bool)>,
    /// The check of the flow, and the interest, that it was last started for.
    asked: Option<(u64, Interest)>,
}

impl Previewer {
    pub fn is_busy(&self) -> bool {
        self.task.is_some()
    }

    /// Without `interest`, nobody is looking.
    pub fn poll(&mut self, editor: &Editor, interest: Option<Interest>, services: &Services) {
        let mut earlier = None;
        self.task.iter_mut().for_each(|(task, _)| task.poll());
        if let Some(result) =
            self.task.take_if(|(task, _)| !task.is_busy()).and_then(|(mut task, _)| task.result.take())
        {
            (self.error, self.preview) = (result.as_ref().err().cloned(), result.ok());
            earlier =
                self.preview.as_ref().filter(|preview| preview.wants_more()).map(|preview| preview.counts.clone());
        }
        let (Some(checked), Some(interest)) = (&editor.checked, interest) else { return };
        let wanted = Some((editor.checks, interest.clone()));
        let is_new = self.asked != wanted;
        // A quick one is left to finish, so that typing never piles up threads.
        if (!is_new && earlier.is_none()) || matches!(self.task, Some((_, false))) {
            return;
        }
        let (plan, earlier) = (checked.plan.clone(), earlier.filter(|_| !is_new));
        let is_slow = earlier.is_some();
        let task =
            Task::spawn(&services.wake, move |cancelled| Preview::of(plan, interest, earlier.as_ref(), cancelled));
        (self.task, self.asked) = (Some((task, is_slow)), wanted);
    }
}

/// What to show of a node's work, going by the types of its settings.
pub fn tried(node: &NodeEntry, services: &Services) -> Tried {
    let settings = services.registry.find(&node.kind).map(|kind| kind.settings()).unwrap_or_default();
    let first = |control: Control| {
        let setting = settings.iter().find(|setting| setting.control == control)?;
        Some(node.settings.get(&setting.key)?.as_str()?.to_owned())
    };
    let preset = || {
        serde_json::from_value(node.settings.get("preset")?.clone())
            .ok()
            .map(|preset| Preset::pattern(preset).to_owned())
    };
    let input = node.from.first().cloned();
    Tried {
        node: node.id.clone(),
        field: first(Control::Field).filter(|_| input.is_some()),
        input,
        pattern: first(Control::Regex).or_else(preset),
    }
}
