//! Entries as they are stored: in f32, relative to an origin.

use std::array::from_fn;

use super::{Entry, ZoomRange};
use crate::Aabb;

/// The lesser of two numbers, in one instruction where `f32::min` takes three.
#[inline(always)]
pub(super) fn least(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

/// The greater of two numbers; `b` if either is NaN.
#[inline(always)]
pub(super) fn most(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

/// A box as `[x0, y0, -x1, -y1]`. With the far edges negated, all four are treated alike: merging
/// is `min`, growing is subtraction, rounding outward is rounding down.
///
/// Only the empty box has an edge of +∞.
#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(align(16))]
pub(super) struct Edges(pub [f32; 4]);

impl Edges {
    pub const EMPTY: Self = Self([f32::INFINITY; 4]);
    pub const EVERYTHING: Self = Self([f32::NEG_INFINITY; 4]);

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.0[0] == f32::INFINITY
    }

    #[inline(always)]
    pub fn contains(self, other: Self) -> bool {
        (0..4).fold(true, |all, edge| all & (self.0[edge] <= other.0[edge]))
    }

    #[inline(always)]
    pub fn merge(self, other: Self) -> Self {
        Self(from_fn(|edge| least(self.0[edge], other.0[edge])))
    }

    /// The width and height.
    #[inline(always)]
    pub fn size(self) -> [f32; 2] {
        from_fn(|axis| -(self.0[axis] + self.0[axis + 2]))
    }

    /// The box of no size at the middle of this one, finite even if this one is unbounded.
    #[inline(always)]
    pub fn middle(self) -> Self {
        let halves = self.0.map(|edge| 0.5 * most(least(edge, 1e37), -1e37));
        Self(from_fn(|edge| halves[edge] - halves[edge ^ 2]))
    }

    /// Whether the box is so far from the origin that fewer than 8 bits are left for its size.
    #[inline(always)]
    pub fn is_coarse(self) -> bool {
        let [width, height] = self.size();
        most(self.0[0].abs(), self.0[1].abs()) > 65536.0 * most(width, height) && !self.is_empty()
    }
}

/// All of an [`Entry`] but its box.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Traits {
    pub margin: f32,
    pub categories: u32,
    pub zoom: ZoomRange,
}

impl Traits {
    /// Those of a bare box, which need no storage.
    pub const PLAIN: Self = Self { margin: 0.0, categories: u32::MAX, zoom: ZoomRange::ALL };
    pub const NOTHING: Self = Self { margin: 0.0, categories: 0, zoom: ZoomRange::NONE };
}

/// An [`Entry`] as it is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Packed {
    pub edges: Edges,
    pub traits: Traits,
}

impl Packed {
    pub const NOTHING: Self = Self { edges: Edges::EMPTY, traits: Traits::NOTHING };

    /// Whether any query could return the entry.
    #[inline(always)]
    pub fn can_show(&self) -> bool {
        !self.edges.is_empty() && self.traits.categories != 0
    }
}

/// The point that [`Edges`] are measured from, as `[x, y, -x, -y]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Origin(pub [f64; 4]);

#[inline(always)]
fn signed_edges(bounds: Aabb) -> [f64; 4] {
    [bounds.min.x, bounds.min.y, -bounds.max.x, -bounds.max.y]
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
        let (exact, nearest) = (signed_edges(bounds), self.nearest(bounds).0);
        Edges(from_fn(|edge| {
            // `next_down` without its branches.
            let bits = nearest[edge].to_bits();
            let below = if nearest[edge] > 0.0 { bits - 1 } else { (bits | 1 << 31) + 1 };
            let is_inside = f64::from(nearest[edge]) + self.0[edge] > exact[edge];
            least(f32::from_bits(if is_inside { below } else { bits }), f32::MAX)
        }))
    }

    #[inline(always)]
    pub fn widen(&self, edges: Edges) -> Aabb {
        let [x0, y0, x1, y1] = from_fn(|edge| f64::from(edges.0[edge]) + self.0[edge]);
        Aabb::new(x0, y0, -x1, -y1)
    }

    #[inline(always)]
    pub fn pack(&self, Entry { bounds, margin, categories, zoom }: Entry) -> Packed {
        Packed { edges: self.narrow(bounds), traits: Traits { margin, categories, zoom } }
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
