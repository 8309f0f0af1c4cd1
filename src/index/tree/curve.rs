//! Sorting boxes along a Hilbert curve.

use fearless_simd::{Level, dispatch, f32x16, i32x16, prelude::*, u32x16};

use crate::index::{
    lanes::LANES,
    packed::{Edges, most},
    sort::{Keyed, sort_by_radix},
};

/// Sorts items, whose values index `edges`, by where their middles lie on the curve.
///
/// The grid has only a few cells for each item, which keeps the radix sort to two passes. A crowded
/// cell is sorted again on a grid of its own, so clusters and outliers cost time and not quality.
pub(super) fn sort(items: &mut [Keyed], scratch: &mut [Keyed], edges: &[Edges], weights: [f32; 2]) {
    if items.len() <= LANES {
        return;
    }
    let depth = (items.len().ilog2() / 2 + 2).min(if items.len() < 1 << 22 { 11 } else { 15 });
    if !dispatch!(Level::new(), simd => write_keys(simd, items, edges, weights, depth)) {
        return;
    }
    sort_by_radix(items, &mut scratch[..items.len()], 2 * depth);
    // A crowded cell holds two items that are half a leaf apart, at multiples of that step.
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
        sort(&mut items[start..at], scratch, edges, weights);
        items[at - 1].key = key;
    }
}

/// Gives false, and writes nothing, if the middles are too close together to tell apart.
#[inline(always)]
fn write_keys<S: Simd>(
    simd: S,
    items: &mut [Keyed],
    edges: &[Edges],
    weights: [f32; 2],
    depth: u32,
) -> bool {
    let mut least = [f32x16::splat(simd, f32::INFINITY); 2];
    let mut greatest = [f32x16::splat(simd, f32::NEG_INFINITY); 2];
    for chunk in items.chunks(LANES) {
        let [x, y] = middles(simd, chunk, edges);
        least = [least[0].min(x), least[1].min(y)];
        greatest = [greatest[0].max(x), greatest[1].max(y)];
    }
    let (left, top) = (least[0].reduce_min(), least[1].reduce_min());
    let (width, height) = (greatest[0].reduce_max() - left, greatest[1].reduce_max() - top);
    let scale = ((1 << depth) as f32 - 0.5) / most(width * weights[0], height * weights[1]);
    if !scale.is_finite() {
        return false;
    }
    for chunk in items.chunks_mut(LANES) {
        let [x, y] = middles(simd, chunk, edges);
        let column = ((x - left) * (scale * weights[0])).to_int::<i32x16<S>>();
        let row = ((y - top) * (scale * weights[1])).to_int::<i32x16<S>>();
        let keys = distance_along(column.cast_unsigned(), row.cast_unsigned(), depth);
        chunk.iter_mut().zip(keys.to_array()).for_each(|(item, key)| item.key = key);
    }
    true
}

/// The x and y of up to sixteen middles. The last fills the spare lanes.
#[inline(always)]
fn middles<S: Simd>(simd: S, items: &[Keyed], edges: &[Edges]) -> [f32x16<S>; 2] {
    let [x0, y0, x1, y1] = super::load::gather(simd, items, edges);
    let limit = f32x16::splat(simd, 1e37);
    [
        x0.clamp(-limit, limit) - x1.clamp(-limit, limit),
        y0.clamp(-limit, limit) - y1.clamp(-limit, limit),
    ]
}

/// How many cells the curve passes before it reaches each given one, on a grid `2^depth` wide.
#[inline(always)]
fn distance_along<S: Simd>(mut x: u32x16<S>, mut y: u32x16<S>, depth: u32) -> u32x16<S> {
    let zero = u32x16::splat(x.simd, 0);
    let mut distance = zero;
    for bit in (0..depth).rev() {
        let (right, lower) = ((x >> bit) & 1, (y >> bit) & 1);
        distance = (distance << 2) | (right << 1) | (right ^ lower);
        // In the upper quadrants the curve is transposed, and in the right one of those mirrored.
        let change = ((x ^ y) ^ (zero - right)) & (lower - 1);
        (x, y) = (x ^ change, y ^ change);
    }
    distance
}
