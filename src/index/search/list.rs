//! A copy of some entries in paint order, which a query only has to scan.

use bytemuck::{cast_slice, cast_slice_mut};
use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::{
    Request,
    coded::{self, Code, CodeLanes, Coder, PADDING, Payloads, Progress, Scan},
    short::Short,
    sieve::{Probe, Sieve, Window},
    walk::Walk,
};
use crate::index::{
    append::{append, append_pairs},
    blocks::{Blocks, Spot},
    keys::{Keys, Payload},
    lanes::{LANES, Lanes, NONE, iota, map_in_place},
    lines::Lines,
    scratch::Scratch,
    sequence::{Sequence, turn_page},
    sort::PairSorter,
    store::Store,
    tree::Tree,
};

#[derive(Debug, Default)]
pub(super) struct List {
    pub len: usize,
    /// What made `codes`. Without it the list has `blocks`, which any sieve can test.
    pub coder: Option<Coder>,
    /// How many ties of codes have been settled since the list was filled.
    pub ties: usize,
    codes: Lines<CodeLanes>,
    blocks: Blocks,
    slots: Lines<Lanes<u32>>,
    /// The keys, where those are `u32` and not just the slots.
    keys: Lines<Lanes<u32>>,
    /// Whether the list has just the first `len` slots, in order.
    is_leading: bool,
    /// Scratch space for codes or spots, as the walk finds them, and for the spots in order.
    unsorted: Scratch,
    spots: Vec<u32>,
    sorter: PairSorter,
}

impl List {
    /// Lists what touches a window, by codes. `slots` is scratch space with room for all entries.
    pub fn fill_coded(
        &mut self,
        level: Level,
        request: &Request<'_>,
        (window, coder): (Window, Coder),
        walk: &mut Walk,
        slots: &mut [u32],
    ) {
        let tree = request.store.tree_to_walk();
        let len = dispatch!(level, simd => {
            let (leaves, blocks, mut len) = (walk.leaves(simd, tree, window), tree.blocks.slices(), 0);
            let codes = self.unsorted.room(2 * LANES * leaves.len());
            for (nth, &leaf) in leaves.iter().enumerate() {
                blocks.fetch_after(leaves, nth);
                let passes = window.passes(simd, blocks, leaf as usize);
                append_pairs(codes, len, coder.boxes(blocks.load_edges(simd, leaf as usize)), passes);
                len = append(slots, len, blocks.load_links(simd, leaf as usize), passes);
            }
            len
        });
        self.codes.resize(len.div_ceil(LANES));
        let (sorted, padding) = cast_slice_mut::<_, Code>(&mut self.codes).split_at_mut(len);
        padding.fill(PADDING);
        let unsorted = cast_slice(&self.unsorted[..2 * len]);
        let sequence = &request.store.sequence;
        sort(level, &mut self.sorter, sequence, (slots, unsorted), (&mut self.slots, sorted));
        dispatch!(level, simd => {
            for block in self.codes.iter_mut() {
                coded::transpose(simd, block);
            }
        });
        self.finish(level, request, len, Some(coder));
    }

    /// Lists what passes a probe, as it is stored.
    pub fn fill_exact(
        &mut self,
        level: Level,
        request: &Request<'_>,
        probe: Probe,
        walk: &mut Walk,
        slots: &mut [u32],
    ) {
        let tree = request.store.tree_to_walk();
        let len = dispatch!(level, simd => {
            let (leaves, blocks, mut len) = (walk.leaves(simd, tree, probe), tree.blocks.slices(), 0);
            let spots = self.unsorted.room(LANES * leaves.len());
            for (nth, &leaf) in leaves.iter().enumerate() {
                blocks.fetch_after(leaves, nth);
                let passes = probe.passes(simd, blocks, leaf as usize);
                append(spots, len, iota(simd) + Spot::new(leaf as usize, 0).0, passes);
                len = append(slots, len, blocks.load_links(simd, leaf as usize), passes);
            }
            len
        });
        self.spots.clear();
        self.spots.resize(len.next_multiple_of(LANES), 0);
        let (unsorted, sorted) = (&self.unsorted[..len], &mut self.spots[..len]);
        let sequence = &request.store.sequence;
        sort(level, &mut self.sorter, sequence, (slots, unsorted), (&mut self.slots, sorted));
        self.gather(level, tree);
        self.finish(level, request, len, None);
    }

    fn gather(&mut self, level: Level, tree: &Tree) {
        self.blocks.reset(self.slots.len(), tree.blocks.has_traits);
        dispatch!(level, simd => {
            let source = tree.blocks.slices();
            for (spots, slots) in self.spots.as_chunks::<LANES>().0.iter().zip(&*self.slots) {
                let mut edges = [[0.0; LANES]; 4];
                for (lane, spot) in spots.iter().copied().map(Spot).enumerate() {
                    for (edges, source) in edges.iter_mut().zip(&source.edges[spot.block()]) {
                        edges[lane] = source.0[spot.lane()];
                    }
                }
                let [a, b, c, d] = edges;
                let edges = [f32x16::load_array(simd, a), f32x16::load_array(simd, b), f32x16::load_array(simd, c), f32x16::load_array(simd, d)];
                self.blocks.push_gathered(slots.load(simd), edges, |lane| tree.blocks.get(Spot(spots[lane])).traits);
            }
        });
    }

