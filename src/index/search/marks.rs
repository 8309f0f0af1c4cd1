//! Putting many slots in paint order: a bit is set for each, and the bits are read page by page.

use fearless_simd::{Level, dispatch, mask32x16, prelude::*, u16x16, u32x16};

use super::{Payload, walk::Side};
use crate::index::{
    lanes::{LANES, append, iota, room},
    sequence::{PAGE, Sequence},
};

const CHUNKS_PER_PAGE: usize = PAGE / LANES;

#[derive(Debug, Default)]
pub(super) struct Marks {
    /// A bit for each slot, in chunks of sixteen. All are clear between queries.
    bits: Vec<u16>,
    /// The chunks that have a bit set, in paint order.
    chunks: Vec<u32>,
}

impl Marks {
    /// Replaces `values[..len]`, the slots on one side, by the payloads of the passing slots in
    /// paint order. Gives their count.
    pub fn order(
        &mut self,
        level: Level,
        sequence: &Sequence,
        (values, len, side): (&mut [u32], usize, Side),
        payload: Payload<'_>,
    ) -> usize {
        let chunk_count = sequence.shown.len();
        self.bits.resize(self.bits.len().max(chunk_count), 0);
        let (bits, chunks) = (&mut self.bits[..chunk_count], room(&mut self.chunks, chunk_count));
        if side == Side::Failing {
            bits.copy_from_slice(&sequence.shown);
        }
        dispatch!(level, simd => {
            for &slot in &values[..len] {
                bits[slot as usize / LANES] ^= 1 << (slot as usize % LANES);
            }
            let mut marked = 0;
            for &page in &sequence.pages {
                let first = page as usize * CHUNKS_PER_PAGE;
                let is_marked = u16x16::from_slice(simd, &bits[first..first + LANES]).simd_ne(0);
                let is_marked = mask32x16::from_bitmask(simd, is_marked.to_bitmask());
                marked = append(chunks, marked, iota(simd) + first as u32, is_marked);
            }
            let mut len = 0;
            for &chunk in &chunks[..marked] {
                let chosen = std::mem::take(&mut bits[chunk as usize]);
                let first = chunk as usize * LANES;
                let lanes = match payload {
                    Payload::Keys(keys) => u32x16::from_slice(simd, &keys[first..first + LANES]),
                    Payload::Slots => iota(simd) + first as u32,
                };
                len = append(values, len, lanes, mask32x16::from_bitmask(simd, chosen.into()));
            }
            len
        })
    }
}
