//! Records that failed in the same place for the same reason.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::{
    Loaded, TrapRecord,
    block::Gist,
    readable,
    stack::{OUR_PACKAGE, short_class},
};
use crate::error::push_pattern;

/// Causes past this many share one last group.
const MAX_GROUPS: usize = 5000;
/// More of a message than this does not tell one cause from another.
const MESSAGE_BYTES: usize = 400;
const RAW: &str = "Lines that do not fit the layout";
const MASK: &str = "‹text›";

/// What is likely to be a value although it has no quotes: a last word after a colon, brackets, a path, capitals.
static UNQUOTED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(\w \S+: )\S+$|\[[^\[\]]*\]|[^\s‹›]*[/@][^\s‹›]+|\b[A-Z]{2,}\b")
        .expect("the pattern is fixed and tested")
});

#[derive(Clone, Debug, PartialEq)]
pub struct Group {
    /// The node, or failing that the element trace. Empty if neither is known.
    pub element: String,
    pub class: String,
    /// The root cause's message with its varying parts masked.
    pub pattern: String,
}

/// Some of a group's records.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tally {
    pub group: u16,
    pub count: usize,
    /// Record numbers.
    pub first: u32,
    pub last: u32,
}

/// One block's records by cause. Workers make these.
#[derive(Default)]
pub struct Causes {
    /// The element, the class and the pattern, with a NUL after the first two.
    keys: IndexSet<Vec<u8>, foldhash::fast::RandomState>,
    of_record: Vec<u32>,
}

impl Causes {
    pub fn of(loaded: &Loaded) -> Self {
        let (mut causes, mut key, mut pattern) = (Self::default(), Vec::new(), String::new());
        for index in 0..loaded.len() {
            write_key(&loaded.gist(index), &mut pattern, &mut key);
            let known = causes.keys.get_index_of(key.as_slice());
            causes.of_record.push(known.unwrap_or_else(|| causes.keys.insert_full(key.clone()).0) as u32);
        }
        causes
    }
}

/// Both buffers are overwritten.
fn write_key(gist: &Gist, pattern: &mut String, key: &mut Vec<u8>) {
    pattern.clear();
    match gist.message.as_deref().filter(|message| !message.is_empty()) {
        _ if gist.is_raw => pattern.push_str(RAW),
        Some(message) => push_pattern(&readable(message), pattern),
        None if gist.class.is_empty() => pattern.push_str("No cause was recorded"),
        None => pattern.push_str(short_class(&readable(&gist.class))),
    }
    key.clear();
    for bytes in [&gist.element, &gist.class] {
        key.extend_from_slice(bytes);
        key.push(0);
    }
    key.extend_from_slice(&pattern.as_bytes()[..pattern.floor_char_boundary(MESSAGE_BYTES)]);
}

impl Group {
    fn of_key(key: &[u8]) -> Self {
        let mut parts = key.splitn(3, |byte| *byte == 0).map(|part| readable(part).into_owned());
        let mut next = || parts.next().unwrap_or_default();
        Self { element: next(), class: next(), pattern: next() }
    }

    pub fn is_raw(&self) -> bool {
        self.pattern == RAW
    }

    /// What all of the group's messages have in common, however many more there are.
    /// Our own messages quote every value, and so need no guessing.
    pub fn shape(&self) -> String {
        match self.class.strip_prefix(OUR_PACKAGE) {
            Some("Thrown" | "Panic") | None => {
                UNQUOTED.replace_all(&self.pattern, format!("${{1}}{MASK}")).into_owned()
            }
            Some(_) => self.pattern.clone(),
        }
    }

    /// The group that the record would make alone.
    pub fn of(record: &TrapRecord) -> Self {
        let (cause, mut key) = (record.root_cause.as_ref(), Vec::new());
        let gist = Gist {
            element: record.element.as_bytes().into(),
            class: cause.map_or("", |cause| &cause.class).as_bytes().into(),
            message: cause.map_or(&record.message, |cause| &cause.message).as_ref().map(|text| text.as_bytes().into()),
            is_raw: record.is_raw,
        };
        write_key(&gist, &mut String::new(), &mut key);
        Self::of_key(&key)
    }
}

/// All the groups so far, numbered as they were met.
#[derive(Default)]
pub struct Groups {
    pub all: Vec<Group>,
    by_shape: foldhash::HashMap<[String; 3], u16>,
    /// The answers for recent keys, since finding a shape is slow.
    by_key: foldhash::HashMap<Vec<u8>, u16>,
}

impl Groups {
    /// The group of each of a block's records.
    pub fn number(&mut self, causes: Causes) -> impl Iterator<Item = u16> + use<> {
        if self.by_key.len() > 10 * MAX_GROUPS {
            self.by_key.clear();
        }
        let number = |key: Vec<u8>| match self.by_key.get(&key) {
            Some(number) => *number,
            None => {
                let number = self.place(Group::of_key(&key));
                *self.by_key.entry(key).or_insert(number)
            }
        };
        let numbers: Vec<u16> = causes.keys.into_iter().map(number).collect();
        causes.of_record.into_iter().map(move |key| numbers[key as usize])
    }

    fn place(&mut self, group: Group) -> u16 {
        let key = [group.element.clone(), group.class.clone(), group.shape()];
        if let Some(&number) = self.by_shape.get(&key) {
            let known = &mut self.all[usize::from(number)];
            if known.pattern != group.pattern {
                known.pattern.clone_from(&key[2]);
            }
            return number;
        }
        if self.all.len() < MAX_GROUPS {
            self.by_shape.insert(key, self.all.len() as u16);
            self.all.push(group);
        } else if self.all.len() == MAX_GROUPS {
            self.all.push(Group::of_key(b"\0\0All further causes"));
        }
        self.all.len() as u16 - 1
    }
}
