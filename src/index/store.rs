//! All of an index but its keys, and the edits that keep its three tables in step.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::atomic::{AtomicU64, Ordering},
};

use fearless_simd::{Level, dispatch};

use super::{
    Entry, Handle, Place,
    blocks::Spot,
    cells::{Cells, LazyCells},
    handle::Handles,
    lanes::{LANES, NONE, bytes, prefetch},
    origin::Origin,
    packed::{Edges, Packed, Traits},
    sequence::{PAGE, Sequence},
    tree::{CONVOY, Form, Staged, Tree},
    upkeep::Upkeep,
};
use crate::{Aabb, Error};

/// The most entries at which a single edit may rebuild the tree, to fit its origin and its size
/// classes to a scene that is growing.
const YOUNG: usize = 4096;
/// Reinserting an entry costs about as much as loading this many.
pub(super) const LOADS_PER_INSERT: usize = 8;
/// How many updates of a batch are fetched ahead.
const LEAD: usize = 48;

/// An id leads to a spot in the tree, that to a slot in the order, and that back to the id.
#[derive(Clone, Debug)]
pub(super) struct Store {
    /// Tells this index from all others, its clones among them.
    pub identity: u64,
    pub origin: Origin,
    pub handles: Handles,
    pub tree: Tree,
    pub sequence: Sequence,
    pub hidden: BTreeSet<u32>,
    /// By id, the exact boxes that a young index had to round coarsely, in case the origin moves.
    coarse: BTreeMap<u32, Aabb>,
    /// How many entries the tree was last loaded with.
    loaded: usize,
    /// Scratch space for the spots of the entries that a batch has moved far.
    strays: Vec<Spot>,
    upkeep: Upkeep,
    cells: LazyCells,
}

impl Store {
    pub fn new() -> Self {
        Self {
            identity: 0,
            origin: Origin::default(),
            handles: Handles::default(),
            tree: Tree::new(),
            sequence: Sequence::default(),
            hidden: BTreeSet::new(),
            coarse: BTreeMap::new(),
            loaded: 0,
            strays: Vec::new(),
            upkeep: Upkeep::default(),
            cells: LazyCells::default(),
        }
        .with_new_identity()
    }

