//! Selection by what leaves paint: their fills and strokes, cut by clips, without their shadows.

mod area;
mod figure;
mod leaf;
mod region;
mod search;

use kurbo::{Affine, Point};
use smallvec::SmallVec;

use crate::cull::InstanceCopy;
use crate::{Aabb, Camera, MAX_COORDINATE, NodeId, Obb, Scene};

/// A question about what lies at a point or in a region, in scene units.
///
/// Masks and effects are not read, but a leaf is found only within the ink boxes of its groups. An
/// unclipped leaf whose box is wholly in a marquee or lasso is picked without a look at its outline.
///
/// ```
/// use cull2d::{Aabb, At, Geometry, Pick, Picker, Scene, Shape, peniko::Color};
///
/// let mut scene = Scene::new();
/// scene.insert(At::top(scene.root()), "disc", Shape::new(Geometry::circle((0.0, 0.0), 10.0)).fill(Color::BLACK))?;
///
/// let mut picker = Picker::new();
/// assert!(scene.pick(&Pick::point((9.0, 9.0)), &mut picker).is_empty());
/// assert_eq!(scene.pick(&Pick::point((9.0, 9.0)).tolerance(3.0), &mut picker).len(), 1);
/// assert!(scene.pick(&Pick::marquee(Aabb::new(0.0, 0.0, 20.0, 20.0)).contain(true), &mut picker).is_empty());
/// # Ok::<(), cull2d::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Pick {
    /// One point, or the corners of a polygon.
    points: SmallVec<[Point; 4]>,
    is_point: bool,
    tolerance: f64,
    contain: bool,
    top_level: bool,
    limit: usize,
    zoom: f64,
    categories: u32,
}

impl Pick {
    /// The leaves at a point, topmost first.
    #[inline]
    pub fn point(point: impl Into<Point>) -> Self {
        Self { is_point: true, ..Self::of(SmallVec::from_buf_and_len([point.into(); 4], 1)) }
    }

    /// The leaves that a box touches, bottom first. Under a turned camera it is an [`Obb`].
    pub fn marquee(area: impl Into<Obb>) -> Self {
        let area: Obb = area.into();
        let world = Aabb::around(Point::ZERO, kurbo::Vec2::splat(MAX_COORDINATE));
        let local = if area.local.is_nan() { Aabb::EMPTY } else { area.local.intersection(world) };
        Self::lasso(Obb { local, ..area }.corners().into_iter().filter(|_| !local.is_empty()))
    }

    /// The leaves that a polygon touches, bottom first. It may be concave or cross itself, and is
    /// filled under the non-zero rule. One with a corner that is not finite touches nothing.
    #[inline]
    pub fn lasso(corners: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        Self::of(corners.into_iter().map(Into::into).collect())
    }

    #[inline]
    fn of(points: SmallVec<[Point; 4]>) -> Self {
        Self {
            points,
            is_point: false,
            tolerance: 0.0,
            contain: false,
            top_level: false,
            limit: usize::MAX,
            zoom: 1.0,
            categories: u32::MAX,
        }
    }

    /// Lets a point miss a leaf by this distance. One that is negative or NaN counts as zero.
    #[inline]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self {
            tolerance: if tolerance > 0.0 { tolerance.min(MAX_COORDINATE) } else { 0.0 },
            ..self
        }
    }

    /// Makes a marquee or lasso pick only the leaves that lie wholly inside it.
    pub fn contain(self, contain: bool) -> Self {
        Self { contain, ..self }
    }

    /// Reports the root's children that hold the picked leaves, once each. With
    /// [`Self::contain`], a child is picked only if all its selectable leaves are.
    pub fn top_level(self, top_level: bool) -> Self {
        Self { top_level, ..self }
    }

    /// Stops after so many hits. A limit of 1 on a point finds just the topmost.
    #[inline]
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    /// Takes the zoom from a camera, for strokes in pixels and for zoom ranges. It is 1 otherwise.
    pub fn seen_by(self, camera: &Camera) -> Self {
        Self { zoom: camera.zoom, ..self }
    }

    /// Picks only nodes that share one of these [category](crate::Options::categories) bits.
    pub fn categories(self, categories: u32) -> Self {
        Self { categories, ..self }
    }
}

/// A picked node.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Hit {
    /// The leaf, or the root's child that it was lifted to.
    pub node: NodeId,
    /// The copies of instances that it lies in, outermost first.
    pub instances: Vec<InstanceCopy>,
    /// From the space of the node's group to the scene's.
    pub parent_transform: Affine,
}

/// The buffers that picks reuse. Like a [`View`](crate::View), it belongs to one thread at a time.
#[derive(Debug, Default)]
pub struct Picker {
    hits: Vec<Hit>,
    search: search::Scratch,
    effort: search::Effort,
}

impl Picker {
    /// A picker with empty buffers.
    pub fn new() -> Self {
        Self::default()
    }

    /// How many leaves the latest pick tested by their outlines, their boxes being no answer.
    pub fn exact_tests(&self) -> usize {
        self.effort.exact_tests
    }

    /// Whether the latest pick gave up, after visiting 2²⁴ nodes in copies of instances.
    pub fn is_cut_short(&self) -> bool {
        self.effort.is_cut_short()
    }

    /// Whether one shape, in no scene, is picked: the exact test that [`Scene::pick`] makes.
    pub fn test(&mut self, pick: &Pick, shape: &crate::Shape) -> bool {
        self.search.test_alone(pick, shape)
    }
}

impl<K> Scene<K> {
    /// The leaves that answer a pick. Hidden and locked nodes are skipped, with all below them.
    pub fn pick<'p>(&self, pick: &Pick, picker: &'p mut Picker) -> &'p [Hit] {
        self.pick_where(pick, picker, |_, _| true)
    }

    /// As [`Self::pick`], but also skipping each node that `accept` refuses, with all below it.
    pub fn pick_where<'p>(
        &self,
        pick: &Pick,
        picker: &'p mut Picker,
        accept: impl FnMut(NodeId, &K) -> bool,
    ) -> &'p [Hit] {
        picker.hits.clear();
        picker.effort = search::search(self, pick, &mut picker.search, &mut picker.hits, accept);
        &picker.hits
    }
}
