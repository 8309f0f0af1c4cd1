//! Triangles that fill polygons.

use std::ops::Range;

use kurbo::{Affine, Point, Vec2};
use lyon::math::point;
use lyon::path::PathEvent;
use lyon::tessellation::{
    FillGeometryBuilder, FillOptions, FillRule, FillTessellator, FillVertex, GeometryBuilder,
    GeometryBuilderError, Orientation, TessellationError, VertexId,
};
use peniko::Fill;
use peniko::color::Rgba8;

use super::sweep::{Corner, Crossing, Sweep};
use super::{Mesh, MeshError, Vertex, is_drawable, sizes, truncate};
use crate::Aabb;
use crate::outline::{Polygons, ring_edges};

/// An island is a tangle if a sweep would cross more edges than this at a time, on average, or once
/// lyon has made so many vertices for each corner.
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

/// Our own sweep, and lyon's for edges that cross, with their buffers.
#[derive(Default)]
pub(super) struct Filler {
    rings: Vec<Ring>,
    sweep: Sweep,
    lyon: FillTessellator,
}

/// Where a polygon's corners are among those of all, and their box.
struct Ring {
    corners: Range<usize>,
    bounds: Aabb,
}

/// Polygons that no other is abreast of, such as those of one letter in a line of text. So they can be
/// filled by themselves.
#[derive(Clone, Copy)]
struct Island<'a> {
    corners: &'a [Point],
    rings: &'a [Ring],
    bounds: Aabb,
    along: Orientation,
    filling: Filling,
}

/// The point with its axes such that the sweep goes toward greater y.
#[inline]
fn upright(Point { x, y }: Point, along: Orientation) -> Point {
    if along == Orientation::Horizontal { Point::new(y, x) } else { Point::new(x, y) }
}

impl Filler {
    pub fn bytes(&self) -> usize {
        self.rings.capacity() * size_of::<Ring>() + self.sweep.bytes()
    }

    /// On an error the mesh is as it was.
    pub fn fill(
        &mut self,
        polygons: &Polygons,
        filling: Filling,
        mesh: &mut Mesh,
    ) -> Result<(), MeshError> {
        let (Self { rings, sweep, lyon }, corners) = (self, polygons.points());
        if !corners.iter().all(|&corner| is_drawable((filling.to_mesh * corner).into())) {
            return Err(MeshError::OUT_OF_RANGE);
        }
        rings.clear();
        rings.extend(polygons.ranges().filter(|range| range.len() > 2).map(|range| Ring {
            bounds: Aabb::of_points(corners[range.clone()].iter().copied()),
            corners: range,
        }));
        // A sweep along a line of text crosses a few edges at a time; one down it crosses them all.
        let all: Aabb = rings.iter().map(|ring| ring.bounds).collect();
        let along = if all.width() > all.height() {
            Orientation::Horizontal
        } else {
            Orientation::Vertical
        };
        let reach = |point| upright(point, along).y;
        rings.sort_unstable_by(|a, b| reach(a.bounds.min).total_cmp(&reach(b.bounds.min)));

        let (start, mut rest) = (sizes(mesh), rings.as_slice());
        while let [first, others @ ..] = rest {
            let (mut bounds, mut count) = (first.bounds, 1);
            for ring in others {
                if reach(ring.bounds.min) > reach(bounds.max) {
                    break;
                }
                (bounds, count) = (bounds.merge(ring.bounds), count + 1);
            }
            let island = Island { corners, rings: &rest[..count], bounds, along, filling };
            island.fill(sweep, lyon, mesh).inspect_err(|_| truncate(mesh, start))?;
            rest = &rest[count..];
        }
        Ok(())
    }
}

impl Island<'_> {
    fn rings(&self) -> impl Iterator<Item = &[Point]> {
        self.rings.iter().map(|ring| &self.corners[ring.corners.clone()])
    }

    fn corner_count(&self) -> usize {
        self.rings().map(<[Point]>::len).sum()
    }

    /// On an error, some of it may be in the mesh.
    fn fill(
        &self,
        sweep: &mut Sweep,
        lyon: &mut FillTessellator,
        mesh: &mut Mesh,
    ) -> Result<(), MeshError> {
        let Filling { to_mesh, color, shuns_tangles, .. } = self.filling;
        if let [only] = self.rings
            && is_convex(&self.corners[only.corners.clone()])
        {
            // Most shapes are convex, and need no sweep.
            fill_convex(&self.corners[only.corners.clone()], to_mesh, color, mesh);
            return Ok(());
        }
        let length = |(a, b)| (upright(b, self.along).y - upright(a, self.along).y).abs();
        let edges_abreast = || {
            self.rings().flat_map(ring_edges).map(length).sum::<f64>()
                / length((self.bounds.min, self.bounds.max))
        };
        if shuns_tangles
            && self.corner_count() as f64 > MOST_EDGES_ABREAST
            && edges_abreast() > MOST_EDGES_ABREAST
        {
            return Err(TessellationError::from(GeometryBuilderError::TooManyVertices).into());
        }
        self.fill_untangled(sweep, mesh).or_else(|Crossing| self.fill_any(lyon, mesh))
    }

    /// Takes about a third of the time that lyon does. On an error the mesh is as it was.
    fn fill_untangled(&self, sweep: &mut Sweep, mesh: &mut Mesh) -> Result<(), Crossing> {
        let (start, Filling { to_mesh, rule, color, .. }) = (sizes(mesh), self.filling);
        sweep.clear();
        for ring in self.rings() {
            let first = mesh.vertices.len() as u32;
            mesh.vertices.extend(ring.iter().map(|&corner| Vertex::at(to_mesh * corner, color)));
            let corner = |(&at, vertex)| Corner { at: upright(to_mesh * at, self.along), vertex };
            sweep.add_ring(ring.iter().zip(first..).map(corner));
        }
        sweep.fill(rule, &mut mesh.indices).inspect_err(|Crossing| truncate(mesh, start))
    }

    fn fill_any(&self, lyon: &mut FillTessellator, mesh: &mut Mesh) -> Result<(), MeshError> {
        let (Self { bounds, along, .. }, Filling { to_mesh, rule, color, shuns_tangles }) =
            (*self, self.filling);
        // lyon works in f32, so it is given the shape about its own centre.
        let center: Vec2 = (to_mesh * bounds.center()).to_vec2();
        let narrow = |corner: Point| {
            let near = to_mesh * corner - center;
            point(near.x as f32, near.y as f32)
        };
        let events = self.rings().flat_map(|ring| {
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
        let options = FillOptions::tolerance(0.01).with_sweep_orientation(along).with_fill_rule(
            if rule == Fill::NonZero { FillRule::NonZero } else { FillRule::EvenOdd },
        );
        let budget =
            mesh.vertices.len() + MOST_VERTICES_A_CORNER * self.corner_count() + SPARE_VERTICES;
        let most_vertices = if shuns_tangles { budget } else { usize::MAX }.min(u32::MAX as usize);
        Ok(lyon.tessellate(
            events,
            &options,
            &mut Triangles { mesh, most_vertices, center, color },
        )?)
    }
}

/// Takes what lyon makes.
struct Triangles<'a> {
    mesh: &'a mut Mesh,
    most_vertices: usize,
    center: Vec2,
    color: Rgba8,
}

impl GeometryBuilder for Triangles<'_> {
    fn add_triangle(&mut self, a: VertexId, b: VertexId, c: VertexId) {
        self.mesh.indices.extend([a.0, b.0, c.0]);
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
