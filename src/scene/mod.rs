//! The retained tree of groups and leaves, and its edits.
//!
//! Every group keeps its children's boxes in its own space: a short list, or an
//! [`Index`](crate::Index) once there are many. So a group moves, or is instanced, as one entry.
//! Each edit updates its ancestors at once; there is no step to call afterwards.

mod arena;
mod bounds;
mod changed;
mod children;
mod custom;
mod edit;
mod group;
mod item;
mod node;
mod propagate;
mod structure;

use std::collections::{BinaryHeap, VecDeque};
use std::sync::Arc;

use kurbo::Affine;

pub use arena::NodeId;
use arena::{Arena, unique_number};
pub(crate) use changed::Bookmark;
use changed::ChangedSlots;
pub(crate) use children::{ChildKey, Children};
pub use custom::{Custom, Painter};
pub use group::{Clip, ClipPart, Group, Instance, Mask, MaskKind};
pub use item::{At, Content, Item, Options};
pub(crate) use node::{GroupNode, Node, OpaqueSides, Stored};

use crate::Error;
use crate::ink::Ink;

/// A tree of groups and leaves, each carrying the host's key `K`.
///
/// ```
/// use cull2d::{Aabb, At, Camera, Custom, Group, Scene, View, kurbo::Affine};
///
/// let mut scene = Scene::new();
/// let page = scene.insert(At::top(scene.root()), "page", Group::new())?;
/// scene.insert(At::top(page), "title", Custom::new(Aabb::new(0.0, 0.0, 200.0, 40.0)))?;
///
/// let (camera, mut view) = (Camera::new([800, 600]), View::new());
/// assert_eq!(scene.cull(&camera, &mut view).stats().drawn, 1);
/// scene.set_transform(page, Affine::translate((5000.0, 0.0)))?;
/// assert_eq!(scene.cull(&camera, &mut view).stats().drawn, 0);
/// # Ok::<(), cull2d::Error>(())
/// ```
#[derive(Debug)]
pub struct Scene<K = ()> {
    arena: Arena<K>,
    root: NodeId,
    /// Tells this scene from others, for views and renderers that are handed several.
    identity: u64,
    revision: u64,
    log: ChangeLog,
    pending: BinaryHeap<propagate::Pending>,
    /// The options set lately, which nodes share.
    recent_options: VecDeque<Arc<Options>>,
    backdrop_count: usize,
}

/// The ink that recent edits changed, in scene units.
#[derive(Debug, Default)]
struct ChangeLog {
    changes: VecDeque<(u64, Ink)>,
    /// Changes up to this revision may have been forgotten.
    complete_after: u64,
}

impl ChangeLog {
    const CAPACITY: usize = 1024;

    fn record(&mut self, revision: u64, ink: Ink) {
        if ink.bounds.is_empty() {
            return;
        }
        if self.changes.len() == Self::CAPACITY {
            self.complete_after = self.changes.pop_front().map_or(0, |change| change.0);
        }
        self.changes.push_back((revision, ink));
    }
}

impl<K> Scene<K> {
    /// A scene with an empty root group.
    pub fn new() -> Self {
        Self::in_arena(Arena::new())
    }

    /// An empty scene that can be filled on another thread and then handed to [`Self::attach`],
    /// of this scene or of any other that was forked from it.
    pub fn fork(&self) -> Self {
        Self::in_arena(self.arena.fork())
    }

    fn in_arena(mut arena: Arena<K>) -> Self {
        let root = arena.insert(Node::new(None, Stored::Group(Box::default()), None));
        Self {
            arena,
            root,
            identity: unique_number(),
            revision: 0,
            log: ChangeLog::default(),
            pending: BinaryHeap::new(),
            recent_options: VecDeque::new(),
            backdrop_count: 0,
        }
    }

    /// The group that is drawn. It has no key, and cannot be moved or removed.
    pub fn root(&self) -> NodeId {
        self.root
    }

    /// A number that every edit raises.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Whether the handle names a node of this scene.
    pub fn contains(&self, node: NodeId) -> bool {
        self.arena.get(node).is_ok()
    }

    /// The node's key; `None` for the root and for a stale handle.
    pub fn key(&self, node: NodeId) -> Option<&K> {
        self.arena.get(node).ok()?.key.as_ref()
    }

