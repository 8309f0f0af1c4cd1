//! Putting many slots in paint order: a bit is set for each, and the bits are read page by page.
//!
//! The bits are kept, so that a window much like the last need only flip those that differ.

use fearless_simd::{Level, dispatch, mask8x64, mask32x16, prelude::*, u8x64, u16x16, u32x16};

use super::{
    Payload,
    sieve::{Probe, Sieve, Window},
};
use crate::index::{
    lanes::{LANES, append_each, iota, room},
    packed::{Edges, most},
    sequence::{PAGE, Sequence},
};

/// The marks in a word.
const WORD: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Marks {
    /// A bit for each slot, in chunks of sixteen.
    bits: Vec<u16>,
    /// The chunks that have a bit set, in paint order.
    chunks: Vec<u32>,
    /// The sieve that the marked slots passed, while the index is unchanged.
    pub sieve: Option<Probe>,
    /// Whether reading the marks costs less than a coherence list of them would.
    pub are_dense: bool,
}

impl Marks {
    pub fn clear(&mut self, sequence: &Sequence) {
        self.bits.clear();
        self.bits.resize(sequence.shown.len(), 0);
    }

    /// Marks all that can show.
    pub fn fill(&mut self, sequence: &Sequence) {
        self.bits.clone_from(&sequence.shown);
        self.sieve = Some(Window::new(Edges::EVERYTHING).to_probe());
    }

    /// Whether flipping marks is likely to be less work than setting them afresh.
    #[inline(always)]
    pub fn are_close_to(&self, window: Edges, world: Edges) -> bool {
        let area = |a: Edges, b: Edges| {
            let [width, height] = a.intersection(b).intersection(world).size();
            most(width, 0.0) * most(height, 0.0)
        };
        let marked = self.sieve.as_ref().map(Sieve::window);
        marked.is_some_and(|marked| area(marked, marked) < 1.8 * area(marked, window))
    }

    /// Flips the marks of the slots, after which they stand for `sieve`.
    pub fn flip(&mut self, level: Level, slots: &[u32], sieve: Probe) {
        let bits = self.bits.as_mut_slice();
        dispatch!(level, _ => {
            let mut flip = |&slot: &u32| bits[slot as usize / LANES] ^= 1 << (slot as usize % LANES);
            // Neighbours in the list often share a word, and would wait for each other.
            let (quarter, rest) = (slots.len() / 4, &slots[slots.len() / 4 * 4..]);
            let [a, b, c, d] = [0, 1, 2, 3].map(|nth| &slots[nth * quarter..][..quarter]);
            for (((a, b), c), d) in a.iter().zip(b).zip(c).zip(d) {
                flip(a); flip(b); flip(c); flip(d);
            }
            rest.iter().for_each(flip);
        });
        self.sieve = Some(sieve);
    }

