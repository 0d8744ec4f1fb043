//! Taking records out of a trap: into a file, or into a new flow.

use std::path::PathBuf;

use super::{
    App,
    files::Done,
    model::{Chosen, Opened, Workspace, flow_from_trap},
    view::Prompt,
};
use crate::{error::words::counted, session::export_records};

impl App {
    pub(super) fn export_traps(&mut self, path: PathBuf) {
        let Some(chosen) = self.workspace().and_then(|workspace| workspace.traps.shown()).map(Chosen::listed_in) else {
            return;
        };
        self.spawn(move || {
            let (book, records) = chosen.as_ref().map_err(Clone::clone)?.read()?;
            export_records(&book, &records, &path)?;
            Ok(Done::Said(format!("Wrote {} to {}", counted(records.len() as u64, "record"), path.display())))
        });
    }

    pub(super) fn export_recovered(&mut self, folder: PathBuf, may_replace: bool) {
        let Some(traps) = self.workspace().map(|workspace| &workspace.traps) else { return };
        let (Some(report), Some(replay), Some(trap)) = (traps.report().cloned(), &traps.replay, &traps.trap) else {
            return;
        };
        let (replayer, chosen) = (replay.replayer.clone(), Chosen::all_of(trap));
        self.spawn(move || {
            let protected = replayer.protected_files(&chosen.read()?.0);
            let mut taken = report.export_paths(&folder, &protected)?;
            taken.retain(|path| path.exists());
            if !taken.is_empty() && !may_replace {
                return Ok(Done::Asks(Prompt::ExportOver(folder, taken)));
            }
            let written = report.export(&folder, &protected)?;
            let names: Vec<_> = written.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy())).collect();
            Ok(Done::Said(format!("Wrote {} in {}", names.join(" and "), folder.display())))
        });
    }

    pub(super) fn start_flow_from_trap(&mut self) {
        let flow = self.workspace().and_then(|workspace| {
            let (shown, path) = (workspace.traps.shown()?, workspace.lasting_trap()?);
            let group = shown.view.groups.iter().find(|group| Some(group.number) == shown.view.group);
            Some(flow_from_trap(
                path,
                &shown.query.corrections,
                shown.view.layout.as_ref()?,
                group.map(|view| &view.group),
            ))
        });
        if flow.is_some() {
            self.add_tab(Workspace::of(Opened { flow, ..Opened::default() }, &self.services));
        }
    }
}
