use std::f64::consts::{FRAC_1_SQRT_2, PI};

use kurbo::{Affine, BezPath, Point, Shape as _, Vec2};
use smallvec::SmallVec;

use super::{Aabb, AffineExt, Contour, Contours, Obb, Path, Segment};
use crate::error::{self, Error};

/// The form of a shape, without its paint.
///
/// kurbo's shapes convert into it, and so does a lyon path with the `lyon` feature. Rectangles and
/// ellipses run clockwise from where SVG starts them, which matters to dashes.
///
/// ```
/// use cull2d::{Aabb, Geometry, kurbo::{Affine, Circle}};
///
/// let circle = Geometry::from(Circle::new((0.0, 0.0), 10.0));
/// let turn = Affine::rotate(45_f64.to_radians());
/// assert!((circle.bounds_under(turn).width() - 20.0).abs() < 1e-9);
/// assert!(circle.oriented_box(turn).aabb().width() > 28.0);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Geometry {
    /// A rectangle.
    Rect(Aabb),
    /// A rectangle with a corner radius, which is cut to half the shorter side.
    RoundRect(Aabb, f32),
    /// The ellipse that fits a box.
    Ellipse(Aabb),
    /// A line between two points.
    Line(Point, Point),
    /// A star or regular polygon.
    Star(Star),
    /// Any lines and curves, polygons included.
    Path(Path),
}

/// A star, with its first tip straight up before it is turned.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Star {
    /// The centre.
    pub center: Point,
    /// The distance from the centre to a tip.
    pub outer: f32,
    /// The distance from the centre to a notch.
    pub inner: f32,
    /// The clockwise turn, in radians.
    pub turn: f32,
    /// The number of tips.
    pub tips: u8,
}

impl Star {
    /// The tips and notches, in turn.
    pub fn vertices(self) -> impl Iterator<Item = Point> {
        let step = Vec2::from_angle(PI / f64::from(self.tips.max(1)));
        let mut direction = -Vec2::from_angle(self.turn.into()).turn_90();
        (0..2 * usize::from(self.tips)).map(move |at| {
            let radius = if at % 2 == 0 { self.outer } else { self.inner };
            let vertex = self.center + direction * f64::from(radius);
            direction = direction.rotate_scale(step);
            vertex
        })
    }
}

fn bounds_of<'a>(segments: impl IntoIterator<Item = &'a Segment>, transform: Affine) -> Aabb {
    let placed = segments.into_iter().map(|segment| segment.map(|point| transform * point));
    placed.fold(Aabb::EMPTY, |bounds, segment| segment.grow(bounds))
}

impl Geometry {
    /// A rectangle with round corners.
    pub fn round_rect(rect: impl Into<Aabb>, radius: f64) -> Self {
        Self::RoundRect(rect.into(), radius as f32)
    }

    /// A circle.
    pub fn circle(center: impl Into<Point>, radius: f64) -> Self {
        Self::Ellipse(Aabb::around(center.into(), Vec2::splat(radius)))
    }

    /// A closed polygon.
    pub fn polygon(points: impl IntoIterator<Item = impl Into<Point>>) -> Self {
        Self::Path(Path::polygon(points))
    }

    /// The least axis-aligned box that holds the shape.
    #[inline]
    pub fn bounds(&self) -> Aabb {
        match self {
            Self::Rect(rect) | Self::RoundRect(rect, _) | Self::Ellipse(rect) => *rect,
            Self::Line(a, b) => Aabb::from_corners(*a, *b),
            Self::Star(star) => Aabb::of_points(star.vertices()),
            Self::Path(path) => path.bounds(),
        }
    }

    /// The shape's own box, carried along by the transform. [`Obb::aabb`] of it is a quick bound.
    pub fn oriented_box(&self, transform: Affine) -> Obb {
        Obb::new(self.bounds(), transform)
    }

    /// The least axis-aligned box that holds the transformed shape.
    pub fn bounds_under(&self, transform: Affine) -> Aabb {
        if transform.keeps_axes() {
            return self.bounds().transform(transform);
        }
        if let Some((rect, radii)) = self.rounded_box() {
            // The corner's ellipse, swept over the rectangle between the corners' centres.
            let core = Aabb::from_corners(rect.min + radii, rect.max - radii);
            let corner = transform.pre_scale_non_uniform(radii.x, radii.y).disc_reach();
            return core.transform(transform).expand_by(corner);
        }
        self.with_contours(|contours| bounds_of(contours.segments, transform))
    }

