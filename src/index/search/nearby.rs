//! The coherence list: the entries around the window, in paint order, so that a camera that moves
//! a little needs only a scan.
//!
//! Filling the list costs several walks of the tree. So it is filled only after a run of queries
//! that it would have served, and that run must be longer each time a list was of little use.

use std::array::from_fn;

use fearless_simd::{Level, dispatch};

use super::{
    Request,
    coded::Coder,
    list::List,
    short::Short,
    sieve::{Filter, Probe, Sieve, Window},
    walk::Walk,
};
use crate::index::{
    packed::{Edges, most},
    store::Store,
};

/// The largest step of a camera that counts as smooth, as a share of the window's size.
const SMOOTH: f32 = 0.05;
/// What filling weighs beside scanning, in choosing how far the list leads the camera.
const FILL_COST: f32 = 9.0;
/// How many queries a list must serve to repay its filling.
const WORTHWHILE: u32 = 6;
/// Once so many more answers have changed than have not, scans stop measuring how long theirs would stand.
const MOST_CHANGES: u8 = 8;
const LEAST_PATIENCE: u32 = 2;
const MOST_PATIENCE: u32 = 96;
/// The longest list of everything, which must stay in the second-level cache.
const CACHED: usize = 32_768;
/// The longest that stays in the first-level cache.
const NEAREST_CACHED: usize = 2048;

/// The most entries that can be scanned in the time of a walk that finds `found`.
#[inline(always)]
fn affordable(found: usize) -> usize {
    // A list that outgrows the first-level cache is slower.
    (16 * found + 512).min(9 * found + 2048)
}

#[inline(always)]
fn longest_bounded_side(window: Edges) -> f32 {
    let [width, height] = window.size().map(|side| if side < f32::INFINITY { side } else { 0.0 });
    most(width, height)
}

/// What a list is filled for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub window: Edges,
    pub filter: Option<Filter>,
    /// Whether the queries are bare, upright windows.
    pub is_plain: bool,
}

