//! Walking the tree a level at a time. No branch depends on a test, and the cache misses of a
//! level overlap.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::sieve::Sieve;
use crate::index::{
    lanes::{NONE, append, room},
    tree::Tree,
};

/// Which entries a walk lists.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Side {
    Passing,
    Failing,
}

#[derive(Debug, Default)]
pub(super) struct Walk {
    /// Nodes that may have entries on both sides.
    cut: Vec<u32>,
    /// Nodes whose entries are all on the wanted side, and need no test.
    whole: Vec<u32>,
    pub visited: usize,
}

/// Where the leaves are in the lists of a [`Walk`].
pub(super) struct Leaves {
    cut: Range<usize>,
    whole: Range<usize>,
    pub side: Side,
}

impl Leaves {
    /// Whether the other side has clearly fewer entries.
    #[inline(always)]
    pub fn are_most_of(&self, tree: &Tree) -> bool {
        2 * self.whole.len() + self.cut.len() > tree.node_count() + 32
    }
}

impl Walk {
    /// Finds the leaves that may have entries on a side.
    #[inline(always)]
    pub fn descend<S: Simd>(
        &mut self,
        simd: S,
        tree: &Tree,
        sieve: &impl Sieve,
        side: Side,
    ) -> Leaves {
        let blocks = &tree.blocks;
        let (cut, whole) = (room(&mut self.cut, blocks.len()), room(&mut self.whole, blocks.len()));
        let (mut cut_level, mut whole_level) = (0..0, 0..0);
        let mut roots = tree.roots.as_slice();
        let mut height = roots.first().map_or(0, |root| root.height);
        loop {
            while let [root, lower @ ..] = roots
                && root.height == height
            {
                cut[cut_level.end] = root.node;
                cut_level.end += 1;
                roots = lower;
            }
            if height == 0 {
                self.visited += cut_level.end + whole_level.end;
                return Leaves { cut: cut_level, whole: whole_level, side };
            }
            let (mut cut_len, mut whole_len) = (cut_level.end, whole_level.end);
            for nth in whole_level.clone() {
                let children = blocks.load_links(simd, whole[nth] as usize);
                whole_len = append(whole, whole_len, children, children.simd_ne(NONE));
            }
            for nth in cut_level.clone() {
                let node = cut[nth] as usize;
                let children = blocks.load_links(simd, node);
                let (passes, holds) =
                    (sieve.passes(simd, blocks, node), sieve.holds(simd, blocks, node));
                let wanted = match side {
                    Side::Passing => passes & holds,
                    Side::Failing => !passes & children.simd_ne(NONE),
                };
                cut_len = append(cut, cut_len, children, passes & !holds);
                whole_len = append(whole, whole_len, children, wanted);
            }
            (cut_level, whole_level) = (cut_level.end..cut_len, whole_level.end..whole_len);
            height -= 1;
        }
    }

    /// Writes the slots of the leaves' entries on their side, and gives the count.
    #[inline(always)]
    pub fn collect<S: Simd>(
        &self,
        simd: S,
        tree: &Tree,
        sieve: &impl Sieve,
        leaves: &Leaves,
        slots: &mut [u32],
    ) -> usize {
        let (blocks, mut len) = (&tree.blocks, 0);
        for &leaf in &self.cut[leaves.cut.clone()] {
            let links = blocks.load_links(simd, leaf as usize);
            let passes = sieve.passes(simd, blocks, leaf as usize);
            let wanted = match leaves.side {
                Side::Passing => passes,
                Side::Failing => !passes & links.simd_ne(NONE),
            };
            len = append(slots, len, links, wanted);
        }
        for &leaf in &self.whole[leaves.whole.clone()] {
            let links = blocks.load_links(simd, leaf as usize);
            len = append(slots, len, links, links.simd_ne(NONE));
        }
        len
    }
}