    /// As [`Self::bounds_under`], without the contours that lie on one line.
    #[inline]
    pub(crate) fn filled_bounds_under(&self, transform: Affine) -> Aabb {
        match self {
            Self::Path(path) if path.contours().list.iter().any(|contour| contour.is_straight) => {
                let Contours { segments, list } = path.contours();
                let filled = list.iter().filter(|contour| !contour.is_straight);
                bounds_of(filled.flat_map(|contour| &segments[contour.segments.clone()]), transform)
            }
            _ => self.bounds_under(transform),
        }
    }

    /// The outline as a kurbo path, with arcs approximated to within `tolerance`.
    pub fn to_path(&self, tolerance: f64) -> BezPath {
        let mut path = BezPath::new();
        self.with_contours(|contours| {
            for contour in contours.list {
                let segments = &contours.segments[contour.segments.clone()];
                path.move_to(segments[0].start());
                segments.iter().for_each(|segment| append(&mut path, segment, tolerance));
                if contour.closed {
                    path.close_path();
                }
            }
        });
        path
    }

    /// The outline under a transform, as a path whose arcs are within `tolerance` there.
    pub fn transformed(&self, transform: Affine, tolerance: f64) -> Self {
        Self::Path(Path::new(
            self.to_path(tolerance / transform.max_scale())
                .iter()
                .map(|element| transform * element),
        ))
    }

    /// The box and corner radii of a rectangle, round rectangle or ellipse that is not empty.
    #[inline]
    pub(crate) fn rounded_box(&self) -> Option<(Aabb, Vec2)> {
        let (rect, radii) = match *self {
            Self::Rect(rect) => (rect, Vec2::ZERO),
            Self::RoundRect(rect, radius) => {
                (rect, Vec2::splat(f64::from(radius).min(rect.size().min_side() / 2.0)))
            }
            Self::Ellipse(rect) => (rect, rect.size().to_vec2() / 2.0),
            _ => return None,
        };
        (!rect.is_empty()).then_some((rect, radii))
    }

    /// The box and corner radius of a rectangle, round rectangle or circle.
    #[inline]
    pub fn round_rect_parts(&self) -> Option<(Aabb, f64)> {
        let (rect, radii) = self.rounded_box()?;
        // Any more than rounding shows at some zoom.
        let rounding = || rect.magnitude() * 2.0 * f64::EPSILON;
        (radii.x == radii.y || (radii.x - radii.y).abs() <= rounding())
            .then_some((rect, radii.x.min(radii.y)))
    }

    /// A large convex polygon inside a rectangle, round rectangle or ellipse; else no points.
    pub(crate) fn inner_polygon(&self) -> SmallVec<[Point; 12]> {
        let Some((rect, radii)) = self.rounded_box() else { return SmallVec::new() };
        if radii == Vec2::ZERO {
            return rect.corners().into_iter().collect();
        }
        let corners = corner_arcs(rect, radii).map(|arc| [arc.start(), arc.at(0.5).0, arc.end()]);
        SmallVec::from_slice(corners.as_flattened())
    }

