use kurbo::{CubicBez, ParamCurve, ParamCurveExtrema, Point, Vec2};

use super::Aabb;

/// One piece of an outline. Each kind lies within the hull of its control points.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Segment {
    Line([Point; 2]),
    /// An exact elliptical arc, as a quadratic whose middle point has this weight.
    Arc([Point; 3], f64),
    Cubic([Point; 4]),
}

impl Segment {
    #[inline]
    pub fn points(&self) -> &[Point] {
        match self {
            Self::Line(points) => points,
            Self::Arc(points, _) => points,
            Self::Cubic(points) => points,
        }
    }

    #[inline]
    pub fn start(&self) -> Point {
        self.points()[0]
    }

    #[inline]
    pub fn end(&self) -> Point {
        self.points()[self.points().len() - 1]
    }

    #[inline]
    pub fn map(&self, map: impl Fn(Point) -> Point) -> Self {
        match *self {
            Self::Line(points) => Self::Line(points.map(map)),
            Self::Arc(points, weight) => Self::Arc(points.map(map), weight),
            Self::Cubic(points) => Self::Cubic(points.map(map)),
        }
    }

    #[inline]
    pub fn hull(&self) -> Aabb {
        Aabb::of_points(self.points().iter().copied())
    }

    /// Grows `bounds` to hold the segment: exactly for lines and cubics, whose extrema are solved
    /// only where the hull sticks out, and by the hull for arcs.
    #[inline]
    pub fn grow(&self, bounds: Aabb) -> Aabb {
        match *self {
            Self::Cubic([a, b, c, d]) => {
                let ends = bounds.include(a).include(d);
                if ends.contains_point(b) && ends.contains_point(c) {
                    return ends;
                }
                ends.merge(CubicBez::new(a, b, c, d).bounding_box().into())
            }
            _ => self.points().iter().copied().fold(bounds, Aabb::include),
        }
    }

    /// The point at `t`, and the derivative there.
    #[inline]
    pub fn at(&self, t: f64) -> (Point, Vec2) {
        let s = 1.0 - t;
        match *self {
            Self::Line([a, b]) => (a.lerp(b, t), b - a),
            Self::Arc([a, b, c], weight) => {
                let scale = 1.0 / (s * s + 2.0 * weight * s * t + t * t);
                let point = a + ((b - a) * (2.0 * weight * s * t) + (c - a) * (t * t)) * scale;
                let heading =
                    (b - a) * (weight * s * s) + (c - a) * (s * t) + (c - b) * (weight * t * t);
                (point, heading * (2.0 * scale * scale))
            }
            Self::Cubic([a, b, c, d]) => {
                let heading = (b - a) * (s * s) + (c - b) * (2.0 * s * t) + (d - c) * (t * t);
                (CubicBez::new(a, b, c, d).eval(t), heading * 3.0)
            }
        }
    }

    pub fn halves(&self) -> [Self; 2] {
        let middle = self.at(0.5).0;
        match *self {
            Self::Line([a, b]) => [Self::Line([a, middle]), Self::Line([middle, b])],
            Self::Arc([a, b, c], weight) => {
                let (pull, half) = (weight / (1.0 + weight), ((1.0 + weight) / 2.0).sqrt());
                [
                    Self::Arc([a, a.lerp(b, pull), middle], half),
                    Self::Arc([middle, c.lerp(b, pull), c], half),
                ]
            }
            Self::Cubic([a, b, c, d]) => {
                let (ab, bc, cd) = (a.midpoint(b), b.midpoint(c), c.midpoint(d));
                [
                    Self::Cubic([a, ab, ab.midpoint(bc), middle]),
                    Self::Cubic([middle, bc.midpoint(cd), cd, d]),
                ]
            }
        }
    }

    /// The unit directions at the start and the end; `None` for a segment that goes nowhere.
    #[inline]
    pub fn tangents(&self) -> Option<[Vec2; 2]> {
        if let Self::Line([a, b]) = *self {
            let length = (b - a).hypot2().sqrt();
            return (length > 0.0).then(|| [(b - a) / length; 2]);
        }
        // A handle this much shorter than its curve is rounding noise from an exporter.
        let noise = self.hull().size().to_vec2().hypot2() * 1e-9;
        let direction = |leg: Vec2| (leg.hypot2() > noise).then(|| leg / leg.hypot2().sqrt());
        let first = self.points().iter().find_map(|&point| direction(point - self.start()))?;
        let last = self.points().iter().rev().find_map(|&point| direction(self.end() - point))?;
        Some([first, last])
    }

    /// How many equal steps in `t` keep the chords within `tolerance`.
    #[inline]
    pub fn steps(&self, tolerance: f64) -> f64 {
        let bend = |a: Point, b: Point, c: Point| ((a - b) + (c - b)).hypot2();
        let one_chord_error = match *self {
            Self::Line(_) => 0.0,
            Self::Arc([a, b, c], weight) => bend(a, b, c).sqrt() * 0.56 * weight / (1.0 + weight),
            Self::Cubic([a, b, c, d]) => bend(a, b, c).max(bend(b, c, d)).sqrt() * 0.75,
        };
        (one_chord_error / tolerance).sqrt().ceil().max(1.0)
    }

    /// The arc length, to about a millionth.
    pub fn length(&self) -> f64 {
        match *self {
            Self::Line([a, b]) => (b - a).hypot2().sqrt(),
            Self::Arc(..) => {
                let nodes = kurbo::common::GAUSS_LEGENDRE_COEFFS_8.iter();
                nodes
                    .map(|&(weight, x)| weight * self.at((x + 1.0) / 2.0).1.hypot2().sqrt())
                    .sum::<f64>()
                    / 2.0
            }
            Self::Cubic([a, b, c, d]) => {
                // At unit size, where kurbo's estimate of its error neither overflows nor vanishes.
                let size = self.hull().size().max_side();
                let unit =
                    |point: Point| Point::new((point.x - a.x) / size, (point.y - a.y) / size);
                let curve = CubicBez::new(Point::ZERO, unit(b), unit(c), unit(d));
                if curve.is_finite() {
                    kurbo::ParamCurveArclen::arclen(&curve, 1e-6) * size
                } else {
                    0.0
                }
            }
        }
    }
}

/// The squared distance from `point` to the line segment from `a` to `b`.
#[inline]
pub(crate) fn distance_squared_to_line(point: Point, a: Point, b: Point) -> f64 {
    let (line, offset) = (b - a, point - a);
    let along =
        if line.hypot2() > 0.0 { (offset.dot(line) / line.hypot2()).clamp(0.0, 1.0) } else { 0.0 };
    (offset - line * along).hypot2()
}
