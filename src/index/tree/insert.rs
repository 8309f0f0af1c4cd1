//! Adding entries one at a time.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::{Meta, TOP, Tree, class, regroup::Member};
use crate::index::{
    blocks::Spot,
    lanes::{LANES, NONE, iota},
    packed::{Edges, Packed},
};

/// The most entries that [`Tree::insert`] takes at once.
pub(in crate::index) const CONVOY: usize = 16;

impl Tree {
    /// Adds entries that can show, each with its slot. They descend side by side, so that their
    /// cache misses overlap.
    pub fn insert(&mut self, entries: &[(Packed, u32)]) {
        dispatch!(Level::new(), simd => {
            let mut nodes = [TOP; CONVOY];
            let mut tallest = 0;
            for (node, (entry, _)) in nodes.iter_mut().zip(entries) {
                *node = self.root_for(self.classes.of(entry.edges));
                tallest = tallest.max(self.meta[*node].height);
            }
            for _ in 0..tallest {
                for (node, (entry, _)) in nodes.iter_mut().zip(entries) {
                    if self.meta[*node].height > 0 {
                        *node = self.nearest_child(simd, *node, entry.edges);
                    }
                }
            }
            self.touched += u64::from(tallest) * entries.len() as u64;
            self.len += entries.len();
            for (&leaf, &(entry, link)) in nodes.iter().zip(entries) {
                self.wear_parent(leaf, 1);
                self.add(simd, leaf, Member { entry, link });
            }
        });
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

    /// The child that would grow least; of those that need not grow, the smallest.
    #[inline(always)]
    fn nearest_child<S: Simd>(&self, simd: S, node: usize, Edges(edges): Edges) -> usize {
        let lanes = self.blocks.load_edges(simd, node);
        let weights = class::weights(self.meta[node].class.into());
        let mut cost = f32x16::splat(simd, 0.0);
        for axis in 0..2 {
            let (near, far) = (lanes[axis], lanes[axis + 2]);
            let growth = (near - edges[axis]).max(0.0) + (far - edges[axis + 2]).max(0.0);
            cost += (growth - (near + far) * (1.0 / 64.0)) * weights[axis];
        }
        // As integers, the NaNs of unbounded boxes are merely large, and the lane can ride along.
        let ranked = (cost.abs().to_bits() & !(LANES as u32 - 1)) | iota(simd);
        let links = self.blocks.load_links(simd, node);
        let lane = links.simd_eq(NONE).select(links, ranked).reduce_min() as usize % LANES;
        self.blocks.link(Spot::new(node, lane)) as usize
    }

    /// Puts a member in a node, splitting it and its ancestors while they are full.
    #[inline(always)]
    fn add<S: Simd>(&mut self, simd: S, mut node: usize, mut member: Member) {
        loop {
            let vacant = self.blocks.load_links(simd, node).simd_eq(NONE).to_bitmask();
            if vacant != 0 {
                self.put(Spot::new(node, vacant.trailing_zeros() as usize), member);
                return self.touch(node);
            }
            (node, member) = self.split(node, member);
        }
    }
}
