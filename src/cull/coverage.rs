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
    /// Whether a cell may have been set since the reset.
    is_painted: bool,
    /// Scratch space for the left and the right sides of polygons.
    sides: [Vec<Side>; 2],
}

/// A side of a convex polygon, as the bound that it sets on each row of cells.
#[derive(Clone, Copy, Debug)]
struct Side {
    /// A point of its line, moved by the inset and so that a row's top gives the row's bound.
    through: Point,
    slope: f64,
}

impl Side {
    #[inline]
    fn at(&self, top: f64) -> f64 {
        self.through.x + self.slope * (top - self.through.y)
    }
}

/// The least whole number that is no less, or 0. Baseline x86-64 makes a call of `ceil`.
#[inline]
fn round_up(value: f64) -> usize {
    let floor = value as u32;
    floor as usize + usize::from(f64::from(floor) < value)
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
        (self.words_a_row, self.is_painted) = (self.columns.div_ceil(64), false);
        self.words.clear();
        self.words.resize(self.words_a_row * self.rows, 0);
    }

    pub fn is_empty(&self) -> bool {
        !self.is_painted
    }

    /// The columns and rows of the cells that share some area with the box.
    #[inline]
    fn cells_under(&self, bounds: Aabb) -> (Range<usize>, Range<usize>) {
        let along = |min: f64, max: f64, count: usize| {
            (min / self.cell) as u32 as usize..round_up(max / self.cell).min(count)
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

    #[inline]
    fn paint_row(&mut self, row: usize, columns: &Range<usize>, set: bool) {
        for (word, mask) in masks(columns) {
            let word = &mut self.words[row * self.words_a_row + word];
            *word = if set { *word | mask } else { *word & !mask };
            self.is_painted = true;
        }
    }

    /// Sets the cells whose part of the area lies wholly within all the convex polygons, each
    /// moved inward by its inset.
    pub fn fill_within<'a>(&mut self, polygons: impl Iterator<Item = (&'a [Point], f64)>) {
        let (mut sides, mut inner) = (std::mem::take(&mut self.sides), Aabb::EVERYTHING);
        sides.iter_mut().for_each(Vec::clear);
        for (polygon, inset) in polygons {
            inner = inner.intersection(Aabb::of_points(polygon.iter().copied()).expand(-inset));
            add_sides(polygon, inset, self.cell, &mut sides);
        }
        let (Aabb { min, max }, [lefts, rights]) = (self.area, &sides);
        for row in self.cells_under(inner).1 {
            let top = min.y + row as f64 * self.cell;
            if top < inner.min.y || (top + self.cell).min(max.y) > inner.max.y {
                continue;
            }
            let left = lefts
                .iter()
                .map(|side| side.at(top))
                .fold(inner.min.x, |a, b| if b > a { b } else { a });
            let right = rights
                .iter()
                .map(|side| side.at(top))
                .fold(inner.max.x, |a, b| if b < a { b } else { a });
            let end = if right >= max.x {
                self.columns
            } else {
                ((right - min.x) / self.cell) as u32 as usize
            };
            self.paint_row(row, &(round_up((left - min.x) / self.cell)..end), true);
        }
        self.sides = sides;
    }
}

/// Adds the slanted sides of a convex polygon. Its box stands for the level and upright ones.
fn add_sides(polygon: &[Point], inset: f64, row_height: f64, sides: &mut [Vec<Side>; 2]) {
    let edges = || polygon.iter().zip(polygon[1..].iter().chain(polygon));
    let area: f64 = edges().map(|(&a, &b)| (a - polygon[0]).cross(b - polygon[0])).sum();
    for (a, b) in edges() {
        let slope = (b.x - a.x) / (b.y - a.y);
        if slope != 0.0 && slope.is_finite() {
            let is_right = (b.y > a.y) == (area > 0.0);
            // A side that leans inward on its way down is nearest at the bottom of a row.
            let lift = if (slope < 0.0) == is_right { row_height + inset } else { -inset };
            let through = Point::new(a.x + if is_right { -inset } else { inset }, a.y - lift);
            sides[usize::from(is_right)].push(Side { through, slope });
        }
    }
}