    /// Writes the payloads of the marked slots in paint order, and gives their count.
    pub fn read(
        &mut self,
        level: Level,
        sequence: &Sequence,
        payload: Payload<'_>,
        out: &mut [u32],
    ) -> usize {
        if let Payload::Counted(first) = payload
            && let Some(len) =
                dispatch!(level, simd => self.read_scattered(simd, sequence, first, out))
        {
            self.are_dense = 8 * sequence.pages.len() + 30 * len.isqrt() < len;
            return len;
        }
        let (bits, chunks) = (self.bits.as_slice(), room(&mut self.chunks, self.bits.len()));
        let (marked, len) = dispatch!(level, simd => {
            let marked = list_chunks(simd, bits, &sequence.pages, chunks);
            let chunks = &chunks[..marked];
            let len = match payload {
                Payload::Listed(keys) => {
                    let keys = &keys.as_chunks().0[..bits.len()];
                    read_chunks(simd, bits, chunks, out, #[inline(always)] |chunk| u32x16::load_array_ref(simd, &keys[chunk]))
                }
                Payload::Counted(first) => {
                    read_chunks(simd, bits, chunks, out, #[inline(always)] |chunk| iota(simd) + first.wrapping_add((chunk * LANES) as u32))
                }
            };
            (marked, len)
        });
        self.are_dense = 2 * (sequence.pages.len() + marked) + 30 * len.isqrt() < len;
        len
    }

    /// Reads the marks 64 at a time, if one vector holds as many bytes and a sample shows that most
    /// chunks would be read for a few marks each.
    #[inline(always)]
    fn read_scattered<S: Simd>(
        &self,
        simd: S,
        sequence: &Sequence,
        first: u32,
        out: &mut [u32],
    ) -> Option<usize> {
        const SAMPLE: u32 = 128;
        if S::u8s::LEN < WORD || self.bits.len() < SAMPLE as usize {
            return None;
        }
        let sample =
            || self.bits.iter().step_by(self.bits.len() / SAMPLE as usize).take(SAMPLE as usize);
        let (marked, marks) = sample().fold((0, 0), |(marked, marks), bits| {
            (marked + u32::from(*bits != 0), marks + bits.count_ones())
        });
        if 3 * marked < SAMPLE || marks > 11 * marked {
            return None;
        }
        // A word has four chunks. Nearly all words fill no more than so many vectors.
        Some(match 4 * marks / SAMPLE {
            ..11 => read_words::<S, 1>(simd, &self.bits, &sequence.pages, first, out),
            11..24 => read_words::<S, 2>(simd, &self.bits, &sequence.pages, first, out),
            24.. => read_words::<S, 3>(simd, &self.bits, &sequence.pages, first, out),
        })
    }
}

#[inline(always)]
fn read_words<S: Simd, const VECTORS: usize>(
    simd: S,
    bits: &[u16],
    pages: &[u32],
    first: u32,
    out: &mut [u32],
) -> usize {
    let (bits, mut len) = (bits.as_chunks::<{ PAGE / LANES }>().0, 0);
    let offsets = u8x64::from_fn(simd, |lane| lane as u8);
    for &page in pages {
        let mut start = u32x16::splat(simd, first.wrapping_add(page * PAGE as u32));
        for chunks in bits[page as usize].as_chunks::<{ WORD / LANES }>().0 {
            let word = chunks.iter().rev().fold(0, |word, &chunk| word << LANES | u64::from(chunk));
            let (low, high) = offsets.compress(mask8x64::from_bitmask(simd, word)).widen();
            let ((a, b), (c, d)) = (low.widen(), high.widen());
            let (count, out) = (word.count_ones() as usize, out[len..][..WORD].as_chunks_mut().0);
            for (nth, (offsets, out)) in [a, b, c, d].into_iter().zip(out).enumerate() {
                if nth >= VECTORS && nth * LANES >= count {
                    break;
                }
                (start + offsets).store_array(out);
            }
            (len, start) = (len + count, start + WORD as u32);
        }
    }
    len
}

#[inline(always)]
fn list_chunks<S: Simd>(simd: S, bits: &[u16], pages: &[u32], chunks: &mut [u32]) -> usize {
    let bits = bits.as_chunks::<{ PAGE / LANES }>().0;
    append_each(
        chunks,
        0,
        pages.len(),
        #[inline(always)]
        |rank| {
            let is_marked = u16x16::load_array_ref(simd, &bits[pages[rank] as usize]).simd_ne(0);
            let numbers = iota(simd) + pages[rank] * (PAGE / LANES) as u32;
            (numbers, mask32x16::from_bitmask(simd, is_marked.to_bitmask()))
        },
    )
}

#[inline(always)]
fn read_chunks<S: Simd>(
    simd: S,
    bits: &[u16],
    chunks: &[u32],
    out: &mut [u32],
    payloads: impl Fn(usize) -> u32x16<S>,
) -> usize {
    append_each(
        out,
        0,
        chunks.len(),
        #[inline(always)]
        |nth| {
            let chunk = chunks[nth] as usize;
            (payloads(chunk), mask32x16::from_bitmask(simd, bits[chunk].into()))
        },
    )
}
