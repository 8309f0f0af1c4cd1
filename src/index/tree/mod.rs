//! The R-tree: nodes of sixteen boxes, always as tight as their contents.
//!
//! Node 0 is the top, whose lanes hold one balanced tree for each size class. Items that no query
//! can return are parked in leaves that hang from nothing.

mod class;
mod curve;
mod insert;
mod load;
mod regroup;
mod tile;

use std::array::from_fn;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
pub(super) use {insert::CONVOY, load::Staged};

use self::{
    class::{CLASSES, Classes},
    regroup::{Deck, SHORT_LIFE},
};
use super::{
    blocks::{Blocks, EdgeLanes, Spot, all_at_least, merge_all},
    lanes::{LANES, NONE, bytes, grow, ones, reserve},
    packed::{Edges, Packed, Traits, most},
};

pub(super) const TOP: usize = 0;
/// The class of the top, and of parking leaves.
const NO_CLASS: usize = CLASSES;
/// How far a box may stick out of what its leaf was made for, as a share of the span of that.
const SLACK: f32 = 0.08;

#[derive(Clone, Copy, Debug)]
pub(super) struct Meta {
    /// The revision of the last change at or below the node.
    pub stamp: u64,
    /// [`Spot::NOWHERE`] for the top, and for parking leaves and free nodes.
    pub parent: Spot,
    /// How far a leaf's boxes may drift before they must find another leaf.
    fence: Edges,
    /// How many more members may come or go before the node is regrouped.
    life: u16,
    /// Zero for a leaf.
    pub height: u8,
    class: u8,
}

impl Meta {
    #[inline]
    fn new(class: usize, height: u8) -> Self {
        let (parent, class) = (Spot::NOWHERE, class as u8);
        Self { stamp: 0, parent, fence: Edges::EVERYTHING, life: SHORT_LIFE, height, class }
    }
}

/// A box grown by a share of the size of its leaf.
#[inline(always)]
fn fence_around(edges: Edges, leaf: Edges) -> Edges {
    edges.grown(most(SLACK * leaf.span(), 0.0))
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
    for (lanes, edge) in blocks[spot.block()].iter_mut().zip(edges.0) {
        lanes.0[spot.lane()] = edge;
    }
    dirty[len] = spot.block() as u32;
    len + usize::from(!std::mem::replace(&mut is_dirty[spot.block()], true))
}

/// How boxes are grouped into leaves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Form {
    /// By place. A box that passes its leaf's fence finds another.
    Tight,
    /// As they last were by place, wherever they have gone since.
    Drifting,
    /// In paint order, as of the last load.
    Ordered,
}

/// A node where a walk starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Start {
    pub node: u32,
    pub height: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub blocks: Blocks,
    pub meta: Vec<Meta>,
    /// The root of each class, or its children if they are few; tallest first.
    pub starts: Vec<Start>,
    /// The merge of all entries that are not parked.
    pub summary: Packed,
    /// How many entries are not parked.
    pub len: usize,
    /// Whether some entry was given categories, or a zoom range, that a filter could refuse.
    pub has_categories: bool,
    pub has_zoom_ranges: bool,
    pub form: Form,
    /// Differs after every edit.
    pub revision: u64,
    /// How many times edits have read or written a node.
    pub touched: u64,
    /// The slots whose entries have a new spot, for the owner to drain.
    pub placed: Vec<(u32, Spot)>,
    classes: Classes,
    deck: Deck,
    /// Nodes whose lanes in their parents may be out of date.
    dirty: Vec<u32>,
    /// By node, whether it is among the `dirty`.
    is_dirty: Vec<bool>,
    /// By node, a bit for each child that was full when last seen. It only guides insertions.
    full: Vec<u16>,
    /// Nodes that may be due for regrouping.
    worn: Vec<u32>,
    /// Unused leaves and unused branches. Kept apart, the branches stay on a few pages of memory.
    free: [Vec<u32>; 2],
    /// The vacant lanes of parking leaves.
    parking: Vec<Spot>,
}

impl Tree {
    pub fn new() -> Self {
        Self {
            blocks: Blocks::default(),
            meta: Vec::new(),
            starts: Vec::new(),
            summary: Packed::NOTHING,
            len: 0,
            has_categories: false,
            has_zoom_ranges: false,
            form: Form::Tight,
            revision: 0,
            touched: 0,
            placed: Vec::new(),
            classes: Classes::default(),
            deck: Deck::default(),
            dirty: Vec::new(),
            is_dirty: Vec::new(),
            full: Vec::new(),
            worn: Vec::new(),
            free: Default::default(),
            parking: Vec::new(),
        }
    }

