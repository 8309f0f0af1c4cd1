use std::{
    any::Any,
    ops::{Deref, DerefMut},
};

use super::lanes::{LANES, Lanes, bytes, grow};

/// The caller's keys by slot. Those of holes are arbitrary.
///
/// Slot 0 starts a cache line where the type allows, so that sixteen `u32` are one line and not two.
#[derive(Debug)]
pub(super) struct Keys<K> {
    values: Vec<K>,
    start: usize,
}

impl<K: Copy + 'static> Keys<K> {
    /// The capacity beyond the slots that aligning takes.
    pub const SPARE: usize = LANES;

    pub fn new(values: Vec<K>) -> Self {
        Self { values, start: 0 }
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
        let start = self.values.as_ptr().align_offset(align_of::<Lanes<u32>>());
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
    pub fn as_u32(&self) -> Option<&[u32]> {
        (self as &dyn Any).downcast_ref::<Keys<u32>>().map(Deref::deref)
    }
}

impl<K: Copy + 'static> Clone for Keys<K> {
    fn clone(&self) -> Self {
        let mut keys = Self { values: self.values.clone(), start: self.start };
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

impl<K> DerefMut for Keys<K> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [K] {
        &mut self.values[self.start..]
    }
}