    /// What the node is.
    pub fn content(&self, node: NodeId) -> Result<Content<'_>, Error> {
        Ok(self.arena.get(node)?.stored.content())
    }

    /// The node's options.
    pub fn options(&self, node: NodeId) -> Result<Options, Error> {
        Ok(*self.arena.get(node)?.options())
    }

    /// The node's group; `None` for the root and for a node that is set aside.
    pub fn parent(&self, node: NodeId) -> Result<Option<NodeId>, Error> {
        Ok(self.arena.get(node)?.parent().map(|slot| self.id_of(slot)))
    }

    /// A group's children, bottom first. Other nodes have none.
    pub fn children(&self, node: NodeId) -> Result<impl Iterator<Item = NodeId>, Error> {
        let group = self.arena.get(node)?.stored.as_group();
        Ok(group
            .into_iter()
            .flat_map(|group| group.children.keys())
            .map(|key| self.id_of(key.slot())))
    }

    /// The transform from the node's space to its group's.
    pub fn transform(&self, node: NodeId) -> Result<Affine, Error> {
        Ok(self.arena.get(node)?.stored.transform())
    }

    /// The transform from the space of the node's group to the scene's.
    pub fn parent_transform(&self, node: NodeId) -> Result<Affine, Error> {
        self.arena.get(node)?;
        Ok(self
            .ancestors(node.slot())
            .fold(Affine::IDENTITY, |inner, slot| self.node(slot).stored.transform() * inner))
    }

    /// The number of leaves under the root, hidden ones too, with an instance's counted each time.
    pub fn leaf_count(&self) -> u64 {
        self.leaves_under(self.root.slot())
    }

    /// About how many bytes the scene holds, leaving out paths, paints and what keys point to.
    pub fn bytes(&self) -> usize {
        self.arena.bytes() + self.arena.iter().map(|node| node.stored.heap_bytes()).sum::<usize>()
    }

    #[inline]
    pub(crate) fn node(&self, slot: u32) -> &Node<K> {
        self.arena.at(slot)
    }

    /// Reads some nodes in a loop so short that their cache misses overlap.
    #[inline]
    pub(crate) fn fetch(&self, slots: impl Iterator<Item = u32>) {
        let nodes = slots.map(|slot| self.node(slot));
        std::hint::black_box(
            nodes.fold(0, |sum, node| sum ^ node.version ^ u32::from(node.stored.is_branch())),
        );
    }

    pub(crate) fn get(&self, node: NodeId) -> Result<&Node<K>, Error> {
        self.arena.get(node)
    }

    #[inline]
    pub(crate) fn id_of(&self, slot: u32) -> NodeId {
        self.node(slot).id(slot)
    }

    /// The slots of the groups above a node, nearest first.
    pub(crate) fn ancestors(&self, slot: u32) -> impl Iterator<Item = u32> {
        std::iter::successors(self.node(slot).parent(), |&slot| self.node(slot).parent())
    }

    /// Puts the keys of siblings in the order of their sort keys, keeping ties as they are.
    pub(crate) fn sort_siblings(&self, keys: &mut [u32], scratch: &mut Vec<(f32, u32, u32)>) {
        scratch.clear();
        scratch.extend(
            (0..).zip(&*keys).map(|(at, &key)| (self.node(ChildKey(key).slot()).sort_key, at, key)),
        );
        scratch.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
        keys.iter_mut().zip(scratch).for_each(|(key, sorted)| *key = sorted.2);
    }

    pub(crate) fn identity(&self) -> u64 {
        self.identity
    }

    pub(crate) fn has_backdrops(&self) -> bool {
        self.backdrop_count > 0
    }

    /// The ink changed since `revision`, unless the log no longer reaches back so far.
    pub(crate) fn changes_since(&self, revision: u64) -> Option<impl Iterator<Item = Ink>> {
        let recent = self.log.changes.iter().rev().take_while(move |change| change.0 > revision);
        (revision >= self.log.complete_after).then(|| recent.map(|change| change.1))
    }
}

impl<K> Default for Scene<K> {
    fn default() -> Self {
        Self::new()
    }
}
