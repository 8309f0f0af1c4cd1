//! Sorts without branches that depend on the data.

use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::lanes::{LANES, NONE, append_each, iota, room};

/// The values that the network sorts at once, in two vectors.
const RUN: usize = 2 * LANES;

/// Sorts `values[..len]`, which must differ from each other and be below 2³¹. The slice must
/// reach to the next multiple of 32; what lies past `len` is overwritten.
#[inline]
pub(super) fn sort_distinct(level: Level, values: &mut [u32], len: usize) {
    if len <= LANES {
        dispatch!(level, simd => sort_by_counting(simd, &mut values[..LANES], len));
    } else {
        sort_by_network(level, values, len);
    }
}

/// Puts each value where the count of lesser ones says, which has less latency than a network.
#[inline(always)]
fn sort_by_counting<S: Simd>(simd: S, values: &mut [u32], len: usize) {
    let padding = iota(simd) + (i32::MAX as u32 - LANES as u32);
    let padded = iota(simd).simd_lt(len as u32).select(u32x16::from_slice(simd, values), padding);
    let signed = padded.cast_signed();
    let mut ranks = u32x16::splat(simd, 0);
    for value in signed.to_array() {
        ranks -= signed.simd_gt(value).to_vector().cast_unsigned();
    }
    for (value, rank) in padded.to_array().into_iter().zip(ranks.to_array()) {
        values[rank as usize % LANES] = value;
    }
}

/// A bitonic sort. Every comparison puts the lesser value first, so those that reach past the end
/// can be left out.
fn sort_by_network(level: Level, values: &mut [u32], len: usize) {
    let values = &mut values[..len.next_multiple_of(RUN)];
    values[len..].fill(u32::MAX);
    let runs = values.as_chunks_mut::<RUN>().0;
    dispatch!(level, simd => {
        for run in runs.iter_mut() {
            Run::load(simd, run).sorted().store(run);
        }
        let mut half = 1;
        while half < runs.len() {
            for group in runs.chunks_mut(2 * half).filter(|group| group.len() > half) {
                merge(simd, group, half);
            }
            half *= 2;
        }
    });
}

/// Merges the sorted `runs[..half]` and `runs[half..]`.
#[inline(always)]
fn merge<S: Simd>(simd: S, runs: &mut [[u32; RUN]], half: usize) {
    let (low, high) = runs.split_at_mut(half);
    for (low, high) in low.iter_mut().rev().zip(high) {
        let (lesser, greater) = Run::load(simd, low).order(Run::load(simd, high).reversed());
        lesser.store(low);
        greater.reversed().store(high);
    }
    let mut distance = half / 2;
    while distance > 0 {
        for group in runs.chunks_mut(2 * distance) {
            let (low, high) = group.split_at_mut(distance.min(group.len()));
            for (low, high) in low.iter_mut().zip(high) {
                let (lesser, greater) = Run::load(simd, low).order(Run::load(simd, high));
                lesser.store(low);
                greater.store(high);
            }
        }
        distance /= 2;
    }
    for run in runs {
        Run::load(simd, run).cleaned::<5>().store(run);
    }
}

/// Thirty-two values. Interleaving the two vectors rotates the bits of each value's position, so
/// any bit can be made the one that tells the vectors apart, and compared on by `min` and `max`.
#[derive(Clone, Copy)]
struct Run<S: Simd>(u32x16<S>, u32x16<S>);

impl<S: Simd> Run<S> {
    #[inline(always)]
    fn load(simd: S, run: &[u32; RUN]) -> Self {
        Self(u32x16::from_slice(simd, &run[..LANES]), u32x16::from_slice(simd, &run[LANES..]))
    }

    #[inline(always)]
    fn store(self, run: &mut [u32; RUN]) {
        self.0.store_slice(&mut run[..LANES]);
        self.1.store_slice(&mut run[LANES..]);
    }

    #[inline(always)]
    fn reversed(self) -> Self {
        Self(self.1.reverse(), self.0.reverse())
    }

    #[inline(always)]
    fn order(self, other: Self) -> (Self, Self) {
        let lesser = Self(self.0.min(other.0), self.1.min(other.1));
        (lesser, Self(self.0.max(other.0), self.1.max(other.1)))
    }

    /// Compares on `BITS` bits of the position, from the top one down.
    #[inline(always)]
    fn cleaned<const BITS: u32>(mut self) -> Self {
        for _ in 0..BITS {
            (self.0, self.1) = self.0.min(self.1).interleave(self.0.max(self.1));
        }
        self
    }

