//! Adding entries one at a time.

use fearless_simd::{Level, dispatch, f32x16, mask32x16, prelude::*, u32x16};

use super::{Meta, TOP, Tree, class, fence_around, regroup::Member};
use crate::index::{
    blocks::Spot,
    lanes::{LANES, NONE, iota, ones},
    packed::{Edges, Packed},
};

/// The most entries that [`Tree::insert`] takes at once.
pub(in crate::index) const CONVOY: usize = 16;

/// What the distance to a node's middle counts for beside its growth. It settles ties, which keeps
/// the territories of overlapping nodes apart.
const CENTERING: f32 = 0.0001;
/// How much more a leaf with room may grow than a full one, as a share of that one's span.
const DETOUR: f32 = 1.5;
/// The growth, as a share of a twig's span, from which a better twig is looked for.
const MISFIT: f32 = 0.04;
/// The most nodes that are searched for a better twig.
const SEARCH: usize = 12;

impl Tree {
    /// Adds entries that can show, each with its slot. They descend side by side, so that their
    /// cache misses overlap.
    pub fn insert(&mut self, entries: &[(Packed, u32)]) {
        dispatch!(Level::new(), simd => self.insert_convoy(simd, entries));
    }

    #[inline(always)]
    fn insert_convoy<S: Simd>(&mut self, simd: S, entries: &[(Packed, u32)]) {
        let mut nodes = [TOP; CONVOY];
        let mut tallest = 0;
        for (node, (entry, _)) in nodes.iter_mut().zip(entries) {
            *node = self.root_for(self.classes.of(entry.edges));
            tallest = tallest.max(self.meta[*node].height);
        }
        for height in (1..=tallest).rev() {
            for (node, (entry, _)) in nodes.iter_mut().zip(entries) {
                if self.meta[*node].height == height {
                    let (parent, cost) = (*node, self.costs(simd, *node, entry.edges).reduce_min());
                    *node = self.child(parent, cost);
                    let span =
                        || self.blocks.edges(Spot::new(parent, cost as usize % LANES)).span();
                    if height == 2 && f32::from_bits(cost) > MISFIT * span() {
                        *node = self.better_twig(entry.edges, *node, cost);
                    }
                }
            }
        }
        self.touched += u64::from(tallest) * entries.len() as u64;
        self.len += entries.len();
        for (&leaf, &(entry, link)) in nodes.iter().zip(entries) {
            self.wear(leaf, 1);
            let fence = &mut self.meta[leaf].fence;
            if !fence.contains(entry.edges) {
                *fence = fence.merge(fence_around(entry.edges, *fence));
            }
            self.add(simd, leaf, Member { entry, link });
        }
    }

    #[inline(always)]
    fn root_for(&mut self, class: usize) -> usize {
        let spot = Spot::new(TOP, class);
        if self.blocks.link(spot) == NONE {
            let leaf = self.add_node(Meta { parent: spot, ..Meta::new(class, 0) });
            self.blocks.set_link(spot, leaf as u32);
        }
        self.blocks.link(spot) as usize
    }

    /// For each child, the bits of how badly it suits a box, with its lane in the lowest four. That
    /// is how much it would grow, far less how far its middle is, and whether it is a full leaf.
    #[inline(always)]
    fn costs<S: Simd>(&self, simd: S, node: usize, Edges(edges): Edges) -> u32x16<S> {
        let blocks = self.blocks.slices();
        let (lanes, weights) =
            (blocks.load_edges(simd, node), class::weights(self.meta[node].class.into()));
        let full = if self.meta[node].height == 1 { self.full[node] } else { 0 };
        let spans = (lanes[0] + lanes[2]) * -weights[0] + (lanes[1] + lanes[3]) * -weights[1];
        let mut cost = mask32x16::from_bitmask(simd, full.into())
            .select(spans * DETOUR, f32x16::splat(simd, 0.0));
        for axis in 0..2 {
            let (near, far) = (lanes[axis] - edges[axis], lanes[axis + 2] - edges[axis + 2]);
            cost += (near.max(0.0) + far.max(0.0) + (near - far).abs() * CENTERING) * weights[axis];
        }
        // As integers, the NaNs of unbounded boxes are merely large.
        let ranked = (cost.abs().to_bits() & !(LANES as u32 - 1)) | iota(simd);
        let links = blocks.load_links(simd, node);
        links.simd_eq(NONE).select(links, ranked)
    }

    #[inline(always)]
    fn child(&self, node: usize, cost: u32) -> usize {
        self.blocks.link(Spot::new(node, cost as usize % LANES)) as usize
    }

    /// Searches for a twig that costs less. Where nodes overlap, the greedy descent may have taken
    /// the one that has nothing near the box. No node grows less than its parent does.
    fn better_twig(&self, edges: Edges, mut twig: usize, mut least: u32) -> usize {
        let mut stack = smallvec::SmallVec::<[usize; 2 * LANES]>::new();
        stack.push(self.blocks.link(Spot::new(TOP, self.meta[twig].class.into())) as usize);
        dispatch!(Level::new(), simd => {
            for _ in 0..SEARCH {
                let Some(node) = stack.pop() else { break };
                let costs = self.costs(simd, node, edges);
                if self.meta[node].height > 2 {
                    let lanes = ones(costs.simd_lt(least).to_bitmask() as u32);
                    stack.extend(lanes.map(|lane| self.child(node, lane as u32)));
                } else if costs.reduce_min() < least {
                    least = costs.reduce_min();
                    twig = self.child(node, least);
                }
            }
        });
        twig
    }

    /// Puts a member in a node, splitting it and its ancestors while they are full.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, mut node: usize, mut member: Member) {
        loop {
            let vacant = self.blocks.slices().load_links(simd, node).simd_eq(NONE).to_bitmask();
            if vacant != 0 {
                self.put(Spot::new(node, vacant.trailing_zeros() as usize), member);
                self.note_fullness(simd, node, self.meta[node].parent);
                return self.touch(node);
            }
            (node, member) = self.split(node, member);
        }
    }
}
