//! Writing boxes in place, and making the nodes above them tight again.

use fearless_simd::{Level, dispatch, prelude::*};

use super::{Meta, Start, TOP, Tree};
use crate::index::{
    blocks::{EdgeLanes, Spot, all_at_least, load_edges, merge_all, merge_children},
    lanes::{ones, prefetch},
    packed::Edges,
};

/// A batch of one in so many boxes leaves hardly a leaf untouched.
const SWEEPING: usize = 5;
/// From one in so many, a loose tree is refitted sooner whole than leaf by leaf.
const SWEEPING_LOOSE: usize = 16;
/// How many leaves are fetched ahead, in a tree of so many nodes that it outgrows the cache.
const LEAD: usize = 12;
const CACHED_NODES: usize = 1024;

#[inline(always)]
fn write(blocks: &mut [EdgeLanes], spot: Spot, edges: Edges) {
    for (lanes, edge) in blocks[spot.block()].iter_mut().zip(edges.0) {
        lanes.0[spot.lane()] = edge;
    }
}

/// Writes a box and lists its node as dirty, after the first `len`. Gives the new length. This is
/// [`Tree::touch`] without its branch, which in a batch would be a toss of a coin.
#[inline(always)]
fn overwrite(
    blocks: &mut [EdgeLanes],
    spot: Spot,
    edges: Edges,
    (dirty, is_dirty): (&mut [u32], &mut [bool]),
    len: usize,
) -> usize {
    write(blocks, spot, edges);
    dirty[len] = spot.block() as u32;
    len + usize::from(!std::mem::replace(&mut is_dirty[spot.block()], true))
}

