//! Triangle meshes of shapes, for one step of zoom.
//!
//! Fills are swept, by lyon if their edges cross, and so are the outlines of strokes that must not
//! overlap themselves. Other strokes are strips along the outline's true normals, which stay inside
//! the ink bounds and can be widened by a vertex shader.

mod fill;
mod sweep;
mod union;
mod vertex;

use kurbo::{Affine, Point};
use lyon::tessellation::{GeometryBuilderError, TessellationError};
use peniko::Fill;
use peniko::color::Rgba8;

use fill::{Filler, Filling};
use union::Union;
pub use vertex::Vertex;

use crate::geom::AffineExt;
use crate::outline::{Cut, Cutter, Rib};
use crate::style::{Align, Dashes, Join, Pen, Units};
use crate::{Aabb, Geometry};

/// Triangles: three indices each.
pub type Mesh = lyon::tessellation::VertexBuffers<Vertex, u32>;

/// How many vertices and indices a mesh has.
#[inline]
pub(crate) fn sizes(mesh: &Mesh) -> [usize; 2] {
    [mesh.vertices.len(), mesh.indices.len()]
}

/// Takes a mesh back to earlier [`sizes`].
pub(crate) fn truncate(mesh: &mut Mesh, [vertices, indices]: [usize; 2]) {
    mesh.vertices.truncate(vertices);
    mesh.indices.truncate(indices);
}

/// How far an edge may stray, in pixels at the top of a zoom step. Small shapes get the first: a
/// chord takes a visible share of their area.
const TOLERANCES: [f64; 2] = [0.05, 0.2];
/// Each pixel of a shape's size adds this much tolerance.
const TOLERANCE_BY_SIZE: f64 = 0.006;
/// A stroke this thin, in pixels, hardly overlaps itself, and must be widened when it is drawn.
const THIN: f64 = 1.5;
/// A strip that reaches further than this from its outline is cut to the window, as an outline.
const WIDEST_STRIP: f64 = 64.0;

/// lyon could not tessellate a shape.
#[derive(Clone, Debug, thiserror::Error)]
#[error("a shape could not be tessellated: {0}")]
pub struct MeshError(#[from] TessellationError);

impl MeshError {
    const OUT_OF_RANGE: Self = Self(TessellationError::UnsupportedParamater(
        lyon::tessellation::UnsupportedParamater::PositionIsNaN,
    ));

    fn is_tangle(&self) -> bool {
        self.0 == GeometryBuilderError::TooManyVertices.into()
    }
}

/// Whether f32 holds the position, and the products that lyon makes of it.
fn is_drawable((x, y): (f64, f64)) -> bool {
    x.abs() + y.abs() < 1e18
}

/// The space of a mesh: a point `p` of the shape is at `(p - origin) * scale`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MeshSpace {
    /// A point near the shape, so that f32 keeps its digits.
    pub origin: Point,
    /// The most pixels that a unit of the shape will span. The mesh serves down to half of it.
    pub scale: f64,
    /// The part of the shape that is wanted, relative to `origin`.
    pub window: Aabb,
}

impl MeshSpace {
    /// The space of a whole shape near the origin.
    pub fn new(scale: f64) -> Self {
        Self { origin: Point::ZERO, scale, window: Aabb::EVERYTHING }
    }

    /// How far the edges of this geometry's mesh may stray, in its own units.
    pub fn tolerance(&self, geometry: &Geometry) -> f64 {
        (geometry.bounds().size().max_side() * self.scale * TOLERANCE_BY_SIZE)
            .clamp(TOLERANCES[0], TOLERANCES[1])
            / self.scale
    }

    fn cut(&self, geometry: &Geometry) -> Cut {
        Cut {
            origin: self.origin,
            window: self.window,
            tolerance: self.tolerance(geometry),
            pixel: self.scale.recip(),
        }
    }
}

/// A centred stroke to be meshed.
#[derive(Clone, Copy, Debug)]
pub struct StrokeStyle<'a> {
    /// Its form. Its alignment is not read.
    pub pen: Pen,
    /// Its dashes.
    pub dashes: Option<&'a Dashes>,
    /// Its colour.
    pub color: Rgba8,
    /// Whether triangles may overlap, which shows unless the paint is opaque.
    pub may_overlap: bool,
    /// For a stroke in pixels that a shader cannot widen, the exact transform to pixels.
    /// [`Self::needs_exact_transform`] says when.
    pub exact: Option<Affine>,
}

impl StrokeStyle<'_> {
    /// Whether the mesh depends on the exact transform, and not only on the zoom step.
    pub fn needs_exact_transform(&self, to_pixels: Affine) -> bool {
        let is_wide = self.pen.width() / 2.0 * self.pen.reach() > WIDEST_STRIP;
        let overlap_shows = !self.may_overlap && self.pen.width() > THIN;
        self.pen.units == Units::Pixels
            && (self.dashes.is_some() || is_wide || overlap_shows || !to_pixels.keeps_angles())
    }
}

