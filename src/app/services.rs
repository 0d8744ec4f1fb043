use std::{path::PathBuf, sync::Arc, time::Duration};

use eframe::egui::Context;

use super::dialogs::{self, Picker};
use crate::{engine::Options, node::Registry, session::Wake};

/// What the window needs from the world around it. Tests give it their own.
#[derive(Clone)]
pub struct Services {
    pub registry: Registry,
    pub picker: Picker,
    /// Where examples are unpacked, and pasted text is kept.
    pub data_folder: PathBuf,
    /// Where preferences and unsaved flows are kept.
    pub state_folder: PathBuf,
    /// How runs are made, with the log's folder.
    pub options: Options,
    pub wake: Wake,
}

impl Services {
    /// The user's own folders for data and for state.
    pub fn folders() -> (PathBuf, PathBuf) {
        let folders = directories::ProjectDirs::from("", "", "trapline");
        let data = folders
            .as_ref()
            .map_or_else(|| std::env::temp_dir().join("trapline"), |folders| folders.data_local_dir().to_owned());
        let state =
            folders.as_ref().and_then(|folders| folders.state_dir()).map_or_else(|| data.join("state"), Into::into);
        (data, state)
    }

    pub fn native(registry: Registry, ctx: &Context) -> Self {
        let (data_folder, state_folder) = Self::folders();
        let ctx = ctx.clone();
        Self {
            registry,
            picker: Arc::new(dialogs::native),
            options: Options { log_folder: Some(state_folder.clone()), ..Options::default() },
            data_folder,
            state_folder,
            // With no delay egui draws two frames, which without a graphics card takes a core from the run.
            wake: Arc::new(move || ctx.request_repaint_after(Duration::from_millis(1))),
        }
    }
}
