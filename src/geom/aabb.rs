use kurbo::{Affine, Point, Size, Vec2};

/// An axis-aligned box, as its least and greatest corners.
///
/// Boxes are closed: touching boxes intersect, and a box of no height is not empty. A box is empty
/// when `min` exceeds `max` on an axis.
///
/// ```
/// use cull2d::Aabb;
///
/// let line = Aabb::new(0.0, 5.0, 10.0, 5.0);
/// assert!(line.intersects(Aabb::from_xywh(10.0, 0.0, 4.0, 8.0)));
/// assert_eq!(line.expand(1.0), Aabb::new(-1.0, 4.0, 11.0, 6.0));
/// assert_eq!(Aabb::EMPTY.merge(line), line);
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Aabb {
    /// The corner with the least coordinates.
    pub min: Point,
    /// The corner with the greatest coordinates.
    pub max: Point,
}

impl Aabb {
    /// The box that holds nothing. Merging starts from it.
    pub const EMPTY: Self =
        Self::new(f64::INFINITY, f64::INFINITY, f64::NEG_INFINITY, f64::NEG_INFINITY);
    /// The box that holds every point.
    pub const EVERYTHING: Self = Self { min: Self::EMPTY.max, max: Self::EMPTY.min };

    /// A box from its left, top, right and bottom edges, taken as they are.
    #[inline]
    pub const fn new(x0: f64, y0: f64, x1: f64, y1: f64) -> Self {
        Self { min: Point::new(x0, y0), max: Point::new(x1, y1) }
    }

    /// The box between two opposite corners, in either order.
    #[inline]
    pub fn from_corners(a: impl Into<Point>, b: impl Into<Point>) -> Self {
        let (a, b) = (a.into(), b.into());
        // A swap keeps a NaN, for validation to find, where `min` and `max` would drop it.
        let sorted = |a: f64, b: f64| if a > b { (b, a) } else { (a, b) };
        let ((x0, x1), (y0, y1)) = (sorted(a.x, b.x), sorted(a.y, b.y));
        Self::new(x0, y0, x1, y1)
    }

    /// A box from a corner and a size. A negative size extends the other way.
    #[inline]
    pub fn from_xywh(x: f64, y: f64, width: f64, height: f64) -> Self {
        Self::from_corners((x, y), (x + width, y + height))
    }

    /// The box that reaches `half` to each side of `center`.
    #[inline]
    pub fn around(center: Point, half: Vec2) -> Self {
        Self { min: center - half, max: center + half }
    }

