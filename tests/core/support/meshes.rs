//! Where the vertices of a shape's real mesh land on the screen.

use cull2d::kurbo::{Affine, Point, Vec2};
use cull2d::mesh::{Mesh, MeshSpace, StrokeStyle, Tessellator, centered_equivalent};
use cull2d::outline::ChunkGrid;
use cull2d::peniko::Color;
use cull2d::{Aabb, Align, Shape};

use super::dice::Dice;
use super::shapes::{self, overhang};

/// A shape without effects, placed in pixels.
pub fn shape(dice: &mut Dice<'_>) -> Shape {
    let reach = dice.magnitude(2.0, 200.0);
    let mut shape = Shape::new(shapes::geometry(dice, reach)).transform(dice.transform(500.0, 4.0));
    let is_stroked = dice.chance(0.85);
    if is_stroked {
        let width = dice.magnitude(0.2, 60.0);
        shape = shape.stroke(shapes::stroke(dice, width, reach.max(width)));
    }
    if !is_stroked || dice.chance(0.3) { shape.fill(Color::WHITE) } else { shape }
}

pub fn space(shape: &Shape) -> MeshSpace {
    MeshSpace::new(ChunkGrid::step_scale(shape.placement().spectral_norm()))
}

/// How far the mesh may stray, in pixels.
pub fn tolerance(shape: &Shape) -> f64 {
    space(shape).tolerance(shape.geometry()) * shape.placement().spectral_norm()
}

/// The mesh that a renderer draws, less an inside stroke that it would cut to the fill.
pub fn mesh(shape: &Shape, may_overlap: bool) -> Mesh {
    let (mut tessellator, mut mesh) = (Tessellator::default(), Mesh::new());
    let (space, color) = (space(shape), Color::BLACK.to_rgba8());
    if shape.fill_paint().is_some() {
        tessellator.fill(shape.geometry(), shape.rule(), color, &space, &mut mesh).unwrap();
    }
    let centered = shape.pen().and_then(|pen| {
        let equivalent =
            centered_equivalent(shape.geometry(), &pen).filter(|_| shape.dashes().is_none());
        equivalent.or_else(|| {
            (pen.align != Align::Inside).then(|| (shape.geometry().clone(), pen.centered()))
        })
    });
    if let Some((geometry, pen)) = centered {
        let mut style =
            StrokeStyle { pen, dashes: shape.dashes(), color, may_overlap, exact: None };
        style.exact = Some(shape.placement()).filter(|&exact| style.needs_exact_transform(exact));
        tessellator.stroke(&geometry, &style, &space, &mut mesh).unwrap();
    }
    mesh
}

/// The box of the vertices in use, after a shader has moved those of strokes in pixels and, if
/// `widened`, those of strokes thinner than a pixel.
pub fn extent(shape: &Shape, mesh: &Mesh, widened: bool) -> Aabb {
    let to_pixels = shape.placement().pre_scale(space(shape).scale.recip());
    let linear: Affine = to_pixels.with_translation(Vec2::ZERO);
    Aabb::of_points(mesh.indices.iter().map(|&index| {
        let vertex = mesh.vertices[index as usize];
        let [x, y] = vertex.normal.map(|part| f64::from(part) / f64::from(i16::MAX));
        let along = (linear * Point::new(y, -x)).to_vec2() / x.hypot(y);
        let (area_scale, reach) = (linear.determinant(), f64::from(vertex.reach));
        let pixels = match reach {
            _ if reach == 0.0 || vertex.normal == [0, 0] => 0.0,
            ..0.0 => -reach,
            _ if widened => x.hypot(y) * (0.5 - reach * area_scale.abs() / along.hypot()),
            _ => 0.0,
        };
        let at = to_pixels * Point::new(vertex.position[0].into(), vertex.position[1].into());
        assert!(at.is_finite());
        if pixels > 0.0 {
            at + along.turn_90().normalize() * pixels * area_scale.signum()
        } else {
            at
        }
    }))
}

/// Asserts that both forms of the mesh keep to the shape's bounds, and returns the most pixels by
/// which one passes the box without its margin for antialiasing.
pub fn assert_within_ink(shape: &Shape) -> f64 {
    let ink = shape.ink(Affine::IDENTITY);
    let is_widened = shape
        .pen()
        .is_some_and(|pen| pen.units == cull2d::style::Units::Pixels && pen.width() < 1.0);
    let overhangs = [true, false].map(|may_overlap| {
        let mesh = mesh(shape, may_overlap);
        // A fill that has no area has no ink, and its triangles no area either.
        if ink.bounds.is_empty() && shape.geometry().bounds().area() == 0.0 && shape.pen().is_none()
        {
            return 0.0;
        }
        let drawn = extent(shape, &mesh, true);
        for bounds in
            [ink.on_screen(Affine::IDENTITY), shape.screen_bounds(Affine::IDENTITY).expand(1.0)]
        {
            assert!(bounds.contains(drawn), "{drawn:?} leaves {bounds:?}: {may_overlap} {shape:?}");
        }
        let past = if is_widened {
            0.0
        } else {
            overhang(extent(shape, &mesh, false), ink.bounds.expand(ink.margin))
        };
        assert!(past <= tolerance(shape), "{past} pixels past {ink:?}: {may_overlap} {shape:?}");
        past
    });
    overhangs[0].max(overhangs[1])
}
