//! Records that failed in the same place for the same reason.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::Regex;

use super::{
    Loaded, TrapRecord,
    block::Gist,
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
    keys: IndexSet<String, foldhash::fast::RandomState>,
    of_record: Vec<u32>,
}

impl Causes {
    pub fn of(loaded: &Loaded) -> Self {
        let (mut causes, mut key) = (Self::default(), String::new());
        for index in 0..loaded.len() {
            key.clear();
            write_key(&loaded.gist(index), &mut key);
            let known = causes.keys.get_index_of(key.as_str());
            causes.of_record.push(known.unwrap_or_else(|| causes.keys.insert_full(key.clone()).0) as u32);
        }
        causes
    }
}

fn write_key(gist: &Gist, key: &mut String) {
    for bytes in [&gist.element, &gist.class] {
        key.push_str(&super::readable(bytes));
        key.push('\0');
    }
    match gist.message.as_deref().filter(|message| !message.is_empty()) {
        _ if gist.is_raw => key.push_str(RAW),
        Some(message) => {
            let message = super::readable(message);
            let start = key.len();
            push_pattern(&message, key);
            key.truncate(key.floor_char_boundary(start + MESSAGE_BYTES));
        }
        None if gist.class.is_empty() => key.push_str("No cause was recorded"),
        None => key.push_str(short_class(&super::readable(&gist.class))),
    }
}

impl Group {
    fn of_key(key: &str) -> Self {
        let mut parts = key.splitn(3, '\0').map(str::to_owned);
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
        let (cause, mut key) = (record.root_cause.as_ref(), String::new());
        let gist = Gist {
            element: record.element.as_bytes().into(),
            class: cause.map_or("", |cause| &cause.class).as_bytes().into(),
            message: cause.map_or(&record.message, |cause| &cause.message).as_ref().map(|text| text.as_bytes().into()),
            is_raw: record.is_raw,
        };
        write_key(&gist, &mut key);
        Self::of_key(&key)
    }
}

/// All the groups so far, numbered as they were met.
#[derive(Default)]
pub struct Groups {
    pub all: Vec<Group>,
    by_shape: foldhash::HashMap<[String; 3], u16>,
    /// The answers for recent keys, since finding a shape is slow.
    by_key: foldhash::HashMap<String, u16>,
}

impl Groups {
    /// The group of each of a block's records.
    pub fn number(&mut self, causes: Causes) -> impl Iterator<Item = u16> + use<> {
        if self.by_key.len() > 10 * MAX_GROUPS {
            self.by_key.clear();
        }
        let number = |key: String| match self.by_key.get(&key) {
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
            self.all.push(Group::of_key("\0\0All further causes"));
        }
        self.all.len() as u16 - 1
    }
}
