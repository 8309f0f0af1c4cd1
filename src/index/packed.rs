//! Entries as they are stored: in f32, relative to an origin.

use std::array::from_fn;

use super::{Entry, ZoomRange};

/// The ratio of a box's distance to its size from which it is coarse.
pub(super) const COARSE: f32 = 65536.0;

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
    /// Contains no box, not even the empty one, and lies in none.
    pub const NO_WINDOW: Self = Self([f32::NAN; 4]);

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

    #[inline(always)]
    pub fn intersection(self, other: Self) -> Self {
        Self(from_fn(|edge| most(self.0[edge], other.0[edge])))
    }

    #[inline(always)]
    pub fn grown(self, margin: f32) -> Self {
        Self(self.0.map(|edge| edge - margin))
    }

    /// The width and height.
    #[inline(always)]
    pub fn size(self) -> [f32; 2] {
        from_fn(|axis| -(self.0[axis] + self.0[axis + 2]))
    }

    /// Zero for a box that is empty.
    #[inline(always)]
    pub fn area(self) -> f32 {
        let [width, height] = self.size();
        most(width, 0.0) * most(height, 0.0)
    }

    /// The width plus the height.
    #[inline(always)]
    pub fn span(self) -> f32 {
        let [width, height] = self.size();
        width + height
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
        self.0[0].abs().max(self.0[1].abs()) > COARSE * most(width, height) && !self.is_empty()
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

    #[inline(always)]
    pub fn of(&Entry { margin, categories, zoom, .. }: &Entry) -> Self {
        Self { margin, categories, zoom }
    }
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
