//! Sixteen values side by side, the unit of all storage and all SIMD work.

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x16, mask32x16, prelude::*, u32x16};

pub(super) const LANES: usize = 16;
/// The link of a vacant lane, and every other absent number.
pub(super) const NONE: u32 = u32::MAX;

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

/// [`append`]s what `choose` gives for each number below `count`, four to a bounds check.
#[inline(always)]
pub(super) fn append_each<S: Simd>(
    out: &mut [u32],
    mut len: usize,
    count: usize,
    choose: impl Fn(usize) -> (u32x16<S>, mask32x16<S>),
) -> usize {
    for group in 0..count / 4 {
        let first = 4 * group;
        let (d, a, b, c) = (choose(first + 3), choose(first), choose(first + 1), choose(first + 2));
        let out = &mut out[len..][..4 * LANES];
        let mut added = append(out, 0, a.0, a.1);
        added = append(out, added, b.0, b.1);
        added = append(out, added, c.0, c.1);
        len += append(out, added, d.0, d.1);
    }
    for nth in count / 4 * 4..count {
        let (values, chosen) = choose(nth);
        len = append(out, len, values, chosen);
    }
    len
}

/// The values in groups of sixteen, the last filled up with `padding`.
#[inline(always)]
pub(super) fn padded<T: Copy>(values: &[T], padding: T) -> impl Iterator<Item = [T; LANES]> {
    (0..values.len().div_ceil(LANES)).map(
        #[inline(always)]
        move |group| {
            let rest = &values[group * LANES..];
            rest.first_chunk().copied().unwrap_or_else(|| {
                let mut last = [padding; LANES];
                last[..rest.len()].copy_from_slice(rest);
                last
            })
        },
    )
}

/// Turns sixteen rows of four into four vectors.
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, row: impl Fn(usize) -> [f32; 4]) -> [f32x16<S>; 4] {
    #[inline(always)]
    fn four<S: Simd>(simd: S, row: &impl Fn(usize) -> [f32; 4], first: usize) -> f32x16<S> {
        let [a, b] = [f32x4::load_array(simd, row(first)), f32x4::load_array(simd, row(first + 1))];
        let [c, d] =
            [f32x4::load_array(simd, row(first + 2)), f32x4::load_array(simd, row(first + 3))];
        a.combine(b).combine(c.combine(d))
    }
    let (a, b) = four(simd, &row, 0).deinterleave(four(simd, &row, 4));
    let (c, d) = four(simd, &row, 8).deinterleave(four(simd, &row, 12));
    let ((first, third), (second, fourth)) = (a.deinterleave(c), b.deinterleave(d));
    [first, second, third, fourth]
}

/// Scratch space for `len` values and the vectors that overhang them. Its contents are arbitrary.
#[inline(always)]
pub(super) fn room(buffer: &mut Vec<u32>, len: usize) -> &mut [u32] {
    #[cold]
    fn replace(buffer: &mut Vec<u32>, len: usize) {
        // Zeroed memory is not resident until it is written.
        *buffer = vec![0; len + len / 2];
    }
    if buffer.len() < len + 4 * LANES {
        replace(buffer, len + 4 * LANES);
    }
    buffer
}

/// The room to add to `len` values for `more`. Growing by 3%, and not twofold, bounds the bytes per box.
#[inline]
pub(super) fn growth(len: usize, more: usize) -> usize {
    more.max(len / 32).max(len.min(64))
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
pub(super) fn ones(mut bits: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
