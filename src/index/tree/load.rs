//! Building the whole tree at once.

use fearless_simd::{Level, dispatch, f32x16, prelude::*};

use super::{
    Meta, Tree,
    class::{self, CLASSES, Classes},
    curve,
};
use crate::index::{
    blocks::Spot,
    lanes::{LANES, reserve},
    packed::{Edges, Packed, Traits},
    sort::{Keyed, sort_by_radix},
};

/// Entries that wait to be loaded, by slot.
#[derive(Debug, Default)]
pub(in crate::index) struct Staged {
    pub edges: Vec<Edges>,
    /// Ends after the last that is not plain.
    traits: Vec<Traits>,
}

impl Staged {
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Packed {
        let traits = self.traits.get(slot).copied().unwrap_or(Traits::PLAIN);
        Packed { edges: self.edges[slot], traits }
    }

    #[inline(always)]
    pub fn set(&mut self, slot: usize, entry: Packed) {
        self.edges[slot] = entry.edges;
        if entry.traits != Traits::PLAIN {
            self.traits.resize(self.traits.len().max(slot + 1), Traits::PLAIN);
            self.traits[slot] = entry.traits;
        }
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Packed) {
        self.edges.push(entry.edges);
        self.set(self.edges.len() - 1, entry);
    }
}

/// The edges of one to sixteen items, transposed. The last item fills the spare lanes.
#[inline(always)]
pub(super) fn gather<S: Simd>(simd: S, items: &[Keyed], edges: &[Edges]) -> [f32x16<S>; 4] {
    let mut rows = [[0.0; 4]; LANES];
    for (lane, row) in rows.iter_mut().enumerate() {
        *row = edges[items[lane.min(items.len() - 1)].value as usize].0;
    }
    let rows = rows.as_flattened();
    let (a, b) =
        f32x16::from_slice(simd, &rows[..16]).deinterleave(f32x16::from_slice(simd, &rows[16..32]));
    let (c, d) =
        f32x16::from_slice(simd, &rows[32..48]).deinterleave(f32x16::from_slice(simd, &rows[48..]));
    let ((x0, x1), (y0, y1)) = (a.deinterleave(c), b.deinterleave(d));
    [x0, y0, x1, y1]
}

impl Tree {
    /// Every entry by slot, parked ones too.
    pub fn stage(&self, slots: usize) -> Staged {
        let mut staged = Staged { edges: vec![Edges::EMPTY; slots], traits: Vec::new() };
        for (slot, spot) in self.leaf_spots() {
            staged.set(slot as usize, self.blocks.get(spot));
        }
        staged
    }

    /// Replaces the tree by full nodes of the slots that are the values of `items`.
    pub fn load(&mut self, staged: &Staged, mut items: Vec<Keyed>) {
        self.classes =
            Classes::for_boxes(items.len(), |nth| staged.edges[items[nth].value as usize]);
        let mut used = 0_u32;
        for item in &mut items {
            item.key = self.classes.of(staged.edges[item.value as usize]) as u32;
            used |= 1 << item.key;
        }
        let mut scratch = vec![Keyed::default(); items.len()];
        if used.count_ones() > 1 {
            sort_by_radix(&mut items, &mut scratch, CLASSES.ilog2());
        }

        let nodes = 1 + items.len().div_ceil(LANES - 1) + 4 * used.count_ones() as usize;
        self.reset(nodes, !staged.traits.is_empty());
        reserve(&mut self.meta, nodes);
        staged.traits.iter().for_each(|&traits| self.admit(traits));
        self.len = items.len();
        let mut rest = items.as_mut_slice();
        while let Some(class) = rest.first().map(|item| item.key) {
            let members;
            (members, rest) = rest.split_at_mut(rest.partition_point(|item| item.key == class));
            curve::sort(members, &mut scratch, &staged.edges, class::weights(class as usize));
            dispatch!(Level::new(), simd => self.load_class(simd, class as usize, staged, members));
        }
        self.settle();
    }

    #[inline(always)]
    fn load_class<S: Simd>(&mut self, simd: S, class: usize, staged: &Staged, items: &[Keyed]) {
        let first = self.blocks.len();
        for members in items.chunks(LANES) {
            let leaf = self.add_node(Meta::new(class, 0));
            for (lane, item) in members.iter().enumerate() {
                self.blocks.fill(
                    Spot::new(leaf, lane),
                    staged.get(item.value as usize),
                    item.value,
                );
            }
        }
        let (mut level, mut height) = (first..self.blocks.len(), 0);
        while level.len() > 1 {
            height += 1;
            for start in level.clone().step_by(LANES) {
                let branch = self.add_node(Meta::new(class, height));
                for (lane, child) in (start..level.end).take(LANES).enumerate() {
                    self.attach(simd, child, Spot::new(branch, lane));
                }
            }
            level = level.end..self.blocks.len();
        }
        self.attach(simd, level.start, Spot::new(super::TOP, class));
        self.touch(super::TOP);
    }
}
