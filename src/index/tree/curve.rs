//! Sorting boxes along a Hilbert curve, and cutting the curve into twigs.
//!
//! Cuts fall where the curve passes from one half of a cell to the other, so that branches are
//! rectangles that hardly overlap. Later insertions rely on that to find their way.

use std::f32::consts::SQRT_2;

use bytemuck::{cast, cast_ref};
use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u16x32, u32x16};

use crate::index::{
    lanes::{LANES, for_each_padded, gather},
    packed::{Edges, most},
    sort::{Keyed, sort_stably},
};

/// The most items under a twig.
pub(super) const TWIG: usize = LANES * LANES;

/// Where a stretch of the curve ends.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    /// How many items or nodes lie before it.
    pub end: usize,
    /// How many halvings came before it; the fewer, the further apart its two sides are.
    pub depth: u32,
}

/// The cuts that make full twigs and branches of so many items, in whatever order they are.
pub(super) fn even_cuts(items: usize) -> Vec<Cut> {
    let cut =
        |twig: usize| Cut { end: items.min(twig * TWIG), depth: u32::MAX - twig.trailing_zeros() };
    (1..=items.div_ceil(TWIG)).map(cut).collect()
}

/// Items have values that index `edges`.
pub(super) struct Curve<'a> {
    pub edges: &'a [Edges],
    pub weights: [f32; 2],
    /// With an [`OVERHANG`](crate::index::lanes::OVERHANG) past the items.
    pub scratch: &'a mut [Keyed],
}

impl Curve<'_> {
    /// Sorts items, whose keys are all equal, by their middles. Gives the cut after each twig.
    pub fn arrange(&mut self, items: &mut [Keyed]) -> Vec<Cut> {
        let mut cuts = Vec::with_capacity(2 * items.len() / TWIG + 1);
        self.divide(items, Cut { end: items.len(), depth: 0 }, 1, &mut cuts);
        cuts
    }

    fn divide(&mut self, items: &mut [Keyed], last: Cut, depth: u32, cuts: &mut Vec<Cut>) {
        if items.len() <= TWIG {
            self.refine(items);
            return cuts.push(last);
        }
        let differing = |items: &[Keyed]| items[0].key ^ items[items.len() - 1].key;
        if differing(items) == 0 {
            self.sort(items);
        }
        let middle = match differing(items).checked_ilog2() {
            Some(bit) => items.partition_point(|item| item.key >> bit & 1 == 0),
            None => (items.len() / 2).next_multiple_of(TWIG),
        };
        let (first, second) = items.split_at_mut(middle);
        self.divide(first, Cut { end: last.end - second.len(), depth }, depth + 1, cuts);
        self.divide(second, last, depth + 1, cuts);
    }

    /// Sorts each crowded cell on a grid of its own, so that clusters and outliers cost time and
    /// not quality.
    fn refine(&mut self, items: &mut [Keyed]) {
        // A cell with more than a leaf's worth holds two neighbouring multiples of this.
        const STEP: usize = LANES / 2;
        let mut at = 0;
        while at + STEP < items.len() {
            let key = items[at].key;
            if key != items[at + STEP].key {
                at += STEP;
                continue;
            }
            let start = at - items[..at].iter().rev().take_while(|item| item.key == key).count();
            at += items[at..].iter().take_while(|item| item.key == key).count();
            if at - start > LANES && self.sort(&mut items[start..at]) {
                self.refine(&mut items[start..at]);
                items[at - 1].key = key;
            }
        }
    }

    /// Sorts on a grid with a few cells for each item, which keeps the radix sort to two passes.
    /// Tells whether that told any items apart.
    fn sort(&mut self, items: &mut [Keyed]) -> bool {
        let depth = (items.len().ilog2() / 2 + 2).min(if items.len() < 1 << 22 { 11 } else { 15 });
        let Self { edges, weights, scratch } = self;
        let differ = dispatch!(Level::new(), simd => write_keys(simd, items, scratch, edges, *weights, depth));
        if differ {
            sort_stably(items, scratch, 2 * depth);
        }
        differ
    }
}

