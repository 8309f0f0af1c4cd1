//! An order for a mesh: all that it is made from, owned, so that any thread can make it.

use std::panic::{AssertUnwindSafe, catch_unwind};

use kurbo::Point;
use peniko::Fill;
use peniko::color::Rgba8;

use super::meshes::{MeshKey, Variant};
use super::plan::GradientRecord;
use crate::Geometry;
use crate::mesh::{self, Mesh, MeshSpace, StrokeStyle, Tessellator};
use crate::style::Dashes;

#[derive(Debug)]
pub(super) struct Order {
    pub key: MeshKey,
    pub variant: Variant,
    pub space: MeshSpace,
    pub gradient: Option<Box<GradientRecord>>,
    pub design: Design,
}

/// What a mesh shows.
#[derive(Debug)]
#[expect(clippy::large_enum_variant, reason = "most are shapes, and a box each would slow them")]
pub(super) enum Design {
    Blank,
    Dot { center: Point, side: f64, color: Rgba8 },
    Shape { geometry: Geometry, coats: [Option<Coat>; 2] },
}

/// A fill or a stroke of a geometry.
#[derive(Debug)]
pub(super) enum Coat {
    Fill(Fill, Rgba8),
    /// The style borrows no dashes, since they lie beside it.
    Stroke(StrokeStyle<'static>, Option<Box<Dashes>>),
}

impl Coat {
    pub fn stroke(StrokeStyle { pen, dashes, color, may_overlap, exact }: StrokeStyle<'_>) -> Self {
        let style = StrokeStyle { pen, dashes: None, color, may_overlap, exact };
        Self::Stroke(style, dashes.cloned().map(Box::new))
    }
}

impl Design {
    pub fn of(geometry: &Geometry, coat: Coat) -> Self {
        Self::Shape { geometry: geometry.clone(), coats: [Some(coat), None] }
    }

    /// A guess at the work, in segments, each of which takes about a tenth of a microsecond.
    pub fn work(&self) -> usize {
        /// Of a longer path, most is usually outside the chunk, or straighter than the tolerance.
        const MOST_SEGMENTS: usize = 256;
        let Self::Shape { geometry, coats } = self else { return 1 };
        let segments = match geometry {
            Geometry::Path(path) => path.segment_count().min(MOST_SEGMENTS),
            Geometry::Rect(_) | Geometry::Line(..) => 2,
            Geometry::RoundRect(..) | Geometry::Ellipse(_) | Geometry::Star(_) => 10,
        };
        let work = |coat: &Coat| match coat {
            Coat::Stroke(_, Some(_)) => MOST_SEGMENTS,
            // Its outline is made and then swept.
            Coat::Stroke(style, _) if !style.may_overlap => 4 * (1 + segments),
            Coat::Stroke(..) | Coat::Fill(..) => 1 + segments,
        };
        coats.iter().flatten().map(work).sum()
    }
}

impl Order {
    /// Appends the mesh, and tells whether no coat had to be left out.
    pub fn make(&self, tessellator: &mut Tessellator, mesh: &mut Mesh) -> bool {
        let start = mesh::sizes(mesh);
        // lyon asserts what rounding can break, and one shape must not take the frame down.
        catch_unwind(AssertUnwindSafe(|| self.append(tessellator, mesh))).unwrap_or_else(|_| {
            mesh::truncate(mesh, start);
            *tessellator = Tessellator::default();
            false
        })
    }

    fn append(&self, tessellator: &mut Tessellator, mesh: &mut Mesh) -> bool {
        match &self.design {
            Design::Blank => true,
            &Design::Dot { center, side, color } => {
                mesh::dot(center, side, color, mesh);
                true
            }
            Design::Shape { geometry, coats } => coats.iter().flatten().fold(true, |all, coat| {
                let made = match coat {
                    &Coat::Fill(rule, color) => {
                        tessellator.fill(geometry, rule, color, &self.space, mesh)
                    }
                    Coat::Stroke(style, dashes) => {
                        let style = StrokeStyle { dashes: dashes.as_deref(), ..*style };
                        tessellator.stroke(geometry, &style, &self.space, mesh)
                    }
                };
                all & made.is_ok()
            }),
        }
    }
}
