//! Which slots were written lately, for a cache by slot that would rather not start afresh.

/// How many are remembered.
const KEPT: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct ChangedSlots {
    /// A ring.
    slots: Vec<u32>,
    count: u64,
}

#[cfg_attr(not(feature = "gpu"), expect(dead_code, reason = "only the renderer asks"))]
impl ChangedSlots {
    #[inline]
    pub(super) fn push(&mut self, slot: u32) {
        match self.slots.get_mut((self.count % KEPT as u64) as usize) {
            Some(oldest) => *oldest = slot,
            None => self.slots.push(slot),
        }
        self.count += 1;
    }

    /// How many writes there have ever been.
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The slots that were written since the count was `count`, if all of them are remembered.
    pub fn since(&self, count: u64) -> Option<impl Iterator<Item = u32>> {
        let slot = |nth: u64| self.slots[(nth % KEPT as u64) as usize];
        (self.count.checked_sub(count)? <= KEPT as u64).then(|| (count..self.count).map(slot))
    }
}
