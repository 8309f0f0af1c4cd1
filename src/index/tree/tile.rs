//! Cutting a few thousand boxes at most into compact groups of equal count.

use std::ops::Range;

use fearless_simd::{Level, Simd, dispatch};

use crate::index::{
    lanes::{OVERHANG, bytes},
    packed::{Edges, least, most},
    sort::sort_distinct,
};

/// The bits of a word that number a box. The others hold its position along an axis.
const NUMBER_BITS: u32 = 12;
const STEPS: f32 = (1 << (30 - NUMBER_BITS)) as f32;

/// The part of `range` that falls to some of `count` equal groups.
#[inline]
pub(super) fn share(range: &Range<usize>, groups: Range<usize>, count: usize) -> Range<usize> {
    let at = |group: usize| range.start + group * range.len() / count;
    at(groups.start)..at(groups.end)
}

#[derive(Clone, Debug, Default)]
pub(super) struct Tiling {
    /// The numbers of the boxes, a group after another.
    pub order: Vec<u32>,
    middles: Vec<Edges>,
    words: Vec<u32>,
}

impl Tiling {
    pub fn bytes(&self) -> usize {
        bytes(&self.order) + bytes(&self.middles) + bytes(&self.words)
    }

    pub fn start(&mut self, boxes: impl Iterator<Item = Edges>) {
        self.middles.clear();
        self.middles.extend(boxes.map(Edges::middle));
        debug_assert!(self.middles.len() <= 1 << NUMBER_BITS);
        self.order.clear();
        self.order.extend(0..self.middles.len() as u32);
        self.words.resize(self.middles.len() + OVERHANG, 0);
    }

    /// Arranges a range of the order so that each [`share`] of it is compact: cuts it into strips
    /// across its longer axis, and each strip into tiles.
    pub fn cut(&mut self, range: &Range<usize>, count: usize, weights: [f32; 2]) {
        if count < 2 {
            return;
        }
        // A sample tells the extent well enough, and what lies beyond it sorts to the ends.
        let sample = self.order[range.clone()].iter().step_by(1 + range.len() / 64);
        let extent = sample.fold(Edges::EMPTY, |all, &nth| all.merge(self.middles[nth as usize]));
        let size = extent.size();
        let weighted = [size[0] * weights[0], size[1] * weights[1]];
        let long = usize::from(weighted[1] > weighted[0]);
        let aspect = weighted[long] / weighted[1 - long];
        let strips = (((count as f32 * aspect).sqrt() + 0.5) as usize).clamp(1, count);
        self.sort(range.clone(), extent, long);
        for strip in 0..strips {
            let groups = share(&(0..count), strip..strip + 1, strips);
            if groups.len() > 1 {
                self.sort(share(range, groups, count), extent, 1 - long);
            }
        }
    }

    fn sort(&mut self, range: Range<usize>, extent: Edges, axis: usize) {
        let (order, words, middles) =
            (&mut self.order[range], self.words.as_mut_slice(), self.middles.as_slice());
        let size = extent.size()[axis];
        let (start, scale) = (extent.0[axis] - size, STEPS / 3.0 / size);
        dispatch!(Level::new(), simd => {
            for (word, &nth) in words.iter_mut().zip(order.iter()) {
                let along = most(least((middles[nth as usize].0[axis] - start) * scale, STEPS), 0.0);
                // Adding 2²³ leaves the whole part in the low bits.
                *word = ((along + 8_388_608.0).to_bits() & 0x7f_ffff) << NUMBER_BITS | nth;
            }
            sort_distinct(simd.level(), words, order.len());
            order.iter_mut().zip(words.iter()).for_each(|(nth, word)| *nth = word % (1 << NUMBER_BITS));
        });
    }
}
