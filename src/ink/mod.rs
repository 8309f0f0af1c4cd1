//! How far paint reaches past geometry.
//!
//! A shape has three bounds, each holding the one before:
//!
//! | Bounds | Hold | Serve |
//! |---|---|---|
//! | [`Shape::geometry_bounds`](crate::Shape::geometry_bounds) | the outline | layout |
//! | [`Shape::stroke_bounds`](crate::Shape::stroke_bounds) | fill and stroke | selection |
//! | [`Shape::ink`](crate::Shape::ink) | those, shadows and blurs | culling |
//!
//! None needs a scene, so they also give the boxes for an [`Index`](crate::Index).

mod filter;
mod shape;
mod stroke;

use kurbo::{Affine, Point};

pub(crate) use filter::Reach;
pub use stroke::stroke_bounds;

use crate::Aabb;

/// How many pixels antialiasing and the widening of thin strokes may add to any box.
pub const ANTIALIAS_MARGIN: f64 = 1.0;

/// How many standard deviations a blur's ink reaches.
pub const BLUR_REACH: f64 = 3.0;

/// Where something may paint: a box, and a margin around it that does not scale.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Ink {
    /// The part that scales with the scene.
    pub bounds: Aabb,
    /// The part in screen pixels, beyond [`ANTIALIAS_MARGIN`].
    pub margin: f64,
}

impl Ink {
    /// No ink.
    pub const NONE: Self = Self { bounds: Aabb::EMPTY, margin: 0.0 };
    /// Ink that may be anywhere.
    pub const EVERYWHERE: Self = Self { bounds: Aabb::EVERYTHING, margin: 0.0 };

    #[inline]
    pub(crate) fn of_entry(entry: &crate::index::Entry) -> Self {
        Self { bounds: entry.bounds, margin: entry.margin.into() }
    }

    /// The box on the screen outside which no pixel is touched, antialiasing included.
    #[inline]
    pub fn on_screen(self, to_pixels: Affine) -> Aabb {
        self.bounds.transform(to_pixels).expand(self.margin + ANTIALIAS_MARGIN)
    }

    /// The ink in another space.
    #[inline]
    pub fn transform(self, transform: Affine) -> Self {
        Self { bounds: self.bounds.transform(transform), ..self }
    }

    /// Ink that holds both.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        Self { bounds: self.bounds.merge(other.bounds), margin: self.margin.max(other.margin) }
    }

    /// What is left inside `clip`.
    pub fn clip(self, clip: Aabb) -> Self {
        // A margin can reach in from outside at some zoom.
        if self.margin == 0.0 {
            self.bounds.intersection(clip).into()
        } else {
            self.nearest_in(clip)
        }
    }

    /// The part of `clip` that it covers or, failing that, lies nearest to.
    pub(crate) fn nearest_in(self, clip: Aabb) -> Self {
        if self.bounds.is_empty() || clip.is_empty() {
            return Aabb::EMPTY.into();
        }
        let nearest = |point: Point| {
            Point::new(point.x.clamp(clip.min.x, clip.max.x), point.y.clamp(clip.min.y, clip.max.y))
        };
        Self {
            bounds: Aabb { min: nearest(self.bounds.min), max: nearest(self.bounds.max) },
            ..self
        }
    }
}

impl From<Aabb> for Ink {
    #[inline]
    fn from(bounds: Aabb) -> Self {
        Self { bounds, margin: 0.0 }
    }
}

/// An entry for an [`Index`](crate::Index), with the margin for antialiasing added.
impl From<Ink> for crate::index::Entry {
    fn from(ink: Ink) -> Self {
        Self { margin: (ink.margin + ANTIALIAS_MARGIN) as f32, ..ink.bounds.into() }
    }
}
