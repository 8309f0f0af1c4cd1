//! Measuring edges in whole steps, which take fewer bits than f32.

use fearless_simd::{f32x4, prelude::*};

use super::packed::{Edges, least, most};

/// Even steps along both axes. Measuring rounds, but a greater edge never measures less.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Ruler {
    /// By edge, the value that measures zero, and the steps in a unit.
    pub middle: [f32; 4],
    pub scale: [f32; 4],
}

impl Ruler {
    /// A ruler with so many steps across a box, unless that is unbounded.
    pub fn across(range: Edges, steps: f32) -> Option<Self> {
        let [x, y] = range.size().map(|size| least(steps / most(size, 0.0), f32::MAX));
        (x > 0.0 && y > 0.0).then(|| Self { middle: range.middle().0, scale: [x, y, x, y] })
    }

    /// How many steps the values of an edge lie past the middle.
    #[inline(always)]
    pub fn measure<S: Simd, V: SimdFloat<S, Element = f32>>(&self, edge: usize, values: V) -> V {
        (values - self.middle[edge]) * self.scale[edge]
    }

    /// The same for the limit that each edge of a window sets to the opposite edge of a box.
    #[inline(always)]
    pub fn measure_limits<S: Simd>(&self, simd: S, window: Edges) -> f32x4<S> {
        (f32x4::load_array(simd, self.middle) - f32x4::load_array(simd, window.0))
            * f32x4::load_array(simd, self.scale)
    }
}
