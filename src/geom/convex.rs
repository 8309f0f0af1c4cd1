use kurbo::{Point, Vec2};

use super::Aabb;

/// A convex polygon, tested against others by separating axes.
///
/// Vertices may wind either way and may repeat, so segments and points are polygons too. One with
/// no vertices is empty. Polygons are closed: touching ones overlap. Coordinates must be finite.
///
/// ```
/// use cull2d::{Aabb, geom::Convex, kurbo::Point};
///
/// let triangle = [Point::new(0.0, 0.0), Point::new(10.0, 0.0), Point::new(0.0, 10.0)];
/// assert!(triangle.encloses(&Aabb::new(1.0, 1.0, 5.0, 5.0)));
/// assert!(!triangle.overlaps(&Point::new(6.0, 6.0)));
/// ```
pub trait Convex {
    /// The corners, in order around the polygon.
    fn vertices(&self) -> impl AsRef<[Point]>;

    /// Whether the two share a point.
    fn overlaps(&self, other: &(impl Convex + ?Sized)) -> bool {
        let (ours, theirs) = (self.vertices(), other.vertices());
        let (ours, theirs) = (ours.as_ref(), theirs.as_ref());
        let Some(&origin) = ours.first() else { return false };
        axes(ours).chain(axes(theirs)).all(|axis| {
            let (a, b) = (shadow(ours, origin, axis), shadow(theirs, origin, axis));
            a.0 <= b.1 && b.0 <= a.1
        })
    }

    /// Whether every point of `other` is in this polygon. Every polygon encloses an empty one.
    fn encloses(&self, other: &(impl Convex + ?Sized)) -> bool {
        let (ours, theirs) = (self.vertices(), other.vertices());
        let (ours, theirs) = (ours.as_ref(), theirs.as_ref());
        let Some(&origin) = theirs.first() else { return true };
        axes(ours).all(|axis| {
            let (a, b) = (shadow(ours, origin, axis), shadow(theirs, origin, axis));
            a.0 <= b.0 && b.1 <= a.1
        })
    }
}

/// The edge normals, and x and y, which part the points and collinear segments that those miss.
fn axes(polygon: &[Point]) -> impl Iterator<Item = Vec2> {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    [Vec2::new(1.0, 0.0), Vec2::new(0.0, 1.0)]
        .into_iter()
        .chain(edges.map(|(&a, &b)| (b - a).turn_90()))
}

/// The least and greatest projection, from a nearby origin so that far coordinates keep their digits.
fn shadow(polygon: &[Point], origin: Point, axis: Vec2) -> (f64, f64) {
    let along = polygon.iter().map(|&point| (point - origin).dot(axis));
    along
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(least, most), at| (least.min(at), most.max(at)))
}

impl Convex for Aabb {
    fn vertices(&self) -> impl AsRef<[Point]> {
        smallvec::SmallVec::from_buf_and_len(self.corners(), if self.is_empty() { 0 } else { 4 })
    }
}

impl Convex for Point {
    fn vertices(&self) -> impl AsRef<[Point]> {
        [*self]
    }
}

impl Convex for [Point] {
    fn vertices(&self) -> impl AsRef<[Point]> {
        self
    }
}

impl<const N: usize> Convex for [Point; N] {
    fn vertices(&self) -> impl AsRef<[Point]> {
        self
    }
}

impl Convex for Vec<Point> {
    fn vertices(&self) -> impl AsRef<[Point]> {
        self
    }
}
