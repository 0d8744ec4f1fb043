//! The rows that the Data panel shows. A run or a preview has a few at hand, and the rest are fetched when wanted.

use std::{ops::Range, sync::Arc};

use crate::{
    debug::{Inquiry, Sample},
    error::Error,
    flow::Plan,
    preview::{Chart, Page, PageRequest},
    session::{Task, Wake},
};

/// How many cells to fetch at once.
const PAGE_CELLS: usize = 40_000;

/// The rows at hand, and how to get more.
#[derive(Clone, Copy)]
pub struct Basis<'a> {
    pub sample: &'a Sample,
    pub inquiry: &'a Inquiry,
    /// Absent for a preview that has read only part of the input.
    pub total: Option<u64>,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Origin {
    Preview,
    Moving,
    Paused,
    Ended,
}

/// The number of changes by hand, the wire, the search and the limit.
type About = (usize, String, String, u64);

#[derive(Default)]
pub struct Rows {
    pub search: String,
    /// The user has asked for more than a preview's sample.
    pub wants_all: bool,
    pub shows_chart: bool,
    /// The fields to add up and to tell series apart by, where the user has chosen them.
    pub chart_fields: Option<[Option<usize>; 2]>,
    pub chart: Option<(Task<Chart>, [Option<usize>; 2], u64)>,
    pub error: Option<Error>,
    page: Option<Page>,
    counted: Option<u64>,
    fetching: Option<(Task<Page>, PageRequest)>,
    /// What all of the above is for.
    subject: Option<(Arc<Plan>, About)>,
}

impl Rows {
    pub fn is_busy(&self) -> bool {
        self.fetching.is_some() || self.chart.as_ref().is_some_and(|(task, ..)| task.is_busy())
    }

    /// How many rows there are in all, once that is known.
    pub fn total(&self, basis: Basis) -> Option<u64> {
        basis.total.filter(|_| self.search.is_empty()).or(self.counted)
    }

    /// How many rows the table has.
    pub fn count(&self, basis: Basis) -> usize {
        let so_far = || {
            if self.search.is_empty() {
                basis.sample.rows.len()
            } else {
                self.page.as_ref().map_or(0, |page| page.sample.rows.len())
            }
        };
        self.total(basis).map_or_else(so_far, |total| total as usize)
    }

    /// The sample that has a row of the table, its place there, and its number on the wire.
    pub fn row<'a>(&'a self, basis: Basis<'a>, row: usize) -> Option<(&'a Sample, usize, u64)> {
        let at_hand = basis
            .sample
            .place_of(row)
            .filter(|_| self.search.is_empty())
            .map(|place| (basis.sample, place, row as u64 + 1));
        let page = self.page.as_ref().filter(|page| page.sample.schema == basis.sample.schema);
        at_hand
            .or_else(|| page?.sample.place_of(row).and_then(|place| Some((&page?.sample, place, page?.numbers[place]))))
    }

    /// The fields that the chart is of.
    pub fn charted(&self, basis: Basis) -> [Option<usize>; 2] {
        let (plan, schema) = (&basis.inquiry.plan, &basis.sample.schema);
        // An aggregate has done the counting already, and its keys come before its totals.
        let is_totalled = crate::debug::find_wire(plan, &basis.sample.wire).is_ok_and(|wire| {
            plan.stages.iter().enumerate().any(|(index, stage)| {
                !plan.root(index).is_source()
                    && stage
                        .steps
                        .iter()
                        .any(|step| step.node == wire.node && !plan.nodes[step.node].absorbs(step.inlet))
            })
        });
        let guess = [
            schema.iter().rposition(|field| field.ty.is_number()),
            schema.iter().position(|field| field.ty == crate::tuple::Type::Text),
        ];
        let chosen = self.chart_fields.unwrap_or(if is_totalled { guess } else { [None; 2] });
        chosen.map(|field| field.filter(|field| *field < schema.len()))
    }

    pub fn poll(&mut self, basis: Option<Basis>, shown: Range<usize>, wake: &Wake) {
        let Some(basis) = basis else { return (self.fetching, self.chart) = (None, None) };
        let limit = basis.total.filter(|_| basis.origin != Origin::Preview).unwrap_or(u64::MAX);
        self.forget_other_subjects(basis, limit);
        if self.shows_chart && Chart::time_field(&basis.sample.schema).is_some() {
            return self.poll_chart(basis, limit, wake);
        }
        self.fetching.iter_mut().for_each(|(task, _)| task.poll());
        match self.fetching.take_if(|(task, _)| !task.is_busy()).and_then(|(mut task, _)| task.result.take()) {
            Some(Ok(page)) => {
                (self.counted, self.page) = (self.counted.or(page.is_counted.then_some(page.sample.total)), Some(page))
            }
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        let is_searching = !self.search.is_empty();
        let has_gap =
            shown.clone().take_while(|row| *row < self.count(basis)).any(|row| self.row(basis, row).is_none());
        let needs_rows = has_gap || (is_searching && self.page.is_none());
        let counts = !needs_rows && self.total(basis).is_none() && (is_searching || self.wants_all);
        let is_coming = self
            .fetching
            .as_ref()
            .is_some_and(|(_, asked)| !needs_rows || (asked.rows.start <= shown.start && shown.end <= asked.rows.end));
        if (needs_rows || counts) && !is_coming && self.error.is_none() && basis.origin != Origin::Moving {
            let reach = (PAGE_CELLS / basis.sample.schema.len().max(1) / 2).clamp(20, 2000);
            let rows = shown.start.saturating_sub(reach)..shown.end + reach;
            let limit = if is_searching { limit } else { u64::MAX };
            let request =
                PageRequest { wire: basis.sample.wire.clone(), search: self.search.clone(), limit, rows, counts };
            let (asked, inquiry) = (request.clone(), basis.inquiry.clone());
            self.fetching =
                Some((Task::spawn(wake, move |cancelled| asked.fetch(&Inquiry { cancelled, ..inquiry })), request));
        }
    }

    fn forget_other_subjects(&mut self, Basis { sample, inquiry, .. }: Basis, limit: u64) {
        let about = (
            inquiry.journal.0.len(),
            sample.wire.clone(),
            self.search.clone(),
            if self.search.is_empty() { 0 } else { limit },
        );
        if self.subject.as_ref().is_none_or(|(plan, known)| !Arc::ptr_eq(plan, &inquiry.plan) || *known != about) {
            if self.subject.as_ref().is_some_and(|(_, known)| known.1 != sample.wire) {
                (self.wants_all, self.chart_fields) = (false, None);
            }
            (self.page, self.counted, self.fetching, self.error, self.chart) = (None, None, None, None, None);
            self.subject = Some((inquiry.plan.clone(), about));
        }
    }

    fn poll_chart(&mut self, basis: Basis, limit: u64, wake: &Wake) {
        let fields = self.charted(basis);
        match &mut self.chart {
            Some((task, known, known_limit))
                if (*known, *known_limit) == (fields, limit) || basis.origin == Origin::Moving =>
            {
                task.poll()
            }
            _ if basis.origin == Origin::Moving => {}
            _ => {
                let (inquiry, wire) = (basis.inquiry.clone(), basis.sample.wire.clone());
                let task = Task::spawn(wake, move |cancelled| {
                    Chart::of(&Inquiry { cancelled, ..inquiry }, &wire, limit, fields)
                });
                self.chart = Some((task, fields, limit));
            }
        }
    }
}
