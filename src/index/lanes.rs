//! Sixteen values side by side, the unit of all storage and all SIMD work.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x16, prelude::*, u32x16};

use super::packed::Edges;

pub(super) const LANES: usize = 16;
/// The link of a vacant lane, and every other absent number.
pub(super) const NONE: u32 = u32::MAX;

/// How far past the last value scratch space is written: to the end of a run of the sorting network.
pub(super) const OVERHANG: usize = 8 * LANES;

/// The bytes of a cache line.
pub(super) const LINE: usize = 64;

/// One cache line, where it lies in [`Lines`](super::lines::Lines).
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(transparent)]
pub(super) struct Lanes<T>(pub [T; LANES]);

impl<T: Copy> Lanes<T> {
    pub const fn splat(value: T) -> Self {
        Self([value; LANES])
    }

    #[inline(always)]
    pub fn load<S: Simd, V: SimdBase<S, Array = [T; LANES]>>(&self, simd: S) -> V {
        V::load_array_ref(simd, &self.0)
    }
}

/// 0, 1, … 15.
#[inline(always)]
pub(super) fn iota<S: Simd>(simd: S) -> u32x16<S> {
    u32x16::load_array(simd, [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15])
}

/// Unrolled, so that more of the cache misses in `map` are under way at once.
#[inline(always)]
pub(super) fn map_in_place(values: &mut [u32], map: impl Fn(u32) -> u32) {
    let (groups, rest) = values.as_chunks_mut::<8>();
    groups.iter_mut().for_each(|group| group.iter_mut().for_each(|value| *value = map(*value)));
    rest.iter_mut().for_each(|value| *value = map(*value));
}

/// Starts to fetch an item, if there is one, into the second-level cache. Only x86-64 can be asked to.
#[inline(always)]
pub(super) fn prefetch<T>(items: &[T], at: usize) {
    #[cfg(target_arch = "x86_64")]
    if let Some(sse2) = fearless_simd::Level::baseline().as_sse2() {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline(always)]
            fn hint(sse2: Sse2, item: *const i8) {
                _mm_prefetch::<_MM_HINT_T1>(item);
            }
        );
        hint(sse2, items.as_ptr().wrapping_add(at).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = (items, at);
}

/// Visits the slots from four places in turn. Neighbours often share a word of marks, and would wait
/// for each other.
#[inline(always)]
pub(super) fn for_each_spread(slots: &[u32], mut visit: impl FnMut(u32)) {
    let quarter = slots.len() / 4;
    let [a, b, c, d] = [0, 1, 2, 3].map(|nth| &slots[nth * quarter..][..quarter]);
    for (((&a, &b), &c), &d) in a.iter().zip(b).zip(c).zip(d) {
        visit(a);
        visit(b);
        visit(c);
        visit(d);
    }
    slots[4 * quarter..].iter().copied().for_each(visit);
}

/// Visits the values in numbered groups of sixteen, the last filled up with `padding`.
#[inline(always)]
pub(super) fn for_each_padded<T: Copy>(
    values: &[T],
    padding: T,
    mut visit: impl FnMut(usize, &[T; LANES]),
) {
    let ((groups, rest), mut last) = (values.as_chunks(), [padding; LANES]);
    last[..rest.len()].copy_from_slice(rest);
    for nth in 0..values.len().div_ceil(LANES) {
        visit(nth, groups.get(nth).unwrap_or(&last));
    }
}

/// Fills each four lanes from the same four of `a`, numbered 0 to 3, and of `b`, numbered 4 to 7.
/// Such shuffles are cheap at every width.
#[inline(always)]
pub(super) fn mix_fours<S: Simd, V: SimdFloat<S, Element = f32>>(
    a: V,
    b: V,
    picks: [usize; 4],
) -> V {
    // Picked lane by lane, they would be taken apart by the compiler.
    let simd = a.token();
    let bytes = V::Bytes::from_fn(
        simd,
        #[inline(always)]
        |byte| (picks[byte / 4 % 4] % 4 * 4 + byte % 4) as u8,
    );
    // The compiler sees through bits, and makes one shuffle of it all. It does not see through a comparison.
    let from_a = (0..4).fold(0, |bits, lane| bits | u64::from(picks[lane] < 4) << lane);
    let is_from_a = V::Mask::from_bitmask(simd, from_a * 0x1111);
    is_from_a.select(a.swizzle_dyn_within_blocks(bytes), b.swizzle_dyn_within_blocks(bytes))
}

/// Turns sixteen rows of four into four vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, row: impl Fn(usize) -> [f32; 4]) -> [f32x16<S>; 4] {
    #[inline(always)]
    fn every_fourth<S: Simd>(simd: S, row: &impl Fn(usize) -> [f32; 4], first: usize) -> f32x16<S> {
        let [a, b] = [f32x4::load_array(simd, row(first)), f32x4::load_array(simd, row(first + 4))];
        let [c, d] =
            [f32x4::load_array(simd, row(first + 8)), f32x4::load_array(simd, row(first + 12))];
        a.combine(b).combine(c.combine(d))
    }
    let [a, b] = [every_fourth(simd, &row, 0), every_fourth(simd, &row, 1)];
    let [c, d] = [every_fourth(simd, &row, 2), every_fourth(simd, &row, 3)];
    let lows = [mix_fours(a, b, [0, 4, 1, 5]), mix_fours(c, d, [0, 4, 1, 5])];
    let highs = [mix_fours(a, b, [2, 6, 3, 7]), mix_fours(c, d, [2, 6, 3, 7])];
    [
        mix_fours(lows[0], lows[1], [0, 1, 4, 5]),
        mix_fours(lows[0], lows[1], [2, 3, 6, 7]),
        mix_fours(highs[0], highs[1], [0, 1, 4, 5]),
        mix_fours(highs[0], highs[1], [2, 3, 6, 7]),
    ]
}

/// The boxes at sixteen positions, an edge to a vector. A position past the end gives the last box.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, boxes: &[Edges], at: u32x16<S>) -> [f32x16<S>; 4] {
    let last = boxes.len().checked_sub(1).expect("there are boxes");
    let (at, mut rows) = (at.to_array(), [Edges::EMPTY; LANES]);
    for (row, at) in rows.iter_mut().zip(at) {
        *row = boxes[(at as usize).min(last)];
    }
    transpose(simd, |lane| rows[lane].0)
}

/// The room to add to `len` values for `more`. Growing by 1.6%, and not twofold, bounds the bytes per box.
#[inline]
pub(super) fn growth(len: usize, more: usize) -> usize {
    more.max(len / 64).max(len.min(64))
}

/// Reserves space for `more` values, by [`growth`].
#[inline]
pub(super) fn reserve<T>(values: &mut Vec<T>, more: usize) {
    if values.capacity() - values.len() < more {
        values.reserve_exact(growth(values.len(), more));
    }
}

/// Appends `count` copies of `value`, growing as [`reserve`] does.
#[inline]
pub(super) fn grow<T: Clone>(values: &mut Vec<T>, count: usize, value: T) {
    reserve(values, count);
    values.resize(values.len() + count, value);
}

/// The heap memory that a vector holds.
pub(super) fn bytes<T>(values: &Vec<T>) -> usize {
    values.capacity() * size_of::<T>()
}

/// The positions of the set bits, lowest first.
#[inline(always)]
pub(super) fn ones(bits: impl Into<u64>) -> impl Iterator<Item = usize> {
    let mut bits: u64 = bits.into();
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
