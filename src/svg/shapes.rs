//! Paths and their paints.

use kurbo::{Affine, Cap, PathEl, Point, Vec2};
use peniko::color::ColorSpaceTag;
use peniko::{Color, Extend, Fill, Gradient, InterpolationAlphaSpace};
use resvg::tiny_skia::PathSegment;

use super::usvg;
use crate::geom::{AffineExt, Segment};
use crate::{Aabb, Geometry, Join, Obb, Paint, Path, Shape, Stroke};

/// How far along its tangents a cubic's handles go to make a quarter ellipse.
const KAPPA: f64 = 0.552_284_749_8;

pub(super) fn affine(transform: usvg::Transform) -> Affine {
    Affine::new(
        [transform.sx, transform.ky, transform.kx, transform.sy, transform.tx, transform.ty]
            .map(f64::from),
    )
}

pub(super) fn aabb(rect: usvg::Rect) -> Aabb {
    [rect.left(), rect.top(), rect.right(), rect.bottom()].into()
}

pub(super) fn rule(path: &usvg::Path) -> Fill {
    if path.fill().is_some_and(|fill| fill.rule() == usvg::FillRule::EvenOdd) {
        Fill::EvenOdd
    } else {
        Fill::NonZero
    }
}

pub(super) fn patterns(path: &usvg::Path) -> impl Iterator<Item = &usvg::Pattern> {
    let paints = path
        .fill()
        .map(usvg::Fill::paint)
        .into_iter()
        .chain(path.stroke().map(usvg::Stroke::paint));
    paints.filter_map(|paint| {
        if let usvg::Paint::Pattern(pattern) = paint { Some(&**pattern) } else { None }
    })
}

pub(super) fn has_pattern(path: &usvg::Path) -> bool {
    patterns(path).next().is_some()
}

/// If only the fill is a pattern, and its tile is no smaller than the path: the pattern, the fill's
/// opacity, and the place of each tile that the path touches, which are four at most.
pub(super) fn large_tiles(path: &usvg::Path) -> Option<(&usvg::Pattern, f32, Vec<Affine>)> {
    let fill = path.fill().filter(|_| patterns(path).count() == 1)?;
    let usvg::Paint::Pattern(pattern) = fill.paint() else { return None };
    let tile = aabb(pattern.rect().to_rect());
    let first = affine(pattern.transform()).pre_translate(tile.min.to_vec2());
    let in_tiles = aabb(path.bounding_box()?)
        .transform(first.pre_scale_non_uniform(tile.width(), tile.height()).invert()?)
        .expand(-1e-4);
    let cells = Some(in_tiles.round_out())
        .filter(|cells| cells.is_finite() && in_tiles.size().max_side() <= 1.0)?;
    let corners = (0..cells.area() as u32)
        .map(f64::from)
        .map(|at| cells.min + Vec2::new(at % cells.width(), (at / cells.width()).floor()));
    let places = corners.map(|corner| {
        first.pre_translate(Vec2::new(corner.x * tile.width(), corner.y * tile.height()))
    });
    Some((pattern, fill.opacity().get(), places.collect()))
}

/// The path under a transform, with its paints but for patterns.
pub(super) fn shape(path: &usvg::Path, transform: Affine) -> Shape {
    // Points that are moved now let siblings share draw calls. A turned shape keeps its transform
    // if its oriented box is much the tighter, or if it is a rectangle or an ellipse.
    let gains_by_its_turn = || {
        let turned = Obb::new(aabb(path.data().bounds()), transform);
        turned.area() < turned.aabb().area() / 3.0
            || recognise(&outline(path, Affine::IDENTITY), false).is_some()
    };
    let keeps_stroke = path.stroke().is_none() || transform.keeps_angles();
    let is_baked = keeps_stroke
        && transform.determinant() != 0.0
        && (transform.keeps_axes() || !gains_by_its_turn());
    let (baked, kept) =
        if is_baked { (transform, Affine::IDENTITY) } else { (Affine::IDENTITY, transform) };
    painted(path, baked, |source, opacity| paint(source, opacity, baked)).transform(kept)
}

/// The path in black, for its bounds and for selection.
pub(super) fn solid_twin(path: &usvg::Path) -> Shape {
    painted(path, Affine::IDENTITY, |_, _| Color::BLACK.into())
}

