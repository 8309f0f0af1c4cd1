use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use super::{ChangedSlots, Node};
use crate::Error;

const PAGE_LEN: usize = 256;
/// The pages on a shelf.
const SHELF_LEN: usize = 256;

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
    /// A fork's pages may have any numbers, and it fills only the shelves that they are on.
    shelves: Vec<Vec<Page<K>>>,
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

/// A slot's shelf, its page on that, and its offset there.
#[inline(always)]
fn place_of(slot: u32) -> [usize; 3] {
    let page = slot as usize / PAGE_LEN;
    [page / SHELF_LEN, page % SHELF_LEN, slot as usize % PAGE_LEN]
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
            shelves: Vec::new(),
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
        self.shelves.resize_with(self.shelves.len().max(number / SHELF_LEN + 1), Vec::new);
        let shelf = &mut self.shelves[number / SHELF_LEN];
        shelf.resize_with(shelf.len().max(number % SHELF_LEN + 1), || Page::UNOWNED);
        shelf[number % SHELF_LEN] = page;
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
        let page = &mut self.shelves[number / SHELF_LEN][number % SHELF_LEN];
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
        let page = &mut self.shelves[number / SHELF_LEN][number % SHELF_LEN];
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
        for (number, page) in other.take_pages() {
            self.adopt(number, page);
        }
    }

    /// Gives up the pages that it owns, with their numbers.
    fn take_pages(&mut self) -> impl Iterator<Item = (usize, Page<K>)> + use<K> {
        let shelves = std::mem::take(&mut self.shelves).into_iter().enumerate();
        let pages = shelves.flat_map(|(nth, shelf)| (nth * SHELF_LEN..).zip(shelf));
        pages.filter(|(_, page)| !page.slots.is_empty())
    }

    #[inline]
    pub fn get(&self, id: NodeId) -> Result<&Node<K>, Error> {
        let [shelf, page, offset] = place_of(id.slot);
        let node = || self.shelves.get(shelf)?.get(page)?.slots.get(offset)?.as_ref();
        node().filter(|node| node.generation == id.generation).ok_or(Error::StaleHandle)
    }

    #[inline]
    pub fn at(&self, slot: u32) -> &Node<K> {
        let [shelf, page, offset] = place_of(slot);
        self.shelves[shelf][page].slots[offset].as_ref().expect("a live slot")
    }

    #[inline]
    pub fn at_mut(&mut self, slot: u32) -> &mut Node<K> {
        self.changed.push(slot);
        let [shelf, page, offset] = place_of(slot);
        self.shelves[shelf][page].slots[offset].as_mut().expect("a live slot")
    }

    /// More than any slot.
    pub fn slot_limit(&self) -> usize {
        let pages = |last: &Vec<_>| (self.shelves.len() - 1) * SHELF_LEN + last.len();
        self.shelves.last().map_or(0, pages) * PAGE_LEN
    }

    pub fn iter(&self) -> impl Iterator<Item = &Node<K>> {
        self.shelves.iter().flatten().flat_map(|page| page.slots.iter().flatten())
    }

    pub fn bytes(&self) -> usize {
        let page_bytes = |page: &Page<K>| {
            size_of::<Page<K>>() + page.slots.capacity() * size_of::<Option<Node<K>>>()
        };
        self.shelves.iter().flatten().map(page_bytes).sum()
    }
}

impl<K> Drop for Arena<K> {
    fn drop(&mut self) {
        // The nodes are dropped before the pool is locked.
        let owned: Vec<usize> = self.take_pages().map(|(number, _)| number).collect();
        self.with_pool_locked(|pool| pool.returned.extend(owned));
    }
}
