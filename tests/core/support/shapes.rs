//! Random geometry and strokes, and kurbo's account of them.

use cull2d::geom::Star;
use cull2d::kurbo::{self, BezPath, Cap, PathEl, Point, Shape as _};
use cull2d::peniko::{Color, Fill};
use cull2d::{Aabb, Align, Geometry, Join, Stroke};

use super::dice::Dice;

pub const CAPS: [Cap; 3] = [Cap::Butt, Cap::Round, Cap::Square];

pub fn aabb(dice: &mut Dice<'_>, reach: f64) -> Aabb {
    Aabb::from_corners(dice.point(reach), dice.point(reach))
}

/// Any kind of geometry within `reach` of the origin. Some lie on a coarse lattice, where points
/// repeat, edges double back, boxes are flat and curves have cusps.
pub fn geometry(dice: &mut Dice<'_>, reach: f64) -> Geometry {
    let cell = dice.chance(0.2).then_some(reach / 2.0);
    geometry_of(dice, reach, |dice| {
        let point = dice.point(reach);
        cell.map_or(point, |cell| ((point.to_vec2() / cell).round() * cell).to_point())
    })
}

/// Any kind of geometry, with nothing degenerate.
pub fn ordinary_geometry(dice: &mut Dice<'_>, reach: f64) -> Geometry {
    geometry_of(dice, reach, |dice| dice.point(reach))
}

pub fn geometry_of(
    dice: &mut Dice<'_>,
    reach: f64,
    mut point: impl FnMut(&mut Dice<'_>) -> Point,
) -> Geometry {
    let (a, b) = (point(dice), point(dice));
    match dice.below(9) {
        0 => Geometry::Rect(Aabb::from_corners(a, b)),
        1 => Geometry::round_rect(Aabb::from_corners(a, b), dice.range(0.0, reach / 2.0)),
        2 => Geometry::Ellipse(Aabb::from_corners(a, b)),
        3 => Geometry::circle(a, dice.range(0.1, 1.0) * reach),
        4 => Geometry::Line(a, b),
        5 => Geometry::Star(Star {
            center: a,
            outer: reach as f32,
            inner: (dice.range(0.1, 1.0) * reach) as f32,
            turn: dice.range(0.0, 6.3) as f32,
            tips: 3 + dice.below(6) as u8,
        }),
        kind => {
            let mut path = BezPath::new();
            for _ in 0..1 + dice.below(2) {
                path.move_to(point(dice));
                for _ in 0..1 + dice.below(4) {
                    match dice.below(if kind == 6 { 1 } else { 3 }) {
                        0 => path.line_to(point(dice)),
                        1 => path.quad_to(point(dice), point(dice)),
                        _ => path.curve_to(point(dice), point(dice), point(dice)),
                    }
                }
                if dice.chance(0.5) {
                    path.close_path();
                }
            }
            path.into()
        }
    }
}

/// A solid, centred stroke with any join, cap and miter limit.
pub fn solid_stroke(dice: &mut Dice<'_>, width: f64) -> Stroke {
    Stroke::new(width, Color::BLACK)
        .join(dice.one_of(&[Join::Miter, Join::MiterClip, Join::Round, Join::Bevel]))
        .cap(dice.one_of(&CAPS))
        .miter_limit(dice.one_of(&[4.0, 1.0, 2.0, 10.0]))
}

/// Any stroke, with dashes of about `dash` if it has any.
pub fn stroke(dice: &mut Dice<'_>, width: f64, dash: f64) -> Stroke {
    let mut stroke = solid_stroke(dice, width);
    if dice.chance(0.2) {
        stroke = stroke.align(dice.one_of(&[Align::Inside, Align::Outside]));
    }
    if dice.chance(0.2) {
        stroke = stroke.in_pixels();
    }
    if dice.chance(0.25) {
        let lengths = [dice.range(0.0, dash), dice.range(0.3 * dash, dash)];
        stroke = stroke.dashes(lengths, dice.range(-dash, dash));
    }
    stroke
}

/// The outline, with kurbo's own arcs where it has the shape.
pub fn outline(geometry: &Geometry) -> BezPath {
    let tolerance = geometry.bounds().size().max_side() * 1e-7 + 1e-12;
    match *geometry {
        Geometry::Ellipse(rect) if rect.area() > 0.0 => {
            let ellipse = kurbo::Arc::new(
                rect.center(),
                rect.size().to_vec2() / 2.0,
                0.0,
                std::f64::consts::TAU,
                0.0,
            );
            ellipse.path_elements(tolerance).chain([PathEl::ClosePath]).collect()
        }
        _ => geometry.to_path(tolerance),
    }
}

/// The path with every contour closed, as a fill takes it.
pub fn closed(path: &BezPath) -> BezPath {
    let mut closed = BezPath::new();
    for element in path.iter().filter(|element| *element != PathEl::ClosePath) {
        if matches!(element, PathEl::MoveTo(_)) && !closed.elements().is_empty() {
            closed.close_path();
        }
        closed.push(element);
    }
    closed.extend((!closed.elements().is_empty()).then_some(PathEl::ClosePath));
    closed
}

pub fn fills(closed: &BezPath, rule: Fill, point: Point) -> bool {
    let winding = closed.winding(point);
    if rule == Fill::NonZero { winding != 0 } else { winding % 2 != 0 }
}

/// The corners of a fine polygon along the path.
pub fn points_along(path: &BezPath, tolerance: f64) -> Vec<Point> {
    let mut points = Vec::new();
    kurbo::flatten(path, tolerance, |element| points.extend(element.end_point()));
    points
}

/// How far the furthest edge of `inner` lies outside `outer`.
pub fn overhang(inner: Aabb, outer: Aabb) -> f64 {
    if inner.is_empty() {
        return 0.0;
    }
    let (before, after) = (outer.min - inner.min, inner.max - outer.max);
    before.x.max(before.y).max(after.x).max(after.y).max(0.0)
}
