//! Triangles that fill polygons.

use kurbo::{Affine, Point, Vec2};
use lyon::math::point;
use lyon::path::PathEvent;
use lyon::tessellation::{
    FillGeometryBuilder, FillOptions, FillRule, FillTessellator, FillVertex, GeometryBuilder,
    GeometryBuilderError, Orientation, TessellationError, VertexId,
};
use peniko::Fill;
use peniko::color::Rgba8;

use super::{Mesh, MeshError, Vertex, is_drawable};
use crate::Aabb;
use crate::outline::Polygons;

/// A sweep is given up for a tangle if it would cross more edges than this at a time, on average, or
/// once it has made so many vertices for each corner.
const MOST_EDGES_ABREAST: f64 = 256.0;
const MOST_VERTICES_A_CORNER: usize = 2;
const SPARE_VERTICES: usize = 256;

/// How polygons become part of a mesh.
#[derive(Clone, Copy)]
pub(super) struct Filling {
    pub to_mesh: Affine,
    pub rule: Fill,
    pub color: Rgba8,
    /// Whether to [give up](MeshError::is_tangle) on edges that cross each other over and over.
    pub shuns_tangles: bool,
}

pub(super) fn fill_polygons(
    lyon: &mut FillTessellator,
    polygons: &Polygons,
    Filling { to_mesh, rule, color, shuns_tangles }: Filling,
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
    let corners = polygons.points().len();
    let edges_abreast = || {
        let along = |edge: Vec2| if sweep == Orientation::Horizontal { edge.x } else { edge.y };
        polygons.edges().map(|(a, b)| along(b - a).abs()).sum::<f64>() / bounds.size().max_side()
    };
    if shuns_tangles && corners as f64 > MOST_EDGES_ABREAST && edges_abreast() > MOST_EDGES_ABREAST
    {
        return Err(TessellationError::from(GeometryBuilderError::TooManyVertices).into());
    }
    let start = [mesh.vertices.len(), mesh.indices.len()];
    let budget = start[0] + MOST_VERTICES_A_CORNER * corners + SPARE_VERTICES;
    let most_vertices = if shuns_tangles { budget } else { usize::MAX }.min(u32::MAX as usize);
    Ok(lyon.tessellate(
        events,
        &options,
        &mut Triangles { mesh, start, most_vertices, center, color },
    )?)
}

/// Takes what lyon makes.
struct Triangles<'a> {
    mesh: &'a mut Mesh,
    /// The vertices and indices that the mesh had.
    start: [usize; 2],
    most_vertices: usize,
    center: Vec2,
    color: Rgba8,
}

impl GeometryBuilder for Triangles<'_> {
    fn add_triangle(&mut self, a: VertexId, b: VertexId, c: VertexId) {
        self.mesh.indices.extend([a.0, b.0, c.0]);
    }

    fn abort_geometry(&mut self) {
        self.mesh.vertices.truncate(self.start[0]);
        self.mesh.indices.truncate(self.start[1]);
    }
}

impl FillGeometryBuilder for Triangles<'_> {
    fn add_fill_vertex(
        &mut self,
        vertex: FillVertex<'_>,
    ) -> Result<VertexId, GeometryBuilderError> {
        let (id, near) = (self.mesh.vertices.len(), vertex.position());
        if id >= self.most_vertices {
            return Err(GeometryBuilderError::TooManyVertices);
        }
        self.mesh
            .vertices
            .push(Vertex::at(Point::new(near.x.into(), near.y.into()) + self.center, self.color));
        Ok(VertexId(id as u32))
    }
}

fn fill_convex(ring: &[Point], to_mesh: Affine, color: Rgba8, mesh: &mut Mesh) {
    let (first, count) = (mesh.vertices.len() as u32, ring.len() as u32);
    mesh.vertices.extend(ring.iter().map(|&corner| Vertex::at(to_mesh * corner, color)));
    let zigzag =
        |step: u32| first + if step % 2 == 1 { step / 2 + 1 } else { (count - step / 2) % count };
    mesh.indices.extend((0..count - 2).flat_map(|step| [step, step + 1, step + 2].map(zigzag)));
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
