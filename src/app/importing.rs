//! Bringing data into a flow: a file, pasted text, or a reader's settings from its file.

use std::path::PathBuf;

use super::{App, files::Done, model::open};
use crate::{
    error::{Code, Error},
    flow::{Document, Overrides},
    format::write_whole,
    suggest::{Answers, suggest},
};

impl App {
    /// The number of the current tab, if it has a flow.
    fn flow_tab(&self) -> Option<u64> {
        self.tabs.get(self.current).filter(|(_, workspace)| !workspace.is_trap_only).map(|(tab, _)| *tab)
    }

    /// A dropped data file fills an empty flow, and otherwise gets a tab of its own.
    pub(super) fn take_drop(&mut self, path: PathBuf) {
        let tab =
            self.flow_tab().filter(|_| self.workspace().is_some_and(|open| open.editor.document().nodes.is_empty()));
        self.spawn(move || open_into(path, tab));
    }

    pub(super) fn add_file(&mut self, path: PathBuf) {
        let tab = self.flow_tab();
        self.spawn(move || open_into(path, tab));
    }

    /// Copied nodes join the flow. Any other text is kept in a file, so that the flow for it can be saved and run again.
    pub(super) fn paste(&mut self, text: String) {
        let (tab, folder) = (self.flow_tab(), self.services.data_folder.join("pasted"));
        self.spawn(move || {
            if let Ok(nodes) = Document::parse(&text) {
                return Ok(Done::Nodes(tab, Box::new(nodes), Vec::new()));
            }
            let path = folder.join(format!("pasted-{:08x}.txt", xxhash_rust::xxh3::xxh3_64(text.as_bytes()) as u32));
            write_whole(&path, text.as_bytes()).and_then(|()| open_into(path, tab))
        });
    }

    /// Without `is_asked_for`, a file that looks like another format is left for the flow's check to report.
    pub(super) fn detect(&mut self, id: String, is_asked_for: bool) {
        let Some((tab, workspace)) = self.flow_tab().zip(self.workspace()) else { return };
        let document = workspace.editor.document();
        let Some((kind, written)) =
            document.find(&id).and_then(|node| Some((node.kind.clone(), node.settings.get("path")?.as_str()?)))
        else {
            return;
        };
        let path = workspace.editor.overrides.paths(document).resolve(written);
        self.spawn(move || {
            let found = path.and_then(|path| suggest(&path, Answers::default())).and_then(|mut found| {
                let reader = found.document.nodes.swap_remove(0);
                let other =
                    || Error::frontend(Code::Layout, format!("the file looks like one for a `{}` node", reader.kind));
                if reader.kind == kind {
                    Ok(Done::Settings(tab, id, reader.settings, found.remarks))
                } else {
                    Err(other())
                }
            });
            if is_asked_for { found } else { Ok(found.unwrap_or(Done::Nothing)) }
        });
    }
}

fn open_into(path: PathBuf, tab: Option<u64>) -> crate::error::Result<Done> {
    let mut opened = open(path, Overrides::default())?;
    Ok(match opened.flow.take_if(|flow| tab.is_some() && flow.path.is_none() && opened.trap.is_none()) {
        Some(flow) => Done::Nodes(tab, Box::new(flow), opened.remarks),
        None => Done::Opened(Box::new(opened)),
    })
}
