use regex::bytes::{Regex, RegexBuilder};

use super::TrapBook;
use crate::error::{Code, Error, Result};

/// Some of a trap's records.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Only this many of the first records count, where a run's cursor says so.
    pub limit: Option<u32>,
    pub element: Option<String>,
    pub group: Option<u16>,
    pub search: Option<Regex>,
}

impl Selection {
    /// A regex is taken as it is. Plain text is found in any letter case.
    pub fn searching(text: &str, is_regex: bool) -> Result<Regex> {
        if is_regex {
            crate::expr::pattern::compile_regex(text)?;
        }
        let regex = RegexBuilder::new(&if is_regex { text.into() } else { regex::escape(text) })
            .case_insensitive(!is_regex)
            .build();
        regex.map_err(|error| Error::frontend(Code::Regex, error.to_string()))
    }

    /// The numbers of the selected records, in order.
    pub fn in_book(&self, book: &mut TrapBook) -> Result<Vec<u32>> {
        let (mut hits, mut searched) = (Vec::new(), 0);
        while let Some(search) = self.search.as_ref().filter(|_| searched < book.count()) {
            searched = book.search(search, searched, &mut hits)?;
        }
        Ok(self.among(book, &hits).collect())
    }

    /// The same, given what the search has found.
    pub fn among<'a>(&self, book: &'a TrapBook, hits: &'a [u32]) -> impl Iterator<Item = u32> + use<'a> {
        let is_wanted = |(group, number): (&super::Group, u16)| {
            self.group.is_none_or(|wanted| wanted == number)
                && self.element.as_ref().is_none_or(|it| *it == group.element)
        };
        let wanted: Vec<bool> = book.groups().iter().zip(0..).map(is_wanted).collect();
        let end = self.limit.unwrap_or(u32::MAX).min(book.count());
        let (all, hits) = if self.search.is_some() {
            (0..0, &hits[..hits.partition_point(|hit| *hit < end)])
        } else {
            (0..end, &[][..])
        };
        all.chain(hits.iter().copied()).filter(move |&record| wanted[usize::from(book.group_of(record))])
    }
}
