//! Adding the chosen lanes of a vector to a list, with no branch on which they are.
//!
//! Each function writes at `out[len..]`, where sixteen values must fit, and gives the new length.

use fearless_simd::{mask32x16, prelude::*, u32x8, u32x16};

use super::lanes::LANES;

/// Whether one register holds all lanes.
#[inline(always)]
pub(super) fn is_wide<S: Simd>(_: S) -> bool {
    S::u32s::LEN >= LANES
}

#[inline(always)]
fn room(out: &mut [u32], len: usize) -> &mut [u32] {
    // Through `u32`, so that the end of the range needs no check for overflow.
    let start = len as u32 as usize;
    &mut out[start..start + LANES]
}

/// The bits of each half of a mask.
#[inline(always)]
fn halves<S: Simd>(chosen: mask32x16<S>) -> [u8; 2] {
    let (low, high) = chosen.token().split_mask32x16(chosen);
    [low.to_bitmask() as u8, high.to_bitmask() as u8]
}

/// Writes two compressed halves. Overlapping stores cost less than joining them in registers.
#[inline(always)]
fn append_halves<S: Simd>(
    out: &mut [u32],
    len: usize,
    values: [u32x8<S>; 2],
    bits: [u8; 2],
) -> usize {
    let (out, [low, high]) =
        (room(out, len), bits.map(|bits| u64::from(bits).count_ones() as usize));
    values[0].store_slice(&mut out[..8]);
    values[1].store_slice(&mut out[low..low + 8]);
    len + low + high
}

#[inline(always)]
pub(super) fn append<S: Simd>(
    out: &mut [u32],
    len: usize,
    values: u32x16<S>,
    chosen: mask32x16<S>,
) -> usize {
    if is_wide(values.simd) {
        values.compress(chosen).store_slice(room(out, len));
        return len + (chosen.to_bitmask() as u16).count_ones() as usize;
    }
    let ((low, high), masks) = (values.split(), values.simd.split_mask32x16(chosen));
    append_halves(out, len, [low.compress(masks.0), high.compress(masks.1)], halves(chosen))
}

/// For each byte, the positions of its set bits.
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

/// Sixteen numbers in a row, which wrap.
///
/// Narrow levels compress by a table, and save the shuffle by adding [`POSITIONS`]. There each half
/// holds its first number in all lanes.
#[derive(Clone, Copy)]
pub(super) struct Numbers<S: Simd>(u32x16<S>);

impl<S: Simd> Numbers<S> {
    #[inline(always)]
    pub fn from(simd: S, first: u32) -> Self {
        let offset = |lane: usize| if is_wide(simd) { lane } else { lane / 8 * 8 };
        Self(u32x16::from_fn(simd, |lane| offset(lane) as u32) + first)
    }

    /// Gives these numbers, and goes on to the next sixteen.
    #[inline(always)]
    pub fn take(&mut self) -> Self {
        std::mem::replace(self, Self(self.0 + LANES as u32))
    }

    #[inline(always)]
    pub fn append(self, out: &mut [u32], len: usize, chosen: mask32x16<S>) -> usize {
        if is_wide(self.0.simd) {
            append(out, len, self.0, chosen)
        } else {
            self.append_by_table(out, len, halves(chosen))
        }
    }

    /// Appends those whose bits are set.
    #[inline(always)]
    pub fn append_ones(self, out: &mut [u32], len: usize, bits: u16) -> usize {
        if is_wide(self.0.simd) {
            append(out, len, self.0, mask32x16::from_bitmask(self.0.simd, bits.into()))
        } else {
            self.append_by_table(out, len, bits.to_le_bytes())
        }
    }

    #[inline(always)]
    fn append_by_table(self, out: &mut [u32], len: usize, bits: [u8; 2]) -> usize {
        let (simd, (low, high)) = (self.0.simd, self.0.split());
        let low = low + u32x8::load_array_ref(simd, &POSITIONS.0[usize::from(bits[0])]);
        let high = high + u32x8::load_array_ref(simd, &POSITIONS.0[usize::from(bits[1])]);
        append_halves(out, len, [low, high], bits)
    }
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
    let mut first = 0;
    // In this form the compiler sees that all four numbers are below `count`.
    while first + 3 < count {
        let start = len as u32 as usize;
        let out = &mut out[start..start + 4 * LANES];
        let mut added = write(first, out, 0);
        added = write(first + 1, out, added);
        added = write(first + 2, out, added);
        len += write(first + 3, out, added);
        first += 4;
    }
    for nth in first..count {
        len = write(nth, out, len);
    }
    len
}
