//! The coherence list: the entries around the window, in paint order, so that a camera that moves
//! a little needs only a scan.
//!
//! Filling the list costs several walks of the tree. So it is filled only after a run of queries
//! that it would have served, and that run must be longer each time a list was of little use.

use std::array::from_fn;

use fearless_simd::{Level, dispatch, f32x16, prelude::*, u32x16};

use super::sieve::{Filter, Sieve};
use crate::index::{
    blocks::{Blocks, Spot},
    keys::Payload,
    lanes::{LANES, Lanes, NONE, append, append_each, iota, padded},
    lines::Lines,
    packed::{Edges, most},
    store::Store,
};

/// The largest step of a camera that counts as smooth, as a share of the window's size.
const SMOOTH: f32 = 0.05;
/// What filling weighs beside scanning, in choosing how far the list leads the camera.
const FILL_COST: f32 = 8.0;
/// How many queries a list must serve to repay its filling.
const WORTHWHILE: u32 = 6;
const LEAST_PATIENCE: u32 = 2;
const MOST_PATIENCE: u32 = 96;
/// The longest list of everything, which must stay in the second-level cache.
const CACHED: usize = 32_768;

/// The most entries that can be scanned in the time of a walk that finds `found`.
#[inline(always)]
fn affordable(found: usize) -> usize {
    // A list that outgrows the first-level cache is slower.
    (16 * found + 512).min(7 * found + 2048)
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
    keys: Lines<Lanes<u32>>,
    /// None while there is no list.
    reach: Option<Reach>,
    len: usize,
    served: u32,
    last_window: Edges,
    /// A running mean of how many entries queries found.
    found: usize,
    /// How many queries in a row, on an unchanged index, a list would have served.
    streak: u32,
    /// Whether those queries were smooth, or unrelated ones on a small index.
    was_smooth: bool,
    /// The streak at which a list is filled.
    patience: u32,
}

impl Default for Nearby {
    fn default() -> Self {
        Self {
            blocks: Blocks::default(),
            keys: Lines::default(),
            reach: None,
            len: 0,
            served: 0,
            last_window: Edges::EMPTY,
            found: 0,
            streak: 0,
            was_smooth: false,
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
                && self.len <= 2 * affordable(self.found)
        })
    }

    /// Notes a query that has been answered.
    #[inline(always)]
    pub fn record(&mut self, window: Edges, found: usize) {
        self.last_window = window;
        self.found = (self.found + found) / 2;
    }

    /// For a query that the list does not serve: what to fill it for, if that is likely to pay.
    /// `has_rival` tells that a smooth camera is served better in another way.
    #[inline(always)]
    pub fn plan(&mut self, sieve: &impl Sieve, store: &Store, has_rival: bool) -> Option<Reach> {
        self.discard();
        let window = sieve.window();
        let step: [f32; 4] = from_fn(|edge| window.0[edge] - self.last_window.0[edge]);
        let [width, height] = window.size();
        let (size, speed) = (most(width, height), step.iter().fold(0.0, |a, b| most(a, b.abs())));
        let is_smooth = speed <= SMOOTH * size;
        let suits_scan = store.tree.len <= affordable(self.found).min(CACHED);
        let would_serve = if is_smooth { !has_rival } else { suits_scan };
        let goes_on =
            would_serve & (std::mem::replace(&mut self.was_smooth, is_smooth) == is_smooth);
        self.streak = if goes_on { self.streak.saturating_add(1) } else { 0 };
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
        let bonus = (1.0 + 32.0 / (self.found + 2) as f32).sqrt();
        let lead = bonus * (FILL_COST * most(speed, 1e-4)).sqrt();
        let (frames, size) = (lead / most(speed, 1e-4), window.size());
        Edges(from_fn(|edge| {
            let growth = most(-step[edge] * frames, 0.0) + 0.15 * lead * size[edge % 2];
            window.0[edge] - most(growth, 0.0)
        }))
    }

    /// Makes the list of the entries at `spots`, which are all within `reach`, in paint order.
    pub fn fill(
        &mut self,
        level: Level,
        reach: Reach,
        spots: &[u32],
        source: &Blocks,
        keys: Option<Payload<'_>>,
    ) {
        self.blocks.reset(spots.len().div_ceil(LANES), source.has_traits);
        dispatch!(level, simd => {
            let blocks = source.slices();
            for (block, group) in padded(spots, 0).enumerate() {
                let (mut edges, mut slots) = ([[0.0; LANES]; 4], [NONE; LANES]);
                for (lane, spot) in group.into_iter().map(Spot).enumerate() {
                    for (edges, source) in edges.iter_mut().zip(&blocks.edges[spot.block()]) {
                        edges[lane] = source.0[spot.lane()];
                    }
                    slots[lane] = blocks.links[spot.block()].0[spot.lane()];
                }
                let is_padding = iota(simd).simd_ge((spots.len() - block * LANES) as u32);
                let slots = is_padding.select(u32x16::splat(simd, NONE), u32x16::load_array(simd, slots));
                let [a, b, c, d] = edges;
                let edges = [f32x16::load_array(simd, a), f32x16::load_array(simd, b), f32x16::load_array(simd, c), f32x16::load_array(simd, d)];
                self.blocks.push_gathered(slots, edges, |lane| source.get(Spot(group[lane])).traits);
            }
        });
        self.keys.clear();
        if let Some(keys) = keys {
            self.keys.extend(self.blocks.links.iter().map(|slots| Lanes(keys.of_each(slots.0))));
        }
        (self.reach, self.len, self.served) = (Some(reach), spots.len(), 0);
    }

    /// Writes the payloads of the entries that pass, and gives their count.
    #[inline(always)]
    pub fn scan<S: Simd, V: Sieve>(
        &mut self,
        simd: S,
        sieve: &V,
        wants_keys: bool,
        out: &mut [u32],
    ) -> usize {
        self.served = self.served.saturating_add(1);
        let payloads = if wants_keys { &self.keys } else { &self.blocks.links };
        let (blocks, sieve) = (self.blocks.slices(), *sieve);
        let payloads = &payloads[..blocks.edges.len()];
        if !V::IS_PLAIN {
            let mut len = 0;
            for (block, lanes) in payloads.iter().enumerate() {
                len = append(out, len, lanes.load(simd), sieve.passes(simd, blocks, block));
            }
            return len;
        }
        append_each(
            out,
            0,
            payloads.len(),
            #[inline(always)]
            |block| (payloads[block].load(simd), sieve.passes(simd, blocks, block)),
        )
    }
}