    /// Leaves only the top, and space for `nodes` nodes.
    fn reset(&mut self, nodes: usize, has_traits: bool) {
        self.blocks.reset(nodes, has_traits);
        self.meta.clear();
        self.is_dirty.clear();
        self.full.clear();
        self.placed.clear();
        self.parking.clear();
        [&mut self.dirty, &mut self.worn].into_iter().chain(&mut self.free).for_each(Vec::clear);
        (self.has_categories, self.has_zoom_ranges) = (false, false);
        reserve(&mut self.meta, nodes);
        reserve(&mut self.is_dirty, nodes);
        reserve(&mut self.full, nodes);
        let top = self.add_node(Meta::new(NO_CLASS, u8::MAX));
        self.touch(top);
    }

    pub fn bytes(&self) -> usize {
        let lists = [&self.dirty, &self.worn, &self.free[0], &self.free[1]]
            .map(bytes)
            .iter()
            .sum::<usize>();
        self.blocks.bytes()
            + bytes(&self.meta)
            + bytes(&self.placed)
            + bytes(&self.parking)
            + bytes(&self.is_dirty)
            + bytes(&self.full)
            + bytes(&self.starts)
            + self.deck.bytes()
            + lists
    }

    pub fn node_count(&self) -> usize {
        self.meta.len() - self.free[0].len() - self.free[1].len()
    }

    /// The nodes that hold the entries that are not parked.
    pub fn leaves(&self) -> impl Iterator<Item = usize> {
        let is_leaf = |meta: &Meta| meta.height == 0 && meta.parent != Spot::NOWHERE;
        self.meta.iter().enumerate().filter(move |(_, meta)| is_leaf(meta)).map(|(node, _)| node)
    }

    /// The merge of the size classes whose extents are finite.
    pub fn finite_extent(&self) -> Edges {
        let classes =
            ones(self.blocks.taken(TOP)).map(|class| self.blocks.edges(Spot::new(TOP, class)));
        classes.filter(|edges| edges.span().is_finite()).fold(Edges::EMPTY, Edges::merge)
    }

    /// The slot and the spot of every entry.
    #[inline]
    pub fn leaf_spots(&self) -> impl Iterator<Item = (u32, Spot)> {
        let nodes = self.meta.iter().zip(&*self.blocks.links).enumerate();
        nodes.filter(|(_, (meta, _))| meta.height == 0).flat_map(|(leaf, (_, links))| {
            let lanes = links.0.iter().enumerate().filter(|&(_, &slot)| slot != NONE);
            lanes.map(move |(lane, &slot)| (slot, Spot::new(leaf, lane)))
        })
    }

    #[inline]
    pub fn is_parked(&self, spot: Spot) -> bool {
        usize::from(self.meta[spot.block()].class) == NO_CLASS
    }

    /// Whether a box may be at this spot of the tree.
    #[inline]
    pub fn is_within_fence(&self, spot: Spot, edges: Edges) -> bool {
        self.is_loose() || self.meta[spot.block()].fence.contains(edges)
    }

    /// Whether boxes stay in their leaves however far they move.
    #[inline(always)]
    pub fn is_loose(&self) -> bool {
        self.form != Form::Tight
    }

    /// Makes ready to store an entry with these traits.
    #[inline(always)]
    pub fn admit(&mut self, traits: Traits) {
        if traits != Traits::PLAIN {
            self.has_categories |= traits.categories != Traits::PLAIN.categories;
            self.has_zoom_ranges |= traits.zoom != Traits::PLAIN.zoom;
            if !self.blocks.has_traits {
                self.blocks.add_traits();
            }
        }
    }

    /// Stores an entry where no query finds it.
    pub fn park(&mut self, entry: Packed, slot: u32) -> Spot {
        let spot = self.parking.pop().unwrap_or_else(|| {
            let leaf = self.add_node(Meta::new(NO_CLASS, 0));
            self.parking.extend((1..LANES).map(|lane| Spot::new(leaf, lane)));
            Spot::new(leaf, 0)
        });
        self.blocks.fill(spot, entry, slot);
        spot
    }

