//! Browsing a trap file without ever reading it on the caller's thread.

use std::{
    cmp::Reverse,
    ops::Range,
    path::PathBuf,
    sync::Arc,
    time::{Duration, Instant},
};

use super::{Job, Wake};
use crate::{
    engine::LiveTraps,
    error::{Error, Result},
    trap::{TrapBook, TrapRecord},
};

/// How long to index before showing what there is so far.
const SLICE: Duration = Duration::from_millis(40);
const SHOWN_GROUPS: usize = 200;
const ROW_BYTES: usize = 400;

/// What the user is looking at.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrapQuery {
    /// Only this many of the file's records count, where a run's cursor says so.
    pub limit: Option<usize>,
    /// By default the largest.
    pub group: Option<usize>,
    /// Places in the group's list.
    pub rows: Range<usize>,
    /// A record's number in the file. By default the group's first.
    pub record: Option<usize>,
}

#[derive(Clone, Debug, Default)]
pub struct TrapView {
    pub total: usize,
    pub is_complete: bool,
    /// Largest first.
    pub groups: Vec<GroupView>,
    pub group_count: usize,
    pub group: Option<usize>,
    /// The names of the group's arguments, where they are known.
    pub fields: Vec<String>,
    /// Whether line numbers are the source's rather than the trap's own.
    pub has_source_lines: bool,
    pub first_row: usize,
    pub rows: Vec<TrapRow>,
    pub record: Option<(usize, TrapRecord)>,
}

#[derive(Clone, Debug)]
pub struct GroupView {
    pub number: usize,
    pub element: String,
    pub pattern: String,
    pub count: usize,
    pub first_line: u64,
    pub last_line: u64,
}

#[derive(Clone, Debug)]
pub struct TrapRow {
    pub record: usize,
    pub line: u64,
    /// The start of each argument.
    pub arguments: Vec<Option<String>>,
}

pub struct TrapBrowser {
    pub path: PathBuf,
    pub query: TrapQuery,
    pub view: TrapView,
    pub error: Option<Error>,
    /// Keeps a run's private trap from being deleted.
    live: Option<Arc<LiveTraps>>,
    /// Away while a job has it.
    book: Option<TrapBook>,
    job: Option<Job<(TrapBook, TrapView)>>,
    asked: Option<TrapQuery>,
}

impl TrapBrowser {
    pub fn of_file(path: PathBuf) -> Self {
        let (query, view) = Default::default();
        Self { path, query, view, error: None, live: None, book: None, job: None, asked: None }
    }

    pub fn of_run(live: Arc<LiveTraps>) -> Self {
        let query = TrapQuery { limit: Some(0), ..TrapQuery::default() };
        Self { query, live: Some(live.clone()), ..Self::of_file(live.path()) }
    }

    pub fn is_live(&self) -> bool {
        self.live.is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.job.is_some()
    }

    /// Takes in a finished answer and, if `is_wanted`, starts on the query where the view is behind it. Never waits.
    pub fn poll(&mut self, wake: &Wake, is_wanted: bool) {
        match Job::take(&mut self.job) {
            Some(Ok((book, view))) => (self.book, self.view) = (Some(book), view),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        let is_current = self.asked.as_ref() == Some(&self.query) && self.view.is_complete;
        if self.query.limit == Some(0) {
            (self.view, self.asked) = (TrapView { is_complete: true, ..TrapView::default() }, None);
        } else if is_wanted && self.job.is_none() && self.error.is_none() && !is_current {
            let (book, path, query) = (self.book.take(), self.path.clone(), self.query.clone());
            self.asked = Some(query.clone());
            self.job = Some(Job::spawn(wake, move || {
                let mut book = book.map_or_else(|| TrapBook::open(&path), Ok)?;
                answer(&mut book, &query).map(|view| (book, view))
            }));
        }
    }
}

fn answer(book: &mut TrapBook, query: &TrapQuery) -> Result<TrapView> {
    let limit = query.limit.unwrap_or(usize::MAX);
    let is_complete = book.index(limit, Instant::now() + SLICE)?;
    let members = |group: usize| {
        let records = &book.groups[group].records;
        &records[..records.partition_point(|&record| (record as usize) < limit)]
    };
    let mut numbers: Vec<usize> = (0..book.groups.len()).filter(|&group| !members(group).is_empty()).collect();
    numbers.sort_by_key(|&group| Reverse(members(group).len()));
    let describe = |&number: &usize| {
        let (group, records) = (&book.groups[number], members(number));
        let [first_line, last_line] = [0, records.len() - 1].map(|index| book.entries[records[index] as usize].line);
        GroupView {
            number,
            element: group.element.clone(),
            pattern: group.pattern.clone(),
            count: records.len(),
            first_line,
            last_line,
        }
    };
    let group = query.group.filter(|group| numbers.contains(group)).or(numbers.first().copied());
    let records = group.map_or(&[][..], members);
    let shown = query.rows.start.min(records.len())..query.rows.end.min(records.len());
    let chosen = query
        .record
        .filter(|&record| records.binary_search(&(record as u32)).is_ok())
        .or(records.first().map(|&first| first as usize));
    let mut view = TrapView {
        total: book.entries.len().min(limit),
        is_complete,
        groups: numbers.iter().take(SHOWN_GROUPS).map(describe).collect(),
        group_count: numbers.len(),
        group,
        first_row: shown.start,
        ..TrapView::default()
    };
    let shown: Vec<usize> = records[shown].iter().map(|&record| record as usize).collect();
    for record in shown {
        let start = |bytes: Vec<u8>| String::from_utf8_lossy(&bytes[..bytes.len().min(ROW_BYTES)]).into_owned();
        let arguments = book.record(record)?.arguments.into_iter().map(|argument| argument.map(start)).collect();
        view.rows.push(TrapRow { record, line: book.entries[record].line, arguments });
    }
    if let Some(number) = chosen {
        let record = book.record(number)?;
        view.fields = record.note.as_ref().map(|note| note.fields.clone()).unwrap_or_default();
        view.has_source_lines = record.note.is_some();
        view.record = Some((number, record));
    }
    Ok(view)
}
