//! Boxes with 16 bits for each edge, which take half the time and memory to scan.
//!
//! A window's limits are coded as the edges are. Unequal codes decide a test; a tie is rare, and is
//! settled by the stored box.

use std::ops::Range;

use fearless_simd::{f32x16, i16x32, i32x4, i32x16, mask32x16, prelude::*, u16x32, u32x16};

use super::sieve::{Sieve, Window};
use crate::index::{
    append::{Numbers, append, append_each},
    lanes::{LANES, Lanes, ones},
    packed::Edges,
    ruler::Ruler,
};

const LEAST: f32 = i16::MIN as f32;
/// The code above this one marks padding.
const GREATEST: f32 = (i16::MAX - 1) as f32;
/// The blocks that are scanned between two looks for a tie, and scanned again if there was one.
const STRETCH: usize = 16;

/// The codes of a box's two near edges, and those of its far ones.
pub(super) type Code = [u32; 2];
/// The same for sixteen boxes.
pub(super) type CodeLanes = [Lanes<u32>; 2];

/// What no window touches.
pub(super) const PADDING: Code = [0x7fff_7fff; 2];

/// Codes the edges within a range as finely as 16 bits allow. Those outside it tie with each other.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Coder(Ruler);

impl Coder {
    pub fn across(range: Edges) -> Option<Self> {
        Ruler::across(range, GREATEST - LEAST - 4.0).map(Self)
    }

    /// By edge, the length of a step.
    pub fn step(&self) -> [f32; 4] {
        self.0.scale.map(f32::recip)
    }

    /// The codes of sixteen boxes.
    #[inline(always)]
    pub fn boxes<S: Simd>(&self, edges: [f32x16<S>; 4]) -> [u32x16<S>; 2] {
        let [a, b, c, d]: [i32x16<S>; 4] = [
            whole(self.0.measure(0, edges[0])),
            whole(self.0.measure(1, edges[1])),
            whole(self.0.measure(2, edges[2])),
            whole(self.0.measure(3, edges[3])),
        ];
        [pair(a, b).cast_unsigned(), pair(c, d).cast_unsigned()]
    }

    /// The code of a window's limits, in every lane.
    #[inline(always)]
    pub fn limits<S: Simd>(&self, simd: S, window: Edges) -> [i16x32<S>; 2] {
        let codes: i32x4<S> = whole(self.0.measure_limits(simd, window));
        let pairs = pair(codes, codes.rotate_elements_left::<1>());
        [i32x16::splat(simd, pairs[2]).bitcast(), i32x16::splat(simd, pairs[0]).bitcast()]
    }
}

#[inline(always)]
fn whole<S: Simd, V: SimdFloat<S, Element = f32>, I: SimdCvtTruncate<V>>(steps: V) -> I {
    steps.max(LEAST).min(GREATEST).to_int()
}

#[inline(always)]
fn pair<S: Simd, V: SimdInt<S, Element = i32>>(low: V, high: V) -> V {
    (low & 0xffff) | (high << 16)
}

/// Turns sixteen [`Code`]s in a row into [`CodeLanes`].
#[inline(always)]
pub(super) fn transpose<S: Simd>(simd: S, block: &mut CodeLanes) {
    let (near, far) =
        block[0].load::<S, u32x16<S>>(simd).deinterleave(block[1].load::<S, u32x16<S>>(simd));
    *block = [Lanes(near.to_array()), Lanes(far.to_array())];
}

/// How many steps the near edges of each box are within their limits, and the far ones.
#[inline(always)]
pub(super) fn leeways<S: Simd>(
    simd: S,
    block: &CodeLanes,
    limits: [i16x32<S>; 2],
) -> [i16x32<S>; 2] {
    let (near, far): (u32x16<S>, u32x16<S>) = (block[0].load(simd), block[1].load(simd));
    let [near, far]: [i16x32<S>; 2] = [near.bitcast(), far.bitcast()];
    [limits[0].saturating_sub(near), limits[1].saturating_sub(far)]
}

/// For each box and axis, the lesser of its [`leeways`]. And the boxes that are past no limit.
#[inline(always)]
pub(super) fn test<S: Simd>(
    simd: S,
    block: &CodeLanes,
    limits: [i16x32<S>; 2],
) -> (u16x32<S>, mask32x16<S>) {
    let [near, far] = leeways(simd, block, limits);
    let leeway = near.min(far);
    (leeway.bitcast(), (leeway.bitcast::<u32x16<S>>() & 0x8000_8000).simd_eq(0))
}

