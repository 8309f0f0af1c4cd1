//! Painted areas by kurbo's account, as signed distances that a search can bound.

use cull2d::kurbo::{self, Affine, BezPath, Cap, Line, PathEl, Point, Shape as _, Vec2};
use cull2d::peniko::Fill;
use cull2d::style::Pen;
use cull2d::{Aabb, Geometry, Join, Stroke};

use crate::support::dice::Dice;
use crate::support::shapes;

/// How far the oracle's polygons may be from the true curves.
const FLATNESS: f64 = 0.004;

pub struct Area {
    /// Straight edges only.
    path: BezPath,
    form: Form,
    to_local: Affine,
    /// The least that any length grows on its way out of the area's own space.
    least_scale: f64,
}

enum Form {
    Filled(Fill),
    /// All within this distance of the path.
    Swept(f64),
}

fn flattened(path: &BezPath) -> BezPath {
    let mut flat = BezPath::new();
    kurbo::flatten(path, FLATNESS, |element| flat.push(element));
    flat
}

impl Area {
    fn new(path: &BezPath, form: Form) -> Self {
        Self { path: flattened(path), form, to_local: Affine::IDENTITY, least_scale: 1.0 }
    }

    pub fn fill(path: &BezPath, rule: Fill) -> Self {
        Self::new(&shapes::closed(path), Form::Filled(rule))
    }

    pub fn disc(center: Point, radius: f64) -> Self {
        Self::new(
            &[PathEl::MoveTo(center), PathEl::LineTo(center)].into_iter().collect(),
            Form::Swept(radius),
        )
    }

    /// A stroke from [`checkable_stroke`], with its width and dashes times `scale`.
    pub fn stroke(
        path: &BezPath,
        pen: Pen,
        dashes: Option<&cull2d::style::Dashes>,
        scale: f64,
    ) -> Self {
        let path = dashes.and_then(|dashes| dashes.scaled(scale)).map_or(path.clone(), |dashes| {
            kurbo::dash(path.iter(), dashes.offset().rem_euclid(dashes.period()), dashes.lengths())
                .collect()
        });
        let width = pen.centered().width() * scale;
        if (pen.join, pen.cap) == (Join::Round, Cap::Round) {
            Self::new(&path, Form::Swept(width / 2.0))
        } else {
            Self::fill(&svg_stroke(&path, pen, width / 2.0), Fill::NonZero)
        }
    }

    pub fn under(self, transform: Affine) -> Self {
        let to_local = transform.inverse();
        Self { to_local, least_scale: to_local.spectral_norm().recip(), ..self }
    }

    /// Below zero inside, and never further from zero than the area's edge is from the point.
    pub fn distance(&self, point: Point) -> f64 {
        let point = self.to_local * point;
        let squares = self.path.segments().map(|edge| {
            let kurbo::PathSeg::Line(Line { p0, p1 }) = edge else { unreachable!() };
            let along =
                ((point - p0).dot(p1 - p0) / (p1 - p0).hypot2().max(1e-300)).clamp(0.0, 1.0);
            p0.lerp(p1, along).distance_squared(point)
        });
        let distance = squares.fold(f64::INFINITY, f64::min).sqrt();
        self.least_scale
            * match self.form {
                Form::Swept(radius) => distance - radius,
                Form::Filled(rule) if shapes::fills(&self.path, rule, point) => -distance,
                Form::Filled(_) => distance,
            }
    }
}