    /// Overwrites the boxes at some spots. In a tight tree, [`Self::find_strays`] must follow.
    pub fn rewrite(&mut self, spots: &[Spot], boxes: &[Edges]) {
        let mut len = self.dirty.len();
        self.dirty.resize(len + spots.len(), 0);
        let blocks = &mut *self.blocks.edges;
        let (dirty, is_dirty) = (self.dirty.as_mut_slice(), &mut self.is_dirty[..blocks.len()]);
        for (&spot, &edges) in spots.iter().zip(boxes) {
            len = overwrite(blocks, spot, edges, (dirty, is_dirty), len);
        }
        self.dirty.truncate(len);
    }

    /// Adds the spots of the entries of touched leaves that are past their fences, unless they
    /// come to more than `most`. Tells whether they did not.
    pub fn find_strays(&self, spots: &mut Vec<Spot>, most: usize) -> bool {
        let (blocks, meta) = (self.blocks.slices(), self.meta.as_slice());
        dispatch!(Level::new(), simd => {
            for &leaf in &self.dirty {
                let edges = blocks.load_edges(simd, leaf as usize);
                let is_within = all_at_least(edges, meta[leaf as usize].fence.0);
                if is_within.any_false() {
                    let lanes = ones((!is_within).to_bitmask() as u32);
                    lanes.for_each(|lane| spots.push(Spot::new(leaf as usize, lane)));
                    if spots.len() > most {
                        break;
                    }
                }
            }
        });
        spots.len() <= most
    }

    /// Takes out an entry, and gives it with its slot.
    #[inline(always)]
    pub fn remove(&mut self, spot: Spot) -> (Packed, u32) {
        let removed = (self.blocks.get(spot), self.blocks.link(spot));
        self.blocks.vacate(spot);
        if self.is_parked(spot) {
            self.parking.push(spot);
        } else {
            self.len -= 1;
            let parent = self.meta[spot.block()].parent;
            self.full[parent.block()] &= !(1 << parent.lane());
            self.touch(spot.block());
            self.wear(spot.block(), 1);
        }
        removed
    }

    /// Notes that the node's lanes have changed, for [`Self::settle`].
    #[inline(always)]
    pub fn touch(&mut self, node: usize) {
        if !std::mem::replace(&mut self.is_dirty[node], true) {
            self.dirty.push(node as u32);
        }
    }

    /// Ends an edit: refits and stamps what is above the touched nodes, and drops the empty ones.
    pub fn settle(&mut self) {
        dispatch!(Level::new(), simd => {
            // First in, first out, so that a parent is refitted once, after its children.
            let mut next = self.refit_plain_leaves(simd);
            while let Some(&node) = self.dirty.get(next) {
                self.refit(simd, node as usize);
                next += 1;
            }
        });
        self.touched += self.dirty.len() as u64;
        self.dirty.clear();
        self.revision = self.revision.wrapping_add(1);
    }

    /// A tight loop for what a batch leaves: it refits the first dirty nodes, four at a time, while
    /// they are leaves of bare boxes that keep their places. Gives how many it did.
    #[inline(always)]
    fn refit_plain_leaves<S: Simd>(&mut self, simd: S) -> usize {
        let (count, mut done) = (self.dirty.len(), 0);
        if self.blocks.has_traits || count < LANES {
            return 0;
        }
        self.dirty.resize(2 * count, 0);
        let (blocks, meta) = (&mut *self.blocks.edges, self.meta.as_mut_slice());
        let (dirty, is_dirty, mut len) =
            (self.dirty.as_mut_slice(), self.is_dirty.as_mut_slice(), count);
        while done + 4 <= count {
            let nodes: [usize; 4] = from_fn(|nth| dirty[done + nth] as usize);
            let summaries = [
                merge_all(simd, &blocks[nodes[0]]),
                merge_all(simd, &blocks[nodes[1]]),
                merge_all(simd, &blocks[nodes[2]]),
                merge_all(simd, &blocks[nodes[3]]),
            ];
            let is_plain = |nth: usize| {
                let meta = &meta[nodes[nth]];
                (meta.height == 0) & (meta.parent != Spot::NOWHERE) & !summaries[nth].is_empty()
            };
            if !(0..4).fold(true, |all, nth| all & is_plain(nth)) {
                break;
            }
            for (node, summary) in nodes.into_iter().zip(summaries) {
                (is_dirty[node], meta[node].stamp) = (false, self.revision);
                len = overwrite(blocks, meta[node].parent, summary, (dirty, is_dirty), len);
            }
            done += 4;
        }
        self.dirty.truncate(len);
        done
    }

