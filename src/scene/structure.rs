//! Edits that change the tree's shape.

use super::children::Link;
use super::item::Position;
use super::{At, ChildKey, Item, Node, NodeId, Scene, Stored};
use crate::index::Place;
use crate::ink::Ink;
use crate::{Error, HashSet};

/// A group's slot, and a place among its children; `None` is aside.
type Destination = Option<(u32, Place<Link>)>;

impl<K> Scene<K> {
    /// Adds a node.
    pub fn insert(&mut self, at: At, key: K, item: impl Into<Item>) -> Result<NodeId, Error> {
        let destination = self.destination(at)?;
        let id = self.create(destination, key, item.into())?;
        self.link(destination, &[id]);
        self.settle();
        Ok(id)
    }

    /// Adds nodes, bottom first, many times faster than one by one. If one is refused, none is added.
    pub fn extend(
        &mut self,
        at: At,
        items: impl IntoIterator<Item = (K, impl Into<Item>)>,
    ) -> Result<Vec<NodeId>, Error> {
        let (destination, items) = (self.destination(at)?, items.into_iter());
        let mut ids = Vec::with_capacity(items.size_hint().0);
        for (key, item) in items {
            match self.create(destination, key, item.into()) {
                Ok(id) => ids.push(id),
                Err(error) => {
                    self.destroy(&ids.iter().map(|id| id.slot()).collect::<Vec<_>>());
                    return Err(error);
                }
            }
        }
        self.link(destination, &ids);
        self.settle();
        Ok(ids)
    }

    /// Takes over a scene that was made by [`Self::fork`]. Its root becomes a group with this key,
    /// and all its handles stay good. The nodes are not copied. A refused scene is handed back.
    ///
    /// ```
    /// use cull2d::{Aabb, At, Custom, Scene};
    ///
    /// let mut scene = Scene::new();
    /// let mut tile = scene.fork();
    /// let loader = std::thread::spawn(move || {
    ///     let road = tile.insert(At::top(tile.root()), "road", Custom::new(Aabb::new(0.0, 0.0, 9.0, 1.0)));
    ///     (tile, road.unwrap())
    /// });
    /// let (tile, road) = loader.join().unwrap();
    /// scene.attach(At::top(scene.root()), "tile", tile).unwrap();
    /// assert_eq!(scene.key(road), Some(&"road"));
    /// ```
    pub fn attach(&mut self, at: At, key: K, mut fork: Self) -> Result<NodeId, (Error, Box<Self>)> {
        let unrelated = Error::Invalid("only a scene made by `fork` can be attached");
        let destination = match self.destination(at) {
            Ok(destination) if self.arena.is_related(&fork.arena) => destination,
            refusal => return Err((refusal.err().unwrap_or(unrelated), Box::new(fork))),
        };
        self.arena.absorb(&mut fork.arena);
        self.backdrop_count += fork.backdrop_count;
        // Its groups' revisions must never be handed out again.
        self.revision = self.revision.max(fork.revision);
        self.arena.at_mut(fork.root.slot()).key = Some(key);
        self.link(destination, &[fork.root]);
        self.settle();
        Ok(fork.root)
    }

    /// Removes a node and all below it, and returns its key. That is refused while a group in it is
    /// instanced, or used as a mask, from outside it.
    pub fn remove(&mut self, node: NodeId) -> Result<K, Error> {
        self.movable(node)?;
        let mut slots = vec![node.slot()];
        let mut users = HashSet::<u32>::default();
        let mut next = 0;
        while let Some(&slot) = slots.get(next) {
            if let Some(group) = self.node(slot).stored.as_group() {
                slots.extend(group.children.keys().map(ChildKey::slot));
                users.extend(&group.users);
            }
            next += 1;
        }
        if !users.is_empty()
            && slots.iter().filter(|slot| users.contains(slot)).count() < users.len()
        {
            return Err(Error::Invalid(
                "the group is still instanced or used as a mask; remove those first",
            ));
        }
        self.unlink(node.slot());
        let key = self.arena.at_mut(node.slot()).key.take();
        self.destroy(&slots);
        self.settle();
        Ok(key.expect("only the root has no key"))
    }

    /// Moves a node to another place in the order, or to another group. It keeps its own transform.
    pub fn move_to(&mut self, node: NodeId, at: At) -> Result<(), Error> {
        self.movable(node)?;
        let destination = self.destination(at)?;
        if at == At::above(node) || at == At::below(node) {
            return Ok(());
        }
        let new_parent = destination
            .map(|(parent, _)| parent)
            .filter(|&parent| self.node(node.slot()).parent() != Some(parent));
        if self.node(node.slot()).stored.is_branch()
            && new_parent.is_some_and(|parent| self.is_drawn_by(parent, node.slot()))
        {
            return Err(Error::Cycle);
        }
        self.unlink(node.slot());
        self.link(destination, &[node]);
        self.settle();
        Ok(())
    }

    /// Swaps a node with the sibling just over it, if there is one.
    pub fn raise(&mut self, node: NodeId) -> Result<(), Error> {
        self.neighbour(node, true)?.map_or(Ok(()), |over| self.move_to(node, At::above(over)))
    }

    /// Swaps a node with the sibling just under it, if there is one.
    pub fn lower(&mut self, node: NodeId) -> Result<(), Error> {
        self.neighbour(node, false)?.map_or(Ok(()), |under| self.move_to(node, At::below(under)))
    }

