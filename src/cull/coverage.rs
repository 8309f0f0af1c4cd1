use std::ops::Range;

use kurbo::Point;

use crate::Aabb;

/// The least side of a cell, in pixels.
const CELL: f64 = 4.0;
/// A larger area gets larger cells.
const MOST_CELLS_A_SIDE: f64 = 2048.0;

/// A bit for each small square of an area of the screen. Cells are made of whole pixels.
#[derive(Debug, Default)]
pub(super) struct Coverage {
    area: Aabb,
    /// The side of a cell, which is a power of two, and the cells in a pixel.
    cell: f64,
    density: f64,
    columns: usize,
    rows: usize,
    /// The first word of every row, then the second, and so on: a box lies in a few runs of them.
    words: Vec<u64>,
    /// Whether a cell may have been set since the reset.
    is_painted: bool,
    /// Scratch space for the left and the right bound of each row.
    spans: Vec<[f64; 2]>,
}

/// The least whole number that is no less, or 0. Baseline x86-64 makes a call of `ceil`.
#[inline]
fn round_up(value: f64) -> usize {
    let floor = value as u32;
    floor.saturating_add(u32::from(f64::from(floor) < value)) as usize
}

/// The bits of `columns` that fall in each word of a row.
#[inline]
fn masks(columns: &Range<usize>) -> impl Iterator<Item = (usize, u64)> + use<> {
    let (start, end) = (columns.start, columns.end);
    let words = if start < end { start / 64..end.div_ceil(64) } else { 0..0 };
    words.map(move |word| {
        (
            word,
            (u64::MAX << start.saturating_sub(word * 64))
                & (u64::MAX >> ((word + 1) * 64).saturating_sub(end)),
        )
    })
}

impl Coverage {
    /// `area` has whole-number edges.
    pub fn reset(&mut self, area: Aabb) {
        self.area = area;
        let least = area.size().max_side() / MOST_CELLS_A_SIDE;
        self.cell = if least > CELL { least.log2().ceil().exp2() } else { CELL };
        self.density = self.cell.recip();
        [self.columns, self.rows] =
            [area.width(), area.height()].map(|side| round_up(side * self.density));
        self.is_painted = false;
        self.words.clear();
        self.words.resize(self.columns.div_ceil(64) * self.rows, 0);
    }

    pub fn is_empty(&self) -> bool {
        !self.is_painted
    }

    /// The rows of the cells that share some area with a level band.
    #[inline]
    fn rows_under(&self, top: f64, bottom: f64) -> Range<usize> {
        self.cells_along([top, bottom].map(|y| y - self.area.min.y), self.rows)
    }

    #[inline]
    fn cells_along(&self, [min, max]: [f64; 2], count: usize) -> Range<usize> {
        let end = round_up(max * self.density).min(count);
        ((min * self.density) as u32 as usize).min(end)..end
    }

    /// The same for the columns and rows under a box.
    #[inline]
    fn cells_under(&self, Aabb { min, max }: Aabb) -> (Range<usize>, Range<usize>) {
        let across = [min.x, max.x].map(|x| x - self.area.min.x);
        (self.cells_along(across, self.columns), self.rows_under(min.y, max.y))
    }

    /// Of the `count` cells from `start` to `end`, those that lie wholly between `near` and `far`.
    #[inline]
    fn cells_within(
        &self,
        [near, far]: [f64; 2],
        [start, end]: [f64; 2],
        count: usize,
    ) -> Range<usize> {
        let last = if far >= end { count } else { ((far - start) * self.density) as u32 as usize };
        round_up((near - start) * self.density)..last
    }

    /// The runs of words under a box, each with the bits of them that are.
    #[inline]
    fn words_under(&self, bounds: Aabb) -> impl Iterator<Item = (&[u64], u64)> {
        let (columns, rows) = self.cells_under(bounds);
        masks(&columns)
            .map(move |(word, mask)| (&self.words[word * self.rows..][rows.clone()], mask))
    }

    /// Whether every cell under the box is set.
    #[inline]
    pub fn covers(&self, bounds: Aabb) -> bool {
        self.words_under(bounds).all(|(words, mask)| {
            words.chunks(8).all(|words| words.iter().fold(mask, |all, word| all & word) == mask)
        })
    }

    /// Whether any cell under the box is set.
    #[inline]
    pub fn touches(&self, bounds: Aabb) -> bool {
        self.words_under(bounds).any(|(words, mask)| words.iter().any(|word| word & mask != 0))
    }

    /// Sets or clears every cell under the box.
    pub fn paint(&mut self, bounds: Aabb, set: bool) {
        let (columns, rows) = self.cells_under(bounds);
        self.paint_cells(&columns, rows, set);
    }

