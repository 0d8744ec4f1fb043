use std::{path::PathBuf, sync::Arc};

use eframe::egui::Context;

use super::dialogs::{self, Picker};
use crate::{engine::Options, node::Registry, session::Wake};

/// What the window needs from the world around it. Tests give it their own.
#[derive(Clone)]
pub struct Services {
    pub registry: Registry,
    pub picker: Picker,
    /// Where examples are unpacked.
    pub examples_folder: PathBuf,
    /// How runs are made, with the log's folder.
    pub options: Options,
    pub wake: Wake,
}

impl Services {
    pub fn native(registry: Registry, ctx: &Context) -> Self {
        let folders = directories::ProjectDirs::from("", "", "trapline");
        let data = folders
            .as_ref()
            .map_or_else(|| std::env::temp_dir().join("trapline"), |folders| folders.data_local_dir().to_owned());
        let state =
            folders.as_ref().and_then(|folders| folders.state_dir()).map_or_else(|| data.join("logs"), Into::into);
        let ctx = ctx.clone();
        Self {
            registry,
            picker: Arc::new(dialogs::native),
            examples_folder: data.join("examples"),
            options: Options { log_folder: Some(state), ..Options::default() },
            wake: Arc::new(move || ctx.request_repaint()),
        }
    }
}
