//! Putting many slots in paint order: a bit is set for each, and the bits are read page by page.
//!
//! The bits are kept, so that a window much like the last need only flip those that differ.

use fearless_simd::{Level, dispatch, mask8x64, mask32x16, prelude::*, u8x64, u16x16, u32x16};

use super::{
    Payload,
    sieve::{Probe, Sieve, Window},
};
use crate::index::{
    append::{Numbers, append, append_each},
    cells::{CellBlock, Cells},
    lanes::{LANES, for_each_spread, prefetch},
    packed::Edges,
    scratch::Scratch,
    sequence::{PAGE, Sequence},
};

/// The marks in a word.
const WORD: usize = 64;
/// The [cost](Marks::cost) of reading all of a page.
const COST_OF_PAGE: usize = 24;
/// How many chunks of keys are fetched ahead.
const LEAD: usize = 64;

#[derive(Debug, Default)]
pub(super) struct Marks {
    /// A bit for each slot, in chunks of sixteen.
    bits: Vec<u16>,
    /// The chunks that have a bit set, in paint order.
    chunks: Scratch,
    /// The sieve that the marked slots passed, while the index is unchanged.
    pub sieve: Option<Probe>,
    /// What the last reading cost, in entries that a coherence list would have found in that time.
    pub cost: usize,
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

    /// Marks what lies in a block of cells.
    pub fn fill_block(
        &mut self,
        level: Level,
        sequence: &Sequence,
        cells: &Cells,
        block: &CellBlock,
    ) {
        self.bits.resize(sequence.shown.len(), 0);
        cells.mark(level, block, &sequence.shown, &mut self.bits);
        self.sieve = None;
    }

    /// Whether flipping marks is likely to be less work than setting them afresh, with the help of
    /// cells or without.
    #[inline(always)]
    pub fn are_close_to(&self, window: Edges, world: Edges, has_cells: bool) -> bool {
        let area = |a: Edges, b: Edges| a.intersection(b).intersection(world).area();
        self.sieve.as_ref().map(Sieve::window).is_some_and(|marked| {
            let (before, shared) = (area(marked, marked), area(marked, window));
            let flipped = before + area(window, window) - 2.0 * shared;
            before < 1.8 * shared && !(has_cells && flipped * 16.0 > area(world, world))
        })
    }

    /// Flips the marks of the slots, after which they stand for `sieve`.
    pub fn flip(&mut self, level: Level, slots: &[u32], sieve: Probe) {
        let bits = self.bits.as_mut_slice();
        dispatch!(level, _ => for_each_spread(slots, |slot| bits[slot as usize / LANES] ^= 1 << (slot as usize % LANES)));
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
            self.cost = COST_OF_PAGE * sequence.pages.len();
            return len;
        }
        let (bits, chunks) = (self.bits.as_slice(), self.chunks.room(self.bits.len()));
        let (marked, len) = dispatch!(level, simd => {
            let marked = list_chunks(simd, bits, &sequence.pages, chunks);
            let chunks = &chunks[..marked];
            let len = match payload {
                Payload::Listed(keys) => {
                    let keys = &keys.as_chunks().0[..bits.len()];
                    append_each(out, 0, marked, #[inline(always)] |nth, out, len| {
                        // The CPU cannot guess which page of keys comes next.
                        chunks.get(nth + LEAD).inspect(|&&later| prefetch(keys, later as usize));
                        let chunk = chunks[nth] as usize;
                        append(out, len, u32x16::load_array_ref(simd, &keys[chunk]), mask32x16::from_bitmask(simd, bits[chunk].into()))
                    })
                }
                Payload::Counted(first) => {
                    append_each(out, 0, marked, #[inline(always)] |nth, out, len| {
                        Numbers::from(simd, first.wrapping_add(chunks[nth] * LANES as u32)).append_ones(out, len, bits[chunks[nth] as usize])
                    })
                }
            };
            (marked, len)
        });
        self.cost = 2 * (sequence.pages.len() + marked);
        len
    }

    /// Reads every mark, if a sample shows that listing the marked chunks first would not pay. That is
    /// done 64 at a time where one vector holds as many bytes.
    #[inline(always)]
    fn read_scattered<S: Simd>(
        &self,
        simd: S,
        sequence: &Sequence,
        first: u32,
        out: &mut [u32],
    ) -> Option<usize> {
        const SAMPLE: u32 = 128;
        if self.bits.len() < SAMPLE as usize {
            return None;
        }
        let sample =
            || self.bits.iter().step_by(self.bits.len() / SAMPLE as usize).take(SAMPLE as usize);
        let (marked, marks) = sample().fold((0, 0), |(marked, marks), bits| {
            (marked + u32::from(*bits != 0), marks + bits.count_ones())
        });
        if S::u8s::LEN < WORD {
            return (8 * marked > 5 * SAMPLE).then(
                #[inline(always)]
                || read_all(simd, &self.bits, &sequence.pages, first, out),
            );
        }
        if 3 * marked < SAMPLE || marks > 11 * marked {
            return None;
        }
        // A word has four chunks. Nearly all words fill no more than so many vectors.
        let len = match 4 * marks / SAMPLE {
            ..11 => read_words::<S, 1>(simd, &self.bits, &sequence.pages, first, out),
            11..24 => read_words::<S, 2>(simd, &self.bits, &sequence.pages, first, out),
            24.. => read_words::<S, 3>(simd, &self.bits, &sequence.pages, first, out),
        };
        Some(len)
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
fn read_all<S: Simd>(simd: S, bits: &[u16], pages: &[u32], first: u32, out: &mut [u32]) -> usize {
    let (bits, mut len) = (bits.as_chunks::<{ PAGE / LANES }>().0, 0);
    for &page in pages {
        let bits = &bits[page as usize];
        let mut numbers = Numbers::from(simd, first.wrapping_add(page * PAGE as u32));
        len = append_each(
            out,
            len,
            bits.len(),
            #[inline(always)]
            |chunk, out, len| numbers.take().append_ones(out, len, bits[chunk]),
        );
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
        |rank, chunks, len| {
            let is_marked = u16x16::load_array_ref(simd, &bits[pages[rank] as usize]).simd_ne(0);
            let numbers = Numbers::from(simd, pages[rank] * (PAGE / LANES) as u32);
            numbers.append_ones(chunks, len, is_marked.to_bitmask() as u16)
        },
    )
}
