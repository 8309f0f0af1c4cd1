//! All of an index but its keys, and the edits that keep its three tables in step.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicU64, Ordering},
};

use super::{
    Entry, Handle, Place,
    blocks::Spot,
    handle::Handles,
    lanes::{LANES, NONE},
    packed::{Origin, Packed},
    sequence::{PAGE, Sequence},
    sort::Keyed,
    tree::{CONVOY, Staged, Tree},
};
use crate::{Aabb, Error};

/// The most entries at which a single edit may rebuild the tree, to fit its origin and its size
/// classes to a scene that is growing.
const YOUNG: usize = 4096;
/// Reinserting an entry costs about as much as loading this many.
pub(super) const LOADS_PER_INSERT: usize = 8;

/// Tells one index from all others, its clones among them.
#[derive(Debug)]
pub(super) struct Identity(pub u64);

impl Default for Identity {
    fn default() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Clone for Identity {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// An id leads to a spot in the tree, that to a slot in the order, and that back to the id.
#[derive(Clone, Debug)]
pub(super) struct Store {
    pub identity: Identity,
    pub origin: Origin,
    pub handles: Handles,
    pub tree: Tree,
    pub sequence: Sequence,
    pub hidden: BTreeSet<u32>,
    /// By id, the exact boxes that a young index had to round coarsely, in case the origin moves.
    coarse: BTreeMap<u32, Aabb>,
    /// How many entries the tree was last loaded with.
    loaded: usize,
}

impl Store {
    pub fn new() -> Self {
        let identity = Identity::default();
        // Far-apart revisions keep the stamps of separate indexes from coinciding.
        let tree = Tree::new(identity.0.wrapping_mul(0x9e37_79b9_7f4a_7c15));
        Self {
            identity,
            origin: Origin::default(),
            handles: Handles::default(),
            tree,
            sequence: Sequence::default(),
            hidden: BTreeSet::new(),
            coarse: BTreeMap::new(),
            loaded: 0,
        }
    }

    pub fn bytes(&self) -> usize {
        // B-trees do not tell their capacity; their nodes are at least half full.
        let sets =
            self.hidden.len() * size_of::<u32>() + self.coarse.len() * size_of::<(u32, Aabb)>();
        self.handles.bytes() + self.tree.bytes() + self.sequence.bytes() + 2 * sets
    }

    #[inline]
    pub fn slot(&self, handle: Handle) -> Result<u32, Error> {
        Ok(self.tree.blocks.link(self.handles.find(handle)?))
    }

    #[inline]
    pub fn handle_at(&self, slot: u32) -> Handle {
        self.handles.handle(self.sequence.ids[slot as usize])
    }

    /// The same place, named by slots.
    pub fn locate(&self, place: Place) -> Result<Place<u32>, Error> {
        Ok(match place {
            Place::Top => Place::Top,
            Place::Bottom => Place::Bottom,
            Place::Above(other) => Place::Above(self.slot(other)?),
            Place::Below(other) => Place::Below(self.slot(other)?),
        })
    }

    /// Points the leaves at the slots that the last edit of the order moved their items to.
    pub fn follow_moves(&mut self) {
        for &(_, to) in &self.sequence.moves {
            self.tree.blocks.set_link(self.handles.spot(self.sequence.ids[to as usize]), to);
        }
        self.tree.touched += self.sequence.moves.len() as u64;
    }

    /// Stores the entry of an item that has a slot and no spot.
    pub fn add(&mut self, id: u32, slot: u32, entry: Entry) {
        let packed = self.origin.pack(entry);
        self.tree.ensure_top();
        self.tree.admit(packed.traits);
        self.place(&[(packed, slot)]);
        // An edit that moved much of the order has done its share of work.
        self.finish(usize::from(self.sequence.moves.len() < LANES));
        self.review(id, entry.bounds, &packed);
    }

    /// Frees an item's id and spot, but not its slot.
    pub fn remove(&mut self, id: u32) {
        self.tree.remove(self.handles.spot(id));
        self.handles.release(id);
        self.hidden.remove(&id);
        self.coarse.remove(&id);
        self.finish(1);
    }

    pub fn update(&mut self, id: u32, entry: Entry) {
        let (spot, packed) = (self.handles.spot(id), self.origin.pack(entry));
        self.tree.admit(packed.traits);
        if self.tree.rewrite(spot, packed) {
            self.tree.settle();
        } else {
            self.relocate(&[id]);
        }
        self.review(id, entry.bounds, &packed);
    }

    /// Applies updates that are known to be valid.
    #[inline]
    pub fn update_many<E: Into<Entry> + Copy>(&mut self, updates: &[(Handle, E)]) {
        let bounds = |&(_, entry): &(Handle, E)| entry.into().bounds;
        if 2 * updates.len() > self.tree.len
            && let [first, .., last] | [first @ last] = updates
            && [first, &updates[updates.len() / 2], last]
                .into_iter()
                .any(|update| self.origin.narrow(bounds(update)).is_coarse())
            && let Some(origin) = self.origin.better_for(updates, bounds)
        {
            self.rebuild(self.stage(), Some(origin), &[]);
        }
        if !self.coarse.is_empty() {
            updates.iter().for_each(|(handle, _)| _ = self.coarse.remove(&handle.id));
        }
        let mut strays = smallvec::SmallVec::<[u32; CONVOY]>::new();
        for &(handle, entry) in updates {
            let packed = self.origin.pack(entry.into());
            self.tree.admit(packed.traits);
            if !self.tree.rewrite(self.handles.spot(handle.id), packed) {
                strays.push(handle.id);
            }
        }
        if strays.len() > CONVOY.max(self.sequence.len / LOADS_PER_INSERT) {
            self.rebuild(self.stage(), None, &[]);
        } else {
            self.relocate(&strays);
        }
    }

    /// Takes the items out of their leaves and puts them where they now belong.
    pub fn relocate(&mut self, ids: &[u32]) {
        let mut lifted = smallvec::SmallVec::<[(Packed, u32); CONVOY]>::with_capacity(ids.len());
        for &id in ids {
            // An id may be listed twice.
            let spot = self.handles.spot(id);
            if spot != Spot::NOWHERE {
                lifted.push(self.tree.remove(spot));
                self.handles.set_spot(id, Spot::NOWHERE);
            }
        }
        self.tree.settle();
        for convoy in lifted.chunks(CONVOY) {
            self.place(convoy);
            self.finish(convoy.len());
        }
    }

    /// Inserts or parks entries, each with its slot.
    fn place(&mut self, entries: &[(Packed, u32)]) {
        let mut shown = smallvec::SmallVec::<[(Packed, u32); CONVOY]>::new();
        for &(entry, slot) in entries {
            let is_shown = entry.can_show() && !self.is_hidden(slot);
            self.sequence.set_shown(slot, is_shown);
            if is_shown { shown.push((entry, slot)) } else { self.park(entry, slot) }
        }
        self.tree.insert(&shown);
    }

    #[inline]
    fn is_hidden(&self, slot: u32) -> bool {
        !self.hidden.is_empty() && self.hidden.contains(&self.sequence.ids[slot as usize])
    }

    fn park(&mut self, entry: Packed, slot: u32) {
        let spot = self.tree.park(entry, slot);
        self.handles.set_spot(self.sequence.ids[slot as usize], spot);
    }

    /// Settles the tree, makes up to `repairs` repairs, and records where items went.
    fn finish(&mut self, repairs: usize) {
        self.tree.settle();
        (0..repairs).take_while(|_| self.tree.repair()).for_each(drop);
        for (slot, spot) in self.tree.placed.drain(..) {
            self.handles.set_spot(self.sequence.ids[slot as usize], spot);
        }
    }

    /// Rebuilds a young index when the box just written shows its origin or its classes to be poor.
    #[inline]
    fn review(&mut self, id: u32, bounds: Aabb, packed: &Packed) {
        if self.sequence.len > YOUNG {
            self.coarse.clear();
        } else if packed.edges.is_coarse() {
            self.coarse.insert(id, bounds);
            self.review_origin();
        } else {
            self.coarse.remove(&id);
        }
        if self.sequence.len <= YOUNG && self.tree.len >= 4 * self.loaded.max(YOUNG / 64) {
            self.rebuild(self.stage(), None, &[]);
        }
    }

    fn review_origin(&mut self) {
        if 2 * self.coarse.len() > self.tree.len {
            let boxes: Vec<Aabb> = self.coarse.values().copied().collect();
            match self.origin.better_for(&boxes, |&bounds| bounds) {
                Some(origin) => self.rebuild(self.stage(), Some(origin), &[]),
                None => self.coarse.clear(),
            }
        }
    }

    fn stage(&self) -> Staged {
        self.tree.stage(self.sequence.ids.len())
    }

    /// Puts a batch on top and closes all holes, so that the items fill the first slots. `coarse`
    /// has the exact boxes of those that were rounded coarsely, by their new slots.
    pub fn append(&mut self, mut staged: Staged, coarse: &[(usize, Aabb)]) {
        let count = staged.edges.len();
        let mut ids = Vec::with_capacity((self.sequence.len + count).next_multiple_of(PAGE));
        if self.sequence.len > 0 {
            let (old, batch) = (self.stage(), std::mem::take(&mut staged));
            for slot in self.sequence.slots() {
                ids.push(self.sequence.ids[slot as usize]);
                staged.push(old.get(slot as usize));
            }
            (0..count).for_each(|nth| staged.push(batch.get(nth)));
        }
        self.handles.allocate_many(count, &mut ids);
        self.sequence = Sequence::compact(ids);
        let origin = (2 * coarse.len() > self.tree.len + count)
            .then(|| self.origin.better_for(coarse, |&(_, bounds)| bounds))
            .flatten();
        self.rebuild(staged, origin, coarse);
    }

    /// Loads the tree afresh. A new origin uses the `exact` boxes, by slot, and rounds the others
    /// a second time.
    fn rebuild(&mut self, mut staged: Staged, origin: Option<Origin>, exact: &[(usize, Aabb)]) {
        if let Some(origin) = origin {
            let old = std::mem::replace(&mut self.origin, origin);
            staged.edges.iter_mut().for_each(|edges| *edges = origin.narrow(old.widen(*edges)));
            let coarse = std::mem::take(&mut self.coarse);
            let ids = self.sequence.ids.iter().enumerate();
            let remembered = ids.filter_map(|(slot, id)| Some((slot, *coarse.get(id)?)));
            for (slot, bounds) in remembered.chain(exact.iter().copied()) {
                staged.edges[slot] = origin.narrow(bounds);
            }
        }
        let (mut shown, mut parked) = (Vec::with_capacity(self.sequence.len), Vec::new());
        for (chunk, ids) in self.sequence.ids.chunks(LANES).enumerate() {
            let mut bits = 0;
            for (lane, _) in ids.iter().enumerate().filter(|&(_, &id)| id != NONE) {
                let slot = (chunk * LANES + lane) as u32;
                if staged.get(slot as usize).can_show() && !self.is_hidden(slot) {
                    shown.push(Keyed { value: slot, key: 0 });
                    bits |= 1 << lane;
                } else {
                    parked.push(slot);
                }
            }
            self.sequence.shown[chunk] = bits;
        }
        self.loaded = shown.len();
        self.tree.load(&staged, shown);
        let (handles, ids) = (&mut self.handles, &self.sequence.ids);
        self.tree.leaf_spots().for_each(|(slot, spot)| handles.set_spot(ids[slot as usize], spot));
        parked.into_iter().for_each(|slot| self.park(staged.get(slot as usize), slot));
    }

    /// Names the first table that is at odds with itself or with the others.
    pub fn validate(&self) -> Result<(), Error> {
        let check = |holds: bool, rule| holds.then_some(()).ok_or(Error::Invalid(rule));
        check(self.sequence.is_consistent(), "the pages of the order are inconsistent")?;
        check(self.tree.is_consistent(), "the nodes of the tree are inconsistent")?;
        let leads_back = |(slot, spot): (u32, Spot)| {
            let is_shown = self.tree.blocks.get(spot).can_show() && !self.is_hidden(slot);
            self.handles.spot(self.sequence.ids[slot as usize]) == spot
                && self.sequence.is_shown(slot) == is_shown
                && self.tree.is_parked(spot) != is_shown
        };
        let shown = self.sequence.shown.iter().map(|bits| bits.count_ones() as usize);
        check(
            self.tree.leaf_spots().all(leads_back)
                && self.tree.leaf_spots().count() == self.sequence.len
                && shown.sum::<usize>() == self.tree.len,
            "the handles, the tree and the order disagree",
        )
    }
}
