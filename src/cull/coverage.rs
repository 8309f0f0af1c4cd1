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
    cell: f64,
    columns: usize,
    rows: usize,
    words_a_row: usize,
    words: Vec<u64>,
    set_cells: usize,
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
        self.cell = (area.size().max_side() / MOST_CELLS_A_SIDE).ceil().max(CELL);
        (self.columns, self.rows) = (
            (area.width() / self.cell).ceil() as usize,
            (area.height() / self.cell).ceil() as usize,
        );
        (self.words_a_row, self.set_cells) = (self.columns.div_ceil(64), 0);
        self.words.clear();
        self.words.resize(self.words_a_row * self.rows, 0);
    }

    pub fn is_empty(&self) -> bool {
        self.set_cells == 0
    }

    pub fn is_full(&self) -> bool {
        self.set_cells == self.columns * self.rows
    }

    /// The columns and rows of the cells that share some area with the box.
    #[inline]
    fn cells_under(&self, bounds: Aabb) -> (Range<usize>, Range<usize>) {
        let along = |min: f64, max: f64, count: usize| {
            (min / self.cell) as usize..((max / self.cell).ceil() as usize).min(count)
        };
        let (min, max) = (bounds.min - self.area.min, bounds.max - self.area.min);
        (along(min.x, max.x, self.columns), along(min.y, max.y, self.rows))
    }

    /// Whether every cell under the box is set.
    #[inline]
    pub fn covers(&self, bounds: Aabb) -> bool {
        let (columns, mut rows) = self.cells_under(bounds);
        rows.all(|row| {
            masks(&columns)
                .all(|(word, mask)| self.words[row * self.words_a_row + word] & mask == mask)
        })
    }

    /// Whether any cell under the box is set.
    #[inline]
    pub fn touches(&self, bounds: Aabb) -> bool {
        let (columns, mut rows) = self.cells_under(bounds);
        rows.any(|row| {
            masks(&columns)
                .any(|(word, mask)| self.words[row * self.words_a_row + word] & mask != 0)
        })
    }

    /// Sets or clears every cell under the box.
    pub fn paint(&mut self, bounds: Aabb, set: bool) {
        let (columns, rows) = self.cells_under(bounds);
        rows.for_each(|row| self.paint_row(row, &columns, set));
    }

    fn paint_row(&mut self, row: usize, columns: &Range<usize>, set: bool) {
        for (word, mask) in masks(columns) {
            let word = &mut self.words[row * self.words_a_row + word];
            self.set_cells -= word.count_ones() as usize;
            *word = if set { *word | mask } else { *word & !mask };
            self.set_cells += word.count_ones() as usize;
        }
    }

    /// Sets the cells whose part of the area lies wholly within all the convex polygons, each
    /// moved inward by its inset.
    pub fn fill_within<'a>(&mut self, polygons: impl Iterator<Item = (&'a [Point], f64)> + Clone) {
        let bounds = polygons.clone().fold(self.area, |all, (polygon, _)| {
            all.intersection(Aabb::of_points(polygon.iter().copied()))
        });
        for row in self.cells_under(bounds).1 {
            let top = self.area.min.y + row as f64 * self.cell;
            let bottom = (top + self.cell).min(self.area.max.y);
            let (mut left, mut right) = (f64::NEG_INFINITY, f64::INFINITY);
            for (polygon, inset) in polygons.clone() {
                for (from, to) in [span_at(polygon, top - inset), span_at(polygon, bottom + inset)]
                {
                    (left, right) = (left.max(from + inset), right.min(to - inset));
                }
            }
            let end = if right >= self.area.max.x {
                self.columns
            } else {
                ((right - self.area.min.x) / self.cell) as usize
            };
            self.paint_row(
                row,
                &(((left - self.area.min.x) / self.cell).ceil() as usize..end),
                true,
            );
        }
    }
}

/// Where a convex polygon starts and ends along the line at `y`.
#[inline]
fn span_at(polygon: &[Point], y: f64) -> (f64, f64) {
    let edges = polygon.iter().zip(polygon.iter().cycle().skip(1));
    let crossings = edges
        .filter(|(a, b)| (a.y <= y) != (b.y <= y))
        .map(|(a, b)| a.x + (b.x - a.x) * ((y - a.y) / (b.y - a.y)));
    crossings
        .fold((f64::INFINITY, f64::NEG_INFINITY), |(left, right), x| (left.min(x), right.max(x)))
}
