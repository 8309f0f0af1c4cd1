//! Sorts without branches that depend on the data.

use bytemuck::{Pod, Zeroable, cast_ref, cast_slice_mut};
use fearless_simd::{Level, dispatch, prelude::*, u32x16};

use super::{
    append::{append, is_wide},
    lanes::{LANES, NONE, OVERHANG, for_each_spread, iota},
    network,
    scratch::Scratch,
};

/// Sorts `values[..len]`, which must differ from each other and, if 16 or fewer, be below 2³¹ − 17. The
/// slice must have [room](Scratch::room) for them; what lies past `len` is overwritten.
#[inline]
pub(super) fn sort_distinct(level: Level, values: &mut [u32], len: usize) {
    if len <= LANES {
        dispatch!(level, simd => sort_by_counting(simd, &mut values[..LANES], len));
    } else {
        network::sort(level, values, len);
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

/// Words that have a key, and in so many bits below it, its number among the keys.
#[derive(Clone, Copy)]
pub(super) struct Numbering(u32);

impl Numbering {
    /// For so many keys below `limit`, if a word can hold both.
    #[inline(always)]
    pub fn of(len: usize, limit: usize) -> Option<Self> {
        let [key_bits, nth_bits] = [limit, len].map(|count| count.next_power_of_two().ilog2());
        (key_bits + nth_bits <= if len > LANES { 32 } else { 30 }).then_some(Self(nth_bits))
    }

    /// Turns `keys[..len]` into words and sorts those. The slice must have [room](Scratch::room) for them.
    #[inline(always)]
    pub fn sort(self, level: Level, keys: &mut [u32], len: usize) {
        keys[..len].iter_mut().zip(0..).for_each(|(key, nth)| *key = *key << self.0 | nth);
        sort_distinct(level, keys, len);
    }

    #[inline(always)]
    pub fn key(self, word: u32) -> u32 {
        word >> self.0
    }

    #[inline(always)]
    pub fn nth(self, word: u32) -> usize {
        (word & ((1 << self.0) - 1)) as usize
    }
}

/// A value in the low half of a word, and what it sorts by in the high half.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(8))]
pub(super) struct Keyed {
    pub value: u32,
    pub key: u32,
}

impl Keyed {
    #[inline(always)]
    pub fn values<S: Simd>(simd: S, items: &[Self; LANES]) -> u32x16<S> {
        let [low, high]: &[[u32; LANES]; 2] = cast_ref(items);
        u32x16::load_array_ref(simd, low).unzip_low(u32x16::load_array_ref(simd, high))
    }
}

/// Sorts values by keys that differ from each other, in the way that suits their number.
#[derive(Debug, Default)]
pub(super) struct PairSorter {
    /// A bit for each key, and for each word of those, how many are set before it.
    marks: Vec<u64>,
    counts: Scratch,
    /// By key, the number of its value.
    table: Scratch,
    pairs: Vec<Keyed>,
}

impl PairSorter {
    /// Writes the first keys, one for each value, and the values, both in the order of the keys.
    /// Those are below `limit`. Their slice has [room](Scratch::room) for them, and is overwritten.
    pub fn sort<T: Copy>(
        &mut self,
        level: Level,
        (keys, values): (&mut [u32], &[T]),
        limit: usize,
        (sorted_keys, sorted_values): (&mut [u32], &mut [T]),
    ) {
        let len = values.len();
        // On narrow levels a long network is slower than marks that are not too sparse.
        let suits_marks =
            len > 128 && limit <= 150 * len && !dispatch!(level, simd => is_wide(simd));
        if limit <= 20 * len {
            self.sort_by_table(level, (keys, values), limit, (sorted_keys, sorted_values));
        } else if let Some(numbering) = Numbering::of(len, limit).filter(|_| !suits_marks) {
            numbering.sort(level, keys, len);
            sorted_keys.iter_mut().zip(&*keys).for_each(|(key, &word)| *key = numbering.key(word));
            for (value, &word) in sorted_values.iter_mut().zip(&*keys) {
                *value = values[numbering.nth(word)];
            }
        } else if limit <= 512 * len {
            self.sort_by_marks(level, (&keys[..len], values), limit, (sorted_keys, sorted_values));
        } else {
            self.pairs.clear();
            self.pairs
                .extend((0..len as u32).zip(keys).map(|(value, &mut key)| Keyed { value, key }));
            self.pairs.resize(2 * len, Keyed::default());
            let (pairs, scratch) = self.pairs.split_at_mut(len);
            sort_by_radix(pairs, scratch, limit.next_power_of_two().ilog2());
            for ((key, value), pair) in sorted_keys.iter_mut().zip(sorted_values).zip(pairs) {
                (*key, *value) = (pair.key, values[pair.value as usize]);
            }
        }
    }

    /// Writes the number of each value at its key, and closes the gaps.
    fn sort_by_table<T: Copy>(
        &mut self,
        level: Level,
        (keys, values): (&mut [u32], &[T]),
        limit: usize,
        (sorted_keys, sorted_values): (&mut [u32], &mut [T]),
    ) {
        let (len, table) =
            (values.len(), &mut self.table.room(limit)[..limit.next_multiple_of(LANES)]);
        table.fill(NONE);
        keys[..len].iter().zip(0..).for_each(|(&key, nth)| table[key as usize] = nth);
        dispatch!(level, simd => {
            let (mut done, mut all_keys) = (0, iota(simd));
            for at in (0..table.len()).step_by(LANES) {
                let numbers = u32x16::from_slice(simd, &table[at..at + LANES]);
                let is_taken = numbers.simd_ne(NONE);
                append(table, done, numbers, is_taken);
                done = append(keys, done, all_keys, is_taken);
                all_keys += LANES as u32;
            }
        });
        sorted_keys.copy_from_slice(&keys[..len]);
        sorted_values
            .iter_mut()
            .zip(table)
            .for_each(|(sorted, nth)| *sorted = values[*nth as usize]);
    }

    /// Sets a bit for each key. The bits before it then tell its place.
    fn sort_by_marks<T: Copy>(
        &mut self,
        level: Level,
        (keys, values): (&[u32], &[T]),
        limit: usize,
        (sorted_keys, sorted_values): (&mut [u32], &mut [T]),
    ) {
        const WORD: usize = u64::BITS as usize;
        self.marks.clear();
        self.marks.resize(limit.div_ceil(WORD), 0);
        dispatch!(level, _ => {
            let marks = self.marks.as_mut_slice();
            let counts = &mut self.counts.room(marks.len())[..marks.len()];
            let (sorted_values, sorted_keys) = (&mut sorted_values[..sorted_keys.len()], sorted_keys);
            for_each_spread(keys, |key| marks[key as usize / WORD] |= 1 << (key as usize % WORD));
            let mut sum = 0;
            for (count, marks) in counts.iter_mut().zip(&*marks) {
                (*count, sum) = (sum, sum + marks.count_ones());
            }
            for (&key, &value) in keys.iter().zip(values) {
                let (word, lower) = (key as usize / WORD, (1 << (key as usize % WORD)) - 1);
                let nth = (counts[word] + (marks[word] & lower).count_ones()) as usize;
                (sorted_keys[nth], sorted_values[nth]) = (key, value);
            }
        });
    }
}

/// A stable sort by keys of `bits` bits. `scratch` has an [`OVERHANG`] past the items.
pub(super) fn sort_stably(items: &mut [Keyed], scratch: &mut [Keyed], bits: u32) {
    const MOST_FOR_NETWORK: usize = 4096;
    let len = items.len();
    let Some(numbering) = Numbering::of(len, 1 << bits).filter(|_| len <= MOST_FOR_NETWORK) else {
        return sort_by_radix(items, &mut scratch[..len], bits);
    };
    let (values, words) = cast_slice_mut(&mut scratch[..len + OVERHANG]).split_at_mut(len);
    for ((value, word), item) in values.iter_mut().zip(&mut *words).zip(&*items) {
        (*value, *word) = (item.value, item.key);
    }
    numbering.sort(Level::new(), words, len);
    for (item, &word) in items.iter_mut().zip(&*words) {
        *item = Keyed { value: values[numbering.nth(word)], key: numbering.key(word) };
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::index::SimdLevel;

    #[test]
    fn pairs_come_in_the_order_of_their_keys_at_every_density() {
        let (mut rng, mut sorter) = (fastrand::Rng::with_seed(1), PairSorter::default());
        for level in SimdLevel::available().map(|simd| simd.level) {
            for len in [0, 1, 16, 17, 129, 1000, 4097] {
                for gap in [1, 9, 40, 400, 60_000] {
                    let key = |nth: u32| (nth * gap + rng.u32(0..gap), nth.reverse_bits());
                    let expected: Vec<(u32, u32)> = (0..len as u32).map(key).collect();
                    let mut pairs = expected.clone();
                    rng.shuffle(&mut pairs);
                    let (mut keys, values): (Vec<_>, Vec<_>) = pairs.into_iter().unzip();
                    keys.resize(len + OVERHANG, 0);
                    let (mut sorted_keys, mut sorted) = (vec![0; len], vec![0; len]);
                    let limit = len * gap as usize;
                    sorter.sort(
                        level,
                        (&mut keys, &values),
                        limit,
                        (&mut sorted_keys, &mut sorted),
                    );
                    assert!(sorted_keys.into_iter().zip(sorted).eq(expected), "{len} by {gap}");
                }
            }
        }
    }
}
