//! What the window remembers from one start to the next.

use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

pub const FILE: &str = "window.json";
const RECENT: usize = 8;
const FLOWS: usize = 200;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Preferences {
    pub is_light: bool,
    pub window: [f32; 2],
    pub palette: f32,
    pub inspector: f32,
    /// A share of the window's height.
    pub dock: f32,
    /// The last Spark master, and its further options as they were typed.
    pub spark: [String; 2],
    /// Newest first.
    pub recent: Vec<PathBuf>,
    /// The outputs that each flow may replace without asking.
    pub owned: IndexMap<String, IndexSet<PathBuf>>,
}

impl Default for Preferences {
    fn default() -> Self {
        let (recent, owned) = Default::default();
        Self {
            is_light: false,
            window: [1440.0, 900.0],
            palette: 232.0,
            inspector: 348.0,
            dock: 0.44,
            spark: ["local[*]".into(), String::new()],
            recent,
            owned,
        }
    }
}

impl Preferences {
    /// Nothing here is worth an error, so a file that cannot be read gives the defaults.
    pub fn load(folder: &Path) -> Self {
        std::fs::read(folder.join(FILE)).ok().and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default()
    }

    pub fn note_opened(&mut self, path: &Path) {
        self.recent.retain(|known| known != path);
        self.recent.insert(0, path.to_owned());
        self.recent.truncate(RECENT);
    }

    pub fn note_owned(&mut self, flow: &Path, outputs: &IndexSet<PathBuf>) {
        if !outputs.is_empty() {
            self.owned.insert(flow.to_string_lossy().into_owned(), outputs.clone());
            self.owned.drain(..self.owned.len().saturating_sub(FLOWS));
        }
    }
}