/// The centred stroke that paints what an inside or outside one does, for the shapes that have one.
pub fn centered_equivalent(geometry: &Geometry, pen: &Pen) -> Option<(Geometry, Pen)> {
    let (rect, radius) = geometry
        .round_rect_parts()
        .filter(|(rect, _)| pen.units == Units::Local && rect.area() > 0.0)?;
    let (half_width, mut centered) = (pen.width() / 2.0, Pen::new(pen.width()));
    centered.cap = pen.cap;
    let is_square = matches!(pen.join, Join::Miter | Join::MiterClip)
        && pen.miter_limit() >= std::f64::consts::SQRT_2;
    let (shift, radius) = match pen.align {
        Align::Inside if pen.width() >= rect.size().min_side() => return None,
        Align::Inside if radius == 0.0 => (-half_width, 0.0),
        Align::Inside if radius >= pen.width() => (-half_width, radius - half_width),
        Align::Outside if radius > 0.0 || pen.join == Join::Round => {
            (half_width, radius + half_width)
        }
        Align::Outside if is_square => (half_width, 0.0),
        _ => return None,
    };
    Some((Geometry::round_rect(rect.expand(shift), radius), centered))
}

/// Appends shapes to meshes. It keeps its buffers between calls.
///
/// ```
/// use cull2d::mesh::{Mesh, MeshSpace, Tessellator};
/// use cull2d::{Aabb, Geometry, peniko::{Color, Fill}};
///
/// let (square, mut mesh) = (Geometry::Rect(Aabb::new(0.0, 0.0, 9.0, 9.0)), Mesh::new());
/// Tessellator::default().fill(&square, Fill::NonZero, Color::BLACK.to_rgba8(), &MeshSpace::new(1.0), &mut mesh)?;
/// assert_eq!(mesh.indices.len(), 6);
/// # Ok::<(), cull2d::mesh::MeshError>(())
/// ```
#[derive(Default)]
pub struct Tessellator {
    cutter: Cutter,
    filler: Filler,
}

impl std::fmt::Debug for Tessellator {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Tessellator").finish_non_exhaustive()
    }
}

impl Tessellator {
    /// About the memory that its buffers hold, which follows the largest shape so far.
    pub fn bytes(&self) -> usize {
        self.cutter.bytes() + self.filler.bytes()
    }

    /// Appends a fill. On an error the mesh is as it was.
    pub fn fill(
        &mut self,
        geometry: &Geometry,
        rule: Fill,
        color: Rgba8,
        space: &MeshSpace,
        mesh: &mut Mesh,
    ) -> Result<(), MeshError> {
        let polygons = self.cutter.fill(geometry, &space.cut(geometry));
        let filling =
            Filling { to_mesh: Affine::scale(space.scale), rule, color, shuns_tangles: false };
        self.filler.fill(polygons, filling, mesh)
    }

