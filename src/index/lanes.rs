//! Sixteen values side by side, the unit of all storage and all SIMD work.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x16, mask32x16, prelude::*, u32x8, u32x16};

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

/// Writes the chosen lanes at `out[len..]` and gives the new length. Sixteen values must fit there.
#[inline(always)]
pub(super) fn append<S: Simd>(
    out: &mut [u32],
    len: usize,
    values: u32x16<S>,
    chosen: mask32x16<S>,
) -> usize {
    // Through `u32`, so that the end of the range needs no check for overflow.
    let (simd, start, bits) = (values.simd, len as u32 as usize, chosen.to_bitmask() as u16);
    let out = &mut out[start..start + LANES];
    if S::u32s::LEN >= LANES {
        values.compress(chosen).store_slice(out);
    } else {
        // Two overlapping stores cost less than joining the halves in registers.
        let (values, chosen) = (values.split(), simd.split_mask32x16(chosen));
        let middle = (bits as u8).count_ones() as usize;
        values.0.compress(chosen.0).store_slice(&mut out[..8]);
        values.1.compress(chosen.1).store_slice(&mut out[middle..middle + 8]);
    }
    len + bits.count_ones() as usize
}

/// Writes `first` plus the position of each set bit at `out[len..]`, and gives the new length. Sixteen
/// values must fit there.
#[inline(always)]
pub(super) fn append_ones<S: Simd>(
    simd: S,
    out: &mut [u32],
    len: usize,
    first: u32,
    bits: u16,
) -> usize {
    #[repr(align(64))]
    struct Positions([[u32; 8]; 256]);
    static POSITIONS: Positions = {
        let (mut table, mut nth) = ([[0; 8]; 256], 0);
        while nth < 8 * 256 {
            let (byte, bit) = (nth / 8, nth % 8);
            table[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u32;
            nth += 1;
        }
        Positions(table)
    };
    if S::u32s::LEN >= LANES {
        return append(out, len, iota(simd) + first, mask32x16::from_bitmask(simd, bits.into()));
    }
    // Narrower levels compress by a table anyway, and this one saves them the shuffle.
    let (start, [low, high]) = (len as u32 as usize, bits.to_le_bytes().map(usize::from));
    let (out, middle) = (&mut out[start..start + LANES], low.count_ones() as usize);
    (u32x8::load_array_ref(simd, &POSITIONS.0[low]) + first).store_slice(&mut out[..8]);
    (u32x8::load_array_ref(simd, &POSITIONS.0[high]) + first + 8)
        .store_slice(&mut out[middle..middle + 8]);
    len + bits.count_ones() as usize
}

/// As [`append`], for two values from each lane, side by side. `len` counts pairs.
#[inline(always)]
pub(super) fn append_pairs<S: Simd>(
    out: &mut [u32],
    len: usize,
    [firsts, seconds]: [u32x16<S>; 2],
    chosen: mask32x16<S>,
) {
    let (low, high) = firsts.compress(chosen).interleave(seconds.compress(chosen));
    let out = &mut out[2 * len..][..2 * LANES];
    low.store_slice(&mut out[..LANES]);
    high.store_slice(&mut out[LANES..]);
}

/// Has `write` append up to sixteen values for each number below `count`, four to a bounds check. It
/// takes the number, a slice and a length, and gives the new length.
#[inline(always)]
pub(super) fn append_each(
    out: &mut [u32],
    mut len: usize,
    count: usize,
    mut write: impl FnMut(usize, &mut [u32], usize) -> usize,
) -> usize {
    for group in 0..count / 4 {
        let (first, out) = (4 * group, &mut out[len..][..4 * LANES]);
        let mut added = write(first, out, 0);
        added = write(first + 1, out, added);
        added = write(first + 2, out, added);
        len += write(first + 3, out, added);
    }
    for nth in count / 4 * 4..count {
        len = write(nth, out, len);
    }
    len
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
    let is_from_a = V::from_fn(
        simd,
        #[inline(always)]
        |lane| picks[lane % 4] as f32,
    )
    .simd_lt(4.0);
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
