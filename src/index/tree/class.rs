//! Size classes. Each has a tree of its own, so that a few large boxes cannot loosen the nodes of
//! many small ones.

use fearless_simd::{f32x16, prelude::*};

use crate::index::packed::{Edges, least, most};

/// Small; medium and large, each as squarish, wide and tall; and unbounded.
pub(in crate::index) const CLASSES: usize = 8;
/// How many times the bound of medium boxes exceeds that of small ones.
const MEDIUM: f32 = 8.0;
/// The least aspect ratio of wide and tall boxes.
const THIN: f32 = 8.0;
const UNBOUNDED: f32 = 1e30;

/// The size up to which a box is small.
#[derive(Clone, Copy, Debug)]
pub(super) struct Classes {
    small: f32,
}

impl Default for Classes {
    fn default() -> Self {
        Self { small: UNBOUNDED }
    }
}

impl Classes {
    /// Takes as small what is no larger than a typical box or leaf, whichever is more. There must be boxes.
    pub fn for_boxes(boxes: &[Edges]) -> Self {
        const SAMPLE: usize = 24;
        // Steps of the golden ratio keep clear of the period of any grid.
        let pick = |nth: u32| (u64::from(nth.wrapping_mul(0x9e37_79b9)) * boxes.len() as u64) >> 32;
        let picks = (0..256).map(|nth| boxes[pick(nth) as usize]);
        let mut picks = picks.filter(|edges| !edges.is_empty());
        let sample: [Edges; SAMPLE] = std::array::from_fn(|_| picks.next().unwrap_or(Edges::EMPTY));
        if sample[SAMPLE - 1].is_empty() {
            return Self::default();
        }
        let quartiles = |measure: &dyn Fn(Edges) -> f32| {
            let mut values = sample.map(measure);
            values.sort_unstable_by(f32::total_cmp);
            [1, 2, 3].map(|quartile| values[quartile * SAMPLE / 4])
        };
        let [width, height] = [0, 1].map(|axis| {
            let [low, _, high] = quartiles(&|edges| edges.middle().0[axis]);
            2.0 * (high - low)
        });
        let leaf = 4.0 * (width / boxes.len() as f32 * height).sqrt();
        let [_, thickness, _] = quartiles(&|edges| least(edges.size()[0], edges.size()[1]));
        let small = (2.0 * leaf).max(4.0 * thickness);
        if small > 0.0 { Self { small: small.min(UNBOUNDED) } } else { Self::default() }
    }

    /// A bit for each box of class 0.
    #[inline(always)]
    pub fn are_small<S: Simd>(self, [x0, y0, x1, y1]: [f32x16<S>; 4]) -> u16 {
        (x0 + x1).min(y0 + y1).simd_ge(-self.small).to_bitmask() as u16
    }

    #[inline(always)]
    pub fn of(self, edges: Edges) -> usize {
        let [width, height] = edges.size();
        let size = most(width, height);
        if size <= self.small {
            return 0;
        }
        let shape = usize::from(width > THIN * height) + 2 * usize::from(height > THIN * width);
        let bounded = 1 + shape + 3 * usize::from(size > MEDIUM * self.small);
        if size <= UNBOUNDED { bounded } else { CLASSES - 1 }
    }
}

/// What distances along x and y count for when boxes of a class are grouped. Wide boxes are best
/// stacked and tall ones set side by side.
#[inline(always)]
pub(super) fn weights(class: usize) -> [f32; 2] {
    const WEIGHTS: [[f32; 2]; CLASSES] = [
        [1.0, 1.0],
        [1.0, 1.0],
        [0.5, 1.0],
        [1.0, 0.5],
        [1.0, 1.0],
        [0.25, 1.0],
        [1.0, 0.25],
        [1.0, 1.0],
    ];
    WEIGHTS[class % CLASSES]
}
