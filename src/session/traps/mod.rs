//! Browsing a trap without ever reading it on the caller's thread.

mod export;
mod listing;
mod server;
mod view;

use std::{ops::Range, path::PathBuf, sync::Arc, thread};

use crossbeam_channel::{Receiver, Sender, bounded};
pub use export::export_records;
pub use view::{GroupView, TrapRow, TrapView};

use super::Wake;
use crate::{
    engine::LiveTraps,
    error::{Error, Result},
    trap::{Corrections, Selection},
};

/// What the user is looking at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrapQuery {
    /// While nobody is looking, the cores are better spent on the run.
    pub is_watched: bool,
    pub corrections: Corrections,
    /// The trap whose runs are to be listed.
    pub shelf: Option<PathBuf>,
    /// Only this many of the first records count, where a run's cursor says so.
    pub limit: Option<u32>,
    pub search: String,
    pub is_regex: bool,
    pub element: Option<String>,
    pub group: GroupChoice,
    /// The column, where 0 is the line and the arguments follow, and whether the order is descending.
    pub sort: Option<(usize, bool)>,
    /// Places in the list of records.
    pub rows: Range<usize>,
    /// A record's number in the trap. By default the list's first.
    pub record: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum GroupChoice {
    #[default]
    Largest,
    All,
    Number(u16),
}

impl TrapQuery {
    /// The records that pass the search and the filter, in this group or in all.
    pub fn selection(&self, group: Option<u16>) -> Result<Selection> {
        let search =
            (!self.search.is_empty()).then(|| Selection::searching(&self.search, self.is_regex)).transpose()?;
        Ok(Selection { limit: self.limit, element: self.element.clone(), group, search })
    }
}

/// Dropping it ends its thread.
pub struct TrapBrowser {
    pub path: PathBuf,
    pub query: TrapQuery,
    pub view: TrapView,
    /// Keeps a private trap from being deleted.
    pub private: Option<Arc<LiveTraps>>,
    asked: TrapQuery,
    queries: Sender<TrapQuery>,
    views: Receiver<TrapView>,
}

impl TrapBrowser {
    pub fn of_file(path: PathBuf, wake: &Wake) -> Self {
        let ((queries, inbox), (outbox, views)) = (bounded(16), bounded(2));
        let server = server::Server::new(path.clone(), outbox, wake.clone());
        let spawned = thread::Builder::new().name("traps".into()).spawn(move || server.serve(&inbox));
        let view = TrapView { error: spawned.err().map(Error::internal), ..TrapView::default() };
        Self { path, query: TrapQuery::default(), view, private: None, asked: TrapQuery::default(), queries, views }
    }

    pub fn of_private(trap: Arc<LiveTraps>, wake: &Wake) -> Self {
        Self { private: Some(trap.clone()), ..Self::of_file(trap.path(), wake) }
    }

    /// Whether the view is behind the query, or only part of the answer.
    pub fn is_busy(&self) -> bool {
        self.query.is_watched && (self.view.query != self.query || !self.view.is_complete)
    }

    /// Takes in the latest view, and passes on the query if it has changed. Never waits.
    pub fn poll(&mut self) {
        self.views.try_iter().for_each(|view| self.view = view);
        if self.query != self.asked && self.queries.try_send(self.query.clone()).is_ok() {
            self.asked = self.query.clone();
        }
    }
}
