//! Loops that are compiled a second time for newer processors, which run them much faster.

use wide::u8x16;

use super::bytes::masks;

pub trait Processor: Copy {
    /// For each wanted byte, a bit for each of the 64 bytes from `at` on that equals it.
    fn find(self, bytes: &[u8], at: usize, wanted: [u8; 3]) -> [u64; 3];

    /// Sets each bit that has an odd number of set bits at or below it.
    fn parity(self, bits: u64) -> u64;
}

/// Work that is compiled once for each processor.
pub trait Scan {
    type Output;

    fn run(self, processor: impl Processor) -> Self::Output;
}

pub fn on_this_processor<S: Scan>(scan: S) -> S::Output {
    #[cfg(target_arch = "x86_64")]
    if let Some(processor) = avx2::Avx2::detect() {
        return processor.run(scan);
    }
    scan.run(Any)
}

/// The same for work that leaves the choice of instructions to the compiler. Only what is inlined into it gains.
#[inline(always)]
pub fn tuned<R>(work: impl FnOnce() -> R) -> R {
    struct Plain<F>(F);

    impl<R, F: FnOnce() -> R> Scan for Plain<F> {
        type Output = R;

        #[inline(always)]
        fn run(self, _: impl Processor) -> R {
            (self.0)()
        }
    }
    on_this_processor(Plain(work))
}

/// One value for each index, by a loop that is [`tuned`], which `collect` would not be.
#[inline(always)]
pub fn tabulate<T>(len: usize, mut value: impl FnMut(usize) -> T) -> Vec<T> {
    let mut values = Vec::with_capacity(len);
    let slots = &mut values.spare_capacity_mut()[..len];
    tuned(
        #[inline(always)]
        move || {
            for (index, slot) in slots.iter_mut().enumerate() {
                slot.write(value(index));
            }
        },
    );
    // SAFETY: the loop wrote each of these.
    unsafe { values.set_len(len) };
    values
}

/// Whether a table of these would be pushed out of a core's cache by the batches that pass.
fn is_beyond_cache<T>(items: &[T]) -> bool {
    size_of_val(items) > 256 << 10
}

/// Reads items that are about to be used, in a loop so short that the waits for memory overlap.
///
/// After a burst of prefetch instructions, the loads that followed still waited.
#[inline(always)]
pub fn fetch_ahead<T>(items: &[T], indices: impl IntoIterator<Item = usize>) {
    if is_beyond_cache(items) {
        for item in indices.into_iter().filter_map(|index| items.get(index)) {
            // SAFETY: an item in so large a slice has a first byte, which need not be initialised.
            let _ = unsafe { std::ptr::from_ref(item).cast::<std::mem::MaybeUninit<u8>>().read_volatile() };
        }
    }
}

/// The position after each place where a byte is.
pub fn positions_after(byte: u8, bytes: &[u8]) -> Vec<u32> {
    struct Positions<'a>(u8, &'a [u8]);

    impl Scan for Positions<'_> {
        type Output = Vec<u32>;

        #[inline(always)]
        fn run(self, processor: impl Processor) -> Self::Output {
            let mut positions = Vec::with_capacity(self.1.len() / 48);
            for start in (0..self.1.len()).step_by(64) {
                add_after::<2>(start, processor.find(self.1, start, [self.0; 3])[0], &mut positions);
            }
            positions
        }
    }
    on_this_processor(Positions(byte, bytes))
}

/// Adds the position after each bit, `N` at a time whether or not there are that many.
#[inline(always)]
pub fn add_after<const N: usize>(start: usize, mut bits: u64, positions: &mut Vec<u32>) {
    let len = positions.len() + bits.count_ones() as usize;
    positions.reserve(64 + N);
    for slots in positions.spare_capacity_mut()[..64 + N].as_chunks_mut::<N>().0 {
        for slot in slots {
            // SAFETY: it is a plain store. Left to itself, the compiler gathers these into a vector, which takes longer.
            unsafe { slot.as_mut_ptr().write_volatile(start as u32 + 1 + bits.trailing_zeros()) };
            bits &= bits.wrapping_sub(1);
        }
        if bits == 0 {
            break;
        }
    }
    // SAFETY: a slot was written for each bit.
    unsafe { positions.set_len(len) };
}

#[derive(Clone, Copy)]
struct Any;

impl Processor for Any {
    #[inline(always)]
    fn find(self, bytes: &[u8], at: usize, wanted: [u8; 3]) -> [u64; 3] {
        masks(bytes, at, |lane| wanted.map(|byte| lane.simd_eq(u8x16::splat(byte))))
    }

    #[inline(always)]
    fn parity(self, bits: u64) -> u64 {
        [1, 2, 4, 8, 16, 32].iter().fold(bits, |parity, shift| parity ^ parity << shift)
    }
}

#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use super::{Any, Processor, Scan};

    /// Proof that the processor has the features that [`Avx2::run`] names.
    #[derive(Clone, Copy)]
    pub struct Avx2(());

    impl Avx2 {
        pub fn detect() -> Option<Self> {
            let has_bits = is_x86_feature_detected!("bmi1") && is_x86_feature_detected!("bmi2");
            let has_bits = has_bits && is_x86_feature_detected!("popcnt") && is_x86_feature_detected!("lzcnt");
            (has_bits && is_x86_feature_detected!("avx2") && is_x86_feature_detected!("pclmulqdq")).then_some(Self(()))
        }

        pub fn run<S: Scan>(self, scan: S) -> S::Output {
            #[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt,pclmulqdq")]
            fn with_features<S: Scan>(processor: Avx2, scan: S) -> S::Output {
                scan.run(processor)
            }
            // SAFETY: `detect` found these features.
            unsafe { with_features(self, scan) }
        }
    }

    impl Processor for Avx2 {
        #[inline(always)]
        fn find(self, bytes: &[u8], at: usize, wanted: [u8; 3]) -> [u64; 3] {
            let Some(block) = bytes[at..].first_chunk::<64>() else { return Any.find(bytes, at, wanted) };
            let mut found = [0; 3];
            for (half, lane) in block.as_chunks::<32>().0.iter().enumerate() {
                for (mask, byte) in found.iter_mut().zip(wanted) {
                    // SAFETY: `detect` found AVX2, and the load is of the lane's own 32 bytes.
                    let bits = unsafe {
                        _mm256_movemask_epi8(_mm256_cmpeq_epi8(
                            _mm256_loadu_si256(lane.as_ptr().cast()),
                            _mm256_set1_epi8(byte as i8),
                        ))
                    };
                    *mask |= u64::from(bits as u32) << (32 * half);
                }
            }
            found
        }

        #[inline(always)]
        fn parity(self, bits: u64) -> u64 {
            // SAFETY: `detect` found carry-less multiplication.
            unsafe {
                _mm_cvtsi128_si64(_mm_clmulepi64_si128::<0>(_mm_set_epi64x(0, bits as i64), _mm_set1_epi8(-1))) as u64
            }
        }
    }

    #[test]
    fn it_agrees_with_any_processor() {
        let Some(avx2) = Avx2::detect() else { return };
        let bytes: Vec<u8> = (0..999_u32).map(|at| b"\",\n\xFFa"[(at * at / 7 % 5) as usize]).collect();
        for at in 0..bytes.len() {
            let found = Any.find(&bytes, at, *b"\"\xFF\n");
            assert_eq!((avx2.find(&bytes, at, *b"\"\xFF\n"), avx2.parity(found[0])), (found, Any.parity(found[0])));
        }
    }
}
