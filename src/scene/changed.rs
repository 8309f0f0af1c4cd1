//! Which slots were written lately, for caches by slot that would rather not start afresh.

use super::Scene;

/// How many are remembered.
const KEPT: u64 = 4096;

#[derive(Debug, Default)]
pub(super) struct ChangedSlots {
    /// A ring.
    slots: Vec<u32>,
    count: u64,
}

impl ChangedSlots {
    #[inline]
    pub fn push(&mut self, slot: u32) {
        match self.slots.get_mut((self.count % KEPT) as usize) {
            Some(oldest) => *oldest = slot,
            None => self.slots.push(slot),
        }
        self.count += 1;
    }
}

impl<K> Scene<K> {
    /// Makes a table by slot long enough, and tells whether that lost what it held. Growing it would
    /// write all of it, where fresh zeros cost nothing until they are touched.
    #[inline]
    pub(crate) fn fit_table<T: Clone + Default>(&self, table: &mut Vec<T>) -> bool {
        let slots = self.arena.slot_limit();
        let is_short = table.len() < slots;
        if is_short {
            *table = vec![T::default(); slots + slots / 4];
        }
        is_short
    }
}

/// How far a cache has followed the changes of a scene.
#[derive(Debug, Default)]
pub(crate) struct Bookmark {
    scene: u64,
    count: u64,
}

impl Bookmark {
    /// The slots that were written since the last call, unless that was for another scene or too long ago.
    #[inline]
    pub fn advance<'a, K>(
        &mut self,
        scene: &'a Scene<K>,
    ) -> Option<impl Iterator<Item = u32> + use<'a, K>> {
        let ChangedSlots { slots, count } = &scene.arena.changed;
        let last = std::mem::replace(self, Self { scene: scene.identity, count: *count });
        (last.scene == scene.identity && count - last.count <= KEPT)
            .then(|| (last.count..*count).map(|nth| slots[(nth % KEPT) as usize]))
    }
}