    /// Sorts each bitonic group of `2^BITS` values, up and down in turn.
    #[inline(always)]
    fn stage<const BITS: u32>(self) -> Self {
        // Inverted values sort downward.
        let (low, zero) = (iota(self.0.simd), u32x16::splat(self.0.simd, 0));
        let invert = (zero - ((low >> BITS) & 1), zero - (((low + 16) >> BITS) & 1));
        let mut run = Self(self.0 ^ invert.0, self.1 ^ invert.1);
        for _ in 0..BITS {
            (run.0, run.1) = run.0.deinterleave(run.1);
        }
        let run = run.cleaned::<BITS>();
        Self(run.0 ^ invert.0, run.1 ^ invert.1)
    }

    #[inline(always)]
    fn sorted(self) -> Self {
        self.stage::<1>().stage::<2>().stage::<3>().stage::<4>().cleaned::<5>()
    }
}

/// A value in the low half of a word, and what it sorts by in the high half.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(8))]
pub(super) struct Keyed {
    pub value: u32,
    pub key: u32,
}

/// Sorts values by keys that differ from each other, in the way that suits their number.
#[derive(Debug, Default)]
pub(super) struct PairSorter {
    table: Vec<u32>,
    pairs: Vec<Keyed>,
}

impl PairSorter {
    /// Replaces the first keys, one for each value, by the values in their order. Keys are below
    /// `limit`, a multiple of sixteen. Their slice has [`room`] for the values, none of which is [`NONE`].
    pub fn sort(&mut self, level: Level, keys: &mut [u32], values: &[u32], limit: usize) {
        let len = values.len();
        let [key_bits, nth_bits] = [limit, len].map(|count| count.next_power_of_two().ilog2());
        if limit <= LANES * len {
            let table = &mut room(&mut self.table, limit)[..limit];
            table.fill(NONE);
            keys.iter().zip(values).for_each(|(&key, &value)| table[key as usize] = value);
            let table = table.as_chunks::<LANES>().0;
            dispatch!(level, simd => append_each(keys, 0, table.len(), #[inline(always)] |nth| {
                let values = u32x16::load_array_ref(simd, &table[nth]);
                (values, values.simd_ne(NONE))
            }));
        } else if key_bits + nth_bits < u32::BITS {
            keys[..len].iter_mut().zip(0..).for_each(|(key, nth)| *key = *key << nth_bits | nth);
            sort_distinct(level, keys, len);
            keys[..len].iter_mut().for_each(|key| *key = values[*key as usize % (1 << nth_bits)]);
        } else {
            self.pairs.clear();
            self.pairs.extend(keys.iter().zip(values).map(|(&key, &value)| Keyed { value, key }));
            self.pairs.resize(2 * len, Keyed::default());
            let (pairs, scratch) = self.pairs.split_at_mut(len);
            sort_by_radix(pairs, scratch, key_bits);
            keys.iter_mut().zip(pairs).for_each(|(key, pair)| *key = pair.value);
        }
    }
}

/// A stable radix sort by keys of `bits` bits. `scratch` is as long as `items`.
pub(super) fn sort_by_radix<'a>(
    mut items: &'a mut [Keyed],
    mut scratch: &'a mut [Keyed],
    bits: u32,
) {
    const MOST_DIGIT_BITS: u32 = 11;
    let passes = bits.div_ceil(items.len().max(64).ilog2().min(MOST_DIGIT_BITS)).max(1);
    let digit_bits = bits.div_ceil(passes);
    let mut starts = smallvec::SmallVec::<[u32; 1 << MOST_DIGIT_BITS]>::new();
    for pass in 0..passes {
        let digit = |item: &Keyed| (item.key >> (pass * digit_bits)) as usize % (1 << digit_bits);
        starts.clear();
        starts.resize(1 << digit_bits, 0);
        let starts = starts.as_mut_slice();
        items.iter().for_each(|item| starts[digit(item)] += 1);
        starts.iter_mut().fold(0, |sum, start| sum + std::mem::replace(start, sum));
        for item in items.iter() {
            let start = &mut starts[digit(item)];
            scratch[*start as usize] = *item;
            *start += 1;
        }
        std::mem::swap(&mut items, &mut scratch);
    }
    if passes % 2 == 1 {
        scratch.copy_from_slice(items);
    }
}
