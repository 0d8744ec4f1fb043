//! Short texts as machine words. A loop over bytes ends at a place that the processor cannot predict, and these have none.

use wide::u8x16;

/// Up to eight bytes, the first lowest, padded with zeros.
#[inline(always)]
pub fn word(bytes: &[u8]) -> u64 {
    let len = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(&first), Some(&last)) => {
            u64::from(u32::from_le_bytes(first)) | u64::from(u32::from_le_bytes(last)) << (8 * (len - 4))
        }
        _ if len == 0 => 0,
        _ => [0, len / 2, len - 1].iter().fold(0, |word, &at| word | u64::from(bytes[at]) << (8 * at)),
    }
}

/// The same for up to sixteen.
#[inline(always)]
pub fn wide_word(bytes: &[u8]) -> u128 {
    match bytes.split_first_chunk() {
        Some((&first, rest)) => u128::from(u64::from_le_bytes(first)) | u128::from(word(rest)) << 64,
        None => word(bytes).into(),
    }
}

/// Appends the first `len` of some bytes.
#[inline(always)]
pub fn append<const N: usize>(bytes: &[u8; N], len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

/// Appends a text, and a short one without a call.
#[inline(always)]
pub fn append_text(text: &[u8], out: &mut Vec<u8>) {
    match (text.first_chunk::<16>(), text.last_chunk::<16>()) {
        (Some(first), Some(last)) if text.len() <= 32 => {
            append(first, text.len() - 16, out);
            out.extend_from_slice(last);
        }
        (None, _) => append(&wide_word(text).to_le_bytes(), text.len(), out),
        _ => out.extend_from_slice(text),
    }
}

/// Whether any byte passes a test.
#[inline(always)]
pub fn has_any(text: &[u8], test: impl Fn(u8x16) -> u8x16) -> bool {
    let passed = |lane: [u8; 16]| test(u8x16::from_array(lane));
    match text.last_chunk() {
        Some(&last) => text.as_chunks().0.iter().fold(passed(last), |any, &lane| any | passed(lane)).any(),
        None => passed(wide_word(text).to_le_bytes()).to_bitmask() & ((1 << text.len()) - 1) != 0,
    }
}

#[inline(always)]
pub fn has(byte: u8, text: &[u8]) -> bool {
    has_any(text, |lane| lane.simd_eq(u8x16::splat(byte)))
}

/// Marks the bytes that lie in a range.
#[inline(always)]
pub fn within_range(lane: u8x16, range: std::ops::RangeInclusive<u8>) -> u8x16 {
    let above_least = lane - u8x16::splat(*range.start());
    above_least.min(u8x16::splat(range.end() - range.start())).simd_eq(above_least)
}

/// A bit for each of 32 bytes that passes a test.
#[inline(always)]
pub fn mask(bytes: &[u8; 32], test: impl Fn(u8x16) -> u8x16) -> u32 {
    let lanes = bytes.as_chunks().0;
    test(u8x16::from_array(lanes[0])).to_bitmask() | test(u8x16::from_array(lanes[1])).to_bitmask() << 16
}

/// Visits the position of each byte that passes a test.
#[inline(always)]
pub fn for_each_position(text: &[u8], test: impl Fn(u8x16) -> u8x16, mut visit: impl FnMut(usize)) {
    for (start, lane) in (0..).step_by(16).zip(text.chunks(16)) {
        let mut found = test(u8x16::from_array(wide_word(lane).to_le_bytes())).to_bitmask() & ((1 << lane.len()) - 1);
        while found != 0 {
            visit(start + found.trailing_zeros() as usize);
            found &= found - 1;
        }
    }
}

/// For each of several tests, a bit for each of the 64 bytes from `at` on that passes it.
#[inline(always)]
pub fn masks<const N: usize>(bytes: &[u8], at: usize, tests: impl Fn(u8x16) -> [u8x16; N]) -> [u64; N] {
    let of_block = |block: &[u8; 64]| {
        let mut masks = [0; N];
        for (index, &lane) in block.as_chunks::<16>().0.iter().enumerate() {
            for (mask, passed) in masks.iter_mut().zip(tests(u8x16::from_array(lane))) {
                *mask |= u64::from(passed.to_bitmask()) << (16 * index);
            }
        }
        masks
    };
    let rest = bytes.get(at..).unwrap_or_default();
    let mut padded;
    let block = match rest.first_chunk().or(bytes.last_chunk()) {
        Some(block) => block,
        None => {
            padded = [0; 64];
            padded[64 - rest.len()..].copy_from_slice(rest);
            &padded
        }
    };
    let mut masks = of_block(block);
    if rest.len() < 64 {
        masks.iter_mut().for_each(|mask| *mask = mask.unbounded_shr(64 - rest.len() as u32));
    }
    masks
}
