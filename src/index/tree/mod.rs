//! The R-tree: nodes of sixteen boxes, always as tight as their contents.
//!
//! Node 0 is the top, whose lanes hold one balanced tree for each size class. Items that no query
//! can return are parked in leaves that hang from nothing.

mod class;
mod curve;
mod insert;
mod load;
mod regroup;

use fearless_simd::{Level, Simd, dispatch};
pub(super) use {insert::CONVOY, load::Staged};

use self::class::{CLASSES, Classes};
use super::{
    blocks::{Blocks, Spot},
    lanes::{LANES, NONE, bytes, grow, ones},
    packed::{Edges, Packed, Traits, most},
};

pub(super) const TOP: usize = 0;
/// The class of the top, and of parking leaves.
const NO_CLASS: usize = CLASSES;

#[derive(Clone, Copy, Debug)]
pub(super) struct Meta {
    /// The revision of the last change at or below the node.
    pub stamp: u64,
    /// [`Spot::NOWHERE`] for the top, and for parking leaves and free nodes.
    pub parent: Spot,
    /// The inverse of the step of the grid that bounds how far a leaf's boxes may drift.
    per_cell: f32,
    /// How much the children have changed since they were last regrouped.
    wear: u16,
    /// Zero for a leaf.
    pub height: u8,
    class: u8,
    /// Whether the node waits in [`Tree::dirty`].
    is_dirty: bool,
}

impl Meta {
    #[inline]
    fn new(class: usize, height: u8) -> Self {
        let (parent, class) = (Spot::NOWHERE, class as u8);
        Self { stamp: 0, parent, per_cell: 0.0, wear: 0, height, class, is_dirty: false }
    }
}

/// A node where a walk starts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Root {
    pub node: u32,
    pub height: u8,
}

#[derive(Clone, Debug)]
pub(super) struct Tree {
    pub blocks: Blocks,
    pub meta: Vec<Meta>,
    /// The root of each class, tallest first.
    pub roots: smallvec::SmallVec<[Root; CLASSES]>,
    /// The merge of all entries that are not parked.
    pub summary: Packed,
    /// How many entries are not parked.
    pub len: usize,
    /// Whether some entry was given categories, or a zoom range, that a filter could refuse.
    pub has_categories: bool,
    pub has_zoom_ranges: bool,
    /// Differs after every edit.
    pub revision: u64,
    /// How many times edits have read or written a node.
    pub touched: u64,
    /// The slots whose entries have a new spot, for the owner to drain.
    pub placed: Vec<(u32, Spot)>,
    classes: Classes,
    /// Nodes whose lanes in their parents may be out of date.
    dirty: Vec<u32>,
    /// Nodes that may be due for regrouping.
    worn: Vec<u32>,
    free: Vec<u32>,
    /// The vacant lanes of parking leaves.
    parking: Vec<Spot>,
}

impl Tree {
    pub fn new(revision: u64) -> Self {
        Self {
            blocks: Blocks::default(),
            meta: Vec::new(),
            roots: smallvec::SmallVec::new(),
            summary: Packed::NOTHING,
            len: 0,
            has_categories: false,
            has_zoom_ranges: false,
            revision,
            touched: 0,
            placed: Vec::new(),
            classes: Classes::default(),
            dirty: Vec::new(),
            worn: Vec::new(),
            free: Vec::new(),
            parking: Vec::new(),
        }
    }

    /// Leaves only the top, and space for `nodes` nodes.
    fn reset(&mut self, nodes: usize, has_traits: bool) {
        self.blocks.reset(nodes, has_traits);
        self.meta.clear();
        self.placed.clear();
        self.parking.clear();
        [&mut self.dirty, &mut self.worn, &mut self.free].into_iter().for_each(Vec::clear);
        (self.has_categories, self.has_zoom_ranges) = (false, false);
        let top = self.add_node(Meta::new(NO_CLASS, u8::MAX));
        self.touch(top);
    }

    pub fn bytes(&self) -> usize {
        let lists = [&self.dirty, &self.worn, &self.free].map(bytes).iter().sum::<usize>();
        self.blocks.bytes() + bytes(&self.meta) + bytes(&self.placed) + bytes(&self.parking) + lists
    }

    pub fn node_count(&self) -> usize {
        self.meta.len() - self.free.len()
    }

    /// The slot and the spot of every entry.
    #[inline]
    pub fn leaf_spots(&self) -> impl Iterator<Item = (u32, Spot)> {
        let nodes = self.meta.iter().zip(&self.blocks.links).enumerate();
        nodes.filter(|(_, (meta, _))| meta.height == 0).flat_map(|(leaf, (_, links))| {
            let lanes = links.0.iter().enumerate().filter(|&(_, &slot)| slot != NONE);
            lanes.map(move |(lane, &slot)| (slot, Spot::new(leaf, lane)))
        })
    }

