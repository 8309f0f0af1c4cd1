//! Going between the caller's f64 and the stored f32.

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f32x16, f64x4, f64x8, mask32x16, mask64x8, prelude::*};

use super::{
    Entry,
    packed::{COARSE, Edges, Packed, Traits},
};
use crate::Aabb;

/// How many boxes of a batch are narrowed at a time.
pub(super) const CHUNK: usize = 32;

/// The point that [`Edges`] are measured from, as `[x, y, -x, -y]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Origin(pub [f64; 4]);

#[inline(always)]
fn signed_edges(bounds: Aabb) -> [f64; 4] {
    [bounds.min.x, bounds.min.y, -bounds.max.x, -bounds.max.y]
}

/// The greatest numbers, or nearly, that stay within `exact` when added to `origin`.
#[inline(always)]
fn measure_from<S: Simd, V: SimdFloat<S, Element = f64>>(exact: V, origin: V) -> V {
    let relative = exact - origin;
    let lowered = relative - relative.abs() * f64::EPSILON;
    (relative + origin).simd_gt(exact).select(lowered, relative)
}

/// Rounds down to numbers with no more digits than an f32.
#[inline(always)]
fn floor_lanes<S: Simd, V: SimdFloat<S, Element = f64>>(values: V) -> V
where
    V::Bits: SimdInt<S, Element = u64>,
{
    const DROPPED: u32 = f64::MANTISSA_DIGITS - f32::MANTISSA_DIGITS;
    let bits = values.to_bits();
    // Dropping digits rounds toward zero, so negative numbers first go further from it.
    let is_negative = V::Bits::splat(bits.token(), 0) - (bits >> 63);
    V::from_bits((bits + (is_negative >> (u64::BITS - DROPPED))) & (u64::MAX << DROPPED))
}

impl Origin {
    /// Rounds a window to the nearest f32. That loses no box: rounding keeps order, and stored
    /// edges lie at or outside their own nearest.
    #[inline(always)]
    pub fn nearest(&self, bounds: Aabb) -> Edges {
        let exact = signed_edges(bounds);
        Edges(from_fn(|edge| (exact[edge] - self.0[edge]) as f32))
    }

    /// Rounds outward, so that [`Self::widen`] gives a box that contains `bounds`.
    #[inline(always)]
    pub fn narrow(&self, bounds: Aabb) -> Edges {
        if bounds.is_empty() {
            return Edges::EMPTY;
        }
        dispatch!(Level::baseline(), simd => self.narrow_full::<_, false>(simd, bounds))
    }

    /// [`Self::narrow`] for a box that is not empty. `IS_ZERO` tells that the origin is.
    #[inline(always)]
    pub fn narrow_full<S: Simd, const IS_ZERO: bool>(
        self,
        simd: S,
        Aabb { min, max }: Aabb,
    ) -> Edges {
        let signs = f64x4::load_array(simd, [0.0, 0.0, -0.0, -0.0]).to_bits();
        let exact = f64x4::from_bits(
            f64x4::load_array(simd, [min.x, min.y, max.x, max.y]).to_bits() ^ signs,
        );
        let floors = floor_lanes(if IS_ZERO {
            exact
        } else {
            measure_from(exact, f64x4::load_array(simd, self.0))
        });
        let (near, far) = floors.split();
        Edges(simd.narrow_f64x2(near, far).min(f32::MAX).to_array())
    }

    /// Narrows a multiple of four boxes, the empty ones wrongly. Tells whether none is empty,
    /// coarse or NaN.
    #[inline(always)]
    fn narrow_ordinary<S: Simd, const IS_ZERO: bool>(
        self,
        simd: S,
        boxes: &[Aabb],
        out: &mut [Edges; CHUNK],
    ) -> bool {
        let origin = f64x8::from_fn(simd, |lane| self.0[lane % 4]);
        let signs = f64x8::from_fn(simd, |lane| if lane % 4 < 2 { 1.0 } else { -1.0 });
        let (mut is_sorted, mut is_coarse) =
            (mask64x8::splat(simd, true), mask32x16::splat(simd, false));
        for (boxes, out) in boxes.as_chunks::<4>().0.iter().zip(out.as_chunks_mut::<4>().0) {
            let mut floors = [origin; 2];
            for (floors, pair) in floors.iter_mut().zip(boxes.as_chunks::<2>().0) {
                let rows = pair.map(|Aabb { min, max }| [min.x, min.y, max.x, max.y]);
                let exact = f64x8::from_slice(simd, rows.as_flattened());
                is_sorted &= exact.simd_le(exact.rotate_elements_left::<2>());
                let exact = exact * signs;
                *floors = floor_lanes(if IS_ZERO { exact } else { measure_from(exact, origin) });
            }
            let edges = simd.narrow_f64x8(floors[0], floors[1]).min(f32::MAX);
            *out = from_fn(|nth| Edges(from_fn(|edge| edges[4 * nth + edge])));
        }
        // In a loop of its own, as both are long chains of which few would run side by side.
        for four in out.as_chunks::<4>().0.iter().take(boxes.len() / 4) {
            let edges = f32x16::from_fn(simd, |lane| four[lane / 4].0[lane % 4]);
            let sizes = edges + edges.slide_within_blocks::<2>(edges);
            is_coarse |=
                edges.abs().simd_gt(sizes.min(sizes.slide_within_blocks::<1>(sizes)) * -COARSE);
        }
        // Only the lanes of the near edges were compared with their far ones.
        is_sorted.to_bitmask() & 0x33 == 0x33 && is_coarse.all_false()
    }

