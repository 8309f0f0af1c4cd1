//! Answering a query, by whichever way is cheapest. Nothing here depends on the type of the keys.

mod bands;
mod coded;
mod list;
mod marks;
mod nearby;
mod short;
mod sieve;
mod standing;
mod walk;

use std::hint::select_unpredictable;

use fearless_simd::Level;

pub(super) use self::sieve::Earlier;
use self::{
    bands::Bands,
    marks::Marks,
    nearby::Nearby,
    short::Short,
    sieve::{Probe, Sieve, Window},
    standing::Standing,
    walk::Walk,
};
use super::{
    Order, Query, ZoomRange,
    cells::{self, CellBlock, Cells},
    keys::{Keys, Payload},
    lanes::{map_in_place, prefetch},
    packed::Edges,
    scratch::Scratch,
    sequence::{Sequence, turn_page},
    sort::sort_distinct,
    store::Store,
};

/// The scratch space of queries, and what they remember.
#[derive(Debug)]
pub(super) struct Search {
    pub level: Level,
    /// Starts with the last answer.
    pub values: Scratch,
    /// The identity and the revision of the index that was asked last.
    asked: (u64, u64),
    /// Whether `values` holds the key of every item that can show, in paint order.
    has_all_keys: bool,
    standing: Standing,
    bands: Bands,
    nearby: Nearby,
    walk: Walk,
    marks: Marks,
}

/// The arguments of a search that stay the same on every way.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub store: &'a Store,
    /// The keys, if they are `u32`.
    pub keys: Option<&'a Keys<u32>>,
    /// Whether to list slots although there are `keys`.
    pub wants_slots: bool,
}

impl<'a> Request<'a> {
    #[inline(always)]
    fn payload(&self) -> Payload<'a> {
        self.keys.filter(|_| !self.wants_slots).map_or(Payload::Counted(0), Keys::payload)
    }

    #[inline(always)]
    fn wants_keys(&self) -> bool {
        self.keys.is_some() && !self.wants_slots
    }
}

/// Where the items that match are, bottom first unless any order will do.
#[derive(Clone, Copy, Debug)]
pub(super) enum Found {
    /// The first so many of [`Search::values`].
    Listed(usize),
    /// In the first so many slots.
    Leading(usize),
}

impl Search {
    pub fn new(level: Level) -> Self {
        Self {
            level,
            values: Scratch::default(),
            asked: (0, 0),
            has_all_keys: false,
            standing: Standing::NONE,
            bands: Bands::default(),
            nearby: Nearby::default(),
            walk: Walk::default(),
            marks: Marks::default(),
        }
    }

    pub fn nodes_visited(&self) -> usize {
        self.walk.visited
    }

    /// Reverses the first `len` values.
    pub fn reverse(&mut self, len: usize) {
        self.values[..len].reverse();
        (self.has_all_keys, self.standing) = (false, Standing::NONE);
    }

    /// Inlined, so that a camera whose answer stands pays for next to nothing.
    #[inline(always)]
    pub fn run(&mut self, request: &Request<'_>, query: &Query) -> Found {
        let store = request.store;
        self.walk.visited = 0;
        if self.asked != (store.identity, store.tree.revision) {
            self.forget(store);
        }
        if query.categories == 0 || query.zoom.is_some_and(|zoom| !ZoomRange::ALL.contains(zoom)) {
            return Found::Listed(0);
        }
        if query.turned.is_some() || store.tree.blocks.has_traits {
            return self.run_probe(request, *query);
        }
        let window = store.origin.nearest(query.bounds);
        if let Some(found) = self.standing.answer(window, request.wants_keys()) {
            self.nearby.stand(window);
            found
        } else if query.bounds.is_empty() {
            Found::Listed(0)
        } else {
            self.run_window(request, &window, query.order)
        }
    }

    /// Starts afresh, for an index that is not the last one, or has changed.
    fn forget(&mut self, store: &Store) {
        (self.asked, self.has_all_keys) = ((store.identity, store.tree.revision), false);
        self.standing = Standing::NONE;
        self.bands.forget();
        self.nearby.forget();
        self.marks.sieve = None;
        self.values.room(store.tree.len.max(Short::ROOM));
    }

