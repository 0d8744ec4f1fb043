//! Opening, saving and closing, with every read and write on another thread.

use std::path::PathBuf;

use serde_json::json;

use super::{
    App,
    action::{Action, Intent},
    dialogs::{Picked, Purpose},
    examples::Example,
    model::{Opened, Workspace, open, open_trap},
    view::Prompt,
};
use crate::{
    error::Result,
    flow::{Document, Overrides},
    format::{identity, with_suffix, write_whole},
    session::Job,
};

/// The result of a job, and the tab that it is for.
pub enum Done {
    Opened(Box<Opened>),
    Picked(u64, Purpose, PathBuf, Picked),
    /// Nodes to add to a tab, or with none to a new flow, and what was assumed for them.
    Nodes(Option<u64>, Box<Document>, Vec<String>),
    Settings(u64, String, serde_json::Map<String, serde_json::Value>, Vec<String>),
    Saved(u64, PathBuf, String),
    /// Something was done that the window does not otherwise show.
    Said(String),
    Asks(Prompt),
    Nothing,
}

/// What goes on once the current tab's unsaved changes are dealt with.
#[derive(Clone, Copy, PartialEq)]
pub enum Closing {
    Tab,
    Window,
}

impl App {
    pub(super) fn spawn(&mut self, work: impl FnOnce() -> Result<Done> + Send + 'static) {
        self.jobs.push(Some(Job::spawn(&self.services.wake, work)));
    }

    pub fn open(&mut self, path: PathBuf, overrides: Overrides) {
        self.spawn(move || open(path, overrides).map(Box::new).map(Done::Opened));
    }

    pub(super) fn open_example(&mut self, example: &'static Example) {
        let home = self.services.data_folder.join("examples");
        self.spawn(move || {
            let mut opened = open(example.install(&home)?, Overrides::default())?;
            let remark =
                || format!("This is your saved copy. Delete {} to get the example back.", opened.path.display());
            let remark = example.is_changed_at(&opened.path).then(remark);
            opened.remarks.extend(remark);
            Ok(Done::Opened(Box::new(opened)))
        });
    }

    pub(super) fn add_tab(&mut self, mut workspace: Workspace) {
        let owned = workspace.path().and_then(|path| self.preferences.owned.get(&*path.to_string_lossy()));
        workspace.editor.owned = owned.cloned().unwrap_or_default();
        let is_same = |(_, open): &(u64, Workspace)| open.path().is_some() && open.path() == workspace.path();
        self.current = match self.tabs.iter().position(is_same) {
            // A flow may have edits, but a trap file is only worth seeing as it is now.
            Some(index) if !workspace.is_trap_only => {
                if let Some(trap) = workspace.traps.trap {
                    let open = &mut self.tabs[index].1;
                    open.editor.overrides = workspace.editor.overrides;
                    open.editor.check_again();
                    open.apply(Intent::ShowTrap(Some(trap.path)), &self.services);
                }
                index
            }
            found => {
                found.into_iter().for_each(|index| drop(self.tabs.remove(index)));
                self.tabs_opened += 1;
                self.tabs.push((self.tabs_opened, workspace));
                self.tabs.len() - 1
            }
        };
    }

    pub(super) fn pick(&mut self, purpose: Purpose) {
        let (tab, picker) = (self.tabs.get(self.current).map_or(0, |(id, _)| *id), self.services.picker.clone());
        let folder =
            self.workspace().and_then(|workspace| workspace.path()?.parent()).map(PathBuf::from).unwrap_or_default();
        let name = match (&purpose, self.workspace().map(|workspace| workspace.editor.document())) {
            (Purpose::SaveFlow, Some(document)) => document.file_name(),
            (Purpose::Setting { node, key, is_output: true }, Some(document)) => {
                let written = document.find(node).and_then(|node| node.settings.get(key)?.as_str()).unwrap_or("result");
                written.rsplit('/').next().unwrap_or(written).to_owned()
            }
            (Purpose::ExportTraps, _) => "failures.xlsx".into(),
            _ => String::new(),
        };
        self.spawn(move || {
            let suggestion = identity(&folder).join(name);
            let picked = picker(&purpose, suggestion.clone());
            Ok(Done::Picked(tab, purpose, suggestion, picked))
        });
    }

    pub(super) fn use_picked(&mut self, purpose: Purpose, path: PathBuf) {
        match purpose {
            Purpose::Open | Purpose::OpenFolder => self.open(path, Overrides::default()),
            Purpose::OpenTrap => self.spawn(|| open_trap(path, Overrides::default()).map(Box::new).map(Done::Opened)),
            Purpose::ExportTraps => self.export_traps(path),
            Purpose::ExportRecovered => self.export_recovered(path, false),
            Purpose::SaveFlow if path.extension().is_none() => self.save_as(with_suffix(&path, ".flow.json"), true),
            Purpose::SaveFlow => self.save_as(path, false),
            Purpose::AddFile => self.add_file(path),
            Purpose::Trap(owner) => self.intents.edit(move |document| {
                let written = json!(document.spelling_of(&path));
                let trap = match owner {
                    Some(id) => document.find_mut(&id).and_then(|node| node.trap.as_mut()),
                    None => document.trap.as_mut(),
                };
                trap.and_then(|trap| trap.as_object_mut()).map(|trap| trap.insert("path".into(), written));
            }),
            Purpose::Setting { node: id, key, is_output } => {
                let Some((_, workspace)) = self.tabs.get_mut(self.current) else { return };
                // The dialog has already asked whether an output may be replaced.
                workspace.editor.owned.extend(is_output.then(|| path.clone()));
                workspace.editor.edit(None, &self.services, |document| {
                    let written = json!(document.spelling_of(&path));
                    document.find_mut(&id).map(|node| node.settings.insert(key, written));
                });
                // Lines need no settings, and someone who chose them means to take them apart by hand.
                if workspace
                    .editor
                    .document()
                    .find(&id)
                    .is_some_and(|node| !is_output && node.settings.len() == 1 && node.kind != "read_lines")
                {
                    self.detect(id, false);
                }
            }
        }
    }

