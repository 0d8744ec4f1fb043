//! Finding that a column is a few texts over and over, without reading any that lies outside its view.

use arrow_array::{Array, StringViewArray};

use super::Rows;

/// If a few views make up an array, as they do where it was stored with a dictionary or holds a few short texts:
/// each one's first row, and each row's place among those.
pub fn repeats(texts: &StringViewArray) -> Option<(Rows, Rows)> {
    const FEW: usize = 128;
    const EMPTY: u8 = u8::MAX;
    if texts.len() < FEW * 4 {
        return None;
    }
    // No text has either of the two greatest views. One stands for null, and an empty slot leads to the other.
    let (mut slots, mut seen, mut firsts) = ([EMPTY; FEW * 32], [u128::MAX - 1; 256], Vec::new());
    let (mut places, nulls) = (vec![0; texts.len()], texts.nulls().filter(|nulls| nulls.null_count() > 0));
    for (row, (place, &view)) in places.iter_mut().zip(&texts.views()[..]).enumerate() {
        let view = if nulls.is_none_or(|nulls| nulls.is_valid(row)) { view } else { u128::MAX };
        let hash = (view as u64 ^ ((view >> 64) as u64).rotate_left(29)).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut slot = (hash >> (64 - slots.len().ilog2())) as usize;
        while seen[usize::from(slots[slot])] != view {
            std::hint::cold_path();
            if slots[slot] == EMPTY {
                slots[slot] = Some(firsts.len()).filter(|&len| len < FEW)? as u8;
                seen[firsts.len()] = view;
                firsts.push(row as u32);
            } else {
                slot = (slot + 1) % slots.len();
            }
        }
        *place = slots[slot].into();
    }
    Some((firsts.into(), places.into()))
}