    #[inline(always)]
    fn refit<S: Simd>(&mut self, simd: S, node: usize) {
        let meta = &mut self.meta[node];
        (self.is_dirty[node], meta.stamp) = (false, self.revision);
        let (parent, summary) = (meta.parent, self.blocks.summary(simd, node));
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
        } else {
            self.blocks.set(parent, summary);
            self.touch(parent.block());
        }
    }

    #[inline(always)]
    fn note_fullness<S: Simd>(&mut self, simd: S, node: usize, parent: Spot) {
        let is_full = self.blocks.links[node].load::<S, u32x16<S>>(simd).simd_ne(NONE).all_true();
        let bits = &mut self.full[parent.block()];
        *bits = *bits & !(1 << parent.lane()) | u16::from(is_full) << parent.lane();
    }

    #[inline(always)]
    fn find_starts<S: Simd>(&mut self, simd: S) {
        let blocks = self.blocks.slices();
        let taken = |node| blocks.load_links(simd, node).simd_ne(NONE).to_bitmask() as u32;
        self.starts.clear();
        for class in ones(taken(TOP)) {
            let node = blocks.links[TOP].0[class];
            let (height, children) = (self.meta[node as usize].height, taken(node as usize));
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

    /// Hangs a node from a lane, which takes its summary.
    #[inline(always)]
    fn attach<S: Simd>(&mut self, simd: S, node: usize, parent: Spot) {
        let summary = self.blocks.summary(simd, node);
        self.blocks.fill(parent, summary, node as u32);
        self.note_fullness(simd, node, parent);
        let meta = &mut self.meta[node];
        (meta.parent, meta.stamp) = (parent, self.revision);
        if meta.height == 0 && parent.block() != TOP && self.form == Form::Tight {
            meta.fence = fence_around(summary.edges, summary.edges);
        }
        self.touched += 1;
    }

    #[inline(always)]
    fn add_node(&mut self, meta: Meta) -> usize {
        let meta = Meta { stamp: self.revision, ..meta };
        if let Some(node) = self.free[usize::from(meta.height > 0)].pop() {
            self.meta[node as usize] = meta;
            node as usize
        } else {
            grow(&mut self.meta, 1, meta);
            grow(&mut self.is_dirty, 1, false);
            grow(&mut self.full, 1, 0);
            self.blocks.push()
        }
    }

    /// Frees a node whose lanes are vacant.
    fn free_node(&mut self, node: usize) {
        self.free[usize::from(self.meta[node].height > 0)].push(node as u32);
        self.meta[node] = Meta::new(NO_CLASS, 0);
    }

    /// Adds the top, which an index that never held anything does without.
    #[inline]
    pub fn ensure_top(&mut self) {
        if self.meta.is_empty() {
            self.reset(2, false);
        }
    }

    /// Whether every node is tight, knows its parent and is reached once.
    pub fn is_consistent(&self) -> bool {
        let summary = |node| dispatch!(Level::new(), simd => self.blocks.summary(simd, node));
        let (mut nodes, mut entries) = (0, 0);
        let mut stack = if self.meta.is_empty() { Vec::new() } else { vec![TOP] };
        while let Some(node) = stack.pop() {
            nodes += 1;
            let (meta, taken) = (self.meta[node], self.blocks.taken(node));
            let is_sound = |lane: usize| {
                let spot = Spot::new(node, lane);
                let (entry, link) = (self.blocks.get(spot), self.blocks.link(spot) as usize);
                if taken >> lane & 1 == 0 {
                    entry.edges == Edges::EMPTY
                } else if meta.height == 0 {
                    entry.can_show() && self.is_within_fence(spot, entry.edges)
                } else {
                    let child = self.meta[link];
                    (child.parent, entry) == (spot, summary(link))
                        && entry.can_show()
                        && (node == TOP || child.height + 1 == meta.height)
                }
            };
            if self.is_dirty[node] || !(0..LANES).all(is_sound) {
                return false;
            }
            let links = ones(taken).map(|lane| self.blocks.link(Spot::new(node, lane)) as usize);
            if meta.height == 0 { entries += links.count() } else { stack.extend(links) }
        }
        let parked = self.leaf_spots().filter(|&(_, spot)| self.is_parked(spot)).count();
        entries == self.len
            && nodes + (parked + self.parking.len()) / LANES == self.node_count()
            && (self.len == 0 || self.summary == summary(TOP))
            && (self.len == 0) == self.starts.is_empty()
    }
}
