//! Edits that change a node where it stands.

use std::sync::Arc;

use kurbo::Affine;

use super::item::Owned;
use super::propagate::Change;
use super::{Content, Item, NodeId, Options, Scene, Stored};
use crate::error::{self, Error};
use crate::{Group, Shape};

/// How many different options are remembered for sharing.
const RECENT_OPTIONS: usize = 16;

impl<K> Scene<K> {
    /// Replaces a node's content, and its options if the item has any. A group stays a group and
    /// keeps its children; any other node can become any but a group.
    pub fn replace(&mut self, node: NodeId, item: impl Into<Item>) -> Result<(), Error> {
        let item = item.into();
        if self.arena.get(node)?.stored.as_group().is_some()
            != matches!(item.content, Owned::Group(_))
        {
            return Err(Error::Invalid("a group can only replace, and be replaced by, a group"));
        }
        self.admit(&item, Some(node.slot()))?;
        self.edit(node, |scene, slot| {
            scene.register(slot, false);
            if let Some(options) = item.options {
                scene.arena.at_mut(slot).options = scene.share(options);
            }
            match (&mut scene.arena.at_mut(slot).stored, item.content) {
                (Stored::Group(stored), Owned::Group(group)) => stored.set(*group),
                (stored, content) => *stored = Stored::new(content),
            }
            scene.register(slot, true);
            scene.repaint(slot);
        })
    }

    /// Restyles or reshapes a shape.
    ///
    /// ```
    /// # use cull2d::{Aabb, At, Scene, Shape, peniko::Color};
    /// # let mut scene = Scene::new();
    /// # let square = scene.insert(At::top(scene.root()), (), Shape::new(Aabb::new(0.0, 0.0, 9.0, 9.0)))?;
    /// scene.update_shape(square, |shape| shape.fill(Color::BLACK).blur(1.0))?;
    /// assert_eq!(scene.bounds(), Aabb::new(-3.0, -3.0, 12.0, 12.0));
    /// # Ok::<(), cull2d::Error>(())
    /// ```
    pub fn update_shape(
        &mut self,
        node: NodeId,
        change: impl FnOnce(Shape) -> Shape,
    ) -> Result<(), Error> {
        let Content::Shape(shape) = self.content(node)? else {
            return Err(Error::Invalid("the node is not a shape"));
        };
        self.replace(node, change(shape.clone()))
    }

    /// Changes a group's settings.
    pub fn update_group(
        &mut self,
        node: NodeId,
        change: impl FnOnce(Group) -> Group,
    ) -> Result<(), Error> {
        let Content::Group(group) = self.content(node)? else {
            return Err(Error::Invalid("the node is not a group"));
        };
        self.replace(node, change(group.clone()))
    }

    /// Sets the transform from a node's space to its group's. For a group of any size, that costs
    /// what it does for a leaf, and no mesh is made anew.
    pub fn set_transform(&mut self, node: NodeId, transform: Affine) -> Result<(), Error> {
        error::finite_transform(transform)?;
        self.edit(node, |scene, slot| scene.place(slot, transform))
    }

    /// Sets many transforms, faster than one by one. If one is refused, none is set.
    pub fn set_transforms(&mut self, moves: &[(NodeId, Affine)]) -> Result<(), Error> {
        for &(node, transform) in moves {
            self.arena.get(node)?;
            error::finite_transform(transform)?;
        }
        let change = |&(node, transform): &(NodeId, Affine)| {
            self.change(node.slot(), |scene, slot| scene.place(slot, transform))
        };
        let mut changes: Vec<_> = moves.iter().map(change).collect();
        // Stable, so that two moves of one node stay in order.
        changes.sort_by_cached_key(|change| self.node(change.slot).parent());
        let mut rest = &changes[..];
        while let Some(first) = rest.first() {
            let parent = self.node(first.slot).parent();
            let siblings;
            (siblings, rest) = rest
                .split_at(rest.partition_point(|change| self.node(change.slot).parent() == parent));
            self.publish(siblings);
        }
        self.settle();
        Ok(())
    }

    /// Sets a node's options.
    pub fn set_options(&mut self, node: NodeId, options: Options) -> Result<(), Error> {
        options.validate()?;
        self.edit(node, |scene, slot| scene.arena.at_mut(slot).options = scene.share(options))
    }

    /// Hides or shows a node, and all below it.
    pub fn set_hidden(&mut self, node: NodeId, hidden: bool) -> Result<(), Error> {
        self.set_options(node, self.options(node)?.with_hidden(hidden))
    }

    /// Sets the number by which a [sorted](Group::sort_children) group orders this child. It starts at 0.
    pub fn set_sort_key(&mut self, node: NodeId, sort_key: f32) -> Result<(), Error> {
        error::finite("a sort key", [sort_key.into()])?;
        self.arena.get(node)?;
        let stored = self.arena.at_mut(node.slot());
        // Adding zero makes -0 tie with 0.
        stored.sort_key = sort_key + 0.0;
        if let (Some(parent), ink) = (stored.parent(), stored.summary().ink()) {
            self.mark(parent, [ink, crate::ink::Ink::NONE]);
        }
        self.settle();
        Ok(())
    }

    /// Says that the host now paints this node differently, within the same bounds. It counts as
    /// damage, and cached pictures of it are dropped.
    pub fn mark_repainted(&mut self, node: NodeId) -> Result<(), Error> {
        self.edit(node, Self::repaint)
    }

    fn edit(&mut self, node: NodeId, apply: impl FnOnce(&mut Self, u32)) -> Result<(), Error> {
        self.arena.get(node)?;
        let change = self.change(node.slot(), apply);
        self.publish(&[change]);
        self.settle();
        Ok(())
    }

    fn change(&mut self, slot: u32, apply: impl FnOnce(&mut Self, u32)) -> Change {
        let old = self.node(slot).summary();
        apply(self, slot);
        Change::whole(slot, old, self.summarize(slot))
    }

    fn repaint(&mut self, slot: u32) {
        let node = self.arena.at_mut(slot);
        node.version = node.version.wrapping_add(1);
        if let Stored::Group(group) = &mut node.stored {
            group.revision = self.revision + 1;
        }
    }

    fn place(&mut self, slot: u32, transform: Affine) {
        let stored = &mut self.arena.at_mut(slot).stored;
        match stored {
            Stored::Simple(shape) => {
                *stored = Stored::new(Owned::Shape(shape.clone().transform(transform)))
            }
            Stored::Measured(measured) => {
                measured.shape.set_placement(transform);
                measured.ink = measured.shape.ink(Affine::IDENTITY);
            }
            Stored::Custom(custom) => custom.set_placement(transform),
            Stored::Group(group) => group.group.transform = transform,
            Stored::Instance(instance) => instance.instance.transform = transform,
        }
    }

    /// Most nodes have the default options, and the rest mostly have their neighbours'.
    pub(super) fn share(&mut self, options: Options) -> Option<Arc<Options>> {
        if options == Options::DEFAULT {
            return None;
        }
        if !self.recent_options.iter().any(|recent| **recent == options) {
            self.recent_options.truncate(RECENT_OPTIONS - 1);
            self.recent_options.push_front(Arc::new(options));
        }
        self.recent_options.iter().find(|recent| ***recent == options).cloned()
    }
}
