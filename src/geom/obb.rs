use kurbo::{Affine, Point, Vec2};

use super::{Aabb, AffineExt, Convex};

/// An oriented box: an [`Aabb`] under a transform. Skew and mirroring make it a parallelogram, and
/// a singular transform a segment or a point.
///
/// ```
/// use cull2d::{Aabb, Obb, geom::Convex};
///
/// let bar = Obb::rotated(Aabb::new(-10.0, -1.0, 10.0, 1.0), 45_f64.to_radians());
/// let corner = Aabb::new(5.0, -7.0, 7.0, -5.0);
/// assert!(bar.aabb().intersects(corner));
/// assert!(!bar.overlaps(&corner));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Obb {
    /// The box before the transform.
    pub local: Aabb,
    /// Where the box is put.
    pub transform: Affine,
}

impl Obb {
    /// The box `local` under `transform`.
    #[inline]
    pub const fn new(local: Aabb, transform: Affine) -> Self {
        Self { local, transform }
    }

    /// The box turned about its centre, clockwise on a screen.
    pub fn rotated(local: Aabb, radians: f64) -> Self {
        Self::new(local, Affine::rotate_about(radians, local.center()))
    }

    /// The line from `a` to `b`, as a box of no height.
    #[inline]
    pub(crate) fn of_line(a: Point, b: Point) -> Self {
        let along = Affine::new([b.x - a.x, b.y - a.y, a.y - b.y, b.x - a.x, a.x, a.y]);
        Self::new(Aabb::new(0.0, 0.0, 1.0, 0.0), along)
    }

    /// The transformed corners, in the order of [`Aabb::corners`].
    #[inline]
    pub fn corners(&self) -> [Point; 4] {
        self.local.corners().map(|corner| self.transform * corner)
    }

    /// The least axis-aligned box that holds this one.
    #[inline]
    pub fn aabb(&self) -> Aabb {
        self.local.transform(self.transform)
    }

    /// The area of the parallelogram.
    pub fn area(&self) -> f64 {
        self.local.area() * self.transform.determinant().abs()
    }

    /// Whether the edges run along the axes, so that [`Self::aabb`] is the same set of points.
    #[inline]
    pub fn is_axis_aligned(&self) -> bool {
        self.transform.keeps_axes()
    }

    /// Whether this box and an axis-aligned one share a point: [`Convex::overlaps`] for the pair
    /// that culling tests, in a few multiplications.
    #[inline]
    pub fn touches(&self, other: Aabb) -> bool {
        // Only the part of `other` within our own extent matters, and that part is finite.
        let other = self.aabb().intersection(other);
        if other.is_empty() || self.is_axis_aligned() || !other.is_finite() {
            return !other.is_empty();
        }
        let [a, b, c, d, ..] = self.transform.as_coeffs();
        let apart = self.transform * self.local.center() - other.center();
        let area_scale = self.transform.determinant().abs();
        let separates = |edge: Vec2, across: f64| {
            let reach =
                area_scale * across + edge.y.abs() * other.width() + edge.x.abs() * other.height();
            2.0 * edge.cross(apart).abs() > reach
        };
        !separates(Vec2::new(a, b), self.local.height())
            && !separates(Vec2::new(c, d), self.local.width())
    }
}

impl From<Aabb> for Obb {
    #[inline]
    fn from(local: Aabb) -> Self {
        Self::new(local, Affine::IDENTITY)
    }
}

impl Convex for Obb {
    fn vertices(&self) -> impl AsRef<[Point]> {
        let count = if self.local.is_empty() { 0 } else { 4 };
        smallvec::SmallVec::from_buf_and_len(self.corners(), count)
    }
}