impl Tree {
    /// Notes that the node's lanes have changed, for [`Self::settle`].
    #[inline(always)]
    pub fn touch(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_dirty[node], true) {
            self.dirty.push(node as u32);
        }
    }

    /// Overwrites a box for each update. [`Self::find_strays`] must follow.
    #[inline(always)]
    pub fn rewrite<U>(&mut self, updates: &[U], read: impl Fn(&U) -> (Spot, Edges)) {
        let is_loose = self.is_loose();
        let blocks = &mut *self.blocks.edges;
        if updates.len() * if is_loose { SWEEPING_LOOSE } else { SWEEPING } >= self.len {
            for update in updates {
                let (spot, edges) = read(update);
                write(blocks, spot, edges);
            }
            return if is_loose { self.refit_twigs() } else { self.touch_leaves() };
        }
        let mut len = self.dirty.len();
        self.dirty.resize(len + updates.len().min(blocks.len()) + 1, 0);
        let (dirty, is_dirty) = (self.dirty.as_mut_slice(), &mut self.is_dirty[..blocks.len()]);
        for update in updates {
            let (spot, edges) = read(update);
            len = overwrite(blocks, spot, edges, (dirty, is_dirty), len);
        }
        self.dirty.truncate(len);
    }

    fn touch_leaves(&mut self) {
        let mut dirty = std::mem::take(&mut self.dirty);
        dirty.extend(self.leaves().filter(|&leaf| !self.is_dirty[leaf]).map(|leaf| leaf as u32));
        dirty.iter().for_each(|&leaf| self.is_dirty[leaf as usize] = true);
        self.dirty = dirty;
    }

    /// Refits all twigs from their leaves, and touches them. The leaves of a loose tree have no fences, and
    /// no caller sees their stamps.
    #[inline(never)]
    fn refit_twigs(&mut self) {
        dispatch!(Level::new(), simd => {
            for node in 0..self.meta.len() {
                let Meta { height, parent, .. } = self.meta[node];
                if height == 1 {
                    merge_children(simd, &mut self.blocks.edges, node, &self.blocks.links[node]);
                }
                if height == 1 || parent.block() == TOP {
                    self.touch(node);
                }
            }
        });
        self.touched += self.node_count() as u64;
    }

    /// Adds the spots of the entries of touched leaves that are past their fences, unless they come to
    /// more than `most`; then it gives false, and the tree must be loaded afresh. Leaves of bare boxes
    /// that have none are refitted on the way.
    pub fn find_strays(&mut self, spots: &mut Vec<Spot>, most: usize) -> bool {
        let (count, is_loose, has_traits) =
            (self.dirty.len(), self.is_loose(), self.blocks.has_traits);
        self.dirty.resize(2 * count, 0);
        let (blocks, revision) = (&mut *self.blocks.edges, self.revision);
        let (meta, is_dirty) = (&mut self.meta[..blocks.len()], &mut self.is_dirty[..blocks.len()]);
        let (leaves, parents) = self.dirty.split_at_mut(count);
        let (kept, added) = dispatch!(Level::new(), simd => {
            let (mut kept, mut added) = (0, 0);
            for nth in 0..count {
                if blocks.len() > CACHED_NODES && let Some(&later) = leaves.get(nth + LEAD) {
                    prefetch(meta, later as usize);
                    (0..4).for_each(|edge| prefetch(blocks.as_flattened(), 4 * later as usize + edge));
                }
                let leaf = leaves[nth] as usize;
                let (summary, meta) = (merge_all(simd, &blocks[leaf]), &mut meta[leaf]);
                let is_within = is_loose || meta.fence.contains(summary);
                if is_within && !has_traits && meta.parent != Spot::NOWHERE && !summary.is_empty() {
                    (is_dirty[leaf], meta.stamp) = (false, revision);
                    added = overwrite(blocks, meta.parent, summary, (parents, is_dirty), added);
                    continue;
                }
                leaves[kept] = leaf as u32;
                kept += 1;
                if !is_within {
                    let edges = load_edges(simd, &blocks[leaf]);
                    let lanes = ones((!all_at_least(edges, meta.fence.0)).to_bitmask() as u32);
                    lanes.for_each(|lane| spots.push(Spot::new(leaf, lane)));
                    if spots.len() > most {
                        break;
                    }
                }
            }
            (kept, added)
        });
        self.touched += (count - kept) as u64;
        self.dirty.copy_within(count..count + added, kept);
        self.dirty.truncate(kept + added);
        spots.len() <= most
    }

    /// Ends an edit: refits and stamps what is above the touched nodes, and drops the empty ones.
    pub fn settle(&mut self) {
        dispatch!(Level::new(), simd => {
            // First in, first out, so that a parent is mostly refitted once, after its children.
            let mut next = 0;
            while let Some(&node) = self.dirty.get(next) {
                self.refit(simd, node as usize);
                next += 1;
            }
        });
        self.touched += self.dirty.len() as u64;
        self.dirty.clear();
        self.revision = self.revision.wrapping_add(1);
    }

    #[inline(always)]
    fn refit<S: Simd>(&mut self, simd: S, node: usize) {
        let meta = &mut self.meta[node];
        (self.is_dirty[node], meta.stamp) = (false, self.revision);
        let (parent, height, summary) = (meta.parent, meta.height, self.blocks.summary(simd, node));
        if parent == Spot::NOWHERE {
            if node == TOP {
                self.summary = summary;
                self.find_starts(simd);
            }
        } else if summary.edges.is_empty() {
            self.blocks.vacate(parent);
            self.free_node(node);
            self.touch(parent.block());
            self.wear(parent.block(), 1);
        } else if height > 0 && parent.block() != TOP && self.blocks.get(parent) == summary {
            // For a leaf this would be hard to foresee, and a root's children may be starts.
            self.stamp_from(parent.block());
        } else {
            self.blocks.set(parent, summary);
            self.touch(parent.block());
        }
    }

    /// Stamps a node and those above it, up to one that is yet to be refitted.
    #[inline(always)]
    fn stamp_from(&mut self, mut node: usize) {
        while self.is_dirty.get(node) == Some(&false) {
            let meta = &mut self.meta[node];
            self.touched +=
                u64::from(std::mem::replace(&mut meta.stamp, self.revision) != self.revision);
            node = meta.parent.block();
        }
    }

    #[inline(always)]
    fn find_starts<S: Simd>(&mut self, simd: S) {
        let blocks = self.blocks.slices();
        self.starts.clear();
        for class in ones(blocks.taken(simd, TOP)) {
            let node = blocks.links[TOP].0[class];
            let (height, children) =
                (self.meta[node as usize].height, blocks.taken(simd, node as usize));
            // A few tests side by side take less time than two in a row.
            if height > 0 && children.count_ones() <= 6 {
                let links = &blocks.links[node as usize].0;
                self.starts.extend(
                    ones(children).map(|lane| Start { node: links[lane], height: height - 1 }),
                );
            } else {
                self.starts.push(Start { node, height });
            }
        }
        self.starts.sort_unstable_by_key(|start| std::cmp::Reverse(start.height));
    }
}
