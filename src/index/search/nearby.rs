//! The coherence list: the entries around the window, in paint order, so that a camera that moves
//! a little needs only a scan.
//!
//! Filling the list costs several walks of the tree. So it is filled only after a run of queries
//! that it would have served, and that run must be longer each time a list was of little use.

use std::array::from_fn;

use fearless_simd::prelude::*;

use super::{
    Payload,
    sieve::{Filter, Sieve},
};
use crate::index::{
    blocks::{Blocks, Spot},
    lanes::{LANES, Lanes, append},
    packed::{Edges, most},
    store::Store,
};

/// The largest step of a camera that counts as smooth, as a share of the list's typical reach.
const SMOOTH: f32 = 0.05;
/// How many scans of an entry cost as much as putting it in the list.
const FILL_COST: f32 = 30.0;
/// How many queries a list must serve to repay its filling.
const WORTHWHILE: u32 = 6;
const LEAST_PATIENCE: u32 = 3;
const MOST_PATIENCE: u32 = 96;
/// The longest list of everything, which must stay in the second-level cache.
const MOST_FOR_EVERYTHING: usize = 32_768;

/// The most entries that can be scanned in the time of a walk that finds `found`.
#[inline(always)]
fn affordable(found: usize) -> usize {
    16 * found + 512
}

/// What a list is filled for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub window: Edges,
    pub filter: Option<Filter>,
}

#[derive(Debug)]
pub(super) struct Nearby {
    /// The entries, linked to their slots.
    blocks: Blocks,
    /// Their keys, where those are `u32`.
    keys: Vec<Lanes<u32>>,
    /// None while there is no list.
    reach: Option<Reach>,
    served: u32,
    last_window: Edges,
    /// A running mean of how many entries queries found.
    found: usize,
    /// How many queries in a row, on an unchanged index, a list would have served.
    streak: u32,
    /// The streak at which a list is filled.
    patience: u32,
}

impl Default for Nearby {
    fn default() -> Self {
        Self {
            blocks: Blocks::default(),
            keys: Vec::new(),
            reach: None,
            served: 0,
            last_window: Edges::EMPTY,
            found: 0,
            streak: 0,
            patience: LEAST_PATIENCE,
        }
    }
}

impl Nearby {
    /// Starts afresh, for an index that is not the last one, or has changed.
    #[inline(always)]
    pub fn forget(&mut self) {
        self.discard();
        self.streak = 0;
    }

    #[inline(always)]
    fn discard(&mut self) {
        if self.reach.is_none() {
            return;
        }
        self.reach = None;
        if self.served < WORTHWHILE {
            (self.patience, self.streak) = (MOST_PATIENCE.min(2 * self.patience), 0);
        } else {
            self.patience = LEAST_PATIENCE.max(self.patience / 2);
        }
    }

    /// Whether the list holds all that passes, and is not too long for the purpose.
    #[inline(always)]
    pub fn serves(&self, sieve: &impl Sieve) -> bool {
        self.reach.as_ref().is_some_and(|reach| {
            reach.window.contains(sieve.window())
                && sieve
                    .filter()
                    .zip(reach.filter.as_ref())
                    .is_none_or(|(new, old)| old.covers(new))
                && self.blocks.len() * LANES <= 2 * affordable(self.found)
        })
    }

    /// Notes a query that has been answered.
    #[inline(always)]
    pub fn record(&mut self, window: Edges, found: usize) {
        self.last_window = window;
        self.found = (self.found + found) / 2;
    }

    /// For a query that the list does not serve: what to fill it for, if that is likely to pay.
    #[inline(always)]
    pub fn plan(&mut self, sieve: &impl Sieve, store: &Store) -> Option<Reach> {
        self.discard();
        let window = sieve.window();
        let step: [f32; 4] = from_fn(|edge| window.0[edge] - self.last_window.0[edge]);
        let [width, height] = window.size();
        let (size, speed) = (most(width, height), step.iter().fold(0.0, |a, b| most(a, b.abs())));
        let is_smooth = speed <= SMOOTH * size;
        let suits_scan = store.tree.len <= affordable(self.found).min(MOST_FOR_EVERYTHING);
        self.streak = if is_smooth | suits_scan { self.streak.saturating_add(1) } else { 0 };
        if self.streak < self.patience {
            return None;
        }
        let filter = sieve.filter().map(|filter| filter.loosened(0.25));
        let window =
            if is_smooth { self.ahead(window, step, speed / size) } else { Edges::EVERYTHING };
        Some(Reach { window, filter })
    }

    /// Grows the window, mostly the way it is going. A longer list is dearer to scan and filled
    /// less often; the sum is least when the lead goes as the square root of the speed.
    fn ahead(&self, window: Edges, step: [f32; 4], speed: f32) -> Edges {
        // A short list costs little more than an empty one.
        let bonus = (1.0 + 64.0 / (self.found + 2) as f32).sqrt();
        let lead = bonus * (FILL_COST * most(speed, 1e-4)).sqrt();
        let (frames, size) = (lead / most(speed, 1e-4), window.size());
        Edges(from_fn(|edge| {
            let growth = most(-step[edge] * frames, 0.0) + 0.15 * lead * size[edge % 2];
            window.0[edge] - most(growth, 0.0)
        }))
    }

    /// Makes the list of `slots`, which are all within `reach`, in paint order.
    pub fn fill(&mut self, reach: Reach, slots: &mut [u32], store: &Store, keys: Option<&[u32]>) {
        let source = &store.tree.blocks;
        self.blocks.reset(slots.len().div_ceil(LANES), source.has_traits);
        self.keys.clear();
        for slots in slots.chunks(LANES) {
            let (block, mut lanes) = (self.blocks.push(), Lanes::splat(0));
            for (lane, &slot) in slots.iter().enumerate() {
                let entry = source.get(store.handles.spot(store.sequence.ids[slot as usize]));
                self.blocks.fill(Spot::new(block, lane), entry, slot);
                lanes.0[lane] = keys.map_or(0, |keys| keys[slot as usize]);
            }
            self.keys.push(lanes);
        }
        (self.reach, self.served) = (Some(reach), 0);
    }

    /// Writes the payloads of the entries that pass, and gives their count.
    #[inline(always)]
    pub fn scan<S: Simd>(
        &mut self,
        simd: S,
        sieve: &impl Sieve,
        payload: Payload<'_>,
        out: &mut [u32],
    ) -> usize {
        self.served = self.served.saturating_add(1);
        let payloads = match payload {
            Payload::Keys(_) => &self.keys,
            Payload::Slots => &self.blocks.links,
        };
        let mut len = 0;
        for (block, lanes) in payloads.iter().enumerate() {
            len = append(out, len, lanes.load(simd), sieve.passes(simd, &self.blocks, block));
        }
        len
    }
}
