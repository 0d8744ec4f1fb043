//! All that a client needs to draw a trap.

use std::path::PathBuf;

use super::{TrapQuery, listing::Listing};
use crate::{
    error::{Error, Result},
    trap::{Group, Layout, Shelved, Surroundings, TrapBook, TrapRecord, readable, runs_of},
};

const SHOWN_GROUPS: usize = 200;
const CELL_BYTES: usize = 400;

#[derive(Clone, Default)]
pub struct TrapView {
    /// The query that it answers.
    pub query: TrapQuery,
    pub error: Option<Error>,
    /// What is wrong with the search or the sort.
    pub trouble: Option<String>,
    pub is_complete: bool,
    /// Bytes indexed, and in all.
    pub progress: (u64, u64),
    pub layout: Option<Layout>,
    /// What other runs left of the same trap, and this one.
    pub runs: Vec<Shelved>,
    pub total: usize,
    /// Those that pass the search and the filter.
    pub matching: usize,
    pub elements: Vec<String>,
    /// Largest first.
    pub groups: Vec<GroupView>,
    pub group_count: usize,
    /// Absent where all groups are listed.
    pub group: Option<u16>,
    pub row_count: usize,
    /// The names of the listed arguments, where all the rows agree on them.
    pub fields: Vec<Option<String>>,
    /// Whether line numbers are the source's rather than the trap's own.
    pub has_source_lines: bool,
    pub first_row: usize,
    pub rows: Vec<TrapRow>,
    pub record: Option<(u32, TrapRecord)>,
    pub surroundings: Surroundings,
}

#[derive(Clone, Debug)]
pub struct GroupView {
    pub number: u16,
    pub group: Group,
    pub count: usize,
    /// The first record's own message.
    pub example: String,
    pub first_line: u64,
    pub last_line: u64,
}

#[derive(Clone, Debug)]
pub struct TrapRow {
    pub record: u32,
    pub line: u64,
    /// The start of each argument.
    pub arguments: Vec<Option<String>>,
}

/// Makes views, and remembers what was slow to read.
#[derive(Default)]
pub struct Viewer {
    runs: (Option<PathBuf>, Vec<Shelved>),
    /// The line and the message of records that start or end a group.
    ends: foldhash::HashMap<u32, (u64, String)>,
    surroundings: Option<(u32, Surroundings)>,
}

impl Viewer {
    pub fn view(
        &mut self,
        book: &TrapBook,
        listing: &Listing,
        query: &TrapQuery,
        is_complete: bool,
    ) -> Result<TrapView> {
        let chosen =
            query.record.filter(|record| listing.records.binary_search(record).is_ok()).or(listing.at(0, query));
        let numbers: Vec<u32> = query.rows.clone().map_while(|place| listing.at(place, query)).chain(chosen).collect();
        let mut records = book.records(&numbers)?;
        let name = |index: usize| {
            let mut names = records
                .iter()
                .filter(|record| index < record.arguments.len())
                .map(|record| record.argument_name(index));
            names.next().flatten().filter(|first| names.all(|name| name == Some(first))).cloned()
        };
        let fields = (0..records.iter().map(|record| record.arguments.len()).max().unwrap_or(0)).map(name).collect();
        let record = chosen.zip(records.pop());
        if let Some((number, record)) =
            record.as_ref().filter(|(number, _)| self.surroundings.as_ref().is_none_or(|(known, _)| known != number))
        {
            self.surroundings = Some((*number, record.note.as_ref().map(Surroundings::of).unwrap_or_default()));
        }
        if self.runs.0 != query.shelf {
            self.runs = (query.shelf.clone(), query.shelf.as_deref().map(runs_of).unwrap_or_default());
        }
        let mut elements: Vec<String> = book.groups().iter().map(|group| group.element.clone()).collect();
        elements.sort_unstable();
        elements.dedup();
        let too_long = listing
            .is_too_long_to_sort(query)
            .then(|| "Too many records to sort; choose a cause or search first".into());
        Ok(TrapView {
            query: query.clone(),
            error: None,
            trouble: listing.trouble.clone().or(too_long),
            is_complete,
            progress: book.progress(),
            layout: Some(book.layout().clone()),
            runs: self.runs.1.clone(),
            total: book.count().min(query.limit.unwrap_or(u32::MAX)) as usize,
            matching: listing.tallies.iter().map(|tally| tally.count).sum(),
            elements,
            groups: self.groups(book, listing)?,
            group_count: listing.tallies.len(),
            group: listing.group,
            row_count: listing.records.len(),
            fields,
            has_source_lines: record.as_ref().is_some_and(|(_, record)| record.source_position().is_some()),
            first_row: query.rows.start,
            rows: numbers.into_iter().zip(records).map(row).collect(),
            surroundings: self.surroundings.clone().map(|(_, surroundings)| surroundings).unwrap_or_default(),
            record,
        })
    }

    fn groups(&mut self, book: &TrapBook, listing: &Listing) -> Result<Vec<GroupView>> {
        let shown = &listing.tallies[..listing.tallies.len().min(SHOWN_GROUPS)];
        let wanted: Vec<u32> = shown.iter().flat_map(|tally| [tally.first, tally.last]).collect();
        self.ends.retain(|record, _| wanted.contains(record));
        let unread: Vec<u32> = wanted.into_iter().filter(|record| !self.ends.contains_key(record)).collect();
        let end = |record: TrapRecord| (record.position().1, start_of(record.cause().unwrap_or_default().as_bytes()));
        self.ends.extend(unread.iter().copied().zip(book.records(&unread)?.into_iter().map(end)));
        let view = |tally: &crate::trap::Tally| {
            let ((first_line, example), (last_line, _)) =
                (self.ends[&tally.first].clone(), self.ends[&tally.last].clone());
            let group = book.groups()[usize::from(tally.group)].clone();
            GroupView { number: tally.group, group, count: tally.count, example, first_line, last_line }
        };
        Ok(shown.iter().map(view).collect())
    }
}

fn row((number, record): (u32, TrapRecord)) -> TrapRow {
    let arguments = record.arguments.iter().map(|argument| argument.as_deref().map(start_of)).collect();
    TrapRow { record: number, line: record.position().1, arguments }
}

fn start_of(bytes: &[u8]) -> String {
    let text = readable(&bytes[..bytes.len().min(CELL_BYTES + 4)]);
    text[..text.floor_char_boundary(CELL_BYTES)].to_owned()
}