fn painted(
    path: &usvg::Path,
    transform: Affine,
    paint: impl Fn(&usvg::Paint, f32) -> Paint,
) -> Shape {
    // Dashes start where the path does, which a recognised shape would forget.
    let is_dashed = path.stroke().is_some_and(|stroke| stroke.dasharray().is_some());
    let outline = outline(path, transform);
    let geometry = (!is_dashed)
        .then(|| recognise(&outline, path.stroke().is_some()))
        .flatten()
        .unwrap_or(outline.into());
    let mut shape = Shape::new(geometry)
        .fill_rule(rule(path))
        .stroke_first(path.paint_order() == usvg::PaintOrder::StrokeAndFill);
    if let Some(fill) = path.fill() {
        shape = shape.fill(paint(fill.paint(), fill.opacity().get()));
    }
    let Some(stroke) = path.stroke() else { return shape };
    let scaled = |length: f32| f64::from(length) * transform.max_scale();
    let join = match stroke.linejoin() {
        usvg::LineJoin::Miter => Join::Miter,
        usvg::LineJoin::MiterClip => Join::MiterClip,
        usvg::LineJoin::Round => Join::Round,
        usvg::LineJoin::Bevel => Join::Bevel,
    };
    let cap = match stroke.linecap() {
        usvg::LineCap::Butt => Cap::Butt,
        usvg::LineCap::Round => Cap::Round,
        usvg::LineCap::Square => Cap::Square,
    };
    let pen =
        Stroke::new(scaled(stroke.width().get()), paint(stroke.paint(), stroke.opacity().get()))
            .join(join)
            .cap(cap);
    let dashes = stroke.dasharray().unwrap_or_default().iter().map(|&length| scaled(length));
    shape.stroke(
        pen.miter_limit(stroke.miterlimit().get().into())
            .dashes(dashes, scaled(stroke.dashoffset())),
    )
}

/// The path's form as a clip.
pub(super) fn clip_geometry(path: &usvg::Path) -> Geometry {
    let outline = outline(path, Affine::IDENTITY);
    recognise(&outline, false).unwrap_or(outline.into())
}

fn outline(path: &usvg::Path, transform: Affine) -> Path {
    let at =
        |point: resvg::tiny_skia::Point| transform * Point::new(point.x.into(), point.y.into());
    let mut segments = path.data().segments();
    // Counted, so that the path is allocated once.
    Path::new((0..path.data().len()).map(|_| match segments.next() {
        Some(PathSegment::MoveTo(point)) => PathEl::MoveTo(at(point)),
        Some(PathSegment::LineTo(point)) => PathEl::LineTo(at(point)),
        Some(PathSegment::QuadTo(control, point)) => PathEl::QuadTo(at(control), at(point)),
        Some(PathSegment::CubicTo(a, b, point)) => PathEl::CurveTo(at(a), at(b), at(point)),
        Some(PathSegment::Close) | None => PathEl::ClosePath,
    }))
}

/// usvg turns every shape into a path. Rectangles and ellipses are told apart again, since only
/// they hide other shapes and clip without a pass.
fn recognise(path: &Path, is_stroked: bool) -> Option<Geometry> {
    let (contours, bounds) = (path.contours(), path.bounds());
    let [contour] = contours.list else { return None };
    if contours.segments.len() > 9 || (is_stroked && !contour.closed) || bounds.area() <= 0.0 {
        return None;
    }
    let near = |a: Vec2, b: Vec2, share: f64| {
        (a - b).x.abs() <= bounds.width() * share && (a - b).y.abs() <= bounds.height() * share
    };
    let (mut radii, mut arcs, mut swept) = (Vec2::ZERO, 0, 0.0);
    for segment in contours.segments {
        let (start, end) = (segment.start(), segment.end());
        swept += (start - bounds.center()).cross(end - bounds.center());
        match *segment {
            Segment::Line(_) => {
                let line = Aabb::from_corners(start, end);
                let is_on_a_side = [bounds.min.x, bounds.max.x]
                    .iter()
                    .any(|&x| line.min.x == x && line.max.x == x)
                    || [bounds.min.y, bounds.max.y]
                        .iter()
                        .any(|&y| line.min.y == y && line.max.y == y);
                (is_on_a_side || near(start.to_vec2(), end.to_vec2(), 1e-6)).then_some(())?;
            }
            Segment::Cubic([_, a, b, _]) => {
                let own = Vec2::new((end.x - start.x).abs(), (end.y - start.y).abs());
                let is_corner = |corner: &Point| {
                    let is_handle = |from: Point, handle: Point| {
                        (handle - from.lerp(*corner, KAPPA)).hypot() <= own.x.min(own.y) * 2e-3
                    };
                    is_handle(start, a) && is_handle(end, b)
                };
                (bounds.corners().iter().any(is_corner) && (arcs == 0 || near(own, radii, 1e-4)))
                    .then_some(())?;
                (radii, arcs) = (own, arcs + 1);
            }
            Segment::Arc(..) => return None,
        }
    }
    // It must go all the way round, once.
    let chord_area = bounds.area() - 2.0 * radii.x * radii.y;
    if (swept.abs() / 2.0 - chord_area).abs() > chord_area * 1e-3 {
        return None;
    }
    match arcs {
        0 => Some(Geometry::Rect(bounds)),
        4 if near(radii * 2.0, bounds.size().to_vec2(), 1e-4) => {
            // A file keeps about six digits of each coordinate, which leaves a circle a little oval.
            let (size, radius) = (bounds.size(), bounds.size().min_side() / 2.0);
            let rounding = bounds.magnitude() * 1e-5;
            let is_round = (size.width - size.height).abs() <= rounding.min(size.width * 1e-4);
            Some(if is_round {
                Geometry::circle(bounds.center(), radius)
            } else {
                Geometry::Ellipse(bounds)
            })
        }
        4 if (radii.x - radii.y).abs() <= radii.x * 1e-3 => {
            Some(Geometry::round_rect(bounds, radii.x))
        }
        _ => None,
    }
}