    #[inline]
    pub fn is_parked(&self, spot: Spot) -> bool {
        usize::from(self.meta[spot.block()].class) == NO_CLASS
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

    /// Overwrites an entry, and tells whether it may stay in its leaf.
    ///
    /// It may unless it crosses a line of a grid about as coarse as the leaf. That bounds how far
    /// small steps can stretch a leaf, with no memory of where each box came from.
    #[inline(always)]
    pub fn rewrite(&mut self, spot: Spot, entry: Packed) -> bool {
        let Meta { per_cell, class, .. } = self.meta[spot.block()];
        let cells = |edges: Edges| {
            // Adding 1.5 × 2²³ rounds to a whole number on every CPU.
            edges.0.map(|edge| (edge * per_cell + 12_582_912.0).to_bits())
        };
        let is_near = cells(self.blocks.edges(spot)) == cells(entry.edges);
        self.blocks.set(spot, entry);
        self.touch(spot.block());
        is_near && usize::from(class) == self.classes.of(entry.edges) && entry.can_show()
    }

    /// Takes out an entry, and gives it with its slot.
    #[inline]
    pub fn remove(&mut self, spot: Spot) -> (Packed, u32) {
        let removed = (self.blocks.get(spot), self.blocks.link(spot));
        self.blocks.vacate(spot);
        if self.is_parked(spot) {
            self.parking.push(spot);
        } else {
            self.len -= 1;
            self.touch(spot.block());
            self.wear_parent(spot.block(), 1);
        }
        removed
    }

    /// Notes that the node's lanes have changed, for [`Self::settle`].
    #[inline(always)]
    pub fn touch(&mut self, node: usize) {
        if !std::mem::replace(&mut self.meta[node].is_dirty, true) {
            self.dirty.push(node as u32);
        }
    }

    /// Ends an edit: refits and stamps what is above the touched nodes, and drops the empty ones.
    pub fn settle(&mut self) {
        dispatch!(Level::new(), simd => {
            // First in, first out, so that a parent is refitted once, after its children.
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
        (meta.is_dirty, meta.stamp) = (false, self.revision);
        let (parent, summary) = (meta.parent, self.blocks.summary(simd, node));
        if parent == Spot::NOWHERE {
            if node == TOP {
                self.summary = summary;
                self.find_roots();
            }
        } else if summary.edges.is_empty() {
            self.blocks.vacate(parent);
            self.free_node(node);
            self.touch(parent.block());
            self.wear_parent(parent.block(), 1);
        } else if summary == self.blocks.get(parent) {
            self.stamp_from(parent);
        } else {
            self.blocks.set(parent, summary);
            self.touch(parent.block());
        }
    }

    #[inline(always)]
    fn stamp_from(&mut self, mut spot: Spot) {
        while let Some(meta) = self.meta.get_mut(spot.block())
            && meta.stamp != self.revision
        {
            (meta.stamp, spot) = (self.revision, meta.parent);
            self.touched += 1;
        }
    }

    fn find_roots(&mut self) {
        self.roots.clear();
        for class in ones(self.blocks.taken(TOP)) {
            let node = self.blocks.link(Spot::new(TOP, class));
            self.roots.push(Root { node, height: self.meta[node as usize].height });
        }
        self.roots.sort_unstable_by_key(|root| std::cmp::Reverse(root.height));
    }

    /// Hangs a node from a lane, which takes its summary.
    #[inline(always)]
    fn attach<S: Simd>(&mut self, simd: S, node: usize, parent: Spot) {
        let summary = self.blocks.summary(simd, node);
        self.blocks.fill(parent, summary, node as u32);
        let ([width, height], meta) = (summary.edges.size(), &mut self.meta[node]);
        (meta.parent, meta.stamp) = (parent, self.revision);
        // A finer grid than f32 can tell apart would overflow.
        let finest = 1e-20 + f32::EPSILON * (summary.edges.0[0].abs() + summary.edges.0[1].abs());
        meta.per_cell = 1.0 / most(width + height, finest);
        self.touched += 1;
    }

    #[inline(always)]
    fn add_node(&mut self, meta: Meta) -> usize {
        let meta = Meta { stamp: self.revision, ..meta };
        if let Some(node) = self.free.pop() {
            self.meta[node as usize] = meta;
            node as usize
        } else {
            grow(&mut self.meta, 1, meta);
            self.blocks.push()
        }
    }

    /// Frees a node whose lanes are vacant.
    fn free_node(&mut self, node: usize) {
        self.meta[node] = Meta::new(NO_CLASS, 0);
        self.free.push(node as u32);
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
                    entry.can_show() && self.classes.of(entry.edges) == usize::from(meta.class)
                } else {
                    let child = self.meta[link];
                    let is_root =
                        self.roots.contains(&Root { node: link as u32, height: child.height });
                    (child.parent, entry) == (spot, summary(link))
                        && entry.can_show()
                        && if node == TOP { is_root } else { child.height + 1 == meta.height }
                }
            };
            if meta.is_dirty || !(0..LANES).all(is_sound) {
                return false;
            }
            let links = ones(taken).map(|lane| self.blocks.link(Spot::new(node, lane)) as usize);
            if meta.height == 0 { entries += links.count() } else { stack.extend(links) }
        }
        let parked = self.leaf_spots().filter(|&(_, spot)| self.is_parked(spot)).count();
        entries == self.len
            && nodes + (parked + self.parking.len()) / LANES == self.node_count()
            && (self.len == 0 || self.summary == summary(TOP))
            && (self.len == 0) == self.roots.is_empty()
    }
}
