use kurbo::{Affine, Point, Vec2};

use crate::Aabb;
use crate::geom::AffineExt;

/// A grid that cuts a large shape into chunks of 512 to 1,024 pixels a side.
///
/// It is fixed in the shape's own space and changes only when the zoom doubles or halves, so a
/// chunk that was made once serves while the camera pans.
///
/// ```
/// use cull2d::{Aabb, kurbo::Affine, outline::ChunkGrid};
///
/// let grid = ChunkGrid::new(Affine::scale(100.0));
/// let cells: Vec<_> = grid.cells(Aabb::new(7.0, 1.0, 9.0, 2.0)).collect();
/// assert_eq!(cells, [[0, 0], [1, 0]]);
/// assert_eq!(grid.cell_bounds(cells[1]), Aabb::new(8.0, 0.0, 16.0, 8.0));
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ChunkGrid {
    cell: Vec2,
}

impl ChunkGrid {
    /// The most pixels that a chunk's side spans.
    pub const PIXELS: f64 = 1024.0;

    /// The grid for a shape that `to_pixels` puts on the screen.
    pub fn new(to_pixels: Affine) -> Self {
        let scales = to_pixels.axis_scales();
        let side = |scale: f64| Self::PIXELS / Self::step_scale(scale);
        Self { cell: Vec2::new(side(scales.x), side(scales.y)) }
    }

    /// The scale at the top of the zoom step that `scale` is in: the least power of two that is
    /// not below it.
    #[inline]
    pub fn step_scale(scale: f64) -> f64 {
        const FRACTION: u64 = (1 << 52) - 1;
        // A turned camera's scale wavers in its last digits, and must not waver between steps.
        let scale = (scale * (1.0 - 1e-9)).clamp(1e-100, 1e100);
        f64::from_bits((scale.to_bits() + FRACTION) & !FRACTION)
    }

    /// The width and height of a cell, in the shape's units.
    pub fn cell_size(&self) -> Vec2 {
        self.cell
    }

    /// The column and row of the cell that holds the point.
    pub fn cell_at(&self, point: Point) -> [i64; 2] {
        [(point.x / self.cell.x).floor() as i64, (point.y / self.cell.y).floor() as i64]
    }

    /// The cells that the area touches, row by row.
    pub fn cells(&self, area: Aabb) -> impl Iterator<Item = [i64; 2]> + use<> {
        let ([left, top], [right, bottom]) = if area.is_empty() {
            ([0; 2], [-1; 2])
        } else {
            (self.cell_at(area.min), self.cell_at(area.max))
        };
        (top..=bottom).flat_map(move |row| (left..=right).map(move |column| [column, row]))
    }

    /// The part of the shape's space that a cell covers.
    pub fn cell_bounds(&self, [column, row]: [i64; 2]) -> Aabb {
        Aabb::from_xywh(
            column as f64 * self.cell.x,
            row as f64 * self.cell.y,
            self.cell.x,
            self.cell.y,
        )
    }
}
