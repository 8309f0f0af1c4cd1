use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{ChangedSlots, Node};
use crate::Error;

const PAGE_LEN: usize = 256;

/// A handle to a node. It goes stale when the node is removed, and other scenes refuse it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct NodeId {
    pub(super) slot: u32,
    pub(super) generation: u32,
}

impl NodeId {
    /// A small number, unique among the scene's live nodes, for a host's own arrays. A later node
    /// may reuse it.
    #[inline]
    pub fn slot(self) -> u32 {
        self.slot
    }
}

/// A number that no other call gives, with its bits well spread.
pub(super) fn unique_number() -> u64 {
    static CALLS: AtomicU64 = AtomicU64::new(1);
    CALLS.fetch_add(1, Ordering::Relaxed).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

/// Nodes in pages. A scene and its forks draw page numbers from one pool, so that a fork's pages
/// can move into the scene with every handle still good.
#[derive(Debug)]
pub(super) struct Arena<K> {
    pages: Vec<Page<K>>,
    /// The pages that have a free slot.
    open: Vec<usize>,
    pool: Arc<Mutex<PagePool>>,
    next_generation: u32,
    /// Every node that was lent out to be changed, or removed.
    pub changed: ChangedSlots,
}

/// A page that this arena does not own has no slots.
#[derive(Debug)]
struct Page<K> {
    slots: Vec<Option<Node<K>>>,
    free: Vec<u8>,
}

impl<K> Page<K> {
    const UNOWNED: Self = Self { slots: Vec::new(), free: Vec::new() };
}

#[derive(Debug, Default)]
struct PagePool {
    issued: usize,
    returned: Vec<usize>,
}

impl<K> Arena<K> {
    pub fn new() -> Self {
        Self::with_pool(Arc::default())
    }

    pub fn fork(&self) -> Self {
        Self::with_pool(self.pool.clone())
    }

    fn with_pool(pool: Arc<Mutex<PagePool>>) -> Self {
        Self {
            pages: Vec::new(),
            open: Vec::new(),
            pool,
            next_generation: (unique_number() >> 32) as u32,
            changed: ChangedSlots::default(),
        }
    }

    pub fn is_related(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.pool, &other.pool)
    }

    fn with_pool_locked<R>(&self, edit: impl FnOnce(&mut PagePool) -> R) -> R {
        edit(&mut self.pool.lock().unwrap_or_else(PoisonError::into_inner))
    }

    fn adopt(&mut self, number: usize, page: Page<K>) {
        if self.pages.len() <= number {
            self.pages.resize_with(number + 1, || Page::UNOWNED);
        }
        self.pages[number] = page;
    }

    pub fn insert(&mut self, mut node: Node<K>) -> NodeId {
        let number = self.open.last().copied().unwrap_or_else(|| {
            let number = self.with_pool_locked(|pool| {
                pool.returned.pop().unwrap_or_else(|| {
                    pool.issued += 1;
                    pool.issued - 1
                })
            });
            self.adopt(number, Page { slots: Vec::with_capacity(PAGE_LEN), free: Vec::new() });
            self.open.push(number);
            number
        });
        self.next_generation = self.next_generation.wrapping_add(1);
        node.generation = self.next_generation;
        let page = &mut self.pages[number];
        let offset = page.free.pop().map_or(page.slots.len(), usize::from);
        match page.slots.get_mut(offset) {
            Some(slot) => *slot = Some(node),
            None => page.slots.push(Some(node)),
        }
        if page.free.is_empty() && page.slots.len() == PAGE_LEN {
            self.open.pop();
        }
        NodeId { slot: (number * PAGE_LEN + offset) as u32, generation: self.next_generation }
    }

    pub fn remove(&mut self, slot: u32) -> Node<K> {
        self.changed.push(slot);
        let (number, offset) = (slot as usize / PAGE_LEN, slot as usize % PAGE_LEN);
        let page = &mut self.pages[number];
        let node = page.slots[offset].take().expect("a live slot");
        if page.free.is_empty() && page.slots.len() == PAGE_LEN {
            self.open.push(number);
        }
        page.free.push(offset as u8);
        // The last open page stays, so that one node coming and going does not churn pages.
        if page.free.len() == page.slots.len() && self.open.len() > 1 {
            *page = Page::UNOWNED;
            let at =
                self.open.iter().rposition(|&open| open == number).expect("an empty page is open");
            self.open.swap_remove(at);
            self.with_pool_locked(|pool| pool.returned.push(number));
        }
        node
    }

    /// Takes over the pages of a related arena.
    pub fn absorb(&mut self, other: &mut Self) {
        self.open.append(&mut other.open);
        for (number, page) in
            other.pages.drain(..).enumerate().filter(|(_, page)| !page.slots.is_empty())
        {
            self.adopt(number, page);
        }
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Result<&Node<K>, Error> {
        let slot = self
            .pages
            .get(id.slot as usize / PAGE_LEN)
            .and_then(|page| page.slots.get(id.slot as usize % PAGE_LEN));
        slot.and_then(Option::as_ref)
            .filter(|node| node.generation == id.generation)
            .ok_or(Error::StaleHandle)
    }

    #[inline]
    pub fn at(&self, slot: u32) -> &Node<K> {
        self.pages[slot as usize / PAGE_LEN].slots[slot as usize % PAGE_LEN]
            .as_ref()
            .expect("a live slot")
    }

    #[inline]
    pub fn at_mut(&mut self, slot: u32) -> &mut Node<K> {
        self.changed.push(slot);
        self.pages[slot as usize / PAGE_LEN].slots[slot as usize % PAGE_LEN]
            .as_mut()
            .expect("a live slot")
    }

    /// More than any slot.
    pub fn slot_limit(&self) -> usize {
        self.pages.len() * PAGE_LEN
    }

    pub fn iter(&self) -> impl Iterator<Item = &Node<K>> {
        self.pages.iter().flat_map(|page| page.slots.iter().flatten())
    }

    pub fn bytes(&self) -> usize {
        let page_bytes = |page: &Page<K>| {
            size_of::<Page<K>>() + page.slots.capacity() * size_of::<Option<Node<K>>>()
        };
        self.pages.iter().map(page_bytes).sum()
    }
}

impl<K> Drop for Arena<K> {
    fn drop(&mut self) {
        let owned = self.pages.iter().enumerate().filter(|(_, page)| !page.slots.is_empty());
        self.with_pool_locked(|pool| pool.returned.extend(owned.map(|(number, _)| number)));
    }
}
