//! A bitonic sort, in runs of eight vectors.
//!
//! A run is in order down its first lane, then down the second, and so on. Most comparisons are
//! then between vectors, and need no shuffle. Every comparison puts the lesser value first, so those
//! that reach past the last run can be left out.

use fearless_simd::{Level, dispatch, prelude::*};

const ROWS: usize = 8;

/// Sorts `values[..len]`. The slice must reach to the next multiple of 128; what lies past `len`
/// is overwritten.
pub(super) fn sort(level: Level, values: &mut [u32], len: usize) {
    dispatch!(level, simd => sort_runs(simd, values, len));
}

#[inline(always)]
fn sort_runs<S: Simd>(simd: S, values: &mut [u32], len: usize) {
    let size = Run::<S>::LEN;
    let values = &mut values[..len.next_multiple_of(size)];
    values[len..].fill(u32::MAX);
    for run in values.chunks_exact_mut(size) {
        Run::load(simd, run).sorted().store(run);
    }
    let mut half = size;
    while half < values.len() {
        for group in values.chunks_mut(2 * half).filter(|group| group.len() > half) {
            merge(simd, group, half);
        }
        half *= 2;
    }
    for run in values.chunks_exact_mut(size) {
        Run::load(simd, run).transposed().store(run);
    }
}

/// Merges the sorted `values[..half]` and `values[half..]`.
#[inline(always)]
fn merge<S: Simd>(simd: S, values: &mut [u32], half: usize) {
    let (lanes, size) = (S::u32s::LEN, Run::<S>::LEN);
    let (low, high) = values.split_at_mut(half);
    for (low, high) in low.rchunks_exact_mut(size).zip(high.chunks_exact_mut(size)) {
        for (low, high) in low.rchunks_exact_mut(lanes).zip(high.chunks_exact_mut(lanes)) {
            let (a, b) =
                (S::u32s::from_slice(simd, low), S::u32s::from_slice(simd, high).reverse());
            a.min(b).store_slice(low);
            a.max(b).reverse().store_slice(high);
        }
    }
    let mut distance = half / 2;
    while distance >= size {
        for group in values.chunks_mut(2 * distance) {
            let (low, high) = group.split_at_mut(distance.min(group.len()));
            for (low, high) in low.chunks_exact_mut(size).zip(high.chunks_exact_mut(size)) {
                for (low, high) in low.chunks_exact_mut(lanes).zip(high.chunks_exact_mut(lanes)) {
                    let (a, b) = (S::u32s::from_slice(simd, low), S::u32s::from_slice(simd, high));
                    a.min(b).store_slice(low);
                    a.max(b).store_slice(high);
                }
            }
        }
        distance /= 2;
    }
    for run in values.chunks_exact_mut(size) {
        Run::load(simd, run).cleaned::<16>().store(run);
    }
}

#[derive(Clone, Copy)]
struct Run<S: Simd>([S::u32s; ROWS]);

impl<S: Simd> Run<S> {
    const LEN: usize = ROWS * S::u32s::LEN;

    #[inline(always)]
    fn load(simd: S, run: &[u32]) -> Self {
        let mut rows = [S::u32s::splat(simd, 0); ROWS];
        for (row, values) in rows.iter_mut().zip(run.chunks_exact(S::u32s::LEN)) {
            *row = S::u32s::from_slice(simd, values);
        }
        Self(rows)
    }

    #[inline(always)]
    fn store(self, run: &mut [u32]) {
        for (row, values) in self.0.iter().zip(run.chunks_exact_mut(S::u32s::LEN)) {
            row.store_slice(values);
        }
    }

    /// Compares each row with the one whose number differs in the bits `OTHER`.
    #[inline(always)]
    fn down<const OTHER: usize>(self) -> Self {
        let mut rows = self.0;
        for (nth, row) in rows.iter_mut().enumerate() {
            let other = self.0[nth ^ OTHER];
            *row = if nth < nth ^ OTHER { row.min(other) } else { row.max(other) };
        }
        Self(rows)
    }

    /// Compares each value with the one whose lane and row differ in these bits, if there are so many lanes.
    #[inline(always)]
    fn across<const LANE: usize, const ROW: usize>(self) -> Self {
        if LANE >= S::u32s::LEN {
            return self;
        }
        let (mut rows, simd) = (self.0, self.0[0].token());
        let is_first = S::u32s::from_fn(simd, |lane| u32::from(lane < lane ^ LANE)).simd_eq(1);
        for (nth, row) in rows.iter_mut().enumerate() {
            let other = S::u32s::from_fn(
                simd,
                #[inline(always)]
                |lane| self.0[nth ^ ROW][lane ^ LANE],
            );
            *row = is_first.select(row.min(other), row.max(other));
        }
        Self(rows)
    }

    /// Sorts each bitonic group of `GROUP` lanes.
    #[inline(always)]
    fn cleaned<const GROUP: usize>(mut self) -> Self {
        if GROUP > 8 {
            self = self.across::<8, 0>();
        }
        if GROUP > 4 {
            self = self.across::<4, 0>();
        }
        if GROUP > 2 {
            self = self.across::<2, 0>();
        }
        if GROUP > 1 {
            self = self.across::<1, 0>();
        }
        self.down::<4>().down::<2>().down::<1>()
    }

    #[inline(always)]
    fn sorted(self) -> Self {
        let run = self.down::<1>().down::<3>().down::<1>().down::<7>().down::<2>().down::<1>();
        let mut run = run.across::<1, 7>().cleaned::<1>().across::<3, 7>().cleaned::<2>();
        if S::u32s::LEN > 4 {
            run = run.across::<7, 7>().cleaned::<4>();
        }
        if S::u32s::LEN > 8 {
            run = run.across::<15, 7>().cleaned::<8>();
        }
        run
    }

    /// The values in order along the rows. Each round moves a bit of their position from row to lane.
    #[inline(always)]
    fn transposed(mut self) -> Self {
        for _ in 0..ROWS.ilog2() {
            let rows = self.0;
            for (nth, pair) in self.0.as_chunks_mut::<2>().0.iter_mut().enumerate() {
                (pair[0], pair[1]) = rows[nth].interleave(rows[nth + ROWS / 2]);
            }
        }
        self
    }
}