fn color(color: usvg::Color, opacity: f32) -> Color {
    Color::from_rgb8(color.red, color.green, color.blue).with_alpha(opacity)
}

fn paint(paint: &usvg::Paint, opacity: f32, transform: Affine) -> Paint {
    let point = |x: f32, y: f32| Point::new(x.into(), y.into());
    let (gradient, base): (_, &usvg::BaseGradient) = match paint {
        usvg::Paint::Color(solid) => return color(*solid, opacity).into(),
        usvg::Paint::Pattern(_) => return Color::TRANSPARENT.into(),
        usvg::Paint::LinearGradient(line) => {
            (Gradient::new_linear(point(line.x1(), line.y1()), point(line.x2(), line.y2())), line)
        }
        usvg::Paint::RadialGradient(cone) => (
            Gradient::new_two_point_radial(
                point(cone.fx(), cone.fy()),
                cone.fr().get(),
                point(cone.cx(), cone.cy()),
                cone.r().get(),
            ),
            cone,
        ),
    };
    let extend = match base.spread_method() {
        usvg::SpreadMethod::Pad => Extend::Pad,
        usvg::SpreadMethod::Reflect => Extend::Reflect,
        usvg::SpreadMethod::Repeat => Extend::Repeat,
    };
    let space = if base.color_interpolation() == usvg::ColorInterpolation::LinearRGB {
        ColorSpaceTag::LinearSrgb
    } else {
        ColorSpaceTag::Srgb
    };
    let mut gradient = gradient
        .with_extend(extend)
        .with_interpolation_cs(space)
        .with_interpolation_alpha_space(InterpolationAlphaSpace::Unpremultiplied);
    gradient.stops.extend(base.stops().iter().map(|stop| {
        (stop.offset().get(), color(stop.color(), stop.opacity().get() * opacity)).into()
    }));
    Paint::gradient(&gradient, transform * affine(base.transform()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_circle_that_f32_has_left_oval_is_round_again() {
        let circle = Geometry::circle((700.3, 20.1), 9.7).to_path(1.0);
        let narrow = |point: Point| Point::new((point.x as f32).into(), (point.y as f32).into());
        let stored = Path::new(circle.iter().map(|element| match element {
            PathEl::MoveTo(to) => PathEl::MoveTo(narrow(to)),
            PathEl::CurveTo(a, b, to) => PathEl::CurveTo(narrow(a), narrow(b), narrow(to)),
            other => other,
        }));
        assert_ne!(stored.bounds().width(), stored.bounds().height());
        let (_, radius) = recognise(&stored, true).unwrap().round_rect_parts().unwrap();
        assert!((radius - 9.7).abs() < 1e-4);

        let oval = Geometry::Ellipse(Aabb::new(0.0, 0.0, 20_000.0, 20_001.8));
        let found = recognise(&oval.to_path(100.0).into(), true).unwrap();
        assert!((found.bounds().height() - 20_001.8).abs() < 1e-6);
    }
}