    fn finish(&mut self, level: Level, request: &Request<'_>, len: usize, coder: Option<Coder>) {
        self.keys.clear();
        if let Some(payload) = request
            .keys
            .map(Keys::payload)
            .filter(|payload| !matches!(payload, Payload::Counted(0)))
        {
            let blocks = self.slots.iter().map(|slots| Lanes(payload.of_each(slots.0)));
            dispatch!(level, _ => self.keys.extend(blocks));
        }
        self.is_leading = request.store.sequence.is_compact_with(len);
        (self.len, self.coder, self.ties) = (len, coder, 0);
    }

    /// Copies the list with the payloads that a request wants, if it is coded and fits. Tells whether it did.
    pub fn copy_to(&self, short: &mut Short, request: &Request<'_>) -> bool {
        self.coder.is_some_and(|coder| short.set(coder, &self.codes, self.payloads(request)))
    }

    #[inline(always)]
    fn payloads(&self, request: &Request<'_>) -> &[Lanes<u32>] {
        if request.wants_keys() && !self.keys.is_empty() { &self.keys } else { &self.slots }
    }

    /// Writes the payloads of the coded entries that touch a window, and gives their count.
    #[inline(always)]
    pub fn scan_coded(
        &mut self,
        level: Level,
        request: &Request<'_>,
        window: &Window,
        out: &mut [u32],
    ) -> usize {
        let coder = self.coder.as_ref().expect("the list is coded");
        let (blocks, mut settled) = (&*self.codes, 0);
        let ties = (request.store, &self.slots, &mut settled);
        let len = match request.payload() {
            // Unread payloads leave more of the cache to the codes.
            Payload::Counted(payloads) if self.is_leading => {
                run(level, Scan { coder, blocks, window, payloads }, ties, out)
            }
            _ => run(
                level,
                Scan { coder, blocks, window, payloads: self.payloads(request) },
                ties,
                out,
            ),
        };
        self.ties += settled;
        len
    }

    /// Writes the payloads of the exact entries that pass, and gives their count.
    #[inline(always)]
    pub fn scan_exact<S: Simd>(
        &self,
        simd: S,
        request: &Request<'_>,
        sieve: impl Sieve,
        out: &mut [u32],
    ) -> usize {
        let (blocks, mut len) = (self.blocks.slices(), 0);
        for (block, lanes) in self.payloads(request)[..blocks.edges.len()].iter().enumerate() {
            len = append(out, len, lanes.load(simd), sieve.passes(simd, blocks, block));
        }
        len
    }
}

/// Where the boxes of a list are stored, their slots, and a count of those that were looked up.
type Ties<'a> = (&'a Store, &'a Lines<Lanes<u32>>, &'a mut usize);

#[inline(always)]
fn run<P: Payloads>(level: Level, scan: Scan<'_, P>, ties: Ties<'_>, out: &mut [u32]) -> usize {
    let done = dispatch!(level, simd => scan.until_tie(simd, Progress::default(), out));
    if done.blocks == scan.blocks.len() {
        done.len
    } else {
        run_with_ties(level, scan, done, ties, out)
    }
}

#[cold]
#[inline(never)]
fn run_with_ties<P: Payloads>(
    level: Level,
    scan: Scan<'_, P>,
    done: Progress,
    (store, slots, ties): Ties<'_>,
    out: &mut [u32],
) -> usize {
    let touches = |nth: usize| {
        *ties += 1;
        scan.window.touches(store.edges_at(slots[nth / LANES].0[nth % LANES]))
    };
    dispatch!(level, simd => scan.finish(simd, done, out, touches))
}

/// Puts slots, and a value for each, in paint order. The slots are padded with [`NONE`].
fn sort<T: Copy>(
    level: Level,
    sorter: &mut PairSorter,
    sequence: &Sequence,
    (slots, values): (&mut [u32], &[T]),
    (sorted_slots, sorted_values): (&mut Lines<Lanes<u32>>, &mut [T]),
) {
    sorted_slots.resize(values.len().div_ceil(LANES));
    let (sorted, padding) = cast_slice_mut(sorted_slots).split_at_mut(values.len());
    padding.fill(NONE);
    if sequence.is_shuffled {
        map_in_place(&mut slots[..values.len()], |slot| turn_page(&sequence.ranks, slot));
    }
    sorter.sort(level, (slots, values), sequence.ids.len(), (sorted, sorted_values));
    if sequence.is_shuffled {
        map_in_place(sorted, |position| turn_page(&sequence.pages, position));
    }
}
