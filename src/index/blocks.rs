//! Entries in blocks of sixteen, one array for each field.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable};
use fearless_simd::{f32x4, f32x16, mask32x16, prelude::*, u32x16};

use super::{
    ZoomRange,
    lanes::{LANES, Lanes, NONE, mix_fours, ones, prefetch},
    lines::Lines,
    packed::{Edges, Packed, Traits},
};

/// How many blocks the second-level cache holds, and how many are fetched ahead where there are more.
const CACHED: usize = 4096;
const LEAD: usize = 12;

/// A lane of a block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spot(pub u32);

impl Spot {
    pub const NOWHERE: Self = Self(NONE);

    #[inline(always)]
    pub fn new(block: usize, lane: usize) -> Self {
        Self((block * LANES + lane) as u32)
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.0 as usize / LANES
    }

    #[inline(always)]
    pub fn lane(self) -> usize {
        self.0 as usize % LANES
    }
}

pub(super) type EdgeLanes = [Lanes<f32>; 4];

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct TraitLanes {
    pub margin: Lanes<f32>,
    pub categories: Lanes<u32>,
    pub zoom_min: Lanes<f32>,
    pub zoom_max: Lanes<f32>,
}

impl TraitLanes {
    const VACANT: Self = Self {
        margin: Lanes::splat(Traits::NOTHING.margin),
        categories: Lanes::splat(Traits::NOTHING.categories),
        zoom_min: Lanes::splat(Traits::NOTHING.zoom.min),
        zoom_max: Lanes::splat(Traits::NOTHING.zoom.max),
    };

    #[inline(always)]
    fn get(&self, lane: usize) -> Traits {
        let zoom = ZoomRange { min: self.zoom_min.0[lane], max: self.zoom_max.0[lane] };
        Traits { margin: self.margin.0[lane], categories: self.categories.0[lane], zoom }
    }

    #[inline(always)]
    fn set(&mut self, lane: usize, traits: Traits) {
        self.margin.0[lane] = traits.margin;
        self.categories.0[lane] = traits.categories;
        self.zoom_min.0[lane] = traits.zoom.min;
        self.zoom_max.0[lane] = traits.zoom.max;
    }
}

#[inline(always)]
pub(super) fn load_edges<S: Simd>(simd: S, [a, b, c, d]: &EdgeLanes) -> [f32x16<S>; 4] {
    [a.load(simd), b.load(simd), c.load(simd), d.load(simd)]
}

#[inline(always)]
pub(super) fn all_at_most<S: Simd>([a, b, c, d]: [f32x16<S>; 4], limits: [f32; 4]) -> mask32x16<S> {
    (a.simd_le(limits[0]) & b.simd_le(limits[1])) & (c.simd_le(limits[2]) & d.simd_le(limits[3]))
}

#[inline(always)]
pub(super) fn all_at_least<S: Simd>(
    [a, b, c, d]: [f32x16<S>; 4],
    limits: [f32; 4],
) -> mask32x16<S> {
    (a.simd_ge(limits[0]) & b.simd_ge(limits[1])) & (c.simd_ge(limits[2]) & d.simd_ge(limits[3]))
}

/// The least of each lane, over the parts of width `V` that some values have.
#[inline(always)]
fn least_of_parts<S: Simd, V: SimdFloat<S, Element = f32>>(simd: S, values: &[f32]) -> V {
    let (first, rest) = values.split_at(V::LEN);
    let mut least = V::from_slice(simd, first);
    for part in rest.chunks_exact(V::LEN) {
        least = least.min(V::from_slice(simd, part));
    }
    least
}

/// Within each four lanes, the lesser of each pair of neighbours in `a`, and then in `b`.
#[inline(always)]
fn halve<S: Simd>(a: S::f32s, b: S::f32s) -> S::f32s {
    mix_fours(a, b, [0, 2, 4, 6]).min(mix_fours(a, b, [1, 3, 5, 7]))
}

/// The least value of each of four.
#[inline(always)]
fn least_of_each<S: Simd>(simd: S, [a, b, c, d]: [&Lanes<f32>; 4]) -> [f32; 4] {
    let first = halve::<S>(least_of_parts(simd, &a.0), least_of_parts(simd, &b.0));
    let second = halve::<S>(least_of_parts(simd, &c.0), least_of_parts(simd, &d.0));
    least_of_parts::<S, f32x4<S>>(simd, halve::<S>(first, second).as_slice()).to_array()
}

