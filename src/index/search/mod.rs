//! Answering a query, by whichever way is cheapest. Nothing here depends on the type of the keys.

mod marks;
mod nearby;
mod sieve;
mod walk;

use fearless_simd::{Level, Simd, dispatch};

use self::{
    marks::Marks,
    nearby::{Nearby, Reach},
    sieve::{Probe, Sieve, Window},
    walk::{Side, Walk},
};
use super::{
    Order, Query, ZoomRange, lanes::room, sequence::Sequence, sort::sort_distinct, store::Store,
};

/// What an answer lists for each item.
#[derive(Clone, Copy, Debug)]
pub(super) enum Payload<'a> {
    /// Its key, from these by slot.
    Keys(&'a [u32]),
    Slots,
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
}

/// The arguments of a search that stay the same on every way.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub store: &'a Store,
    /// The keys by slot, if they are `u32`.
    pub keys: Option<&'a [u32]>,
    /// Whether to list slots although there are `keys`.
    pub wants_slots: bool,
}

impl<'a> Request<'a> {
    #[inline(always)]
    fn payload(&self) -> Payload<'a> {
        self.keys.filter(|_| !self.wants_slots).map_or(Payload::Slots, Payload::Keys)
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

    #[inline]
    pub fn run(&mut self, request: &Request<'_>, query: &Query) -> Found {
        let store = request.store;
        self.walk.visited = 0;
        let state = (store.identity.0, store.tree.revision);
        if self.asked != state {
            (self.asked, self.has_all_keys) = (state, false);
            self.nearby.forget();
            room(&mut self.values, store.tree.len);
        }
        let is_hopeless = query.bounds.is_empty()
            || query.categories == 0
            || query.zoom.is_some_and(|zoom| !ZoomRange::ALL.contains(zoom));
        if is_hopeless {
            Found::Listed(0)
        } else if query.turned.is_none() && !store.tree.blocks.has_traits {
            self.run_plain(request, query)
        } else {
            self.run_general(request, query)
        }
    }

    fn run_plain(&mut self, request: &Request<'_>, query: &Query) -> Found {
        dispatch!(self.level, simd => {
            let window = Window::new(request.store.origin.nearest(query.bounds));
            self.choose(simd, request, &window, query.order)
        })
    }

    fn run_general(&mut self, request: &Request<'_>, query: &Query) -> Found {
        let probe = Probe::new(query, request.store);
        dispatch!(self.level, simd => self.choose(simd, request, &probe, query.order))
    }

    #[inline(always)]
    fn choose<S: Simd>(
        &mut self,
        simd: S,
        request: &Request<'_>,
        sieve: &impl Sieve,
        order: Order,
    ) -> Found {
        if sieve.holds_all(request.store.tree.summary.edges) {
            return self.everything(request);
        }
        self.has_all_keys = false;
        let is_listed = self.nearby.serves(sieve)
            || self
                .nearby
                .plan(sieve, request.store)
                .map(|reach| self.refill(request, reach))
                .is_some();
        let len = if is_listed {
            self.nearby.scan(simd, sieve, request.payload(), &mut self.values)
        } else {
            self.walk(simd, request.store, sieve, request.payload(), order)
        };
        self.nearby.record(sieve.window(), len);
        Found::Listed(len)
    }

    fn everything(&mut self, request: &Request<'_>) -> Found {
        let Store { tree, sequence, .. } = request.store;
        if tree.len == sequence.len && sequence.is_compact() {
            return Found::Leading(tree.len);
        }
        let wants_keys = matches!(request.payload(), Payload::Keys(_));
        if !(self.has_all_keys && wants_keys) {
            let none_failing = (self.values.as_mut_slice(), 0, Side::Failing);
            self.marks.order(self.level, sequence, none_failing, request.payload());
        }
        self.has_all_keys = wants_keys;
        Found::Listed(tree.len)
    }

    #[inline(never)]
    fn refill(&mut self, request: &Request<'_>, reach: Reach) {
        let store = request.store;
        let probe = Probe::upright(reach.window, reach.filter, &store.origin);
        let len = dispatch!(self.level, simd => self.walk(simd, store, &probe, Payload::Slots, Order::Paint));
        self.nearby.fill(reach, &mut self.values[..len], store, request.keys);
    }

    /// Lists what passes by walking the tree, and gives the count.
    #[inline(always)]
    fn walk<S: Simd>(
        &mut self,
        simd: S,
        Store { tree, sequence, .. }: &Store,
        sieve: &impl Sieve,
        payload: Payload<'_>,
        order: Order,
    ) -> usize {
        let mut side = Side::Passing;
        let leaves = loop {
            let leaves = self.walk.descend(simd, tree, sieve, side);
            if side == Side::Failing || !leaves.are_most_of(tree) {
                break leaves;
            }
            side = Side::Failing;
        };
        let values = self.values.as_mut_slice();
        let len = self.walk.collect(simd, tree, sieve, &leaves, values);
        if side == Side::Failing || len > most_to_sort(sequence) {
            return self.marks.order(self.level, sequence, (values, len, side), payload);
        }
        if len > 1 && order != Order::Any {
            if sequence.is_shuffled {
                values[..len].iter_mut().for_each(|slot| *slot = sequence.position(*slot));
            }
            sort_distinct(simd, values, len);
            if sequence.is_shuffled {
                values[..len]
                    .iter_mut()
                    .for_each(|position| *position = sequence.slot_at(*position));
            }
        }
        if let Payload::Keys(keys) = payload {
            values[..len].iter_mut().for_each(|slot| *slot = keys[*slot as usize]);
        }
        len
    }
}

/// Up to how many slots sorting beats marking, which must look at every page.
#[inline(always)]
fn most_to_sort(sequence: &Sequence) -> usize {
    32 + sequence.pages.len()
}
