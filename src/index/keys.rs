use std::{any::Any, ops::Deref};

use super::lanes::{LANES, LINE, bytes, grow, map_in_place};

/// The `u32` that an answer lists for each slot.
#[derive(Clone, Copy, Debug)]
pub(super) enum Payload<'a> {
    /// From these, by slot.
    Listed(&'a [u32]),
    /// The slot plus this, wrapping.
    Counted(u32),
}

impl Payload<'_> {
    /// What is listed for a slot that there is not is arbitrary.
    #[inline(always)]
    pub fn of_each<const N: usize>(self, mut slots: [u32; N]) -> [u32; N] {
        match self {
            Self::Listed(keys) => {
                slots.iter_mut().for_each(|slot| *slot = keys[(*slot as usize).min(keys.len() - 1)])
            }
            Self::Counted(first) => {
                slots.iter_mut().for_each(|slot| *slot = slot.wrapping_add(first))
            }
        }
        slots
    }

    /// Replaces each value by what is listed for its slot.
    #[inline(always)]
    pub fn replace(self, values: &mut [u32], slot: impl Fn(u32) -> u32) {
        match self {
            Self::Listed(keys) => map_in_place(values, |value| keys[slot(value) as usize]),
            Self::Counted(first) => map_in_place(values, |value| slot(value).wrapping_add(first)),
        }
    }
}

/// The caller's keys by slot. Those of holes are arbitrary.
///
/// Slot 0 starts a cache line where the type allows, so that sixteen `u32` are one line and not two.
#[derive(Debug)]
pub(super) struct Keys<K> {
    values: Vec<K>,
    start: usize,
    /// What every item's key exceeds its slot by, if there is one such number. Keys are often
    /// positions in the caller's array, and then a query need not fetch them.
    excess: Option<u32>,
}

#[inline(always)]
fn excess_of<K: 'static>(key: &K, slot: usize) -> Option<u32> {
    (key as &dyn Any).downcast_ref::<u32>().map(|key| key.wrapping_sub(slot as u32))
}

impl<K: Copy + 'static> Keys<K> {
    /// The capacity beyond the slots that aligning takes.
    pub const SPARE: usize = LANES;

    pub fn new(values: Vec<K>) -> Self {
        let excess = values.first().and_then(|first| excess_of(first, 0));
        let is_shared = (values.iter().enumerate())
            .fold(true, |all, (slot, key)| all & (excess_of(key, slot) == excess));
        Self { values, start: 0, excess: excess.filter(|_| is_shared) }
    }

    #[inline]
    pub fn set(&mut self, slot: u32, key: K) {
        self.values[self.start + slot as usize] = key;
        self.excess.take_if(|excess| excess_of(&key, slot as usize) != Some(*excess));
    }

    /// Sets the key of the only item.
    pub fn set_only(&mut self, slot: u32, key: K) {
        self.excess = excess_of(&key, slot as usize);
        self.set(slot, key);
    }

    pub fn bytes(&self) -> usize {
        bytes(&self.values)
    }

    /// Lengthens the keys to `slots`.
    #[inline]
    pub fn cover(&mut self, slots: usize, filler: K) {
        let Some(missing @ 1..) = (slots + Self::SPARE).checked_sub(self.values.len()) else {
            return;
        };
        grow(&mut self.values, missing, filler);
        self.align();
    }

    fn align(&mut self) {
        let start = self.values.as_ptr().align_offset(LINE);
        if let Some(slots) = self.values.len().checked_sub(Self::SPARE)
            && start < Self::SPARE
            && start != self.start
        {
            self.values.copy_within(self.start..self.start + slots, start);
            self.start = start;
        }
    }

    /// The keys, if they are `u32`, which the compiler knows.
    #[inline(always)]
    pub fn as_u32(&self) -> Option<&Keys<u32>> {
        (self as &dyn Any).downcast_ref()
    }
}

impl Keys<u32> {
    #[inline(always)]
    pub fn payload(&self) -> Payload<'_> {
        self.excess.map_or_else(|| Payload::Listed(self), Payload::Counted)
    }
}

impl<K: Copy + 'static> Clone for Keys<K> {
    fn clone(&self) -> Self {
        let mut keys = Self { values: self.values.clone(), ..*self };
        keys.align();
        keys
    }
}

impl<K> Deref for Keys<K> {
    type Target = [K];

    #[inline(always)]
    fn deref(&self) -> &[K] {
        &self.values[self.start..]
    }
}
