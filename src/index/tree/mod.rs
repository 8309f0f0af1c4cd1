//! The R-tree: nodes of sixteen boxes, always as tight as their contents.
//!
//! Node 0 is the top, whose lanes hold one balanced tree for each size class. Items that no query
//! can return are parked in leaves that hang from nothing.

mod class;
mod curve;
mod insert;
mod load;
mod refit;
mod regroup;
mod tile;

use fearless_simd::{Level, dispatch, prelude::*, u32x16};
pub(super) use {insert::CONVOY, load::Staged};

use self::{
    class::{CLASSES, Classes},
    regroup::{Deck, SHORT_LIFE},
};
use super::{
    blocks::{Blocks, Spot},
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

    #[inline(always)]
    fn note_fullness<S: Simd>(&mut self, simd: S, node: usize, parent: Spot) {
        let is_full = self.blocks.links[node].load::<S, u32x16<S>>(simd).simd_ne(NONE).all_true();
        let bits = &mut self.full[parent.block()];
        *bits = *bits & !(1 << parent.lane()) | u16::from(is_full) << parent.lane();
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