/// What is listed for the boxes of each block.
pub(super) trait Payloads: Copy {
    /// What [`append`]s those of the chosen lanes of each of some blocks. It must be called for each in
    /// turn, with its number among them.
    fn appender<S: Simd>(self, simd: S, blocks: Range<usize>) -> impl Appender<S>;
}

pub(super) trait Appender<S: Simd>:
    FnMut(usize, &mut [u32], usize, mask32x16<S>) -> usize
{
}

impl<S: Simd, F: FnMut(usize, &mut [u32], usize, mask32x16<S>) -> usize> Appender<S> for F {}

impl Payloads for &[Lanes<u32>] {
    #[inline(always)]
    fn appender<S: Simd>(self, simd: S, blocks: Range<usize>) -> impl Appender<S> {
        let payloads = &self[blocks];
        #[inline(always)]
        move |block: usize, out: &mut [u32], len, chosen| {
            append(out, len, payloads[block].load(simd), chosen)
        }
    }
}

/// The numbers that count up from this one, wrapping.
impl Payloads for u32 {
    #[inline(always)]
    fn appender<S: Simd>(self, simd: S, blocks: Range<usize>) -> impl Appender<S> {
        let mut numbers = Numbers::from(simd, self.wrapping_add((blocks.start * LANES) as u32));
        #[inline(always)]
        move |_, out: &mut [u32], len, chosen| numbers.take().append(out, len, chosen)
    }
}

/// How far a scan has come.
#[derive(Clone, Copy, Default)]
pub(super) struct Progress {
    pub blocks: usize,
    /// The payloads that it has written.
    pub len: usize,
}

/// One scan of coded boxes, which writes the payloads of those that touch a window.
#[derive(Clone, Copy)]
pub(super) struct Scan<'a, P> {
    pub coder: &'a Coder,
    pub blocks: &'a [CodeLanes],
    pub window: &'a Window,
    pub payloads: P,
}

impl<P: Payloads> Scan<'_, P> {
    /// Goes on to the end, or to a stretch that may have a tie.
    #[inline(always)]
    pub fn until_tie<S: Simd>(self, simd: S, mut done: Progress, out: &mut [u32]) -> Progress {
        let limits = self.coder.limits(simd, self.window.window());
        while done.blocks < self.blocks.len() {
            let stretch = self.stretch_after(done);
            let (blocks, mut append) =
                (&self.blocks[stretch.clone()], self.payloads.appender(simd, stretch.clone()));
            let mut least = u16x32::splat(simd, 1);
            let len = append_each(
                out,
                done.len,
                blocks.len(),
                #[inline(always)]
                |block, out, len| {
                    let (leeway, passes) = test(simd, &blocks[block], limits);
                    least = least.min(leeway);
                    append(block, out, len, passes)
                },
            );
            if least.simd_eq(0).any_true() {
                break;
            }
            done = Progress { blocks: stretch.end, len };
        }
        done
    }

    /// Does all that [`Self::until_tie`] left, and gives the count. `touches` tells whether the nth
    /// box touches the window, and is asked of ties only.
    #[inline(always)]
    pub fn finish<S: Simd>(
        self,
        simd: S,
        mut done: Progress,
        out: &mut [u32],
        mut touches: impl FnMut(usize) -> bool,
    ) -> usize {
        let limits = self.coder.limits(simd, self.window.window());
        while done.blocks < self.blocks.len() {
            for block in self.stretch_after(done) {
                let (leeway, mut passes) = test(simd, &self.blocks[block], limits);
                let ties = passes & leeway.min(1).bitcast::<u32x16<S>>().simd_ne(0x1_0001);
                for lane in ones(ties.to_bitmask() as u32) {
                    passes.set(lane, touches(block * LANES + lane));
                }
                let len = self.payloads.appender(simd, block..block + 1)(0, out, done.len, passes);
                done = Progress { blocks: block + 1, len };
            }
            done = self.until_tie(simd, done, out);
        }
        done.len
    }

    #[inline(always)]
    fn stretch_after(&self, done: Progress) -> Range<usize> {
        done.blocks..self.blocks.len().min(done.blocks + STRETCH)
    }
}
