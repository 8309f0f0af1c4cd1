use std::f64::consts::TAU;

use kurbo::{Affine, Point, Vec2};

use super::Pick;
use super::figure::Figure;
use crate::{Aabb, Obb};

/// The corners of the polygon that stands for a point's tolerance.
const DISC_CORNERS: u32 = 48;

/// A pick's point or polygon, relative to its centre.
#[derive(Debug, Default)]
pub(super) struct Region {
    /// The scene point that all else is relative to.
    pub origin: Vec2,
    pub bounds: Aabb,
    /// A point's tolerance; `None` for a polygon.
    pub radius: Option<f64>,
    /// A point gets these only when a test needs them.
    corners: Vec<Point>,

    figure: Figure,
    is_box: bool,
    pub contain: bool,
    pub zoom: f64,
}

impl Region {
    /// False if the pick can touch nothing.
    #[inline]
    pub fn set(&mut self, pick: &Pick) -> bool {
        self.radius = pick.is_point.then_some(pick.tolerance);
        (self.contain, self.zoom) = (pick.contain && !pick.is_point, pick.zoom);
        self.corners.clear();
        let is_valid = match pick.points[..] {
            [point] if pick.is_point => {
                self.origin = point.to_vec2();
                self.bounds = Aabb::around(Point::ZERO, Vec2::splat(pick.tolerance));
                point.is_finite()
            }
            ref corners => self.set_polygon(corners),
        };
        is_valid && pick.zoom > 0.0
    }

    fn set_polygon(&mut self, corners: &[Point]) -> bool {
        let bounds = Aabb::of_points(corners.iter().copied());
        self.origin = bounds.center().to_vec2();
        self.bounds = bounds.translate(-self.origin);
        self.is_box = *corners == bounds.corners();
        let is_valid = bounds.is_finite() && corners.iter().all(|corner| corner.is_finite());
        if is_valid {
            self.corners.extend(corners.iter().map(|&corner| corner - self.origin));
            self.figure.set([&self.corners[..]], Affine::IDENTITY, 0.0);
        }
        is_valid
    }

    /// Whether the box is wholly inside the region (true) or outside it (false), if that is plain.
    #[inline]
    pub fn side_of(&self, bounds: Aabb) -> Option<bool> {
        if !bounds.intersects(self.bounds) {
            return Some(false);
        } else if self.radius.is_some() {
            return None;
        } else if self.is_box {
            return self.bounds.contains(bounds).then_some(true);
        }
        let mut crosses = |a: Point, b: Point| Obb::of_line(a, b).touches(bounds);
        (!self.figure.any_edge(bounds, &mut crosses)).then(|| self.figure.holds(bounds.min, 0.0))
    }

    /// The polygon, or one that stands for the point and its tolerance.
    pub fn corners(&mut self) -> &[Point] {
        if let (Some(radius), true) = (self.radius, self.corners.is_empty()) {
            let count = if radius > 0.0 { DISC_CORNERS } else { 1 };
            self.corners.extend((0..count).map(|at| {
                (Vec2::from_angle(TAU * f64::from(at) / f64::from(count)) * radius).to_point()
            }));
        }
        &self.corners
    }
}
