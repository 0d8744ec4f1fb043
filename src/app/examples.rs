//! The flows that come with the program.

use std::path::{Path, PathBuf};

use crate::{error::Result, format::write_whole};

pub struct Example {
    pub title: &'static str,
    pub about: &'static str,
    folder: &'static str,
    /// The flow comes first.
    files: &'static [(&'static str, &'static [u8])],
}

macro_rules! example {
    ($title:literal, $about:literal, $folder:literal, [$($file:literal),*]) => {
        Example {
            title: $title,
            about: $about,
            folder: $folder,
            files: &[$(($file, include_bytes!(concat!("../../assets/examples/", $folder, "/", $file)))),*],
        }
    };
}

pub const EXAMPLES: &[Example] = &[
    example!(
        "Web log",
        "Errors per hour, with three kinds of bad record deep in the file",
        "weblog",
        ["weblog.flow.json", "access.log"]
    ),
    example!(
        "Messy orders",
        "A semicolon CSV with bad rows, joined to its customers",
        "orders",
        ["orders.flow.json", "orders.csv", "customers.csv"]
    ),
    example!(
        "Application logs",
        "Records of several lines, with a time format for each kind of log",
        "applogs",
        ["applogs.flow.json", "billing.log", "gateway.log"]
    ),
    example!(
        "Order book",
        "Inserts, updates and deletes through a window and a running total",
        "orderbook",
        ["orderbook.flow.json", "orders.csv"]
    ),
];

impl Example {
    /// Puts the files that are missing under `home`, so that the user's own changes stay. Gives the flow's path.
    pub fn install(&self, home: &Path) -> Result<PathBuf> {
        let folder = home.join(self.folder);
        for (name, bytes) in self.files.iter().filter(|(name, _)| !folder.join(name).exists()) {
            write_whole(&folder.join(name), bytes)?;
        }
        Ok(folder.join(self.files[0].0))
    }

    pub fn is_changed_at(&self, flow: &Path) -> bool {
        std::fs::read(flow).is_ok_and(|saved| saved != self.files[0].1)
    }
}