/// The merge of a block's boxes.
#[inline(always)]
pub(super) fn merge_all<S: Simd>(simd: S, block: &EdgeLanes) -> Edges {
    Edges(least_of_each(simd, block.each_ref()))
}

/// Sets each box of a block to the merge of the block that it links to.
#[inline(always)]
pub(super) fn merge_children<S: Simd>(
    simd: S,
    blocks: &mut [EdgeLanes],
    block: usize,
    links: &Lanes<u32>,
) {
    for (nth, links) in links.0.as_chunks::<4>().0.iter().enumerate() {
        let [a, b, c, d] = links.map(|link| blocks.get(link as usize).unwrap_or(&VACANT_EDGES));
        let mut merged = [[0.0; 4]; 4];
        for (edge, merged) in merged.iter_mut().enumerate() {
            *merged = least_of_each(simd, [&a[edge], &b[edge], &c[edge], &d[edge]]);
        }
        for (lanes, merged) in blocks[block].iter_mut().zip(merged) {
            lanes.0.as_chunks_mut().0[nth] = merged;
        }
    }
}

/// [`Blocks`] for reading. A loop that writes elsewhere can keep these in registers.
#[derive(Clone, Copy)]
pub(super) struct Slices<'a> {
    pub edges: &'a [EdgeLanes],
    pub links: &'a [Lanes<u32>],
    pub traits: &'a [TraitLanes],
}

impl Slices<'_> {
    #[inline(always)]
    pub fn load_edges<S: Simd>(self, simd: S, block: usize) -> [f32x16<S>; 4] {
        load_edges(simd, &self.edges[block])
    }

    #[inline(always)]
    pub fn load_links<S: Simd>(self, simd: S, block: usize) -> u32x16<S> {
        self.links[block].load(simd)
    }

    /// Starts to fetch the boxes and links of a block that comes some way after the nth of a list, if
    /// the blocks outgrow the cache. The CPU by itself looks only a few blocks ahead.
    #[inline(always)]
    pub fn fetch_after(self, list: &[u32], nth: usize) {
        if self.links.len() > CACHED
            && let Some(&later) = list.get(nth + LEAD)
        {
            (0..4).for_each(|edge| prefetch(self.edges.as_flattened(), 4 * later as usize + edge));
            prefetch(self.links, later as usize);
        }
    }

    /// The same for links alone.
    #[inline(always)]
    pub fn fetch_links_after(self, list: &[u32], nth: usize) {
        if self.links.len() > CACHED
            && let Some(&later) = list.get(nth + 4 * LEAD)
        {
            prefetch(self.links, later as usize);
        }
    }

    /// A bit for each lane that is not vacant.
    #[inline(always)]
    pub fn taken<S: Simd>(self, simd: S, block: usize) -> u32 {
        self.load_links(simd, block).simd_ne(NONE).to_bitmask() as u32
    }
}

const VACANT_EDGES: EdgeLanes = [Lanes::splat(f32::INFINITY); 4];

/// The storage of tree nodes and of a view's list. A vacant lane holds [`Packed::NOTHING`] and the
/// link [`NONE`].
#[derive(Clone, Debug, Default)]
pub(super) struct Blocks {
    pub edges: Lines<EdgeLanes>,
    /// A child node in a branch, else a slot of the paint order.
    pub links: Lines<Lanes<u32>>,
    /// Empty unless `has_traits`.
    pub traits: Lines<TraitLanes>,
    pub has_traits: bool,
}