    pub fn with_new_identity(mut self) -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        self.identity = NEXT.fetch_add(1, Ordering::Relaxed);
        // Far-apart revisions keep the stamps of separate indexes from coinciding.
        self.tree.revision = self.identity.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self
    }

    pub fn bytes(&self) -> usize {
        // B-trees do not tell their capacity; their nodes are at least half full.
        let sets =
            self.hidden.len() * size_of::<u32>() + self.coarse.len() * size_of::<(u32, Aabb)>();
        self.handles.bytes()
            + self.tree.bytes()
            + self.upkeep.tight.get().map_or(0, |tight| tight.bytes())
            + self.cells.bytes()
            + self.sequence.bytes()
            + bytes(&self.strays)
            + 2 * sets
    }

    #[inline]
    pub fn slot(&self, handle: Handle) -> Result<u32, Error> {
        Ok(self.tree.blocks.link(self.handles.find(handle)?))
    }

    #[inline]
    pub fn handle_at(&self, slot: u32) -> Handle {
        self.handles.handle(self.sequence.ids[slot as usize])
    }

    pub fn edges_at(&self, slot: u32) -> Edges {
        self.tree.blocks.edges(self.handles.spot(self.sequence.ids[slot as usize]))
    }

    /// The map of the entries, if queries have made one since the last edit.
    #[inline(always)]
    pub fn cells(&self) -> Option<&Cells> {
        self.cells.get()
    }

    /// Notes that a query has marked so many slots one by one.
    pub fn count_marks(&self, marks: usize, scratch: &mut [u32]) {
        self.cells.count_marks(marks, &self.tree, &self.sequence, scratch);
    }

    /// The tree for a query to walk.
    #[inline(always)]
    pub fn tree_to_walk(&self) -> &Tree {
        self.upkeep.tree_to_walk(&self.tree, || self.tight_twin())
    }

    pub fn tight_tree(&self) -> &Tree {
        self.upkeep.tight_tree(&self.tree, || self.tight_twin())
    }

    #[cold]
    fn tight_twin(&self) -> Tree {
        let mut twin = Tree::new();
        (twin.revision, twin.touched) = (self.tree.revision, self.tree.touched);
        twin.load(&self.stage(), &mut self.sequence.shown.clone(), false);
        twin
    }

    /// Drops the cells, and adopts the tree that a query has built, if one has. It must come before
    /// any spot is read.
    #[inline]
    pub fn begin_edit(&mut self) {
        self.cells.forget();
        if let Some(tight) = self.upkeep.take_tight() {
            let loose = std::mem::replace(&mut self.tree, *tight);
            self.follow_load(|store, slot| {
                loose.blocks.get(store.handles.spot(store.sequence.ids[slot as usize]))
            });
        }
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
        self.finish(self.sequence.moved_few());
        self.review(id, entry.bounds, &packed);
    }

    /// Frees the id and the spot of an item whose slot is freed.
    pub fn remove(&mut self, id: u32) {
        self.tree.remove(self.handles.spot(id));
        self.handles.release(id);
        self.hidden.remove(&id);
        self.coarse.remove(&id);
        self.finish(self.sequence.moved_few());
    }

    pub fn update(&mut self, id: u32, entry: Entry) {
        let (spot, packed, must_move) = self.rewrite(id, entry);
        if !must_move && self.tree.is_within_fence(spot, packed.edges) {
            self.tree.settle();
        } else {
            self.relocate(&[spot]);
        }
        self.review(id, entry.bounds, &packed);
    }

    #[inline]
    pub fn update_many<E: Into<Entry> + Copy>(
        &mut self,
        updates: &[(Handle, E)],
    ) -> Result<(), Error> {
        // Bare boxes for items that are in the tree have a loop of their own.
        let mut are_bare = self.tree.len == self.sequence.len && !self.tree.blocks.has_traits;
        // The caller's batch is seldom in the cache, and too short for the CPU to read ahead in.
        (0..LEAD.min(updates.len())).for_each(|nth| prefetch(updates, nth));
        for (nth, &(handle, entry)) in updates.iter().enumerate() {
            prefetch(updates, nth + LEAD);
            self.handles.find(handle)?;
            let entry: Entry = entry.into();
            if entry.bounds.is_empty() || Traits::of(&entry) != Traits::PLAIN {
                entry.checked()?;
                are_bare = false;
            }
        }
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
        match self.upkeep.wanted_form(self.tree.form) {
            form if form == self.tree.form => {}
            Form::Drifting => self.tree.form = Form::Drifting,
            form => self.load(&self.stage(), form == Form::Ordered),
        }
        let is_loose = self.tree.is_loose();
        let mut strays = std::mem::take(&mut self.strays);
        strays.clear();
        // A few collapsed boxes do no harm where they are, and a sample shows if there are many.
        let collapses = |update: &(Handle, E)| {
            self.collapses(self.handles.spot(update.0.id), self.origin.nearest(bounds(update)))
        };
        if are_bare && !updates.iter().step_by(LANES.max(updates.len() / 64)).any(collapses) {
            self.rewrite_boxes(updates);
        } else {
            for &(handle, entry) in updates {
                let (spot, _, must_move) = self.rewrite(handle.id, entry.into());
                strays.extend(must_move.then_some(spot));
            }
        }
        let most_strays = CONVOY.max(self.sequence.len / LOADS_PER_INSERT);
        let are_few = self.tree.find_strays(&mut strays, most_strays);
        self.upkeep.record_batch(&self.tree, updates.len(), strays.len());
        if are_few {
            self.relocate(&strays)
        } else {
            self.load(&self.stage(), is_loose)
        }
        self.strays = strays;
        Ok(())
    }

    /// Overwrites an item's entry. Gives its spot, the entry as it is stored, and whether it must
    /// leave its leaf even if it is within the fence.
    #[inline(always)]
    fn rewrite(&mut self, id: u32, entry: Entry) -> (Spot, Packed, bool) {
        let (spot, packed) = (self.handles.spot(id), self.origin.pack(entry));
        let must_move =
            !packed.can_show() || self.tree.is_parked(spot) || self.collapses(spot, packed.edges);
        self.tree.admit(packed.traits);
        self.tree.blocks.set(spot, packed);
        self.tree.touch(spot.block());
        (spot, packed, must_move)
    }

    /// Whether a box would shrink so much that its old neighbours may not be near it.
    #[inline(always)]
    fn collapses(&self, spot: Spot, edges: Edges) -> bool {
        !self.tree.is_loose() && 2.0 * edges.span() < self.tree.blocks.edges(spot).span()
    }

    fn rewrite_boxes<E: Into<Entry> + Copy>(&mut self, updates: &[(Handle, E)]) {
        let (origin, Self { tree, handles, .. }) = (self.origin, self);
        let spot = handles.spots();
        dispatch!(Level::new(), simd => if origin == Origin::default() {
            tree.rewrite(updates, #[inline(always)] move |&(handle, entry)| (spot(handle), origin.narrow_full::<_, true>(simd, entry.into().bounds)));
        } else {
            tree.rewrite(updates, #[inline(always)] move |&(handle, entry)| (spot(handle), origin.narrow_full::<_, false>(simd, entry.into().bounds)));
        });
    }

    /// Ends an edit by putting the entries at these spots where they now belong.
    pub fn relocate(&mut self, spots: &[Spot]) {
        let mut lifted = smallvec::SmallVec::<[(Packed, u32); CONVOY]>::with_capacity(spots.len());
        for &spot in spots {
            // A spot may be listed twice.
            if self.tree.blocks.link(spot) != NONE {
                lifted.push(self.tree.remove(spot));
            }
        }
        self.tree.settle();
        for convoy in lifted.chunks(CONVOY) {
            self.place(convoy);
            if self.tree.is_worn() {
                self.finish(true);
            }
        }
        if !lifted.is_empty() {
            self.finish(false);
        }
    }

    /// Inserts or parks entries, each with its slot.
    fn place(&mut self, entries: &[(Packed, u32)]) {
        if entries.iter().all(|(entry, slot)| entry.can_show() && !self.is_hidden(*slot)) {
            entries.iter().for_each(|&(_, slot)| self.sequence.set_shown(slot, true));
            return self.tree.insert(entries);
        }
        for &(entry, slot) in entries {
            let is_shown = entry.can_show() && !self.is_hidden(slot);
            self.sequence.set_shown(slot, is_shown);
            if is_shown { self.tree.insert(&[(entry, slot)]) } else { self.park(entry, slot) }
        }
    }

    #[inline]
    fn is_hidden(&self, slot: u32) -> bool {
        !self.hidden.is_empty() && self.hidden.contains(&self.sequence.ids[slot as usize])
    }

    fn park(&mut self, entry: Packed, slot: u32) {
        let spot = self.tree.park(entry, slot);
        self.handles.set_spot(self.sequence.ids[slot as usize], spot);
    }

    /// Settles the tree, may repair a part of it, and records where items went.
    fn finish(&mut self, may_repair: bool) {
        self.tree.settle();
        if may_repair {
            self.tree.repair();
        }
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
        self.load(&staged, false);
    }

    fn load(&mut self, staged: &Staged, is_loose: bool) {
        let Sequence { ids, shown, .. } = &mut self.sequence;
        let taken = |ids: &[u32; LANES]| {
            ids.iter().rev().fold(0, |bits, &id| bits << 1 | u16::from(id != NONE))
        };
        shown.iter_mut().zip(ids.as_chunks().0).for_each(|(bits, ids)| *bits = taken(ids));
        if !self.hidden.is_empty() {
            let hidden = ids.iter().enumerate().filter(|(_, id)| self.hidden.contains(id));
            hidden.for_each(|(slot, _)| shown[slot / LANES] &= !(1 << (slot % LANES)));
        }
        self.tree.load(staged, shown, is_loose);
        self.follow_load(|_, slot| staged.get(slot as usize));
    }

    /// Points the handles at a tree that was just loaded, and parks the entries that it lacks.
    fn follow_load(&mut self, entry_in: impl Fn(&Self, u32) -> Packed) {
        self.loaded = self.tree.len;
        let (handles, ids) = (&mut self.handles, self.sequence.ids.as_slice());
        // Until the order is edited, a cache miss for each item can be saved.
        let ids_and_slots = ids[..self.sequence.len].iter().zip(0..);
        if ids_and_slots.fold(true, |all, (&id, slot)| all & (id == slot)) {
            self.tree.leaf_spots().for_each(|(slot, spot)| handles.set_spot(slot, spot));
        } else {
            self.tree
                .leaf_spots()
                .for_each(|(slot, spot)| handles.set_spot(ids[slot as usize], spot));
        }
        if self.tree.len < self.sequence.len {
            let parked: Vec<u32> =
                self.sequence.slots().filter(|&slot| !self.sequence.is_shown(slot)).collect();
            parked.into_iter().for_each(|slot| self.park(entry_in(self, slot), slot));
        }
    }

    /// Names the first table that is at odds with itself or with the others.
    pub fn validate(&self) -> Result<(), Error> {
        let check = |holds: bool, rule| holds.then_some(()).ok_or(Error::Invalid(rule));
        check(self.sequence.is_consistent(), "the pages of the order are inconsistent")?;
        let mut trees = std::iter::once(&self.tree).chain(self.upkeep.tight.get().map(Box::as_ref));
        check(trees.all(Tree::is_consistent), "the nodes of the tree are inconsistent")?;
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
