use std::num::NonZeroU16;

use super::{
    blocks::Spot,
    lanes::{bytes, grow, reserve},
};
use crate::Error;

/// Names an item of one [`Index`](super::Index) and of its clones, until the item is removed.
///
/// A handle of a removed item is refused for ever, even when its storage is reused.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    pub(super) id: u32,
    generation: NonZeroU16,
}

/// A position in the paint order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<H = Handle> {
    /// Painted last.
    Top,
    /// Painted first.
    Bottom,
    /// Painted right after this item.
    Above(H),
    /// Painted right before this item.
    Below(H),
}

/// Six bytes. The price is that an id is retired, and its record lost, once in 65,535 removals.
#[derive(Clone, Copy, Debug)]
#[repr(C, packed(2))]
struct Record {
    spot: Spot,
    generation: NonZeroU16,
}

impl Record {
    const NEW: Self = Self { spot: Spot::NOWHERE, generation: NonZeroU16::MIN };
}

/// Where in the tree each item is, by id.
#[derive(Clone, Debug, Default)]
pub(super) struct Handles {
    records: Vec<Record>,
    free: Vec<u32>,
}

impl Handles {
    pub fn bytes(&self) -> usize {
        bytes(&self.records) + bytes(&self.free)
    }

    /// One more than the greatest id.
    pub fn id_limit(&self) -> usize {
        self.records.len()
    }

    /// An unused id, which is live once it has a spot.
    #[inline]
    pub fn allocate(&mut self) -> u32 {
        self.free.pop().unwrap_or_else(|| {
            grow(&mut self.records, 1, Record::NEW);
            self.records.len() as u32 - 1
        })
    }

    /// Appends `count` unused ids.
    pub fn allocate_many(&mut self, count: usize, ids: &mut Vec<u32>) {
        let new = count.saturating_sub(self.free.len());
        ids.extend(self.free.drain(self.free.len() + new - count..));
        ids.extend((self.records.len()..self.records.len() + new).map(|id| id as u32));
        grow(&mut self.records, new, Record::NEW);
    }

    pub fn release(&mut self, id: u32) {
        let record = &mut self.records[id as usize];
        record.spot = Spot::NOWHERE;
        if let Some(next) = { record.generation }.checked_add(1) {
            record.generation = next;
            reserve(&mut self.free, 1);
            self.free.push(id);
        }
    }

    #[inline]
    pub fn find(&self, handle: Handle) -> Result<Spot, Error> {
        let Record { spot, generation } =
            *self.records.get(handle.id as usize).ok_or(Error::StaleHandle)?;
        let is_live = generation == handle.generation && spot != Spot::NOWHERE;
        is_live.then_some(spot).ok_or(Error::StaleHandle)
    }

    #[inline]
    pub fn handle(&self, id: u32) -> Handle {
        Handle { id, generation: self.records[id as usize].generation }
    }

    #[inline]
    pub fn spot(&self, id: u32) -> Spot {
        self.records[id as usize].spot
    }

    /// [`Self::spot`] for a loop that writes elsewhere, which can keep this in registers.
    #[inline(always)]
    pub fn spots(&self) -> impl Fn(Handle) -> Spot + Copy {
        let records = self.records.as_slice();
        #[inline(always)]
        move |handle| records[handle.id as usize].spot
    }

    #[inline]
    pub fn set_spot(&mut self, id: u32, spot: Spot) {
        self.records[id as usize].spot = spot;
    }
}