    #[inline]
    fn paint_cells(&mut self, columns: &Range<usize>, rows: Range<usize>, set: bool) {
        for (word, mask) in masks(columns) {
            for word in &mut self.words[word * self.rows..][rows.clone()] {
                *word = if set { *word | mask } else { *word & !mask };
            }
            self.is_painted |= !rows.is_empty();
        }
    }

    /// Sets the cells whose part of the area lies wholly within all the convex polygons, each
    /// moved inward by its inset.
    pub fn fill_within<'a>(&mut self, polygons: impl Iterator<Item = (&'a [Point], f64)> + Clone) {
        let inner = polygons.clone().fold(Aabb::EVERYTHING, |inner, (polygon, inset)| {
            inner.intersection(Aabb::of_points(polygon.iter().copied()).expand(-inset))
        });
        let Aabb { min, max } = self.area;
        let rows = self.cells_within([inner.min.y, inner.max.y], [min.y, max.y], self.rows);
        if rows.is_empty() {
            return;
        }
        let mut spans = std::mem::take(&mut self.spans);
        spans.clear();
        spans.resize(rows.len(), [inner.min.x, inner.max.x]);
        polygons.for_each(|(polygon, inset)| self.narrow(&mut spans, rows.start, polygon, inset));

        let mut row = rows.start;
        for alike in spans.chunk_by(|a, b| a == b) {
            let columns = self.cells_within(alike[0], [min.x, max.x], self.columns);
            self.paint_cells(&columns, row..row + alike.len(), true);
            row += alike.len();
        }
        self.spans = spans;
    }

    /// Narrows the spans of the rows from `first` on by the slanted sides of a convex polygon. Its box
    /// stands for the level and upright ones. A side bounds only the rows beside it; others are nearer elsewhere.
    fn narrow(&self, spans: &mut [[f64; 2]], first: usize, polygon: &[Point], inset: f64) {
        let edges = || polygon.iter().zip(polygon[1..].iter().chain(polygon));
        let area: f64 = edges().map(|(&a, &b)| (a - polygon[0]).cross(b - polygon[0])).sum();
        for (a, b) in edges() {
            let slope = (b.x - a.x) / (b.y - a.y);
            if slope == 0.0 || !slope.is_finite() {
                continue;
            }
            let is_right = (b.y > a.y) == (area > 0.0);
            // A side that leans inward on its way down is nearest at the bottom of a row.
            let lift = if (slope < 0.0) == is_right { self.cell + inset } else { -inset };
            let through = Point::new(a.x + if is_right { -inset } else { inset }, a.y - lift);
            let reach = inset.abs() + 1.0;
            let beside = self.rows_under(a.y.min(b.y) - reach, a.y.max(b.y) + reach);
            for row in beside.start.max(first)..beside.end.min(first + spans.len()) {
                let top = self.area.min.y + f64::from(row as u32) * self.cell;
                let (x, [left, right]) =
                    (through.x + slope * (top - through.y), &mut spans[row - first]);
                if is_right {
                    *right = if x < *right { x } else { *right };
                } else {
                    *left = if x > *left { x } else { *left };
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use kurbo::{Affine, Vec2};

    use super::*;
    use crate::Geometry;

    #[test]
    fn the_cells_that_are_set_are_those_with_all_corners_inside() {
        let (mut rng, mut coverage) = (fastrand::Rng::with_seed(1), Coverage::default());
        let area = Aabb::new(-7.0, 3.0, 294.0, 125.0);
        for case in 0..300 {
            let half = Vec2::new(10.0 + 200.0 * rng.f64(), 10.0 + 90.0 * rng.f64());
            let shape = Geometry::round_rect(Aabb::around(Point::ZERO, half), 60.0 * rng.f64());
            let turn = Affine::rotate(if case % 3 == 0 { 0.0 } else { 7.0 * rng.f64() });
            let place = turn.then_translate(Vec2::new(300.0 * rng.f64(), 120.0 * rng.f64()));
            let polygon: Vec<_> = shape.inner_polygon().into_iter().map(|at| place * at).collect();
            coverage.reset(area);
            coverage.fill_within([(&polygon[..], 0.75)].into_iter());

            let sides = || polygon.iter().zip(polygon[1..].iter().chain(&polygon));
            let holds = |cell: Aabb, inset: f64| {
                let corners = cell.expand(inset).corners();
                sides().all(|(&a, &b)| corners.iter().all(|&at| (b - a).cross(at - a) >= -1e-9))
            };
            for (column, row) in (0..76).flat_map(|column| (0..31).map(move |row| (column, row))) {
                let corner = area.min + Vec2::new(column.into(), row.into()) * CELL;
                let cell = Aabb::from_xywh(corner.x, corner.y, CELL, CELL);
                let part = cell.intersection(area);
                let is_set = coverage.covers(part);
                assert_eq!(is_set, coverage.touches(part));
                assert!(
                    if is_set { holds(part, 0.749) } else { !holds(cell, 0.751) },
                    "{case}: {cell:?}"
                );
            }
        }
    }
}
