//! The other indexes, each through its fastest interface, and the sorts that put their answers in
//! paint order.

use std::ops::ControlFlow;

use geo_index::rtree::{RTreeBuilder, RTreeIndex, sort::HilbertSort};
use parry2d::{
    bounding_volume::Aabb,
    math::Vector,
    partitioning::{Bvh, BvhBuildStrategy},
};
use rstar::{
    AABB,
    primitives::{GeomWithData, Rectangle},
};
use static_aabb2d_index::{StaticAABB2DIndex, StaticAABB2DIndexBuilder};

use super::data::Rect;

pub trait Peer {
    const NAME: &'static str;

    fn build(boxes: &[Rect]) -> Self;

    /// Replaces `hits.keys` by those of the boxes that touch the window, in any order.
    fn find(&self, window: Rect, hits: &mut Hits);
}

/// The buffers that queries reuse.
#[derive(Default)]
pub struct Hits {
    pub keys: Vec<u32>,
    stack: Vec<usize>,
    spare: Vec<u32>,
    counts: Vec<u32>,
}

#[derive(Clone, Copy)]
pub enum Sort {
    Radix,
    Comparison,
}

impl Hits {
    /// The peer's answer in paint order. All keys are below `limit`.
    #[inline]
    pub fn ordered(&mut self, peer: &impl Peer, window: Rect, sort: Sort, limit: usize) -> &[u32] {
        peer.find(window, self);
        match sort {
            Sort::Radix if self.keys.len() > 40 => {
                self.radix_sort(limit.next_power_of_two().ilog2())
            }
            _ => self.keys.sort_unstable(),
        }
        &self.keys
    }

    fn radix_sort(&mut self, bits: u32) {
        let passes = bits.div_ceil(if self.keys.len() < 400 { 8 } else { 11 });
        let width = bits.div_ceil(passes);
        self.spare.resize(self.keys.len(), 0);
        for pass in 0..passes {
            let digit = |key: u32| (key >> (pass * width)) as usize & ((1 << width) - 1);
            self.counts.clear();
            self.counts.resize(1 << width, 0);
            let (counts, spare) = (self.counts.as_mut_slice(), self.spare.as_mut_slice());
            self.keys.iter().for_each(|&key| counts[digit(key)] += 1);
            counts.iter_mut().fold(0, |sum, count| sum + std::mem::replace(count, sum));
            for &key in &self.keys {
                let next = &mut counts[digit(key)];
                spare[*next as usize] = key;
                *next += 1;
            }
            std::mem::swap(&mut self.keys, &mut self.spare);
        }
    }

    /// A plain loop with a branch, which is best when it is predictable.
    #[inline]
    pub fn filter(&mut self, list: &List, window: Rect) -> &[u32] {
        let limits = List::limits(window);
        self.keys.clear();
        let hits = list.0.iter().zip(0..).filter(|(edges, _)| are_within(edges, limits));
        self.keys.extend(hits.map(|(_, key): (_, u32)| key));
        &self.keys
    }

    /// A plain loop without one. Its speed hangs on where it lies in memory, so it runs at several
    /// degrees of unrolling.
    #[inline(never)]
    pub fn sweep<const UNROLL: usize>(&mut self, list: &List, window: Rect) -> &[u32] {
        self.keys.resize(list.0.len(), 0);
        let (keys, limits) = (self.keys.as_mut_slice(), List::limits(window));
        let (mut len, mut key) = (0, 0);
        let mut take = |edges: &Rect| {
            keys[len] = key;
            len += usize::from(are_within(edges, limits));
            key += 1;
        };
        let (groups, rest) = list.0.as_chunks::<UNROLL>();
        groups.iter().for_each(|group| group.iter().for_each(&mut take));
        rest.iter().for_each(take);
        &keys[..len]
    }
}

/// Boxes with their far edges negated, so that testing one compiles to one vector comparison.
pub struct List(Vec<Rect>);

impl List {
    pub fn new(boxes: &[Rect]) -> Self {
        Self(boxes.iter().map(|&[x0, y0, x1, y1]| [x0, y0, -x1, -y1]).collect())
    }

    /// Hidden from the optimiser, which would otherwise undo the negation.
    #[inline]
    fn limits([x0, y0, x1, y1]: Rect) -> Rect {
        std::hint::black_box([x1, y1, -x0, -y0])
    }
}

#[inline]
fn are_within(edges: &Rect, limits: Rect) -> bool {
    (0..4).fold(true, |all, edge| all & (edges[edge] <= limits[edge]))
}

pub type Geo = geo_index::rtree::RTree<f32>;

impl Peer for Geo {
    const NAME: &'static str = "geo-index";

    fn build(boxes: &[Rect]) -> Self {
        let mut builder = RTreeBuilder::new(boxes.len() as u32);
        boxes.iter().for_each(|&[x0, y0, x1, y1]| _ = builder.add(x0, y0, x1, y1));
        builder.finish::<HilbertSort>()
    }

    /// It has no search that takes a buffer.
    #[inline]
    fn find(&self, [x0, y0, x1, y1]: Rect, hits: &mut Hits) {
        hits.keys = self.search(x0, y0, x1, y1);
    }
}

pub type Static = StaticAABB2DIndex<f32>;

impl Peer for Static {
    const NAME: &'static str = "static_aabb2d_index";

    fn build(boxes: &[Rect]) -> Self {
        let mut builder = StaticAABB2DIndexBuilder::new(boxes.len());
        boxes.iter().for_each(|&[x0, y0, x1, y1]| _ = builder.add(x0, y0, x1, y1));
        builder.build().expect("the count is right")
    }

    #[inline]
    fn find(&self, [x0, y0, x1, y1]: Rect, Hits { keys, stack, .. }: &mut Hits) {
        keys.clear();
        self.visit_query_with_stack(x0, y0, x1, y1, &mut |key: usize| keys.push(key as u32), stack);
    }
}

pub type Rstar = rstar::RTree<GeomWithData<Rectangle<[f32; 2]>, u32>>;

pub fn rstar_item(key: u32, [x0, y0, x1, y1]: Rect) -> GeomWithData<Rectangle<[f32; 2]>, u32> {
    GeomWithData::new(Rectangle::from_corners([x0, y0], [x1, y1]), key)
}

impl Peer for Rstar {
    const NAME: &'static str = "rstar";

    fn build(boxes: &[Rect]) -> Self {
        Self::bulk_load(boxes.iter().zip(0..).map(|(&rect, key)| rstar_item(key, rect)).collect())
    }

    #[inline]
    fn find(&self, [x0, y0, x1, y1]: Rect, hits: &mut Hits) {
        hits.keys.clear();
        let _ = self.locate_in_envelope_intersecting_int(
            AABB::from_corners([x0, y0], [x1, y1]),
            |item| {
                hits.keys.push(item.data);
                ControlFlow::<()>::Continue(())
            },
        );
    }
}

#[inline]
pub fn parry_box([x0, y0, x1, y1]: Rect) -> Aabb {
    Aabb::new(Vector::new(x0, y0), Vector::new(x1, y1))
}

impl Peer for Bvh {
    const NAME: &'static str = "parry2d";

    fn build(boxes: &[Rect]) -> Self {
        Self::from_iter(BvhBuildStrategy::Binned, boxes.iter().copied().map(parry_box).enumerate())
    }

    #[inline]
    fn find(&self, window: Rect, hits: &mut Hits) {
        hits.keys.clear();
        hits.keys.extend(self.intersect_aabb(&parry_box(window)));
    }
}