#[derive(Debug)]
pub(super) struct Nearby {
    list: List,
    /// None while there is no list.
    reach: Option<Reach>,
    /// A copy of the list, the windows that it serves (none, unless it is coded and short), and
    /// whether it has keys or slots.
    short: Option<Box<Short>>,
    short_reach: Edges,
    short_has_keys: bool,
    /// How many more answers have changed of late than have not, as far as their lengths tell.
    changes: u8,
    /// Whether codes have tied so often that the next list should be exact.
    shuns_codes: bool,
    served: u32,
    last_window: Edges,
    /// A running mean of how many entries queries found.
    pub found: usize,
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
            list: List::default(),
            reach: None,
            short: None,
            short_reach: Edges::NO_WINDOW,
            short_has_keys: false,
            changes: 0,
            shuns_codes: false,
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
        (self.reach, self.short_reach, self.shuns_codes) =
            (None, Edges::NO_WINDOW, self.ties_too_often());
        if self.served < WORTHWHILE {
            (self.patience, self.streak) = (MOST_PATIENCE.min(2 * self.patience), 0);
        } else {
            self.patience = LEAST_PATIENCE.max(self.patience / 2);
        }
    }

    /// Answers for a bare, upright window, if a short list can. Gives the count, and the largest and
    /// the least window that are known to have the same answer.
    #[inline(always)]
    pub fn follow(
        &mut self,
        level: Level,
        request: &Request<'_>,
        window: &Edges,
        out: &mut [u32],
    ) -> Option<(usize, [Edges; 2])> {
        if !self.short_reach.contains(*window) || self.short_has_keys != request.wants_keys() {
            return None;
        }
        let (short, out) = (self.short.as_deref()?, out.first_chunk_mut()?);
        let (len, [outer, inner]) = if self.changes < MOST_CHANGES {
            dispatch!(level, simd => short.scan_with_play(simd, window, out))?
        } else {
            (dispatch!(level, simd => short.scan(simd, window, out))?, [*window; 2])
        };
        self.serve(*window);
        let changes =
            if len == self.found { self.changes.saturating_sub(1) } else { self.changes + 1 };
        (self.found, self.changes) = (len, changes.min(2 * MOST_CHANGES));
        Some((len, [outer.intersection(self.short_reach), inner]))
    }

    /// Notes a query for which the last answer stood.
    #[inline(always)]
    pub fn stand(&mut self, window: Edges) {
        self.serve(window);
        self.changes = self.changes.saturating_sub(1);
    }

    #[inline(always)]
    fn serve(&mut self, window: Edges) {
        (self.last_window, self.served) = (window, self.served.wrapping_add(1));
    }

    /// Whether a window is too far from the last one for a smooth camera.
    #[inline(always)]
    pub fn is_jump(&self, window: Edges) -> bool {
        let most_step = SMOOTH * longest_bounded_side(window);
        self.step_to(window).iter().fold(false, |any, step| any | (step.abs() > most_step))
    }

    /// How far each edge has moved. One that stays at infinity has not.
    #[inline(always)]
    fn step_to(&self, Edges(new): Edges) -> [f32; 4] {
        let old = self.last_window.0;
        from_fn(|edge| if new[edge] == old[edge] { 0.0 } else { new[edge] - old[edge] })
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
                && (self.list.coder.is_none() || sieve.as_window().is_some())
                && self.list.len <= 2 * affordable(self.found)
                && !self.ties_too_often()
        })
    }

    /// Whether settling ties has cost more than codes have saved, as it may beside a far outlier.
    #[inline(always)]
    fn ties_too_often(&self) -> bool {
        self.list.ties > 64 + (self.served as usize).saturating_mul(1 + self.list.len / 64)
    }

    /// What a list would cost a smooth camera, in entries found. One that outgrows the cache is dearer.
    #[inline(always)]
    pub fn list_cost(&self) -> usize {
        self.found + self.found.saturating_sub(CACHED)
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
        let is_smooth = !self.is_jump(window);
        let suits_scan = store.tree.len <= affordable(self.found).min(CACHED);
        let would_serve = if is_smooth { !has_rival } else { suits_scan };
        let goes_on =
            would_serve & (std::mem::replace(&mut self.was_smooth, is_smooth) == is_smooth);
        self.streak = if goes_on { self.streak.saturating_add(1) } else { 0 };
        if self.streak < self.patience {
            return None;
        }
        let filter = sieve.filter().map(|filter| filter.loosened(0.25));
        // A list of most of the index would save less than filling it again and again costs.
        let is_most = store.tree.len <= (4 * self.found + 128).min(NEAREST_CACHED);
        let window = if is_smooth && !is_most { self.ahead(window) } else { Edges::EVERYTHING };
        Some(Reach { window, filter, is_plain: sieve.as_window().is_some() })
    }

    /// Grows the window, mostly the way it is going. A longer list is dearer to scan and filled
    /// less often; the sum is least when the lead goes as the square root of the speed.
    fn ahead(&self, window: Edges) -> Edges {
        let (step, size) = (self.step_to(window), window.size());
        let speed = step.iter().fold(0.0, |a, b| most(a, b.abs())) / longest_bounded_side(window);
        // The fewer are found, the more answers stand, and the less the length of the list matters.
        let bonus = (1.0 + 200.0 / (self.found + 2) as f32).sqrt();
        let lead = bonus * (FILL_COST * most(speed, 1e-4)).sqrt();
        let frames = lead / most(speed, 1e-4);
        Edges(from_fn(|edge| {
            let growth = most(-step[edge] * frames, 0.0) + 0.11 * lead * size[edge % 2];
            window.0[edge] - most(growth, 0.0)
        }))
    }

    /// Makes the list of all that is within `reach`. `slots` is scratch space with room for all entries.
    #[inline(never)]
    pub fn fill(
        &mut self,
        level: Level,
        request: &Request<'_>,
        reach: Reach,
        walk: &mut Walk,
        slots: &mut [u32],
    ) {
        let Store { tree, origin, .. } = request.store;
        let range = if reach.window.span() < tree.summary.edges.span() {
            reach.window
        } else {
            reach.window.intersection(tree.finite_extent())
        };
        match Coder::across(range).filter(|_| reach.is_plain && !self.shuns_codes) {
            Some(coder) => self.list.fill_coded(
                level,
                request,
                (Window::new(reach.window), coder),
                walk,
                slots,
            ),
            None => {
                let probe = Probe::upright(reach.window, reach.filter, origin);
                self.list.fill_exact(level, request, probe, walk, slots);
            }
        }
        (self.reach, self.served) = (Some(reach), 0);
        if self.list.copy_to(self.short.get_or_insert_with(Short::new), request) {
            (self.short_reach, self.short_has_keys) = (reach.window, request.wants_keys());
        }
    }

    /// Writes the payloads of the entries that pass, and gives their count.
    #[inline(always)]
    pub fn scan(
        &mut self,
        level: Level,
        request: &Request<'_>,
        sieve: &impl Sieve,
        out: &mut [u32],
    ) -> usize {
        self.served = self.served.wrapping_add(1);
        match sieve.as_window().filter(|_| self.list.coder.is_some()) {
            Some(window) => self.list.scan_coded(level, request, window, out),
            None => dispatch!(level, simd => self.list.scan_exact(simd, request, *sieve, out)),
        }
    }
}
