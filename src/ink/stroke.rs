use kurbo::{Affine, Cap, Point, Vec2};

use crate::geom::{AffineExt, Segment};
use crate::outline::join_tips;
use crate::style::{Join, Pen};
use crate::{Aabb, Geometry};

/// A curve's bound may pass its true reach by this share of the stroke's width.
const SLACK: f64 = 1e-3;
const DEEPEST_HALVING: u32 = 14;

/// The least box that holds a centred stroke under `transform`, from the joins and caps that the
/// outline really has. The width is taken in the geometry's units. A dash can end anywhere, so
/// the bounds of a `dashed` stroke allow for a cap at every point.
///
/// ```
/// use cull2d::{Aabb, Geometry, ink::stroke_bounds, kurbo::Affine, style::Pen};
///
/// let line = Geometry::Line((0.0, 0.0).into(), (10.0, 0.0).into());
/// let bounds = stroke_bounds(&line, &Pen::new(4.0), false, Affine::IDENTITY);
/// assert_eq!(bounds, Aabb::new(0.0, -2.0, 10.0, 2.0));
/// ```
pub fn stroke_bounds(geometry: &Geometry, pen: &Pen, dashed: bool, transform: Affine) -> Aabb {
    bounds_between(geometry, pen, dashed, Affine::IDENTITY, transform)
}

/// The bounds of the geometry stroked after `before`, and then put under `after`.
pub(super) fn bounds_between(
    geometry: &Geometry,
    pen: &Pen,
    dashed: bool,
    before: Affine,
    after: Affine,
) -> Aabb {
    let half_width = pen.width() / 2.0;
    let disc = after.disc_reach() * half_width;
    let swept = |reach: f64| geometry.bounds_under(after * before).expand_by(disc * reach);
    let has_dash_caps = dashed && pen.cap != Cap::Butt;
    let cap_reach = if has_dash_caps { pen.cap_reach() } else { 1.0 };

    // Where the stroke is the outline swept by a disc, there is a closed form.
    let is_upright = before.keeps_axes() && after.keeps_axes();
    let is_swept = match geometry.rounded_box() {
        Some((rect, radii)) => {
            rect.area() > 0.0 && (is_upright || (radii.x > 0.0 && before.determinant() != 0.0))
        }
        None => false,
    };
    if is_swept || (pen.join == Join::Round && pen.cap == Cap::Round) {
        return swept(cap_reach);
    }

    let mut extent = Extent {
        pen,
        half_width,
        transform: after,
        disc,
        dot_axis: before.vector(Vec2::new(1.0, 0.0)).normalize(),
        bounds: Aabb::EMPTY,
        doubtful: Aabb::EMPTY,
    };
    if has_dash_caps {
        extent.bounds = swept(cap_reach);
    }
    geometry.with_contours(|contours| {
        let placed = |segment: &Segment| segment.map(|point| before * point);
        for contour in contours.list {
            extent.contour(
                contours.segments[contour.segments.clone()].iter().map(placed),
                contour.closed,
            );
        }
        // Curves come last, when the corners have already ruled most of them out.
        let curves =
            contours.segments.iter().filter(|segment| !matches!(segment, Segment::Line(_)));
        curves.for_each(|curve| extent.curve(&placed(curve), 0));
    });
    extent.bounds.merge(extent.doubtful)
}

/// The growing bounds of a stroke.
struct Extent<'a> {
    pen: &'a Pen,
    half_width: f64,
    transform: Affine,
    /// The half extents of the transformed pen.
    disc: Vec2,
    /// The direction of the geometry's own x axis, which a contour that goes nowhere takes.
    dot_axis: Vec2,
    /// What the stroke is known to reach.
    bounds: Aabb,
    /// What parts of curves that were halved no further might reach.
    doubtful: Aabb,
}

