use std::ops::Range;
use std::sync::{Arc, OnceLock};

use kurbo::{BezPath, PathEl, Point, QuadBez, Vec2};
use smallvec::SmallVec;

use super::{Aabb, Segment};
use crate::error::is_in_range;
use crate::outline::Runs;

/// Lines and Bézier curves, frozen and cheap to clone. Clones share their points.
#[derive(Clone, Debug)]
pub struct Path(Arc<Stored>);

#[derive(Debug)]
struct Stored {
    segments: Box<[Segment]>,
    contours: SmallVec<[Contour; 1]>,
    bounds: Aabb,
    is_finite: bool,
    /// Made when a long contour is first cut.
    runs: OnceLock<Box<Runs>>,
    /// Made when a long path is first cut by a window.
    hulls: OnceLock<Box<[Aabb]>>,
}

/// A connected stretch of segments. A closed one ends where it starts.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Contour {
    pub segments: Range<usize>,
    pub closed: bool,
    /// Whether it lies on one line, so that a fill paints nothing of it.
    pub is_straight: bool,
}

/// Any geometry, as segments.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contours<'a> {
    pub segments: &'a [Segment],
    pub list: &'a [Contour],
}

impl Path {
    /// A path from kurbo's elements. One that does not begin with a move starts at its first point.
    pub fn new(elements: impl IntoIterator<Item = PathEl>) -> Self {
        let elements = elements.into_iter();
        // The first element is a move.
        let mut segments = Vec::with_capacity(elements.size_hint().0.saturating_sub(1));
        let mut contours = SmallVec::<[Contour; 1]>::new();
        let mut finish = |segments: &[Segment], closed| {
            let start = contours.last().map_or(0, |last| last.segments.end);
            if segments.len() > start {
                let is_straight = is_straight(&segments[start..]);
                contours.push(Contour { segments: start..segments.len(), closed, is_straight });
            }
        };
        let (mut start, mut pen, mut just_moved) = (None, Point::ZERO, false);
        for element in elements {
            if start.is_none() {
                start = element.end_point();
                pen = start.unwrap_or(pen);
            }
            let Some(first) = start else { continue };
            match element {
                PathEl::MoveTo(point) => {
                    finish(&segments, false);
                    start = Some(point);
                }
                PathEl::LineTo(point) => segments.push(Segment::Line([pen, point])),
                PathEl::QuadTo(control, point) => {
                    let cubic = QuadBez::new(pen, control, point).raise();
                    segments.push(Segment::Cubic([pen, cubic.p1, cubic.p2, point]));
                }
                PathEl::CurveTo(a, b, point) => segments.push(Segment::Cubic([pen, a, b, point])),
                PathEl::ClosePath => {
                    // A move and a close alone make a dot, which round and square caps paint.
                    if pen != first || just_moved {
                        segments.push(Segment::Line([pen, first]));
                    }
                    finish(&segments, true);
                }
            }
            just_moved = matches!(element, PathEl::MoveTo(_));
            pen = element.end_point().unwrap_or(first);
        }
        finish(&segments, false);

        // With all ends in the box first, few curves stick out and need their extrema solved.
        let starts = contours.iter().map(|contour| segments[contour.segments.start].start());
        let ends = Aabb::of_points(starts.chain(segments.iter().map(Segment::end)));
        let curves = segments.iter().filter(|segment| !matches!(segment, Segment::Line(_)));
        let bounds = curves.fold(ends, |bounds, curve| curve.grow(bounds));
        let points = segments.iter().flat_map(Segment::points);
        let is_finite =
            points.fold(true, |all, point| all & is_in_range(point.x) & is_in_range(point.y));
        let (segments, runs, hulls) = (segments.into(), OnceLock::new(), OnceLock::new());
        Self(Arc::new(Stored { segments, contours, bounds, is_finite, runs, hulls }))
    }

    /// An open path through the points.
    pub fn polyline(points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        Self::new(through(points))
    }

    /// A closed path through the points.
    pub fn polygon(points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        Self::new(through(points).chain([PathEl::ClosePath]))
    }

    /// The least box that holds the curves, which their control points may leave.
    pub fn bounds(&self) -> Aabb {
        self.0.bounds
    }

    /// The number of lines and curves.
    pub fn segment_count(&self) -> usize {
        self.0.segments.len()
    }

    pub(crate) fn is_finite(&self) -> bool {
        self.0.is_finite
    }

    pub(crate) fn contours(&self) -> Contours<'_> {
        Contours { segments: &self.0.segments, list: &self.0.contours }
    }

    pub(crate) fn runs(&self) -> &Runs {
        self.0.runs.get_or_init(|| Box::new(Runs::new(&self.0.segments)))
    }

    /// A box around each contour.
    pub(crate) fn contour_hulls(&self) -> &[Aabb] {
        let Stored { segments, contours, hulls, .. } = &*self.0;
        let hull = |contour: &Contour| {
            segments[contour.segments.clone()].iter().map(Segment::hull).collect()
        };
        hulls.get_or_init(|| contours.iter().map(hull).collect())
    }
}

fn is_straight(segments: &[Segment]) -> bool {
    let points = segments.iter().flat_map(Segment::points);
    let mut offsets = points.map(|&point| point - segments[0].start());
    let direction = offsets.find(|&offset| offset != Vec2::ZERO).unwrap_or_default();
    offsets.all(|offset| offset.cross(direction) == 0.0)
}

fn through(points: impl IntoIterator<Item = impl Into<Point>>) -> impl Iterator<Item = PathEl> {
    let points = points.into_iter().map(Into::into).enumerate();
    points.map(|(at, point)| if at == 0 { PathEl::MoveTo(point) } else { PathEl::LineTo(point) })
}

impl PartialEq for Path {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
            || (self.0.segments == other.0.segments && self.0.contours == other.0.contours)
    }
}

impl From<&BezPath> for Path {
    fn from(path: &BezPath) -> Self {
        Self::new(path.iter())
    }
}

impl From<BezPath> for Path {
    fn from(path: BezPath) -> Self {
        Self::new(path)
    }
}

#[cfg(feature = "lyon")]
impl From<&lyon::path::Path> for Path {
    fn from(path: &lyon::path::Path) -> Self {
        use lyon::path::Event;
        let wide = |point: lyon::math::Point| Point::new(point.x.into(), point.y.into());
        Self::new(path.iter().filter_map(|event| match event {
            Event::Begin { at } => Some(PathEl::MoveTo(wide(at))),
            Event::Line { to, .. } => Some(PathEl::LineTo(wide(to))),
            Event::Quadratic { ctrl, to, .. } => Some(PathEl::QuadTo(wide(ctrl), wide(to))),
            Event::Cubic { ctrl1, ctrl2, to, .. } => {
                Some(PathEl::CurveTo(wide(ctrl1), wide(ctrl2), wide(to)))
            }
            Event::End { close, .. } => close.then_some(PathEl::ClosePath),
        }))
    }
}
