//! Walking the tree a level at a time. No branch depends on a test, and the cache misses of a
//! level overlap.
//!
//! A walk lists the entries that pass a sieve, or those on which it and an earlier one disagree.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};

use super::sieve::{Earlier, Sieve};
use crate::index::{
    append::{append, append_each},
    lanes::NONE,
    scratch::Scratch,
    tree::Tree,
};

/// Up to this many nodes on a level, waiting for their tests takes longer than making them, so
/// whole children are not looked for.
const NARROW: usize = 6;

#[derive(Debug, Default)]
pub(super) struct Walk {
    /// Nodes of which some entries may be wanted.
    cut: Scratch,
    /// Nodes of which all entries are wanted, and need no test.
    whole: Scratch,
    pub visited: usize,
    /// How many leaves the last walk had to test.
    pub rim: usize,
}

/// Where the leaves are in the lists of a [`Walk`].
struct Leaves {
    cut: Range<usize>,
    whole: Range<usize>,
}

impl Walk {
    /// Writes the slots of the entries that pass, and gives their count. It gives none if
    /// `is_much` says of the leaves that they fill that another way is cheaper.
    #[inline(never)]
    pub fn run<V: Sieve>(
        &mut self,
        level: Level,
        tree: &Tree,
        sieve: &V,
        is_much: impl FnOnce(usize) -> bool,
        slots: &mut [u32],
    ) -> Option<usize> {
        dispatch!(level, simd => {
            let sieves = (*sieve, None::<V>);
            let leaves = self.descend(simd, tree, sieves);
            if is_much(leaves.whole.len() + leaves.cut.len() / 2) {
                self.visited -= leaves.whole.len() + leaves.cut.len();
                None
            } else {
                Some(self.collect(simd, tree, sieves, &leaves, slots))
            }
        })
    }

    /// Writes the slots of the entries on which the two disagree, and gives their count.
    #[inline(never)]
    pub fn differences(
        &mut self,
        level: Level,
        tree: &Tree,
        sieve: &impl Sieve,
        earlier: &impl Earlier,
        slots: &mut [u32],
    ) -> usize {
        dispatch!(level, simd => {
            let sieves = (*sieve, Some(*earlier));
            let leaves = self.descend(simd, tree, sieves);
            self.collect(simd, tree, sieves, &leaves, slots)
        })
    }

    /// The leaves in which entries may pass.
    #[inline(always)]
    pub fn leaves<S: Simd, V: Sieve>(&mut self, simd: S, tree: &Tree, sieve: V) -> &[u32] {
        let Leaves { cut, whole } = self.descend(simd, tree, (sieve, None::<V>));
        let end = cut.end + whole.len();
        self.cut[cut.end..end].copy_from_slice(&self.whole[whole]);
        &self.cut[cut.start..end]
    }

    /// Finds the leaves that may have wanted entries.
    #[inline(always)]
    fn descend<S: Simd, V: Sieve>(
        &mut self,
        simd: S,
        tree: &Tree,
        (sieve, earlier): (V, Option<impl Earlier>),
    ) -> Leaves {
        let (blocks, nodes) = (tree.blocks.slices(), tree.blocks.len());
        let (cut, whole) = (self.cut.room(nodes), self.whole.room(nodes));
        let (mut cut_level, mut whole_level) = (0..0, 0..0);
        let mut starts = tree.starts.as_slice();
        let mut height = starts.first().map_or(0, |start| start.height);
        loop {
            while let [start, lower @ ..] = starts
                && start.height == height
            {
                cut[cut_level.end] = start.node;
                cut_level.end += 1;
                starts = lower;
            }
            if height == 0 {
                self.visited += cut_level.end + whole_level.end;
                self.rim = cut_level.len();
                return Leaves { cut: cut_level, whole: whole_level };
            }
            let (mut cut_len, mut whole_len) = (cut_level.end, whole_level.end);
            for nth in whole_level.clone() {
                let children = blocks.load_links(simd, whole[nth] as usize);
                whole_len = append(whole, whole_len, children, children.simd_ne(NONE));
            }
            if V::IS_PLAIN && earlier.is_none() && cut_level.len() <= NARROW {
                for nth in cut_level.clone() {
                    let node = cut[nth] as usize;
                    cut_len = append(
                        cut,
                        cut_len,
                        blocks.load_links(simd, node),
                        sieve.passes(simd, blocks, node),
                    );
                }
            } else {
                for nth in cut_level.clone() {
                    blocks.fetch_after(&cut[..cut_level.end], nth);
                    let node = cut[nth] as usize;
                    let (passes, holds) =
                        (sieve.passes(simd, blocks, node), sieve.holds(simd, blocks, node));
                    let (mut is_cut, mut is_whole) = (passes & !holds, passes & holds);
                    if let Some(earlier) = &earlier {
                        let [passed, held] = earlier.had_children(simd, blocks, node);
                        is_cut |= passed & !held;
                        is_whole = (passes ^ passed) & !is_cut;
                    }
                    let children = blocks.load_links(simd, node);
                    cut_len = append(cut, cut_len, children, is_cut);
                    whole_len = append(whole, whole_len, children, is_whole);
                }
            }
            (cut_level, whole_level) = (cut_level.end..cut_len, whole_level.end..whole_len);
            height -= 1;
        }
    }

    /// Writes the slots of the leaves' wanted entries, and gives the count.
    #[inline(always)]
    fn collect<S: Simd, V: Sieve>(
        &self,
        simd: S,
        tree: &Tree,
        (sieve, earlier): (V, Option<impl Earlier>),
        leaves: &Leaves,
        slots: &mut [u32],
    ) -> usize {
        let (blocks, mut len) = (tree.blocks.slices(), 0);
        let cut = &self.cut[leaves.cut.clone()];
        for (nth, &leaf) in cut.iter().enumerate() {
            blocks.fetch_after(cut, nth);
            let mut wanted = sieve.passes(simd, blocks, leaf as usize);
            if let Some(earlier) = &earlier {
                wanted ^= earlier.had_entries(simd, blocks, leaf as usize);
            }
            len = append(slots, len, blocks.load_links(simd, leaf as usize), wanted);
        }
        let whole = &self.whole[leaves.whole.clone()];
        append_each(
            slots,
            len,
            whole.len(),
            #[inline(always)]
            |nth, slots, len| {
                blocks.fetch_links_after(whole, nth);
                let links = blocks.load_links(simd, whole[nth] as usize);
                append(slots, len, links, links.simd_ne(NONE))
            },
        )
    }
}
