use super::{
    Entry, Handle, Index, Place,
    keys::Keys,
    lanes::LANES,
    origin::{CHUNK, Chunk},
    packed::Traits,
    sequence::PAGE,
    store::{LOADS_PER_INSERT, Store},
    tree::Staged,
};
use crate::Error;

/// Slots and lanes are numbered in 32 bits, and both may be mostly vacant.
const MAX_LEN: usize = 1 << 28;

/// Every edit shows in the next query. One that returns an error has changed nothing.
impl<K: Copy + 'static> Index<K> {
    /// Builds an index of `(key, entry)` pairs, bottom first. [`Self::iter`] gives their handles.
    ///
    /// # Errors
    /// If an entry holds NaN or a negative margin.
    pub fn build(items: impl IntoIterator<Item = (K, impl Into<Entry>)>) -> Result<Self, Error> {
        let mut index = Self::new();
        index.append(items.into_iter().map(|(key, entry)| (key, entry.into())))?;
        Ok(index)
    }

    /// Puts the items on top, the first lowest, and gives their handles. A batch that is large
    /// beside the index is loaded as [`Self::build`] does.
    ///
    /// # Errors
    /// If an entry holds NaN or a negative margin.
    pub fn extend(
        &mut self,
        items: impl IntoIterator<Item = (K, impl Into<Entry>)>,
    ) -> Result<Vec<Handle>, Error> {
        let mut items = items.into_iter().map(|(key, entry)| (key, entry.into())).fuse();
        let large = LANES.max(self.len() / LOADS_PER_INSERT);
        let first: Vec<(K, Entry)> = items.by_ref().take(large).collect();
        if first.len() == large {
            let slots = self.append(first.into_iter().chain(items))?;
            return Ok(slots.map(|slot| self.store.handle_at(slot as u32)).collect());
        }
        self.check_room(first.len())?;
        first.iter().try_for_each(|(_, entry)| entry.checked().map(drop))?;
        first.into_iter().map(|(key, entry)| self.insert(Place::Top, key, entry)).collect()
    }

    /// Loads a batch on top, and gives its slots.
    #[inline]
    fn append(
        &mut self,
        mut items: impl Iterator<Item = (K, Entry)>,
    ) -> Result<std::ops::Range<usize>, Error> {
        let expected = items.size_hint().0.min(MAX_LEN);
        let mut keys =
            Vec::with_capacity((self.len() + expected).next_multiple_of(PAGE) + Keys::<K>::SPARE);
        keys.extend(self.iter().map(|(_, key)| key));
        let (mut batch, mut coarse) = (Staged::default(), Vec::new());
        batch.edges.reserve(expected);
        let (mut chunk, mut count) = (Chunk::new(), CHUNK);
        while count == CHUNK {
            let first = keys.len();
            count = 0;
            for (bounds, (key, entry)) in chunk.exact.iter_mut().zip(&mut items) {
                if Traits::of(&entry) != Traits::PLAIN {
                    batch.set_traits(batch.edges.len() + count, Traits::of(&entry.checked()?));
                }
                *bounds = entry.bounds;
                keys.push(key);
                count += 1;
            }
            if !chunk.narrow(count, &self.store.origin) {
                for (slot, (&bounds, edges)) in
                    (first..keys.len()).zip(chunk.exact.iter().zip(chunk.edges))
                {
                    Entry::from(bounds).checked()?;
                    coarse.extend(edges.is_coarse().then_some((slot, bounds)));
                }
            }
            batch.edges.extend_from_slice(&chunk.edges[..count]);
        }
        let slots = self.len()..keys.len();
        self.check_room(slots.len())?;
        if let Some(&filler) = keys.get(slots.start) {
            self.store.begin_edit();
            self.store.append(batch, &coarse);
            keys.shrink_to(self.store.sequence.ids.len() + Keys::<K>::SPARE);
            self.keys = Keys::new(keys);
            self.keys.cover(self.store.sequence.ids.len(), filler);
        }
        Ok(slots)
    }

    /// Adds an item at a place in the paint order.
    ///
    /// # Errors
    /// If the place names a stale handle, or the entry holds NaN or a negative margin.
    pub fn insert(
        &mut self,
        place: Place,
        key: K,
        entry: impl Into<Entry>,
    ) -> Result<Handle, Error> {
        self.store.begin_edit();
        let (place, entry) = (self.store.locate(place)?, entry.into().checked()?);
        self.check_room(1)?;
        let id = self.store.handles.allocate();
        let slot = self.take_slot(place, id, key);
        self.store.add(id, slot, entry);
        Ok(self.store.handles.handle(id))
    }

    /// Removes an item and gives its key.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn remove(&mut self, handle: Handle) -> Result<K, Error> {
        self.store.begin_edit();
        let slot = self.store.slot(handle)?;
        let key = self.keys[slot as usize];
        self.free_slot(slot, true);
        self.store.remove(handle.id);
        Ok(key)
    }

    /// Replaces an item's entry.
    ///
    /// # Errors
    /// If the handle is stale, or the entry holds NaN or a negative margin.
    pub fn update(&mut self, handle: Handle, entry: impl Into<Entry>) -> Result<(), Error> {
        self.store.begin_edit();
        self.store.handles.find(handle)?;
        self.store.update(handle.id, entry.into().checked()?);
        Ok(())
    }

    /// Replaces many entries, for less than it costs one by one. Of two for one handle, the later
    /// holds.
    ///
    /// # Errors
    /// If [`Self::update`] would refuse any of them; then none is applied.
    pub fn update_many<E: Into<Entry> + Copy>(
        &mut self,
        updates: &[(Handle, E)],
    ) -> Result<(), Error> {
        if let &[(handle, entry)] = updates {
            return self.update(handle, entry);
        }
        self.store.begin_edit();
        self.store.update_many(updates)
    }

    /// Replaces an item's key.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn set_key(&mut self, handle: Handle, key: K) -> Result<(), Error> {
        self.store.begin_edit();
        let slot = self.store.slot(handle)?;
        self.keys.set(slot, key);
        self.restamp(handle);
        Ok(())
    }

    /// Hides an item from every query, or shows it again. It keeps its entry and its place.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn set_hidden(&mut self, handle: Handle, is_hidden: bool) -> Result<(), Error> {
        self.store.begin_edit();
        let spot = self.store.handles.find(handle)?;
        let hidden = &mut self.store.hidden;
        if if is_hidden { hidden.insert(handle.id) } else { hidden.remove(&handle.id) } {
            self.store.relocate(&[spot]);
        }
        Ok(())
    }

    /// Moves an item to another place in the paint order. Above or below itself, it stays.
    ///
    /// # Errors
    /// If either handle is stale.
    pub fn reorder(&mut self, handle: Handle, place: Place) -> Result<(), Error> {
        self.store.begin_edit();
        let (spot, place) = (self.store.handles.find(handle)?, self.store.locate(place)?);
        let key = self.keys[self.store.tree.blocks.link(spot) as usize];
        let new = self.take_slot(place, handle.id, key);
        // Taking the new slot may have moved the old one.
        let Store { tree, sequence, .. } = &mut self.store;
        let old = tree.blocks.link(spot);
        tree.blocks.set_link(spot, new);
        sequence.set_shown(new, sequence.is_shown(old));
        self.free_slot(old, self.store.sequence.moved_few());
        self.restamp(handle);
        Ok(())
    }

    /// Moves an item one place up, unless it is on top.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn raise(&mut self, handle: Handle) -> Result<(), Error> {
        self.above(handle)?.map_or(Ok(()), |(next, _)| self.reorder(handle, Place::Above(next)))
    }

    /// Moves an item one place down, unless it is at the bottom.
    ///
    /// # Errors
    /// If the handle is stale.
    pub fn lower(&mut self, handle: Handle) -> Result<(), Error> {
        self.below(handle)?.map_or(Ok(()), |(next, _)| self.reorder(handle, Place::Below(next)))
    }

    fn check_room(&self, more: usize) -> Result<(), Error> {
        let fits = self.len() + more <= MAX_LEN;
        fits.then_some(()).ok_or(Error::Invalid("an index holds at most 268,435,456 items"))
    }

    fn restamp(&mut self, handle: Handle) {
        self.store.tree.touch(self.store.handles.spot(handle.id).block());
        self.store.tree.settle();
    }

    fn take_slot(&mut self, place: Place<u32>, id: u32, key: K) -> u32 {
        let slot = self.store.sequence.insert(place, id);
        self.keys.cover(self.store.sequence.ids.len(), key);
        self.follow_moves();
        if self.len() == 1 {
            self.keys.set_only(slot, key)
        } else {
            self.keys.set(slot, key)
        }
        slot
    }

    fn free_slot(&mut self, slot: u32, may_merge: bool) {
        self.store.sequence.remove(slot, may_merge);
        self.follow_moves();
    }

    fn follow_moves(&mut self) {
        let moves = &self.store.sequence.moves;
        let lifted: smallvec::SmallVec<[K; LANES]> =
            moves.iter().map(|&(from, _)| self.keys[from as usize]).collect();
        moves.iter().zip(lifted).for_each(|(&(_, to), key)| self.keys.set(to, key));
        self.store.follow_moves();
    }
}
