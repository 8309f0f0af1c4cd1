//! Triangles that fill polygons.

use kurbo::{Affine, Point, Vec2};
use lyon::math::point;
use lyon::path::PathEvent;
use lyon::tessellation::{
    BuffersBuilder, FillOptions, FillRule, FillTessellator, FillVertex, GeometryBuilderError,
    Orientation, TessellationError,
};
use peniko::Fill;
use peniko::color::Rgba8;

use super::{Mesh, MeshError, Vertex, is_drawable};
use crate::Aabb;
use crate::outline::Polygons;

pub(super) fn fill_polygons(
    lyon: &mut FillTessellator,
    polygons: &Polygons,
    to_mesh: Affine,
    rule: Fill,
    color: Rgba8,
    mesh: &mut Mesh,
) -> Result<(), MeshError> {
    let bounds = Aabb::of_points(polygons.points().iter().copied());
    if !polygons.points().iter().all(|&corner| is_drawable((to_mesh * corner).into())) {
        return Err(MeshError::OUT_OF_RANGE);
    }
    let mut rings = polygons.iter().filter(|ring| ring.len() > 2);
    match (rings.next(), rings.next()) {
        (None, _) => return Ok(()),
        (Some(ring), None) if is_convex(ring) => {
            // Most shapes are convex, and need no sweep.
            fill_convex(ring, to_mesh, color, mesh);
            return Ok(());
        }
        _ => {}
    }
    // lyon works in f32, so it is given the shape about its own centre.
    let center: Vec2 = (to_mesh * bounds.center()).to_vec2();
    let narrow = |corner: Point| {
        let near = to_mesh * corner - center;
        point(near.x as f32, near.y as f32)
    };
    let events = polygons.iter().filter(|ring| ring.len() > 2).flat_map(|ring| {
        let (first, last) = (narrow(ring[0]), narrow(ring[ring.len() - 1]));
        let edges = ring
            .windows(2)
            .map(|edge| PathEvent::Line { from: narrow(edge[0]), to: narrow(edge[1]) });
        [PathEvent::Begin { at: first }].into_iter().chain(edges).chain([PathEvent::End {
            last,
            first,
            close: true,
        }])
    });
    // A sweep along a line of text crosses a few edges at a time; one down it crosses them all.
    let sweep = if bounds.width() > bounds.height() {
        Orientation::Horizontal
    } else {
        Orientation::Vertical
    };
    let options = FillOptions::tolerance(0.01)
        .with_sweep_orientation(sweep)
        .with_fill_rule(if rule == Fill::NonZero { FillRule::NonZero } else { FillRule::EvenOdd });
    let vertex = |vertex: FillVertex<'_>| {
        Vertex::at(
            Point::new(vertex.position().x.into(), vertex.position().y.into()) + center,
            color,
        )
    };
    Ok(lyon.tessellate(events, &options, &mut BuffersBuilder::new(mesh, vertex))?)
}

fn fill_convex(ring: &[Point], to_mesh: Affine, color: Rgba8, mesh: &mut Mesh) {
    let (first, count) = (mesh.vertices.len() as u32, ring.len() as u32);
    mesh.vertices.extend(ring.iter().map(|&corner| Vertex::at(to_mesh * corner, color)));
    let zigzag =
        |step: u32| first + if step % 2 == 1 { step / 2 + 1 } else { (count - step / 2) % count };
    mesh.indices.extend((0..count - 2).flat_map(|step| [step, step + 1, step + 2].map(zigzag)));
}

/// Inside a turn that is tighter than a vast pen, thousands of folds cross each other, which would
/// take a sweep minutes. They mostly cover the whole window, and that is then the mesh.
pub(super) fn fill_folds(
    folds: &Polygons,
    window: Aabb,
    to_mesh: Affine,
    color: Rgba8,
    mesh: &mut Mesh,
) -> Result<(), MeshError> {
    const PROBES: u32 = 24;
    let probe = |at: u32| {
        let share = |step: u32| (f64::from(step) + 0.5) / f64::from(PROBES);
        window.min
            + Vec2::new(window.width() * share(at % PROBES), window.height() * share(at / PROBES))
    };
    if !window.is_finite()
        || !(0..PROBES * PROBES).all(|at| folds.contains(probe(at), Fill::NonZero))
    {
        return Err(
            TessellationError::GeometryBuilder(GeometryBuilderError::TooManyVertices).into()
        );
    }
    fill_convex(&window.corners(), to_mesh, color, mesh);
    Ok(())
}

/// Whether the ring turns one way only, and goes round once.
fn is_convex(ring: &[Point]) -> bool {
    let edges = || {
        ring.iter()
            .zip(ring.iter().cycle().skip(1))
            .map(|(&a, &b)| b - a)
            .filter(|edge| *edge != Vec2::ZERO)
    };
    let turns = || edges().zip(edges().cycle().skip(1));
    let reversals =
        turns().filter(|(a, b)| (a.y, a.x) > (0.0, 0.0) && (b.y, b.x) < (0.0, 0.0)).count();
    reversals == 1
        && (turns().all(|(a, b)| a.cross(b) >= 0.0) || turns().all(|(a, b)| a.cross(b) <= 0.0))
}