impl Blocks {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.links.len()
    }

    pub fn bytes(&self) -> usize {
        self.edges.bytes() + self.links.bytes() + self.traits.bytes()
    }

    /// Removes all blocks, and makes space for `count` new ones.
    pub fn reset(&mut self, count: usize, has_traits: bool) {
        self.edges.clear();
        self.links.clear();
        self.traits.clear();
        self.has_traits = has_traits;
        self.edges.reserve(count);
        self.links.reserve(count);
        self.traits.reserve(if has_traits { count } else { 0 });
    }

    /// Adds a vacant block.
    #[inline(always)]
    pub fn push(&mut self) -> usize {
        self.edges.push(VACANT_EDGES);
        self.links.push(Lanes::splat(NONE));
        if self.has_traits {
            self.traits.push(TraitLanes::VACANT);
        }
        self.len() - 1
    }

    /// Adds a block of entries. Lanes whose link is [`NONE`] are left vacant.
    #[inline(always)]
    pub fn push_gathered<S: Simd>(
        &mut self,
        links: u32x16<S>,
        edges: [f32x16<S>; 4],
        traits: impl Fn(usize) -> Traits,
    ) {
        let (is_vacant, nothing) = (links.simd_eq(NONE), f32x16::splat(links.simd, f32::INFINITY));
        let mut lanes = VACANT_EDGES;
        for (lanes, edges) in lanes.iter_mut().zip(edges) {
            is_vacant.select(nothing, edges).store_array(&mut lanes.0);
        }
        self.edges.push(lanes);
        self.links.push(Lanes(links.to_array()));
        if self.has_traits {
            let mut lanes = TraitLanes::VACANT;
            ones((!is_vacant).to_bitmask() as u32).for_each(|lane| lanes.set(lane, traits(lane)));
            self.traits.push(lanes);
        }
    }

    /// Makes every lane of the block vacant.
    #[inline(always)]
    pub fn clear(&mut self, block: usize) {
        self.edges[block] = VACANT_EDGES;
        self.links[block] = Lanes::splat(NONE);
        if self.has_traits {
            self.traits[block] = TraitLanes::VACANT;
        }
    }

    /// Starts to store traits, which so far were all plain.
    #[cold]
    pub fn add_traits(&mut self) {
        let plain_where_taken = |links: &Lanes<u32>| {
            let mut traits = TraitLanes::VACANT;
            (0..LANES)
                .filter(|&lane| links.0[lane] != NONE)
                .for_each(|lane| traits.set(lane, Traits::PLAIN));
            traits
        };
        self.traits.extend(self.links.iter().map(plain_where_taken));
        self.has_traits = true;
    }

    #[inline(always)]
    pub fn link(&self, spot: Spot) -> u32 {
        self.links[spot.block()].0[spot.lane()]
    }

    #[inline(always)]
    pub fn set_link(&mut self, spot: Spot, link: u32) {
        self.links[spot.block()].0[spot.lane()] = link;
    }

    /// A bit for each lane that is not vacant.
    #[inline(always)]
    pub fn taken(&self, block: usize) -> u32 {
        let links = self.links[block].0.iter().enumerate();
        links.fold(0, |bits, (lane, &link)| bits | u32::from(link != NONE) << lane)
    }

    #[inline(always)]
    pub fn edges(&self, spot: Spot) -> Edges {
        let block = &self.edges[spot.block()];
        Edges(from_fn(|edge| block[edge].0[spot.lane()]))
    }

    #[inline(always)]
    pub fn get(&self, spot: Spot) -> Packed {
        let traits = self.has_traits.then(|| &self.traits[spot.block()]);
        Packed {
            edges: self.edges(spot),
            traits: traits.map_or(Traits::PLAIN, |traits| traits.get(spot.lane())),
        }
    }

    /// Writes an entry, whose traits must be plain or stored.
    #[inline(always)]
    pub fn set(&mut self, spot: Spot, entry: Packed) {
        for (lanes, edge) in self.edges[spot.block()].iter_mut().zip(entry.edges.0) {
            lanes.0[spot.lane()] = edge;
        }
        if self.has_traits {
            self.traits[spot.block()].set(spot.lane(), entry.traits);
        }
    }

    #[inline(always)]
    pub fn fill(&mut self, spot: Spot, entry: Packed, link: u32) {
        self.set(spot, entry);
        self.set_link(spot, link);
    }

    #[inline(always)]
    pub fn vacate(&mut self, spot: Spot) {
        self.fill(spot, Packed::NOTHING, NONE);
    }

    #[inline(always)]
    pub fn slices(&self) -> Slices<'_> {
        Slices { edges: &self.edges, links: &self.links[..self.edges.len()], traits: &self.traits }
    }

    /// The merge of a block's entries.
    #[inline(always)]
    pub fn summary<S: Simd>(&self, simd: S, block: usize) -> Packed {
        let edges = merge_all(simd, &self.edges[block]);
        if !self.has_traits {
            return Packed { edges, traits: Traits::PLAIN };
        }
        let lanes = &self.traits[block];
        let traits = Traits {
            margin: lanes.margin.load::<S, f32x16<S>>(simd).reduce_max(),
            categories: lanes.categories.0.iter().fold(0, |all, bits| all | bits),
            zoom: ZoomRange {
                min: lanes.zoom_min.load::<S, f32x16<S>>(simd).reduce_min(),
                max: lanes.zoom_max.load::<S, f32x16<S>>(simd).reduce_max(),
            },
        };
        Packed { edges, traits }
    }
}
