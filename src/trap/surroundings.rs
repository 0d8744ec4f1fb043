//! A trapped record among its neighbours in the input.

use std::{
    fs::File,
    io::{self, Read, Seek, SeekFrom},
    sync::Arc,
};

use super::{Note, readable};
use crate::format::InputFile;

const NEIGHBOURS: usize = 1;
const REACH_BYTES: u64 = 16 << 10;
/// A packed file has to be read from its start, which past this takes too long for a glance.
const MAX_UNPACKED_BYTES: u64 = 256 << 20;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Surroundings {
    /// Each with its line number.
    pub before: Vec<(u64, String)>,
    pub after: Vec<(u64, String)>,
    /// What has become of the file, if it is not as the run found it.
    pub remark: Option<String>,
}

impl Surroundings {
    pub fn of(note: &Note) -> Self {
        let Some(then) = note.input.as_ref().filter(|file| file.fingerprint.is_some()) else { return Self::default() };
        let remark = |what| Some(format!("{} {what}. The record is shown as the run read it.", then.name));
        let Ok(now) = InputFile::pin(&then.path, String::new()) else {
            return Self { remark: remark("is gone"), ..Self::default() };
        };
        let remark = remark("has changed since this run").filter(|_| now.fingerprint != then.fingerprint);
        let (Some(raw), Some(offset), Some(_)) = (note.raw_bytes(), note.offset, &now.fingerprint) else {
            return Self { remark, ..Self::default() };
        };
        let start = offset.saturating_sub(REACH_BYTES);
        let (at, len) = ((offset - start) as usize, offset - start + raw.len() as u64 + REACH_BYTES);
        let read = |text: &mut dyn Read| {
            let mut bytes = Vec::new();
            text.take(len)
                .read_to_end(&mut bytes)
                .ok()
                .filter(|_| bytes.get(at..at + raw.len()) == Some(&raw))
                .map(|_| bytes)
        };
        let in_place = || {
            read(&mut File::open(&now.path).and_then(|mut file| file.seek(SeekFrom::Start(start)).map(|_| file)).ok()?)
        };
        let decoded = || {
            let mut text = now.open_text(None, Arc::default()).ok().filter(|_| start < MAX_UNPACKED_BYTES)?;
            io::copy(&mut text.by_ref().take(start), &mut io::sink()).ok()?;
            read(&mut text)
        };
        let Some(bytes) = in_place().or_else(decoded) else { return Self { remark, ..Self::default() } };
        let text = |line: &[u8]| readable(line.strip_suffix(b"\r").unwrap_or(line)).into_owned();
        // The first piece on either side is the rest of the record's own line.
        let before = (1..note.line).rev().zip(bytes[..at].rsplit(|byte| *byte == b'\n').skip(1).map(text));
        let next_line = note.line + 1 + memchr::memchr_iter(b'\n', &raw).count() as u64;
        let rest = &bytes[at + raw.len()..];
        let after =
            (next_line..).zip(rest.strip_suffix(b"\n").unwrap_or(rest).split(|byte| *byte == b'\n').skip(1).map(text));
        let mut before: Vec<_> = before.take(NEIGHBOURS).collect();
        before.reverse();
        Self { before, after: after.take(NEIGHBOURS).collect(), remark }
    }
}
