//! Any stretch of a wire's rows. The flow is run again for it, so a whole output costs neither memory nor disk.

use std::ops::Range;

use crate::{
    debug::{Inquiry, Sample, find_wire},
    error::Result,
    format::text_rows::Cells,
    trap::Selection,
    tuple::{Batch, Schema},
};

#[derive(Clone, Debug, PartialEq)]
pub struct PageRequest {
    pub wire: String,
    /// Only rows with this text in a field, in any letter case.
    pub search: String,
    /// Only among this many of the first rows.
    pub limit: u64,
    /// Places among the rows that are left.
    pub rows: Range<usize>,
    /// Read on to the end, to count them all.
    pub counts: bool,
}

pub struct Page {
    pub sample: Sample,
    /// Each row's number on the wire, from 1.
    pub numbers: Vec<u64>,
    /// The sample's total is of all the rows, rather than of those so far.
    pub is_counted: bool,
}

impl PageRequest {
    pub fn fetch(&self, inquiry: &Inquiry) -> Result<Page> {
        let wire = find_wire(&inquiry.plan, &self.wire)?;
        let mut sample = Sample::new(&self.wire, inquiry.plan.nodes[wire.node].ports[wire.port].schema.clone());
        let search = (!self.search.is_empty()).then(|| Selection::searching(&self.search, false)).transpose()?;
        let (mut numbers, mut passed) = (Vec::new(), 0);
        let is_counted = super::each_batch(inquiry, wire, self.limit, |batch| {
            let found = search
                .as_ref()
                .map_or_else(|| (0..batch.len() as u32).collect(), |search| matching(batch, &sample.schema, search));
            let [start, end] = [self.rows.start, self.rows.end]
                .map(|place| place.saturating_sub(sample.total as usize).min(found.len()));
            numbers.extend(found[start..end].iter().map(|&row| passed + u64::from(row) + 1));
            sample.add(batch, found[start..end].iter().copied().collect());
            (sample.total, passed) = (sample.total + found.len() as u64, passed + batch.len() as u64);
            self.counts || sample.total < self.rows.end as u64
        })?;
        Ok(Page { sample: Sample { first: self.rows.start as u64, ..sample }, numbers, is_counted })
    }
}

fn matching(batch: &Batch, schema: &Schema, search: &regex::bytes::Regex) -> Vec<u32> {
    let (columns, mut text) = (Cells::of(batch, schema), Vec::new());
    let matches = |row: &u32| {
        text.clear();
        for column in columns.iter().filter(|column| !column.is_null(*row as usize)) {
            column.values.write(*row as usize, &mut text);
            text.push(0);
        }
        search.is_match(&text)
    };
    (0..batch.len() as u32).filter(matches).collect()
}
