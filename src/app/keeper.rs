//! A thread that saves preferences and unsaved flows as they change, and watches the open flows' files.

use std::{
    collections::HashMap,
    fs::{self, File},
    path::{Path, PathBuf},
    thread::{self, JoinHandle},
    time::{Duration, SystemTime},
};

use crossbeam_channel::{Receiver, RecvTimeoutError, Sender, bounded};

use super::preferences::{self, Preferences};
use crate::{
    error::{Error, Result},
    flow::Document,
    format::write_whole,
    session::Wake,
};

const WATCH_EVERY: Duration = Duration::from_millis(400);
const DRAFTS: &str = "unsaved";

/// All that should be on disk.
pub struct Kept {
    pub preferences: Preferences,
    pub drafts: Vec<Document>,
    pub watched: Vec<PathBuf>,
    /// The drafts include any that were recovered.
    pub has_recovered: bool,
}

pub enum Notice {
    /// What a window that is no longer running had not saved. It comes first, even if there is nothing.
    Recovered(Vec<Document>),
    Changed(PathBuf, Result<Box<Document>>),
    Failed(Error),
}

/// Dropping it waits for what it was last given to be written.
pub struct Keeper {
    wishes: Option<Sender<Kept>>,
    pub notices: Receiver<Notice>,
    thread: Option<JoinHandle<()>>,
}

impl Keeper {
    pub fn start(folder: PathBuf, preferences: Preferences, wake: Wake) -> Self {
        let ((wishes, inbox), (outbox, notices)) = (bounded(8), bounded(64));
        let tell = move |notice| drop((outbox.try_send(notice), wake()));
        let thread =
            thread::Builder::new().name("keeper".into()).spawn(move || keep(&folder, preferences, &inbox, &tell));
        Self { wishes: Some(wishes), notices, thread: thread.ok() }
    }

    /// Never waits. False if the thread is too far behind to take it.
    pub fn keep(&self, kept: Kept) -> bool {
        self.wishes.as_ref().is_some_and(|wishes| wishes.try_send(kept).is_ok())
    }

    /// The same for the last time, so it waits.
    pub fn finish(&mut self, kept: Kept) {
        self.wishes.take().into_iter().zip([kept]).for_each(|(wishes, kept)| drop(wishes.send(kept)));
    }
}

impl Drop for Keeper {
    fn drop(&mut self) {
        self.wishes = None;
        self.thread.take().into_iter().for_each(|thread| drop(thread.join()));
    }
}

/// A window's unsaved flows, in a folder that it holds a lock in for as long as it runs.
struct Drafts {
    folder: PathBuf,
    _lock: File,
}

impl Drafts {
    fn claim(folder: PathBuf) -> Option<Self> {
        let lock = File::options().create(true).append(true).open(folder.join("lock")).ok()?;
        lock.try_lock().ok().map(|()| Self { folder, _lock: lock })
    }

    fn create(parent: &Path) -> Result<Self> {
        let made = fs::create_dir_all(parent).and_then(|()| tempfile::tempdir_in(parent));
        let folder = made.map_err(|error| Error::writing(parent, &error))?.keep();
        Self::claim(folder).ok_or_else(|| Error::writing(parent, &std::io::ErrorKind::WouldBlock.into()))
    }

    fn read(&self) -> Vec<Document> {
        let text = fs::read(self.folder.join("flows.json")).unwrap_or_default();
        let flows: Vec<(Option<PathBuf>, String)> = serde_json::from_slice(&text).unwrap_or_default();
        flows.into_iter().filter_map(|(path, text)| Some(Document { path, ..Document::parse(&text).ok()? })).collect()
    }

    fn write(&self, drafts: &[Document]) -> Result<()> {
        let flows: Vec<_> =
            drafts.iter().map(|draft| (draft.path.as_deref().and_then(Path::to_str), draft.to_text())).collect();
        write_whole(&self.folder.join("flows.json"), serde_json::json!(flows).to_string().as_bytes())
    }

    fn remove(self) {
        // What stays is offered again at the next start.
        let _ = fs::remove_dir_all(&self.folder);
    }
}

fn keep(folder: &Path, mut saved: Preferences, inbox: &Receiver<Kept>, tell: &dyn Fn(Notice)) {
    let left = fs::read_dir(folder.join(DRAFTS)).into_iter().flatten().flatten();
    let mut orphans: Vec<Drafts> = left.filter_map(|entry| Drafts::claim(entry.path())).collect();
    tell(Notice::Recovered(orphans.iter().flat_map(Drafts::read).collect()));
    let (mut own, mut stamps, mut has_failed) = (None, HashMap::new(), false);
    loop {
        match inbox.recv_timeout(WATCH_EVERY) {
            Ok(kept) => {
                let kept = inbox.try_iter().last().unwrap_or(kept);
                stamps = kept
                    .watched
                    .iter()
                    .map(|path| (path.clone(), stamps.get(path).copied().unwrap_or_else(|| stamp(path))))
                    .collect();
                match store(folder, &kept, &mut saved, &mut own) {
                    Ok(()) if kept.has_recovered => orphans.drain(..).for_each(Drafts::remove),
                    Err(error) if !std::mem::replace(&mut has_failed, true) => tell(Notice::Failed(error)),
                    _ => {}
                }
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
        for (path, known) in &mut stamps {
            if std::mem::replace(known, stamp(path)) != *known {
                tell(Notice::Changed(path.clone(), Document::load(path).map(Box::new)));
            }
        }
    }
}

fn store(folder: &Path, kept: &Kept, saved: &mut Preferences, own: &mut Option<Drafts>) -> Result<()> {
    match own.take() {
        drafts if kept.drafts.is_empty() => drafts.into_iter().for_each(Drafts::remove),
        drafts => own.insert(drafts.map_or_else(|| Drafts::create(&folder.join(DRAFTS)), Ok)?).write(&kept.drafts)?,
    }
    if *saved != kept.preferences {
        let text = serde_json::to_vec_pretty(&kept.preferences).map_err(Error::internal)?;
        write_whole(&folder.join(preferences::FILE), &text)?;
        saved.clone_from(&kept.preferences);
    }
    Ok(())
}

fn stamp(path: &Path) -> Option<(u64, SystemTime)> {
    let file = fs::metadata(path).ok()?;
    Some((file.len(), file.modified().ok()?))
}
