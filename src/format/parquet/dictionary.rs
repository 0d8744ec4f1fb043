//! Texts that are stored as places in a short list, and are kept that way.

use arrow_array::{Array, cast::AsArray, types::UInt32Type};
use arrow_schema::DataType;
use parquet::{basic::Encoding, file::metadata::ColumnChunkMetaData};

use crate::tuple::{Column, Rows, Type};

/// What to ask the library for.
pub fn stored_type() -> DataType {
    DataType::Dictionary(DataType::UInt32.into(), DataType::Utf8View.into())
}

/// Whether a short dictionary has most of a chunk's texts. For any others the library has to make one.
pub fn covers(chunk: &ColumnChunkMetaData) -> bool {
    // Not every writer says which pages use it, but a text stored plainly takes four bytes for its length alone.
    chunk.encodings().any(|encoding| matches!(encoding, Encoding::PLAIN_DICTIONARY | Encoding::RLE_DICTIONARY))
        && chunk.uncompressed_size() / 2 <= chunk.num_values()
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
