use std::fmt;

use smallvec::SmallVec;

use super::{
    Entry, Handle, Index,
    blocks::Spot,
    lanes::{LANES, ones},
    tree::{TOP, Tree},
};
use crate::Aabb;

/// An item of an [`Index`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item<K> {
    /// The caller's key.
    pub key: K,
    /// The handle for edits.
    pub handle: Handle,
    /// The entry, with its box rounded outward to what the index stores.
    pub entry: Entry,
}

/// A read-only look at a node of the tree, for overlays and for walks that keep data of their own
/// about each node.
///
/// Leaves lie at different depths. Items that no query can return (hidden, with an empty box or
/// with no category) are under no node.
#[derive(Clone, Copy)]
pub struct Node<'a, K: Copy + 'static = u32> {
    index: &'a Index<K>,
    tree: &'a Tree,
    id: usize,
}

impl<K: Copy + 'static> Index<K> {
    /// The node above all others, unless no query can return anything.
    #[inline]
    pub fn root(&self) -> Option<Node<'_, K>> {
        let tree = self.store.tight_tree();
        let classes = (tree.len > 0).then(|| tree.blocks.taken(TOP))?;
        let first = Spot::new(TOP, classes.trailing_zeros() as usize);
        let id = if classes.is_power_of_two() { tree.blocks.link(first) as usize } else { TOP };
        Some(Node { index: self, tree, id })
    }

    #[inline]
    pub(super) fn item_at(&self, tree: &Tree, spot: Spot) -> Item<K> {
        let (store, blocks) = (&self.store, &tree.blocks);
        let slot = blocks.link(spot);
        let entry = store.origin.unpack(blocks.get(spot));
        Item { key: self.keys[slot as usize], handle: store.handle_at(slot), entry }
    }
}

impl<K: Copy + 'static> Node<'_, K> {
    /// A small number that no other node has at present, fit to index an array.
    #[inline]
    pub fn id(self) -> usize {
        self.id
    }

    /// A number that changes when an item under the node is added, removed, updated, reordered or
    /// given another key, when the node's children change, and when its id is reused. A batch of a fifth
    /// of the items may change it for every node.
    #[inline]
    pub fn stamp(self) -> u64 {
        self.tree.meta[self.id].stamp
    }

    /// The merge of the entries under the node.
    #[inline]
    pub fn summary(self) -> Entry {
        let (origin, tree) = (&self.index.store.origin, self.tree);
        let is_top = self.id == TOP;
        origin.unpack(if is_top {
            tree.summary
        } else {
            tree.blocks.get(tree.meta[self.id].parent)
        })
    }

    /// The least box that holds the boxes under the node, without their margins.
    #[inline]
    pub fn bounds(self) -> Aabb {
        self.summary().bounds
    }

    /// Whether the node holds items, and not nodes.
    #[inline]
    pub fn is_leaf(self) -> bool {
        self.tree.meta[self.id].height == 0
    }

    /// The nodes right under a branch, at most 16.
    #[inline]
    pub fn children(self) -> impl Iterator<Item = Self> {
        let blocks = &self.tree.blocks;
        self.spots(!self.is_leaf()).map(move |spot| Self { id: blocks.link(spot) as usize, ..self })
    }

    /// The items of a leaf, at most 16, in an order that holds while the stamp does.
    #[inline]
    pub fn items(self) -> impl Iterator<Item = Item<K>> {
        self.spots(self.is_leaf()).map(move |spot| self.index.item_at(self.tree, spot))
    }

    /// Reads what [`Self::items`] will, in loops so short that their cache misses overlap, and gives the keys.
    pub(crate) fn fetch_items(self) -> SmallVec<[K; LANES]> {
        let (store, blocks) = (&self.index.store, &self.tree.blocks);
        let slots: SmallVec<[u32; LANES]> =
            self.spots(self.is_leaf()).map(|spot| blocks.link(spot)).collect();
        let keys = slots.iter().map(|&slot| self.index.keys[slot as usize]).collect();
        let spots =
            slots.iter().map(|&slot| store.handles.spot(store.sequence.ids[slot as usize]).0);
        std::hint::black_box(spots.fold(0, u32::wrapping_add));
        keys
    }

    #[inline]
    fn spots(self, wanted: bool) -> impl Iterator<Item = Spot> {
        let taken = if wanted { self.tree.blocks.taken(self.id) } else { 0 };
        ones(taken).map(move |lane| Spot::new(self.id, lane))
    }
}

impl<K: Copy + 'static> fmt::Debug for Node<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Node").field("id", &self.id).field("bounds", &self.bounds()).finish()
    }
}