    /// Answers for a bare, upright window. The ways that take a few nanoseconds come first.
    fn run_window(&mut self, request: &Request<'_>, window: &Edges, order: Order) -> Found {
        let (world, has_keys) = (request.store.tree.summary.edges, request.wants_keys());
        let (found, sharers) = if window.contains(world) {
            (self.everything(request), [Edges::EVERYTHING, world])
        } else {
            self.has_all_keys = false;
            let (len, sharers) = self
                .nearby
                .follow(self.level, request, window, &mut self.values)
                .unwrap_or_else(|| {
                    (
                        self.list_window(request, window, order),
                        [if order == Order::Any { Edges::NO_WINDOW } else { *window }; 2],
                    )
                });
            (Found::Listed(len), sharers)
        };
        self.standing = Standing::between(sharers, found, has_keys);
        found
    }

    #[inline(never)]
    fn list_window(&mut self, request: &Request<'_>, window: &Edges, order: Order) -> usize {
        let len = if Bands::suit(request.store, self.nearby.found)
            && self.nearby.is_jump(*window)
            && let Some(len) = self.bands.find(self.level, request, window, &mut self.values)
        {
            len
        } else {
            self.scan_or_search(request, &Window::new(*window), order)
        };
        self.nearby.record(*window, len);
        len
    }

    fn run_probe(&mut self, request: &Request<'_>, query: Query) -> Found {
        let Store { tree, .. } = request.store;
        self.standing = Standing::NONE;
        if tree.len == 0 || query.bounds.is_empty() {
            return Found::Listed(0);
        }
        let probe = &Probe::new(&query, request.store);
        if probe.holds_all(tree.summary.edges) {
            return self.everything(request);
        }
        self.has_all_keys = false;
        let len = self.scan_or_search(request, probe, query.order);
        self.nearby.record(probe.window(), len);
        Found::Listed(len)
    }

    #[inline(always)]
    fn scan_or_search(&mut self, request: &Request<'_>, sieve: &impl Sieve, order: Order) -> usize {
        if self.nearby.serves(sieve) {
            self.scan(request, sieve)
        } else {
            self.search(request, sieve, order)
        }
    }

    #[inline(always)]
    fn scan(&mut self, request: &Request<'_>, sieve: &impl Sieve) -> usize {
        self.nearby.scan(self.level, request, sieve, &mut self.values)
    }

    #[inline(never)]
    fn search(&mut self, request: &Request<'_>, sieve: &impl Sieve, order: Order) -> usize {
        let (store, payload) = (request.store, request.payload());
        let has_cells = store.cells().is_some() && sieve.holds_all(sieve.window());
        let has_close_marks =
            self.marks.are_close_to(sieve.window(), store.tree.summary.edges, has_cells);
        let are_cheaper = self.marks.cost + COST_OF_LEAF * self.walk.rim < self.nearby.list_cost();
        if let Some(reach) = self.nearby.plan(sieve, store, has_close_marks && are_cheaper) {
            self.nearby.fill(self.level, request, reach, &mut self.walk, &mut self.values);
            self.scan(request, sieve)
        } else if has_close_marks {
            self.update_marks(store, sieve, payload)
        } else {
            self.walk(store, sieve, payload, order)
        }
    }

    fn everything(&mut self, request: &Request<'_>) -> Found {
        let Store { tree, sequence, .. } = request.store;
        if tree.len == 0 || sequence.is_compact_with(tree.len) {
            return Found::Leading(tree.len);
        }
        let wants_keys = request.wants_keys();
        if !(self.has_all_keys && wants_keys) {
            self.marks.fill(sequence);
            self.marks.read(self.level, sequence, request.payload(), &mut self.values);
        }
        self.has_all_keys = wants_keys;
        Found::Listed(tree.len)
    }

    /// Lists what passes by flipping the marks that their sieve left and this one would not.
    #[inline(never)]
    fn update_marks(&mut self, store: &Store, sieve: &impl Sieve, payload: Payload<'_>) -> usize {
        let earlier = self.marks.sieve.expect("there are marks");
        match sieve.as_window().zip(earlier.as_window()) {
            Some((window, earlier)) => self.correct_marks(store, window, earlier, payload),
            None => self.correct_marks(store, &sieve.to_probe(), &earlier, payload),
        }
    }

    fn correct_marks(
        &mut self,
        store: &Store,
        sieve: &impl Sieve,
        earlier: &impl Earlier,
        payload: Payload<'_>,
    ) -> usize {
        let len = self.walk.differences(
            self.level,
            store.tree_to_walk(),
            sieve,
            earlier,
            &mut self.values,
        );
        self.flip_and_read(store, len, sieve.to_probe(), payload)
    }