    pub(crate) fn with_contours<R>(&self, read: impl FnOnce(Contours<'_>) -> R) -> R {
        match self {
            Self::Path(path) => read(path.contours()),
            Self::Star(star) if star.tips > 6 => self.with_made_contours::<512, R>(read),
            _ => self.with_made_contours::<12, R>(read),
        }
    }

    /// The segments are on the stack, with room for `MOST`, since a cull must not allocate.
    #[inline(never)]
    fn with_made_contours<const MOST: usize, R>(&self, read: impl FnOnce(Contours<'_>) -> R) -> R
    where
        [Segment; MOST]: smallvec::Array<Item = Segment>,
    {
        let mut segments = SmallVec::<[Segment; MOST]>::new();
        let mut ring = |corners: &mut dyn Iterator<Item = Point>| {
            let Some(first) = corners.next() else { return };
            let edge =
                |from: &mut Point, to| Some(Segment::Line([std::mem::replace(from, to), to]));
            segments.extend(corners.chain([first]).scan(first, edge));
        };
        match (self, self.rounded_box()) {
            (Self::Line(a, b), _) => segments.push(Segment::Line([*a, *b])),
            (Self::Star(star), _) => ring(&mut star.vertices()),
            (_, None) => {}
            (_, Some((rect, radii))) if radii == Vec2::ZERO => {
                ring(&mut rect.corners().into_iter())
            }
            (Self::Ellipse(_), Some((rect, radii))) => {
                segments.extend(corner_arcs(rect, radii));
                segments.rotate_left(1);
            }
            (_, Some((rect, radii))) => {
                let arcs = corner_arcs(rect, radii);
                for (at, arc) in arcs.iter().enumerate() {
                    // Rounding leaves a sliver, in either direction, of a side that the corners use up.
                    let side = Segment::Line([arcs[(at + 3) % 4].end(), arc.start()]);
                    segments.extend((side.length() > radii.x * 1e-6).then_some(side));
                    segments.push(*arc);
                }
            }
        }
        // A gap of one rounding step would be closed by a line at any angle, and so get miters.
        if let [first, .., Segment::Arc([.., end], _)] = &mut segments[..] {
            *end = first.start();
        }
        let contour = [Contour {
            segments: 0..segments.len(),
            closed: !matches!(self, Self::Line(..)),
            is_straight: false,
        }];
        read(Contours { segments: &segments, list: &contour[..segments.len().min(1)] })
    }

    pub(crate) fn validate(&self) -> Result<(), Error> {
        const WHAT: &str = "a shape's coordinate";
        match self {
            Self::Rect(rect) | Self::Ellipse(rect) => error::finite_box(WHAT, *rect),
            Self::RoundRect(rect, radius) => {
                error::finite_box(WHAT, *rect)?;
                error::size("a corner radius", (*radius).into())
            }
            Self::Line(a, b) => error::finite(WHAT, [a.x, a.y, b.x, b.y]),
            Self::Star(star) => {
                error::finite(WHAT, [star.center.x, star.center.y, star.turn.into()])?;
                [star.outer, star.inner]
                    .into_iter()
                    .try_for_each(|radius| error::size("a star's radius", radius.into()))
            }
            Self::Path(path) => path.is_finite().then_some(()).ok_or(Error::NotFinite(WHAT)),
        }
    }
}

/// The four quarter ellipses, clockwise from the top right.
fn corner_arcs(rect: Aabb, radii: Vec2) -> [Segment; 4] {
    let [top_left, top_right, bottom_right, bottom_left] = rect.corners();
    let (x, y) = (Vec2::new(radii.x, 0.0), Vec2::new(0.0, radii.y));
    [(top_right, -x, y), (bottom_right, -y, -x), (bottom_left, x, -y), (top_left, y, x)]
        .map(|(corner, from, to)| Segment::Arc([corner + from, corner, corner + to], FRAC_1_SQRT_2))
}

fn append(path: &mut BezPath, segment: &Segment, tolerance: f64) {
    match *segment {
        Segment::Line([_, end]) => path.line_to(end),
        Segment::Cubic([_, a, b, end]) => path.curve_to(a, b, end),
        Segment::Arc([start, control, end], weight) => {
            // The nearest cubic is off by 0.027% of the radius over a quarter turn, and less by the fifth power of the turn.
            let error = segment.hull().size().max_side() * 0.007 * (1.0 - weight).powf(2.5);
            if error > tolerance && weight < 0.9999 {
                return segment.halves().iter().for_each(|half| append(path, half, tolerance));
            }
            let pull = 4.0 * weight / (3.0 * (1.0 + weight));
            path.curve_to(start.lerp(control, pull), end.lerp(control, pull), end);
        }
    }
}

impl From<Aabb> for Geometry {
    fn from(rect: Aabb) -> Self {
        Self::Rect(rect)
    }
}

impl From<Star> for Geometry {
    fn from(star: Star) -> Self {
        Self::Star(star)
    }
}

impl<P: Into<Path>> From<P> for Geometry {
    fn from(path: P) -> Self {
        Self::Path(path.into())
    }
}

impl From<kurbo::Rect> for Geometry {
    fn from(rect: kurbo::Rect) -> Self {
        Self::Rect(rect.into())
    }
}

impl From<kurbo::Line> for Geometry {
    fn from(line: kurbo::Line) -> Self {
        Self::Line(line.p0, line.p1)
    }
}

impl From<kurbo::Circle> for Geometry {
    fn from(circle: kurbo::Circle) -> Self {
        Self::circle(circle.center, circle.radius.abs())
    }
}

/// Unequal corners make a path.
impl From<kurbo::RoundedRect> for Geometry {
    fn from(rect: kurbo::RoundedRect) -> Self {
        match rect.radii().as_single_radius() {
            Some(radius) => Self::round_rect(rect.rect(), radius),
            None => Self::Path(Path::new(rect.path_elements(rect.rect().size().max_side() * 1e-7))),
        }
    }
}

/// A turned ellipse makes a path.
impl From<kurbo::Ellipse> for Geometry {
    fn from(ellipse: kurbo::Ellipse) -> Self {
        let (radii, turn) = ellipse.radii_and_rotation();
        if (2.0 * turn).sin().abs() < 1e-12 || !radii.is_finite() {
            return Self::Ellipse(ellipse.bounding_box().into());
        }
        Self::Path(Path::new(
            ellipse.path_elements(radii.hypot() * 1e-7).chain([kurbo::PathEl::ClosePath]),
        ))
    }
}