    /// The least box that holds the points; empty if there are none.
    #[inline]
    pub fn of_points(points: impl IntoIterator<Item = Point>) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::include)
    }

    /// The left edge, top edge, width and height.
    pub fn to_xywh(self) -> [f64; 4] {
        [self.min.x, self.min.y, self.width(), self.height()]
    }

    /// Whether the box holds no point. A box with a NaN holds none.
    #[inline]
    pub fn is_empty(self) -> bool {
        !(self.min.x <= self.max.x && self.min.y <= self.max.y)
    }

    /// Whether all four edges are finite, which those of [`Self::EMPTY`] are not.
    #[inline]
    pub fn is_finite(self) -> bool {
        self.min.is_finite() && self.max.is_finite()
    }

    /// Whether any edge is NaN.
    #[inline]
    pub fn is_nan(self) -> bool {
        self.min.is_nan() || self.max.is_nan()
    }

    /// The extent along x, never below zero.
    #[inline]
    pub fn width(self) -> f64 {
        (self.max.x - self.min.x).max(0.0)
    }

    /// The extent along y, never below zero.
    #[inline]
    pub fn height(self) -> f64 {
        (self.max.y - self.min.y).max(0.0)
    }

    /// The width and height.
    #[inline]
    pub fn size(self) -> Size {
        Size::new(self.width(), self.height())
    }

    /// The width times the height.
    #[inline]
    pub fn area(self) -> f64 {
        self.width() * self.height()
    }

    /// The middle; NaN for [`Self::EMPTY`] and [`Self::EVERYTHING`].
    #[inline]
    pub fn center(self) -> Point {
        self.min.midpoint(self.max)
    }

    /// The corners, clockwise on a screen from `min`.
    #[inline]
    pub fn corners(self) -> [Point; 4] {
        [self.min, Point::new(self.max.x, self.min.y), self.max, Point::new(self.min.x, self.max.y)]
    }

    /// Whether the boxes share a point.
    #[inline]
    pub fn intersects(self, other: Self) -> bool {
        !self.intersection(other).is_empty()
    }

    /// The points that the boxes share, which may be none.
    #[inline]
    pub fn intersection(self, other: Self) -> Self {
        // Unlike `max` and `min`, these keep a NaN of `other`, which then leaves nothing.
        let later = |ours: f64, theirs: f64| if ours > theirs { ours } else { theirs };
        let sooner = |ours: f64, theirs: f64| if ours < theirs { ours } else { theirs };
        let shared = Self::new(
            later(self.min.x, other.min.x),
            later(self.min.y, other.min.y),
            sooner(self.max.x, other.max.x),
            sooner(self.max.y, other.max.y),
        );
        if shared.is_empty() || self.is_nan() { Self::EMPTY } else { shared }
    }

    /// Whether every point of `other` is in this box. Every box contains an empty one.
    #[inline]
    pub fn contains(self, other: Self) -> bool {
        (self.contains_point(other.min) && self.contains_point(other.max)) || other.is_empty()
    }

    /// Whether the point is in the box or on its edge.
    #[inline]
    pub fn contains_point(self, point: Point) -> bool {
        self.min.x <= point.x
            && point.x <= self.max.x
            && self.min.y <= point.y
            && point.y <= self.max.y
    }

    /// The least box that holds both.
    #[inline]
    pub fn merge(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (_, true) => self,
            (true, _) => other,
            _ => self.include(other.min).include(other.max),
        }
    }

    /// The least box that holds this one and the point.
    #[inline]
    pub fn include(self, point: Point) -> Self {
        // One instruction each, which `f64::min` is not. They too ignore a NaN of the point's.
        let least = |edge: f64, at: f64| if at < edge { at } else { edge };
        let most = |edge: f64, at: f64| if at > edge { at } else { edge };
        let (min, max) = (self.min, self.max);
        Self::new(
            least(min.x, point.x),
            least(min.y, point.y),
            most(max.x, point.x),
            most(max.y, point.y),
        )
    }

    /// The longer side of the box that holds this one and the origin. Rounding errors go by it.
    #[inline]
    pub(crate) fn magnitude(self) -> f64 {
        self.include(Point::ZERO).size().max_side()
    }

    /// Moves every edge outward by `margin`, or inward if it is negative. An empty box stays empty.
    #[inline]
    pub fn expand(self, margin: f64) -> Self {
        self.expand_by(Vec2::new(margin, margin))
    }

    /// As [`Self::expand`], with a margin for each axis.
    #[inline]
    pub fn expand_by(self, margin: Vec2) -> Self {
        if self.is_empty() {
            Self::EMPTY
        } else {
            Self { min: self.min - margin, max: self.max + margin }
        }
    }

    /// The box moved by `offset`.
    #[inline]
    pub fn translate(self, offset: Vec2) -> Self {
        Self { min: self.min + offset, max: self.max + offset }
    }

    /// The least box that holds this one's transformed corners.
    ///
    /// An unbounded box, or one that overflows, gives [`Self::EVERYTHING`].
    #[inline]
    pub fn transform(self, transform: Affine) -> Self {
        if self.is_empty() {
            return Self::EMPTY;
        }
        let [a, b, c, d, e, f] = transform.as_coeffs();
        let along_x =
            Self::from_corners((a * self.min.x, b * self.min.x), (a * self.max.x, b * self.max.x));
        let along_y =
            Self::from_corners((c * self.min.y, d * self.min.y), (c * self.max.y, d * self.max.y));
        let sum = Self {
            min: along_x.min + along_y.min.to_vec2(),
            max: along_x.max + along_y.max.to_vec2(),
        };
        let placed = sum.translate(Vec2::new(e, f));
        if placed.is_finite() { placed } else { Self::EVERYTHING }
    }

    /// Every point of this box moved by every point of `offsets`: their Minkowski sum.
    #[inline]
    pub fn sweep(self, offsets: Self) -> Self {
        if self.is_empty() || offsets.is_empty() {
            return Self::EMPTY;
        }
        Self { min: self.min + offsets.min.to_vec2(), max: self.max + offsets.max.to_vec2() }
    }

    /// The least box with whole-number edges that holds this one.
    #[inline]
    pub fn round_out(self) -> Self {
        Self { min: self.min.floor(), max: self.max.ceil() }
    }
}

impl Default for Aabb {
    fn default() -> Self {
        Self::EMPTY
    }
}

/// Merges the boxes.
impl FromIterator<Aabb> for Aabb {
    fn from_iter<I: IntoIterator<Item = Aabb>>(boxes: I) -> Self {
        boxes.into_iter().fold(Self::EMPTY, Self::merge)
    }
}