impl Extent<'_> {
    fn point(&mut self, center: Point, offset: Vec2) {
        self.bounds = self.bounds.include(self.transform * (center + offset * self.half_width));
    }

    fn rib(&mut self, center: Point, direction: Vec2) {
        self.point(center, direction.turn_90());
        self.point(center, -direction.turn_90());
    }

    /// The extreme points of the pen at `center`, where `is_painted` holds for their direction.
    fn arc(&mut self, center: Point, is_painted: impl Fn(Vec2) -> bool) {
        let [a, b, c, d, ..] = self.transform.as_coeffs();
        for row in [Vec2::new(a, c), Vec2::new(b, d)] {
            for outward in [row, -row]
                .into_iter()
                .filter(|&outward| outward != Vec2::ZERO && is_painted(outward))
            {
                self.point(center, outward.normalize());
            }
        }
    }

    fn cap(&mut self, center: Point, outward: Vec2) {
        match self.pen.cap {
            Cap::Butt => {}
            Cap::Round => self.arc(center, |direction| direction.dot(outward) >= 0.0),
            Cap::Square => self.rib(center + outward * self.half_width, outward),
        }
    }

    /// The outside of a round turn.
    fn turn(&mut self, center: Point, arriving: Vec2, leaving: Vec2) {
        self.arc(center, |direction| {
            direction.dot(arriving) >= 0.0 && direction.dot(leaving) <= 0.0
        });
    }

    fn join(&mut self, center: Point, arriving: Vec2, leaving: Vec2) {
        if self.pen.join == Join::Round {
            self.turn(center, arriving, leaving);
        }
        join_tips(self.pen, arriving, leaving).into_iter().for_each(|tip| self.point(center, tip));
    }

    /// Adds the ends of each segment, and the joins and caps there.
    fn contour(&mut self, segments: impl Iterator<Item = Segment>, closed: bool) {
        let (mut first, mut last, mut end) = (None, None, Point::ZERO);
        for segment in segments {
            end = segment.end();
            let Some([leaving, arriving]) = segment.tangents() else { continue };
            self.rib(segment.start(), leaving);
            self.rib(end, arriving);
            if let Some(previous) = last.replace(arriving) {
                self.join(segment.start(), previous, leaving);
            }
            first.get_or_insert((segment.start(), leaving));
        }
        match first.zip(last) {
            Some(((start, leaving), arriving)) if closed => self.join(start, arriving, leaving),
            Some(((start, leaving), arriving)) => {
                self.cap(start, -leaving);
                self.cap(end, arriving);
            }
            // A dot in pixels lies along its own x axis or, if stroked on the screen, along the screen's.
            None => {
                for axis in
                    [Vec2::new(1.0, 0.0), self.dot_axis].into_iter().filter(|axis| axis.is_finite())
                {
                    self.cap(end, -axis);
                    self.cap(end, axis);
                }
            }
        }
    }

    /// Adds the sides of a curve, by branch and bound: a part is halved while what it might reach
    /// is further out than what is known to be reached. Solving for extrema instead would miss the
    /// tips that appear inside a turn tighter than the pen.
    fn curve(&mut self, curve: &Segment, depth: u32) {
        let placed = curve.map(|point| self.transform * point);
        let hull = placed.hull();
        if self.bounds.contains(hull.expand_by(self.disc)) || curve.tangents().is_none() {
            return;
        }
        // Every tangent lies in the cone of the control polygon's legs.
        let [a, b, c, d, ..] = self.transform.as_coeffs();
        let reach = |row: Vec2| {
            let legs = || {
                curve
                    .points()
                    .windows(2)
                    .map(|leg| leg[1] - leg[0])
                    .filter(|leg| leg.hypot2() > 0.0)
            };
            let is_monotone =
                legs().all(|leg| leg.dot(row) > 0.0) || legs().all(|leg| leg.dot(row) < 0.0);
            let sideways =
                || legs().map(|leg| leg.cross(row).abs() / leg.hypot2().sqrt()).fold(0.0, f64::max);
            self.half_width * if is_monotone { sideways() } else { row.hypot2().sqrt() }
        };
        let most = hull.expand_by(Vec2::new(reach(Vec2::new(a, c)), reach(Vec2::new(b, d))));
        let slack = self.disc * (2.0 * SLACK) + self.bounds.size().to_vec2() * (SLACK / 10.0);
        if depth == DEEPEST_HALVING || self.bounds.expand_by(slack).contains(most) {
            self.doubtful = self.doubtful.merge(most);
            return;
        }
        let halves = curve.halves();
        if let [Some([_, arriving]), Some([leaving, _])] = halves.map(|half| half.tangents()) {
            self.rib(halves[0].end(), arriving);
            // A cusp just here is in neither half.
            self.turn(halves[0].end(), arriving, leaving);
        }
        halves.iter().for_each(|half| self.curve(half, depth + 1));
    }
}
