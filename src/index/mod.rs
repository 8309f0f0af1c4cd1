//! An editable index of boxes that answers in paint order.
#![allow(missing_docs, missing_debug_implementations)]

mod entry;
mod query;

use std::num::NonZeroU32;

pub use entry::{Entry, ZoomRange};
pub use query::{Order, Query};

use crate::{Aabb, Error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    id: u32,
    generation: NonZeroU32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place<H = Handle> {
    Top,
    Bottom,
    Above(H),
    Below(H),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Item<K> {
    pub key: K,
    pub handle: Handle,
    pub entry: Entry,
}

#[derive(Clone, Debug)]
pub struct Index<K: Copy + 'static = u32> {
    items: Vec<Item<K>>,
    ranks: Vec<usize>,
    summary: Entry,
    stamp: u64,
}

#[derive(Debug)]
pub struct IndexView<K = u32>(Vec<K>);

impl<K> IndexView<K> {
    pub fn new() -> Self {
        Self(Vec::new())
    }
}
impl<K> Default for IndexView<K> {
    fn default() -> Self {
        Self::new()
    }
}
impl<K: Copy> Default for Index<K> {
    fn default() -> Self {
        Self::new()
    }
}

pub fn simd_level() -> &'static str {
    "fallback"
}

impl<K: Copy> Index<K> {
    pub fn new() -> Self {
        Self { items: Vec::new(), ranks: Vec::new(), summary: Entry::NOTHING, stamp: 0 }
    }
    pub fn build(items: impl IntoIterator<Item = (K, impl Into<Entry>)>) -> Result<Self, Error> {
        let mut index = Self::new();
        index.extend(items).map(|_| index)
    }
    pub fn len(&self) -> usize {
        self.items.len()
    }
    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }
    pub fn bytes(&self) -> usize {
        self.items.capacity() * size_of::<Item<K>>()
    }
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (Handle, K)> {
        self.items.iter().map(|item| (item.handle, item.key))
    }
    fn find(&self, handle: Handle) -> Result<usize, Error> {
        self.ranks
            .get(handle.id as usize)
            .copied()
            .filter(|&rank| rank != usize::MAX)
            .ok_or(Error::StaleHandle)
    }
    fn position(&self, place: Place) -> Result<usize, Error> {
        match place {
            Place::Top => Ok(self.len()),
            Place::Bottom => Ok(0),
            Place::Above(other) => Ok(self.find(other)? + 1),
            Place::Below(other) => self.find(other),
        }
    }
    fn renumber(&mut self, from: usize) {
        self.stamp += 1;
        for (rank, item) in self.items.iter().enumerate().skip(from) {
            self.ranks[item.handle.id as usize] = rank;
        }
    }
    fn summarize(&mut self) {
        self.stamp += 1;
        self.summary = self.items.iter().fold(Entry::NOTHING, |all, item| all.merge(item.entry));
    }
    pub fn insert(
        &mut self,
        place: Place,
        key: K,
        entry: impl Into<Entry>,
    ) -> Result<Handle, Error> {
        let (at, entry) = (self.position(place)?, entry.into().checked()?);
        let handle = Handle { id: self.ranks.len() as u32, generation: NonZeroU32::MIN };
        self.ranks.push(at);
        self.items.insert(at, Item { key, handle, entry });
        self.summary = self.summary.merge(entry);
        self.renumber(at);
        Ok(handle)
    }
    pub fn extend(
        &mut self,
        items: impl IntoIterator<Item = (K, impl Into<Entry>)>,
    ) -> Result<Vec<Handle>, Error> {
        let items: Result<Vec<_>, Error> =
            items.into_iter().map(|(key, entry)| Ok((key, entry.into().checked()?))).collect();
        items?.into_iter().map(|(key, entry)| self.insert(Place::Top, key, entry)).collect()
    }
    pub fn remove(&mut self, handle: Handle) -> Result<K, Error> {
        let at = self.find(handle)?;
        let item = self.items.remove(at);
        self.ranks[handle.id as usize] = usize::MAX;
        self.renumber(at);
        self.summarize();
        Ok(item.key)
    }
    pub fn update(&mut self, handle: Handle, entry: impl Into<Entry>) -> Result<(), Error> {
        self.update_many(&[(handle, entry.into())])
    }
    pub fn update_many<E: Into<Entry> + Copy>(
        &mut self,
        updates: &[(Handle, E)],
    ) -> Result<(), Error> {
        for &(handle, entry) in updates {
            self.find(handle)?;
            entry.into().checked()?;
        }
        for &(handle, entry) in updates {
            self.items[self.ranks[handle.id as usize]].entry = entry.into();
        }
        self.summarize();
        Ok(())
    }
    pub fn set_key(&mut self, handle: Handle, key: K) -> Result<(), Error> {
        let at = self.find(handle)?;
        self.items[at].key = key;
        self.stamp += 1;
        Ok(())
    }
    pub fn reorder(&mut self, handle: Handle, place: Place) -> Result<(), Error> {
        let (from, to) = (self.find(handle)?, self.position(place)?);
        let item = self.items.remove(from);
        self.items.insert(to - usize::from(to > from), item);
        self.renumber(from.min(to));
        Ok(())
    }
    pub fn above(&self, handle: Handle) -> Result<Option<(Handle, K)>, Error> {
        Ok(self.iter().nth(self.find(handle)? + 1))
    }
    pub fn below(&self, handle: Handle) -> Result<Option<(Handle, K)>, Error> {
        Ok(self.find(handle)?.checked_sub(1).and_then(|at| self.iter().nth(at)))
    }
    pub fn rank(&self, handle: Handle) -> Result<u64, Error> {
        Ok(self.find(handle)? as u64)
    }
    pub fn summary(&self) -> Entry {
        self.summary
    }
    pub fn query<'a>(&'a self, query: impl Into<Query>, view: &'a mut IndexView<K>) -> &'a [K] {
        let query = query.into();
        view.0.clear();
        view.0.extend(
            self.items.iter().filter(|item| query.matches(&item.entry)).map(|item| item.key),
        );
        if query.order == Order::Reverse {
            view.0.reverse();
        }
        &view.0
    }
    pub fn root(&self) -> Option<Node<'_, K>> {
        (!self.is_empty()).then_some(Node { index: self, id: 0 })
    }
}

#[derive(Clone, Copy)]
pub struct Node<'a, K: Copy + 'static> {
    index: &'a Index<K>,
    id: usize,
}

impl<'a, K: Copy> Node<'a, K> {
    pub fn id(self) -> usize {
        self.id
    }
    pub fn stamp(self) -> u64 {
        self.index.stamp
    }
    pub fn bounds(self) -> Aabb {
        if self.is_leaf() {
            self.items().map(|item| item.entry.bounds).collect()
        } else {
            self.index.summary.bounds
        }
    }
    pub fn is_leaf(self) -> bool {
        self.id > 0
    }
    pub fn children(self) -> impl Iterator<Item = Self> {
        (1..=if self.is_leaf() { 0 } else { self.index.len().div_ceil(16) })
            .map(move |id| Self { id, ..self })
    }
    pub fn items(self) -> impl Iterator<Item = Item<K>> {
        self.id
            .checked_sub(1)
            .and_then(|leaf| self.index.items.chunks(16).nth(leaf))
            .into_iter()
            .flatten()
            .copied()
    }
}
