//! The thread behind a browser. It works in short turns, so that a new query never waits long.

use std::{
    path::PathBuf,
    time::{Duration, Instant},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender};

use super::{TrapQuery, TrapView, listing::Listing, view::Viewer};
use crate::{
    error::{Result, catch},
    session::Wake,
    trap::{TrapBook, runs_of},
};

/// How often to look whether the file has grown.
const WATCH_EVERY: Duration = Duration::from_millis(300);
const SHOW_EVERY: Duration = Duration::from_millis(80);

pub struct Server {
    path: PathBuf,
    outbox: Sender<TrapView>,
    wake: Wake,
    query: TrapQuery,
    open: Option<(TrapBook, Listing, Viewer)>,
    has_work: bool,
    /// When the view was last sent, unless the query has changed since.
    shown: Option<Instant>,
}

impl Server {
    pub fn new(path: PathBuf, outbox: Sender<TrapView>, wake: Wake) -> Self {
        Self { path, outbox, wake, query: TrapQuery::default(), open: None, has_work: false, shown: None }
    }

    pub fn serve(mut self, inbox: &Receiver<TrapQuery>) {
        loop {
            match inbox.recv_timeout(if self.has_work && self.query.is_watched { Duration::ZERO } else { WATCH_EVERY })
            {
                Ok(query) => {
                    let query = inbox.try_iter().last().unwrap_or(query);
                    self.open.take_if(|_| query.corrections != self.query.corrections);
                    (self.query, self.shown) = (query, None);
                }
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            if !self.query.is_watched {
                continue;
            }
            let was_unreadable = self.open.is_none() && self.shown.is_some();
            let view = catch(|| self.turn()).unwrap_or_else(|panic| Err(panic.into())).unwrap_or_else(|error| {
                (self.open, self.has_work) = (None, false);
                let runs = self.query.shelf.as_deref().map(runs_of).unwrap_or_default();
                let failed = TrapView {
                    query: self.query.clone(),
                    runs,
                    error: Some(error),
                    is_complete: true,
                    ..TrapView::default()
                };
                Some(failed).filter(|_| !was_unreadable)
            });
            if let Some(view) = view {
                // With the browser gone, the next look at the inbox ends the thread.
                let _ = self.outbox.send(view);
                (self.wake)();
                self.shown = Some(Instant::now());
            }
        }
    }

    /// The view, if it is time for a new one.
    fn turn(&mut self) -> Result<Option<TrapView>> {
        if let Some((book, listing, _)) = self.open.as_mut().filter(|(book, ..)| book.is_complete()) {
            match book.look_again() {
                Some(standing) => listing.forget_from(standing),
                None => self.open = None,
            }
        }
        let (book, listing, viewer) = match &mut self.open {
            Some(open) => open,
            None => {
                let book = TrapBook::open(std::slice::from_ref(&self.path), &self.query.corrections)?;
                self.open.insert((book, Listing::default(), Viewer::default()))
            }
        };
        let is_growing = !book.is_complete();
        if is_growing {
            book.index_more()?;
        }
        let had_work =
            std::mem::replace(&mut self.has_work, listing.search_more(book, &self.query)? || !book.is_complete());
        let is_due =
            self.shown.is_none_or(|shown| (is_growing || had_work) && (!self.has_work || shown.elapsed() > SHOW_EVERY));
        if !is_due {
            return Ok(None);
        }
        listing.update(book, &self.query, self.has_work);
        self.has_work = self.has_work || listing.sort_more(book, &self.query, SHOW_EVERY)?;
        viewer.view(book, listing, &self.query, !self.has_work).map(Some)
    }
}