    fn neighbour(&self, id: NodeId, over: bool) -> Result<Option<NodeId>, Error> {
        let node = self.arena.get(id)?;
        let slot = node
            .parent()
            .and_then(|parent| self.group(parent).children.neighbour(node.link(id.slot()), over));
        Ok(slot.map(|slot| self.id_of(slot)))
    }

    fn movable(&self, node: NodeId) -> Result<(), Error> {
        self.arena.get(node)?;
        (node != self.root)
            .then_some(())
            .ok_or(Error::Invalid("the root cannot be moved or removed"))
    }

    fn destination(&self, At(position): At) -> Result<Destination, Error> {
        let inside = |group: NodeId, place| match self.arena.get(group)?.stored {
            Stored::Group(_) => Ok(Some((group.slot(), place))),
            _ => Err(Error::Invalid("only a group can hold other nodes")),
        };
        let beside = |sibling: NodeId, place: fn(Link) -> Place<Link>| {
            let node = self.arena.get(sibling)?;
            let parent = node
                .parent()
                .ok_or(Error::Invalid("a node that is in no group has no siblings"))?;
            Ok(Some((parent, place(node.link(sibling.slot())))))
        };
        match position {
            Position::Top(group) => inside(group, Place::Top),
            Position::Bottom(group) => inside(group, Place::Bottom),
            Position::Above(sibling) => beside(sibling, Place::Above),
            Position::Below(sibling) => beside(sibling, Place::Below),
            Position::Aside => Ok(None),
        }
    }

    /// Whether drawing `outer` draws `inner`, as itself, a descendant, an instance or a mask.
    fn is_drawn_by(&self, inner: u32, outer: u32) -> bool {
        let (mut stack, mut seen) = (vec![inner], HashSet::default());
        while let Some(slot) = stack.pop() {
            if slot == outer {
                return true;
            }
            let node = self.node(slot);
            let users =
                node.stored.as_group().into_iter().flat_map(|group| group.users.iter().copied());
            stack
                .extend(node.parent().into_iter().chain(users).filter(|&above| seen.insert(above)));
        }
        false
    }

    /// Refuses an item that is malformed, or whose reference could not be drawn from `holder`.
    pub(super) fn admit(&self, item: &Item, holder: Option<u32>) -> Result<(), Error> {
        item.validate()?;
        let Some(reference) = item.reference() else { return Ok(()) };
        self.arena
            .get(reference)?
            .stored
            .as_group()
            .ok_or(Error::Invalid("only a group can be instanced or be a mask"))?;
        if holder.is_some_and(|holder| self.is_drawn_by(holder, reference.slot())) {
            Err(Error::Cycle)
        } else {
            Ok(())
        }
    }

    #[inline]
    fn create(&mut self, destination: Destination, key: K, item: Item) -> Result<NodeId, Error> {
        self.admit(&item, destination.map(|(parent, _)| parent))?;
        let options = item.options.and_then(|options| self.share(options));
        let id = self.arena.insert(Node::new(Some(key), Stored::new(item.content), options));
        if self.node(id.slot()).stored.is_branch() {
            self.register(id.slot(), true);
            self.summarize(id.slot());
        }
        Ok(id)
    }

    fn destroy(&mut self, slots: &[u32]) {
        slots.iter().for_each(|&slot| self.register(slot, false));
        slots.iter().for_each(|&slot| drop(self.arena.remove(slot)));
    }

    /// Enters a node in the lists that others keep of it, or strikes it out.
    pub(super) fn register(&mut self, slot: u32, present: bool) {
        let stored = &self.node(slot).stored;
        let (reference, backdrops) = (stored.reference(), usize::from(stored.has_backdrop()));
        self.backdrop_count =
            if present { self.backdrop_count + backdrops } else { self.backdrop_count - backdrops };
        if let Some(users) = reference.map(|reference| &mut self.group_mut(reference).users) {
            let _ = if present { users.insert(slot) } else { users.remove(&slot) };
        }
    }

    fn link(&mut self, destination: Destination, nodes: &[NodeId]) {
        let Some((parent, place)) = destination else { return };
        let group = self.group_mut(parent);
        let (mut children, mut totals) =
            (std::mem::take(&mut group.children), std::mem::take(&mut group.totals));
        let mut ink = Ink::NONE;
        let added = nodes.iter().map(|id| {
            let node = self.arena.at_mut(id.slot());
            node.set_parent(Some(parent));
            let summary = node.summary();
            totals.add(id.slot(), &summary);
            ink = ink.merge(summary.ink());
            (ChildKey(id.slot() | summary.marks), summary.entry)
        });
        let added: smallvec::SmallVec<[_; 1]> = added.collect();
        children.add(place, &added, |slot, handle| self.arena.at_mut(slot).handle = Some(handle));
        let group = self.group_mut(parent);
        (group.children, group.totals) = (children, totals);
        self.mark(parent, [Ink::NONE, ink]);
    }

    fn unlink(&mut self, slot: u32) {
        let node = self.node(slot);
        let Some(parent) = node.parent() else { return };
        let (link, summary) = (node.link(slot), node.summary());
        let group = self.group_mut(parent);
        group.children.remove(link);
        group.totals.remove(slot, &summary);
        self.arena.at_mut(slot).set_parent(None);
        self.mark(parent, [summary.ink(), Ink::NONE]);
    }
}