    /// Flips the marks of the first `len` values, and lists all that is then marked.
    fn flip_and_read(
        &mut self,
        store: &Store,
        len: usize,
        sieve: Probe,
        payload: Payload<'_>,
    ) -> usize {
        self.marks.flip(self.level, &self.values[..len], sieve);
        store.count_marks(len, &mut self.values);
        self.marks.read(self.level, &store.sequence, payload, &mut self.values)
    }

    /// Lists what passes where that is much of the index: from the cells that are most like the
    /// window if there are any, and else by listing what is left out.
    #[inline(never)]
    fn mark_much(
        &mut self,
        store: &Store,
        sieve: &impl Sieve,
        cells: Option<(&Cells, CellBlock)>,
        payload: Payload<'_>,
    ) -> usize {
        if let Some((cells, block)) = cells {
            self.marks.fill_block(self.level, &store.sequence, cells, &block);
            return self.correct_marks(store, sieve, &block, payload);
        }
        self.marks.fill(&store.sequence);
        self.update_marks(store, sieve, payload)
    }

    /// Lists what passes by walking the tree, and gives the count.
    #[inline(always)]
    fn walk(
        &mut self,
        store: &Store,
        sieve: &impl Sieve,
        payload: Payload<'_>,
        order: Order,
    ) -> usize {
        let (tree, sequence) = (store.tree_to_walk(), &store.sequence);
        let nodes = tree.node_count();
        let mut cells = None;
        let is_much = |leaves| {
            if leaves > nodes / cells::WORTHWHILE {
                cells = cells_for(store, sieve);
            }
            cells.is_some() || leaves > nodes / 2 + 16
        };
        let Some(len) = self.walk.run(self.level, tree, sieve, is_much, &mut self.values) else {
            return self.mark_much(store, sieve, cells, payload);
        };
        if len > most_to_sort(sequence) {
            self.marks.clear(sequence);
            return self.flip_and_read(store, len, sieve.to_probe(), payload);
        }
        let values = &mut *self.values;
        self.marks.sieve = None;
        if len <= FEW && !sequence.is_shuffled {
            order_few(values, len, payload);
            return len;
        }
        order_many(self.level, values, len, sequence, payload, order);
        len
    }
}

/// The index's cells and the block of them that is most like what passes, if they can tell that.
#[inline(never)]
fn cells_for<'a>(store: &'a Store, sieve: &impl Sieve) -> Option<(&'a Cells, CellBlock)> {
    let cells = store.cells().filter(|_| sieve.holds_all(sieve.window()))?;
    Some((cells, cells.block_like(sieve.window())?))
}

/// What testing a leaf costs, in entries that a coherence list would have found in that time.
const COST_OF_LEAF: usize = 32;

const FEW: usize = 4;

/// Sorts up to [`FEW`] slots and replaces them by their payloads, with no branch on their count.
#[inline(always)]
fn order_few(values: &mut [u32], len: usize, payload: Payload<'_>) {
    let values = &mut values[..FEW];
    let mut slots: [u32; FEW] =
        std::array::from_fn(|nth| select_unpredictable(nth < len, values[nth], u32::MAX));
    for (a, b) in [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)] {
        (slots[a], slots[b]) = (slots[a].min(slots[b]), slots[a].max(slots[b]));
    }
    values.copy_from_slice(&payload.of_each(slots));
}

/// Sorts slots, unless any order will do, and replaces them by their payloads.
#[inline(always)]
fn order_many(
    level: Level,
    values: &mut [u32],
    len: usize,
    sequence: &Sequence,
    payload: Payload<'_>,
    order: Order,
) {
    let (ranks, pages) = (sequence.ranks.as_slice(), sequence.pages.as_slice());
    if order != Order::Any && sequence.is_shuffled {
        // The keys arrive while pages are turned, which then costs next to nothing.
        map_in_place(&mut values[..len], |slot| {
            if let Payload::Listed(keys) = payload {
                prefetch(keys, slot as usize);
            }
            turn_page(ranks, slot)
        });
        sort_distinct(level, values, len);
        return payload.replace(&mut values[..len], |position| turn_page(pages, position));
    }
    if order != Order::Any {
        sort_distinct(level, values, len);
    }
    if !matches!(payload, Payload::Counted(0)) {
        payload.replace(&mut values[..len], |slot| slot);
    }
}

/// Up to how many slots sorting beats marking, which must look at every page.
#[inline(always)]
fn most_to_sort(sequence: &Sequence) -> usize {
    let pages = sequence.pages.len();
    64 + (4 * pages).min(1024 + pages)
}
