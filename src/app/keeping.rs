//! The window's end of the keeper.

use super::{
    App,
    keeper::{Kept, Notice},
    model::{Editor, Opened, Workspace},
};
use crate::flow::Overrides;

/// For each tab: its number, its edits so far and how many outputs it owns.
pub type Signature = Vec<(u64, u64, usize)>;

impl App {
    pub(super) fn poll_keeper(&mut self) {
        for notice in self.keeper.notices.try_iter().collect::<Vec<_>>() {
            match notice {
                Notice::Recovered(drafts) => {
                    self.news =
                        self.news.take().or((!drafts.is_empty()).then(|| "Recovered what had not been saved".into()));
                    for draft in drafts {
                        self.tabs.retain(|(_, open)| {
                            open.path().is_none() || open.path() != draft.path.as_ref() || !open.editor.is_saved()
                        });
                        self.add_tab(Workspace::of(
                            Opened { flow: Some(draft), is_unsaved: true, ..Opened::default() },
                            &self.services,
                        ));
                    }
                    (self.has_recovered, self.told_keeper) = (true, None);
                }
                Notice::Changed(path, flow) => {
                    let Some((_, workspace)) = self.tabs.iter_mut().find(|(_, open)| open.path() == Some(&path)) else {
                        continue;
                    };
                    match flow.map(|flow| Editor::new(*flow, Overrides::default(), &self.services)) {
                        Ok(on_disk) if workspace.editor.knows(&on_disk) => workspace.on_disk = None,
                        Ok(on_disk) if workspace.editor.is_saved() => {
                            workspace.editor.reconcile(on_disk, true, &self.services);
                            self.news = Some(format!("{} changed on disk, and was loaded again", workspace.title()));
                        }
                        Ok(on_disk) => workspace.on_disk = Some(Box::new(on_disk)),
                        Err(error) => {
                            workspace.editor.mark_unsaved();
                            workspace.trouble = Some(format!("The flow's file has changed: {}", error.message));
                        }
                    }
                }
                Notice::Failed(error) => {
                    self.trouble = Some(format!("Unsaved work cannot be kept safe: {}", error.message))
                }
            }
        }
        let signature: Signature =
            self.tabs.iter().map(|(tab, open)| (*tab, open.editor.edits, open.editor.owned.len())).collect();
        if self
            .told_keeper
            .as_ref()
            .is_none_or(|(tabs, preferences)| *tabs != signature || *preferences != self.preferences)
        {
            let kept = self.kept();
            self.told_keeper = self.keeper.keep(kept).then(|| (signature, self.preferences.clone()));
        }
    }

    pub(super) fn kept(&mut self) -> Kept {
        let flows = || self.tabs.iter().map(|(_, open)| open).filter(|open| !open.is_trap_only);
        for (flow, path) in flows().filter_map(|flow| Some((flow, flow.path()?))) {
            self.preferences.note_owned(path, &flow.editor.owned);
        }
        Kept {
            preferences: self.preferences.clone(),
            drafts: flows().filter(|flow| !flow.editor.is_saved()).map(|flow| flow.editor.document().clone()).collect(),
            watched: flows().filter_map(|flow| flow.path().cloned()).collect(),
            has_recovered: self.has_recovered,
        }
    }
}
