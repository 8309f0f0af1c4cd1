//! Answering a query, by whichever way is cheapest. Nothing here depends on the type of the keys.

mod marks;
mod nearby;
mod sieve;
mod walk;

use std::hint::select_unpredictable;

use fearless_simd::{Level, dispatch};

use self::{
    marks::Marks,
    nearby::{Nearby, Reach},
    sieve::{Probe, Sieve, Window},
    walk::Walk,
};
use super::{
    Order, Query, ZoomRange,
    keys::{Keys, Payload},
    lanes::room,
    sequence::{Sequence, turn_page},
    sort::{PairSorter, sort_distinct},
    store::Store,
};

/// Unrolled, so that more of the cache misses in `map` are under way at once.
#[inline(always)]
fn map_in_place(values: &mut [u32], map: impl Fn(u32) -> u32) {
    let (groups, rest) = values.as_chunks_mut::<8>();
    groups.iter_mut().for_each(|group| group.iter_mut().for_each(|value| *value = map(*value)));
    rest.iter_mut().for_each(|value| *value = map(*value));
}

/// The scratch space of queries, and what they remember.
#[derive(Debug)]
pub(super) struct Search {
    pub level: Level,
    /// Starts with the last answer.
    pub values: Vec<u32>,
    /// The identity and the revision of the index that was asked last.
    asked: (u64, u64),
    /// Whether `values` holds the key of every item that can show, in paint order.
    has_all_keys: bool,
    nearby: Nearby,
    walk: Walk,
    marks: Marks,
    /// Scratch space for filling the list.
    spots: Vec<u32>,
    sorter: PairSorter,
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
            values: Vec::new(),
            asked: (0, 0),
            has_all_keys: false,
            nearby: Nearby::default(),
            walk: Walk::default(),
            marks: Marks::default(),
            spots: Vec::new(),
            sorter: PairSorter::default(),
        }
    }

    pub fn nodes_visited(&self) -> usize {
        self.walk.visited
    }

    /// Reverses the first `len` values.
    pub fn reverse(&mut self, len: usize) {
        self.values[..len].reverse();
        self.has_all_keys = false;
    }

    /// Inlined, so that a camera that stays within its list pays for little but the scan.
    #[inline(always)]
    pub fn run(&mut self, request: &Request<'_>, query: &Query) -> Found {
        let store = request.store;
        self.walk.visited = 0;
        if self.asked != (store.identity, store.tree.revision) {
            self.forget(store);
        }
        let is_hopeless = store.tree.len == 0
            || query.bounds.is_empty()
            || query.categories == 0
            || query.zoom.is_some_and(|zoom| !ZoomRange::ALL.contains(zoom));
        if is_hopeless {
            Found::Listed(0)
        } else if query.turned.is_none() && !store.tree.blocks.has_traits {
            let window = Window::new(store.origin.nearest(query.bounds));
            self.choose(request, &window, query.order, Self::scan_window, Self::search_window)
        } else {
            self.run_probe(request, *query)
        }
    }

    /// Starts afresh, for an index that is not the last one, or has changed.
    fn forget(&mut self, store: &Store) {
        (self.asked, self.has_all_keys) = ((store.identity, store.tree.revision), false);
        self.nearby.forget();
        self.marks.sieve = None;
        room(&mut self.values, store.tree.len);
    }

    fn run_probe(&mut self, request: &Request<'_>, query: Query) -> Found {
        let probe = Probe::new(&query, request.store);
        self.choose(request, &probe, query.order, Self::scan, Self::search)
    }

    // These two keep the SIMD code in this crate, where generic functions would be compiled anew
    // by every caller.
    fn scan_window(&mut self, window: &Window, wants_keys: bool) -> usize {
        self.scan(window, wants_keys)
    }

    fn search_window(&mut self, request: &Request<'_>, window: &Window, order: Order) -> usize {
        self.search(request, window, order)
    }

    #[inline(always)]
    fn choose<V: Sieve>(
        &mut self,
        request: &Request<'_>,
        sieve: &V,
        order: Order,
        scan: impl Fn(&mut Self, &V, bool) -> usize,
        search: impl Fn(&mut Self, &Request<'_>, &V, Order) -> usize,
    ) -> Found {
        if sieve.holds_all(request.store.tree.summary.edges) {
            return self.everything(request);
        }
        self.has_all_keys = false;
        let len = if self.nearby.serves(sieve) {
            scan(self, sieve, request.wants_keys())
        } else {
            search(self, request, sieve, order)
        };
        self.nearby.record(sieve.window(), len);
        Found::Listed(len)
    }

    #[inline(always)]
    fn scan(&mut self, sieve: &impl Sieve, wants_keys: bool) -> usize {
        dispatch!(self.level, simd => self.nearby.scan(simd, sieve, wants_keys, &mut self.values))
    }

    #[inline(always)]
    fn search(&mut self, request: &Request<'_>, sieve: &impl Sieve, order: Order) -> usize {
        let (store, payload) = (request.store, request.payload());
        let has_close_marks = self.marks.are_close_to(sieve.window(), store.tree.summary.edges);
        if let Some(reach) = self.nearby.plan(sieve, store, has_close_marks && self.marks.are_dense)
        {
            self.refill(request, reach);
            self.scan(sieve, request.wants_keys())
        } else if has_close_marks {
            self.update_marks(store, sieve.to_probe(), payload)
        } else {
            self.walk(store, sieve, payload, order)
        }
    }

    fn everything(&mut self, request: &Request<'_>) -> Found {
        let Store { tree, sequence, .. } = request.store;
        if tree.len == sequence.len && sequence.is_compact() {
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

    #[inline(never)]
    fn refill(&mut self, request: &Request<'_>, reach: Reach) {
        let store = request.store;
        let probe = Probe::upright(reach.window, reach.filter, &store.origin);
        let (tree, spots) = (store.tree_to_walk(), room(&mut self.spots, store.tree.len));
        let len = self.walk.list_spots(self.level, tree, &probe, &mut self.values, spots);
        let Sequence { ranks, is_shuffled, .. } = &store.sequence;
        if *is_shuffled {
            map_in_place(&mut self.values[..len], |slot| turn_page(ranks, slot));
        }
        let limit = store.sequence.ids.len();
        self.sorter.sort(self.level, &mut self.values, &self.spots[..len], limit);
        self.nearby.fill(
            self.level,
            reach,
            &self.values[..len],
            &tree.blocks,
            request.keys.map(Keys::payload),
        );
    }

    /// Lists what passes by flipping the marks that their sieve left and this one would not.
    #[inline(never)]
    fn update_marks(&mut self, store: &Store, probe: Probe, payload: Payload<'_>) -> usize {
        let (tree, earlier) = (store.tree_to_walk(), self.marks.sieve);
        let len = self
            .walk
            .run(self.level, tree, &probe, earlier.as_ref(), &mut self.values)
            .expect("there are marks");
        self.marks.flip(self.level, &self.values[..len], probe);
        self.marks.read(self.level, &store.sequence, payload, &mut self.values)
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
        let Some(len) = self.walk.run(self.level, tree, sieve, None, &mut self.values) else {
            self.marks.fill(sequence);
            return self.update_marks(store, sieve.to_probe(), payload);
        };
        let values = self.values.as_mut_slice();
        if len > most_to_sort(sequence) {
            self.marks.clear(sequence);
            self.marks.flip(self.level, &values[..len], sieve.to_probe());
            return self.marks.read(self.level, sequence, payload, values);
        }
        self.marks.sieve = None;
        if len <= FEW && !sequence.is_shuffled {
            order_few(values, len, payload);
            return len;
        }
        let Sequence { ranks, pages, is_shuffled, .. } = sequence;
        let is_turned = *is_shuffled && order != Order::Any;
        if is_turned {
            map_in_place(&mut values[..len], |slot| turn_page(ranks, slot));
        }
        if order != Order::Any {
            sort_distinct(self.level, values, len);
        }
        let slot = |value: u32| if is_turned { turn_page(pages, value) } else { value };
        match payload {
            Payload::Listed(keys) => {
                map_in_place(&mut values[..len], |value| keys[slot(value) as usize])
            }
            Payload::Counted(0) if !is_turned => {}
            Payload::Counted(first) => {
                map_in_place(&mut values[..len], |value| slot(value).wrapping_add(first))
            }
        }
        len
    }
}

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

/// Up to how many slots sorting beats marking, which must look at every page.
#[inline(always)]
fn most_to_sort(sequence: &Sequence) -> usize {
    32 + sequence.pages.len()
}