    pub(super) fn save(&mut self) {
        match self.workspace().and_then(Workspace::path) {
            Some(path) => self.save_as(path.clone(), false),
            None => self.pick(Purpose::SaveFlow),
        }
    }

    /// With `must_be_new`, the name is not the one that the user confirmed, so no file may be replaced.
    fn save_as(&mut self, path: PathBuf, must_be_new: bool) {
        let Some((tab, workspace)) = self.tabs.get(self.current) else { return };
        let (tab, text) = (*tab, workspace.editor.moved_to(path.clone(), &self.services).to_text());
        self.spawn(move || {
            if must_be_new && path.exists() {
                return Err(crate::error::Error::writing(&path, &std::io::ErrorKind::AlreadyExists.into()));
            }
            write_whole(&path, text.as_bytes()).map(|()| Done::Saved(tab, path, text))
        });
    }

    /// Closes tabs until `closing` is done, or until one has unsaved changes to ask about.
    pub(super) fn close(&mut self, closing: Closing, discard: bool) {
        self.closing = Some(closing);
        if self.workspace().is_some_and(|workspace| !discard && !workspace.editor.is_saved()) {
            self.prompt = Some(Prompt::Unsaved);
            return;
        }
        if self.current < self.tabs.len() {
            let (_, mut workspace) = self.tabs.remove(self.current);
            // A tab's run can clean up in its own time, but not once the process has gone.
            if closing == Closing::Window {
                workspace.runner.close();
            }
            self.current = self.current.min(self.tabs.len().saturating_sub(1));
        }
        match closing {
            Closing::Window if !self.tabs.is_empty() => self.close(closing, false),
            Closing::Window => {}
            Closing::Tab => self.closing = None,
        }
    }

    pub(super) fn poll_jobs(&mut self) {
        let results: Vec<Result<Done>> = self.jobs.iter_mut().filter_map(Job::take).collect();
        self.jobs.retain(Option::is_some);
        for result in results {
            match result {
                Ok(done) => self.take_in(done),
                Err(error) => (self.trouble, self.closing) = (Some(error.to_string()), None),
            }
        }
    }

    fn take_in(&mut self, done: Done) {
        let tab_index = |id: u64| self.tabs.iter().position(|(tab, _)| *tab == id);
        match done {
            Done::Opened(opened) => {
                self.preferences.note_opened(&opened.path);
                self.add_tab(Workspace::of(*opened, &self.services));
            }
            Done::Nodes(tab, nodes, remarks) => {
                match tab.and_then(tab_index) {
                    Some(index) => self.current = index,
                    None => {
                        self.add_tab(Workspace::of_flow(Document::untitled(), Overrides::default(), &self.services))
                    }
                }
                let workspace = &mut self.tabs[self.current].1;
                workspace.absorb(*nodes, &self.services);
                workspace.remarks.extend(remarks);
            }
            Done::Settings(tab, id, mut settings, remarks) => {
                let Some(workspace) = tab_index(tab).map(|index| &mut self.tabs[index].1) else { return };
                settings.shift_remove("path");
                workspace.editor.edit(None, &self.services, |document| {
                    document.find_mut(&id).into_iter().for_each(|node| node.settings.append(&mut settings))
                });
                workspace.remarks = remarks;
            }
            Done::Asks(prompt) => self.prompt = Some(prompt),
            Done::Said(news) => self.news = Some(news),
            Done::Picked(tab, purpose, suggestion, picked) => {
                match (tab_index(tab), &purpose) {
                    (Some(index), _) => self.current = index,
                    (None, Purpose::Open | Purpose::OpenTrap | Purpose::OpenFolder) => {}
                    (None, _) => return,
                }
                match picked {
                    Picked::File(path) => self.intents.push(Intent::Picked(purpose, path)),
                    Picked::NoDialog => self.prompt = Some(Prompt::path(purpose, &suggestion)),
                    Picked::Cancelled => self.closing = None,
                }
            }
            Done::Saved(tab, path, text) => {
                if let Some(index) = tab_index(tab) {
                    self.preferences.note_opened(&path);
                    self.tabs[index].1.editor.saved_as(path, text, &self.services);
                    self.tabs[index].1.on_disk = None;
                }
                if let Some(closing) = self.closing {
                    self.intents.act(if closing == Closing::Tab { Action::CloseTab } else { Action::Quit });
                }
            }
            Done::Nothing => {}
        }
    }
}
