//! Building the whole tree at once.

use fearless_simd::{Level, dispatch, prelude::*};
use smallvec::SmallVec;

use super::{
    Form, Meta, Tree,
    class::{self, CLASSES, Classes},
    curve::{Curve, Cut, TWIG, even_cuts},
    regroup::life_when_loaded,
};
use crate::index::{
    blocks::Spot,
    lanes::{LANES, NONE, OVERHANG, for_each_padded, gather, ones, prefetch, transpose},
    packed::{Edges, Packed, Traits},
    sort::{Keyed, sort_by_radix},
};

/// How many boxes are fetched ahead, where they are so many that they outgrow the cache.
const LEAD: usize = 64;
const CACHED_BOXES: usize = 1 << 18;

/// Entries that wait to be loaded, by slot.
#[derive(Debug, Default)]
pub(in crate::index) struct Staged {
    pub edges: Vec<Edges>,
    /// Those past its end are plain.
    traits: Vec<Traits>,
}

impl Staged {
    #[inline(always)]
    pub fn get(&self, slot: usize) -> Packed {
        let traits = self.traits.get(slot).copied().unwrap_or(Traits::PLAIN);
        Packed { edges: self.edges[slot], traits }
    }

    #[inline]
    pub fn set_traits(&mut self, slot: usize, traits: Traits) {
        self.traits.resize(self.traits.len().max(slot + 1), Traits::PLAIN);
        self.traits[slot] = traits;
    }

    #[inline(always)]
    pub fn push(&mut self, entry: Packed) {
        self.edges.push(entry.edges);
        if entry.traits != Traits::PLAIN {
            self.set_traits(self.edges.len() - 1, entry.traits);
        }
    }
}

impl Tree {
    /// Every entry by slot, parked ones too.
    pub fn stage(&self, slots: usize) -> Staged {
        let mut staged = Staged { edges: vec![Edges::EMPTY; slots], traits: Vec::new() };
        let edges = staged.edges.as_mut_slice();
        self.leaf_spots().for_each(|(slot, spot)| edges[slot as usize] = self.blocks.edges(spot));
        if self.blocks.has_traits {
            staged.traits = vec![Traits::PLAIN; slots];
            for (slot, spot) in self.leaf_spots() {
                staged.traits[slot as usize] = self.blocks.get(spot).traits;
            }
        }
        staged
    }

    /// Replaces the tree by full nodes of the slots that have a bit in `shown`, but for those that
    /// cannot show, whose bits it clears.
    pub fn load(&mut self, staged: &Staged, shown: &mut [u16], is_loose: bool) {
        self.form = if is_loose { Form::Ordered } else { Form::Tight };
        // A query tests all the leaves of one twig in about the time that it would take to choose among them.
        let keeps_order = is_loose || staged.edges.len() <= TWIG;
        self.classes =
            if keeps_order { Classes::default() } else { Classes::for_boxes(&staged.edges) };
        let (mut items, large) =
            dispatch!(Level::new(), simd => self.classify(simd, staged, shown));
        let small = items.len();
        items.extend(large);
        let mut scratch = vec![Keyed::default(); items.len() + OVERHANG];
        if items.len() > small {
            let large = &mut items[small..];
            sort_by_radix(large, &mut scratch[..large.len()], CLASSES.ilog2());
        }

        let mut classes = SmallVec::<[_; CLASSES]>::new();
        for members in items[small..].chunk_by(|a, b| a.key == b.key) {
            classes.push((members[0].key as usize, members.len()));
        }
        let mut rest = items.as_mut_slice();
        let mut arranged = SmallVec::<[_; CLASSES]>::new();
        for (class, len) in [(0, small)].into_iter().chain(classes).filter(|&(_, len)| len > 0) {
            let members = rest.split_off_mut(..len).expect("the classes add up to the items");
            let mut curve = Curve {
                edges: &staged.edges,
                weights: class::weights(class),
                scratch: &mut scratch,
            };
            let cuts = if keeps_order { even_cuts(len) } else { curve.arrange(members) };
            arranged.push((class, cuts, members));
        }
        drop(scratch);

        // Each twig may have one leaf that is not full, and those above them are about half full.
        let twigs: usize = arranged.iter().map(|(_, cuts, _)| cuts.len()).sum();
        let len = arranged.iter().map(|(_, _, members)| members.len()).sum();
        let nodes = 1 + len / LANES + 2 * twigs + twigs / 8;
        self.reset(nodes, !staged.traits.is_empty());

        staged.traits.iter().for_each(|&traits| self.admit(traits));
        self.len = len;
        for (class, cuts, members) in arranged {
            dispatch!(Level::new(), simd => self.load_class(simd, class, staged, members, cuts));
        }
        self.settle();
    }

