//! A query in f32, tested against sixteen entries at a time.

use std::array::from_fn;

use fearless_simd::{f32x16, mask32x16, prelude::*, u32x16};
use kurbo::Vec2;

use crate::{
    Obb,
    index::{
        Query,
        blocks::{Slices, all_at_least, all_at_most},
        origin::Origin,
        packed::{Edges, least},
        store::Store,
    },
};

/// A test of blocks. It passes a node whenever it passes an entry under it.
pub(super) trait Sieve: Copy {
    /// Whether the test is so short that it pays to compile special loops for it.
    const IS_PLAIN: bool;

    /// The extent of the window.
    fn window(&self) -> Edges;

    /// What is asked of traits, if the index has any.
    fn filter(&self) -> Option<&Filter>;

    fn to_probe(&self) -> Probe;

    /// The sieve, if it asks no more than a [`Window`] does.
    fn as_window(&self) -> Option<&Window>;

    /// Whether [`Self::holds`] would choose a lane with these edges; if unsure, false.
    fn holds_all(&self, edges: Edges) -> bool;

    /// The lanes that pass, none of them vacant.
    fn passes<S: Simd>(&self, simd: S, blocks: Slices<'_>, block: usize) -> mask32x16<S>;

    /// Lanes under which every entry passes. Vacant ones may be among them.
    fn holds<S: Simd>(&self, simd: S, blocks: Slices<'_>, block: usize) -> mask32x16<S>;
}

/// What was marked before, which a walk can list the difference from.
pub(in crate::index) trait Earlier: Copy {
    /// The entries of a leaf that were marked.
    fn had_entries<S: Simd>(&self, simd: S, blocks: Slices<'_>, leaf: usize) -> mask32x16<S>;

    /// The children under which some may have been, none of them vacant, and those under which all were.
    fn had_children<S: Simd>(&self, simd: S, blocks: Slices<'_>, node: usize) -> [mask32x16<S>; 2];
}

impl<V: Sieve> Earlier for V {
    #[inline(always)]
    fn had_entries<S: Simd>(&self, simd: S, blocks: Slices<'_>, leaf: usize) -> mask32x16<S> {
        self.passes(simd, blocks, leaf)
    }

    #[inline(always)]
    fn had_children<S: Simd>(&self, simd: S, blocks: Slices<'_>, node: usize) -> [mask32x16<S>; 2] {
        [self.passes(simd, blocks, node), self.holds(simd, blocks, node)]
    }
}

/// An upright window on bare boxes.
#[derive(Clone, Copy, Debug)]
pub(super) struct Window {
    edges: Edges,
    /// The greatest value of each edge of a box that touches the window.
    limits: [f32; 4],
}

impl Window {
    #[inline(always)]
    pub fn new(edges: Edges) -> Self {
        // Finite limits keep the vacant lanes out of an unbounded window.
        Self { edges, limits: from_fn(|edge| least(-edges.0[edge ^ 2], f32::MAX)) }
    }

    #[inline(always)]
    pub fn limits(&self) -> [f32; 4] {
        self.limits
    }

    pub fn touches(&self, edges: Edges) -> bool {
        edges.contains(Edges(self.limits))
    }
}

impl Sieve for Window {
    const IS_PLAIN: bool = true;

    #[inline(always)]
    fn window(&self) -> Edges {
        self.edges
    }

    #[inline(always)]
    fn filter(&self) -> Option<&Filter> {
        None
    }

    #[inline(always)]
    fn to_probe(&self) -> Probe {
        Probe { window: *self, margin_limits: self.limits, filter: None, strips: None }
    }

    #[inline(always)]
    fn as_window(&self) -> Option<&Window> {
        Some(self)
    }

    #[inline(always)]
    fn holds_all(&self, edges: Edges) -> bool {
        self.edges.contains(edges)
    }

    #[inline(always)]
    fn passes<S: Simd>(&self, simd: S, blocks: Slices<'_>, block: usize) -> mask32x16<S> {
        all_at_most(blocks.load_edges(simd, block), self.limits)
    }

    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, blocks: Slices<'_>, block: usize) -> mask32x16<S> {
        all_at_least(blocks.load_edges(simd, block), self.edges.0)
    }
}

/// What a query asks of margins, categories and zoom ranges.
#[derive(Clone, Copy, Debug)]
pub(super) struct Filter {
    pixel_size: f32,
    categories: u32,
    /// An entry's range must hold a zoom from the first to the second.
    zooms: Option<[f32; 2]>,
}

impl Filter {
    /// Leaves out the tests that no entry of the store can fail.
    #[inline]
    fn new(query: &Query, store: &Store) -> Self {
        // Rounded down, a zoom compares with any f32 as it did before.
        let round_down = |zoom: f64| match zoom as f32 {
            near if f64::from(near) > zoom => near.next_down(),
            near => near,
        };
        let zoom = query.zoom.filter(|_| store.tree.has_zoom_ranges);
        Self {
            pixel_size: (query.pixel_size * (1.0 + 1e-6)) as f32 + f32::MIN_POSITIVE,
            categories: if store.tree.has_categories { query.categories } else { u32::MAX },
            zooms: zoom.map(|zoom| [round_down(zoom); 2]),
        }
    }

    /// The filter that also passes what this one would after zooming by `share` either way.
    pub fn loosened(self, share: f32) -> Self {
        let loosen = |[low, high]: [f32; 2]| [low - share * low.abs(), high + share * high.abs()];
        let zooms =
            self.zooms.map(|zooms| if zooms[0].is_finite() { loosen(zooms) } else { zooms });
        Self { pixel_size: self.pixel_size * (1.0 + share), zooms, ..self }
    }

    /// Whether this filter passes all that `other` does.
    #[inline]
    pub fn covers(&self, other: &Self) -> bool {
        let covers_zooms = |[low, high]: [f32; 2]| {
            other.zooms.is_some_and(|zooms| low <= zooms[0] && zooms[1] <= high)
        };
        other.pixel_size <= self.pixel_size
            && other.categories & !self.categories == 0
            && self.zooms.is_none_or(covers_zooms)
    }

    #[inline(always)]
    fn is_selective(&self) -> bool {
        self.categories != u32::MAX || self.zooms.is_some()
    }
}

/// The strip between two opposite edges of a turned window.
#[derive(Clone, Copy, Debug)]
struct Strip {
    /// Points toward growing x.
    normal: [f32; 2],
    /// The strip's greatest projection on the normal, and on its opposite.
    limits: [f32; 2],
    /// A bound on the rounding error of the test.
    slack: f32,
}

impl Strip {
    /// The two strips, unless the window is too large for f32 arithmetic.
    fn of(window: &Obb, extent: Edges, origin: &Origin) -> Option<[Self; 2]> {
        let reach = extent.0.iter().fold(0.0, |sum, edge| sum + edge.abs());
        let [a, b, c, d, e, f] = window.transform.as_coeffs();
        let (sides, size) = ([Vec2::new(a, b), Vec2::new(c, d)], window.local.size());
        let middle = (window.transform * window.local.center()).to_vec2();
        let middle = middle - Vec2::new(origin.0[0], origin.0[1]);
        let f64_slack = 4.0 * origin.f64_slack() + 16.0 * f64::EPSILON * (e.abs() + f.abs());
        let strip = |along: Vec2, across: Vec2| {
            let normal = along.turn_90() / along.x.abs().max(along.y.abs());
            let normal = if normal.is_finite() { normal * normal.x.signum() } else { Vec2::ZERO };
            let (along, half) = (normal.dot(middle), normal.dot(across).abs() / 2.0);
            Self {
                normal: [normal.x as f32, normal.y as f32],
                limits: [(half + along) as f32, (half - along) as f32],
                slack: 4.0 * f32::EPSILON * reach + f64_slack as f32 + f32::MIN_POSITIVE,
            }
        };
        (reach < 1e36 && middle.is_finite()).then(|| {
            [strip(sides[0], sides[1] * size.height), strip(sides[1], sides[0] * size.width)]
        })
    }

    /// The boxes' least projections on the normal, and on its opposite. Even rounded, they never
    /// grow with the box, so a node passes whenever an entry under it does.
    #[inline(always)]
    fn project<S: Simd>(&self, [x0, y0, x1, y1]: [f32x16<S>; 4]) -> [f32x16<S>; 2] {
        let [x, y] = self.normal;
        let (y0, y1) = if y < 0.0 { (y1, y0) } else { (y0, y1) };
        [x0 * x + y0 * y.abs(), x1 * x + y1 * y.abs()]
    }
}

/// Any query on any index.
#[derive(Clone, Copy, Debug)]
pub(super) struct Probe {
    window: Window,
    /// The window's limits, raised by the error of applying a margin.
    margin_limits: [f32; 4],
    filter: Option<Filter>,
    strips: Option<[Strip; 2]>,
}

impl Probe {
    pub fn new(query: &Query, store: &Store) -> Self {
        let extent = store.origin.nearest(query.bounds);
        let filter = store.tree.blocks.has_traits.then(|| Filter::new(query, store));
        let strips = query.turned.and_then(|window| Strip::of(&window, extent, &store.origin));
        Self { strips, ..Self::upright(extent, filter, &store.origin) }
    }

    #[inline]
    pub fn upright(extent: Edges, filter: Option<Filter>, origin: &Origin) -> Self {
        let (window, slack) = (Window::new(extent), origin.f64_slack() as f32);
        let margin_limits = window.limits.map(|limit| least((limit + slack).next_up(), f32::MAX));
        Self { window, margin_limits, filter, strips: None }
    }
}

impl Sieve for Probe {
    const IS_PLAIN: bool = false;

    #[inline(always)]
    fn window(&self) -> Edges {
        self.window.edges
    }

    #[inline(always)]
    fn filter(&self) -> Option<&Filter> {
        self.filter.as_ref()
    }

    #[inline(always)]
    fn to_probe(&self) -> Probe {
        *self
    }

    #[inline(always)]
    fn as_window(&self) -> Option<&Window> {
        (self.filter.is_none() && self.strips.is_none()).then_some(&self.window)
    }

    #[inline(always)]
    fn holds_all(&self, edges: Edges) -> bool {
        self.window.holds_all(edges)
            && self.strips.is_none()
            && !self.filter.as_ref().is_some_and(Filter::is_selective)
    }

    #[inline(always)]
    fn passes<S: Simd>(&self, simd: S, blocks: Slices<'_>, block: usize) -> mask32x16<S> {
        let mut edges = blocks.load_edges(simd, block);
        let mut passes;
        if let Some(filter) = &self.filter {
            let traits = &blocks.traits[block];
            let margin = traits.margin.load::<S, f32x16<S>>(simd) * filter.pixel_size;
            edges = [edges[0] - margin, edges[1] - margin, edges[2] - margin, edges[3] - margin];
            passes = all_at_most(edges, self.margin_limits);
            if filter.categories != u32::MAX {
                let categories = traits.categories.load::<S, u32x16<S>>(simd);
                passes &= (categories & filter.categories).simd_ne(0);
            }
            if let Some([low, high]) = filter.zooms {
                passes &= traits.zoom_min.load::<S, f32x16<S>>(simd).simd_le(high)
                    & traits.zoom_max.load::<S, f32x16<S>>(simd).simd_gt(low);
            }
        } else {
            passes = all_at_most(edges, self.window.limits);
        }
        if let Some(strips) = &self.strips {
            // Only the part within the window's extent matters, and that part is finite.
            let ([a, b, c, d], extent) = (edges, self.window.edges.0);
            let part = [a.max(extent[0]), b.max(extent[1]), c.max(extent[2]), d.max(extent[3])];
            for strip in strips {
                let ([low, high], [ahead, behind]) = (strip.project(part), strip.limits);
                passes &= low.simd_le(ahead + strip.slack) & high.simd_le(behind + strip.slack);
            }
        }
        passes
    }

    #[inline(always)]
    fn holds<S: Simd>(&self, simd: S, blocks: Slices<'_>, block: usize) -> mask32x16<S> {
        if self.filter.as_ref().is_some_and(Filter::is_selective) {
            return mask32x16::splat(simd, false);
        }
        let mut holds = self.window.holds(simd, blocks, block);
        for strip in self.strips.iter().flatten() {
            let ([low, high], [ahead, behind]) =
                (strip.project(blocks.load_edges(simd, block)), strip.limits);
            holds &= low.simd_ge(strip.slack - behind) & high.simd_ge(strip.slack - ahead);
        }
        holds
    }
}