    /// Appends a stroke. On an error the mesh is as it was.
    pub fn stroke(
        &mut self,
        geometry: &Geometry,
        style: &StrokeStyle<'_>,
        space: &MeshSpace,
        mesh: &mut Mesh,
    ) -> Result<(), MeshError> {
        let (pen, StrokeStyle { dashes, color, .. }) = (style.pen.on(geometry), *style);
        let (cut, to_mesh) = (space.cut(geometry), Affine::scale(space.scale));
        let faded = |coverage: f64| Rgba8 {
            a: (f64::from(color.a) * coverage.min(1.0)).round() as u8,
            ..color
        };
        let mut outline = |geometry: &Geometry,
                           pen: Pen,
                           dashes: Option<&Dashes>,
                           cut: &Cut,
                           to_mesh,
                           coverage: f64| {
            let stroke = self.cutter.stroke(geometry, &pen, dashes, cut);
            let color = faded(coverage * stroke.coverage);
            let filling = Filling { to_mesh, rule: Fill::NonZero, color, shuns_tangles: true };
            match self.filler.fill(stroke.polygons, filling, mesh) {
                Err(error) if error.is_tangle() => {}
                done => return done,
            }
            let mut union =
                Union::within(Aabb::of_points(stroke.polygons.points().iter().copied()));
            self.cutter.strips(geometry, &pen, dashes, cut, false, |ribs| {
                union.add_strip(ribs, pen.width() / 2.0)
            });
            self.filler.fill(&union.finish(), Filling { shuns_tangles: false, ..filling }, mesh)
        };
        // A stroke in pixels that is thinner than one is drawn one wide, and fainter.
        let (pixels, faintness) = (pen.width().max(1.0), pen.width().min(1.0));
        let width = pen.width() * space.scale;
        match (pen.units, style.exact) {
            (Units::Pixels, Some(to_pixels)) if to_pixels.keeps_angles() => {
                let pixel = to_pixels.max_scale().recip();
                let pen = if pen.width() < 1.0 {
                    hairline_pen(pen, pixel)
                } else {
                    pen.with_width(pixels * pixel)
                };
                return outline(
                    geometry,
                    pen,
                    dashes.and_then(|dashes| dashes.scaled(pixel)).as_ref(),
                    &cut,
                    to_mesh,
                    faintness,
                );
            }
            (Units::Pixels, Some(to_pixels)) => {
                let on_screen = geometry.transformed(
                    to_pixels.linear().pre_translate(-space.origin.to_vec2()),
                    TOLERANCES[0],
                );
                let cut = Cut {
                    pixel: 1.0,
                    ..Cut::new(space.window.transform(to_pixels.linear()), TOLERANCES[1])
                };
                let pen = if pen.width() < 1.0 { hairline_pen(pen, 1.0) } else { pen };
                return outline(
                    &on_screen,
                    pen,
                    dashes,
                    &cut,
                    to_mesh * to_pixels.linear().inverse(),
                    faintness,
                );
            }
            (Units::Local, _)
                if (!style.may_overlap && width > THIN)
                    || (space.window.is_finite() && width / 2.0 * pen.reach() > WIDEST_STRIP) =>
            {
                return outline(geometry, pen, dashes, &cut, to_mesh, 1.0);
            }
            _ => {}
        }

        let start @ [first, _] = sizes(mesh);
        let coverage = if pen.units == Units::Pixels {
            // Joins are worked out for the widest that it gets in the shape's units.
            let widest = pen.with_width(pixels * 2.0 / space.scale);
            let vertex = |rib: &Rib, side: usize| {
                Vertex::in_pixels(
                    to_mesh * rib.center,
                    (rib.overhang * faintness + rib.sides[side]) * (pixels / 2.0),
                    color,
                )
            };
            faintness
                * self.cutter.strips(geometry, &widest, None, &cut, pen.width() <= 1.0, |ribs| {
                    strip(ribs, vertex, mesh)
                })
        } else {
            let half_width = pen.width() / 2.0;
            let vertex = |rib: &Rib, side: usize| {
                Vertex::on_stroke(
                    to_mesh * rib.ends(half_width)[side],
                    rib.sides[side],
                    width / 2.0,
                    color,
                )
            };
            self.cutter.strips(geometry, &pen, dashes, &cut, width <= 1.0, |ribs| {
                strip(ribs, vertex, mesh)
            })
        };
        if !mesh.vertices[first..]
            .iter()
            .all(|vertex| is_drawable(vertex.position.map(f64::from).into()))
        {
            truncate(mesh, start);
            return Err(MeshError::OUT_OF_RANGE);
        }
        if coverage < 1.0 {
            mesh.vertices[first..]
                .iter_mut()
                .for_each(|vertex| vertex.color[3] = faded(coverage).a);
        }
        Ok(())
    }
}

/// A pen one pixel wide whose joins and caps stay within the margin for antialiasing.
fn hairline_pen(pen: Pen, pixel: f64) -> Pen {
    let mut pen = pen.with_width(pixel);
    pen.join = Join::Bevel;
    pen
}

/// Appends a square of this side that a shader keeps at least a pixel across, and fades to match.
pub fn dot(center: Point, side: f64, color: Rgba8, mesh: &mut Mesh) {
    let first = mesh.vertices.len() as u32;
    let corners = Aabb::new(-1.0, -1.0, 1.0, 1.0).corners();
    mesh.vertices
        .extend(corners.map(|corner| Vertex::on_dot(center, corner.to_vec2(), side / 2.0, color)));
    mesh.indices.extend([0, 1, 2, 0, 2, 3].map(|index| first + index));
}

/// Joins each rib to the next. An end that has not moved is shared, and a triangle that is then
/// flat is left out. Other flat ones stay: they seal the seam where a wedge meets a rib.
fn strip(ribs: &[Rib], vertex: impl Fn(&Rib, usize) -> Vertex, mesh: &mut Mesh) {
    let mut ends: [Option<u32>; 2] = [None; 2];
    for rib in ribs {
        if rib.is_break() {
            ends = [None; 2];
            continue;
        }
        for side in 0..2 {
            let vertex = vertex(rib, side);
            if ends[side].is_some_and(|end| mesh.vertices[end as usize] == vertex) {
                continue;
            }
            let index = mesh.vertices.len() as u32;
            mesh.vertices.push(vertex);
            if let [Some(a), Some(b)] = ends {
                mesh.indices.extend([a, b, index]);
            }
            ends[side] = Some(index);
        }
    }
}