    /// The small items and the others, keyed by class.
    #[inline(always)]
    fn classify<S: Simd>(
        &self,
        simd: S,
        staged: &Staged,
        shown: &mut [u16],
    ) -> (Vec<Keyed>, Vec<Keyed>) {
        for (slot, _) in
            staged.traits.iter().enumerate().filter(|(_, traits)| traits.categories == 0)
        {
            shown[slot / LANES] &= !(1 << (slot % LANES));
        }
        let (mut small, mut large) = (Vec::with_capacity(staged.edges.len()), Vec::new());
        for_each_padded(
            &staged.edges,
            Edges::EMPTY,
            #[inline(always)]
            |chunk, edges| {
                let (lanes, shown) = (transpose(simd, |lane| edges[lane].0), &mut shown[chunk]);
                *shown &= lanes[0].simd_ne(f32::INFINITY).to_bitmask() as u16;
                let is_small = self.classes.are_small(lanes) & *shown;
                let item = move |lane, class| Keyed {
                    value: (chunk * LANES + lane) as u32,
                    key: class as u32,
                };
                if is_small == u16::MAX {
                    small.extend(std::array::from_fn::<_, LANES, _>(|lane| item(lane, 0)));
                } else {
                    small.extend(ones(is_small).map(|lane| item(lane, 0)));
                    let others = ones(*shown & !is_small);
                    large.extend(others.map(|lane| item(lane, self.classes.of(edges[lane]))));
                }
            },
        );
        (small, large)
    }

    #[inline(always)]
    fn load_class<S: Simd>(
        &mut self,
        simd: S,
        class: usize,
        staged: &Staged,
        items: &[Keyed],
        mut cuts: Vec<Cut>,
    ) {
        let (mut first, edges, mut done) = (self.blocks.len(), staged.edges.as_slice(), 0);
        for cut in &mut cuts {
            for_each_padded(
                &items[done..cut.end],
                Keyed { value: NONE, key: 0 },
                #[inline(always)]
                |nth, members| {
                    if edges.len() > CACHED_BOXES {
                        let later = items.iter().skip(done + nth * LANES + LEAD).take(LANES);
                        later.for_each(|item| prefetch(edges, item.value as usize));
                    }
                    let slots = Keyed::values(simd, members);
                    let traits = |lane: usize| staged.get(members[lane].value as usize).traits;
                    self.blocks.push_gathered(slots, gather(simd, edges, slots), traits);
                },
            );
            done = std::mem::replace(&mut cut.end, self.blocks.len() - first);
        }
        self.meta.resize(self.blocks.len(), Meta::new(class, 0));
        self.is_dirty.resize(self.blocks.len(), false);
        self.full.resize(self.blocks.len(), 0);

        // From here on the cuts count the nodes of the level that begins at `first`.
        let mut height = 0;
        while self.blocks.len() - first > 1 {
            height += 1;
            let mut child = std::mem::replace(&mut first, self.blocks.len());
            let mut done = 0;
            for cut in &cuts {
                let branch = self.add_node(Meta {
                    life: life_when_loaded(height, child),
                    ..Meta::new(class, height)
                });
                for lane in 0..cut.end - done {
                    self.attach(simd, child, Spot::new(branch, lane));
                    child += 1;
                }
                done = cut.end;
            }
            let mut coarser = Vec::new();
            coarsen(&cuts, 0, &mut coarser);
            cuts = coarser;
        }
        self.attach(simd, first, Spot::new(super::TOP, class));
        self.touch(super::TOP);
    }
}

/// Keeps the shallowest cuts that leave at most sixteen stretches between them. `before` stretches
/// precede those of `cuts`.
fn coarsen(cuts: &[Cut], before: usize, kept: &mut Vec<Cut>) {
    let Some((last, inner)) = cuts.split_last() else { return };
    if cuts.len() <= LANES {
        return kept.push(Cut { end: before + cuts.len(), depth: last.depth });
    }
    let middle = 1 + (0..inner.len()).min_by_key(|&at| inner[at].depth).unwrap_or(0);
    coarsen(&cuts[..middle], before, kept);
    coarsen(&cuts[middle..], before + middle, kept);
}