/// Gives false, and writes nothing, if the middles are too close together to tell apart.
#[inline(always)]
fn write_keys<S: Simd>(
    simd: S,
    items: &mut [Keyed],
    middles: &mut [Keyed],
    edges: &[Edges],
    weights: [f32; 2],
    depth: u32,
) -> bool {
    // The scratch space of the sort holds the bits of the middles until then.
    let middles = middles.as_chunks_mut::<LANES>().0;
    let mut least = [f32x16::splat(simd, f32::INFINITY); 2];
    let mut greatest = [f32x16::splat(simd, f32::NEG_INFINITY); 2];
    for_each_padded(
        items,
        items[0],
        #[inline(always)]
        |nth, group| {
            let [x0, y0, x1, y1] = gather(simd, edges, Keyed::values(simd, group));
            let (x, y) = (bounded(x0) - bounded(x1), bounded(y0) - bounded(y1));
            least = [least[0].min(x), least[1].min(y)];
            greatest = [greatest[0].max(x), greatest[1].max(y)];
            middles[nth] = cast([x.to_array(), y.to_array()]);
        },
    );
    let (left, top) = (least[0].reduce_min(), least[1].reduce_min());
    let (width, height) = (greatest[0].reduce_max() - left, greatest[1].reduce_max() - top);
    let longer = most(width * weights[0], height * weights[1]);
    let cells = (1 << depth) as f32 - 0.5;
    if !(cells / longer).is_finite() {
        return false;
    }
    // Each axis spans a power of two of cells, so that halving them leaves no slivers.
    let scale = |size: f32, weight: f32| {
        let part =
            f32::from_bits((SQRT_2 * size * weight / longer).to_bits() & f32::INFINITY.to_bits());
        Some(cells * part / size).filter(|scale| scale.is_finite()).unwrap_or(0.0)
    };
    let scales = [scale(width, weights[0]), scale(height, weights[1])];
    for (chunk, middles) in items.chunks_mut(2 * LANES).zip(middles.as_chunks::<2>().0) {
        let (mut columns, mut rows) = ([u32x16::splat(simd, 0); 2], [u32x16::splat(simd, 0); 2]);
        for (nth, middles) in middles.iter().enumerate() {
            let [x, y]: &[[f32; LANES]; 2] = cast_ref(middles);
            columns[nth] = ((f32x16::load_array_ref(simd, x) - left) * scales[0])
                .to_int::<i32x16<S>>()
                .cast_unsigned();
            rows[nth] = ((f32x16::load_array_ref(simd, y) - top) * scales[1])
                .to_int::<i32x16<S>>()
                .cast_unsigned();
        }
        let [first, second] = distance_along(columns, rows, depth);
        // Whole words are written, as the compiler would scatter halves.
        let word = |value, key| cast::<Keyed, u64>(Keyed { value, key });
        for (item, &key) in
            chunk.iter_mut().zip([first.to_array(), second.to_array()].as_flattened())
        {
            *item = cast(cast::<Keyed, u64>(*item) & word(u32::MAX, 0) | word(0, key));
        }
    }
    true
}

/// Keeps sums of unbounded edges finite.
#[inline(always)]
fn bounded<S: Simd>(edges: f32x16<S>) -> f32x16<S> {
    edges.max(-1e37).min(1e37)
}

/// How many cells the curve passes before it reaches each given one, on a grid `2^depth` wide.
/// That must be under 2¹⁶, so that twice as many cells fit a vector.
#[inline(always)]
fn distance_along<S: Simd>(x: [u32x16<S>; 2], y: [u32x16<S>; 2], depth: u32) -> [u32x16<S>; 2] {
    let (mut x, mut y): (u16x32<S>, u16x32<S>) =
        ((x[0] | (x[1] << 16)).bitcast(), (y[0] | (y[1] << 16)).bitcast());
    for bit in (0..depth).rev() {
        let (right, lower) =
            ((x << (15 - bit)).cast_signed() >> 15, (y << (15 - bit)).cast_signed() >> 15);
        // In the upper quadrants the curve is transposed, and in the right one of those mirrored.
        let change = ((x ^ y) ^ right.cast_unsigned()) & !lower.cast_unsigned() & ((1 << bit) - 1);
        (x, y) = (x ^ change, y ^ change);
    }
    // Each pair of bits now names a quadrant as the curve sees it.
    let (high, low): (u32x16<S>, u32x16<S>) = (x.bitcast(), (x ^ y).bitcast());
    [weave((high << 16) | (low & 0xffff)), weave((high & 0xffff_0000) | (low >> 16))]
}

/// Takes bits from the two halves of each word in turn.
#[inline(always)]
fn weave<S: Simd>(mut words: u32x16<S>) -> u32x16<S> {
    for (shift, moved) in [(8, 0x0000_ff00), (4, 0x00f0_00f0), (2, 0x0c0c_0c0c), (1, 0x2222_2222)] {
        let differing = (words ^ (words >> shift)) & moved;
        words = words ^ differing ^ (differing << shift);
    }
    words
}
