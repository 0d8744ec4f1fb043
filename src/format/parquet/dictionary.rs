//! Texts that are stored as places in a short list, and are kept that way.

use arrow_array::{Array, cast::AsArray, types::UInt32Type};
use arrow_schema::DataType;
use parquet::{basic::Encoding, file::metadata::ColumnChunkMetaData};

use crate::tuple::{Column, Rows, Type};

/// What to ask the library for.
pub fn stored_type() -> DataType {
    DataType::Dictionary(DataType::UInt32.into(), DataType::Utf8View.into())
}

/// Whether all of a chunk's pages use a short dictionary. For any other page the library would have to make one.
pub fn covers(chunk: &ColumnChunkMetaData) -> bool {
    const MAX_BYTES: i64 = 16 << 10;
    // The second list is less exact, as it can also name the encodings of the dictionary itself and of the nulls.
    let used = chunk.page_encoding_stats_mask().unwrap_or(chunk.encodings_mask());
    let is_short = |start: i64| chunk.data_page_offset().saturating_sub(start) <= MAX_BYTES;
    chunk.dictionary_page_offset().is_some_and(is_short)
        && used
            .encodings()
            .all(|it| matches!(it, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY | Encoding::RLE))
}

/// The rows as picks from their dictionary, if they have one that is shorter than they are.
pub fn picks(stored: &dyn Array) -> Option<Column> {
    let stored = stored.as_dictionary_opt::<UInt32Type>().filter(|stored| stored.values().len() < stored.len())?;
    let (texts, places) = (Column::from(stored.values().clone()), stored.keys());
    if places.null_count() == 0 {
        return Some(texts.pick(places.values()));
    }
    let places: Rows = places.iter().map(|place| place.unwrap_or(stored.values().len() as u32)).collect();
    Some(Column::concat([&texts, &Type::Text.nulls(1).into()]).pick(&places))
}
