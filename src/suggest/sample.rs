//! The start of a file, and what its bytes say about its format and encoding.

use std::sync::Arc;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use serde_json::json;

use super::Settings;
use crate::{
    error::{Code, Error, Result},
    format::{Encoding, InputFile, chunk::Chunker},
};

const SAMPLE_BYTES: usize = 4 << 20;
/// With fewer non-ASCII bytes than this, a detector cannot tell one Latin alphabet from another.
const ENOUGH_EVIDENCE: usize = 64;

pub enum Sample {
    Parquet,
    Workbook,
    /// Whole lines, unless there is only one.
    Text {
        text: String,
        is_whole: bool,
    },
}

pub fn read(file: &Arc<InputFile>, settings: &mut Settings, remarks: &mut Vec<String>) -> Result<Sample> {
    let mut chunker = Chunker::open(file, None, Arc::default())?;
    match chunker.peek_until(8, |_| false)? {
        [b'P', b'A', b'R', b'1', ..] => return Ok(Sample::Parquet),
        [b'P', b'K', 3, 4, ..] | [0xD0, 0xCF, 0x11, 0xE0, ..] => return Ok(Sample::Workbook),
        _ => {}
    }
    let bytes = chunker.peek_until(SAMPLE_BYTES, |_| false)?.to_vec();
    let encoding = encoding_of(&bytes);
    if encoding != encoding_rs::UTF_8 {
        remarks.push(format!(
            "The file is not UTF-8. It looks like {}; if letters come out wrong, change `encoding`.",
            encoding.name()
        ));
        settings.insert("encoding".into(), json!(encoding.name().to_lowercase()));
    }
    let mut text = encoding.decode_without_bom_handling(&bytes).0.into_owned();
    let refuse = |why: &str| Err(Error::frontend(Code::Layout, format!("{} {why}", file.name)));
    if text.trim().is_empty() {
        return refuse("is empty, so there is nothing to go by");
    } else if text.matches('\0').count() * 100 > text.len() {
        return refuse("is not text, Parquet or a workbook");
    }
    text.truncate(text.rfind('\n').filter(|_| !chunker.is_at_end()).map_or(text.len(), |end| end + 1));
    Ok(Sample::Text { text, is_whole: chunker.is_at_end() })
}

fn encoding_of(bytes: &[u8]) -> Encoding {
    let zeros = |first: usize| bytes.iter().skip(first).step_by(2).filter(|&&byte| byte == 0).count();
    match (zeros(0) * 4 > bytes.len(), zeros(1) * 4 > bytes.len()) {
        (false, true) => return encoding_rs::UTF_16LE,
        (true, false) => return encoding_rs::UTF_16BE,
        _ => {}
    }
    let whole_lines =
        &bytes[..memchr::memrchr(b'\n', bytes).filter(|_| bytes.len() >= SAMPLE_BYTES).unwrap_or(bytes.len())];
    let count = |(good, bad), piece: std::str::Utf8Chunk| {
        (good + piece.valid().chars().filter(|c| !c.is_ascii()).count(), bad + piece.invalid().len())
    };
    let (good, bad) = whole_lines.utf8_chunks().fold((0, 0), count);
    // A few bad bytes among good UTF-8 are damage, which is for a trap.
    if bad <= good / 2 {
        return encoding_rs::UTF_8;
    }
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(&bytes[..bytes.len().min(1 << 20)], false);
    let guess = detector.guess(None, Utf8Detection::Deny);
    let has_foreign_words = bytes.windows(4).any(|run| run.iter().filter(|byte| !byte.is_ascii()).count() > 2);
    if bad + good >= ENOUGH_EVIDENCE || has_foreign_words { guess } else { encoding_rs::WINDOWS_1252 }
}
