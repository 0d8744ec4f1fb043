//! Which records a query shows, and in what order.

use std::time::{Duration, Instant};

use super::{GroupChoice, TrapQuery};
use crate::{
    error::Result,
    trap::{Selection, Tally, TrapBook, TrapRecord},
};

/// Sorting holds each record's value in memory.
const MAX_SORT_BYTES: usize = 96 << 20;
const KEY_BYTES: usize = 256;
const RECOUNT_EVERY: Duration = Duration::from_millis(75);

#[derive(Default)]
pub struct Listing {
    pub tallies: Vec<Tally>,
    /// Absent where all groups are listed.
    pub group: Option<u16>,
    /// In file order.
    pub records: Vec<u32>,
    /// What is wrong with the search or the sort.
    pub trouble: Option<String>,
    selection: Selection,
    /// The text, and whether it is a regex.
    searched_for: (String, bool),
    hits: Vec<u32>,
    searched: u32,
    /// All that `records` depends on.
    made_for: Option<(TrapQuery, u32, usize)>,
    made_at: Option<Instant>,
    sorting: Sorting,
}

#[derive(Default)]
struct Sorting {
    column: usize,
    /// One for each of the first records.
    keys: Vec<(Box<[u8]>, u32)>,
    bytes: usize,
    order: Option<Vec<u32>>,
}

impl Listing {
    /// The records from this one on are to be indexed again.
    pub fn forget_from(&mut self, record: u32) {
        self.made_at = None;
        self.searched = self.searched.min(record);
        self.hits.truncate(self.hits.partition_point(|hit| *hit < record));
    }

    /// True while there is more to search.
    pub fn search_more(&mut self, book: &mut TrapBook, query: &TrapQuery) -> Result<bool> {
        if self.searched_for != (query.search.clone(), query.is_regex) {
            let selection = query.selection(None);
            *self = Self { searched_for: (query.search.clone(), query.is_regex), ..Self::default() };
            self.selection = selection.map_err(|error| self.trouble = Some(error.message)).unwrap_or_default();
        }
        let Some(search) = &self.selection.search else { return Ok(false) };
        self.searched = book.search(search, self.searched, &mut self.hits)?;
        Ok(self.searched < book.count())
    }

    pub fn update(&mut self, book: &TrapBook, query: &TrapQuery, is_growing: bool) {
        let wanted =
            Some((TrapQuery { rows: 0..0, record: None, sort: None, ..query.clone() }, book.count(), self.hits.len()));
        let is_asked_again = self.made_for.as_ref().map(|made| &made.0) == wanted.as_ref().map(|wanted| &wanted.0);
        // Counting a growing trap again for each scroll would make both slow.
        let can_wait = is_growing && is_asked_again && self.made_at.is_some_and(|made| made.elapsed() < RECOUNT_EVERY);
        if self.made_for == wanted || can_wait {
            return;
        }
        let mut selection = Selection { limit: query.limit, element: query.element.clone(), ..self.selection.clone() };
        self.tallies = book.tally(selection.among(book, &self.hits));
        selection.group = match query.group {
            GroupChoice::All => None,
            GroupChoice::Number(number) if self.tallies.iter().any(|tally| tally.group == number) => Some(number),
            _ => self.tallies.first().map(|tally| tally.group),
        };
        (self.group, self.made_for, self.sorting) = (selection.group, wanted, Sorting::default());
        self.records.clear();
        selection.among(book, &self.hits).for_each(|record| self.records.push(record));
        self.made_at = Some(Instant::now());
    }

    /// True while there is more to do.
    pub fn sort_more(&mut self, book: &TrapBook, query: &TrapQuery, patience: Duration) -> Result<bool> {
        let (deadline, sorting) = (Instant::now() + patience, &mut self.sorting);
        let Some((column, _)) = query.sort else { return Ok(false) };
        if sorting.column != column {
            *sorting = Sorting { column, ..Sorting::default() };
        }
        while sorting.order.is_none() && sorting.bytes <= MAX_SORT_BYTES {
            let unread = &self.records[sorting.keys.len()..];
            if unread.is_empty() {
                sorting.keys.sort_unstable();
                sorting.order = Some(std::mem::take(&mut sorting.keys).into_iter().map(|(_, record)| record).collect());
            } else if Instant::now() > deadline {
                return Ok(true);
            }
            book.visit(unread.iter().copied().take(2048), |number, record| -> Result<()> {
                let key = sort_key(&record, column);
                sorting.bytes += key.len() + 32;
                sorting.keys.push((key, number));
                Ok(())
            })?;
        }
        sorting.keys = Vec::new();
        Ok(false)
    }

    pub fn is_too_long_to_sort(&self, query: &TrapQuery) -> bool {
        query.sort.is_some() && self.sorting.bytes > MAX_SORT_BYTES
    }

    /// The record at a place in the list.
    pub fn at(&self, place: usize, query: &TrapQuery) -> Option<u32> {
        match (query.sort, &self.sorting.order) {
            (Some((column, is_descending)), Some(order)) if column == self.sorting.column => {
                order.get(if is_descending { order.len().checked_sub(place + 1)? } else { place }).copied()
            }
            _ => self.records.get(place).copied(),
        }
    }
}

/// Bytes that put numbers first and in their own order, then text, and then nulls.
fn sort_key(record: &TrapRecord, column: usize) -> Box<[u8]> {
    let number = |number: f64| {
        let bits = number.to_bits();
        [&[0][..], &(if number.is_sign_negative() { !bits } else { bits | 1 << 63 }).to_be_bytes()].concat().into()
    };
    let Some(index) = column.checked_sub(1) else { return number(record.position().1 as f64) };
    let Some(Some(value)) = record.arguments.get(index) else { return Box::new([2]) };
    match str::from_utf8(value).ok().and_then(|text| text.parse::<f64>().ok()).filter(|number| number.is_finite()) {
        Some(value) => number(value),
        None => [&[1], &value[..value.len().min(KEY_BYTES)]].concat().into(),
    }
}