    #[inline(always)]
    pub fn widen(&self, edges: Edges) -> Aabb {
        let [x0, y0, x1, y1] = from_fn(|edge| f64::from(edges.0[edge]) + self.0[edge]);
        Aabb::new(x0, y0, -x1, -y1)
    }

    #[inline(always)]
    pub fn pack(&self, entry: Entry) -> Packed {
        Packed { edges: self.narrow(entry.bounds), traits: Traits::of(&entry) }
    }

    #[inline(always)]
    pub fn unpack(&self, packed: Packed) -> Entry {
        let Traits { margin, categories, zoom } = packed.traits;
        Entry { bounds: self.widen(packed.edges), margin, categories, zoom }
    }

    /// A bound on the error of f64 arithmetic near the origin.
    #[inline]
    pub fn f64_slack(&self) -> f64 {
        4.0 * f64::EPSILON * (self.0[0].abs() + self.0[1].abs())
    }

    /// An origin among the boxes, if this one is far from most of them.
    pub fn better_for<T>(&self, items: &[T], bounds: impl Fn(&T) -> Aabb) -> Option<Self> {
        let mut sample: smallvec::SmallVec<[Aabb; 32]> = (items.iter())
            .step_by(items.len().div_ceil(32).max(1))
            .map(bounds)
            .filter(|bounds| bounds.is_finite() && bounds.center().is_finite())
            .collect();
        let middle = sample.len().checked_sub(1)? / 2;
        let mut median = |measure: &dyn Fn(&Aabb) -> f64| {
            let by_measure = |a: &Aabb, b: &Aabb| measure(a).total_cmp(&measure(b));
            measure(sample.select_nth_unstable_by(middle, by_measure).1)
        };
        let (x, y) = (median(&|bounds| bounds.center().x), median(&|bounds| bounds.center().y));
        let spread = median(&|bounds| {
            let [x0, y0, x1, y1] = signed_edges(*bounds);
            (x - x0).max(y - y0).max(-x1 - x).max(-y1 - y)
        });
        // A round origin keeps boxes that f32 holds exactly exact, and is zero for most scenes.
        let step = (16.0 * spread).max(1e-30).log2().ceil().exp2();
        let is_far = (x - self.0[0]).abs().max((y - self.0[1]).abs()) > step;
        let [x, y] = [x, y].map(|at| (at / step).round() * step);
        (is_far && x.is_finite() && y.is_finite()).then_some(Self([x, y, -x, -y]))
    }
}

/// Some boxes of a batch, before and after [`Origin::narrow`].
pub(super) struct Chunk {
    pub exact: [Aabb; CHUNK],
    pub edges: [Edges; CHUNK],
}

impl Chunk {
    #[inline(always)]
    pub fn new() -> Self {
        Self { exact: [Aabb::new(0.0, 0.0, 0.0, 0.0); CHUNK], edges: [Edges([0.0; 4]); CHUNK] }
    }

    /// Narrows the first `count` boxes. True means that none is empty, coarse or NaN.
    pub fn narrow(&mut self, count: usize, origin: &Origin) -> bool {
        let exact = &self.exact[..count.next_multiple_of(4)];
        let is_ordinary = dispatch!(Level::new(), simd => if *origin == Origin::default() {
            origin.narrow_ordinary::<_, true>(simd, exact, &mut self.edges)
        } else {
            origin.narrow_ordinary::<_, false>(simd, exact, &mut self.edges)
        });
        if !is_ordinary {
            let empties = self.edges.iter_mut().zip(exact).filter(|(_, bounds)| bounds.is_empty());
            empties.for_each(|(edges, _)| *edges = Edges::EMPTY);
        }
        is_ordinary
    }
}
