//! A copy of a coded list of a few blocks, with its payloads. Most cameras need no more, and at a
//! fixed size it is scanned in a few nanoseconds.

use fearless_simd::{f32x4, i16x32, prelude::*, u16x8, u16x32, u32x4, u32x16};

use super::coded::{CodeLanes, Coder, leeways, test};
use crate::index::{
    append::append,
    lanes::{LANES, Lanes},
    packed::Edges,
};

const BLOCKS: usize = 16;

#[derive(Debug)]
#[repr(C, align(64))]
pub(super) struct Short {
    blocks: [(CodeLanes, Lanes<u32>); BLOCKS],
    coder: Coder,
    /// By edge, the length of a step of the codes.
    step: [f32; 4],
    count: usize,
}

impl Short {
    /// The room that a scan needs for its answer.
    pub const ROOM: usize = (BLOCKS + 1) * LANES;

    pub fn new() -> Box<Self> {
        Box::new(Self {
            blocks: [([Lanes::splat(0); 2], Lanes::splat(0)); BLOCKS],
            coder: Coder::default(),
            step: [0.0; 4],
            count: 0,
        })
    }

    /// Copies a list if it fits, and tells whether it did.
    pub fn set(&mut self, coder: Coder, codes: &[CodeLanes], payloads: &[Lanes<u32>]) -> bool {
        let Some(blocks) = self.blocks.get_mut(..codes.len()) else { return false };
        blocks
            .iter_mut()
            .zip(codes.iter().zip(payloads))
            .for_each(|(block, (&codes, &payloads))| *block = (codes, payloads));
        (self.coder, self.step, self.count) = (coder, coder.step(), codes.len());
        true
    }

    /// Writes the payloads of the boxes that touch a window and gives their count, unless there is a tie.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &self,
        simd: S,
        window: &Edges,
        out: &mut [u32; Self::ROOM],
    ) -> Option<usize> {
        let limits = self.coder.limits(simd, *window);
        let (mut least, mut len) = (u16x32::splat(simd, u16::MAX), 0);
        for (codes, payloads) in self.blocks.iter().take(self.count) {
            let (leeway, passes) = test(simd, codes, limits);
            least = least.min(leeway);
            len = append(out, len % (BLOCKS * LANES), payloads.load(simd), passes);
        }
        least.simd_ne(0).all_true().then_some(len)
    }

    /// As [`Self::scan`], with a larger and a lesser window between which all have this answer.
    ///
    /// Each edge has its own play in each direction. So the box that has just come in does not keep the
    /// answer from standing as the camera goes on.
    #[inline(always)]
    pub fn scan_with_play<S: Simd>(
        &self,
        simd: S,
        window: &Edges,
        out: &mut [u32; Self::ROOM],
    ) -> Option<(usize, [Edges; 2])> {
        let (limits, mut len) = (self.coder.limits(simd, *window), 0);
        // For the near and the far edges, `inward` is the leeway closest to zero that lets a box in, and
        // `outward` that which keeps one out. Read without signs, the first kind is less than the second.
        let (mut inward, mut outward) =
            ([u16x32::splat(simd, u16::MAX); 2], [u16x32::splat(simd, 0); 2]);
        for (codes, payloads) in self.blocks.iter().take(self.count) {
            let (leeway, passes) = test(simd, codes, limits);
            len = append(out, len % (BLOCKS * LANES), payloads.load(simd), passes);
            let pairs: u32x16<S> = leeway.bitcast();
            let swapped: i16x32<S> = ((pairs << 16) | (pairs >> 16)).bitcast();
            let least = swapped.min(pairs.bitcast::<i16x32<S>>());
            for (nth, leeway) in leeways(simd, codes, limits).into_iter().enumerate() {
                let steps = leeway.cast_unsigned();
                inward[nth] = least.simd_ge(0).select(inward[nth].min(steps), inward[nth]);
                outward[nth] = leeway.simd_eq(least).select(outward[nth].max(steps), outward[nth]);
            }
        }
        if inward[0].min(inward[1]).simd_eq(0).any_true() {
            return None;
        }
        // A box's far edges are tested against the window's near ones. The complement of a negative leeway
        // is one short of its size.
        let (outward, inward) =
            least_pairs([!outward[1], !outward[0], inward[1], inward[0]]).widen();
        let window = f32x4::load_array(simd, window.0);
        let sharers = [window - self.play(window, outward), window + self.play(window, inward)];
        Some((len, sharers.map(|edges| Edges(edges.to_array()))))
    }

    /// How far each edge of a window is sure to stay short of what is so many steps away.
    #[inline(always)]
    fn play<S: Simd>(&self, window: f32x4<S>, steps: u32x4<S>) -> f32x4<S> {
        // The window's code and an edge's may each be off by a step, and moving an edge rounds.
        let steps: f32x4<S> = steps.cast_signed().to_float();
        let distance = f32x4::load_array(window.simd, self.step) * (steps - 2.0);
        (distance - window.abs() * f32::EPSILON).max(0.0)
    }
}

/// For each vector, the least of its even lanes and the least of its odd ones.
#[inline(always)]
fn least_pairs<S: Simd>([a, b, c, d]: [u16x32<S>; 4]) -> u16x8<S> {
    #[inline(always)]
    fn quarter<S: Simd>(values: u16x32<S>) -> u16x8<S> {
        let (low, high) = values.split();
        let (low, high) = low.min(high).split();
        low.min(high)
    }
    #[inline(always)]
    fn halve<S: Simd>(a: u16x8<S>, b: u16x8<S>) -> u16x8<S> {
        let (even, odd) = a.bitcast::<u32x4<S>>().deinterleave(b.bitcast::<u32x4<S>>());
        even.bitcast::<u16x8<S>>().min(odd.bitcast::<u16x8<S>>())
    }
    halve(halve(quarter(a), quarter(b)), halve(quarter(c), quarter(d)))
}
