use std::ops::Range;

use kurbo::{BezPath, Point};
use peniko::Fill;

use crate::Aabb;

/// Closed polygons that are filled together.
#[derive(Clone, Debug, Default)]
pub struct Polygons {
    points: Vec<Point>,
    ends: Vec<usize>,
    scratch: Vec<Point>,
}

impl Polygons {
    /// Each polygon's corners.
    pub fn iter(&self) -> impl Iterator<Item = &[Point]> {
        self.ranges().map(|range| &self.points[range])
    }

    /// Where each polygon's corners are among the [`Self::points`].
    pub(crate) fn ranges(&self) -> impl Iterator<Item = Range<usize>> {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts.zip(&self.ends).map(|(&start, &end)| start..end)
    }

    /// The corners of all of them.
    pub fn points(&self) -> &[Point] {
        &self.points
    }

    /// Every edge, the closing ones too.
    pub fn edges(&self) -> impl Iterator<Item = (Point, Point)> {
        self.iter().flat_map(ring_edges)
    }

    /// Whether filling them under `rule` covers the point.
    pub fn contains(&self, point: Point, rule: Fill) -> bool {
        let winding: i32 = self.edges().map(|(a, b)| winding_step(point, a, b)).sum();
        is_inside(winding, rule)
    }

    /// The polygons as a kurbo path.
    pub fn to_path(&self) -> BezPath {
        let mut path = BezPath::new();
        for polygon in self.iter() {
            path.move_to(polygon[0]);
            polygon[1..].iter().for_each(|&point| path.line_to(point));
            path.close_path();
        }
        path
    }

    pub(super) fn bytes(&self) -> usize {
        (self.points.capacity() + self.scratch.capacity()) * size_of::<Point>()
            + self.ends.capacity() * size_of::<usize>()
    }

    pub(crate) fn clear(&mut self) {
        self.points.clear();
        self.ends.clear();
    }

    /// Adds a polygon, cut to the window.
    pub(crate) fn push(&mut self, corners: impl IntoIterator<Item = Point>, window: Aabb) {
        let start = self.points.len();
        self.points.extend(corners);
        if self.points.len() > start + 1 && self.points.last() == Some(&self.points[start]) {
            self.points.pop();
        }
        if !self.points[start..].iter().all(|&point| window.contains_point(point)) {
            self.cut(
                start,
                |point| point.x - window.min.x,
                |point| Point::new(window.min.x, point.y),
            );
            self.cut(
                start,
                |point| window.max.x - point.x,
                |point| Point::new(window.max.x, point.y),
            );
            self.cut(
                start,
                |point| point.y - window.min.y,
                |point| Point::new(point.x, window.min.y),
            );
            self.cut(
                start,
                |point| window.max.y - point.y,
                |point| Point::new(point.x, window.max.y),
            );
        }
        if self.points.len() > start {
            self.ends.push(self.points.len());
        }
    }

    /// Keeps the part of the last polygon where `depth` is not negative (Sutherland and Hodgman).
    fn cut(
        &mut self,
        start: usize,
        depth: impl Fn(Point) -> f64,
        onto_edge: impl Fn(Point) -> Point,
    ) {
        self.scratch.clear();
        self.scratch.extend(self.points.drain(start..));
        for (a, b) in ring_edges(&self.scratch) {
            if depth(a) >= 0.0 {
                self.points.push(a);
            }
            if (depth(a) >= 0.0) != (depth(b) >= 0.0) {
                // From the nearer end, where the digits are.
                let (near, far) = if depth(a).abs() < depth(b).abs() { (a, b) } else { (b, a) };
                self.points
                    .push(onto_edge(near.lerp(far, depth(near) / (depth(near) - depth(far)))));
            }
        }
    }
}

pub(crate) fn ring_edges(ring: &[Point]) -> impl Iterator<Item = (Point, Point)> {
    ring.iter().copied().zip(ring.iter().skip(1).chain(ring.first()).copied())
}

/// Whether a fill under `rule` covers the points of this winding number.
#[inline]
pub(crate) fn is_inside(winding: i32, rule: Fill) -> bool {
    if rule == Fill::NonZero { winding != 0 } else { winding % 2 != 0 }
}

/// What the edge from `a` to `b` adds to the point's winding number, by a ray toward greater x.
#[inline]
pub(crate) fn winding_step(point: Point, a: Point, b: Point) -> i32 {
    match (a.y <= point.y, b.y <= point.y) {
        (true, false) => i32::from((b - a).cross(point - a) > 0.0),
        (false, true) => -i32::from((b - a).cross(point - a) < 0.0),
        _ => 0,
    }
}
