//! Trap records, sorted by where they can enter the flow again.

use std::sync::Arc;

use crate::{
    error::{Code, Error, Result},
    trap::{Header, Note, TrapBook, TrapRecord},
};

/// Trap records of which nothing can be said, each with the reason.
pub type Unproven = Vec<(u32, String)>;

/// Records of one run that enter at one node.
pub struct Case {
    pub header: Arc<Header>,
    /// Where they enter: `id` or `id.port`.
    pub wire: String,
    /// They have their own bytes, which the source reads again.
    pub has_bytes: bool,
    pub entries: Vec<Entry>,
}

/// One source record, which may have failed in several places.
pub struct Entry {
    pub note: Note,
    pub failed_in: Vec<String>,
    /// Its failures' numbers in the trap.
    pub records: Vec<u32>,
}

impl Case {
    pub fn node(&self) -> &str {
        crate::flow::split_wire(&self.wire).0
    }

    pub fn enters_at_source(&self) -> bool {
        self.header.run.sources.contains_key(&self.wire)
    }

    fn takes(&self, header: &Arc<Header>, note: &Note) -> bool {
        let is_same_run = Arc::ptr_eq(&self.header, header) || self.header.run == header.run;
        is_same_run
            && self.wire == *note.after.as_ref().unwrap_or(&note.source)
            && self.has_bytes == note.tuple.is_none()
    }

    fn starting_with(header: Arc<Header>, note: &Note) -> Self {
        let wire = note.after.as_ref().unwrap_or(&note.source).clone();
        Self { header, wire, has_bytes: note.tuple.is_none(), entries: Vec::new() }
    }
}

pub fn impossible(why: &str) -> Error {
    Error::frontend(Code::Replay, format!("the records cannot be replayed, because {why}"))
}

fn replayable(record: TrapRecord) -> Result<(Arc<Header>, Note), &'static str> {
    let header =
        record.part.header.clone().ok_or("the trap has no `.trapline` companion to give the source records")?;
    let note = record.note.ok_or("the companion does not know this line of the trap")?;
    if note.raw.is_none() && note.tuple.is_none() {
        return Err("the trap names its fields, and so keeps no source record");
    }
    let is_cut_short = record.root_cause.is_some_and(|cause| cause.class.ends_with(".RecordTooLarge"));
    if is_cut_short || (note.raw.is_none() && note.node == note.source) {
        return Err("the record was never read whole");
    }
    Ok((header, Note { stack: None, fields: Vec::new(), ..note }))
}

pub fn of_record(record: &TrapRecord) -> Result<Case> {
    let (header, note) = replayable(record.clone()).map_err(impossible)?;
    let case = Case::starting_with(header, &note);
    Ok(Case { entries: vec![Entry { failed_in: vec![note.node.clone()], records: Vec::new(), note }], ..case })
}

/// The cases, and the records that fit none, each with the reason.
pub fn gather(book: &TrapBook, records: &[u32]) -> Result<(Vec<Case>, Unproven)> {
    let (mut cases, mut left_out) = (Vec::<Case>::new(), Vec::new());
    let mut known = foldhash::HashMap::default();
    book.visit(records.iter().copied(), |number, record| {
        let Ok((header, note)) = replayable(record).map_err(|why| left_out.push((number, why.to_owned()))) else {
            return Ok(());
        };
        let case = cases.iter().position(|case| case.takes(&header, &note)).unwrap_or_else(|| {
            cases.push(Case::starting_with(header, &note));
            cases.len() - 1
        });
        let entries = &mut cases[case].entries;
        // An ordered node may give several rows for one record.
        let identity = (
            case,
            &note.file,
            note.line,
            note.offset,
            note.tuple.as_ref().map(|tuple| tuple.values().collect::<Vec<_>>()),
        );
        let index =
            *known.entry(xxhash_rust::xxh3::xxh3_128(format!("{identity:?}").as_bytes())).or_insert(entries.len());
        let node = note.node.clone();
        if index == entries.len() {
            entries.push(Entry { note, failed_in: Vec::new(), records: Vec::new() });
        }
        entries[index].failed_in.push(node);
        entries[index].records.push(number);
        Ok::<(), Error>(())
    })?;
    Ok((cases, left_out))
}
