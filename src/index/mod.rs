//! An editable index of boxes that answers in paint order.
//!
//! Put `(key, box)` pairs in an [`Index`], keep an [`IndexView`] for each camera, and ask which
//! keys a window sees. The manual's page `docs/index.md` has the design and the measured costs.

mod append;
mod blocks;
mod cells;
mod edit;
mod entry;
mod handle;
mod keys;
mod lanes;
mod lines;
mod network;
mod node;
mod origin;
mod packed;
mod query;
mod ruler;
mod scratch;
mod search;
mod sequence;
mod simd;
mod sort;
mod store;
mod tree;
mod upkeep;
mod view;

use std::fmt;

pub use self::{
    entry::{Entry, ZoomRange},
    handle::{Handle, Place},
    node::{Item, Node},
    query::{Order, Query},
    simd::{SimdLevel, simd_level},
    view::{Changes, IndexView},
};
use crate::Error;

/// Boxes in paint order, each with a key of the caller's.
///
/// Any `Copy` type can be the key; `u32` is fastest. Queries take `&self`, so several views can
/// ask at once, from several threads.
///
/// ```
/// use cull2d::{Aabb, Index, index::{IndexView, Place}};
///
/// let mut index = Index::new();
/// let card = index.insert(Place::Top, "card", Aabb::new(0.0, 0.0, 100.0, 60.0))?;
/// index.insert(Place::Below(card), "shadow", Aabb::new(-4.0, 0.0, 104.0, 70.0))?;
/// index.insert(Place::Top, "far away", Aabb::new(900.0, 0.0, 950.0, 50.0))?;
///
/// let (window, mut view) = (Aabb::new(0.0, 0.0, 640.0, 480.0), IndexView::new());
/// assert_eq!(index.query(window, &mut view), ["shadow", "card"]);
/// index.remove(card)?;
/// assert_eq!(index.query(window, &mut view), ["shadow"]);
/// # Ok::<(), cull2d::Error>(())
/// ```
pub struct Index<K: Copy + 'static = u32> {
    store: store::Store,
    keys: keys::Keys<K>,
}

/// The size of an [`Index`]'s tree and the work of its edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stats {
    /// The nodes in use.
    pub nodes: usize,
    /// How many times all edits so far have read or written a node.
    pub nodes_touched: u64,
}

impl<K: Copy + 'static> Index<K> {
    /// An empty index, which has not allocated.
    pub fn new() -> Self {
        Self { store: store::Store::new(), keys: keys::Keys::new(Vec::new()) }
    }

    /// How many items there are, hidden and empty ones too.
    #[inline]
    pub fn len(&self) -> usize {
        self.store.sequence.len
    }

    /// Whether there are no items.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The heap memory that the index holds, spare capacity included.
    pub fn bytes(&self) -> usize {
        self.store.bytes() + self.keys.bytes()
    }

    /// The size of the tree and the work of the edits so far.
    pub fn stats(&self) -> Stats {
        Stats { nodes: self.store.tree.node_count(), nodes_touched: self.store.tree.touched }
    }

    /// Every item, bottom first, hidden and empty ones too.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Handle, K)> {
        self.store.sequence.slots().map(|slot| self.pair_at(slot))
    }

    /// The merge of the entries that a query could return, with the box rounded outward. It is
    /// [`Entry::NOTHING`] if there are none, and costs the same at any size.
    #[inline]
    pub fn summary(&self) -> Entry {
        let store::Store { tree, origin, .. } = &self.store;
        if tree.len == 0 { Entry::NOTHING } else { origin.unpack(tree.summary) }
    }

    /// An item's key and entry.
    ///
    /// # Errors
    /// If the handle is stale.
    #[inline]
    pub fn get(&self, handle: Handle) -> Result<Item<K>, Error> {
        Ok(self.item_at(&self.store.tree, self.store.handles.find(handle)?))
    }

    /// Whether [`Self::set_hidden`] has hidden the item.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn is_hidden(&self, handle: Handle) -> Result<bool, Error> {
        self.store.handles.find(handle).map(|_| self.store.hidden.contains(&handle.id))
    }

    /// The item that is painted right after this one.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn above(&self, handle: Handle) -> Result<Option<(Handle, K)>, Error> {
        Ok(self.store.sequence.above(self.store.slot(handle)?).map(|slot| self.pair_at(slot)))
    }

    /// The item that is painted right before this one.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn below(&self, handle: Handle) -> Result<Option<(Handle, K)>, Error> {
        Ok(self.store.sequence.below(self.store.slot(handle)?).map(|slot| self.pair_at(slot)))
    }

    /// A number that sorts as the paint order does, until the next edit.
    ///
    /// # Errors
    /// If the handle is stale.
    #[inline]
    pub fn rank(&self, handle: Handle) -> Result<u64, Error> {
        Ok(self.store.sequence.position(self.store.slot(handle)?).into())
    }

    /// Checks every invariant, in time that grows with the index. It is meant for tests.
    ///
    /// # Errors
    /// Only if this crate has a bug; the text names the part that is broken.
    pub fn validate(&self) -> Result<(), Error> {
        self.store.validate()
    }

    #[inline]
    fn pair_at(&self, slot: u32) -> (Handle, K) {
        (self.store.handle_at(slot), self.keys[slot as usize])
    }
}

impl<K: Copy + 'static> Clone for Index<K> {
    fn clone(&self) -> Self {
        Self { store: self.store.clone().with_new_identity(), keys: self.keys.clone() }
    }
}

impl<K: Copy + 'static> Default for Index<K> {
    fn default() -> Self {
        Self::new()
    }
}

impl<K: Copy + 'static> fmt::Debug for Index<K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Index");
        fields.field("len", &self.len()).field("summary", &self.summary()).finish_non_exhaustive()
    }
}