/// The stroke of straight edges as SVG defines it: the union of a piece for each edge, join and cap.
/// kurbo's stroker will not do, as it leaves holes inside a corner whose edge is short.
fn svg_stroke(path: &BezPath, pen: Pen, radius: f64) -> BezPath {
    let mut union = BezPath::new();
    let mut add = |center: Point, offsets: &[Vec2]| {
        let piece = polygon(offsets.iter().map(|&offset| center + offset * radius));
        union.extend(if piece.area() < 0.0 { piece.reverse_subpaths() } else { piece });
    };
    let fan = |from: Vec2, angle: f64| -> Vec<Vec2> {
        let rim =
            (0..=32).map(|step| Vec2::from_angle(from.atan2() + angle * f64::from(step) / 32.0));
        rim.chain([Vec2::ZERO]).collect()
    };
    for contour in path.elements().chunk_by(|_, next| !matches!(next, PathEl::MoveTo(_))) {
        let mut points: Vec<_> = contour.iter().filter_map(PathEl::end_point).collect();
        // kurbo leaves a dash open that covers all of a closed contour.
        let is_closed = contour.last() == Some(&PathEl::ClosePath)
            || (points.len() > 2 && points[0].distance(points[points.len() - 1]) < 1e-9);
        points.extend(is_closed.then_some(points[0]));
        points.dedup_by(|a, b| a.distance(*b) < 1e-9);
        let edges: Vec<_> = points
            .windows(2)
            .map(|edge| (edge[0], (edge[1] - edge[0]).normalize(), edge[1]))
            .collect();
        for (at, &(start, along, end)) in edges.iter().enumerate() {
            let (side, length) = (along.turn_90(), (end - start) / radius);
            add(start, &[side, side + length, length - side, -side]);
            let ends = [(at == 0, start, -along), (at + 1 == edges.len(), end, along)];
            for (_, tip, out) in ends.into_iter().filter(|end| end.0 && !is_closed) {
                match pen.cap {
                    Cap::Butt => {}
                    Cap::Round => add(tip, &fan(-out.turn_90(), std::f64::consts::PI)),
                    Cap::Square => add(tip, &[side, side + out, out - side, -side]),
                }
            }
            let Some(&(_, next, _)) = edges.get(at + 1).or(is_closed.then_some(&edges[0])) else {
                continue;
            };
            let turn = along.cross(next).atan2(along.dot(next));
            let (from, to, miter) = (
                side * -turn.signum(),
                next.turn_90() * -turn.signum(),
                (turn / 2.0).cos().recip(),
            );
            match pen.join {
                Join::Round => add(end, &fan(from, turn)),
                Join::Miter if miter <= pen.miter_limit() => {
                    add(end, &[Vec2::ZERO, from, (from + to).normalize() * miter, to])
                }
                _ => add(end, &[Vec2::ZERO, from, to]),
            }
        }
    }
    union
}

pub fn polygon(corners: impl IntoIterator<Item = Point>) -> BezPath {
    let edge = |(at, to)| if at == 0 { PathEl::MoveTo(to) } else { PathEl::LineTo(to) };
    corners.into_iter().enumerate().map(edge).chain([PathEl::ClosePath]).collect()
}

/// A stroke whose area the oracle knows: on curves a round one, which is a matter of distance.
pub fn checkable_stroke(dice: &mut Dice<'_>, geometry: &Geometry, width: f64, dash: f64) -> Stroke {
    let stroke = shapes::stroke(dice, width, dash);
    let is_straight =
        geometry.to_path(0.1).segments().all(|segment| matches!(segment, kurbo::PathSeg::Line(_)));
    match stroke.pen.join {
        _ if !is_straight => stroke.join(Join::Round).cap(Cap::Round),

        Join::MiterClip => stroke.join(Join::Miter),
        _ => stroke,
    }
}

/// Whether a signed distance is below zero somewhere in `bounds`; `None` if that is within `doubt`.
pub fn is_met(bounds: Aabb, doubt: f64, distance: impl Fn(Point) -> f64) -> Option<bool> {
    let mut cells = std::collections::VecDeque::from([bounds]);
    for _ in 0..1500 {
        let Some(cell) = cells.pop_front() else { return Some(false) };
        let (middle, radius) = (cell.center(), cell.size().to_vec2().hypot() / 2.0);
        match distance(middle) {
            distance if distance < -doubt => return Some(true),
            distance if distance > radius + doubt => {}
            _ => cells.extend(cell.corners().map(|corner| Aabb::from_corners(corner, middle))),
        }
    }
    None
}
